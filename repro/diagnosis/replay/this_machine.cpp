#include "diagnosis/replay/this_machine.h"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/log/suspect_calls.h"
#include "diagnosis/replay/findings.h"
#include "diagnosis/replay/match.h"

namespace gpurepro::inline diagnosis {
namespace {

void fit_multiprocessors(Scenario& scenario, const Survey& survey, const Gpu& gpu) {
  const auto is_limited = [](const Op& op) { return op.call.multiprocessors.has_value(); };
  const bool is_told = std::ranges::any_of(scenario.ops, is_limited);
  // Our own share would make the job's whole allowance look like the whole GPU.
  if (gpu.mps && mps_percentage_in(survey.mps_variables)) return;
  for (Op& op : scenario.ops) {
    if (op.call.multiprocessors >= gpu.multiprocessors) op.call.multiprocessors.reset();
  }
  const double share = scenario.origin.mps_percentage.value_or(100);
  if (is_told || share >= 100 || scenario.ops.empty() ||
      match_gpu(scenario.origin, {.gpu = gpu}) == Match::different)
    return;
  // MPS rounds down to whole pairs.
  const auto pairs = static_cast<int64_t>(static_cast<double>(gpu.multiprocessors) * share / 200);
  scenario.call.multiprocessors = 2 * std::max<int64_t>(pairs, 1);
  scenario.assumed.emplace_back("call.multiprocessors");
}

std::optional<size_t> first_to_fail_alike(const Scenario& scenario, const std::vector<Ladder>& ladders) {
  for (const Ladder& ladder : ladders) {
    for (const ReplayFinding& finding : findings_of_operations(scenario, ladder)) {
      if (could_be_logged_as(finding, *scenario.origin.failure)) return finding.op;
    }
  }
  return std::nullopt;
}

}  // namespace

void fit_to_machine(Triage& triage, const Survey& survey, int device) {
  if (survey.gpus.empty()) return;
  const Gpu& gpu = survey.gpus.at(device);
  Origin& origin = triage.scenario.origin;
  // A job may do its work on another node, but then its libraries do not log into our folder.
  if (triage.job && triage.job->processes > 0) {
    if (std::ranges::count(survey.gpus, gpu.name, &Gpu::name) == std::ssize(survey.gpus)) {
      origin.gpu = triage.source.gpu = gpu.name;
      origin.compute_capability = triage.source.compute_capability = gpu.compute_capability;
    }
    if (survey.driver) origin.driver = triage.source.driver = survey.driver->version;
  }
  fit_multiprocessors(triage.scenario, survey, gpu);
}

void narrow_to_fault(Triage& triage, std::vector<Ladder>& ladders) {
  Scenario& scenario = triage.scenario;
  const auto index = holds_suspects(scenario) ? first_to_fail_alike(scenario, ladders) : std::nullopt;
  if (!index) return;
  if (scenario.ops.size() > 1) {
    triage.verdict.evidence.push_back(
        {.text = fmt::format("of {} suspect calls, the first to fail here as the job did is {}",
                             scenario.ops.size(), describe(scenario.ops[*index])),
         .rung = 3});
  }
  scenario.ops = {scenario.ops[*index]};
  scenario.ops.front().role = Role::failed;
  triage.failure->operation = describe(scenario.ops.front());
  // With no kernel's name to go by, the job may still have died of something else.
  if (triage.job && triage.job->kernel) std::erase(scenario.assumed, "op[0].role");
  for (Ladder& ladder : ladders)
    ladder.ops = *index < ladder.ops.size() ? std::vector{ladder.ops[*index]} : std::vector<OpTrial>();
}

}  // namespace gpurepro::inline diagnosis
