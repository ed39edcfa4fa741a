#include "experiments/check.h"

#include "experiments/plan.h"

namespace gpurepro::inline experiments {

CheckedScenario check_in_library(const Scenario& scenario, bool call, Runner& runner) {
  CheckedScenario checked{scenario};
  for (size_t index = 0; index < scenario.ops.size(); ++index) {
    checked.ops.push_back(runner.describe({scenario.resolved_op(index), call}));
  }
  return checked;
}

CardPlan check_on_card(std::vector<CheckedScenario>& checked, const Card& card,
                       const RunnerOptions& options) {
  CardPlan plan{.card = card};
  std::vector<CheckedScenario*> owners;
  for (CheckedScenario& one : checked) {
    one.has_card = true;
    add_ops_with_engines(plan, one.scenario);
    owners.resize(plan.ops.size(), &one);
  }
  ask_cudnn(plan, options);
  for (size_t index = 0; index < owners.size(); ++index) owners[index]->planned.push_back(plan.ops[index]);
  plan.ops.clear();
  return plan;
}

}  // namespace gpurepro::inline experiments
