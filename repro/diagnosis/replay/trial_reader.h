// One operation's trial on the ladder, with the words and commands that the findings about it share.
#pragma once

#include <string>
#include <vector>

#include "diagnosis/replay/findings.h"

namespace gpurepro::inline diagnosis {

struct TrialReader {
  TrialReader(const Scenario& whole, const Ladder& climbed, size_t op_index);

  // The command line that takes this operation, and perhaps one algorithm, to the same GPU and stack.
  std::string line(std::string_view command, std::string_view algorithm = {}) const;

  // With the library, the card and the driver as suspects, in that order.
  Verdict undecided(std::string summary, int rung, const Failure& failure,
                    const std::string& algorithm) const;

  const Scenario& scenario;
  const Ladder& ladder;
  size_t index;
  const OpTrial& trial;
  std::string subject;  // the operation, in words
  std::string library;  // "cuDNN" or "cuBLAS"
};

// "computes a wrong result"
std::string_view what_it_does(const Failure& failure);

// What a job that met this outcome would log.
std::vector<FailureKind> symptoms_of(Outcome outcome);

std::vector<std::string> passing_algorithms(const std::vector<AttemptResult>& attempts);

// Rungs 3, 4 and 5. Nothing where the rung shows no failure of its own.
std::optional<ReplayFinding> finding_with_ample_memory(const TrialReader& reader);
std::optional<ReplayFinding> finding_on_fewer_multiprocessors(const TrialReader& reader);
std::optional<ReplayFinding> finding_under_limits(const TrialReader& reader);
std::optional<ReplayFinding> finding_with_policy(const TrialReader& reader);

}  // namespace gpurepro::inline diagnosis
