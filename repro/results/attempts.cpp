#include "results/attempts.h"

#include <algorithm>
#include <utility>

namespace gpurepro::inline results {

bool has_note(const Algorithm& algorithm, std::string_view note) {
  return std::ranges::count(algorithm.notes, note) > 0;
}

bool asks_for_every_algorithm(const Op& op) {
  return op.policy() == Policy::all && equal_ignoring_case(op.call.algorithm.value_or("all"), "all");
}

bool has_stable_algorithm_names(const Op& op) {
  return op.interface() != name_of(BlasApi::lt) && op.interface() != name_of(Api::graph);
}

const AttemptResult* attempt_named(const std::vector<AttemptResult>& attempts, std::string_view algorithm) {
  const auto found = std::ranges::find_if(
      attempts, [&](const AttemptResult& attempt) { return attempt.algorithm.name == algorithm; });
  return found == attempts.end() ? nullptr : &*found;
}

const AttemptResult* deciding_attempt(const std::vector<AttemptResult>& attempts) {
  const auto weight = [](const AttemptResult& attempt) {
    const Outcome outcome = attempt.outcome();
    return std::pair(outcome != Outcome::declined && outcome != Outcome::out_of_memory, outcome);
  };
  return attempts.empty() ? nullptr : &*std::ranges::max_element(attempts, {}, weight);
}

std::vector<AttemptResult> apart_from(const std::vector<AttemptResult>& control,
                                      std::vector<AttemptResult> attempts) {
  std::erase_if(attempts, [&](const AttemptResult& attempt) {
    const AttemptResult* twin = attempt_named(control, attempt.algorithm.name);
    // What the control only declined to run has not failed there in the way that a fault does.
    return twin != nullptr && twin->failure &&
           (twin->outcome() > Outcome::out_of_memory || !is_fault(attempt.outcome()));
  });
  return attempts;
}

Failure no_algorithm_offered() {
  return {.outcome = Outcome::declined, .stage = Stage::plan, .detail = "the library offers no algorithm"};
}

// Each retrial of a hang may cost a whole deadline.
int64_t retrials_for(const Failure& fault) { return fault.outcome == Outcome::timeout ? 1 : 3; }

bool fails_alike(const Failure& first, const MaybeFailure& again) {
  // A fault on the GPU surfaces in whichever step comes next, so the steps of the call count as one.
  const auto step = [](const Failure& failure) { return std::min(failure.stage, Stage::describe); };
  return again && again->outcome == first.outcome && step(*again) == step(first);
}

}  // namespace gpurepro::inline results
