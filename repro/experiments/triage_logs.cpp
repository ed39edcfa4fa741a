#include "experiments/triage_logs.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "attempt/interrupt.h"
#include "diagnosis/defects/errata.h"
#include "diagnosis/replay/this_machine.h"
#include "diagnosis/replay/which_gpu.h"
#include "diagnosis/replay_steps.h"
#include "diagnosis/triage.h"
#include "experiments/isolate.h"
#include "experiments/without_gpu.h"
#include "stack/job_stack.h"
#include "text/words.h"

namespace gpurepro::inline experiments {
namespace {

ReplayedVerdict replay_log(Triage& triage, const logs::Setting& setting, const RunnerOptions& options,
                           bool device_is_given, uint64_t seed) {
  Runner surveyor(options);
  const Survey survey = surveyor.survey();
  fit_to_machine(triage, survey, options.device);
  const GpuChoice choice =
      device_is_given ? GpuChoice{{options.device}, "--device names it"}
                      : gpus_for(*triage.failure, setting, survey, std::getenv("CUDA_VISIBLE_DEVICES"));
  std::vector<Ladder> ladders;
  // In turn, since a ladder that meets a fault borrows another card.
  for (const int device : choice.devices) {
    std::optional<Runner> own;
    if (device != options.device) {
      surveyor.retire_worker();
      RunnerOptions there = options;
      there.device = device;
      own.emplace(std::move(there));
    }
    ladders.push_back(isolate(triage.scenario, own ? *own : surveyor, seed));
    if (ladders.back().interrupted) break;
  }
  narrow_to_fault(triage, ladders);
  return judge_replays(triage.scenario, choice, ladders, triage.verdict);
}

void add_job(JobRun job, Triage& triage) {
  if (triage.job) {
    job.kernel = triage.job->kernel;
    job.kernel_owner = triage.job->kernel_owner;
  }
  if (job.interrupted) triage.replay.reason = "the job was interrupted";
  if (job.exit_status == 0 && !job.interrupted && triage.failure)
    triage.verdict.assumptions.emplace_back(
        "The job's exit status of 0 hides this failure, as a script or a pipe can.");
  if (job.output_lines_left_out > 0) {
    triage.verdict.assumptions.push_back(fmt::format(
        "The {} of output that were not kept show no other failure. Line numbers do not count them.",
        counted(job.output_lines_left_out, "line")));
  }
  triage.job = std::move(job);
}

void try_failure(Triage& triage, const logs::Setting& setting, const TriageOptions& options) {
  if (!triage.failure) triage.replay.reason = "there is no failure to replay";
  if (!triage.failure || (!options.replays && !options.card && !options.stack)) return;
  RunnerOptions machine = options.machine(setting.python_environment);
  if (options.replays) {
    if (!options.folder.empty())
      triage.scenario.invocation =
          shell_quoted((std::filesystem::path(options.folder) / "scenario.toml").string());
    ReplayedVerdict replayed = replay_log(triage, setting, machine, options.device_is_given, options.seed);
    if (const auto& found = replayed.replay.environment; found && found->gpu)
      machine.device = found->gpu->index;
    Runner runner(machine);
    if (!triage.scenario.ops.empty()) options.climb_framework(triage.scenario, runner, replayed);
    triage.replay = std::move(replayed.replay);
    triage.verdict = std::move(replayed.verdict);
  }
  const bool stack_is_named =
      !options.stack.value_or("").empty() || machine.stack.chosen_as == from_tracebacks;
  question_stack(triage, {machine, stack_is_named, options.card, options.replays, setting.packages});
}

}  // namespace

std::vector<Triage> triage_logs(const std::vector<NamedLog>& named_logs, const TriageOptions& options) {
  std::vector<Triage> triages;
  for (const NamedLog& log : named_logs) {
    triages.push_back(triage_log(log.facts, log.file, options.keep_names));
    triages.back().replay.reason =
        options.replays ? "of many logs, only the first failure is replayed" : "--no-replay was given";
    if (log.job) add_job(*log.job, triages.back());
  }
  if (options.grouped) group_triages(triages);
  const size_t first = leading_triage(triages);
  Triage& leader = triages[first];
  try_failure(leader, named_logs[first].facts.setting, options);
  if (interrupted()) leader.replay.interrupted = true;  // also in the framework's rung, or while planning
  add_replay_steps(leader, !options.folder.empty());
  if (const auto errata = errata_for(leader.replay, leader.verdict))
    lead_with({errata_step(*errata, options.folder)}, leader.verdict);
  redact_replay(leader, options.keep_names);
  return triages;
}

}  // namespace gpurepro::inline experiments
