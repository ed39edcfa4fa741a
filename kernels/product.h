// A GEMM or any pass of a convolution, seen as a batch of matrix products: out(row, column) is the sum over
// terms of rows(row, term) * columns(column, term). A kind describes only where each factor is stored.
#pragma once

#include "kernels/block.h"

namespace gpurepro::kernels {

// One spatial digit of an index. Its coordinate is (digit * scale + shift) / divisor.
struct Axis {
  int64_t size = 1;
  int64_t step = 0;  // elements for each unit of the coordinate
  int64_t scale = 1;
  int64_t shift = 0;
  int64_t divisor = 1;
};

// A line's share of an element's address, or a term's. The element is at the sum of the two.
struct alignas(8) Place {
  int64_t offset;
  int32_t at[3];
  int32_t remainders;  // of the divisions; a line and a term meet only where these are equal
};

// An index, as a plain digit and three spatial ones.
struct Walk {
  int64_t size = 1;
  int64_t step = 0;
  bool plain_is_fastest = false;
  Axis axes[3];
  int32_t sign = 1;  // of the coordinates

  HOST_DEVICE int64_t count() const { return size * axes[0].size * axes[1].size * axes[2].size; }

  // In 32 bits, since a GPU divides slowly; see is_tileable.
  HOST_DEVICE Place place(int64_t index) const {
    const auto inner =
        static_cast<uint32_t>(plain_is_fastest ? size : axes[0].size * axes[1].size * axes[2].size);
    const uint32_t high = static_cast<uint32_t>(index) / inner;
    const uint32_t low = static_cast<uint32_t>(index) - (high * inner);
    uint32_t spot = plain_is_fastest ? high : low;
    Place place{(plain_is_fastest ? low : high) * step, {}, 0};
    UNROLLED
    for (int a = 2; a >= 0; --a) {
      const auto radix = static_cast<uint32_t>(axes[a].size);
      const auto divisor = static_cast<int32_t>(axes[a].divisor);
      const auto moved = static_cast<int32_t>((spot % radix * axes[a].scale) + axes[a].shift);
      spot /= radix;
      place.at[a] = sign * (moved / divisor);
      place.remainders = (place.remainders * divisor) + (moved % divisor);
      place.offset += place.at[a] * axes[a].step;
    }
    return place;
  }
};

inline Walk plain_walk(int64_t size, int64_t step) {
  Walk walk;
  walk.size = size;
  walk.step = step;
  return walk;
}

constexpr int64_t largest_coordinate = (int64_t{1} << 30) - 1;

// The rows' factors, or the columns'.
struct Side {
  const void* data = nullptr;
  int64_t item_step = 0;
  Walk line;
  Walk term;
  Walk out;                     // a line's share of the output's index, which must rise with the line
  bool lines_are_near = false;  // in memory, and not terms; only speed depends on it
  int64_t limit[3] = {largest_coordinate, largest_coordinate, largest_coordinate};  // outside is padding

  HOST_DEVICE bool holds(const Place& a, const Place& b) const {
    bool inside = a.remainders == b.remainders;
    UNROLLED
    for (int axis = 0; axis < 3; ++axis)
      inside &= static_cast<uint32_t>(a.at[axis] + b.at[axis]) < static_cast<uint32_t>(limit[axis]);
    return inside;
  }
};

struct Product {
  Element type = Element::f32;  // of the factors
  Side rows;
  Side columns;
  int64_t items = 1;
  int64_t out_item_step = 0;
  double scale = 1;  // of every sum

  HOST_DEVICE int64_t terms() const { return rows.term.count(); }
};

// Whether it has any work, and all its indices and coordinates fit 32 bits.
inline bool is_tileable(const Product& product) {
  const auto fits = [](const Walk& walk) {
    auto count = static_cast<double>(walk.size);
    double remainders = 1;
    for (const Axis& axis : walk.axes) {
      count *= static_cast<double>(axis.size);
      remainders *= static_cast<double>(axis.divisor);
      const double farthest = (static_cast<double>(axis.size) * static_cast<double>(axis.scale)) +
                              fabs(static_cast<double>(axis.shift));
      if (axis.size < 1 || axis.divisor < 1 || farthest > largest_coordinate) return false;
    }
    return count >= 1 && count <= UINT32_MAX && remainders <= largest_coordinate;
  };
  const auto side_fits = [&](const Side& side) {
    return fits(side.line) && fits(side.term) && fits(side.out) && side.limit[0] <= largest_coordinate &&
           side.limit[1] <= largest_coordinate && side.limit[2] <= largest_coordinate;
  };
  return product.items >= 1 && side_fits(product.rows) && side_fits(product.columns);
}

}  // namespace gpurepro::kernels
