// A panel is the part of one side of a Product that a block holds in shared memory: 128 lines of 8 words.
#pragma once

#include "kernels/product.h"

namespace gpurepro::kernels {

constexpr int panel_lines = 128;
constexpr int panel_words = 8;
constexpr int placed_terms = 128;  // are located at once, for several panels

// For factors that are 0, 1 or 2 with a sign. A word holds four, and one instruction multiplies them all.
struct WholeNumbers {
  using Word = int32_t;
  static constexpr int terms_a_word = 4;

  // In every float type, the top byte of such a factor is its sign and then its magnitude in two bits.
  BLOCK_CODE static Word word(const Side& side, Element type, const Place& line, const Place* terms) {
    const auto bytes = static_cast<uint32_t>(element_bytes(type));
    const uint8_t* top = static_cast<const uint8_t*>(side.data) + bytes - 1;
    uint32_t tops = 0;
    UNROLLED
    for (unsigned i = 0; i < terms_a_word; ++i) {
      if (side.holds(line, terms[i]))
        tops |= uint32_t{top[(line.offset + terms[i].offset) * bytes]} << (8 * i);
    }
    if (type == Element::i8) return static_cast<Word>(tops);
    const uint32_t magnitudes = (tops >> 5U) & 0x03030303U;
    const uint32_t negatives = (0x80808080U - magnitudes) ^ 0x80808080U;
    const uint32_t is_negative = ((tops >> 7U) & 0x01010101U) * 0xFFU;
    return static_cast<Word>((negatives & is_negative) | (magnitudes & ~is_negative));
  }

  BLOCK_CODE static int32_t term(Word word, int i) {
    return static_cast<int32_t>(static_cast<uint32_t>(word) << (24 - (8 * i))) >> 24;
  }

  BLOCK_CODE static Word multiply_add(Word a, Word b, Word sum) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 610
    return __dp4a(a, b, sum);
#else
    return sum + (term(a, 0) * term(b, 0)) + (term(a, 1) * term(b, 1)) + (term(a, 2) * term(b, 2)) +
           (term(a, 3) * term(b, 3));
#endif
  }
};

struct RealNumbers {
  using Word = double;
  static constexpr int terms_a_word = 1;

  BLOCK_CODE static Word word(const Side& side, Element type, const Place& line, const Place* terms) {
    return side.holds(line, *terms) ? load(side.data, type, line.offset + terms->offset) : 0;
  }

  BLOCK_CODE static Word multiply_add(Word a, Word b, Word sum) { return sum + (a * b); }
};

template <class Numbers>
struct Panel {
  static constexpr int term_count = panel_words * Numbers::terms_a_word;

  // The four spare words put a warp's stores in different banks.
  alignas(16) typename Numbers::Word words[panel_words][panel_lines + 4];
  Place lines[panel_lines];
  Place terms[placed_terms];
  int64_t outs[panel_lines];  // negative past the last line

  // Places past the end get remainders that meet no other.
  BLOCK_CODE void place_line(const Side& side, int64_t item, int64_t first, int i) {
    const bool exists = first + i < side.line.count();
    lines[i] = exists ? side.line.place(first + i) : Place{0, {}, -1};
    lines[i].offset += item * side.item_step;
    outs[i] = exists ? side.out.place(first + i).offset : -1;
  }

  BLOCK_CODE void place_term(const Side& side, int64_t first, int64_t end, int i) {
    terms[i] = first + i < end ? side.term.place(first + i) : Place{0, {}, -2};
  }

  // The placed terms from `first` on. Neighbouring threads read neighbouring memory.
  BLOCK_CODE void fetch(const Side& side, Element type, int first, int thread) {
    UNROLLED
    for (int turn = 0; turn < panel_lines * panel_words / block_threads; ++turn) {
      const int slot = (turn * block_threads) + thread;
      const int line = side.lines_are_near ? slot % panel_lines : slot / panel_words;
      const int word = side.lines_are_near ? slot / panel_lines : slot % panel_words;
      words[word][line] =
          Numbers::word(side, type, lines[line], &terms[first + (word * Numbers::terms_a_word)]);
    }
  }
};

// The terms that one block sums. A part has few enough that a sum of whole numbers fits 32 bits.
struct Parts {
  int64_t each = 1;
  int64_t count = 1;
};

// `others` is the number of blocks that one part takes.
inline Parts parts_of(int64_t terms, int64_t others, int64_t multiprocessors) {
  constexpr int64_t least = placed_terms;
  constexpr int64_t most = 8192;
  const int64_t wanted = groups_of(8 * multiprocessors, others);
  const int64_t each = lesser(groups_of(groups_of(terms, wanted), least) * least, most);
  return {each, groups_of(terms, each)};
}

}  // namespace gpurepro::kernels
