// Asks a stack's own cuDNN what it would do on a described card, which needs no GPU and no driver.
#pragma once

#include <vector>

#include "attempt/runner.h"
#include "diagnosis/compare/comparison.h"
#include "results/card_plan.h"

namespace gpurepro::inline experiments {

// The operations that have engines, yet to be planned: those among `chosen`, or all if that is empty.
void add_ops_with_engines(CardPlan& plan, const Scenario& scenario, const std::vector<size_t>& chosen = {});

// Fills in the offers and the rest. Its workers see no GPU, so the answer is the same on every machine.
void ask_cudnn(CardPlan& plan, RunnerOptions options);

// Both, for whole scenarios.
CardPlan plan_scenarios(const std::vector<Scenario>& scenarios, const Card& card,
                        const RunnerOptions& options);

// Plans the scenarios with both stacks, and compares the plans and the stacks' known defects.
Comparison compare_planned(const std::vector<Scenario>& scenarios, const Card& card,
                           const RunnerOptions& before, const RunnerOptions& after,
                           const Thresholds& thresholds);

}  // namespace gpurepro::inline experiments
