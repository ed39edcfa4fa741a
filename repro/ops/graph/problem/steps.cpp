// Each node's formula, as cuDNN's reference gives it. Where that leaves a doubt, the node has none.
#include <fmt/format.h>

#include <algorithm>

#include "ops/graph/problem/calculation.h"
#include "ops/graph/problem/inspection.h"
#include "ops/graph/problem/node_types.h"
#include "ops/graph/problem/sizes.h"

namespace gpurepro::inline graph {
namespace {

using StepKind = GraphStep::Kind;

class Expansion {
 public:
  Expansion(const Graph& graph, DataType type) : graph_(graph) {
    for (const Graph::Tensor& tensor : graph.tensors) {
      if (graph.writer_of(tensor.name) != nullptr) continue;
      step_of_[tensor.name] = add({.kind = StepKind::input,
                                   .dims = tensor.dims,
                                   .values = input_values(graph, tensor, type),
                                   .tensor = &tensor});
    }
    for (const Graph::Node& node : graph.nodes) {
      node_ = &node;
      expand();
    }
  }

  std::vector<GraphStep> take() { return std::move(steps_); }

 private:
  bool has(std::string_view port) const { return node_->ports.contains(port); }
  size_t in(const char* port) const { return step_of_.at(node_->ports.at(port)); }
  const Dims& dims_at(const char* port) const { return graph_.at(*node_, port)->dims; }

  size_t add(GraphStep step) {
    if (node_ != nullptr && step.kind != StepKind::input) step.compute = node_->compute;
    steps_.push_back(std::move(step));
    return steps_.size() - 1;
  }

  size_t constant(double value) {
    return add({.kind = StepKind::input, .dims = {1}, .values = {InputValues::Kind::constant, value}});
  }

  // With the dims of its first operand.
  size_t apply(const char* function, const std::vector<size_t>& from) {
    return add({.function = function, .dims = steps_[from[0]].dims, .from = from});
  }

  size_t scaled(size_t step, double factor) {
    return factor == 1 ? step : apply("mul", {step, constant(factor)});
  }

  size_t reduce(std::string_view function, size_t step, const Dims& dims) {
    return add({.kind = StepKind::reduce, .function = std::string(function), .dims = dims, .from = {step}});
  }

  double share_of(size_t step, const Dims& dims) const {
    return static_cast<double>(product(steps_[step].dims)) / static_cast<double>(product(dims));
  }

  size_t mean_of(size_t step, const Dims& dims) {
    return scaled(reduce("add", step, dims), 1 / share_of(step, dims));
  }

  void write(std::string_view port, size_t step) {
    const Graph::Tensor* tensor = graph_.at(*node_, port);
    if (tensor == nullptr) return;
    steps_[step].tensor = tensor;
    step_of_[tensor->name] = step;
  }

  void doubt(size_t step, Trust trust, std::string_view why) {
    steps_[step].trust = trust;
    steps_[step].doubt = fmt::format("its {} node {}", node_->op, why);
  }

  // For each output that has no step yet.
  void give_up(Trust trust, std::string_view why) {
    std::vector<size_t> from;
    for (const std::string& name : inputs_of(*node_)) from.push_back(step_of_.at(name));
    for (const std::string& name : outputs_of(*node_)) {
      if (step_of_.contains(name)) continue;
      const Graph::Tensor* tensor = graph_.find(name);
      step_of_[name] = add({.kind = StepKind::unknown,
                            .function = node_->op,
                            .dims = tensor->dims,
                            .from = from,
                            .tensor = tensor});
      doubt(step_of_[name], trust, why);
    }
  }

  // What lies beyond a length is not written.
  bool has_short_length() const {
    Graph alone = graph_;
    alone.nodes = {*node_};
    return std::ranges::any_of(node_->ports, [&](const auto& port) {
      if (!port.first.ends_with("override") && !port.first.ends_with("lengths")) return false;
      const GraphStep& length = steps_[step_of_.at(port.second)];
      return length.kind != StepKind::input ||
             length.values.constant != static_cast<double>(*largest_index(alone, *length.tensor));
    });
  }

  void expand() {
    const std::string& op = node_->op;
    if (contains_any(op, {"matmul", "sdpa"}) && has_short_length())
      return give_up(Trust::nothing, "leaves a part out");
    if (op == "paged_cache_load" || has("k_pages") || has("v_pages"))
      return give_up(Trust::nothing, "reads pages");
    if (op == "rng") return give_up(Trust::finite, "draws numbers that only cuDNN knows");
    if (is_pointwise(*node_)) expand_pointwise();
    if (is_convolution(*node_)) expand_convolution();
    if (op == "matmul") expand_matmul();
    if (op == "reduction") expand_reduction();
    if (op == "reshape") expand_reshape();
    if (op == "resample_forward") expand_pooling();
    if (op == "norm_forward") expand_norm();
    if (op == "gen_stats") expand_statistics();
    const bool may_not_be_finite = op == "tan" || op == "pow" || op == "mod" || op == "block_quantize";
    give_up(may_not_be_finite ? Trust::nothing : Trust::finite, "has no reference here");
  }

  void expand_pointwise() {
    const std::string& op = node_->op;
    const char* output = has("dx") ? "dx" : "y";
    const bool is_scaled = node_->real("x_factor") != 1 || node_->real("b_factor") != 1;
    const bool is_plain_relu = op == "relu_backward" && node_->reals.empty();
    if ((has("dx") && !is_plain_relu) || (is_scaled && op != "add") || op == "tan" || op == "pow" ||
        op == "mod" || op == "atan2")
      return;
    GraphStep step{.function = op, .dims = dims_at(output)};
    if (op == "index")
      return write("y", add({.kind = StepKind::index, .dims = step.dims, .axis = node_->wholes.at("axis")}));
    for (const std::string& name : inputs_of(*node_)) {
      if (!spreads_over(graph_.find(name)->dims, step.dims)) return;
      step.from.push_back(step_of_.at(name));
    }
    if (is_scaled)
      step.from = {scaled(in("x"), node_->real("x_factor")), scaled(in("b"), node_->real("b_factor"))};
    if (op == "add_square") {
      step.function = "add";
      step.from[1] = apply("mul", {in("b"), in("b")});
    }
    if (op == "relu")
      step.parameters = {node_->real("lower_clip"), node_->real("upper_clip"), node_->real("slope")};
    if (op == "elu") step.parameters = {node_->real("alpha")};
    if (op == "softplus" || op == "swish") step.parameters = {node_->real("beta")};
    write(output, add(step));
  }

  GraphStep sliding_step(StepKind kind, const char* output) const {
    const size_t axes = dims_at(output).size() - 2;
    GraphStep step{.kind = kind,
                   .dims = dims_at(output),
                   .stride = node_->list("stride", axes),
                   .dilation = Dims(axes, 1),
                   .padding = node_->list("padding", axes)};
    for (const std::string& name : inputs_of(*node_)) step.from.push_back(step_of_.at(name));
    return step;
  }

  // An output that beta scales starts at zero.
  void expand_convolution() {
    const char* output = has("dx") ? "dx" : has("dw") ? "dw" : "y";
    const auto [x, w, y] = *window_in(graph_, *node_);
    if (y->dims[1] % (x->dims[1] / w->dims[1]) != 0) return;
    GraphStep step = sliding_step(StepKind::convolution, output);
    step.function = node_->op;
    step.window.assign(w->dims.begin() + 2, w->dims.end());
    step.dilation = node_->list("dilation", step.window.size());
    step.is_flipped = node_->word("mode") == "convolution";
    write(output, scaled(add(step), node_->real("alpha")));
  }

  void expand_pooling() {
    const SlidingWindow window = *window_in(graph_, *node_);
    GraphStep step = sliding_step(StepKind::pool, "y");
    step.function = node_->word("mode");
    step.window = node_->list("window", window.axes());
    Dims wanted = output_axes(window, *node_);
    wanted.insert(wanted.begin(), dims_at("x").begin(), dims_at("x").begin() + 2);
    const Dims after = node_->list("padding_after", window.axes());
    const bool is_padded = sum(step.padding) + sum(after) > 0;
    const bool pads_as_usual = node_->word("pad_with") == (step.function == "max" ? "lowest" : "zero") &&
                               std::ranges::equal(step.padding, step.window, std::less()) &&
                               std::ranges::equal(after, step.window, std::less());
    if (contains_any(step.function, {"max", "average"}) && step.dims == wanted &&
        (!is_padded || pads_as_usual) && node_->reals.empty())
      write("y", add(step));
  }

  void expand_matmul() {
    const auto batches = [&](const char* port) {
      return Dims(dims_at(port).begin(), dims_at(port).end() - 2);
    };
    if (spreads_over(batches("a"), batches("c")) && spreads_over(batches("b"), batches("c")))
      write("c", add({.kind = StepKind::matmul, .dims = dims_at("c"), .from = {in("a"), in("b")}}));
  }

  bool reduces_to(const char* port) const {
    return dims_at(port).size() == dims_at("x").size() && spreads_over(dims_at(port), dims_at("x"));
  }

  void expand_reduction() {
    const std::string_view mode = node_->word("mode");
    const Dims& dims = dims_at("y");
    if (mode.starts_with("mul")) return give_up(Trust::nothing, "multiplies, and may overflow");
    if (!reduces_to("y")) return;
    if (mode == "average") return write("y", mean_of(in("x"), dims));
    if (mode == "norm2")
      return write("y", apply("sqrt", {reduce("add", apply("mul", {in("x"), in("x")}), dims)}));
    if (mode == "amax" || mode == "norm1")
      return write("y", reduce(mode == "amax" ? "max" : "add", apply("abs", {in("x")}), dims));
    write("y", reduce(mode, in("x"), dims));
    if (mode != "add" && !graph_.at(*node_, "y")->is_virtual)
      doubt(in("y"), Trust::finite, "may start from what its output holds");
  }

  void expand_statistics() {
    if (!reduces_to("sum") || !reduces_to("squares")) return;
    write("sum", reduce("add", in("x"), dims_at("sum")));
    write("squares", reduce("add", apply("mul", {in("x"), in("x")}), dims_at("squares")));
  }

  void expand_reshape() {
    const Graph::Tensor& x = *graph_.at(*node_, "x");
    const Graph::Tensor& y = *graph_.at(*node_, "y");
    const auto is_row_major = [](const Graph::Tensor& one) {
      return one.actual_strides() == row_major_shape(one.dims).strides;
    };
    const auto order = transposition(x, y);
    if (order || (is_row_major(x) && is_row_major(y) && product(x.dims) == product(y.dims)))
      write(
          "y",
          add({.kind = StepKind::view, .dims = y.dims, .from = {in("x")}, .order = order.value_or(Dims())}));
  }

  // A layer's are over the axes that its scale has.
  std::optional<Dims> dims_of_statistics() const {
    const std::string_view mode = node_->word("mode");
    Dims dims = dims_at("x");
    if (mode == "layer" || mode == "rms") {
      if (!has("scale") || dims_at("scale").size() != dims.size()) return std::nullopt;
      for (size_t axis = 0; axis < dims.size(); ++axis)
        dims[axis] = dims_at("scale")[axis] > 1 ? 1 : dims[axis];
    } else if ((mode == "batch" || mode == "instance") && dims.size() > 2) {
      std::fill(dims.begin() + 2, dims.end(), 1);
      if (mode == "batch") dims[0] = 1;
    } else {
      return std::nullopt;
    }
    const auto fits = [&](const auto& port) {
      const Dims& own = graph_.find(port.second)->dims;
      if (contains_any(port.first, {"mean", "variance"})) return own == dims;
      return port.first == "y" ? own == dims_at("x") : spreads_over(own, dims_at("x"));
    };
    return std::ranges::all_of(node_->ports, fits) ? std::optional(dims) : std::nullopt;
  }

  void write_normalized(size_t step) {
    if (has("scale")) step = apply("mul", {step, in("scale")});
    write("y", has("bias") ? apply("add", {step, in("bias")}) : step);
  }

  void write_running(const char* output, const char* before, size_t now) {
    if (has(before) && has("momentum"))
      write(output,
            apply("add", {in(before), apply("mul", {apply("sub", {now, in(before)}), in("momentum")})}));
  }

  void expand_norm() {
    const auto dims = dims_of_statistics();
    if (!dims) return;
    if (node_->word("phase") == "inference" &&
        (has("mean") || has("inv_variance") || node_->word("mode") == "batch")) {
      if (node_->word("mode") == "batch" && has("mean") && has("inv_variance"))
        write_normalized(apply("mul", {apply("sub", {in("x"), in("mean")}), in("inv_variance")}));
      return;
    }
    const double count = share_of(in("x"), *dims);
    if (count < 16)
      return give_up(Trust::finite, "has so few elements that rounding may decide their variance");
    if (!has("epsilon")) return;
    size_t centred = in("x");
    if (node_->word("mode") != "rms") {
      const size_t mean = mean_of(centred, *dims);
      write("mean", mean);
      write_running("next_mean", "running_mean", mean);
      centred = apply("sub", {centred, mean});
    }
    const size_t variance = mean_of(apply("mul", {centred, centred}), *dims);
    write_running("next_variance", "running_variance", scaled(variance, count / (count - 1)));
    const size_t inverse = apply("rsqrt", {apply("add", {variance, in("epsilon")})});
    write("inv_variance", inverse);
    const size_t normalized = apply("mul", {centred, inverse});
    steps_[normalized].normalized_over = count;
    write_normalized(normalized);
  }

  const Graph& graph_;
  const Graph::Node* node_ = nullptr;
  std::vector<GraphStep> steps_;
  std::map<std::string, size_t> step_of_;  // by tensor
};

}  // namespace

std::vector<GraphStep> steps_of(const Graph& graph, DataType type) { return Expansion(graph, type).take(); }

int64_t terms_of(const GraphStep& step, const std::vector<GraphStep>& steps) {
  if (step.kind == StepKind::reduce) return product(steps[step.from[0]].dims) / product(step.dims);
  if (step.kind == StepKind::matmul) return steps[step.from[0]].dims.back();
  if (step.kind == StepKind::pool) return product(step.window);
  if (step.kind != StepKind::convolution) return 1;
  const Dims& second = steps[step.from[1]].dims;  // w, or else dy
  if (step.function == "conv_backward_filter") return product(second) / second[1];
  return product({product(step.window),
                  step.function == "conv_forward" ? second[1] : second[0] / (step.dims[1] / second[1])});
}

}  // namespace gpurepro::inline graph
