// Where strides put a tensor's elements.
#pragma once

#include "ops/tensor.h"

namespace gpurepro::inline ops {

// In elements, from the first to the last, with any gaps.
int64_t span_of(const TensorShape& shape);

// Whether some axis fails to step over all of those with shorter strides.
bool overlaps_itself(const TensorShape& shape);

}  // namespace gpurepro::inline ops
