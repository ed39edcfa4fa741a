#include "experiments/minimize/failure_check.h"

#include <algorithm>
#include <cmath>

#include "attempt/interrupt.h"

namespace gpurepro::inline experiments {
namespace {

constexpr int64_t rate_trials = 6;
constexpr int64_t most_launches = 4096;
constexpr int64_t launch_growth = 8;
constexpr double accepted_miss = 0.002;  // the chance that a failing candidate passes for a working one

std::string without_numbers(std::string text) {
  std::erase_if(text, [](char letter) { return letter >= '0' && letter <= '9'; });
  return text;
}

// A library declines for many reasons under one status, so there its own explanation counts too.
bool is_same_failure(const Failure& a, const Failure& b) {
  if (a.outcome != b.outcome || a.stage != b.stage || a.call != b.call || a.status != b.status) return false;
  return a.outcome != Outcome::declined || without_numbers(a.detail) == without_numbers(b.detail);
}

Outcome outcome_of_ending(const OpEnding& ending) {
  return ending.failure ? ending.failure->outcome : Outcome::pass;
}

}  // namespace

bool FailureCheck::must_stop() const {
  return interrupted() ||
         (options_.duration && std::chrono::steady_clock::now() - start_ > *options_.duration);
}

std::vector<OpEnding> FailureCheck::run(const Scenario& scenario, bool fresh) {
  std::vector<OpEnding> endings = trial_({scenario, result_.launches, fresh});
  ++result_.trials;
  if (options_.on_progress) options_.on_progress(result_);
  return endings;
}

std::optional<FailureCheck::Occurrence> FailureCheck::find_worst(const Scenario& scenario,
                                                                 const std::vector<OpEnding>& endings) {
  // A stack that does not load is the machine's trouble, and no change to the scenario would matter.
  const auto severity = [](const OpEnding& ending) {
    return ending.failure && ending.failure->stage <= Stage::load ? Outcome::skipped
                                                                  : outcome_of_ending(ending);
  };
  const auto worst = std::ranges::max_element(endings, {}, severity);
  if (severity(*worst) == Outcome::skipped) result_.not_run = describe(*worst->failure);
  if (severity(*worst) == Outcome::unverified) unverified_ = describe(*worst->failure);
  if (severity(*worst) <= Outcome::unverified) return std::nullopt;
  const auto index = static_cast<size_t>(worst - endings.begin());
  result_.failure = worst->failure;
  kind_ = scenario.ops[index].problem->kind();
  return Occurrence{index, worst->algorithm};
}

std::optional<Failure> FailureCheck::find_same(const Scenario& scenario,
                                               const std::vector<OpEnding>& endings) const {
  for (size_t index = 0; index < endings.size(); ++index) {
    const MaybeFailure& failure = endings[index].failure;
    if (failure && scenario.ops[index].problem->kind() == kind_ &&
        is_same_failure(*failure, *result_.failure)) {
      return failure;
    }
  }
  return std::nullopt;
}

std::optional<FailureCheck::Occurrence> FailureCheck::first_look(const Scenario& scenario) {
  result_.launches = options_.launches.value_or(1);
  for (bool missed = false; !result_.not_run;) {
    for (int64_t repeat = 0; repeat < options_.repeats.value_or(1) && !result_.not_run; ++repeat) {
      if (auto occurrence = find_worst(scenario, run(scenario, true))) {
        measure_rate(scenario, missed);
        return occurrence;
      }
      missed = true;
    }
    if (options_.launches || result_.launches >= most_launches / launch_growth || must_stop()) break;
    result_.launches *= launch_growth;
  }
  if (!result_.not_run) result_.not_run = unverified_;
  return std::nullopt;
}

// More launches in a trial are much cheaper than more trials, so those are raised first.
void FailureCheck::measure_rate(const Scenario& scenario, bool missed_before) {
  result_.intermittent = missed_before;
  result_.repeats = options_.repeats.value_or(1);
  if (options_.repeats) return;
  const int64_t trials = result_.failure->outcome == Outcome::timeout ? 1 : rate_trials;
  int64_t seen = 0;
  while (true) {
    seen = 0;
    for (int64_t trial = 0; trial < trials && !must_stop(); ++trial) {
      seen += find_same(scenario, run(scenario, true)) ? 1 : 0;
    }
    if (seen == trials || must_stop()) break;
    result_.intermittent = true;
    if (options_.launches || result_.launches >= most_launches) break;
    result_.launches *= launch_growth;
  }
  if (!result_.intermittent) return;
  const double rate = static_cast<double>(seen + 1) / static_cast<double>(trials + 2);  // Laplace's estimate
  result_.repeats = std::llround(std::ceil(std::log(accepted_miss) / std::log(1 - rate)));
}

void FailureCheck::retell(const Scenario& smallest) {
  for (int64_t trial = 0; trial < result_.repeats + 2 && !must_stop(); ++trial) {
    if (auto failure = find_same(smallest, run(smallest, true))) {
      result_.failure = std::move(failure);
      result_.confirmed = true;
      return;
    }
  }
}

void FailureCheck::doubt() {
  result_.intermittent = true;
  if (!options_.launches) result_.launches = std::min(result_.launches * launch_growth, most_launches);
  if (!options_.repeats) result_.repeats = std::max<int64_t>(result_.repeats, 3);
}

FailureCheck::Answer FailureCheck::ask(const Scenario& candidate, bool careful) {
  // An earlier trial must not leave in the worker what a dropped operation used to do.
  const bool fresh = careful || result_.intermittent || result_.smallest->ops.size() > 1;
  Answer answer;
  for (int64_t trial = 0; trial < result_.repeats + (careful ? 2 : 0) && !must_stop(); ++trial) {
    const std::vector<OpEnding> endings = run(candidate, fresh);
    if (find_same(candidate, endings)) return {.same = true};
    for (const OpEnding& ending : endings)
      answer.otherwise = std::max(answer.otherwise, outcome_of_ending(ending));
  }
  return must_stop() ? Answer{} : answer;
}

}  // namespace gpurepro::inline experiments
