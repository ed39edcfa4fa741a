#include "diagnosis/planning/planning_rung.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cards/known_cards.h"
#include "diagnosis/replay/match.h"

namespace gpurepro::inline diagnosis {
namespace {

// "0 B (eng0), 147,456 B (eng1, eng23)": the smallest few, which are what a job short of memory needs.
std::string smallest_in_words(const std::vector<Algorithm>& fitting) {
  constexpr size_t most_sizes = 4;
  std::map<int64_t, std::vector<std::string_view>> engines;
  for (const Algorithm& one : fitting) {
    auto& names = engines[*one.workspace_bytes];
    const std::string_view name = split(one.name, '{').front();
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  std::vector<std::string> sizes;
  for (const auto& [bytes, names] : engines) {
    if (sizes.size() < most_sizes)
      sizes.push_back(fmt::format("{} B ({})", with_commas(bytes), fmt::join(names, ", ")));
  }
  return fmt::format("{}", fmt::join(sizes, ", "));
}

// Why the plan may not be what the job got; empty if nothing says so.
std::string why_illustrative(const Scenario& scenario, const CardPlan& plan, const PlannedOp& planned) {
  const Origin& origin = scenario.origin;
  std::vector<std::string> reasons;
  const Match stack = match_stack(scenario, plan.environment);
  if (stack == Match::different) reasons.push_back("the job had cuDNN " + origin.cudnn.value_or(""));
  if (stack == Match::unknown) reasons.emplace_back("the log does not name its cuDNN");
  if (!origin.gpu) {
    reasons.emplace_back("the log does not name its GPU");
  } else if (const auto card = card_named(*origin.gpu);
             model_of(card ? card->name : *origin.gpu) != model_of(plan.card.name)) {
    reasons.push_back("the job's GPU was a " + *origin.gpu);
  }
  if (planned.op.api() == Api::legacy)
    reasons.emplace_back("these are the graph API's engines, not the legacy algorithms");
  const std::string own = fmt::format("op[{}]", planned.index);
  if (std::ranges::any_of(scenario.assumed, [&](const std::string& field) { return field.starts_with(own); }))
    reasons.emplace_back("the call's sizes are not all the log's");
  return fmt::format("{}", fmt::join(reasons, "; "));
}

}  // namespace

void add_planning_rung(const Scenario& scenario, const CardPlan& plan, Replay& replay, Verdict& verdict) {
  Rung& rung = replay.ladder.emplace_back(Rung{planning_rung_number, "planning", RungState::skipped});
  if (plan.not_planned) rung.findings.push_back(*plan.not_planned);
  if (std::ranges::none_of(plan.ops, &PlannedOp::is_answered)) {
    if (rung.findings.empty())
      rung.findings.emplace_back(
          "the log gives the sizes of no convolution, attention or graph, and only those can be planned");
    return;
  }
  rung.state = RungState::planned;
  rung.findings.push_back(planner_in_words(plan));
  if (!plan.without_code.empty()) rung.findings.push_back(missing_code_in_words(plan));
  for (const PlannedOp& planned : plan.ops) {
    const std::string label =
        plan.ops.size() == 1 ? "" : fmt::format("op {} ({}): ", planned.index, planned.op.problem->kind());
    rung.findings.push_back(label + offers_in_words(planned));
    const std::vector<Algorithm> fitting = planned.fitting();
    if (!fitting.empty()) rung.findings.push_back(label + "the smallest need " + smallest_in_words(fitting));
    if (planned.op.role == Role::bystander || !plan.without_code.empty()) continue;

    std::string text;
    if (planned.is_refused()) {
      text = label + offers_in_words(planned);
    } else if (planned.workspace_cap && !fitting.empty()) {
      text =
          fmt::format("{}cuDNN offers {} within {}, so the call need not fail for lack of workspace", label,
                      counted(std::ssize(fitting), "configuration"), format_bytes(*planned.workspace_cap));
    } else if (scenario.origin.failure == FailureKind::no_algorithm && !fitting.empty()) {
      text = fmt::format("{}cuDNN offers {} for this call, so the job's search had some to try", label,
                         counted(std::ssize(fitting), "configuration"));
    }
    if (text.empty()) continue;
    const std::string doubt = why_illustrative(scenario, plan, planned);
    verdict.evidence.push_back(
        {.text = doubt.empty() ? text : fmt::format("{}. This only illustrates: {}", text, doubt),
         .rung = planning_rung_number});
  }
  rung.findings.emplace_back(planning_caveat);
}

}  // namespace gpurepro::inline diagnosis
