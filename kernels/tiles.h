// The fast reference: every element of a Product, in tiles of 128 by 128 with 8 by 8 sums to a thread.
#pragma once

#include "kernels/panel.h"

namespace gpurepro::kernels {

template <class Numbers>
struct Tiles {
  Product product;
  double* out = nullptr;  // added to; holds the elements from `first` on, and others are left out
  int64_t first = 0;
  int64_t count = 0;
  Parts parts;
  int64_t first_block = 0;

  static constexpr int side = 8;
  using Word = typename Numbers::Word;

  struct Shared {
    Panel<Numbers> rows;
    Panel<Numbers> columns;
  };

  struct Sums {
    Word of[side][side];
  };

  HOST_DEVICE int64_t row_tiles() const { return groups_of(product.rows.line.count(), panel_lines); }
  HOST_DEVICE int64_t column_tiles() const { return groups_of(product.columns.line.count(), panel_lines); }
  int64_t tiles() const { return row_tiles() * column_tiles() * product.items; }
  int64_t blocks() const { return tiles() * parts.count; }

  // A thread's lines are two runs of four, so that it reads each run in one go.
  BLOCK_CODE static int line_of(int lane, int i) {
    return (i / 4 * (panel_lines / 2)) + (lane * 4) + (i % 4);
  }

  BLOCK_CODE static void multiply(const Shared& shared, int thread, Sums& sums) {
    UNROLLED
    for (int word = 0; word < panel_words; ++word) {
      Word a[side];
      Word b[side];
      UNROLLED
      for (int i = 0; i < side; ++i) {
        a[i] = shared.rows.words[word][line_of(thread / 16, i)];
        b[i] = shared.columns.words[word][line_of(thread % 16, i)];
      }
      UNROLLED
      for (int i = 0; i < side; ++i) {
        UNROLLED
        for (int j = 0; j < side; ++j) sums.of[i][j] = Numbers::multiply_add(a[i], b[j], sums.of[i][j]);
      }
    }
  }

  BLOCK_CODE void add_to_output(const Shared& shared, int64_t start, int thread, const Sums& sums) const {
    UNROLLED
    for (int i = 0; i < side; ++i) {
      const int64_t row = shared.rows.outs[line_of(thread / 16, i)];
      UNROLLED
      for (int j = 0; j < side; ++j) {
        const int64_t column = shared.columns.outs[line_of(thread % 16, j)];
        const int64_t slot = start + row + column;
        if (row >= 0 && column >= 0 && slot >= 0 && slot < count)
          add_atomically(out + slot, product.scale * static_cast<double>(sums.of[i][j]));
      }
    }
  }

  BLOCK_CODE void operator()(Block block, Shared& shared) const {
    const int64_t number = first_block + block.number;
    const int64_t column = number % column_tiles() * panel_lines;
    const int64_t row = number / column_tiles() % row_tiles() * panel_lines;
    const int64_t item = number / column_tiles() / row_tiles() % product.items;
    const int64_t begin = number / column_tiles() / row_tiles() / product.items * parts.each;
    const int64_t end = lesser(begin + parts.each, product.terms());
    const int64_t start = (item * product.out_item_step) - first;

    PerThread<Sums> sums;
    block.each([&](int thread) {
      sums[thread] = {};
      if (thread < panel_lines) {
        shared.rows.place_line(product.rows, item, row, thread);
      } else {
        shared.columns.place_line(product.columns, item, column, thread - panel_lines);
      }
    });
    const int64_t last_row = lesser(product.rows.line.count() - row, panel_lines) - 1;
    const int64_t last_column = lesser(product.columns.line.count() - column, panel_lines) - 1;
    if (start + shared.rows.outs[0] + shared.columns.outs[0] >= count ||
        start + shared.rows.outs[last_row] + shared.columns.outs[last_column] < 0)
      return;

    for (int64_t term = begin; term < end; term += placed_terms) {
      block.each([&](int thread) {
        if (thread < placed_terms) {
          shared.rows.place_term(product.rows, term, end, thread);
        } else {
          shared.columns.place_term(product.columns, term, end, thread - placed_terms);
        }
      });
      ROLLED
      for (int done = 0; done < lesser(end - term, placed_terms); done += Panel<Numbers>::term_count) {
        block.each([&](int thread) {
          shared.rows.fetch(product.rows, product.type, done, thread);
          shared.columns.fetch(product.columns, product.type, done, thread);
        });
        block.each([&](int thread) { multiply(shared, thread, sums[thread]); });
      }
    }
    block.each([&](int thread) { add_to_output(shared, start, thread, sums[thread]); });
  }
};

using WholeTiles = Tiles<WholeNumbers>;
using RealTiles = Tiles<RealNumbers>;
GPUREPRO_KERNEL(WholeTiles)
GPUREPRO_KERNEL(RealTiles)

}  // namespace gpurepro::kernels
