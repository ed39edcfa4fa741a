// Builds scenarios' descriptors in a real library, which needs no GPU.
#pragma once

#include <vector>

#include "attempt/runner.h"
#include "results/check_result.h"

namespace gpurepro::inline experiments {

// With `call`, each call is also made with no handle, so that the library's API log shows it.
CheckedScenario check_in_library(const Scenario& scenario, bool call, Runner& runner);

// Also plans the operations for the card. Returns all that is not about one of them, so `ops` is empty.
CardPlan check_on_card(std::vector<CheckedScenario>& checked, const Card& card, const RunnerOptions& options);

}  // namespace gpurepro::inline experiments
