#include "experiments/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "diagnosis/planning/compare_plans.h"
#include "diagnosis/shortage.h"
#include "ops/op.h"
#include "process/cpu_quota.h"

namespace gpurepro::inline experiments {
namespace {

std::optional<int64_t> room_for_workspace(const Op& op, const MemoryLimits& memory) {
  const auto free = memory.pooled ? std::nullopt : tightest({memory.free, memory.free_before_handles});
  return tightest({workspace_cap(memory),
                   free ? std::optional(std::max<int64_t>(*free - operand_bytes(op), 0)) : std::nullopt});
}

void limit_to_card(PlannedOp& planned, const Card& card) {
  const int64_t room = std::max<int64_t>(card.memory_bytes - operand_bytes(planned.op), -1);
  const auto exceeds = [&](const Algorithm& one) { return one.workspace_bytes > room; };
  if (std::ranges::any_of(planned.fitting(), exceeds)) planned.workspace_cap = room;
}

// Why no later operation would fare better.
std::optional<std::string> why_stop(const Failure& failure, bool keeps_dying, const Card& card) {
  if (failure.outcome == Outcome::skipped ? failure.stage != Stage::describe
                                          : failure.stage <= Stage::load && failure.outcome != Outcome::crash)
    return describe(failure);
  if (!keeps_dying) return std::nullopt;
  return fmt::format(
      "this cuDNN {} when it plans for the {} without a GPU, which says nothing about the real card; "
      "try a later release ({})",
      failure.outcome == Outcome::crash ? "crashes" : "hangs", card.name, describe(failure));
}

// Returns why it stopped early, if it did.
std::optional<std::string> plan_each(std::span<PlannedOp> ops, const Card& card, Runner& runner) {
  std::optional<std::string> stopped;
  if (!runner.options().stack.cudnn) stopped = "this stack has no cuDNN";
  // Each death costs a new worker, so a few in a row are enough.
  const size_t most_deaths = std::min<size_t>(3, ops.size());
  size_t deaths = 0;
  for (PlannedOp& planned : ops) {
    if (stopped) {
      planned.offers.failure = Failure{.outcome = Outcome::skipped, .detail = "planning had stopped"};
      continue;
    }
    planned.offers = runner.plan_on(card, planned.op);
    limit_to_card(planned, card);
    const MaybeFailure& failure = planned.offers.failure;
    const bool died = failure && (failure->outcome == Outcome::crash || failure->outcome == Outcome::timeout);
    deaths = died ? deaths + 1 : 0;
    if (failure) stopped = why_stop(*failure, deaths >= most_deaths, card);
  }
  return stopped;
}

// Planning loads only cuDNN.
Platform platform_planned_for(const CardPlan& plan, RunnerOptions options) {
  Environment environment = plan.environment;
  options.variables["CUDA_VISIBLE_DEVICES"] = "";
  if (options.stack.cublas) {
    Runner runner(std::move(options));
    runner.check_stack({.libraries = {.cublas = true}, .create_handles = false});
    environment.cublas = runner.environment().cublas;
  }
  return platform_of(environment, plan.card);
}

}  // namespace

void add_ops_with_engines(CardPlan& plan, const Scenario& scenario, const std::vector<size_t>& chosen) {
  for (size_t index = 0; index < scenario.ops.size(); ++index) {
    if (!chosen.empty() && std::ranges::count(chosen, index) == 0) continue;
    const Op op = scenario.resolved_op(index);
    if (op.has_engines()) {
      plan.ops.push_back(
          {scenario.name, static_cast<int64_t>(index), op, room_for_workspace(op, scenario.memory)});
    } else {
      ++plan.other_ops;
      plan.calls_cublas = plan.calls_cublas || libraries_for({op}).cublas;
    }
  }
}

void ask_cudnn(CardPlan& plan, RunnerOptions options) {
  options.variables["CUDA_VISIBLE_DEVICES"] = "";
  auto code = std::async(std::launch::async, code_of_cudnn, options.stack);
  // A worker takes a third of a second and of a gigabyte, so only a long list gets a second one.
  constexpr size_t most_for_one_worker = 100;
  const std::span ops(plan.ops);
  const size_t own = ops.size() > most_for_one_worker && usable_cpus() > 1 ? ops.size() / 2 : ops.size();
  auto rest = std::async(std::launch::async, [&] {
    Runner second(options);
    return plan_each(ops.subspan(own), plan.card, second);
  });
  Runner runner(options);
  // Loaded first, so that the version is known even if planning crashes.
  if (options.stack.cudnn) runner.check_stack({.libraries = {.cudnn = true}, .create_handles = false});
  plan.not_planned = plan_each(ops.first(own), plan.card, runner);
  if (const auto stopped = rest.get(); !plan.not_planned) plan.not_planned = stopped;
  std::vector<GpuCode> files =
      plan.calls_cublas ? code_of_cublas(runner.options().stack) : std::vector<GpuCode>();
  std::ranges::move(code.get(), std::back_inserter(files));
  plan.without_code = without_code_for(plan.card.capability, std::move(files));
  plan.environment = runner.environment();
}

CardPlan plan_scenarios(const std::vector<Scenario>& scenarios, const Card& card,
                        const RunnerOptions& options) {
  CardPlan plan{.card = card};
  for (const Scenario& scenario : scenarios) add_ops_with_engines(plan, scenario);
  ask_cudnn(plan, options);
  return plan;
}

Comparison compare_planned(const std::vector<Scenario>& scenarios, const Card& card,
                           const RunnerOptions& before, const RunnerOptions& after,
                           const Thresholds& thresholds) {
  const CardPlan earlier = plan_scenarios(scenarios, card, before);
  const CardPlan later = plan_scenarios(scenarios, card, after);
  Comparison comparison = compare_plans(earlier, later, thresholds);
  const auto engines = [](const PlannedOp& planned) {
    std::vector<std::string> usable;
    for (const Algorithm& algorithm : planned.usable()) usable.push_back(algorithm.name);
    return usable;
  };
  std::vector<WorkloadOp> workload;
  size_t planned = 0;
  for (const Scenario& scenario : scenarios) {
    for (size_t index = 0; index < scenario.ops.size(); ++index) {
      WorkloadOp& one = workload.emplace_back(
          WorkloadOp{scenario.name, static_cast<int64_t>(index), scenario.resolved_op(index)});
      if (!one.op.has_engines()) continue;
      one.algorithms_before = engines(earlier.ops.at(planned));
      one.algorithms_after = engines(later.ops.at(planned++));
    }
  }
  add_defect_changes(comparison.defects, platform_planned_for(earlier, before),
                     platform_planned_for(later, after), workload);
  return comparison;
}

}  // namespace gpurepro::inline experiments
