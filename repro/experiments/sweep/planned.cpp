#include "experiments/sweep/planned.h"

#include <fmt/format.h>

#include <algorithm>

#include "attempt/interrupt.h"
#include "experiments/plan.h"

namespace gpurepro::inline experiments {

namespace {

bool has_fitting_engine(const PlannedOp& planned) { return !planned.fitting().empty(); }

std::vector<std::string> planned_answer(const CardPlan& plan) {
  if (plan.ops.size() == 1)
    return {fmt::format("{}: {}.", planner_in_words(plan), offers_in_words(plan.ops[0]))};
  int64_t for_first_choices = 0;
  int64_t for_any = 0;
  for (const PlannedOp& planned : plan.ops) {
    const std::vector<Algorithm> fitting = planned.fitting();
    if (fitting.empty()) continue;
    for_first_choices = std::max(for_first_choices, *fitting.front().workspace_bytes);
    for_any = std::max(for_any, *std::ranges::min(fitting, {}, &Algorithm::workspace_bytes).workspace_bytes);
  }
  const auto served = std::ranges::count_if(plan.ops, has_fitting_engine);
  std::vector<std::string> answer = {fmt::format("{}: {} of {} have an engine{}.", planner_in_words(plan),
                                                 served, counted(std::ssize(plan.ops), "operation"),
                                                 plan.ops[0].workspace_cap ? " within the limit" : "")};
  if (served > 0) {
    answer.push_back(
        fmt::format("A workspace of {} gives each of those its first choice, and {} gives each some engine.",
                    format_bytes(for_first_choices), format_bytes(for_any)));
  }
  return answer;
}

}  // namespace

PlannedSweep sweep_planned(const Scenario& scenario, const std::vector<size_t>& chosen,
                           std::optional<Math> math, const Card& card, const RunnerOptions& options) {
  PlannedSweep sweep;
  CardPlan& plan = sweep.plan;
  plan.card = card;
  add_ops_with_engines(plan, scenario, chosen);
  for (PlannedOp& planned : plan.ops) {
    planned.op = without_choice(planned.op);
    planned.op.call.api = Api::graph;
    planned.op.call.math = math.value_or(planned.op.dtype == DataType::f32 ? Math::tf32 : Math::tensor_op);
    if (planned.op.dtype == DataType::f64) planned.op.call.math = Math::fma;
  }
  ask_cudnn(plan, options);

  sweep.scenario = scenario.name;
  sweep.complete = !interrupted();
  sweep.environment = plan.environment;
  if (!plan.without_code.empty()) sweep.faults.push_back(missing_code_in_words(plan));
  if (std::ranges::none_of(plan.ops, &PlannedOp::is_answered)) {
    sweep.not_run =
        plan.ops.empty()
            ? "only convolutions, attention and graphs can be planned without a GPU, and there is none here"
            : plan.not_planned.value_or(offers_in_words(plan.ops.front()));
    return sweep;
  }
  sweep.answer = planned_answer(plan);
  for (const PlannedOp& planned : plan.ops) {
    if (!has_fitting_engine(planned))
      sweep.untested.push_back(fmt::format("op {}: {}", planned.index, offers_in_words(planned)));
  }
  sweep.caveats = planning_caveats(plan);
  if (plan.not_planned) sweep.caveats.push_back("Planning stopped early: " + *plan.not_planned + ".");
  return sweep;
}

}  // namespace gpurepro::inline experiments
