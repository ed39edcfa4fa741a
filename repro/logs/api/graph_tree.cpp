// An operation graph as the tree of descriptors that cuDNN 8 and 9 log among a call's arguments.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "kernels/scramble.h"
#include "logs/api/logged_graph.h"
#include "text/words.h"

namespace gpurepro::api_log {
namespace {

// The JSON's key for each name in the tree. What has none, the JSON leaves out too.
constexpr auto json_keys = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"xDesc", "X"},
    {"wDesc", "W"},
    {"yDesc", "Y"},
    {"dxDesc", "dX"},
    {"dwDesc", "dW"},
    {"dyDesc", "dY"},
    {"aDesc", "matA"},
    {"cDesc", "matC"},
    {"inputDesc", "X"},
    {"outputDesc", "Y"},
    {"mathPrec", "mathPrec"},
    {"computeType", "mathPrec"},
    {"reduceOp", "reductionOp"},
    {"lowerPadA", "pad_lower"},
    {"upperPadA", "pad_upper"},
    {"strideA", "stride"},
    {"dilationA", "dilation"},
    {"alpha", "alpha"},
    {"beta", "beta"},
    {"alpha1", "alpha1"},
    {"alpha2", "alpha2"},
    {"ReluUpperClip", "upperClip"},
    {"ReluLowerClip", "lowerClip"},
    {"ReluLowerClipSlope", "lowerClipSlope"},
    {"EluAlpha", "alpha"},
    {"SoftplusBeta", "beta"},
});

std::string json_key(const GraphNode& node, std::string_view name) {
  if (name == "bDesc") return node.type == "MATMUL" ? "matB" : "B";
  if (name == "mode") return node.type == "POINTWISE" ? "pointwiseMode" : "mode";
  const auto* row = std::ranges::find(json_keys, name, &decltype(json_keys)::value_type::first);
  return row == json_keys.end() ? "" : std::string(row->second);
}

// Or else its name.
std::optional<std::string_view> shown_in_part(const GraphNode& node) {
  const std::string_view mode = node.word("pointwiseMode");
  if (contains_any(mode, {"GEN_INDEX", "BINARY_SELECT", "SWISH"})) return mode;
  const bool whole = node.type.starts_with("CONVOLUTION_") ||
                     contains_any(node.type, {"POINTWISE", "REDUCTION", "RESHAPE"}) || node.type == "MATMUL";
  return whole ? std::nullopt : std::optional<std::string_view>(node.type);
}

GraphTensor tensor_of_tree(const Fields& fields, int64_t unused_uid) {
  return {.uid = fields.number("uid").value_or(unused_uid),
          .type = std::string(fields.word("type")),
          .dims = fields.numbers("dimA"),
          .strides = fields.numbers("strideA"),
          .alignment = fields.number("alignmentInBytes").value_or(16),
          .is_virtual = fields.word("isVirtual") == "true",
          .by_value = fields.word("isByVal") == "true",
          .vector_count = fields.number("vectCount").value_or(1),
          .vector_axis = fields.number("vectDim").value_or(-1)};
}

void add_tree_setting(GraphNode& node, const std::string& key, const Fields& one) {
  const std::string& name = one.begin()->name;
  const std::string_view word = one.word(name);
  double number = 0;
  if (const Dims list = one.numbers(name); !list.empty()) {
    node.numbers[key].assign(list.begin(), list.end());
  } else if (std::from_chars(word.begin(), word.end(), number).ec == std::errc() && std::isfinite(number)) {
    // Six digits of the largest double, which stands for no limit.
    node.numbers[key] = {number > 1e308 ? std::numeric_limits<double>::max() : number};
  } else {
    node.words[key] = word;
  }
}

// False if a tensor lacks its sizes.
bool add_tree_node(std::string_view type, const Fields& fields, LoggedGraph& graph) {
  GraphNode& node = graph.nodes.emplace_back(GraphNode{.type = std::string(type)});
  for (auto field = fields.begin(); field != fields.end(); ++field) {
    const std::string key = json_key(node, field->name);
    if (field->type != "CUDNN_BACKEND_TENSOR_DESCRIPTOR") {
      if (!key.empty()) add_tree_setting(node, key, Fields({field, 1}));
      continue;
    }
    const Fields inside = fields.inside(*field);
    field += inside.end() - inside.begin();
    if (key.empty()) continue;
    const GraphTensor tensor = tensor_of_tree(inside, -1 - std::ssize(graph.tensors));
    if (tensor.dims.empty() || tensor.dims.size() != tensor.strides.size()) return false;
    node.ports[key] = {tensor.uid};
    graph.tensors.emplace(tensor.uid, tensor);
  }
  return true;
}

}  // namespace

std::optional<std::string_view> operation_in(std::string_view descriptor) {
  constexpr std::string_view start = "CUDNN_BACKEND_OPERATION_";
  if (!descriptor.starts_with(start)) return std::nullopt;
  descriptor.remove_prefix(start.size());
  return descriptor.substr(0, descriptor.rfind("_DESCRIPTOR"));
}

GraphReading read_graph_tree(const Fields& arguments) {
  GraphReading reading{.engine = read_engine(arguments)};
  LoggedGraph graph;
  for (const Field& field : arguments) {
    const auto type = operation_in(field.type);
    if (!type) continue;
    const bool has_sizes = add_tree_node(*type, arguments.inside(field), graph);
    if (const auto name = shown_in_part(graph.nodes.back())) {
      reading.flaw =
          fmt::format("only cuDNN 9's JSON shows all of a {:.64} node, and the log lacks it", *name);
      return reading;
    }
    if (!has_sizes) {
      reading.flaw = "a tensor of its graph lacks its sizes";
      return reading;
    }
  }
  if (!graph.nodes.empty()) reading.graph = std::move(graph);
  return reading;
}

size_t tree_signature(const Fields& arguments) {
  uint64_t all = 0;
  for (const Field& operation : arguments) {
    if (!operation_in(operation.type)) continue;
    uint64_t one = std::hash<std::string>()(operation.type);
    for (const Field& field : arguments.inside(operation))
      one = kernels::scramble(one ^ std::hash<std::string>()(field.value), 1);
    all += one;
  }
  return all;
}

}  // namespace gpurepro::api_log
