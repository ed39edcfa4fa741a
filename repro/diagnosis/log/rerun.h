// `gpurepro triage -- COMMAND`, as the step that gets the evidence which a log lacks.
#pragma once

#include <optional>
#include <string>

#include "logs/course.h"
#include "results/verdict.h"

namespace gpurepro::inline diagnosis {

// What would name the kernel that faults, or the call's sizes. Nothing if that has been done.
std::optional<std::string> rerun_step(const logs::Facts& facts, FailureKind kind);

// For a log with no GPU failure, and for a job that gpurepro ran, whose whole output it has seen.
void settle_rerun_steps(const logs::Course& course, const Scenario& scenario, Verdict& verdict);

}  // namespace gpurepro::inline diagnosis
