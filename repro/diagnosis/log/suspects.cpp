// For a failure that the log does not explain: who may be at fault, and what would settle each.
#include <algorithm>

#include "diagnosis/log/rerun.h"
#include "diagnosis/log/rule.h"

namespace gpurepro::inline diagnosis {

std::string usual_test(Layer layer, const LogCase& log) {
  switch (layer) {
    case Layer::memory: return log.advise(Remedy::leave_room) + " If the failure goes, it was memory.";
    case Layer::library:
      if (log.scenario.ops.empty() || log.facts.setting.windows)
        return log.advise(Remedy::check_stack) + " If they are the right ones, try another version.";
      return "If the call also fails in a replay with the job's own libraries and ample memory, it is the "
             "library. The same holds if another version of it fixes the job.";
    case Layer::application: return log.advise(Remedy::check_input);
    case Layer::framework: return log.advise(Remedy::upgrade);
    case Layer::driver: return log.advise(Remedy::check_driver);
    default: return log.advise(Remedy::check_hardware);
  }
}

std::vector<std::string> steps_to_evidence(const LogCase& log, bool is_narrowed) {
  const FailureKind kind = log.failure.kind;
  if (kind == FailureKind::driver_init || log.failure.sign == logs::Sign::firmware_timeout)
    return {log.advise(Remedy::machine_log)};
  std::vector<std::string> steps;
  if (kind == FailureKind::launch || kind == FailureKind::device_fault ||
      kind == FailureKind::out_of_memory || log.may_be_sticky())
    steps.push_back(log.advise(Remedy::synchronize));
  const bool is_about_a_call = (kind == FailureKind::launch || kind == FailureKind::no_algorithm ||
                                kind == FailureKind::wrong_result || kind == FailureKind::device_fault) &&
                               log.failure.sign != logs::Sign::cudnn_not_started;
  const bool has_sizes = log.facts.api || std::ranges::any_of(log.facts.ops, &logs::LoggedOp::has_sizes);
  if (kind == FailureKind::device_fault ||
      (!is_narrowed && (log.may_be_sticky() || (is_about_a_call && !has_sizes)))) {
    if (const auto rerun = rerun_step(log.facts, kind)) steps.insert(steps.begin(), *rerun);
  }
  if (steps.empty()) steps.push_back(log.advise(Remedy::whole_log));
  return steps;
}

Verdict undecided(const LogCase& log, std::string summary, const std::vector<Layer>& suspects,
                  std::vector<std::string> steps) {
  Verdict verdict{.summary = std::move(summary), .next_steps = std::move(steps)};
  for (const Layer layer : suspects) {
    if (layer != Layer::unknown) verdict.suspects.push_back({layer, usual_test(layer, log)});
  }
  return verdict;
}

}  // namespace gpurepro::inline diagnosis
