// The scales of a product's narrow operands, their layouts in memory, and FP4.
#pragma once

#include "kernels/evaluate.h"

namespace gpurepro::kernels {

// The code of the nearest FP4 value: a sign, then 0, 0.5, 1, 1.5, 2, 3, 4 or 6. Ties go to the even code.
// Zero gets no sign.
HOST_DEVICE inline int fp4_code(double value) {
  const double size = fmin(fabs(value), 6.0);
  const double steps = size < 2 ? 2 * size : size + 2;
  const int code = static_cast<int>(rint(size < 4 ? steps : (size / 2) + 4));
  return value < 0 && code != 0 ? code + 8 : code;
}

HOST_DEVICE inline double fp4_value(int code) {
  const int steps = code % 8;
  const double size = steps < 4 ? steps / 2.0 : steps - (steps < 7 ? 2 : 1);
  return code < 8 ? size : -size;
}

// Two values to a byte, the first in the low half.
struct PackedFp4 {
  Pattern values;

  HOST_DEVICE double operator()(int64_t index) const {
    return fp4_code(values(2 * index)) + (16 * fp4_code(values((2 * index) + 1)));
  }
};

GPUREPRO_FORMULA(PackedFp4)

// A scale for each block of `lines` by `terms` values of a factor. A line is a row of A or a column of B.
// Each is 1 or 2, which keeps sums exact, and is the same in every item of a batch, since cuBLASLt's manual
// does not say whether a batch shares them.
struct BlockScales {
  uint64_t seed = 0;
  int64_t lines = 0;  // 0 if there are none
  int64_t terms = 0;

  HOST_DEVICE double of_block(int64_t outer, int64_t inner) const {
    return (scramble(scramble(seed, outer), inner) & 1U) != 0 ? 2 : 1;
  }
  HOST_DEVICE double at(int64_t line, int64_t term) const { return of_block(line / lines, term / terms); }
};

// Where the scales of `outer` by `inner` blocks lie, by cuBLASLt's manual.
struct ScaleLayout {
  enum class Order : int32_t { outer_first, inner_first, tiled };

  struct Block {
    int64_t outer;
    int64_t inner;
    bool exists;  // and is no padding
  };

  Order order = Order::outer_first;
  int64_t outer = 1;
  int64_t inner = 1;

  HOST_DEVICE Block block(int64_t index) const {
    const int64_t padded = groups_of(inner, 4) * 4;
    Block found{index % outer, index / outer % inner, true};
    if (order == Order::inner_first) found = {index / padded % outer, index % padded, true};
    if (order == Order::tiled) {
      // A tile of 128 by 4 holds the four blocks of lines 0, 32, 64 and 96, then those of 1, 33 and so on.
      const int64_t tile = index / 512;
      const int64_t first = tile / (padded / 4) % groups_of(outer, 128) * 128;
      found = {first + (index % 16 / 4 * 32) + (index % 512 / 16), (tile % (padded / 4) * 4) + (index % 4),
               true};
    }
    found.exists = found.outer < outer && found.inner < inner;
    return found;
  }
};

constexpr int e8m0_of_one = 127;

struct StoredScales {
  BlockScales scales;
  ScaleLayout layout;
  bool as_exponents = false;

  HOST_DEVICE double operator()(int64_t index) const {
    const ScaleLayout::Block block = layout.block(index);
    if (!block.exists) return 0;
    const double scale = scales.of_block(block.outer, block.inner);
    return as_exponents ? e8m0_of_one + scale - 1 : scale;
  }
};

GPUREPRO_FORMULA(StoredScales)

}  // namespace gpurepro::kernels
