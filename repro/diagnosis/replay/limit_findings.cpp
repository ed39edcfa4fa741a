// Rungs 4 and 5: what fails only under the scenario's memory limits, or by a framework's choice.
#include <fmt/format.h>

#include <algorithm>

#include "attempt/replay_line.h"
#include "diagnosis/replay/trial_reader.h"
#include "diagnosis/shortage.h"
#include "results/attempts.h"
#include "scenario/description.h"

namespace gpurepro::inline diagnosis {
namespace {

using enum FailureKind;

class LimitedTrial : TrialReader {
 public:
  explicit LimitedTrial(const TrialReader& reader) : TrialReader(reader) {}

  std::optional<ReplayFinding> under_limits() const {
    // What fails with ample memory too says nothing about the limits.
    const auto attempts = apart_from(trial.confined.empty() ? trial.ample : trial.confined, trial.limited);
    const AttemptResult* attempt = deciding_attempt(attempts);
    if (attempt == nullptr || attempt->outcome() <= Outcome::inconclusive) return std::nullopt;
    return limited_call(*attempt, 4);
  }

  std::optional<ReplayFinding> with_policy() const {
    if (!trial.policy || trial.policy->outcome <= Outcome::inconclusive) return std::nullopt;
    const auto& call = trial.policy->last_call;
    if (!call) return is_fault(trial.policy->outcome) ? std::nullopt : policy_gives_up();
    if (finding_with_ample_memory(*this) || finding_on_fewer_multiprocessors(*this) || under_limits())
      return std::nullopt;
    return limited_call(*call, 5);
  }

 private:
  // A call that verified with ample memory has failed under the scenario's limits.
  ReplayFinding limited_call(const AttemptResult& attempt, int rung) const {
    const Failure& failure = *attempt.failure;
    const std::string limits = describe(scenario.memory);
    ReplayFinding finding{.explains = {out_of_memory, no_algorithm, launch},
                          .status = failure.status,
                          .op = index,
                          .from_limits = true};
    const bool another_runs = std::ranges::any_of(trial.limited, ran_cleanly, &AttemptResult::outcome);
    const std::string call =
        another_runs ? fmt::format("algorithm {} for {}", attempt.algorithm.name, subject) : subject;
    const bool starves = failure.outcome != Outcome::out_of_memory || failure.stage == Stage::handle ||
                         failure.stage == Stage::launch;
    if (starves && !starved_by_limits(attempt)) {
      finding.verdict = undecided(fmt::format("With {}, {} {}, which a shortage alone does not explain.",
                                              limits, call, what_it_does(failure)),
                                  rung, failure, "");
      finding.explains = symptoms_of(failure.outcome);
      return finding;
    }
    // Where another algorithm runs, a framework may get by.
    finding.verdict = replay_verdict(Layer::memory, another_runs ? Confidence::likely : Confidence::proven,
                                     shortage_summary(failure, starves, call), rung, describe(failure), {});
    finding.verdict.ruled_out = {Layer::driver, Layer::library};
    if (starves) {
      finding.explains.push_back(handle);
      finding.verdict.next_steps = {
          fmt::format("Leave more memory outside the framework's pool; `{}` finds how much.",
                      without_flags(sweep_line("memory"), {"--free"}))};
    } else if (trial.op.library() == CalledLibrary::none) {
      finding.verdict.next_steps = {"Use a smaller batch, or free memory."};
    } else {
      finding.verdict.next_steps = {
          fmt::format("Use a smaller batch, or free memory; `{}` finds the largest that fits.",
                      without_flags(sweep_line("batch"), {"--op"}))};
    }
    return finding;
  }

  std::optional<ReplayFinding> policy_gives_up() const {
    const auto fitting = passing_algorithms(trial.limited.empty() ? trial.ample : trial.limited);
    if (fitting.empty()) return std::nullopt;
    const std::string_view policy = name_of(trial.policy->policy);
    Verdict verdict =
        replay_verdict(Layer::framework, Confidence::likely,
                       fmt::format("The {} policy gives up on {} although {} {} fit and verif{}.", policy,
                                   subject, fitting.size() == 1 ? "algorithm" : "algorithms",
                                   fmt::join(fitting, ", "), fitting.size() == 1 ? "ies" : "y"),
                       5,
                       fmt::format("the policy gives up while {} would run",
                                   counted(std::ssize(fitting), "verified algorithm")),
                       {});
    verdict.assumptions = {"A policy is our model of the framework's source, not the framework itself."};
    if (trial.mended_policy && trial.mended_policy->outcome == Outcome::pass) {
      verdict.evidence.push_back({.text = "the fixed policy succeeds under the same limits", .rung = 5});
      verdict.next_steps.emplace_back("Upgrade TensorFlow: 1.12 has the fix, and probably 1.11.");
    }
    if (const auto scratch = scenario.memory.scratch_available; scratch && policy.starts_with("tensorflow")) {
      verdict.next_steps.push_back(fmt::format(
          "Cap the workspace below what is refused: `TF_CUDNN_WORKSPACE_LIMIT_IN_MB={}`.", *scratch / MiB));
    }
    return ReplayFinding{verdict, {launch, no_algorithm}, "", index};
  }

  // A sweep chooses its own algorithms and limits, and takes no flags for these.
  std::string sweep_line(const std::string& kind) const {
    return without_flags(line("sweep " + kind),
                         {"--policy", "--guard", "--free-before-handles", "--scratch-available"});
  }

  // A starved library may fail in any way, but not in silence.
  bool starved_by_limits(const AttemptResult& attempt) const {
    const MemoryLimits& memory = scenario.memory;
    const Stage stage = attempt.failure->stage;
    const auto free = tightest({memory.free, memory.free_before_handles});
    if (!free || stage < Stage::handle || attempt.outcome() >= Outcome::wrong_result) return false;
    return *free - (memory.pooled ? 0 : bytes_needed(trial.op, attempt.algorithm)) < cold_start_bytes;
  }

  std::string shortage_summary(const Failure& failure, bool starves, const std::string& call) const {
    const std::string limits = describe(scenario.memory);
    if (starves) {
      return fmt::format(
          "{} starves with {}: it {}, under a status that may not say so. With ample memory the same call "
          "verifies.",
          library, limits,
          failure.stage == Stage::handle ? "cannot create its handle" : "cannot run " + call);
    }
    if (failure.stage == Stage::allocate || call != subject)
      return fmt::format("With {}, {} does not fit. With ample memory it verifies.", limits, call);
    return fmt::format("With {}, no algorithm for {} fits. With ample memory it verifies.", limits, call);
  }
};

}  // namespace

std::optional<ReplayFinding> finding_under_limits(const TrialReader& reader) {
  return LimitedTrial(reader).under_limits();
}

std::optional<ReplayFinding> finding_with_policy(const TrialReader& reader) {
  return LimitedTrial(reader).with_policy();
}

}  // namespace gpurepro::inline diagnosis
