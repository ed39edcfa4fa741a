// A convolution as an operation of the graph API.
#pragma once

#include "fake/cudnn/since_8/operations.h"

namespace gpurepro::fake {

// Without its size, which the filter gives.
Window window_in(const Node& slide);

struct GraphConvolution {
  Convolution conv;
  std::array<Name, 3> ports;  // x, w and y
  cudnnDataType_t sum_type;
  Blend blend;
};

// Nothing for another operation. Its tensors may differ in type, as they do in a fused graph.
std::optional<GraphConvolution> convolution_in(const Node& operation);

}  // namespace gpurepro::fake
