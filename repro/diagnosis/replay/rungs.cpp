#include "diagnosis/replay/rungs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "diagnosis/shortage.h"
#include "results/run_result.h"
#include "scenario/description.h"
#include "text/quantities.h"

namespace gpurepro::inline diagnosis {
namespace {

constexpr size_t most_ops_listed = 4;
constexpr size_t most_names_listed = 5;

RungState state_after(Outcome outcome) {
  if (outcome == Outcome::skipped) return RungState::skipped;
  if (outcome == Outcome::pass) return RungState::passed;
  return outcome <= Outcome::inconclusive ? RungState::inconclusive : RungState::failed;
}

void note_on(Rung& rung, Outcome outcome, std::string finding) {
  const RungState state = state_after(outcome);
  if (rung.state == RungState::not_reached || state == RungState::failed) {
    rung.state = state;
  } else if (rung.state != RungState::failed && rung.state != state) {
    rung.state = RungState::inconclusive;  // partly passed, partly not tried
  }
  rung.findings.push_back(std::move(finding));
}

Rung driver_rung(const Ladder& ladder) {
  Rung rung{1, "driver"};
  if (!ladder.driver) {
    note_on(rung, ladder.survey.state == DriverState::broken ? Outcome::call_failed : Outcome::skipped,
            ladder.survey.reason);
    return rung;
  }
  const Gpu& gpu = *ladder.environment.gpu;
  const size_t gpus = ladder.survey.gpus.size();
  const std::string which = gpus > 1 ? fmt::format(" (GPU {} of {})", gpu.index, gpus) : "";
  const std::string machine = fmt::format("{}{}, driver {}", gpu.name, which,
                                          ladder.environment.driver->version.value_or("of unknown version"));
  const DriverCheck& check =
      ladder.driver_recheck && ladder.driver_recheck->failure ? *ladder.driver_recheck : *ladder.driver;
  if (check.failure) {
    note_on(rung, check.failure->outcome, machine + ": " + describe(*check.failure));
  } else {
    note_on(rung, Outcome::pass,
            machine + (check.kernels_ran ? ": copies and our own kernel verify" : ": copies verify"));
  }
  if (const int64_t errors = gpu.sensors.ecc_uncorrected.value_or(0); errors > 0) {
    note_on(rung, Outcome::wrong_result, counted(errors, "uncorrected ECC error"));
  }
  if (gpu.sensors.memory_repair_failed)
    note_on(rung, Outcome::wrong_result, "remapping a bad memory row failed");
  if (const auto job = visible_job(gpu)) {
    rung.findings.push_back(*job +
                            (gpu.free_bytes ? ", with " + format_bytes(*gpu.free_bytes) + " free" : ""));
  }
  for (const Gpu& other : ladder.survey.gpus) {
    const int64_t errors = other.sensors.ecc_uncorrected.value_or(0);
    if (errors == 0 || other.index == gpu.index) continue;
    rung.findings.push_back(fmt::format("GPU {0} has {1}; `--device {0}` tests that one", other.index,
                                        counted(errors, "uncorrected ECC error")));
  }
  if (const auto& reason = ladder.environment.host_reference) {
    rung.findings.push_back("the host computes the references, on a sample of large outputs, since " +
                            *reason);
  }
  return rung;
}

Rung stack_rung(const Ladder& ladder) {
  Rung rung{2, "libraries"};
  if (!ladder.stack) {
    if (!ladder.ops.empty()) note_on(rung, Outcome::skipped, "an allocation needs none");
    return rung;
  }
  std::vector<std::string> loaded;
  if (ladder.environment.cudnn) loaded.push_back("cuDNN " + ladder.environment.cudnn->version);
  if (ladder.environment.cublas) loaded.push_back("cuBLAS " + ladder.environment.cublas->version);
  const MaybeFailure& failure = ladder.stack->failure;
  const Outcome failed = ladder.interrupted ? Outcome::skipped : Outcome::call_failed;
  note_on(rung, failure ? failed : Outcome::pass,
          fmt::format("{}{}{}", fmt::join(loaded, ", "), loaded.empty() ? "" : ": ",
                      failure ? describe(*failure) : "handles created"));
  if (const auto& origin = ladder.environment.stack_chosen_as) rung.findings.push_back("from " + *origin);
  for (const std::string& mixed : ladder.environment.mixed_installs)
    note_on(rung, Outcome::inconclusive, mixed);
  return rung;
}

std::string_view label_of(Outcome outcome) {
  static const std::map<Outcome, std::string_view> labels = {{Outcome::pass, "verified"},
                                                             {Outcome::unverified, "ran, not verified"},
                                                             {Outcome::out_of_memory, "no room"}};
  return labels.contains(outcome) ? labels.at(outcome) : name_of(outcome);
}

// "verified: 0, 1, 3; no room: fft, winograd_nonfused (301.50 MiB)"
std::string attempts_in_words(const std::vector<AttemptResult>& attempts) {
  if (attempts.size() == 1) return attempts[0].failure ? describe(*attempts[0].failure) : "verified";
  std::map<Outcome, std::vector<std::string>> groups;
  for (const AttemptResult& attempt : attempts) {
    const auto& bytes = attempt.algorithm.workspace_bytes;
    const bool sized = attempt.outcome() == Outcome::out_of_memory && bytes;
    groups[attempt.outcome()].push_back(attempt.algorithm.name +
                                        (sized ? " (" + format_bytes(*bytes) + ")" : ""));
  }
  std::vector<std::string> parts;
  parts.reserve(groups.size());
  for (const auto& [outcome, algorithms] : groups) {
    parts.push_back(fmt::format("{}: {}", label_of(outcome),
                                algorithms.size() > most_names_listed
                                    ? counted(std::ssize(algorithms), "algorithm")
                                    : fmt::format("{}", fmt::join(algorithms, ", "))));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

// In a long scenario, the operations that pass share one line.
void note_trials(Rung& rung, const Ladder& ladder, std::vector<AttemptResult> OpTrial::* attempts) {
  int64_t unlisted = 0;
  for (size_t index = 0; index < ladder.ops.size(); ++index) {
    const OpTrial& trial = ladder.ops[index];
    const std::string label =
        ladder.ops.size() == 1 ? "" : fmt::format("op {} ({}) ", index, trial.op.problem->kind());
    if (trial.failure && attempts == &OpTrial::ample)
      note_on(rung, trial.failure->outcome, label + describe(*trial.failure));
    if ((trial.*attempts).empty()) continue;
    const Outcome outcome = summarize_attempts(trial.op, trial.*attempts).outcome;
    if (outcome == Outcome::pass && ladder.ops.size() > most_ops_listed) {
      ++unlisted;
    } else {
      note_on(rung, outcome, label + attempts_in_words(trial.*attempts));
    }
  }
  if (unlisted > 0) note_on(rung, Outcome::pass, counted(unlisted, "operation") + " verified");
}

Rung limits_rung(const Scenario& scenario, const Ladder& ladder) {
  Rung rung{4, "limits"};
  for (const MultiprocessorGrant& grant : ladder.environment.multiprocessor_limits)
    rung.findings.push_back(describe(grant));
  note_trials(rung, ladder, &OpTrial::confined);
  const auto confined = std::ssize(rung.findings);
  note_trials(rung, ladder, &OpTrial::limited);
  if (std::ssize(rung.findings) > confined) {
    rung.findings.insert(rung.findings.begin() + confined, "under the limits: " + describe(scenario.memory));
  } else if (ladder.limits_skipped) {
    note_on(rung, Outcome::skipped, *ladder.limits_skipped);
  } else if (!ladder.ops.empty() && !scenario.memory.any() && rung.state == RungState::not_reached) {
    note_on(rung, Outcome::skipped, "the scenario has no memory limits");
  }
  return rung;
}

Rung policy_rung(const Ladder& ladder) {
  Rung rung{5, "policy"};
  int64_t unlisted = 0;
  for (const OpTrial& trial : ladder.ops) {
    if (!trial.policy) continue;
    if (trial.policy->outcome == Outcome::pass && ladder.ops.size() > most_ops_listed) {
      ++unlisted;
      continue;
    }
    note_on(rung, trial.policy->outcome,
            fmt::format("{}: {}", name_of(trial.policy->policy), fmt::join(trial.policy->steps, "; ")));
    if (const auto& mended = trial.mended_policy) {
      rung.findings.push_back(fmt::format(
          "with the fix ({}): {}", name_of(mended->policy),
          fmt::join(std::span(mended->steps).last(std::min<size_t>(2, mended->steps.size())), "; ")));
    }
  }
  if (unlisted > 0)
    note_on(rung, Outcome::pass, fmt::format("the choice for {} verified", counted(unlisted, "operation")));
  const auto chooses = [](const OpTrial& trial) {
    return trial.op.policy() != Policy::all && trial.op.problem->family().has_policies;
  };
  const auto left_out = std::ranges::count_if(
      ladder.ops, [&](const OpTrial& trial) { return chooses(trial) && !trial.policy; });
  if (!rung.findings.empty() && left_out > 0) {
    note_on(rung, Outcome::skipped,
            fmt::format("not followed for {} that did not get this far", counted(left_out, "operation")));
  }
  if (rung.findings.empty() && !ladder.ops.empty()) {
    if (std::ranges::none_of(ladder.ops, chooses)) {
      note_on(rung, Outcome::skipped, "no framework has a choice of algorithm to make here");
    } else if (ladder.limits_skipped) {
      note_on(rung, Outcome::skipped, "it needs the limits");
    }
  }
  return rung;
}

}  // namespace

std::vector<Rung> summarize_rungs(const Scenario& scenario, const Ladder& ladder) {
  Rung operations{3, "operations"};
  note_trials(operations, ladder, &OpTrial::ample);
  if (scenario.ops.empty()) note_on(operations, Outcome::skipped, "the log gives no operation's sizes");
  return {driver_rung(ladder), stack_rung(ladder), operations, limits_rung(scenario, ladder),
          policy_rung(ladder)};
}

}  // namespace gpurepro::inline diagnosis
