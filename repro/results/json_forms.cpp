// The JSON form of every result, from which schemas/result.schema.json is made too. A part comes before the
// whole.
#include <algorithm>
#include <iterator>

#include "results/capture_result.h"
#include "results/catalog_listing.h"
#include "results/check_result.h"
#include "results/comparison.h"
#include "results/fleet.h"
#include "results/health.h"
#include "results/minimize_result.h"
#include "results/stress_result.h"
#include "results/triage_result.h"
#include "results/workspace_result.h"
#include "text/json_walk.h"

namespace gpurepro::logs {
GPUREPRO_DEFINE_JSON(PoolSpan, bytes, free_bytes);
}

namespace gpurepro::api_log {
GPUREPRO_DEFINE_JSON(SkippedCalls, function, reason, count);
}

namespace gpurepro::inline results {

GPUREPRO_DEFINE_JSON(KnownDefect, (id), (component), fit, (summary), affects, fixed_in, fix, workaround,
                     sources);
GPUREPRO_DEFINE_JSON(Evidence, line, (text), rung, file);
GPUREPRO_DEFINE_JSON(Suspect, (layer), (test));
GPUREPRO_DEFINE_JSON(Verdict, (layer), (confidence), (basis), (summary), (evidence), (ruled_out), suspects,
                     assumptions, (next_steps), reported_by_driver, defects);
GPUREPRO_DEFINE_JSON(PolicyRun, (policy), steps, (outcome), first_choice, last_call);
GPUREPRO_DEFINE_JSON(OtherCard, device, same_model, fails_alike);
GPUREPRO_DEFINE_JSON(Retrial, algorithm, tries, failures, other_card);
GPUREPRO_DEFINE_JSON(OpTrial, (op), failure, ample, retrials, confined, confined_retrial, limited, policy,
                     mended_policy);
GPUREPRO_DEFINE_JSON(Rung, (number), title, (state), findings);
GPUREPRO_DEFINE_JSON(Replay, (ran), reason, interrupted, ladder, devices, launches, gpu_match, stack_match,
                     machine_faults, environment, ops);
GPUREPRO_DEFINE_JSON(PlannedOp, scenario, index, (op), workspace_cap, (offers));
GPUREPRO_DEFINE_JSON(CardPlan, (card), environment, not_planned, without_code, other_ops, (ops));

GPUREPRO_DEFINE_JSON(PoolMap, complete, chunk_count, spans);
GPUREPRO_DEFINE_JSON(MemoryDiagnosis, (request_bytes), (limit_bytes), in_use_bytes, (free_bytes),
                     (largest_hole_bytes), total_bytes, others_bytes, (diagnosis), pool);
GPUREPRO_DEFINE_JSON(LogSource, file, lines, (framework), (version), (gpu), compute_capability, driver, cuda,
                     cudnn);
GPUREPRO_DEFINE_JSON(LogFailure, (kind), (line), (status), (message), operation, time, rank, file, device,
                     pci_bus_id, not_before, not_after);
GPUREPRO_DEFINE_JSON(LogEnding, (kind), (line));
GPUREPRO_DEFINE_JSON(JobRun, program, exit_status, signal, interrupted, kernel, kernel_owner, processes,
                     calls, output_lines_left_out, mps_variables);

GPUREPRO_WALK_JSON(Triage) {
  GPUREPRO_JSON_FIELDS((source), (failure), ending, (memory));
  auto scenario = value.scenario.ops.empty() ? std::nullopt : std::optional(value.scenario);
  walk_field(fields, "(scenario)", scenario);
  if (fields.reads() && scenario) value.scenario = std::move(*scenario);
  GPUREPRO_JSON_FIELDS((replay), (verdict));
  walk_field_if_any(fields, "job", value.job);
  walk_field_if_any(fields, "plan", value.plan);
  walk_field_if_any(fields, "group", value.group);
  if (value.group) walk_field(fields, "first_to_fail", value.first_to_fail);
}

GPUREPRO_DEFINE_JSON(CapturedFile, (path), operations, calls);
GPUREPRO_DEFINE_JSON(CaptureResult, (program), (folder), exit_status, signal, stopped, died, recorded_seconds,
                     processes, (calls), log_bytes, lost_log_bytes, cudnn, cublas, mps_variables, (scenarios),
                     crash, library_error, dropped_last, skipped, simplified, write_error);
GPUREPRO_DEFINE_JSON(ImportResult, (scenarios), files);

GPUREPRO_WALK_JSON(CheckedScenario) {
  bool refused = value.refused();
  GPUREPRO_JSON_FIELDS((scenario));
  walk_field(fields, "(refused)", refused);
  GPUREPRO_JSON_FIELDS((ops));
  if (value.has_card || !fields.writes()) walk_field(fields, "planned", value.planned);
}

GPUREPRO_WALK_JSON(CheckResult) {
  GPUREPRO_JSON_FIELDS(environment, (scenarios));
  walk_field_if_any(fields, "plan", value.plan);
  if (!fields.reads()) return;
  for (CheckedScenario& one : value.scenarios) one.has_card = value.plan.has_value();
}

GPUREPRO_DEFINE_JSON(OpResult, (op), (outcome), failure, chosen, (attempts), policy, default_choice, command,
                     defects);
GPUREPRO_DEFINE_JSON(ScenarioResult, (scenario), (outcome), expectation_met, (ops), replay, verdict);
GPUREPRO_DEFINE_JSON(GpuResult, (environment), (scenarios));

// The first GPU's result stands at the top, where a script for one GPU looks for it.
GPUREPRO_WALK_JSON(RunResult) {
  GPUREPRO_JSON_FIELDS(host, seed, (complete), (driver_state), gpu_count, expected_gpus, not_run);
  walk_fields(fields, value.gpus.front());
  std::vector<GpuResult> others(value.gpus.begin() + 1, value.gpus.end());
  walk_field(fields, "other_gpus", others);
  if (!fields.reads()) return;
  value.gpus.resize(1);
  std::ranges::move(others, std::back_inserter(value.gpus));
  for (GpuResult& gpu : value.gpus) gpu.environment.gpu_count = value.gpu_count;
}

GPUREPRO_WALK_JSON(GpuHealth) {
  walk_fields(fields, static_cast<Gpu&>(value));
  GPUREPRO_JSON_FIELDS((status), verdict, replay);
}

GPUREPRO_DEFINE_JSON(HealthProblem, (severity), (layer), device, (summary), (fix));
GPUREPRO_DEFINE_JSON(ProbedLibrary, (version), (path), cuda_version, mapped, borrowed, error);
GPUREPRO_DEFINE_JSON(StackHealth, (stack), (source), (cudnn), (cublas), shadowed_by, mixed_installs, code,
                     problems);
GPUREPRO_DEFINE_JSON(ShadowedFile, (path), (by));
GPUREPRO_DEFINE_JSON(Health, host, (status), (summary), (problems), (driver_state), (driver), gpu_count,
                     expected_gpus, (gpus), (stacks), shadowed, card, defects);

GPUREPRO_DEFINE_JSON(FrameworkSetting, framework, setting, remark);
GPUREPRO_DEFINE_JSON(SweepRecord, (scenario), seed, (complete), driver_state, not_run, (environment),
                     (answer), settings, caveats, faults, untested);
GPUREPRO_DEFINE_JSON(Configuration, api, (algorithm), math, other_layout, deep, as_written, numerical_class,
                     notes, heuristics, (workspace_bytes), (outcome), failure, timing, tflops, precision,
                     replay);
GPUREPRO_DEFINE_JSON(FrontierPoint, (workspace_bytes), (time_us), configuration);
GPUREPRO_DEFINE_JSON(Frontier, (numerical_class), deep, (points));
GPUREPRO_DEFINE_JSON(OpSweep, (index), (op), complete, recommended, best, (frontiers), (configurations),
                     unlisted, deep_candidates);
GPUREPRO_DEFINE_JSON(MemoryProbe, free_bytes, op, failure, replay);
GPUREPRO_DEFINE_JSON(Cliff, (kind), op, library, (least_free_bytes), probes);
GPUREPRO_DEFINE_JSON(Footprint, batch, activation_bytes, gradient_bytes, weight_bytes, workspace_bytes);
GPUREPRO_DEFINE_JSON(PlannedSweep, (scenario), (complete), not_run, (environment), (answer), caveats, faults,
                     untested, (plan));

GPUREPRO_WALK_JSON(WorkspaceSweep) {
  walk_fields(fields, static_cast<SweepRecord&>(value));
  GPUREPRO_JSON_FIELDS(conditions, limit_bytes, deep_budget_seconds, recommended, best, totals, (ops));
}

GPUREPRO_WALK_JSON(MemorySweep) {
  walk_fields(fields, static_cast<SweepRecord&>(value));
  GPUREPRO_JSON_FIELDS(resolution_bytes, (needed_bytes), leave_bytes, context_bytes, (cliffs));
}

GPUREPRO_WALK_JSON(BatchSweep) {
  walk_fields(fields, static_cast<SweepRecord&>(value));
  GPUREPRO_JSON_FIELDS((free_bytes), written_batch, backward_passes_added, (basis), (largest_batch),
                       arithmetic_bound, footprint, preferred, limited_by, footprints, not_counted);
}

GPUREPRO_DEFINE_JSON(TimingChange, speed, before_us, after_us, uncertainty, measurements);
GPUREPRO_DEFINE_JSON(DefectChange, (defect), (entered), meets, may_meet);
GPUREPRO_DEFINE_JSON(Thresholds, time, total_time, least_us, error_factor, strict);
GPUREPRO_DEFINE_JSON(Repeat, before, after);
GPUREPRO_DEFINE_JSON(OpPair, scenario, index, memory, before, after, repeats, failure_expected);
GPUREPRO_DEFINE_JSON(ComparedSide, (label), host, seed, not_run, (environment), driver_state, expected_gpus,
                     tested_gpus, complete);
GPUREPRO_DEFINE_JSON(PairedRuns, before, after, live, complete, pairs, warnings);
GPUREPRO_DEFINE_JSON(Change, (kind), (regression), scenario, op, operation, algorithm, (summary), command,
                     places);
GPUREPRO_DEFINE_JSON(ComparedOp, scenario, op, operation, count, before, after, chosen_before, chosen_after,
                     time);
GPUREPRO_DEFINE_JSON(ComparedNode, (host), (decision), (summary), (missing), (slower), (old_version));

GPUREPRO_WALK_JSON(UnfinishedComparison) {
  walk_fields(fields, static_cast<PairedRuns&>(value));
  GPUREPRO_JSON_FIELDS(other_gpus);
}

GPUREPRO_WALK_JSON(Comparison) {
  GPUREPRO_JSON_FIELDS((decision), (summary), complete, (before), (after), thresholds, compared, gpus,
                       (regressions), (findings), total, gaps, warnings, nodes, unreadable, only_before,
                       only_after, ops, card, defects);
  walk_field_if_any(fields, "unfinished", value.unfinished);
}

GPUREPRO_DEFINE_JSON(StressSettings, duration_seconds, iterations, streams, memory_pressure, churn_handles,
                     rotate_algorithms, random, graphs, burn_in);
GPUREPRO_DEFINE_JSON(OtherCardTrial, device, verified, failed);
GPUREPRO_DEFINE_JSON(StressMemory, sweeps, tested_bytes, free_bytes, failure);
GPUREPRO_DEFINE_JSON(StressCall, op, algorithm, stream, first_iteration, launches);
GPUREPRO_DEFINE_JSON(StressFault, (failure), count, iteration, latest_iteration, seconds, free_bytes,
                     calls_before, scenario, seed, recurrence, retrials, reproduced, failing_launch, file,
                     replay, shrink, reals, elsewhere);
GPUREPRO_DEFINE_JSON(StressLeak, bytes_per_cycle, cycles, op);
GPUREPRO_DEFINE_JSON(StressCounts, (launches), replayed, runs, (faults), declined, starved, inconclusive,
                     unverified);
GPUREPRO_DEFINE_JSON(StressWork, name, algorithms, counts, required, tflops, timed_seconds);
GPUREPRO_DEFINE_JSON(StressSample, seconds, launches, free_bytes, sensors);
GPUREPRO_DEFINE_JSON(GpuStress, (device), (environment), not_run, ended_early, seconds, iterations, (counts),
                     random_problems, handle_cycles, workers, (faults), leak, new_ecc_corrected,
                     new_ecc_uncorrected, work, timeline, untested, notes, memory, share_of_twins);

// `counts` repeats the sum over the GPUs, which is what most scripts want.
GPUREPRO_WALK_JSON(StressResult) {
  StressCounts counts = total_counts(value);
  walk_field(fields, "(counts)", counts);
  GPUREPRO_JSON_FIELDS(host, seed, (complete), settings, driver_state, gpu_count, expected_gpus, not_run,
                       (gpus));
}

GPUREPRO_DEFINE_JSON(Boundary, (field), (fails), (neighbour), neighbour_outcome, fails_beyond, bytes);
GPUREPRO_DEFINE_JSON(MinimizeResult, seed, (complete), not_run, machine_fault, descriptors_only, environment,
                     (original), failure, (smallest), confirmed, steps, boundaries, intermittent, launches,
                     repeats, trials, file, replay);

GPUREPRO_DEFINE_JSON(Setup, (gpu), (driver), (cudnn), (cublas));
GPUREPRO_DEFINE_JSON(FleetFinding, (layer), (confidence), (summary), (places), (faults), example, suspects,
                     replay);
GPUREPRO_DEFINE_JSON(SlowGpu, (place), (test), (times_slower), (peers));
GPUREPRO_DEFINE_JSON(UntestedPlaces, (reason), (places));
GPUREPRO_DEFINE_JSON(FleetWarning, (summary), (fix), (places));
GPUREPRO_DEFINE_JSON(FleetSetup, (setup), (places), (faulty));
GPUREPRO_DEFINE_JSON(FleetPlace, (host), (device), uuid, (setup), (status), launches, detail);
GPUREPRO_DEFINE_JSON(Fleet, (nodes), (passed_nodes), (faulty_nodes), (untested_nodes), warned_nodes,
                     warned_gpus, expected_nodes, (findings), other_faults, warnings, slow, short_of_gpus,
                     untested, unreadable, setups, (places));

GPUREPRO_DEFINE_JSON(ListedScenario, (name), (group), description, operations);
GPUREPRO_DEFINE_JSON(KnownCard, name, printed, card, sources);
GPUREPRO_DEFINE_JSON(ListedXid, type, codes, says, gravity, meaning, layer, suspects, action, sources);

GPUREPRO_WALK_JSON(ListedDefect) {
  walk_fields(fields, static_cast<KnownDefect&>(value));
  GPUREPRO_JSON_FIELDS(scenario);
}

GPUREPRO_WALK_JSON(CatalogListing) {
  walk_field_if_any(fields, "scenarios", value.scenarios);
  walk_field_if_any(fields, "cards", value.cards);
  walk_field_if_any(fields, "defects", value.defects);
  walk_field_if_any(fields, "xids", value.xids);
}

}  // namespace gpurepro::inline results
