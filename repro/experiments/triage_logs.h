// From logs to verdicts: judges each log, and replays the failure that best explains the others.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "attempt/runner.h"
#include "diagnosis/replay/replay.h"
#include "results/triage_result.h"

namespace gpurepro::inline experiments {

struct NamedLog {
  std::string file;
  logs::Facts facts;
  std::optional<JobRun> job;  // if it is the output of one that gpurepro ran
};

struct TriageOptions {
  bool grouped = false;  // the logs are taken for those of one job
  bool replays = true;
  bool keep_names = false;
  std::string folder;  // where the scenario and the errata file will be kept, if anywhere
  uint64_t seed = default_seed;
  bool device_is_given = false;      // otherwise the log's GPU is used, or each if it names none
  std::optional<std::string> stack;  // as --stack gave it
  std::optional<Card> card;

  // The machine to replay on, given the Python environment in the log's tracebacks.
  std::function<RunnerOptions(const std::optional<std::string>&)> machine;
  // Adds the rung of the job's own framework.
  std::function<void(const Scenario&, Runner&, ReplayedVerdict&)> climb_framework;
};

// One for each log, in their order. There must be at least one.
std::vector<Triage> triage_logs(const std::vector<NamedLog>& named_logs, const TriageOptions& options);

}  // namespace gpurepro::inline experiments
