#include "ops/graph/problem/inspection.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "ops/graph/problem/inputs.h"
#include "ops/graph/problem/node_types.h"
#include "ops/graph/problem/sizes.h"

namespace gpurepro::inline graph {
namespace {

// A name goes into generated code as it is.
bool is_plain_name(std::string_view name) {
  return !name.empty() && name.size() <= 40 && name.front() > '9' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") ==
             std::string_view::npos;
}

std::string none_of_these(std::string_view word, const std::vector<std::string_view>& choices) {
  const auto near = nearest(word, choices);
  return near ? fmt::format("{:.40?} is not known; did you mean {:?}?", word, *near)
              : fmt::format("{:.40?} is none of {}", word, fmt::join(choices, ", "));
}

void inspect_tensor(const Graph::Tensor& tensor, const std::string& path, Inspection& check) {
  check.require(is_plain_name(tensor.name), path + ".name",
                "must be up to 40 letters, digits and underscores, and not start with a digit");
  check.require(!tensor.dims.empty() && tensor.dims.size() <= Graph::most_axes, path + ".dims",
                "must have 1 to 8 numbers");
  for (const int64_t size : tensor.dims) {
    if (size < 1 || size > INT32_MAX) check.size(path + ".dims", size);
  }
  check.require(tensor.strides.empty() || tensor.strides.size() == tensor.dims.size(), path + ".strides",
                "must have a number for each of dims");
  check.require(std::ranges::none_of(tensor.strides, [](int64_t stride) { return stride < 0; }),
                path + ".strides", "must not be negative");
  check.require(tensor.layout == Layout::nchw || (tensor.strides.empty() && tensor.dims.size() > 2),
                path + ".layout", "nhwc is for three axes or more, and takes the place of strides");
  check.require(std::has_single_bit(static_cast<uint64_t>(tensor.alignment)) && tensor.alignment > 0 &&
                    tensor.alignment <= 256,
                path + ".alignment", "must be a power of two, up to 256");
  check.require(!tensor.by_value || (!tensor.is_virtual && product(tensor.dims) == 1), path + ".by_value",
                "is for a single element that is not virtual");
  check.require(std::isfinite(tensor.value.value_or(0)), path + ".value", "must be finite");
  check.require(product(tensor.dims) < int64_t{1} << 56, path + ".dims", "the sizes overflow");
}

void inspect_keys(const Graph::Node& node, const NodeType& type, const std::string& path, Inspection& check) {
  const auto require_keys = [&](const auto& given) {
    for (const auto& [key, value] : given)
      check.require(type.slot(key) != nullptr, fmt::format("{}.{}", path, key), "is not a key of " + node.op);
  };
  require_keys(node.ports), require_keys(node.words), require_keys(node.reals), require_keys(node.wholes);
  require_keys(node.lists);
  check.require(node.compute == GraphType::f32 || type.slot("compute") != nullptr, path + ".compute",
                "is not a key of " + node.op);
  for (const auto& [key, value] : node.reals)
    check.require(std::isfinite(value), fmt::format("{}.{}", path, key), "must be finite");
  for (const Slot& slot : type.slots) {
    const bool is_needed = slot.role == Slot::Role::input || slot.role == Slot::Role::output;
    if ((is_needed && !node.ports.contains(slot.key)) ||
        (slot.role == Slot::Role::block && !node.lists.contains(slot.key)))
      check.require(false, path + "." + slot.key, "is required");
    if (slot.role != Slot::Role::choice) continue;
    std::vector<std::string_view> words;
    for (const Choice& choice : choices_for(slot)) words.push_back(choice.word);
    if (std::ranges::count(words, node.word(slot.key)) == 0)
      check.require(false, path + "." + slot.key, none_of_these(node.word(slot.key), words));
  }
}

void inspect_node(const Graph& graph, const Graph::Node& node, const std::string& path, Inspection& check) {
  if (const NodeType* type = node_type(node.op)) {
    inspect_keys(node, *type, path, check);
  } else {
    std::vector<std::string_view> ops;
    for (const NodeType& known : node_types()) ops.push_back(known.op);
    check.require(false, path + ".op", none_of_these(node.op, ops));
  }
  for (const auto& [port, name] : node.ports) {
    if (graph.find(name) == nullptr)
      check.require(false, fmt::format("{}.{}", path, port), fmt::format("no tensor is named {:.40?}", name));
  }
}

// Whether each axis steps over all of those with shorter strides.
bool has_a_place_for_each_element(const Graph::Tensor& tensor) {
  const Dims strides = tensor.actual_strides();
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (tensor.dims[axis] > 1) axes.emplace_back(strides[axis], tensor.dims[axis]);
  }
  std::ranges::sort(axes);
  int64_t covered = 1;
  for (const auto& [stride, size] : axes) {
    if (stride < covered) return false;
    covered = sum({covered, product({size - 1, stride})});
  }
  return true;
}

void inspect_flow(const Graph& graph, Inspection& check) {
  std::set<std::string> read;
  std::set<std::string> written;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    for (const std::string& name : inputs_of(graph.nodes[index])) read.insert(name);
    for (const std::string& name : outputs_of(graph.nodes[index])) {
      const std::string path = fmt::format("nodes[{}]", index);
      check.require(!read.contains(name), path,
                    "writes " + name + ", so it must come before the nodes that read that");
      check.require(written.insert(name).second, path, "writes " + name + ", which is written already");
    }
  }
  std::set<std::string> names;
  bool has_output = false;
  for (const Graph::Tensor& tensor : graph.tensors) {
    const std::string path = fmt::format("tensors[{}]", names.size());
    const bool is_written = written.contains(tensor.name);
    check.require(names.insert(tensor.name).second, path + ".name", "is taken");
    check.require(is_written || read.contains(tensor.name), path, "no node reads or writes it");
    check.require(is_written || !tensor.is_virtual, path + ".virtual", "no node writes it");
    check.require(!is_written || (!tensor.by_value && !tensor.value), path, "only an input has a value");
    check.expect(!is_written || tensor.is_virtual || has_a_place_for_each_element(tensor), path + ".strides",
                 "make an output's elements overlap");
    has_output = has_output || (is_written && !tensor.is_virtual);
  }
  check.require(has_output, "tensors", "the graph needs an output that is not virtual");
}

void inspect_window(const SlidingWindow& window, const Graph::Node& node, const std::string& path,
                    Inspection& check) {
  const auto [x, w, y] = window;
  const size_t rank = x->dims.size();
  check.require(rank >= 3 && rank <= 5 && y->dims.size() == rank && (w == nullptr || w->dims.size() == rank),
                path, "its tensors must all have 3, 4 or 5 axes");
  if (check.flaw()) return;
  for (const auto& [key, given] : node.lists) {
    check.require(given.size() == 1 || given.size() == window.axes(), fmt::format("{}.{}", path, key),
                  "must have one number, or one for each axis after batch and channels");
    for (const int64_t value : given)
      check.size(fmt::format("{}.{}", path, key), value, key.starts_with("padding") ? 0 : 1);
  }
  if (check.flaw() || w == nullptr) return;
  check.expect(w->dims[1] > 0 && x->dims[1] % w->dims[1] == 0, path,
               fmt::format("the channels of {} must divide those of {}", w->name, x->name));
  Dims wanted = output_axes(window, node);
  wanted.insert(wanted.begin(), {x->dims[0], w->dims[0]});
  check.expect(y->dims == wanted, path,
               fmt::format("{} must have the dims [{}]", y->name, fmt::join(wanted, ", ")));
}

void inspect_matmul(const Graph& graph, const Graph::Node& node, const std::string& path, Inspection& check) {
  const Dims& a = graph.at(node, "a")->dims;
  const Dims& b = graph.at(node, "b")->dims;
  const Dims& c = graph.at(node, "c")->dims;
  check.require(c.size() >= 2 && a.size() == c.size() && b.size() == c.size(), path,
                "a, b and c must have as many axes, and at least two");
  if (check.flaw()) return;
  const size_t rows = c.size() - 2;
  check.expect(a[rows] == c[rows] && b.back() == c.back() && a.back() == b[rows], path,
               "a, b and c must end in [m, k], [k, n] and [m, n]");
}

void inspect_sizes(const Graph& graph, const Graph::Node& node, const std::string& path, Inspection& check) {
  if (const auto window = window_in(graph, node)) return inspect_window(*window, node, path, check);
  if (node.op == "matmul") return inspect_matmul(graph, node, path, check);
  for (const auto& [key, given] : node.lists) {
    check.require(!given.empty() && given.size() <= Graph::most_axes, fmt::format("{}.{}", path, key),
                  "must have 1 to 8 numbers");
    for (const int64_t value : given) check.size(fmt::format("{}.{}", path, key), value);
  }
  if (!is_pointwise(node)) return;
  const Graph::Tensor& output = *graph.find(outputs_of(node).front());
  for (const std::string& name : inputs_of(node)) {
    // For attention with sinks, cudnn-frontend gives a row's maximum the sizes of all the scores, and cuDNN
    // takes it.
    const Graph::Node* writer = graph.writer_of(name);
    if (writer != nullptr && writer->op == "reduction" && graph.find(name)->is_virtual &&
        graph.find(name)->dims == graph.at(*writer, "x")->dims)
      continue;
    const Dims& dims = graph.find(name)->dims;
    check.expect(dims.size() != output.dims.size() || spreads_over(dims, output.dims), path,
                 fmt::format("{} cannot be broadcast to {}", name, output.name));
  }
  const auto axis = node.wholes.find("axis");
  check.require(node.op != "index" || (axis != node.wholes.end() && axis->second >= 0 &&
                                       axis->second < std::ssize(output.dims)),
                path + ".axis", "must be an axis of y, counted from 0");
}

// A healthy library would read past its tensors.
void inspect_given_values(const Graph& graph, Inspection& check) {
  for (size_t index = 0; index < graph.tensors.size(); ++index) {
    const Graph::Tensor& tensor = graph.tensors[index];
    const auto most = tensor.value ? largest_index(graph, tensor) : std::nullopt;
    if (!most) continue;
    check.require(*tensor.value >= 0 && *tensor.value <= static_cast<double>(*most),
                  fmt::format("tensors[{}].value", index),
                  fmt::format("is a length or an index, and must be from 0 to {}", *most));
  }
}

}  // namespace

bool spreads_over(const Dims& part, const Dims& whole) {
  return product(part) == 1 ||
         std::ranges::equal(part, whole, [](int64_t one, int64_t all) { return one > 0 && all % one == 0; });
}

void inspect_graph(const Graph& graph, Inspection& check) {
  check.require(!graph.nodes.empty() && graph.nodes.size() <= Graph::most_parts, "nodes",
                "must list 1 to 256 nodes");
  check.require(graph.tensors.size() <= Graph::most_parts, "tensors", "must list at most 256 tensors");
  for (size_t index = 0; index < graph.tensors.size() && !check.flaw(); ++index)
    inspect_tensor(graph.tensors[index], fmt::format("tensors[{}]", index), check);
  for (size_t index = 0; index < graph.nodes.size() && !check.flaw(); ++index)
    inspect_node(graph, graph.nodes[index], fmt::format("nodes[{}]", index), check);
  if (!check.flaw()) inspect_flow(graph, check);
  for (size_t index = 0; index < graph.nodes.size() && !check.flaw(); ++index)
    inspect_sizes(graph, graph.nodes[index], fmt::format("nodes[{}]", index), check);
  if (!check.flaw()) inspect_given_values(graph, check);
}

}  // namespace gpurepro::inline graph
