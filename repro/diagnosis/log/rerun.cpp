#include "diagnosis/log/rerun.h"

#include "diagnosis/log/advice.h"
#include "diagnosis/log/suspect_calls.h"
#include "text/words.h"

namespace gpurepro::inline diagnosis {

std::optional<std::string> rerun_step(const logs::Facts& facts, FailureKind kind) {
  const bool lacks_kernel = kind == FailureKind::device_fault && facts.culprit() == nullptr;
  if (facts.watch) {
    if (!lacks_kernel) return std::nullopt;
    if (!facts.watch->dumps_core)
      return "Run it again without your own settings of the core dump, which kept the driver from naming the "
             "kernel.";
    return "The driver named no kernel, as when it is old or the kernel ends before its fault is noticed. "
           "`compute-sanitizer COMMAND` names it, slowly; triage that log.";
  }
  if (!facts.setting.windows) {
    return "Run the job again as `gpurepro triage -- COMMAND`. That learns which kernel faults and the sizes "
           "of "
           "the calls, and replays the call if it is cuDNN's or cuBLAS's.";
  }
  if (!lacks_kernel) return std::nullopt;
  return "To learn which kernel faults, run the job under `compute-sanitizer`, and triage that log.";
}

void settle_rerun_steps(const logs::Course& course, const Scenario& scenario, Verdict& verdict) {
  const logs::Facts& facts = course.evidence;
  const bool is_open = verdict.layer == Layer::unknown;
  if (facts.watch) {
    const std::string whole_log = advice(Remedy::whole_log, facts);
    std::erase_if(verdict.next_steps, [&](const std::string& step) {
      return contains(step, whole_log) || contains(step, "gpurepro import LOG");
    });
    if (is_open && holds_suspects(scenario) && scenario.ops.size() > 1) {
      verdict.next_steps.emplace_back(
          "Run it again with `CUDA_LAUNCH_BLOCKING=1` before `gpurepro`: the last call that is logged is "
          "then the "
          "last that ran.");
    }
    return;
  }
  const bool may_have_died = !course.ending || course.ending->kind == logs::EndingKind::crash ||
                             course.ending->kind == logs::EndingKind::exit_status;
  if (is_open && !course.failure && may_have_died && facts.find(logs::Sign::rocm) == nullptr) {
    if (const auto step = rerun_step(facts, FailureKind::crash)) lead_with({*step}, verdict);
  }
}

}  // namespace gpurepro::inline diagnosis
