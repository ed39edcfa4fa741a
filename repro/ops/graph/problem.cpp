#include "ops/graph/problem.h"

#include <fmt/format.h>

#include "ops/field_list.h"
#include "ops/graph/problem/inspection.h"
#include "ops/graph/problem/node_types.h"
#include "ops/graph/problem/simpler.h"
#include "ops/graph/problem/sizes.h"
#include "ops/layer_use.h"
#include "ops/strides.h"

namespace gpurepro::inline graph {

void list_fields(FieldList& fields, Graph::Tensor& tensor) {
  fields.required("name", tensor.name);
  fields.required("dims", tensor.dims);
  fields.optional("layout", tensor.layout);
  fields.optional("strides", tensor.strides);
  fields.optional("type", tensor.type);
  fields.optional("virtual", tensor.is_virtual);
  fields.optional("by_value", tensor.by_value);
  fields.optional("value", tensor.value);
  fields.optional("alignment", tensor.alignment, 16);
  fields.optional("reordering", tensor.reordering);
}

// The keys of all nodes, this one's first. Those that are not its own are refused by name when it is
// inspected.
void list_fields(FieldList& fields, Graph::Node& node) {
  const auto add = [&](const Slot& slot) {
    if (*slot.key == '\0' || fields.find(slot.key) != nullptr) return;
    switch (slot.role) {
      case Slot::Role::compute: return fields.optional(slot.key, node.compute);
      case Slot::Role::choice: return fields.entry(slot.key, node.words);
      case Slot::Role::real:
      case Slot::Role::factor: return fields.entry(slot.key, node.reals);
      case Slot::Role::whole:
      case Slot::Role::flag: return fields.entry(slot.key, node.wholes);
      default:
        return slot.is_port() ? fields.entry(slot.key, node.ports) : fields.entry(slot.key, node.lists);
    }
  };
  fields.required("op", node.op);
  if (const NodeType* type = node_type(node.op)) std::ranges::for_each(type->slots, add);
  std::ranges::for_each(all_slots(), add);
}

namespace {

// As the builders of cudnn-frontend 1 name it, with which the frameworks make their convolutions.
std::string frontend_tag(const Graph& graph) {
  static const std::map<std::string_view, std::string_view> convolutions = {
      {"conv_forward", "ConvFwd"},
      {"conv_backward_data", "ConvBwdData"},
      {"conv_backward_filter", "ConvBwdFilter"}};
  std::vector<std::string_view> parts;
  for (const Graph::Node& node : graph.nodes) {
    const NodeType* type = node_type(node.op);
    if (type == nullptr) continue;
    const std::string_view name =
        type->mode.empty() ? type->descriptor : type->mode.substr(type->mode.find('_') + 1);
    parts.push_back(is_convolution(node) ? convolutions.at(node.op) : name);
  }
  return parts.empty() ? "Graph" : fmt::format("{}", fmt::join(parts, "_"));
}

// Reordered scales come in whole tiles, and two FP4 values share an element.
int64_t stored_elements(Graph::Tensor tensor, GraphType type) {
  const int64_t span = tensor.span();
  if (tensor.reordering != Reordering::f8_128x4 || tensor.dims.size() < 2)
    return type == GraphType::e2m1 ? span - (span / 2) : span;
  const Dims strides = tensor.actual_strides();
  const size_t last = strides.size() - 1;
  const size_t inner = strides[last] <= strides[last - 1] ? last : last - 1;
  for (const size_t axis : {last - 1, last}) {
    const int64_t tile = axis == inner ? 4 : 128;
    tensor.dims[axis] = (tensor.dims[axis] + tile - 1) / tile * tile;
  }
  return std::max(span, product(tensor.dims));
}

class GraphProblem final : public ProblemOf<Graph> {
 public:
  using ProblemOf::ProblemOf;

  const Family& family() const override {
    static constexpr Family family{.name = "graph",
                                   .noun = "graph",
                                   .plural = "graphs",
                                   .library = CalledLibrary::cudnn,
                                   .has_algorithms = true,
                                   .graph_api_only = true};
    return family;
  }

  void list_fields(FieldList& fields) override {
    fields.tables("tensors", Graph::tensors);
    fields.tables("nodes", nodes);
  }

  void complete(const FieldList& /*fields*/, DataType /*type*/) override { ties = tied(sizes()).ties; }

  void inspect(Inspection& check, const Op& /*op*/) const override { inspect_graph(*this, check); }

  // "f16 conv_forward+add+relu [2,8,6,6], [8,8,3,3] -> [2,8,6,6]"
  std::string words(DataType type) const override {
    constexpr size_t most_named = 4;
    std::vector<std::string_view> ops;
    ops.reserve(nodes.size());
    for (const Node& node : nodes) ops.emplace_back(node.op);
    const std::string more =
        ops.size() > most_named ? fmt::format(" and {} more", ops.size() - most_named) : "";
    ops.resize(std::min(ops.size(), most_named));
    std::vector<std::string> inputs;
    std::string output;
    const Graph whole = with_ties_followed(sizes());
    for (const Graph::Tensor* tensor : operands_in(whole)) {
      const std::string dims = fmt::format("[{}]", fmt::join(tensor->dims, ","));
      if (writer_of(tensor->name) != nullptr) {
        output = dims;
      } else if (inputs.size() < 2) {
        inputs.push_back(dims);
      }
    }
    return fmt::format("{} {}{} {} -> {}", name_of(type), fmt::join(ops, "+"), more, fmt::join(inputs, ", "),
                       output);
  }

  std::vector<ops::Tensor> tensors(DataType type) const override {
    std::vector<ops::Tensor> all;
    for (const Graph::Tensor* tensor : operands_in(*this)) {
      const GraphType held = tensor->type_in(type);
      all.push_back(
          {tensor->name,
           writer_of(tensor->name) == nullptr ? ops::Tensor::Role::input : ops::Tensor::Role::output,
           stored_as(held),
           {tensor->dims, tensor->actual_strides()},
           stored_elements(*tensor, held)});
    }
    return all;
  }

  double flops() const override {
    double all = 0;
    for (const Node& node : nodes) {
      if (node.op == "matmul")
        all += 2 * static_cast<double>(product({product(at(node, "c")->dims), at(node, "a")->dims.back()}));
      if (!is_convolution(node)) continue;
      const auto [x, w, y] = *window_in(*this, node);
      all +=
          2 * static_cast<double>(product({product(y->dims), product({w->dims.begin() + 1, w->dims.end()})}));
    }
    return all;
  }

  std::vector<Feature> features(DataType /*type*/) const override {
    const auto has = [&](std::string_view op) { return std::ranges::count(nodes, op, &Node::op) > 0; };
    const auto exceeds_one = [](const Node& node, const char* key) { return product(node.list(key, 1)) > 1; };
    bool dilated_gradient = false;
    bool large_tiles = false;
    for (const Node& node : nodes) {
      if (!is_convolution(node)) continue;
      const Dims& filter = window_in(*this, node)->w->dims;
      large_tiles |= filter.size() == 4 && filter[2] == 5 && filter[3] == 5;
      dilated_gradient |=
          node.op == "conv_backward_data" && exceeds_one(node, "stride") && exceeds_one(node, "dilation");
    }
    return {{"fused_convolution", has("conv_forward") && nodes.size() > 1},
            {"fused_matmul", has("matmul") && nodes.size() > 1},
            {"strided_dilated_gradient", dilated_gradient && nodes.size() > 1},
            {"block_scaled", has("block_dequantize") || has("block_quantize")},
            {"large_tiles", large_tiles}};
  }

  std::string_view graph_tag() const override {
    if (tag_.empty()) tag_ = frontend_tag(*this);
    return tag_;
  }

  // The sizes that are tied to these follow when the problem is next copied.
  std::vector<Dimension> dimensions() override {
    std::vector<Dimension> all;
    for (const Tie& tie : ties) {
      Graph::Tensor& first = Graph::tensors[tie.axes[0].first];
      const size_t axis = tie.axes[0].second;
      if (tie.is_free) all.push_back({fmt::format("{}.dims[{}]", first.name, axis), &first.dims[axis]});
    }
    return all;
  }

  std::vector<SimplerProblem> simpler() const override { return simpler_graphs(*this); }

  // The first axis of the first tensor. One of 1 might as well be broadcast, so it stays.
  int64_t* batch_size() override {
    const bool has_batch = !ties.empty() && ties[0].is_free && ties[0].axes[0] == std::pair<size_t, size_t>();
    return has_batch ? Graph::tensors[0].dims.data() : nullptr;
  }

  // Nothing tells its weights from its activations, so all of it counts as its output.
  LayerUse layer_use() const override {
    const Graph whole = with_ties_followed(sizes());
    int64_t elements = 0;
    for (const Graph::Tensor* tensor : operands_in(whole)) elements = sum({elements, tensor->span()});
    return {.identity = whole, .input = {0}, .output = {elements}, .has_input = false};
  }

  std::vector<Op> training_passes(const Op& /*op*/, const std::vector<Op>& /*job*/) const override {
    return {};
  }

 private:
  mutable std::string tag_;
};

}  // namespace

Dims Graph::Tensor::actual_strides() const {
  if (!strides.empty()) return strides;
  Dims packed(dims.size(), 1);
  int64_t stride = layout == Layout::nhwc ? std::max<int64_t>(dims[1], 1) : 1;
  for (size_t axis = dims.size(); axis-- > 0;) {
    if (axis == 1 && layout == Layout::nhwc) continue;
    packed[axis] = stride;
    stride = product({stride, std::max<int64_t>(dims[axis], 1)});
  }
  return packed;
}

int64_t Graph::Tensor::span() const { return span_of({dims, actual_strides()}); }

const Graph::Tensor* Graph::find(std::string_view name) const {
  const auto found = std::ranges::find(tensors, name, &Tensor::name);
  return found == tensors.end() ? nullptr : &*found;
}

const Graph::Tensor* Graph::at(const Node& node, std::string_view port) const {
  const auto found = node.ports.find(port);
  return found == node.ports.end() ? nullptr : find(found->second);
}

const Graph::Node* Graph::writer_of(std::string_view tensor) const {
  const auto found = std::ranges::find_if(nodes, [&](const Node& node) { return uses(node, tensor, true); });
  return found == nodes.end() ? nullptr : &*found;
}

bool Graph::is_read(std::string_view tensor) const {
  return std::ranges::any_of(nodes, [&](const Node& node) { return uses(node, tensor, false); });
}

std::vector<const Graph::Tensor*> operands_in(const Graph& graph) {
  std::vector<const Graph::Tensor*> operands;
  for (const Graph::Tensor& tensor : graph.tensors) {
    if (!tensor.is_virtual && !tensor.by_value) operands.push_back(&tensor);
  }
  return operands;
}

bool is_shifted(const Graph& graph, const Graph::Tensor& tensor) {
  const auto holds_data = [](const Graph::Tensor& one) { return !one.is_virtual && product(one.dims) > 1; };
  const auto is_poor = [&](const Graph::Tensor& one) { return holds_data(one) && one.alignment < 16; };
  return is_poor(tensor) || (holds_data(tensor) && std::ranges::none_of(graph.tensors, is_poor));
}

std::unique_ptr<ProblemBase> make_problem(const Graph& sizes) {
  return std::make_unique<GraphProblem>(with_ties_followed(sizes));
}

std::vector<Problem> blanks() { return {Graph{}}; }

}  // namespace gpurepro::inline graph
