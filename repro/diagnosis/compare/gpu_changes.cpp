#include "diagnosis/compare/gpu_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "diagnosis/compare/op_changes.h"
#include "diagnosis/shortage.h"
#include "results/attempts.h"
#include "results/memory_fault.h"

namespace gpurepro::inline diagnosis {
namespace {

bool was_tried(const std::optional<OpResult>& side) { return side && side->outcome != Outcome::skipped; }
bool has_passed(const std::optional<OpResult>& side) { return side && side->outcome == Outcome::pass; }

// The later side is at fault on what the earlier one never tried, so nothing excuses it.
bool is_unexcused_fault(const OpPair& pair) {
  return !was_tried(pair.before) && pair.after && shows_fault(*pair.after) && !pair.failure_expected;
}

void add_unexcused_fault(OpPair pair, const PairedRuns& runs, Comparison& result) {
  pair.before = OpResult{.op = pair.after->op};
  for (Change& change : changes_in(pair, runs, result.thresholds)) {
    change.summary += "; it was not tested before";
    result.findings.push_back(std::move(change));
  }
}

ComparedOp row_of(const OpPair& pair, const PairedRuns& runs, const Thresholds& thresholds) {
  const Op& op = (pair.after ? pair.after : pair.before)->op;
  ComparedOp row{.scenario = pair.scenario, .op = pair.index, .operation = title_of(op), .count = op.count};
  if (pair.before)
    std::tie(row.before, row.chosen_before) = std::tie(pair.before->outcome, pair.before->chosen);
  if (pair.after) std::tie(row.after, row.chosen_after) = std::tie(pair.after->outcome, pair.after->chosen);
  if (!pair.before || !pair.after) return row;
  const std::vector<Counterparts> all = counterparts(pair, runs);
  if (!all.empty() && all.front().chosen) row.time = timing_of(all.front(), pair, thresholds);
  return row;
}

// One finding for all of a scenario's operations that went untested for one reason.
void add_untested(const PairedRuns& runs, std::vector<Change>& findings) {
  std::map<std::pair<std::string, std::string>, std::vector<const OpPair*>> groups;
  for (const OpPair& pair : runs.pairs) {
    if (!has_passed(pair.before) || was_tried(pair.after)) continue;
    const bool explained = pair.after && pair.after->failure;
    groups[{pair.scenario, explained ? describe(*pair.after->failure)
                                     : runs.after.not_run.value_or("the later run does not have it")}]
        .push_back(&pair);
  }
  for (const auto& [key, pairs] : groups) {
    const OpPair& first = *pairs.front();
    const bool alone = pairs.size() == 1;
    findings.push_back({.kind = ChangeKind::untested,
                        .regression = true,
                        .scenario = first.scenario,
                        .op = alone ? std::optional(first.index) : std::nullopt,
                        .operation = title_of(first.before->op) +
                                     (alone ? "" : fmt::format(", and {} more", pairs.size() - 1)),
                        .summary = "passed before, and is untested now: " + key.second,
                        .command = command_for(first.before->command, "", runs.after)});
  }
}

// Many small slowdowns can add up to one that no operation shows alone.
void add_total(const PairedRuns& runs, Comparison& result) {
  std::vector<WeightedChange> parts;
  const OpPair* costliest = nullptr;
  double cost = 0;
  for (size_t index = 0; index < result.ops.size(); ++index) {
    const ComparedOp& row = result.ops[index];
    if (!row.time) continue;
    parts.push_back({*row.time, row.count});
    const double added_us = static_cast<double>(row.count) * (row.time->after_us - row.time->before_us);
    if (added_us > cost) std::tie(costliest, cost) = std::pair(&runs.pairs[index], added_us);
  }
  if (parts.empty()) return;
  const Thresholds& thresholds = result.thresholds;
  result.total = parts.size() == 1 ? total_timing(parts, {thresholds.time, thresholds.least_us})
                                   : total_timing(parts, {thresholds.total_time, thresholds.least_us});
  const bool explained = std::ranges::any_of(result.findings, [](const Change& change) {
    return change.kind == ChangeKind::slower && change.regression;
  });
  if (result.total->speed != Speed::slower || explained || costliest == nullptr) return;
  result.findings.push_back(
      {.kind = ChangeKind::slower,
       .regression = true,
       .operation = fmt::format("the total of {}", counted(std::ssize(parts), "operation")),
       .summary =
           fmt::format("{}; {} adds the most", describe(*result.total), title_of(costliest->after->op)),
       .command = command_for(costliest->after->command, "", runs.after)});
}

void list_one_sided(const PairedRuns& runs, Comparison& result) {
  if (runs.before.not_run || runs.after.not_run) return;
  std::set<std::string> before;
  std::set<std::string> after;
  for (const OpPair& pair : runs.pairs) {
    if (pair.before) before.insert(pair.scenario);
    if (pair.after) after.insert(pair.scenario);
  }
  std::ranges::set_difference(before, after, std::back_inserter(result.only_before));
  std::ranges::set_difference(after, before, std::back_inserter(result.only_after));
}

void warn_of_machines(const PairedRuns& runs, std::vector<std::string>& warnings) {
  const Environment& before = runs.before.environment;
  const Environment& after = runs.after.environment;
  if (before.gpu && after.gpu && before.gpu->name != after.gpu->name) {
    warnings.push_back(fmt::format(
        "The GPUs differ: {} before, {} after. Times and algorithms differ for that reason alone.",
        before.gpu->name, after.gpu->name));
  } else if (before.gpu && after.gpu && before.gpu->uuid != after.gpu->uuid) {
    warnings.emplace_back(
        "The GPUs differ: they are two cards of one model, whose times can be a few percent apart.");
  }
  if (runs.before.seed != runs.after.seed) warnings.emplace_back("The seeds differ, and so do the inputs.");
  for (const auto& [word, side] : {std::pair("Before", &before), std::pair("After", &after)}) {
    for (const std::string& mix : side->mixed_installs) warnings.push_back(fmt::format("{}: {}", word, mix));
    const auto job = side->gpu ? visible_job(*side->gpu) : std::nullopt;
    if (job) warnings.push_back(fmt::format("{}: {}, which disturbs timings.", word, *job));
  }
}

// Every algorithm was verified before, and now only a chosen one was asked for.
int64_t narrowed_ops(const PairedRuns& runs) {
  return std::ranges::count_if(runs.pairs, [](const OpPair& pair) {
    return has_passed(pair.before) && has_passed(pair.after) && asks_for_every_algorithm(pair.before->op) &&
           !asks_for_every_algorithm(pair.after->op) &&
           pair.before->attempts.size() > pair.after->attempts.size();
  });
}

// The earlier library had no such call, so a pass of the later one leaves nothing open.
bool is_new_ability(const OpPair& pair) {
  if (!pair.before || !pair.before->failure || !has_passed(pair.after)) return false;
  const Stage stage = pair.before->failure->stage;
  return stage == Stage::describe || stage == Stage::plan;
}

bool was_timed(const std::optional<OpResult>& side) {
  return side &&
         std::ranges::any_of(side->attempts, [](const AttemptResult& one) { return one.timing.has_value(); });
}

void add_gaps(const PairedRuns& runs, Comparison& result) {
  const auto no_longer_timed = std::ranges::count_if(runs.pairs, [](const OpPair& pair) {
    return was_timed(pair.before) && has_passed(pair.after) && !was_timed(pair.after);
  });
  if (no_longer_timed > 0)
    result.gaps.push_back(counted(no_longer_timed, "operation was", "operations were") +
                          " timed before, and not now");
  std::map<std::string, int64_t> reasons;
  for (const OpPair& pair : runs.pairs) {
    const auto open = pair.after && !pair.failure_expected ? why_untested(*pair.after) : std::nullopt;
    if (open) {
      ++reasons["not verified on the later side: " + *open];
    } else if (!was_tried(pair.before) && !is_new_ability(pair)) {
      ++reasons[pair.after ? "tested only on the later side" : "tested on neither side"];
    } else if (!pair.after) {
      ++reasons["tested only on the earlier side"];
    }
  }
  if (const int64_t narrowed = narrowed_ops(runs))
    reasons["tried with fewer algorithms than before"] = narrowed;
  const std::optional<TimingChange>& total = result.total;
  if (total && total->speed == Speed::too_noisy && total->ratio() > 1 + result.thresholds.time)
    result.gaps.emplace_back("the total time looks slower, and is too noisy to tell");
  for (const auto& [reason, count] : reasons)
    result.gaps.push_back(fmt::format("{} {}", counted(count, "operation was", "operations were"), reason));
}

void warn_of_timings(const PairedRuns& runs, Comparison& result) {
  int64_t untimed = 0;
  int64_t noisy = 0;
  for (size_t index = 0; index < runs.pairs.size(); ++index) {
    const OpPair& pair = runs.pairs[index];
    const auto& time = result.ops[index].time;
    const bool timeable = pair.after && pair.after->op.library() != CalledLibrary::none;
    if (has_passed(pair.after) && timeable && !time) ++untimed;
    if (time && time->speed == Speed::too_noisy) ++noisy;
  }
  const auto warn = [&](int64_t count, std::string_view what) {
    if (count > 0) result.warnings.push_back(fmt::format("{}: {}.", what, counted(count, "operation")));
  };
  warn(untimed, "Not timed in one way on both sides");
  warn(noisy, "Too noisy to judge the time");
  const bool slower = std::ranges::count(result.findings, ChangeKind::slower, &Change::kind) > 0;
  if (slower && !runs.live) {
    result.warnings.emplace_back(
        "Saved runs cannot be measured again. Confirm a slowdown with its command, on an idle GPU.");
  }
}

std::string why_nothing_compared(const PairedRuns& runs) {
  for (const ComparedSide* side : {&runs.after, &runs.before}) {
    if (side->not_run) return *side->not_run;
  }
  for (const OpPair& pair : runs.pairs) {
    if (pair.before && pair.before->failure) return "before, " + describe(*pair.before->failure);
    if (pair.after && pair.after->failure) return "after, " + describe(*pair.after->failure);
  }
  return "no operation ran on both sides";
}

void add_memory_fault(const PairedRuns& runs, Comparison& result) {
  const auto fault = memory_fault(runs.after.environment);
  if (!fault) return;
  result.findings.push_back({.kind = ChangeKind::machine_fault,
                             .regression = !runs.live && !memory_fault(runs.before.environment),
                             .operation = "GPU memory",
                             .summary = *fault,
                             .command = command_for("gpurepro doctor", "", runs.after)});
}

}  // namespace

Comparison changes_on_gpu(const PairedRuns& runs, const Thresholds& thresholds) {
  Comparison result{.complete = runs.complete,
                    .before = runs.before,
                    .after = runs.after,
                    .thresholds = thresholds,
                    .warnings = runs.warnings};
  for (const OpPair& pair : runs.pairs) {
    result.ops.push_back(row_of(pair, runs, thresholds));
    if (is_unexcused_fault(pair)) add_unexcused_fault(pair, runs, result);
    if (!was_tried(pair.before) || !was_tried(pair.after)) continue;
    const auto verified = [](const OpResult& side) { return side.outcome == Outcome::pass || side.chosen; };
    const bool as_expected =
        pair.failure_expected && pair.after->failure && pair.after->failure->stage > Stage::load;
    if (verified(*pair.before) || verified(*pair.after) || as_expected) ++result.compared;
    std::ranges::move(changes_in(pair, runs, thresholds), std::back_inserter(result.findings));
  }
  add_untested(runs, result.findings);
  add_total(runs, result);
  add_memory_fault(runs, result);
  list_one_sided(runs, result);
  result.gpus = result.compared > 0 ? 1 : 0;
  if (result.compared == 0) {
    result.gaps.push_back(why_nothing_compared(runs));
  } else {
    add_gaps(runs, result);
  }
  warn_of_machines(runs, result.warnings);
  warn_of_timings(runs, result);
  return result;
}

}  // namespace gpurepro::inline diagnosis
