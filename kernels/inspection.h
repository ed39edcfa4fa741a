// The one kernel that follows a verified launch: it looks at every red zone and every output.
#pragma once

#include "kernels/checksum.h"
#include "kernels/compare.h"

namespace gpurepro::kernels {

struct Inspection {
  static constexpr int most_comparisons = 44;  // a kernel's arguments may take 4 KiB
  static constexpr int most_blocks_each = 1024;

  Comparison comparisons[most_comparisons];
  int32_t ends[most_comparisons] = {};  // each has the blocks from its predecessor's end to its own
  int32_t count = 0;
  bool plain = false;        // one element at a time, as the host does it
  Tally* tallies = nullptr;  // by block; the host adds them up

  struct Shared {
    Tally shares[block_threads];
  };

  int32_t blocks() const { return count == 0 ? 0 : ends[count - 1]; }

  void add(const Comparison& comparison) {
    const int64_t wanted = groups_of(comparison.count, int64_t{16} * block_threads);
    ends[count] = blocks() + static_cast<int32_t>(lesser(wanted, most_blocks_each));
    comparisons[count++] = comparison;
  }

  Tally total(int comparison, const Tally* by_block) const {
    Tally sum{};
    for (int32_t i = comparison == 0 ? 0 : ends[comparison - 1]; i < ends[comparison]; ++i)
      sum.merge(by_block[i]);
    return sum;
  }

  // Each of these two takes every block_threads-th element from `begin`, and keeps several loads in flight.
  template <Element Type>
  BLOCK_CODE static void sum_up(const Comparison& one, int64_t begin, int64_t end, Tally& tally) {
    constexpr int in_flight = 16;
    constexpr int64_t stride = int64_t{in_flight} * block_threads;
    const uint64_t factor = power(one.base, block_threads);
    uint64_t sum = 0;
    for (int64_t i = begin + ((end - 1 - begin) / stride * stride); i >= begin; i -= stride) {
      Narrow<Type> values[in_flight];
      UNROLLED
      for (int j = 0; j < in_flight; ++j) {
        const int64_t at = i + (int64_t{j} * block_threads);
        values[j] = at < end ? load_as<Type>(one.data, at) : 0;
      }
      UNROLLED
      for (int j = in_flight - 1; j >= 0; --j) {
        const auto whole = static_cast<int32_t>(values[j] > -0x1p30F && values[j] < 0x1p30F ? values[j] : 0);
        if (static_cast<Narrow<Type>>(whole) != values[j]) tally.inexact = 1;
        sum = (sum * factor) + static_cast<uint64_t>(whole);
      }
    }
    tally.fingerprint = sum * power(one.base, one.first + begin);
  }

  template <Element Type>
  BLOCK_CODE static void compare_all(const Comparison& one, int64_t begin, int64_t end, Tally& tally) {
    constexpr int in_flight = 4;
    Comparison typed = one;
    typed.type = Type;
    for (int64_t i = begin; i < end; i += int64_t{in_flight} * block_threads) {
      Narrow<Type> values[in_flight];
      double wanted[in_flight];
      UNROLLED
      for (int j = 0; j < in_flight; ++j) {
        const int64_t at = lesser(i + (int64_t{j} * block_threads), end - 1);
        values[j] = load_as<Type>(one.data, at);
        wanted[j] = one.reference[one.first + at - one.first_slot];
      }
      UNROLLED
      for (int j = 0; j < in_flight; ++j) {
        const int64_t at = i + (int64_t{j} * block_threads);
        if (at < end) typed.weigh(one.first + at, values[j], wanted[j], tally);
      }
    }
  }

  template <Element Type>
  BLOCK_CODE static void quickly(const Comparison& one, int64_t begin, int64_t end, Tally& tally) {
    if (one.against == Against::checksum) return sum_up<Type>(one, begin, end, tally);
    compare_all<Type>(one, begin, end, tally);
  }

  BLOCK_CODE Tally share(const Comparison& one, int64_t begin, int64_t end) const {
    Tally tally{};
    if (begin >= end) return tally;
    if (plain || !is_wide_float(one.type) || one.against == Against::poison ||
        one.sample.count < one.sample.total) {
      for (int64_t i = begin; i < end; i += block_threads) one(i, tally);
      return tally;
    }
    switch (one.type) {
      case Element::f32: quickly<Element::f32>(one, begin, end, tally); break;
      case Element::f16: quickly<Element::f16>(one, begin, end, tally); break;
      case Element::bf16: quickly<Element::bf16>(one, begin, end, tally); break;
      default: quickly<Element::f64>(one, begin, end, tally); break;
    }
    return tally;
  }

  BLOCK_CODE void operator()(Block block, Shared& shared) const {
    int which = 0;
    int32_t first_block = 0;
    while (block.number >= ends[which]) first_block = ends[which++];
    const Comparison one = comparisons[which];
    const int64_t span =
        groups_of(groups_of(one.count, ends[which] - first_block), block_threads) * block_threads;
    const int64_t begin = (block.number - first_block) * span;

    block.each([&](int thread) {
      shared.shares[thread] = share(one, begin + thread, lesser(begin + span, one.count));
    });
    for (int half = block_threads / 2; half > 0; half /= 2) {
      block.each([&](int thread) {
        if (thread < half) shared.shares[thread].merge(shared.shares[thread + half]);
      });
    }
    block.each([&](int thread) {
      if (thread == 0) tallies[block.number] = shared.shares[0];
    });
  }
};
static_assert(sizeof(Inspection) <= 4096);

GPUREPRO_KERNEL(Inspection)

}  // namespace gpurepro::kernels
