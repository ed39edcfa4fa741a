#include "diagnosis/defects/replayed_defects.h"

#include <algorithm>

#include "diagnosis/defects/defect_words.h"
#include "diagnosis/defects/matcher.h"
#include "results/attempts.h"

namespace gpurepro::inline diagnosis {
namespace {

std::vector<knowledge::Symptom> symptoms_of(const Failure& failure) {
  using enum knowledge::Symptom;
  switch (failure.outcome) {
    case Outcome::declined: return {call_failed, no_algorithm};
    case Outcome::timeout: return {hang};
    case Outcome::wrong_result: return {wrong_result};
    case Outcome::stray_write: return {bad_access};
    case Outcome::crash:
      return contains(failure.status, "SIGFPE") ? std::vector{division_by_zero}
                                                : std::vector<knowledge::Symptom>();
    case Outcome::call_failed:
      if (failure.stage == Stage::handle) return {no_handle};
      if (failure.stage >= Stage::synchronize) return {bad_access};
      return contains(failure.status, "EXECUTION_FAILED") ? std::vector{call_failed, bad_access}
                                                          : std::vector{call_failed};
    default: return {};
  }
}

}  // namespace

std::vector<KnownDefect> defects_of_attempts(const Op& op, const std::vector<AttemptResult>& attempts,
                                             const MaybeFailure& deciding, const Environment& environment) {
  std::vector<KnownDefect> found;
  const auto consider = [&](std::optional<std::string> algorithm, const SeenFailure& failure) {
    if (failure.symptoms.empty()) return;
    const Platform platform = platform_of(environment);
    const SeenCall call = replayed_call(op, std::move(algorithm));
    for (const knowledge::Defect& defect : knowledge::defects()) {
      if (const auto fit = fit_to_failure(defect, match_defect(defect, platform, call, failure), true))
        add_defect(found, describe(defect, platform, fit));
    }
  };
  for (const AttemptResult& attempt : attempts) {
    if (is_fault(attempt.outcome())) {
      consider(attempt.algorithm.name, {symptoms_of(*attempt.failure), attempt.failure->status});
    } else if (attempt.precision && !attempt.precision->deterministic &&
               !has_note(attempt.algorithm, "nondeterministic")) {
      consider(attempt.algorithm.name, {{knowledge::Symptom::unrepeatable}});
    }
  }
  if (deciding && (attempts.empty() || deciding->outcome == Outcome::declined))
    consider(std::nullopt, {symptoms_of(*deciding), deciding->status});
  return found;
}

void weigh_defects(const Ladder& ladder, Verdict& verdict) {
  for (const OpTrial& trial : ladder.ops) {
    if (verdict.basis != Basis::replay) break;
    const auto consider = [&](const Op& op, const std::vector<AttemptResult>& attempts) {
      const AttemptResult* deciding = deciding_attempt(attempts);
      const MaybeFailure& failure = deciding != nullptr ? deciding->failure : trial.failure;
      for (KnownDefect& defect : defects_of_attempts(op, attempts, failure, ladder.environment))
        add_defect(verdict.defects, std::move(defect));
    };
    Op unlimited = trial.op;
    unlimited.call.multiprocessors.reset();
    consider(unlimited, trial.ample);
    if (!trial.confined.empty()) consider(trial.op, apart_from(trial.ample, trial.confined));
  }
  std::erase_if(verdict.defects, [&](const KnownDefect& defect) {
    const Layer layer = layer_of(defect.component);
    return std::ranges::count(verdict.ruled_out, layer) > 0 ||
           (verdict.layer != Layer::unknown && verdict.layer != layer);
  });
  if (verdict.layer != Layer::unknown && !verdict.defects.empty() &&
      verdict.defects.front().fit == DefectFit::likely)
    lead_with(verdict.defects.front().steps(), verdict);
}

}  // namespace gpurepro::inline diagnosis
