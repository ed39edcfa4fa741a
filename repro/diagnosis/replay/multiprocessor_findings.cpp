// Rung 4: what verifies on the whole GPU, and fails under the limit on multiprocessors with memory to spare.
#include <fmt/format.h>

#include "attempt/replay_line.h"
#include "diagnosis/replay/trial_reader.h"
#include "results/attempts.h"

namespace gpurepro::inline diagnosis {

std::optional<ReplayFinding> finding_on_fewer_multiprocessors(const TrialReader& reader) {
  const OpTrial& trial = reader.trial;
  const std::vector<AttemptResult> attempts = apart_from(trial.ample, trial.confined);
  const AttemptResult* attempt = deciding_attempt(attempts);
  if (attempt == nullptr || !attempt->failure) return std::nullopt;
  const Failure& failure = *attempt->failure;
  const bool declines = failure.outcome == Outcome::declined && passing_algorithms(trial.confined).empty();
  const bool is_unclear = failure.outcome == Outcome::inconclusive;
  if (!declines && !is_unclear && !is_fault(failure.outcome)) return std::nullopt;

  const std::string algorithm = declines || trial.confined.size() == 1 ? "" : attempt->algorithm.name;
  const std::string fault = fmt::format(
      "{}{} {} {} under a limit of {}", reader.library, algorithm.empty() ? "" : "'s algorithm " + algorithm,
      declines     ? "declines"
      : is_unclear ? "is further off than rounding explains on"
                   : std::string(what_it_does(failure)) + " on",
      reader.subject, counted(*trial.op.call.multiprocessors, "multiprocessor"));
  ReplayFinding finding{.explains = symptoms_of(is_unclear ? Outcome::wrong_result : failure.outcome),
                        .status = failure.status,
                        .op = reader.index};
  Verdict& verdict = finding.verdict;
  const Retrial retrial = trial.confined_retrial.value_or(Retrial{});
  if (is_unclear || retrial.failures < retrial.tries) {
    verdict = reader.undecided(fault + (is_unclear ? "." : ", but not every time."), 4, failure, algorithm);
  } else {
    // A hang may be the slowness of so few multiprocessors.
    const bool is_proven = retrial.tries > 0 && failure.outcome != Outcome::timeout;
    verdict = replay_verdict(
        Layer::library, is_proven ? Confidence::proven : Confidence::likely,
        fault + ". It fails only under this limit: on the whole GPU the call verifies, and memory is ample.",
        4, describe(failure),
        {fmt::format("Give the job the whole GPU, or a share with which `{}` passes.",
                     without_flags(reader.line("run"), {"--multiprocessors"}) + " --multiprocessors N"),
         fmt::format("Replay it with `{}`, and try another {} with --stack.", reader.line("run", algorithm),
                     reader.library)});
    verdict.ruled_out = {Layer::memory, Layer::framework, Layer::application};
    verdict.assumptions = {"The driver applies the limit soundly."};
  }
  if (attempt->multiprocessors)
    verdict.evidence.push_back({.text = describe(*attempt->multiprocessors), .rung = 4});
  if (retrial.tries > 0) {
    verdict.evidence.push_back(
        {.text = fmt::format("it failed alike in {} of {}", retrial.failures,
                             counted(retrial.tries, "fresh process", "fresh processes")),
         .rung = 4});
  }
  return finding;
}

}  // namespace gpurepro::inline diagnosis
