// What `check` found.
#pragma once

#include <optional>
#include <vector>

#include "results/card_plan.h"
#include "results/standing.h"

namespace gpurepro::inline results {

struct CheckedScenario {
  Scenario scenario;
  std::vector<Description> ops;    // empty if no library was asked
  std::vector<PlannedOp> planned;  // what has engines, if a card was named
  bool has_card = false;

  // The library refused an operation, and the scenario does not expect that.
  bool refused() const;

  // An operation has no engine that fits, for all that planning can see.
  bool lacks_engine() const;

  bool skips_an_op() const;
};

struct CheckResult {
  std::vector<CheckedScenario> scenarios;
  std::optional<Environment> environment;  // absent if no library was asked
  std::optional<CardPlan> plan;            // all that is not about one operation, so its `ops` is empty
};
GPUREPRO_DECLARE_JSON(CheckResult);

// An operation that the library lacks, or that had no library to go to, is untested.
Standing standing_of(const CheckResult& result);

// There is a convolution, and each has an engine or was refused.
bool is_planned_whole(const std::vector<CheckedScenario>& checked);

}  // namespace gpurepro::inline results
