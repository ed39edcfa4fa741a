#include "ops/graph/problem/inputs.h"

#include <algorithm>
#include <set>

#include "ops/graph/problem/node_types.h"

namespace gpurepro::inline graph {
namespace {

struct Reader {
  const Graph::Node& node;
  std::string_view port;
};

std::vector<Reader> readers_of(const Graph& graph, const Graph::Tensor& tensor) {
  std::vector<Reader> readers;
  for (const Graph::Node& node : graph.nodes) {
    for (const auto& [port, name] : node.ports) {
      if (name == tensor.name) readers.push_back({node, port});
    }
  }
  return readers;
}

std::optional<int64_t> bound_for(const Graph& graph, const Reader& reader) {
  const auto& [node, port] = reader;
  const auto from_end = [&](const char* key, size_t back) {
    const Dims& dims = graph.at(reader.node, key)->dims;
    return dims[dims.size() - std::min(back, dims.size())];
  };
  if (port == "m_override") return from_end("a", 2);
  if (port == "n_override") return from_end("b", 1);
  if (port == "k_override") return from_end("a", 1);
  if (port == "q_lengths") return from_end("q", 2);
  // Of a paged cache, one page is there for certain. That of the keys may be transposed.
  if (port == "kv_lengths")
    return node.op == "sdpa_forward" ? from_end("v", 2) : std::min(from_end("x", 1), from_end("x", 2));
  if (port.ends_with("pages") || port == "indices") return 0;
  return std::nullopt;
}

// Whether a node that passes the test reads it, or what is made of it.
bool flows_into(const Graph& graph, const std::string& tensor, bool (*test)(const Graph::Node&)) {
  std::set<std::string> reached = {tensor};
  for (const Graph::Node& node : graph.nodes) {
    if (std::ranges::none_of(inputs_of(node),
                             [&](const std::string& name) { return reached.contains(name); }))
      continue;
    if (test(node)) return true;
    for (const std::string& name : outputs_of(node)) reached.insert(name);
  }
  return false;
}

bool must_be_positive(const Reader& reader) {
  const auto& [node, port] = reader;
  return port.ends_with("variance") || (node.op == "div" && port == "b") || node.op == "log" ||
         node.op.ends_with("sqrt") || node.op == "reciprocal";
}

std::optional<double> constant_for(const Graph& graph, const Graph::Tensor& tensor, GraphType type) {
  if (const auto most = largest_index(graph, tensor)) return static_cast<double>(*most);
  for (const auto& [node, port] : readers_of(graph, tensor)) {
    if (port == "epsilon") return 1e-5;
    if (port == "momentum") return 0.125;
    if (port == "offset") return 0;
    if (node.op == "block_dequantize" && port == "scale") return type == GraphType::e8m0 ? 127 : 1;
    // What a mask puts before a softmax. The fused engines may take it for minus infinity without looking.
    const bool is_filler = node.op == "select" && port != "t" && product(tensor.dims) == 1;
    if (is_filler && flows_into(graph, tensor.name, [](const Graph::Node& one) { return one.op == "exp"; }))
      return type == GraphType::f16 ? -6e4 : -1e30;
  }
  if (type == GraphType::e8m0) return 127;
  if (type == GraphType::e2m1) return 0x2A;    // 1 and -1
  if (type == GraphType::boolean) return 255;  // true, however they are packed
  const bool counts = type == GraphType::i32 || type == GraphType::i64;
  return product(tensor.dims) == 1 || counts ? std::optional(1.0) : std::nullopt;
}

}  // namespace

std::optional<int64_t> largest_index(const Graph& graph, const Graph::Tensor& tensor) {
  std::optional<int64_t> least;
  for (const Reader& reader : readers_of(graph, tensor)) {
    if (const auto bound = bound_for(graph, reader)) least = std::min(*bound, least.value_or(*bound));
  }
  return least;
}

InputValues input_values(const Graph& graph, const Graph::Tensor& tensor, DataType type) {
  using enum InputValues::Kind;
  const GraphType held = tensor.type_in(type);
  if (const auto value = tensor.value ? tensor.value : constant_for(graph, tensor, held))
    return {constant, *value};
  const std::vector<Reader> readers = readers_of(graph, tensor);
  if (held == GraphType::u8 || std::ranges::any_of(readers, must_be_positive)) return {positive};
  if (std::ranges::any_of(
          readers, [](const Reader& one) { return one.node.op == "relu_backward" && one.port == "x"; }))
    return {nonzero};
  const auto sums = [](const Graph::Node& node) {
    return is_convolution(node) || node.op == "matmul" || node.op == "reduction" || node.op == "gen_stats";
  };
  return {flows_into(graph, tensor.name, sums) ? thinned : data};
}

}  // namespace gpurepro::inline graph
