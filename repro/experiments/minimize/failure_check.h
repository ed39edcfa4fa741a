// Answers whether a candidate still shows the original's failure, trying as often as that takes.
#pragma once

#include <chrono>

#include "experiments/minimize.h"

namespace gpurepro::inline experiments {

class FailureCheck {
 public:
  // It keeps the result's failure, trials, launches, repeats and `intermittent` up to date.
  FailureCheck(const MinimizeOptions& options, const Trial& trial, MinimizeResult& result)
      : options_(options), trial_(trial), result_(result) {}

  struct Occurrence {
    size_t op = 0;
    std::optional<std::string> algorithm;
  };

  // Finds the scenario's worst failure, and how often it shows.
  std::optional<Occurrence> first_look(const Scenario& scenario);

  struct Answer {
    bool same = false;
    Outcome otherwise = Outcome::skipped;
  };

  // A careful answer takes more trials, each in a fresh worker.
  Answer ask(const Scenario& candidate, bool careful = false);

  // Tries the scenario once more in a fresh worker, and takes the details of the failure from it.
  void retell(const Scenario& smallest);

  // A failure that was thought sure has been missed once.
  void doubt();

  // After Ctrl-C or the time limit, no candidate is tried any more.
  bool must_stop() const;

 private:
  std::vector<OpEnding> run(const Scenario& scenario, bool fresh);
  std::optional<Occurrence> find_worst(const Scenario& scenario, const std::vector<OpEnding>& endings);
  std::optional<Failure> find_same(const Scenario& scenario, const std::vector<OpEnding>& endings) const;
  void measure_rate(const Scenario& scenario, bool missed_before);

  const MinimizeOptions& options_;
  const Trial& trial_;
  MinimizeResult& result_;
  std::string kind_;  // of the operation that fails
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<std::string> unverified_;  // why finding no failure does not show that there is none
};

}  // namespace gpurepro::inline experiments
