// How an attempt, an operation or a whole scenario ended.
#pragma once

#include "text/named_enum.h"

namespace gpurepro::inline scenario {

// In rising order of severity, so the worst of several is their maximum.
enum class Outcome {
  skipped,  // not tried: this stack or machine cannot, or the run was interrupted
  pass,
  unverified,    // it ran and nothing wrong showed, but some result has no reference
  inconclusive,  // the result is neither rounding nor plainly wrong
  declined,
  out_of_memory,
  policy_gives_up,
  call_failed,
  timeout,
  crash,
  wrong_result,
  stray_write,
};
constexpr auto names(Outcome) {
  return name_list("skipped", "pass", "unverified", "inconclusive", "declined", "out_of_memory",
                   "policy_gives_up", "call_failed", "timeout", "crash", "wrong_result", "stray_write");
}

// Whether the call was made and nothing wrong showed, with a reference or without one.
constexpr bool ran_cleanly(Outcome outcome) {
  return outcome == Outcome::pass || outcome == Outcome::unverified;
}

// Whether one attempt that ends so is a fault, whatever the other algorithms do.
constexpr bool is_fault(Outcome outcome) { return outcome >= Outcome::call_failed; }

}  // namespace gpurepro::inline scenario
