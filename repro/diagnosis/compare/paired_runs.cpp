// Lines up the operations of two saved runs.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "diagnosis/compare/comparison.h"
#include "diagnosis/compare/op_changes.h"
#include "scenario/description.h"

namespace gpurepro::inline diagnosis {
namespace {

bool is_same_work(const Op& a, const Op& b, bool with_algorithm) {
  return a.problem == b.problem && a.api() == b.api() && a.blas_api() == b.blas_api() &&
         a.math() == b.math() && a.policy() == b.policy() &&
         a.call.multiprocessors == b.call.multiprocessors &&
         (!with_algorithm || a.call.algorithm == b.call.algorithm);
}

OpPair lone_pair(const ScenarioResult& result, size_t index) {
  return {.scenario = result.scenario.name,
          .index = static_cast<int64_t>(index),
          .memory = result.scenario.memory};
}

void pair_scenarios(const ScenarioResult& before, const ScenarioResult& after, PairedRuns& runs) {
  if (!after.ops.empty() && !before.ops.empty() && before.scenario.memory != after.scenario.memory) {
    runs.warnings.push_back(fmt::format("{} ran with {} before, and with {} after.", after.scenario.name,
                                        describe(before.scenario.memory), describe(after.scenario.memory)));
  }
  std::multimap<std::string, size_t> unmatched;
  for (size_t index = 0; index < before.ops.size(); ++index)
    unmatched.emplace(describe(before.ops[index].op), index);

  std::vector<OpPair> pairs;
  for (size_t index = 0; index < after.ops.size(); ++index) {
    pairs.push_back(lone_pair(after, index));
    pairs.back().after = after.ops[index];
    pairs.back().failure_expected = expects_failure(after.scenario, after.ops[index].outcome);
  }
  // Two captures of one job differ in their algorithms, and are still worth comparing.
  for (const bool with_algorithm : {true, false}) {
    for (OpPair& pair : pairs) {
      if (pair.before) continue;
      const auto [first, last] = unmatched.equal_range(describe(pair.after->op));
      const auto match = std::find_if(first, last, [&](const auto& entry) {
        return is_same_work(before.ops[entry.second].op, pair.after->op, with_algorithm);
      });
      if (match == last) continue;
      pair.before = before.ops[match->second];
      unmatched.erase(match);
    }
  }
  for (const auto& [description, index] : unmatched) {
    pairs.push_back(lone_pair(before, index));
    pairs.back().before = before.ops[index];
  }
  for (OpPair& pair : pairs) {
    if (!pair.before || !pair.after || !pair.after->default_choice || names_carry_over(pair.after->op, runs))
      continue;
    pair.before = led_by_default_choice(*pair.before);
    pair.after = led_by_default_choice(*pair.after);
  }
  std::ranges::stable_sort(pairs, {}, &OpPair::index);
  std::ranges::move(pairs, std::back_inserter(runs.pairs));
}

void pair_gpus(const GpuResult& before, const GpuResult& after, PairedRuns& runs) {
  std::multimap<std::string, const ScenarioResult*> unmatched;
  for (const ScenarioResult& result : after.scenarios) unmatched.emplace(result.scenario.name, &result);
  for (const ScenarioResult& result : before.scenarios) {
    const auto [match, none] = unmatched.equal_range(result.scenario.name);
    if (match == none) {
      pair_scenarios(result, {}, runs);
    } else {
      pair_scenarios(result, *match->second, runs);
      unmatched.erase(match);
    }
  }
  for (const auto& [name, result] : unmatched) pair_scenarios({}, *result, runs);
}

const GpuResult& counterpart_of(const GpuResult& later, const RunResult& before) {
  const Gpu card = later.environment.gpu.value_or(Gpu{});
  return *std::ranges::max_element(before.gpus, {}, [&](const GpuResult& earlier) {
    const Gpu other = earlier.environment.gpu.value_or(Gpu{});
    return std::tuple(other.uuid == card.uuid, other.name == card.name, other.index == card.index);
  });
}

}  // namespace

ComparedSide side_of(const RunResult& run, const GpuResult& gpu) {
  ComparedSide side{.host = run.host,
                    .seed = run.seed,
                    .not_run = run.not_run,
                    .environment = gpu.environment,
                    .driver_state = run.driver_state,
                    .expected_gpus = run.expected_gpus,
                    .tested_gpus = std::ssize(run.gpus),
                    .complete = run.complete};
  side.environment.gpu_count = run.gpu_count;
  return side;
}

std::vector<PairedRuns> pair_runs(const RunResult& before, const RunResult& after) {
  std::vector<PairedRuns> all;
  for (const GpuResult& later : after.gpus) {
    const GpuResult& earlier = counterpart_of(later, before);
    all.push_back({.before = side_of(before, earlier), .after = side_of(after, later), .complete = true});
    pair_gpus(earlier, later, all.back());
  }
  return all;
}

}  // namespace gpurepro::inline diagnosis
