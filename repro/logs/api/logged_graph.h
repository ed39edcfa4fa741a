// An operation graph of cuDNN's backend as a log shows it, in the words of cuDNN 9's JSON. A log holds no
// tensor's values, not even of those passed by value.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "logs/api/record.h"
#include "ops/op.h"

namespace gpurepro::api_log {

struct GraphTensor {
  int64_t uid = 0;
  std::string type;  // "CUDNN_DATA_HALF"
  Dims dims;
  Dims strides;
  int64_t alignment = 16;  // in bytes
  bool is_virtual = false;
  bool by_value = false;
  int64_t vector_count = 1;
  int64_t vector_axis = -1;
  std::string reordering = "CUDNN_TENSOR_REORDERING_NONE";
  bool is_ragged = false;
  std::vector<std::string> unread_keys;  // a later cuDNN's
};

struct GraphNode {
  template <class Value>
  using ByKey = std::map<std::string, Value, std::less<>>;

  std::string type;                    // "MATMUL", for CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR
  ByKey<std::vector<int64_t>> ports;   // uids: "matA", "X", "mOverride"; only a concatenation has a list
  ByKey<std::string> words;            // "pointwiseMode" = "CUDNN_POINTWISE_ADD"
  ByKey<std::vector<double>> numbers;  // "axis", "pad_lower"; nested lists are flat, and true is 1

  std::optional<int64_t> port(std::string_view key) const;
  std::string_view word(std::string_view key) const;  // empty if it is absent
  std::optional<double> number(std::string_view key) const;
  Dims integers(std::string_view key) const;
};

struct LoggedGraph {
  std::map<int64_t, GraphTensor> tensors;  // by uid; it has every one that a port names
  std::vector<GraphNode> nodes;            // from the JSON, each comes after those that it reads from

  // Null if the node has no such port.
  const GraphTensor* tensor_at(const GraphNode& node, std::string_view port) const;
  bool is_lone_convolution() const { return nodes.size() == 1 && nodes[0].type.starts_with("CONVOLUTION_"); }
};

// The engine that ran a graph.
struct LoggedEngine {
  std::string name;                               // "eng23{k2=1,k13=0}"
  std::optional<std::vector<std::string>> notes;  // numerical, where the record has a place for them
};

struct GraphReading {
  std::optional<LoggedGraph> graph;
  std::optional<LoggedEngine> engine;
  std::string flaw;          // why there is no graph; empty if the record shows none
  std::string newer_format;  // says so, if the JSON is of a later schema than any that was tried
};

// "MATMUL" of "CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR". Nothing for any other descriptor.
std::optional<std::string_view> operation_in(std::string_view descriptor);

// Of an `apiLog: type=json` line. "pad" becomes "pad_lower" and "pad_upper", and an RNG's "yDesc" "Y".
GraphReading read_graph_json(std::string_view text);

// Of the tree of descriptors, which is all that cuDNN 8 logs. It leaves much out, such as an index's axis, so
// only the nodes that it shows whole are read.
GraphReading read_graph_tree(const Fields& arguments);

// Equal for the trees of one graph, whichever call shows them and in whatever order. 0 if there is none.
size_t tree_signature(const Fields& arguments);

// "eng23{k2=1,k13=0}", from an `engine_id` and the knobs among the fields.
std::optional<LoggedEngine> read_engine(const Fields& fields);

// Gives the operation the engine, and the math that its notes imply.
void use_engine(const LoggedEngine& engine, Op& op);

}  // namespace gpurepro::api_log
