#include "diagnosis/replay_steps.h"

#include <fmt/format.h>

#include <algorithm>

#include "text/json.h"

namespace gpurepro::inline diagnosis {
namespace {

std::string log_as_argument(const std::string& file) {
  if (file == "-") return "LOG";
  return file.starts_with("~/") ? "~/" + shell_quoted(file.substr(2)) : shell_quoted(file);
}

// An allocation with no limit around it succeeds on any idle GPU that is large enough.
bool worth_replaying(const Scenario& scenario) {
  const Libraries libraries = libraries_for(scenario.ops);
  return libraries.cudnn || libraries.cublas || (!scenario.ops.empty() && scenario.memory.any());
}

}  // namespace

void add_replay_steps(Triage& triage, bool scenario_kept) {
  const std::string log = log_as_argument(triage.source.file);
  std::vector<std::string>& steps = triage.verdict.next_steps;
  const Replay& replay = triage.replay;
  const bool blocked = replay.ran && replay.ops.empty() && !replay.machine_faults.empty();
  if ((!replay.ran || blocked) && worth_replaying(triage.scenario)) {
    steps.push_back(fmt::format(
        "{}To replay it on {} GPU machine, run `gpurepro {} --stack FOLDER`. FOLDER is the job's virtualenv "
        "or conda environment.",
        blocked ? "A fault of this machine stopped the replay before the log's calls. " : "",
        blocked ? "a sound" : "the", scenario_kept ? "run --isolate scenario.toml" : "triage " + log));
  }
  const std::string toml = shell_quoted(triage.scenario.name + ".toml");
  if (scenario_kept || triage.scenario.ops.empty() ||
      !contains(json_text({triage.verdict, replay.machine_faults}), toml))
    return;
  const auto first_use =
      std::ranges::find_if(steps, [&](const std::string& step) { return contains(step, toml); });
  steps.insert(
      first_use,
      fmt::format("Write the scenario that these commands name: `gpurepro import {} -o {}`.", log, toml));
}

}  // namespace gpurepro::inline diagnosis
