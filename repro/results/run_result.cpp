#include "results/run_result.h"

#include <fmt/format.h>

#include <algorithm>

#include "results/attempts.h"
#include "results/memory_fault.h"
#include "scenario/description.h"

namespace gpurepro::inline results {
namespace {

// Some defects show only to a client of MPS, and no other limit stands in for its share.
std::optional<std::string> why_share_untested(const OpResult& result, const Origin& origin,
                                              const Environment& environment) {
  const auto is_held_by_mps = [](const AttemptResult& attempt) {
    return attempt.multiprocessors && std::ranges::count(attempt.multiprocessors->means, LimitMeans::mps) > 0;
  };
  if (!origin.mps_percentage || !result.op.call.multiprocessors || result.outcome != Outcome::pass ||
      result.op.library() == CalledLibrary::none || (environment.gpu && environment.gpu->mps) ||
      std::ranges::any_of(result.attempts, is_held_by_mps))
    return std::nullopt;
  return "the scenario is of an MPS client, and no MPS server runs here";
}

}  // namespace

OpResult summarize_attempts(const Op& op, std::vector<AttemptResult> attempts) {
  OpResult result{.op = op, .attempts = std::move(attempts)};
  const AttemptResult* deciding = deciding_attempt(result.attempts);
  result.failure = deciding != nullptr ? deciding->failure : no_algorithm_offered();
  result.outcome = result.failure ? result.failure->outcome : Outcome::pass;
  const auto passing = std::ranges::find(result.attempts, Outcome::pass, &AttemptResult::outcome);
  if (passing != result.attempts.end()) result.chosen = passing->algorithm.name;
  return result;
}

void add_attempt(OpResult& result, AttemptResult attempt) {
  const bool fault = is_fault(attempt.outcome());
  if (fault && attempt.outcome() > result.outcome) {
    result.outcome = attempt.outcome();
    result.failure = attempt.failure;
  }
  if (fault || attempt_named(result.attempts, attempt.algorithm.name) == nullptr)
    result.attempts.push_back(std::move(attempt));
}

OpResult led_by_default_choice(const OpResult& result) {
  OpResult led = result;
  if (result.default_choice) {
    led = summarize_attempts(result.op, {*result.default_choice});
    led.command = result.command;
    for (const AttemptResult& attempt : result.attempts) {
      const AttemptResult& choice = *result.default_choice;
      if (attempt.algorithm.name != choice.algorithm.name || attempt.outcome() != choice.outcome())
        add_attempt(led, attempt);
    }
  }
  led.op.call.algorithm = default_algorithm;
  return led;
}

std::optional<std::string> algorithm_at_fault(const OpResult& result) {
  if (!is_fault(result.outcome) || result.attempts.size() < 2) return std::nullopt;
  const auto found = std::ranges::find(result.attempts, result.outcome, &AttemptResult::outcome);
  return found == result.attempts.end() ? std::nullopt : std::optional(found->algorithm.name);
}

bool shows_fault(const OpResult& result) {
  if (result.outcome == Outcome::declined) return !result.op.named_algorithm();
  return result.outcome > Outcome::declined;
}

bool shows_fault(const ScenarioResult& result) {
  if (result.verdict && (result.verdict->layer == Layer::hardware || result.verdict->layer == Layer::driver))
    return true;
  if (result.expectation_met) return !*result.expectation_met;
  return std::ranges::any_of(result.ops, [](const OpResult& op) { return shows_fault(op); });
}

bool shows_fault(const GpuResult& result) {
  return memory_fault(result.environment) ||
         std::ranges::any_of(result.scenarios, [](const ScenarioResult& one) { return shows_fault(one); });
}

std::optional<std::string> why_untested(const OpResult& result) {
  if (shows_fault(result)) return std::nullopt;
  if (result.outcome != Outcome::pass) return describe(result.failure.value_or(Failure{}));
  for (const AttemptResult& attempt : result.attempts) {
    if (attempt.outcome() == Outcome::skipped && !attempt.algorithm.refusal && !result.default_choice)
      return fmt::format("algorithm {} was skipped: {}", attempt.algorithm.name, describe(*attempt.failure));
  }
  return std::nullopt;
}

std::optional<std::string> why_untested(const GpuResult& result) {
  for (const ScenarioResult& scenario : result.scenarios) {
    for (const OpResult& op : scenario.ops) {
      auto reason = why_untested(op);
      if (!reason) reason = why_share_untested(op, scenario.scenario.origin, result.environment);
      if (!reason || op.outcome == scenario.scenario.expected) continue;
      return fmt::format("{}: {}: {}: {}", op.outcome == Outcome::pass ? "in part" : name_of(op.outcome),
                         scenario.scenario.name, describe(op.op), *reason);
    }
  }
  return std::nullopt;
}

}  // namespace gpurepro::inline results
