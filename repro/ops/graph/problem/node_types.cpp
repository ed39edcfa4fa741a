#include "ops/graph/problem/node_types.h"

#include <algorithm>

#include "ops/graph/problem/node_table.h"

namespace gpurepro::inline graph {
namespace {

#define SLOT_ROW(tag, role, key, logged, attribute, usual) \
  Slot{tag, Slot::Role::role, key, logged, #attribute, usual},
#define CHOICE_ROW(end, word, type, enumerator) Choice{end, word, #type, #enumerator},
#define NAME_ROW(enumerator) std::string_view(#enumerator),
constexpr auto slot_rows = std::to_array({GRAPH_SLOTS(SLOT_ROW)});
constexpr std::array choice_rows = {GRAPH_CHOICES(CHOICE_ROW)};
constexpr std::array type_rows = {GRAPH_TYPES(NAME_ROW)};
constexpr std::array reordering_rows = {GRAPH_REORDERINGS(NAME_ROW)};

NodeType with_slots(NodeType type, std::string_view other_tags) {
  std::vector<std::string_view> tags = split(other_tags, ' ');
  tags.push_back(type.op);
  if (!type.mode.empty()) tags.emplace_back("pointwise");
  if (!type.mode.empty() && !contains(other_tags, "gradient")) tags.emplace_back("function");
  std::ranges::copy_if(slot_rows, std::back_inserter(type.slots),
                       [&](const Slot& slot) { return std::ranges::count(tags, slot.tag) > 0; });
  return type;
}

std::vector<NodeType> list_node_types() {
#define NODE_ROW(op, tags, descriptor, settings, attribute) \
  with_slots({op, #descriptor, #settings, "OPERATION_" #attribute}, tags),
#define PLAIN_ROW(op, descriptor) with_slots({op, #descriptor}, ""),
  std::vector<NodeType> types = {GRAPH_NODES(NODE_ROW, PLAIN_ROW)};
  const auto place = std::ranges::find(types, "pointwise", &NodeType::op);
  const NodeType any = std::move(*place);
  types.erase(place);
#define MODE_ROW(op, tags, mode) \
  with_slots({op, any.descriptor, any.settings_descriptor, any.settings_attribute, "POINTWISE_" #mode}, tags),
  types.insert(types.end(), {GRAPH_POINTWISE_MODES(MODE_ROW)});
  return types;
}

std::vector<std::string> tensors_of(const Graph::Node& node, bool written) {
  std::vector<std::string> tensors;
  const NodeType* type = node_type(node.op);
  if (type == nullptr) return tensors;
  for (const Slot& slot : type->slots) {
    const auto port = slot.is_port() ? node.ports.find(slot.key) : node.ports.end();
    if (port != node.ports.end() && slot.is_written_by(node) == written) tensors.push_back(port->second);
  }
  return tensors;
}

}  // namespace

bool Slot::is_written_by(const Graph::Node& node) const {
  return role == Role::output || role == Role::optional_output ||
         (role == Role::statistic && node.word("phase") == "training");
}

const Slot* NodeType::slot(std::string_view key) const {
  const auto found = std::ranges::find_if(slots, [&](const Slot& slot) { return slot.key == key; });
  return found == slots.end() ? nullptr : &*found;
}

const std::vector<NodeType>& node_types() {
  static const std::vector<NodeType> types = list_node_types();
  return types;
}

const NodeType* node_type(std::string_view op) {
  static const auto by_op = [] {
    std::map<std::string_view, const NodeType*> all;
    for (const NodeType& type : node_types()) all[type.op] = &type;
    return all;
  }();
  const auto found = by_op.find(op);
  return found == by_op.end() ? nullptr : found->second;
}

std::span<const Slot> all_slots() { return slot_rows; }

std::vector<Choice> choices_for(const Slot& slot) {
  std::vector<Choice> choices;
  std::ranges::copy_if(choice_rows, std::back_inserter(choices),
                       [&](const Choice& choice) { return slot.attribute.ends_with(choice.attribute_end); });
  return choices;
}

std::string_view enumerator_of(GraphType type) { return type_rows.at(static_cast<size_t>(type)); }
std::string_view enumerator_of(Reordering reordering) {
  return reordering_rows.at(static_cast<size_t>(reordering));
}

bool is_pointwise(const Graph::Node& node) { return !node_type(node.op)->mode.empty(); }

bool uses(const Graph::Node& node, std::string_view tensor, bool as_output) {
  return std::ranges::any_of(node.ports, [&](const auto& port) {
    return port.second == tensor && node_type(node.op)->slot(port.first)->is_written_by(node) == as_output;
  });
}

std::vector<std::string> inputs_of(const Graph::Node& node) { return tensors_of(node, false); }
std::vector<std::string> outputs_of(const Graph::Node& node) { return tensors_of(node, true); }

std::string_view Graph::Node::word(std::string_view key) const {
  const auto given = words.find(key);
  return given != words.end() ? given->second : choices_for(*node_type(op)->slot(key)).front().word;
}

double Graph::Node::real(std::string_view key) const {
  const auto given = reals.find(key);
  return given != reals.end() ? given->second : node_type(op)->slot(key)->usual;
}

// One number stands for every axis.
Dims Graph::Node::list(std::string_view key, size_t axes) const {
  const auto given = lists.find(key);
  if (given == lists.end() && key == "padding_after") return list("padding", axes);
  if (given == lists.end()) return Dims(axes, static_cast<int64_t>(node_type(op)->slot(key)->usual));
  return given->second.size() == 1 ? Dims(axes, given->second[0]) : given->second;
}

}  // namespace gpurepro::inline graph
