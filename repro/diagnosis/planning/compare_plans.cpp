#include "diagnosis/planning/compare_plans.h"

#include <fmt/format.h>

#include <algorithm>

#include "scenario/description.h"

namespace gpurepro::inline diagnosis {
namespace {

// A captured job names its engine, whose number holds only within one release.
std::vector<Algorithm> offered_and_fitting(const PlannedOp& planned) {
  std::vector<Algorithm> fitting = planned.fitting();
  std::erase_if(fitting, [](const Algorithm& one) { return one.heuristics.empty(); });
  return fitting;
}

int64_t least_workspace(const PlannedOp& planned) {
  return *std::ranges::min(planned.usable(), {}, &Algorithm::workspace_bytes).workspace_bytes;
}

// Engines pad their workspaces by a few bytes, differently in each release.
bool has_grown(int64_t before, int64_t after) { return after - before > std::max(before / 100, 4 * KiB); }

// Whether the two differ in more than their knobs, which are renumbered between releases.
bool is_other_engine(const Algorithm& a, const Algorithm& b) {
  return split(a.name, '{').front() != split(b.name, '{').front();
}

void add_plan_changes(const PlannedOp& before, const PlannedOp& after, bool strict,
                      std::vector<Change>& changes) {
  const auto add = [&](ChangeKind kind, bool regression, std::string summary, double weight = 0) {
    changes.push_back({.kind = kind,
                       .regression = regression,
                       .scenario = after.scenario,
                       .op = after.index,
                       .operation = describe(after.op),
                       .summary = std::move(summary),
                       .weight = weight});
  };
  if (!before.is_answered() || !after.is_answered()) {
    const bool later = !after.is_answered();
    return add(ChangeKind::untested, false,
               fmt::format("{}: {}", later ? "after" : "before", offers_in_words(later ? after : before)));
  }
  const std::vector<Algorithm> had = offered_and_fitting(before);
  const std::vector<Algorithm> has = offered_and_fitting(after);
  if (had.empty() && has.empty())
    return add(ChangeKind::untested, false, "on both sides: " + offers_in_words(after));
  if (had.empty())
    return add(ChangeKind::fixed, false, "had no engine that fits; now " + offers_in_words(after));
  if (has.empty()) {
    return add(
        ChangeKind::newly_failing, true,
        fmt::format("loses every engine{}; it had {}. Now: {}", after.usable().empty() ? "" : " that fits",
                    counted(std::ssize(had), "configuration"), offers_in_words(after)));
  }
  const std::string choices =
      fmt::format("from {} to {}", with_workspace(had.front()), with_workspace(has.front()));
  if (is_other_engine(had.front(), has.front()) ||
      had.front().numerical_class != has.front().numerical_class) {
    const bool same_class = had.front().numerical_class == has.front().numerical_class;
    add(ChangeKind::default_changed, strict,
        choices + (same_class
                       ? ""
                       : fmt::format(", and from {} to {} arithmetic", name_of(had.front().numerical_class),
                                     name_of(has.front().numerical_class))),
        same_class ? 0 : 1);
  }
  const int64_t first_before = *had.front().workspace_bytes;
  const int64_t first_after = *has.front().workspace_bytes;
  if (has_grown(first_before, first_after)) {
    add(ChangeKind::workspace_grown, strict, "the first choice, " + choices,
        static_cast<double>(first_after - first_before));
  } else if (has_grown(least_workspace(before), least_workspace(after))) {
    add(ChangeKind::workspace_grown, strict,
        fmt::format("the least that any engine needs, from {} to {}", format_bytes(least_workspace(before)),
                    format_bytes(least_workspace(after))));
  }
}

ComparedOp compared_plan(const PlannedOp& before, const PlannedOp& after) {
  const auto first_choice = [](const PlannedOp& planned) {
    const std::vector<Algorithm> fitting = offered_and_fitting(planned);
    return fitting.empty() ? std::nullopt : std::optional(fitting.front().name);
  };
  return {after.scenario,   after.index,      describe(after.op),   after.op.count,
          Outcome::skipped, Outcome::skipped, first_choice(before), first_choice(after)};
}

std::string plans_summary(const Comparison& comparison, const CardPlan& after, int64_t planned) {
  const auto count = [&](ChangeKind kind) {
    return std::ranges::count(comparison.findings, kind, &Change::kind);
  };
  if (!after.without_code.empty()) return missing_code_in_words(after);
  if (planned == 0) {
    const auto& reason = comparison.after.not_run ? comparison.after.not_run : comparison.before.not_run;
    return fmt::format("nothing could be planned on both sides{}.", reason ? ": " + *reason : "");
  }
  return fmt::format(
      "of {} planned for the {}, {} lost every engine, {} changed the first choice and {} need more "
      "workspace.",
      counted(planned, "operation"), after.card.name, count(ChangeKind::newly_failing),
      count(ChangeKind::default_changed), count(ChangeKind::workspace_grown));
}

}  // namespace

Comparison compare_plans(const CardPlan& before, const CardPlan& after, const Thresholds& thresholds) {
  const auto side = [](const CardPlan& plan) {
    return ComparedSide{
        .label = plan.environment.stack, .not_run = plan.not_planned, .environment = plan.environment};
  };
  Comparison comparison{.complete = true,
                        .before = side(before),
                        .after = side(after),
                        .thresholds = thresholds,
                        .warnings = planning_caveats(after),
                        .card = after.card};
  std::vector<Change>& findings = comparison.findings;
  if (!after.without_code.empty()) {
    const bool is_new = before.without_code.empty();
    findings.push_back({.kind = is_new ? ChangeKind::newly_failing : ChangeKind::still_failing,
                        .regression = is_new,
                        .operation = "the stack",
                        .summary = missing_code_in_words(after.without_code.back(), after.card.capability)});
  }
  int64_t planned = 0;
  for (size_t index = 0; index < std::min(before.ops.size(), after.ops.size()); ++index) {
    planned += before.ops[index].is_answered() && after.ops[index].is_answered() ? 1 : 0;
    comparison.ops.push_back(compared_plan(before.ops[index], after.ops[index]));
    if (after.without_code.empty())
      add_plan_changes(before.ops[index], after.ops[index], thresholds.strict, findings);
  }
  std::ranges::stable_sort(findings, {}, [](const Change& change) {
    return std::tuple(!change.regression, change.kind, -change.weight);
  });
  for (const CardPlan* plan : {&before, &after}) {
    if (plan->not_planned && planned > 0)
      comparison.warnings.push_back(fmt::format("{}: {}.", plan->environment.stack, *plan->not_planned));
  }
  comparison.regressions = std::ranges::count(findings, true, &Change::regression);
  const bool stops = comparison.regressions > 0 || !after.without_code.empty();
  comparison.decision = stops ? Decision::no_go : Decision::undecided;
  comparison.summary = plans_summary(comparison, after, planned);
  if (!stops && planned > 0) comparison.summary += " Only a run on the card can say GO.";
  return comparison;
}

}  // namespace gpurepro::inline diagnosis
