// Any operation graph of cuDNN's backend: its tensors, and the nodes that read and write them.
#pragma once

#include <map>

#include "ops/problem.h"

namespace gpurepro::inline graph {

// A DataType, or the outcome of a comparison.
enum class GraphType { f32, f16, bf16, f64, e4m3, e5m2, e2m1, e8m0, i8, u8, i32, i64, boolean };
constexpr auto names(GraphType) {
  return name_list("f32", "f16", "bf16", "f64", "e4m3", "e5m2", "e2m1", "e8m0", "i8", "u8", "i32", "i64",
                   "boolean");
}
constexpr DataType stored_as(GraphType type) {
  return type == GraphType::boolean ? DataType::u8 : static_cast<DataType>(type);
}
constexpr bool is_integral(GraphType type) { return type >= GraphType::i8; }

enum class Reordering { none, int8x32, f16x16, f8_128x4 };
constexpr auto names(Reordering) { return name_list("none", "int8x32", "f16x16", "f8_128x4"); }

struct Graph {
  static constexpr size_t most_axes = 8;  // CUDNN_DIM_MAX
  static constexpr size_t most_parts = 256;

  struct Tensor {
    std::string name;
    Dims dims;
    Layout layout = Layout::nchw;   // which is row-major, for any number of axes
    Dims strides;                   // in its place
    std::optional<GraphType> type;  // by default f32 if it is virtual, and otherwise the operation's
    bool is_virtual = false;
    bool by_value = false;
    std::optional<double> value;  // of every element of an input
    int64_t alignment = 16;       // in bytes, as cuDNN is told
    Reordering reordering = Reordering::none;

    GraphType type_in(DataType operation) const {
      return type.value_or(is_virtual ? GraphType::f32 : static_cast<GraphType>(operation));
    }
    Dims actual_strides() const;
    int64_t span() const;  // from its first element to its last

    bool operator==(const Tensor&) const = default;
  };

  // Its keys are those of problem/node_table.h. What is absent has cuDNN's default.
  struct Node {
    template <class Value>
    using ByKey = std::map<std::string, Value, std::less<>>;

    std::string op;
    ByKey<std::string> ports;  // the names of tensors
    GraphType compute = GraphType::f32;
    ByKey<std::string> words;
    ByKey<double> reals;
    ByKey<int64_t> wholes;
    ByKey<Dims> lists;

    std::string_view word(std::string_view key) const;
    double real(std::string_view key) const;
    Dims list(std::string_view key, size_t axes) const;

    bool operator==(const Node&) const = default;
  };

  // Axes that must keep one size, so that the graph stays whole while it shrinks; see problem/sizes.h.
  struct Tie {
    std::vector<std::pair<size_t, size_t>> axes;  // a tensor and its axis; the others follow the first
    int64_t size = 0;                             // when they last did
    bool is_free = true;
  };

  std::vector<Tensor> tensors;
  std::vector<Node> nodes;  // each after those that it reads from
  std::vector<Tie> ties;

  const Tensor* find(std::string_view name) const;
  const Tensor* at(const Node& node, std::string_view port) const;  // null if it has none
  const Node* writer_of(std::string_view tensor) const;
  bool is_read(std::string_view tensor) const;

  bool operator==(const Graph& other) const { return tensors == other.tensors && nodes == other.nodes; }
};

// Those that have memory on the GPU, in the order of Problem::tensors.
std::vector<const Graph::Tensor*> operands_in(const Graph& graph);

// Whether the operation's `misalign` moves it. Where some are declared to be poorly aligned, only those.
bool is_shifted(const Graph& graph, const Graph::Tensor& tensor);

std::unique_ptr<ProblemBase> make_problem(const Graph& sizes);

}  // namespace gpurepro::inline graph
