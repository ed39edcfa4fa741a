#include "ops/graph/problem/descriptors.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "ops/graph/problem/node_types.h"
#include "ops/graph/problem/sizes.h"
#include "ops/op.h"

namespace gpurepro::inline graph {
namespace {

using Setting = DescriptorRecipe::Attribute;
using Enumerator = DescriptorRecipe::Enumerator;

DescriptorRecipe tensor_recipe(const Graph& graph, const Graph::Tensor& tensor, const Op& op) {
  const GraphType type = tensor.type_in(op.dtype);
  const int64_t shift = is_shifted(graph, tensor) ? op.misalign * bytes_per_element(stored_as(type)) : 0;
  DescriptorRecipe recipe{tensor.name + "_desc",
                          "TENSOR",
                          {{"TENSOR_UNIQUE_ID", "INT64", Dims{uid_of(graph, tensor)}},
                           {"TENSOR_DATA_TYPE", "DATA_TYPE", Enumerator{enumerator_of(type)}},
                           {"TENSOR_DIMENSIONS", "INT64", tensor.dims},
                           {"TENSOR_STRIDES", "INT64", tensor.actual_strides()},
                           {"TENSOR_BYTE_ALIGNMENT", "INT64", Dims{std::gcd(shift, tensor.alignment)}}}};
  if (tensor.is_virtual) recipe.attributes.push_back({"TENSOR_IS_VIRTUAL", "BOOLEAN", Dims{1}});
  if (tensor.by_value) recipe.attributes.push_back({"TENSOR_IS_BY_VALUE", "BOOLEAN", Dims{1}});
  if (tensor.reordering != Reordering::none) {
    recipe.attributes.push_back(
        {"TENSOR_REORDERING_MODE", "TENSOR_REORDERING_MODE", Enumerator{enumerator_of(tensor.reordering)}});
  }
  return recipe;
}

// Nothing for what is left to cuDNN's default, which an older release may have no attribute for.
std::optional<Setting> setting_for(const Slot& slot, const Graph::Node& node, const Graph& graph) {
  using enum Slot::Role;
  const auto window = window_in(graph, node);
  const auto as = [&](std::string_view type, auto value) { return Setting{slot.attribute, type, value}; };
  switch (slot.role) {
    case compute: return as("DATA_TYPE", Enumerator{enumerator_of(node.compute)});
    case mode: return as("POINTWISE_MODE", Enumerator{node_type(node.op)->mode});
    case axis_count: return as("INT64", Dims{static_cast<int64_t>(window->axes())});
    case axes: return as("INT64", node.list(slot.key, window->axes()));
    case block: return as("INT32", node.lists.at(slot.key));
    case choice: {
      const std::vector<Choice> choices = choices_for(slot);
      const Choice& chosen = *std::ranges::find(choices, node.word(slot.key), &Choice::word);
      return as(chosen.type, Enumerator{chosen.enumerator});
    }
    case fractions: {
      Dims pairs;
      for (const int64_t value : node.list(slot.key, window->axes())) pairs.insert(pairs.end(), {value, 1});
      return as("FRACTION", pairs);
    }
    case real:
    case factor:
      if (!node.reals.contains(slot.key) && !is_convolution(node)) return std::nullopt;
      return as(slot.role == real || node.compute == GraphType::f64 ? "DOUBLE" : "FLOAT",
                node.real(slot.key));
    case whole:
    case flag:
      if (!node.wholes.contains(slot.key)) return std::nullopt;
      return as(slot.role == flag ? "BOOLEAN" : "INT64", Dims{node.wholes.at(slot.key)});
    default:
      const Graph::Tensor* tensor = graph.at(node, slot.key);
      if (tensor == nullptr) return std::nullopt;
      return as("BACKEND_DESCRIPTOR",
                DescriptorRecipe::Earlier{static_cast<size_t>(tensor - graph.tensors.data())});
  }
}

}  // namespace

int64_t uid_of(const Graph& graph, const Graph::Tensor& tensor) {
  return 1 + (&tensor - graph.tensors.data());
}

std::vector<DescriptorRecipe> descriptor_recipes(const Op& op) {
  const auto& graph = op.problem.as<Graph>();
  std::vector<DescriptorRecipe> recipes;
  recipes.reserve(graph.tensors.size());
  for (const Graph::Tensor& tensor : graph.tensors) recipes.push_back(tensor_recipe(graph, tensor, op));
  for (int number = 0; const Graph::Node& node : graph.nodes) {
    const NodeType& type = *node_type(node.op);
    const std::string label = fmt::format("node{}_{}", number++, node.op);
    DescriptorRecipe settings{label + "_settings", std::string(type.settings_descriptor)};
    DescriptorRecipe operation{label, fmt::format("OPERATION_{}", type.descriptor)};
    for (const Slot& slot : type.slots) {
      if (auto setting = setting_for(slot, node, graph))
        (slot.attribute.starts_with("OPERATION_") ? operation : settings).attributes.push_back(*setting);
    }
    if (!settings.type.empty()) {
      operation.attributes.insert(
          operation.attributes.begin(),
          {type.settings_attribute, "BACKEND_DESCRIPTOR", DescriptorRecipe::Earlier{recipes.size()}});
      recipes.push_back(std::move(settings));
    }
    recipes.push_back(std::move(operation));
  }
  return recipes;
}

}  // namespace gpurepro::inline graph
