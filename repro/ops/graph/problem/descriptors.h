// A graph as the backend descriptors that build it. The worker makes them, and an export prints them.
#pragma once

#include <variant>

#include "ops/graph/problem.h"

namespace gpurepro::inline graph {

// Names are those of cuDNN's header, without "CUDNN_" and what all of a kind start with.
struct DescriptorRecipe {
  struct Enumerator {
    std::string_view name;
  };
  struct Earlier {
    size_t place;
  };
  struct Attribute {
    std::string_view name;  // "TENSOR_DIMENSIONS"
    std::string_view type;  // "INT64"; a FRACTION has two numbers
    std::variant<Dims, double, Enumerator, Earlier> value;
  };

  std::string label;  // an identifier
  std::string type;   // "OPERATION_MATMUL"
  std::vector<Attribute> attributes;

  bool is_operation() const { return type.starts_with("OPERATION_"); }
};

// The tensors come first, in their order.
std::vector<DescriptorRecipe> descriptor_recipes(const Op& op);

int64_t uid_of(const Graph& graph, const Graph::Tensor& tensor);

}  // namespace gpurepro::inline graph
