// Fits a log's scenario to the machine that replays it, and then to what the replay found.
#pragma once

#include "results/triage_result.h"

namespace gpurepro::inline diagnosis {

// Before the replay. A job that ran here had this GPU and driver. A logged count target that is the whole GPU
// is no limit, and an MPS share is one.
void fit_to_machine(Triage& triage, const Survey& survey, int device);

// If one of several suspect calls fails in the replay as the job did, the others leave the scenario and the
// ladders.
void narrow_to_fault(Triage& triage, std::vector<Ladder>& ladders);

}  // namespace gpurepro::inline diagnosis
