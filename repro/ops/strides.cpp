#include "ops/strides.h"

#include <algorithm>

namespace gpurepro::inline ops {

int64_t span_of(const TensorShape& shape) {
  if (shape.elements() == 0) return 0;
  int64_t span = 1;
  for (size_t axis = 0; axis < shape.dims.size(); ++axis)
    span = sum({span, product({shape.dims[axis] - 1, shape.strides[axis]})});
  return span;
}

bool overlaps_itself(const TensorShape& shape) {
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (size_t axis = 0; axis < shape.dims.size(); ++axis) {
    if (shape.dims[axis] > 1) axes.emplace_back(shape.strides[axis], shape.dims[axis]);
  }
  std::ranges::sort(axes);
  int64_t span = 1;
  for (const auto& [stride, size] : axes) {
    if (stride < span) return true;
    span = sum({span, product({size - 1, stride})});
  }
  return false;
}

}  // namespace gpurepro::inline ops
