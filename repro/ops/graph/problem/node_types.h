// The rows of node_table.h, to look up. An enumerator's name has no "CUDNN_", nor an attribute's "ATTR_".
#pragma once

#include "ops/graph/problem.h"

namespace gpurepro::inline graph {

// A port or a setting of a node.
struct Slot {
  enum class Role {
    input,
    optional_input,
    output,
    optional_output,
    statistic,  // a norm's output in training, and its input in inference
    compute,
    mode,        // follows from `op`
    axis_count,  // follows from the tensors
    choice,
    real,
    factor,  // a real number in the compute type
    whole,
    flag,
    axes,
    fractions,  // of which only whole ones are taken
    block,
  };

  std::string_view tag;
  Role role;
  const char* key;
  std::string_view logged_as;
  std::string_view attribute;
  double usual;

  bool is_port() const { return role <= Role::statistic; }
  bool is_list() const { return role >= Role::axes; }
  bool is_written_by(const Graph::Node& node) const;
};

struct Choice {
  std::string_view attribute_end;
  std::string_view word;
  std::string_view type;
  std::string_view enumerator;
};

struct NodeType {
  std::string_view op;
  std::string_view descriptor;  // "MATMUL"
  std::string_view settings_descriptor;
  std::string_view settings_attribute;
  std::string_view mode;  // of a pointwise node
  std::vector<Slot> slots;

  const Slot* slot(std::string_view key) const;
};

const std::vector<NodeType>& node_types();
const NodeType* node_type(std::string_view op);  // null if there is none
std::span<const Slot> all_slots();
std::vector<Choice> choices_for(const Slot& slot);

std::string_view enumerator_of(GraphType type);
std::string_view enumerator_of(Reordering reordering);

inline bool is_convolution(const Graph::Node& node) { return node.op.starts_with("conv_"); }
bool is_pointwise(const Graph::Node& node);

bool uses(const Graph::Node& node, std::string_view tensor, bool as_output);

// The names of its tensors, in the table's order.
std::vector<std::string> inputs_of(const Graph::Node& node);
std::vector<std::string> outputs_of(const Graph::Node& node);

}  // namespace gpurepro::inline graph
