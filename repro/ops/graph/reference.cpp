#include "ops/graph/reference.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/convolution.h"
#include "kernels/graph.h"
#include "kernels/pooling.h"
#include "ops/graph/problem/calculation.h"

namespace gpurepro::inline graph {
namespace {

using kernels::GraphView;

// By kernels::GraphFunction.
constexpr auto function_names =
    name_list("identity", "add", "sub", "mul", "div", "max", "min", "abs", "neg", "ceil", "floor", "cos",
              "sin", "exp", "log", "erf", "sqrt", "rsqrt", "reciprocal", "relu", "relu_backward", "tanh",
              "sigmoid", "elu", "gelu", "gelu_tanh", "softplus", "swish", "equal", "not_equal", "greater",
              "greater_equal", "less", "less_equal", "and", "or", "not", "select");

kernels::GraphFunction function_for(std::string_view name) {
  const auto* found = std::ranges::find(function_names, name);
  if (found == function_names.end()) throw std::logic_error("a step has no formula");
  return static_cast<kernels::GraphFunction>(found - function_names.begin());
}

kernels::GraphShape shape_of(const Dims& dims) {
  kernels::GraphShape shape{.rank = static_cast<int>(dims.size())};
  std::ranges::copy(dims, shape.dims);
  return shape;
}

GraphView view_of(const kernels::Source& source, const Dims& dims, const Dims& strides) {
  GraphView view{.source = source, .shape = shape_of(dims)};
  std::ranges::copy(strides, view.strides);
  return view;
}

GraphView packed_view(const kernels::Source& source, const Dims& dims) {
  return view_of(source, dims, row_major_shape(dims).strides);
}

kernels::Pattern constant_pattern(kernels::Element type, double value) {
  return {.type = type, .density = 0, .shift = value};
}

// A true convolution is a cross-correlation with its filter back to front.
GraphView mirrored(GraphView view) {
  for (int axis = 2; axis < view.shape.rank; ++axis) {
    view.start += (view.shape.dims[axis] - 1) * view.strides[axis];
    view.strides[axis] *= -1;
  }
  return view;
}

// Lays the needed steps out in the scratch. With no scratch it only counts.
class RecipeWriter {
 public:
  RecipeWriter(const Op& op, const Calculation& calculation, const std::vector<kernels::Source>& sources,
               const double* scratch)
      : op_(op),
        operands_(operands_in(op.problem.as<Graph>())),
        steps_(calculation.steps),
        sources_(sources),
        scratch_(scratch) {
    const std::vector<bool> needed = calculation.needed();
    for (size_t index = 0; index < steps_.size(); ++index)
      views_.push_back(needed[index] ? view_for(steps_[index]) : GraphView{});
    for (const Graph::Tensor* tensor : operands_) {
      const auto output = calculation.outputs.find(tensor->name);
      const bool is_checked = output != calculation.outputs.end() && output->second.trust != Trust::nothing;
      recipe_.formulas.push_back(is_checked ? formula_for(*tensor, output->second) : Formula());
    }
  }

  const Recipe& recipe() const { return recipe_; }
  int64_t scratch_count() const { return used_; }

 private:
  GraphView emit(const Formula& formula, const Dims& dims, int64_t terms = 1) {
    recipe_.steps.push_back({formula, used_, product(dims), terms});
    const int64_t offset = std::exchange(used_, used_ + product(dims));
    return packed_view({scratch_ == nullptr ? nullptr : scratch_ + offset, {.type = kernels::Element::f64}},
                       dims);
  }

  kernels::Source packed(const GraphView& view) {
    const Dims dims(view.shape.dims, view.shape.dims + view.shape.rank);
    if (view.start == 0 &&
        std::ranges::equal(row_major_shape(dims).strides, std::span(view.strides, dims.size())))
      return view.source;
    return emit(kernels::GraphPointwise{.shape = view.shape, .operands = {view}}, dims).source;
  }

  GraphView input(const GraphStep& step) const {
    const auto operand = std::ranges::find(operands_, step.tensor);
    if (operand != operands_.end())
      return view_of(sources_.at(operand - operands_.begin()), step.dims, step.tensor->actual_strides());
    const DataType type = step.tensor == nullptr ? DataType::f64 : stored_as(step.tensor->type_in(op_.dtype));
    return packed_view({nullptr, constant_pattern(element_of(type), step.values.constant)}, step.dims);
  }

  GraphView pointwise(const GraphStep& step) {
    kernels::GraphPointwise formula{
        .function = function_for(step.function), .shape = shape_of(step.dims), .operand_count = 0};
    for (const size_t from : step.from) {
      GraphView& view = formula.operands[formula.operand_count++] = views_[from];
      if (product(steps_[from].dims) == 1) view.shape.rank = 0;
    }
    std::ranges::copy(step.parameters, formula.parameters);
    return emit(formula, step.dims);
  }

  // An axis at a time, so that no thread has all the terms.
  GraphView reduction(const GraphStep& step) {
    Dims dims = steps_[step.from[0]].dims;
    kernels::Source source = packed(views_[step.from[0]]);
    for (size_t axis = dims.size(); axis-- > 0;) {
      const int64_t size = std::exchange(dims[axis], step.dims[axis]) / step.dims[axis];
      if (size == 1) continue;
      source = emit(kernels::GraphReduction{function_for(step.function), source, size,
                                            row_major_shape(dims).strides[axis]},
                    dims, size)
                   .source;
    }
    return packed_view(source, step.dims);
  }

  GraphView matmul(const GraphStep& step) {
    kernels::GraphMatmul formula{
        .shape = shape_of(step.dims), .a = views_[step.from[0]], .b = views_[step.from[1]]};
    const size_t last = step.dims.size() - 1;
    formula.k = std::exchange(formula.a.shape.dims[last], 1);
    formula.b.shape.dims[last - 1] = 1;
    formula.a_stride = formula.a.strides[last];
    formula.b_stride = formula.b.strides[last - 1];
    return emit(formula, step.dims, formula.k);
  }

  static kernels::Tensor image(const Dims& dims) { return kernel_tensor({dims, {}}, Layout::nchw); }

  static kernels::WindowMap map_of(const GraphStep& step) {
    return kernel_window_map({.stride = step.stride, .dilation = step.dilation, .padding = step.padding});
  }

  GraphView convolution(const GraphStep& step) {
    const bool is_forward = step.function == "conv_forward";
    const bool to_filter = step.function == "conv_backward_filter";
    const Dims& first = steps_[step.from[0]].dims;
    const Dims& second = steps_[step.from[1]].dims;
    const Dims& x = is_forward || to_filter ? first : step.dims;
    const Dims& w = to_filter ? step.dims : second;
    const Dims& y = is_forward ? step.dims : (to_filter ? second : first);
    const kernels::ConvolutionGeometry geometry{image(x), image(w), image(y), map_of(step),
                                                y[1] / (x[1] / w[1])};
    const kernels::Source a = packed(views_[step.from[0]]);
    const kernels::Source b =
        packed(step.is_flipped && !to_filter ? mirrored(views_[step.from[1]]) : views_[step.from[1]]);
    const int64_t terms = terms_of(step, steps_);
    if (is_forward) return emit(kernels::ConvolutionForward{geometry, a, b}, step.dims, terms);
    if (!to_filter) return emit(kernels::ConvolutionBackwardData{geometry, b, a}, step.dims, terms);
    const GraphView filter = emit(kernels::ConvolutionBackwardFilter{geometry, a, b}, step.dims, terms);
    return step.is_flipped ? mirrored(filter) : filter;
  }

  GraphView pool(const GraphStep& step) {
    Dims window = step.window;
    window.insert(window.begin(), {1, 1});
    const kernels::PoolingGeometry geometry{image(steps_[step.from[0]].dims),
                                            image(window),
                                            image(step.dims),
                                            map_of(step),
                                            step.function == "max",
                                            step.function == "average"};
    return emit(kernels::PoolingForward{geometry, packed(views_[step.from[0]])}, step.dims, product(window));
  }

  GraphView reshaped(const GraphStep& step) {
    const GraphView x = views_[step.from[0]];
    if (step.order.empty()) return packed_view(packed(x), step.dims);
    GraphView view = x;
    view.shape = shape_of(step.dims);
    for (size_t axis = 0; axis < step.order.size(); ++axis) view.strides[axis] = x.strides[step.order[axis]];
    return view;
  }

  GraphView view_for(const GraphStep& step) {
    switch (step.kind) {
      case GraphStep::Kind::input: return input(step);
      case GraphStep::Kind::index:
        return emit(kernels::GraphIndex{row_major_shape(step.dims).strides[step.axis], step.dims[step.axis]},
                    step.dims);
      case GraphStep::Kind::reduce: return reduction(step);
      case GraphStep::Kind::matmul: return matmul(step);
      case GraphStep::Kind::convolution: return convolution(step);
      case GraphStep::Kind::pool: return pool(step);
      case GraphStep::Kind::view: return reshaped(step);
      default: return pointwise(step);
    }
  }

  // One that need only be finite gets zeros.
  Formula formula_for(const Graph::Tensor& tensor, const Calculation::Output& output) const {
    const GraphView from = output.trust == Trust::compared
                               ? views_[output.step]
                               : GraphView{.source = {nullptr, constant_pattern(kernels::Element::f64, 0)}};
    const Dims strides = tensor.actual_strides();
    std::vector<size_t> axes(strides.size());
    std::iota(axes.begin(), axes.end(), 0);
    std::erase_if(axes, [&](size_t axis) { return tensor.dims[axis] == 1; });
    std::ranges::sort(axes, std::greater(), [&](size_t axis) { return strides[axis]; });
    kernels::GraphOutput formula{.view = {.source = from.source, .start = from.start}};
    for (const size_t axis : axes) {
      const int place = formula.view.shape.rank++;
      formula.view.shape.dims[place] = tensor.dims[axis];
      formula.view.strides[place] = from.strides[axis];
      formula.strides[place] = strides[axis];
    }
    return formula;
  }

  const Op& op_;
  std::vector<const Graph::Tensor*> operands_;
  const std::vector<GraphStep>& steps_;
  const std::vector<kernels::Source>& sources_;
  const double* scratch_;
  std::vector<GraphView> views_;  // by step
  Recipe recipe_;
  int64_t used_ = 0;
};

void describe_input(Operand& operand, const InputValues& values, const Calculation& calculation,
                    bool is_integral) {
  using enum InputValues::Kind;
  kernels::Pattern& pattern = operand.pattern;
  if (values.kind == constant) {
    pattern = constant_pattern(pattern.type, values.constant);
    return;
  }
  const bool is_real = calculation.has_reals && values.kind != nonzero && !is_integral;
  const double thinning = values.kind == thinned ? calculation.thinning : 1;
  pattern = {.kind = is_real ? kernels::Pattern::Kind::reals : kernels::Pattern::Kind::integers,
             .type = pattern.type,
             .seed = pattern.seed,
             .density = static_cast<float>(thinning),
             .scale = is_real ? thinning : 1};
  if (values.kind == positive) pattern.shift = is_real ? 2 : 3;
}

void describe_output(Operand& operand, const Graph::Tensor& tensor, const Calculation& calculation) {
  const Calculation::Output& output = calculation.outputs.at(tensor.name);
  operand.use = output.starts_at_zero ? Operand::Use::accumulated : Operand::Use::output;
  if (output.trust == Trust::nothing) operand.use = Operand::Use::opaque;
  operand.only_finite = output.trust != Trust::compared;
  operand.has_gaps = tensor.span() > product(tensor.dims);
  operand.least_scale = calculation.exact ? 1 : std::clamp(output.typical / 2, 1e-6, 1.0);
  operand.precision = calculation.precision;
}

}  // namespace

Reference graph_reference(const Op& op, Values values, uint64_t seed) {
  // The steps point into this copy.
  const auto kept = std::make_shared<const Op>(op);
  const auto& graph = kept->problem.as<Graph>();
  const Calculation calculation = calculation_for(graph, op.dtype, values == Values::reals);
  Reference reference{.operands = operands_of(op.problem, op.dtype, values, seed, 1),
                      .exact = calculation.exact && values == Values::integers,
                      .unverified = calculation.unverified};
  for (size_t index = 0; const Graph::Tensor* tensor : operands_in(graph)) {
    Operand& operand = reference.operands[index++];
    operand.may_misalign = is_shifted(graph, *tensor);
    if (operand.use == Operand::Use::input) {
      describe_input(operand, input_values(graph, *tensor, op.dtype), calculation,
                     is_integral(tensor->type_in(op.dtype)));
    } else {
      describe_output(operand, *tensor, calculation);
    }
  }
  for (const GraphStep& step : calculation.steps)
    reference.longest_sum = std::max(reference.longest_sum, terms_of(step, calculation.steps));
  reference.scratch_count =
      RecipeWriter(*kept, calculation, std::vector<kernels::Source>(reference.operands.size()), nullptr)
          .scratch_count();
  reference.recipe = [kept, calculation](const std::vector<kernels::Source>& sources, const double* scratch) {
    return RecipeWriter(*kept, calculation, sources, scratch).recipe();
  };
  return reference;
}

}  // namespace gpurepro::inline graph
