// A fault whose kernel, or a crash whose frame, the log names.
#include <fmt/format.h>

#include "diagnosis/log/rerun.h"
#include "diagnosis/log/rule.h"
#include "diagnosis/log/suspect_calls.h"

namespace gpurepro::inline diagnosis {
namespace {

std::string test_of(const knowledge::Owner& owner, const LogCase& log) {
  return owner.test.empty() ? usual_test(owner.layer, log) : std::string(owner.test);
}

Verdict blame_crash(const logs::Culprit& frame, const LogCase& log) {
  const knowledge::Owner& owner = *frame.owner;
  if (!frame.is_own_fault) {
    return {
        .summary = fmt::format("The process died of a signal on the host, in code that {} called and that "
                               "gpurepro does not know, such as a plugin or a callback.",
                               owner.title),
        .suspects = {{Layer::application, "Find out whose code the backtrace's first frames are."},
                     {owner.layer, test_of(owner, log)}}};
  }
  const std::string summary =
      fmt::format("The process died of a signal inside {}, on the host.", owner.title);
  if (owner.layer == Layer::library) {
    Verdict verdict =
        likely(Layer::library, summary, {test_of(owner, log), log.advise(Remedy::matching_stack)});
    verdict.assumptions.emplace_back(
        "The caller passed no stale handle or descriptor, which would crash there too.");
    return verdict;
  }
  return {
      .summary =
          summary +
          " Code crashes there of its own faults, and also when it is mixed with parts of another release.",
      .suspects = {{owner.layer, test_of(owner, log)}, {Layer::library, log.advise(Remedy::matching_stack)}},
      .next_steps = {"Get the whole backtrace: `gdb -batch -ex run -ex bt --args COMMAND`."}};
}

Verdict blame_kernel(const logs::Culprit& kernel, const LogCase& log) {
  if (kernel.owner == nullptr) {
    return {.summary =
                fmt::format("The kernel {} faulted. It is of no library that gpurepro knows, so probably an "
                            "extension's or the program's own.",
                            kernel.name),
            .suspects = {
                {Layer::application,
                 "Find the kernel in the program's or its extensions' source. Build it with `-lineinfo`, and "
                 "`compute-sanitizer` names the line."},
                {Layer::library,
                 "If no such source has it, `cuobjdump --list-text LIBRARY` shows which library does."}}};
  }
  const knowledge::Owner& owner = *kernel.owner;
  const std::string summary = fmt::format("A kernel of {} faulted: {}.", owner.title, kernel.name);
  if (kernel.is_own_fault) {
    Verdict verdict = likely(owner.layer,
                             summary +
                                 " The fault is in its instructions or its on-chip memory, "
                                 "where no pointer from a caller leads.",
                             {test_of(owner, log)});
    verdict.assumptions.emplace_back(
        "The fault repeats in this kernel. One that wanders among kernels points at the GPU.");
    return verdict;
  }
  Verdict verdict{.summary = summary,
                  .suspects = {{owner.layer, test_of(owner, log)},
                               {Layer::application, log.advise(Remedy::check_input)}}};
  if (owner.layer != Layer::framework && log.facts.framework() != Framework::unknown)
    verdict.suspects.insert(verdict.suspects.begin() + 1, {Layer::framework, log.advise(Remedy::upgrade)});
  if (kernel.is_null_pointer) {
    verdict.summary += " The address is a null pointer, which its caller most likely gave it.";
    std::ranges::rotate(verdict.suspects, verdict.suspects.begin() + 1);
  } else {
    verdict.summary += " A sound kernel also faults when its caller gives it a bad pointer, size or index.";
  }
  if (const auto rerun = rerun_step(log.facts, log.failure.kind);
      rerun && is_of_a_replayed_library(kernel) && !log.facts.api)
    verdict.next_steps.push_back(*rerun);
  return verdict;
}

}  // namespace

std::optional<Verdict> blame_culprit(const LogCase& log) {
  const logs::Culprit* culprit = log.facts.culprit();
  const FailureKind kind = log.failure.kind;
  if (culprit == nullptr ||
      (culprit->is_kernel ? kind != FailureKind::device_fault && kind != FailureKind::launch
                          : kind != FailureKind::crash))
    return std::nullopt;
  Verdict verdict = culprit->is_kernel ? blame_kernel(*culprit, log) : blame_crash(*culprit, log);
  verdict.evidence.push_back(quoted(culprit->where));
  return verdict;
}

}  // namespace gpurepro::inline diagnosis
