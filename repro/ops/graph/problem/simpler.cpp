#include "ops/graph/problem/simpler.h"

#include <fmt/format.h>

#include <algorithm>

#include "ops/graph/problem/node_types.h"
#include "ops/graph/problem/sizes.h"

namespace gpurepro::inline graph {
namespace {

// A virtual tensor that has lost its writer or its last reader gets memory.
void mend_ends(Graph& graph) {
  std::erase_if(graph.tensors, [&](const Graph::Tensor& tensor) {
    return !graph.is_read(tensor.name) && graph.writer_of(tensor.name) == nullptr;
  });
  for (Graph::Tensor& tensor : graph.tensors) {
    if (!graph.is_read(tensor.name) || graph.writer_of(tensor.name) == nullptr) tensor.is_virtual = false;
  }
}

// Nothing for a node in the middle, unless it is pointwise and its readers can take its input.
std::optional<Graph> without_node(const Graph& whole, size_t index) {
  const Graph::Node& node = whole.nodes[index];
  const std::vector<std::string> outputs = outputs_of(node);
  const bool is_first = std::ranges::none_of(
      inputs_of(node), [&](const std::string& name) { return whole.writer_of(name) != nullptr; });
  const bool is_last =
      std::ranges::none_of(outputs, [&](const std::string& name) { return whole.is_read(name); });
  Graph graph = whole;
  graph.nodes.erase(graph.nodes.begin() + static_cast<ptrdiff_t>(index));
  if (!is_first && !is_last) {
    if (!is_pointwise(node) || whole.at(node, "x")->dims != whole.find(outputs[0])->dims) return std::nullopt;
    for (Graph::Node& other : graph.nodes) {
      for (auto& [port, name] : other.ports) {
        if (name == outputs[0]) name = node.ports.at("x");
      }
    }
  }
  mend_ends(graph);
  return graph;
}

}  // namespace

std::vector<SimplerProblem> simpler_graphs(const Graph& graph) {
  std::vector<SimplerProblem> all;
  if (graph.ties.empty()) return all;
  for (size_t index = graph.nodes.size(); index-- > 0;) {
    const Graph::Node& node = graph.nodes[index];
    if (auto less = graph.nodes.size() > 1 ? without_node(graph, index) : std::nullopt)
      all.push_back({fmt::format("no {} node for {}", node.op, outputs_of(node)[0]), tied(std::move(*less))});
  }
  Graph packed = graph;
  for (Graph::Tensor& tensor : packed.tensors) {
    tensor.strides.clear();
    tensor.layout = Layout::nchw;
  }
  all.push_back({"row-major tensors", tied(packed)});
  return all;
}

}  // namespace gpurepro::inline graph
