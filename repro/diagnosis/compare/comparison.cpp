#include "diagnosis/compare/comparison.h"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/compare/decision.h"
#include "diagnosis/compare/gpu_changes.h"
#include "text/words.h"

namespace gpurepro::inline diagnosis {
namespace {

// What holds for the machine as a whole, whichever of its GPUs was tested.
void judge_machine(Comparison& result) {
  const ComparedSide& before = result.before;
  const ComparedSide& after = result.after;
  const auto add = [&](bool regression, const char* what, std::string summary) {
    result.findings.push_back({.kind = ChangeKind::machine_fault,
                               .regression = regression,
                               .operation = what,
                               .summary = std::move(summary),
                               .command = "gpurepro doctor"});
  };
  const int64_t had = before.environment.gpu_count;
  const int64_t has = after.environment.gpu_count;
  if (after.driver_state == DriverState::broken) {
    add(before.driver_state == DriverState::ready, "the driver", after.not_run.value_or("it does not start"));
  } else if (has < had) {
    add(true, "the number of GPUs", fmt::format("{} before, and {} now", counted(had, "GPU"), has));
  } else if (has < after.expected_gpus.value_or(0)) {
    add(false, "the number of GPUs",
        fmt::format("{} expected, and {} found", counted(*after.expected_gpus, "GPU"), has));
  } else if (after.tested_gpus < before.tested_gpus) {
    result.findings.push_back(
        {.kind = ChangeKind::untested,
         .regression = true,
         .operation = "the number of GPUs",
         .summary = fmt::format("{} tested before, and {} now; leave out --device",
                                counted(before.tested_gpus, "GPU"), after.tested_gpus)});
  }
  if (!before.complete) result.gaps.emplace_back("the earlier run was cut short");
  if (!after.complete) result.gaps.emplace_back("the later run was cut short");
  if (result.compared > 0 && has_same_software(before.environment, after.environment))
    result.gaps.emplace_back("both sides have the same driver and libraries, so no upgrade was tested");
}

std::vector<WorkloadOp> workload_of(const PairedRuns& runs) {
  const auto algorithms = [](const std::optional<OpResult>& result) {
    std::vector<std::string> offered;
    if (!result) return offered;
    for (const AttemptResult& attempt : result->attempts) {
      if (!attempt.algorithm.refusal) offered.push_back(attempt.algorithm.name);
    }
    return offered;
  };
  std::vector<WorkloadOp> workload;
  for (const OpPair& pair : runs.pairs) {
    if (const std::optional<OpResult>& either = pair.after ? pair.after : pair.before)
      workload.push_back(
          {pair.scenario, pair.index, either->op, algorithms(pair.before), algorithms(pair.after)});
  }
  return workload;
}

}  // namespace

Comparison compare(const std::vector<PairedRuns>& gpus, const Thresholds& thresholds) {
  std::vector<PlacedComparison> parts;
  for (const PairedRuns& runs : gpus) {
    const auto& gpu = runs.after.environment.gpu;
    parts.push_back({gpus.size() > 1 ? fmt::format("GPU {}", gpu ? gpu->index : std::ssize(parts)) : "",
                     changes_on_gpu(runs, thresholds)});
    add_defect_changes(parts.back().comparison.defects, platform_of(runs.before.environment),
                       platform_of(runs.after.environment), workload_of(runs));
  }
  Comparison result = merge_comparisons(parts);
  judge_machine(result);
  decide(result);
  return result;
}

bool has_same_software(const Environment& before, const Environment& after) {
  const auto driver = [](const Environment& side) {
    const Driver known = side.driver.value_or(Driver{});
    return std::pair(known.version.value_or(known.path), known.cuda_version);
  };
  // A library that one side never loaded is no sign of an upgrade.
  const auto same = [&](std::optional<Library> Environment::* library) {
    const std::optional<Library>& then = before.*library;
    const std::optional<Library>& now = after.*library;
    return !then || !now || (then->version == now->version && then->cuda_version == now->cuda_version);
  };
  return driver(before) == driver(after) && same(&Environment::cudnn) && same(&Environment::cublas);
}

bool expects_failure(const Scenario& scenario, Outcome outcome) {
  return outcome > Outcome::unverified && outcome <= scenario.expected.value_or(Outcome::pass);
}

}  // namespace gpurepro::inline diagnosis
