// What each rung of the ladder shows to be wrong, as verdicts that have not yet been weighed against a log.
#pragma once

#include <optional>
#include <vector>

#include "results/replay.h"
#include "results/verdict.h"

namespace gpurepro::inline diagnosis {

struct ReplayFinding {
  Verdict verdict;
  std::vector<FailureKind> explains;  // what a job that met this would log; empty if no log can be about it
  std::string status;                 // the failing call's, if one failed
  std::optional<size_t> op;           // absent for a fault of the machine or the stack
  bool from_limits = false;           // it showed only under the scenario's memory limits
};

// Whether a job that met this could log a failure of that kind.
bool could_be_logged_as(const ReplayFinding& finding, FailureKind kind);

// Rungs 1 and 2, the weightiest first.
std::vector<ReplayFinding> findings_of_machine(const Ladder& ladder);

// Rungs 3 to 5, the weightiest first.
std::vector<ReplayFinding> findings_of_operations(const Scenario& scenario, const Ladder& ladder);

// A verdict that rests on one observation at one rung.
Verdict replay_verdict(Layer layer, Confidence confidence, std::string summary, int rung,
                       std::string observation, std::vector<std::string> next_steps);

}  // namespace gpurepro::inline diagnosis
