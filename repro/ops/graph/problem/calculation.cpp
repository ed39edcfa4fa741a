#include "ops/graph/problem/calculation.h"

#include <algorithm>
#include <cmath>

#include "ops/graph/problem/inspection.h"
#include "ops/graph/problem/node_types.h"
#include "ops/graph/problem/spread.h"
#include "ops/strides.h"

namespace gpurepro::inline graph {
namespace {

constexpr int most_halvings = 12;

// Every step is held whole in fp64, and summed by one thread an element.
constexpr double most_reference_elements = 0x1p30;
constexpr double most_reference_terms = 2e11;

DataType narrowest_type(const Graph& graph, DataType type) {
  using enum GraphType;
  for (const GraphType narrow : {e5m2, e4m3, bf16, f16, f32}) {
    const auto holds = [&](const Graph::Tensor& tensor) {
      // An input in FP8 loses nothing.
      return tensor.type_in(type) == narrow &&
             (!is_fp8(stored_as(narrow)) || graph.writer_of(tensor.name) != nullptr);
    };
    if (std::ranges::any_of(graph.tensors, holds) ||
        std::ranges::count(graph.nodes, narrow, &Graph::Node::compute) > 0)
      return stored_as(narrow);
  }
  return DataType::f64;
}

// cuDNN knows attention by its pattern, and runs kernels that follow the graph only in outline. They use its
// inner tensors as scratch, and read a meaning into the scalars of a mask.
bool is_attention(const Graph& graph) {
  return std::ranges::count(graph.nodes, "matmul", &Graph::Node::op) > 1;
}

Calculation::Output output_of(const Graph& graph, const Graph::Tensor& tensor, size_t step, Spread& spread) {
  const Graph::Node& writer = *graph.writer_of(tensor.name);
  const bool is_scratch = is_attention(graph) && graph.is_read(tensor.name);
  const bool is_blended =
      (is_convolution(writer) || writer.op.starts_with("resample")) && writer.real("beta") != 0;
  const bool starts_at_zero =
      is_scratch || is_blended || writer.op == "reduction" || writer.op == "gen_stats";
  if (is_scratch)
    spread.lower(Trust::finite, "an engine for attention may use " + tensor.name + " as scratch");
  if (is_attention(graph) && std::ranges::count(graph.nodes, "select", &Graph::Node::op) > 0)
    spread.lower(Trust::nothing, "its attention has a mask, whose values no log holds");
  if (overlaps_itself({tensor.dims, tensor.actual_strides()}) ||
      (starts_at_zero && tensor.span() > product(tensor.dims)))
    spread.lower(Trust::nothing, "the strides of " + tensor.name + " leave open what it must hold");
  return {step, spread.trust, starts_at_zero, spread.typical};
}

void judge_outputs(const Graph& graph, DataType type, Calculation& calculation) {
  std::vector<Spread> spreads = spreads_of(calculation, type);
  calculation.exact = !calculation.has_reals;
  calculation.unverified.clear();
  for (size_t step = 0; step < spreads.size(); ++step) {
    const Graph::Tensor* tensor = calculation.steps[step].tensor;
    if (tensor == nullptr || tensor->is_virtual || calculation.steps[step].kind == GraphStep::Kind::input)
      continue;
    Spread& spread = spreads[step];
    calculation.outputs[tensor->name] = output_of(graph, *tensor, step, spread);
    calculation.exact = calculation.exact && spread.is_exact && spread.trust == Trust::compared;
    if (calculation.unverified.empty()) calculation.unverified = spread.doubt;
  }
}

// The less, the better.
std::pair<int, bool> doubts_in(const Calculation& calculation) {
  int doubts = 0;
  for (const auto& [name, output] : calculation.outputs) doubts += static_cast<int>(output.trust);
  return {doubts, !calculation.exact};
}

// Thins the inputs no more than helps.
Calculation least_doubtful(const Graph& graph, DataType type, bool reals) {
  Calculation tried{
      .steps = steps_of(graph, type), .has_reals = reals, .precision = narrowest_type(graph, type)};
  judge_outputs(graph, type, tried);
  Calculation best = tried;
  for (int halving = 0; halving < most_halvings && doubts_in(best) > std::pair(0, reals); ++halving) {
    tried.thinning /= 2;
    judge_outputs(graph, type, tried);
    if (doubts_in(tried) < doubts_in(best)) best = tried;
  }
  return best;
}

void give_up_if_costly(Calculation& calculation) {
  const std::vector<bool> needed = calculation.needed();
  double elements = 0;
  double terms = 0;
  for (size_t index = 0; index < needed.size(); ++index) {
    const GraphStep& step = calculation.steps[index];
    if (!needed[index] || step.kind == GraphStep::Kind::input) continue;
    elements += static_cast<double>(product(step.dims));
    terms += static_cast<double>(product({product(step.dims), terms_of(step, calculation.steps)}));
  }
  if (elements <= most_reference_elements && terms <= most_reference_terms) return;
  for (auto& [name, output] : calculation.outputs) output.trust = std::max(output.trust, Trust::finite);
  calculation.exact = false;
  calculation.unverified = "it is too large for the reference; try it with a smaller batch";
}

}  // namespace

std::vector<bool> Calculation::needed() const {
  std::vector<bool> is_needed(steps.size());
  for (const auto& [name, output] : outputs) {
    if (output.trust == Trust::compared) is_needed[output.step] = true;
  }
  for (size_t index = steps.size(); index-- > 0;) {
    for (const size_t from : steps[index].from) is_needed[from] = is_needed[from] || is_needed[index];
  }
  return is_needed;
}

Calculation calculation_for(const Graph& graph, DataType type, bool reals) {
  Inspection check(true);
  inspect_graph(graph, check);
  if (check.flaw()) {
    Calculation none{.exact = false, .unverified = "its sizes define no result"};
    for (const Graph::Tensor* tensor : operands_in(graph)) {
      if (graph.writer_of(tensor->name) != nullptr) none.outputs[tensor->name] = {.trust = Trust::nothing};
    }
    return none;
  }
  Calculation calculation = least_doubtful(graph, type, false);
  if (reals) {
    Calculation on_reals = least_doubtful(graph, type, true);
    const auto trust = [](const auto& entry) { return entry.second.trust; };
    if (std::ranges::equal(on_reals.outputs, calculation.outputs, {}, trust, trust))
      calculation = std::move(on_reals);
  }
  give_up_if_costly(calculation);
  return calculation;
}

}  // namespace gpurepro::inline graph
