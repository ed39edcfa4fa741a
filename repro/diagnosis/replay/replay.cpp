#include "diagnosis/replay/replay.h"

#include <fmt/format.h>

#include <algorithm>

#include "attempt/replay_line.h"
#include "diagnosis/defects/replayed_defects.h"
#include "diagnosis/log/suspect_calls.h"
#include "diagnosis/replay/findings.h"
#include "diagnosis/replay/match.h"
#include "diagnosis/replay/rungs.h"
#include "results/attempts.h"

namespace gpurepro::inline diagnosis {
namespace {

std::vector<ReplayFinding> all_findings(const Scenario& scenario, const Ladder& ladder) {
  std::vector<ReplayFinding> findings = findings_of_machine(ladder);
  std::ranges::move(findings_of_operations(scenario, ladder), std::back_inserter(findings));
  return findings;
}

Replay record_of(const Scenario& scenario, const Ladder& ladder) {
  Replay replay{.interrupted = ladder.interrupted};
  const bool declined_to_start =
      ladder.driver && ladder.driver->failure && ladder.driver->failure->outcome == Outcome::skipped;
  replay.ran = ladder.survey.state >= DriverState::broken && !declined_to_start;
  if (!replay.ran) {
    replay.reason = declined_to_start ? ladder.driver->failure->detail : ladder.survey.reason;
    return replay;
  }
  replay.ladder = summarize_rungs(scenario, ladder);
  replay.gpu_match = match_gpu(scenario.origin, ladder.environment);
  replay.stack_match = match_stack(scenario, ladder.environment);
  replay.environment = ladder.environment;
  replay.ops = ladder.ops;
  for (const OpTrial& trial : ladder.ops) {
    for (const auto* attempts : {&trial.ample, &trial.confined, &trial.limited}) {
      for (const AttemptResult& attempt : *attempts) replay.launches += attempt.launches;
    }
  }
  return replay;
}

bool ran_as_mps_client(const Environment& environment) {
  const auto is_by_mps = [](const MultiprocessorGrant& grant) {
    return std::ranges::count(grant.means, LimitMeans::mps) > 0;
  };
  return (environment.gpu && environment.gpu->mps) ||
         std::ranges::any_of(environment.multiprocessor_limits, is_by_mps);
}

// What kept the ladder from being climbed to its end, if anything did.
std::optional<std::string> gap_in(const Scenario& scenario, const Ladder& ladder) {
  if (ladder.interrupted) return "it was interrupted";
  if (ladder.limits_skipped) return ladder.limits_skipped;
  if (ladder.ops.size() < scenario.ops.size()) return "the operations were not reached";
  for (const OpTrial& trial : ladder.ops) {
    if (trial.failure) return describe(*trial.failure);
    for (const auto* attempts : {&trial.ample, &trial.confined, &trial.limited}) {
      const AttemptResult* deciding = deciding_attempt(*attempts);
      if (deciding == nullptr) continue;
      const auto passed = std::ranges::count(*attempts, Outcome::pass, &AttemptResult::outcome);
      const bool is_open =
          deciding->outcome() == Outcome::unverified || deciding->outcome() == Outcome::inconclusive;
      if (passed == 0 || is_open) return describe(*deciding->failure);
    }
    const auto& policy = trial.policy;
    if (policy && policy->outcome != Outcome::pass && policy->outcome != Outcome::policy_gives_up)
      return fmt::format("{}: {}", name_of(policy->policy), policy->steps.back());
  }
  if (scenario.origin.mps_percentage && !ran_as_mps_client(ladder.environment))
    return "the job had a share of an MPS server, which no other limit stands in for, and none runs here";
  return std::nullopt;
}

bool lacks_reference(const Ladder& ladder) {
  return std::ranges::any_of(ladder.ops, [](const OpTrial& trial) {
    return std::ranges::count(trial.ample, Outcome::unverified, &AttemptResult::outcome) > 0;
  });
}

std::string stress_advice(const Scenario& scenario, const Ladder& ladder) {
  return fmt::format("A rare fault needs volume: `{} --duration 10m`.",
                     placed(line_for("stress", scenario), placement_of(ladder.environment, ladder.seed)));
}

bool assumes(const Scenario& scenario, std::string_view prefix) {
  return std::ranges::any_of(scenario.assumed,
                             [&](const std::string& field) { return field.starts_with(prefix); });
}

void add_new(auto& list, const auto& more) {
  for (const auto& item : more) {
    if (std::ranges::count(list, item) == 0) list.push_back(item);
  }
}

// Weighs what the ladder found against what the log said.
class Weighing {
 public:
  Weighing(const Scenario& scenario, const Ladder& ladder, Verdict from_log, bool on_another_card)
      : scenario_(scenario),
        ladder_(ladder),
        replay_(record_of(scenario, ladder)),
        verdict_(std::move(from_log)),
        on_another_card_(on_another_card) {}

  ReplayedVerdict conclude() {
    if (!replay_.ran) return {replay_, verdict_};
    bool explained = false;
    for (const ReplayFinding& finding : all_findings(scenario_, ladder_)) {
      if (!explained && fits(finding)) {
        adopt(finding);
        explained = true;
      } else if (finding.op && verdict_.reported_by_driver && !on_another_card_ &&
                 finding.verdict.layer != Layer::memory) {
        verdict_.evidence.push_back({.text = "the call fails here too, as it may on such a card: " +
                                             finding.verdict.evidence.front().text,
                                     .rung = 3});
        explained = true;
      } else if (finding.op && finding.verdict.layer == Layer::memory) {
        // Our own limits, or a smaller GPU than the job's, are nothing wrong with this machine.
        verdict_.evidence.push_back({.text = finding.verdict.summary, .rung = finding.from_limits ? 4 : 3});
        explained = explained || finding.from_limits;
      } else {
        replay_.machine_faults.push_back(finding.verdict);
      }
    }
    if (!explained) note_clean_replay();
    weigh_defects(ladder_, verdict_);
    return {replay_, verdict_};
  }

 private:
  bool same_machine() const { return replay_.gpu_match == Match::same && replay_.stack_match == Match::same; }

  // cuDNN 9 refines a status by lengthening its name, and a library reports a GPU fault as EXECUTION_FAILED.
  bool same_status(const ReplayFinding& finding) const {
    const std::string logged = scenario_.origin.status.value_or("");
    // Each program has its own words for a kernel's fault, and the core dump has no status at all.
    if (scenario_.origin.failure == FailureKind::device_fault && finding.op &&
        contains_any(finding.status, {"ILLEGAL_", "MISALIGNED_ADDRESS", "LAUNCH_FAILED", "EXECUTION_FAILED"}))
      return true;
    if (logged.empty() || finding.status.empty()) return false;
    return logged.starts_with(finding.status) || finding.status.starts_with(logged) ||
           (contains(logged, "EXECUTION_FAILED") && finding.op && finding.status.starts_with("CUDA_ERROR"));
  }

  bool fits(const ReplayFinding& finding) const {
    const Origin& origin = scenario_.origin;
    if (!origin.failure || !could_be_logged_as(finding, *origin.failure)) return false;
    if (finding.op && scenario_.ops.at(*finding.op).role == Role::bystander) return false;
    const bool of_the_card = finding.verdict.layer == Layer::hardware;
    if (of_the_card ? on_another_card_ : verdict_.reported_by_driver) return false;
    // The state of this machine says nothing about a job that ran on another.
    const bool about_machine =
        !finding.op || of_the_card || (finding.verdict.layer == Layer::memory && !finding.from_limits);
    if (about_machine && (replay_.gpu_match == Match::different ||
                          match_driver(origin, ladder_.environment) == Match::different))
      return false;
    // A limit that we guessed proves only that the guess would do it.
    if (finding.from_limits && assumes(scenario_, "memory")) return false;
    if (origin.status && !finding.status.empty() && !same_status(finding) && !finding.from_limits)
      return false;
    if (finding.verdict.layer == verdict_.layer) return true;
    if (verdict_.confidence == Confidence::proven) return false;
    // To overturn a verdict, or to blame a machine that may not be the job's, the kind of failure is too
    // little.
    if (about_machine)
      return same_status(finding) || (replay_.gpu_match == Match::same && verdict_.layer == Layer::unknown);
    return same_status(finding) || verdict_.layer == Layer::unknown;
  }

  // Another card of the job's model may have errors of its own, and a call can go wrong in many ways.
  bool is_the_logs_own(const ReplayFinding& finding) const {
    const bool has_no_status = scenario_.origin.failure == FailureKind::wrong_result;
    return same_status(finding) || finding.from_limits || (finding.op && has_no_status);
  }

  void adopt(const ReplayFinding& finding) {
    const Verdict& found = finding.verdict;
    const bool faithful = same_machine() &&
                          !(finding.op && assumes(scenario_, fmt::format("op[{}]", *finding.op))) &&
                          !assumes(scenario_, "call.multiprocessors");
    const Confidence confidence = faithful && is_the_logs_own(finding)
                                      ? found.confidence
                                      : std::min(found.confidence, Confidence::likely);
    // The figures of a refused allocation are the log's; replaying them only illustrates.
    const bool log_decides =
        scenario_.origin.failure == FailureKind::out_of_memory && verdict_.layer == Layer::memory;
    if (found.layer == verdict_.layer && found.layer != Layer::unknown) {
      if (!log_decides) verdict_.confidence = std::max(verdict_.confidence, confidence);
      if (verdict_.next_steps.empty() || found.layer == Layer::library)
        add_new(verdict_.next_steps, found.next_steps);
    } else {
      verdict_ = {.layer = found.layer,
                  .confidence = confidence,
                  .summary = found.summary,
                  .evidence = verdict_.evidence,
                  .suspects = found.suspects,
                  .next_steps = found.next_steps};
    }
    if (!log_decides) verdict_.basis = Basis::replay;
    verdict_.evidence.insert(verdict_.evidence.end(), found.evidence.begin(), found.evidence.end());
    add_new(verdict_.assumptions, found.assumptions);
    if (faithful) add_new(verdict_.ruled_out, found.ruled_out);
    if ((!finding.op || found.layer == Layer::hardware) && !log_decides) {
      verdict_.assumptions.emplace_back("This is the machine that the job ran on, in the same state.");
    }
    if (!same_machine() && !log_decides) {
      verdict_.assumptions.push_back(fmt::format("The job's machine behaves like this one: {}.",
                                                 mismatch_in_words(scenario_.origin, replay_)));
    }
  }

  void note_clean_replay() {
    const auto failure = scenario_.origin.failure;
    if (replay_.launches == 0 || !failure || failure == FailureKind::out_of_memory) return;
    std::string text = "not reproduced in " + counted(replay_.launches, "launch", "launches");
    const auto gap = gap_in(scenario_, ladder_);
    const bool failed_op_replayed =
        std::ranges::any_of(scenario_.ops, [](const Op& op) { return op.role != Role::bystander; });
    if (gap) {
      text += ", but the replay is incomplete: " + *gap;
    } else if (!same_machine()) {
      text += ", which proves little: " + mismatch_in_words(scenario_.origin, replay_);
    } else if (holds_suspects(scenario_)) {
      text += ", which proves little: the call that failed may be none of these";
    } else if (assumes(scenario_, "op[") || !failed_op_replayed) {
      text += ", which proves little: the failing call's sizes are not all the log's";
    } else if (replay_.machine_faults.empty() && verdict_.confidence != Confidence::proven) {
      text += " with the log's sizes, GPU and libraries; if the job fails every time, that clears them";
      clear_stack();
    }
    verdict_.evidence.push_back({.text = text, .rung = 3});
    if (verdict_.layer == Layer::unknown) verdict_.next_steps.push_back(stress_advice(scenario_, ladder_));
  }

  void clear_stack() {
    std::vector<Layer> cleared = {Layer::library};
    if (match_driver(scenario_.origin, ladder_.environment) != Match::different)
      cleared.insert(cleared.begin(), Layer::driver);
    add_new(verdict_.ruled_out, cleared);
    if (std::ranges::count(cleared, verdict_.layer) > 0) {
      verdict_.summary =
          fmt::format("The log points at the {}, but the same call verifies here without the framework.",
                      name_of(verdict_.layer));
      verdict_.layer = Layer::unknown;
      verdict_.confidence = Confidence::unknown;
      verdict_.next_steps.clear();
    }
    if (verdict_.layer != Layer::unknown) return;
    verdict_.basis = Basis::replay;
    std::vector<Suspect> suspects = {
        {Layer::framework,
         "run the same operation in the framework: `gpurepro triage LOG --framework-python PATH`"},
        {Layer::application,
         "run the job with CUDA_LAUNCH_BLOCKING=1, or under compute-sanitizer, to find an earlier bad "
         "kernel"}};
    for (const Suspect& suspect : verdict_.suspects) {
      const bool listed = std::ranges::count(suspects, suspect.layer, &Suspect::layer) > 0;
      if (!listed && std::ranges::count(cleared, suspect.layer) == 0) suspects.push_back(suspect);
    }
    verdict_.suspects = std::move(suspects);
  }

  const Scenario& scenario_;
  const Ladder& ladder_;
  Replay replay_;
  Verdict verdict_;
  bool on_another_card_;
};

}  // namespace

ReplayedVerdict judge_replay(const Scenario& scenario, const Ladder& ladder) {
  ReplayedVerdict judged{record_of(scenario, ladder), {.basis = Basis::replay}};
  Verdict& verdict = judged.verdict;
  const std::vector<ReplayFinding> findings = all_findings(scenario, ladder);
  if (!findings.empty()) {
    verdict = findings.front().verdict;
    for (const ReplayFinding& other : std::span(findings).subspan(1)) {
      if (!other.op) judged.replay.machine_faults.push_back(other.verdict);
    }
  } else if (const auto gap = judged.replay.ran ? gap_in(scenario, ladder) : judged.replay.reason) {
    verdict.summary = fmt::format(
        "{}: {}.",
        judged.replay.ran ? "No fault showed, but the replay is incomplete" : "Nothing could be replayed",
        *gap);
    verdict.next_steps = {lacks_reference(ladder)
                              ? stress_advice(scenario, ladder)
                              : "Run the same command on an idle GPU of the job's model, with the job's "
                                "libraries as --stack."};
  } else {
    verdict.layer = Layer::none;
    verdict.confidence = Confidence::likely;
    verdict.summary = fmt::format("Not reproduced in {}: every result verified.",
                                  counted(judged.replay.launches, "launch", "launches"));
    verdict.next_steps = {stress_advice(scenario, ladder)};
  }
  weigh_defects(ladder, verdict);
  if (!scenario.assumed.empty())
    verdict.assumptions.push_back(fmt::format("Not from the log: {}.", fmt::join(scenario.assumed, ", ")));
  if (const std::string mismatch = mismatch_in_words(scenario.origin, judged.replay);
      scenario.origin.failure && judged.replay.ran && !mismatch.empty()) {
    verdict.assumptions.push_back(fmt::format("This holds for this machine only: {}.", mismatch));
  }
  return judged;
}

ReplayedVerdict judge_replay(const Scenario& scenario, const Ladder& ladder, Verdict from_log,
                             bool on_another_card) {
  return Weighing(scenario, ladder, std::move(from_log), on_another_card).conclude();
}

}  // namespace gpurepro::inline diagnosis
