// Any logged graph that no other kind has claimed.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

#include "logs/api/functions.h"
#include "ops/graph/problem/node_types.h"
#include "ops/graph/problem/sizes.h"
#include "text/bad_input.h"

namespace gpurepro::api_log {
namespace {

bool is_named(std::string_view logged, std::string_view enumerator) {
  return logged.starts_with("CUDNN_") && logged.substr(6) == enumerator;
}

// These throw BadInput with what cannot be rebuilt.
template <class Enum>
Enum enumerator_named(std::string_view logged) {
  for (size_t index = 0; index < names(Enum{}).size(); ++index) {
    if (is_named(logged, enumerator_of(static_cast<Enum>(index)))) return static_cast<Enum>(index);
  }
  throw BadInput(fmt::format("{:.64}", logged));
}

const NodeType& type_of(const GraphNode& node) {
  const std::string_view mode = node.word("pointwiseMode");
  for (const NodeType& type : node_types()) {
    if (type.descriptor == node.type && (type.mode.empty() || is_named(mode, type.mode))) return type;
  }
  throw BadInput(fmt::format("a {:.64} node", mode.empty() ? node.type : mode));
}

// 0.1, where the log has the float's 0.10000000149011612.
double as_written(double value) {
  const std::string digits = fmt::format("{}", std::abs(value) < 1e38 ? static_cast<float>(value) : 0.F);
  double shorter = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), shorter);
  return static_cast<float>(shorter) == value ? shorter : value;
}

// Settings that the log always shows, and that a replay has without setting them.
bool is_usual(std::string_view key, std::string_view word) {
  return key == "paddingDataType" || word == "CUDNN_RESHAPE_VIEW_ONLY" ||
         (key == "computeType" && word == "CUDNN_DATA_FLOAT");
}

// Gives the nodes an order, and the tensors names, that depend on neither the job's uids nor its order.
class Rebuilding {
 public:
  explicit Rebuilding(const LoggedGraph& logged) : logged_(logged) {
    std::vector<Graph::Node> nodes;
    nodes.reserve(logged.nodes.size());
    for (const GraphNode& node : logged.nodes) nodes.push_back(node_of(node));
    unplaced_.nodes = std::move(nodes);
    for (const bool is_read : {false, true}) {
      for (const auto& [uid, tensor] : logged.tensors) {
        if (unplaced_.is_read(std::to_string(uid)) == is_read) place_writer_of(std::to_string(uid));
      }
    }
    if (graph_.nodes.size() < logged.nodes.size()) throw BadInput("a node that writes nothing of its own");
  }

  Reading reading() {
    Op op{.dtype = common_type()};
    for (Graph::Tensor& tensor : graph_.tensors) {
      const GraphType type = *std::exchange(tensor.type, std::nullopt);
      if (tensor.type_in(op.dtype) != type) tensor.type = type;
      const int64_t elements = tensor.alignment / bytes_per_element(stored_as(type));
      if (tensor.alignment < 16 && is_shifted(graph_, tensor) && (op.misalign == 0 || elements < op.misalign))
        op.misalign = elements;
    }
    // Most engines for fused graphs have tensor cores, and a plan alone does not say that the job shuns them.
    if (op.dtype == DataType::f32) op.call.math = Math::tf32;
    reading_.weight = graph_.tensors.size() + graph_.nodes.size();
    op.problem = tied(graph_);
    reading_.op = std::move(op);
    return reading_;
  }

 private:
  static void add_list(const GraphNode& logged, const Slot& slot, Graph::Node& node) {
    Dims values = logged.integers(slot.logged_as);
    if (slot.role == Slot::Role::fractions) {
      Dims whole;
      for (size_t at = 0; at + 1 < values.size(); at += 2) {
        if (values[at + 1] != 1) throw BadInput("a resampling by fractions");
        whole.push_back(values[at]);
      }
      values = whole;
    }
    if (slot.role == Slot::Role::block || values != node.list(slot.key, values.size()))
      node.lists[slot.key] = values;
  }

  static void add_number(const GraphNode& logged, const Slot& slot, Graph::Node& node) {
    const double value = *logged.number(slot.logged_as);
    if (slot.is_list()) return add_list(logged, slot, node);
    if (slot.role == Slot::Role::axis_count || value == slot.usual) return;
    if (slot.role == Slot::Role::whole || slot.role == Slot::Role::flag) {
      node.wholes[slot.key] = logged.integers(slot.logged_as)[0];
    } else if (slot.role == Slot::Role::real || slot.role == Slot::Role::factor) {
      node.reals[slot.key] = slot.role == Slot::Role::factor ? as_written(value) : value;
    }
  }

  static void add_word(std::string_view word, const Slot& slot, Graph::Node& node) {
    if (slot.role == Slot::Role::compute) node.compute = enumerator_named<GraphType>(word);
    if (slot.role != Slot::Role::choice) return;
    const std::vector<Choice> choices = choices_for(slot);
    const auto chosen =
        std::ranges::find_if(choices, [&](const Choice& one) { return is_named(word, one.enumerator); });
    if (chosen == choices.end()) throw BadInput(fmt::format("{:.64}", word));
    // A reader should not have to know the default of what says most about a node.
    const bool is_telling =
        slot.key == std::string_view("mode") && !is_convolution(node) && choices.size() > 1;
    if (chosen != choices.begin() || is_telling) node.words[slot.key] = chosen->word;
  }

  // Its ports hold uids.
  Graph::Node node_of(const GraphNode& logged) {
    const NodeType& type = type_of(logged);
    Graph::Node node{.op = std::string(type.op)};
    for (const Slot& slot : type.slots) {
      if (const auto uid = logged.port(slot.logged_as); uid && slot.is_port())
        node.ports[slot.key] = std::to_string(*uid);
      if (logged.number(slot.logged_as)) add_number(logged, slot, node);
      if (const std::string_view word = logged.word(slot.logged_as); !word.empty())
        add_word(word, slot, node);
    }
    const auto is_read = [&](std::string_view key) {
      return std::ranges::count(type.slots, key, &Slot::logged_as) > 0;
    };
    for (const auto& [key, uids] : logged.ports) {
      if (!is_read(key)) throw BadInput(fmt::format("a {} node with a tensor for {:.40?}", logged.type, key));
    }
    for (const auto& [key, word] : logged.words) {
      if (!is_read(key) && !is_usual(key, word)) leave_out(logged.type + " node", key);
    }
    for (const auto& [key, values] : logged.numbers) {
      if (!is_read(key)) leave_out(logged.type + " node", key);
    }
    return node;
  }

  void leave_out(const std::string& owner, const std::string& key) {
    const std::string remark = fmt::format("a {}'s {:.40?} is not known, and is left out", owner, key);
    if (reading_.remark.size() < 400 && !contains(reading_.remark, remark)) reading_.differs(remark);
  }

  void place_writer_of(const std::string& uid) {
    const Graph::Node* writer = unplaced_.writer_of(uid);
    if (writer == nullptr || !placed_.insert(writer).second) return;
    for (const std::string& input : inputs_of(*writer)) place_writer_of(input);
    Graph::Node node = *writer;
    for (const Slot& slot : node_type(node.op)->slots) {
      const auto port = node.ports.find(slot.key);
      if (port == node.ports.end()) continue;
      const bool is_intermediate = slot.role == Slot::Role::output && unplaced_.is_read(port->second);
      port->second = name_for(port->second, is_intermediate ? node.op : slot.key);
    }
    graph_.nodes.push_back(std::move(node));
  }

  std::string name_for(const std::string& uid, const std::string& stem) {
    if (const auto known = names_.find(uid); known != names_.end()) return known->second;
    const GraphTensor& logged = logged_.tensors.at(*parse_integer(uid));
    if (logged.is_ragged) throw BadInput("a ragged tensor, whose offsets no log holds,");
    if (logged.vector_count != 1) throw BadInput("a vectorized tensor");
    for (const std::string& key : logged.unread_keys) leave_out("tensor", key);
    Graph::Tensor tensor{.name = stem,
                         .dims = logged.dims,
                         .type = enumerator_named<GraphType>(logged.type),
                         .is_virtual = logged.is_virtual,
                         .by_value = logged.by_value,
                         .alignment = std::min<int64_t>(logged.alignment, 256),
                         .reordering = enumerator_named<Reordering>(logged.reordering)};
    for (int number = 2; graph_.find(tensor.name) != nullptr; ++number)
      tensor.name = fmt::format("{}_{}", stem, number);
    if (tensor.actual_strides() != logged.strides && tensor.dims.size() > 3) tensor.layout = Layout::nhwc;
    if (tensor.actual_strides() != logged.strides) {
      tensor.layout = Layout::nchw;
      tensor.strides = logged.strides;
    }
    graph_.tensors.push_back(tensor);
    return names_[uid] = tensor.name;
  }

  // That of the largest tensor among those of 16 bits or more.
  DataType common_type() const {
    std::pair<int64_t, DataType> largest = {0, DataType::f32};
    for (const Graph::Tensor* tensor : operands_in(graph_)) {
      const DataType type = stored_as(*tensor->type);
      if (is_wide_float(type) && product(tensor->dims) > largest.first)
        largest = {product(tensor->dims), type};
    }
    return largest.second;
  }

  const LoggedGraph& logged_;
  Graph unplaced_;
  Graph graph_;
  std::set<const Graph::Node*> placed_;
  std::map<std::string, std::string> names_;  // by uid
  Reading reading_;
};

std::optional<Reading> claim_any_graph(const LoggedGraph& logged) {
  try {
    if (logged.nodes.size() > Graph::most_parts || logged.tensors.size() > Graph::most_parts)
      throw BadInput("more than 256 nodes or tensors");
    return Rebuilding(logged).reading();
  } catch (const BadInput& error) {
    return Reading{.remark = fmt::format("a graph with {} cannot be rebuilt", error.what())};
  }
}

}  // namespace

std::vector<FunctionRow> graph_functions() { return {graph_row(claim_any_graph)}; }

}  // namespace gpurepro::api_log
