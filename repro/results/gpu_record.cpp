#include "results/gpu_record.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "attempt/replay_line.h"
#include "results/health.h"
#include "results/memory_fault.h"
#include "results/run_result.h"
#include "results/stress_result.h"
#include "scenario/description.h"
#include "text/quantities.h"

namespace gpurepro::inline results {
namespace {

void take_gpu(const Gpu& gpu, GpuRecord& record) {
  record.device = gpu.index;
  record.uuid = gpu.uuid;
  record.setup.gpu = gpu.name;
  record.sensors = gpu.sensors;
}

void take_environment(const Environment& environment, GpuRecord& record) {
  if (environment.gpu) take_gpu(*environment.gpu, record);
  if (environment.driver) record.setup.driver = environment.driver->version.value_or("");
  if (environment.cudnn) record.setup.cudnn = environment.cudnn->version;
  if (environment.cublas) record.setup.cublas = environment.cublas->version;
}

// What a machine's own record and each of its GPUs' start from.
template <class Result>
GpuRecord machine_record(const char* command, const Result& result, bool complete) {
  return {.host = result.host,
          .command = command,
          .driver_state = result.driver_state,
          .gpu_count = result.gpu_count,
          .expected_gpus = result.expected_gpus,
          .complete = complete};
}

// The faults of a whole machine, which belong to none of its GPUs.
void observe_machine(GpuRecord& record, const std::string& reason) {
  const std::optional<int64_t> expected_gpus = record.expected_gpus;
  if (record.driver_state == DriverState::broken) {
    record.observations.push_back({.test = "driver",
                                   .fault = "the driver does not initialise",
                                   .detail = reason,
                                   .layer = Layer::driver,
                                   .replay = "gpurepro doctor"});
  } else if (record.gpu_count < expected_gpus.value_or(0)) {
    const bool has_driver = record.driver_state != DriverState::no_driver;
    const std::vector<Suspect> suspects = {
        {Layer::hardware, "compare `lspci -d 10de:` with `nvidia-smi -L`, and look for Xid lines in `dmesg`"},
        {Layer::application,
         "see whether CUDA_VISIBLE_DEVICES, a container or the scheduler hides the others"}};
    record.observations.push_back(
        {.test = "GPU count",
         .fault = has_driver ? "fewer GPUs than expected" : "no driver, where GPUs were expected",
         .detail = fmt::format("{} of {}", record.gpu_count, *expected_gpus),
         .layer = has_driver ? Layer::unknown : Layer::driver,
         .suspects = has_driver ? suspects : std::vector<Suspect>{},
         .replay = fmt::format("gpurepro doctor --expect-gpus {}", *expected_gpus)});
  }
}

void observe_memory(const Environment& environment, GpuRecord& record) {
  const auto fault = memory_fault(environment);
  if (!fault) return;
  record.observations.push_back(
      {.test = "GPU memory",
       .fault = "uncorrected ECC errors",
       .detail = *fault,
       .layer = Layer::hardware,
       .replay = placed("gpurepro doctor", placement_of(environment, default_seed))});
}

// Some failures are about one node's state or about the scenario, and would pass for bad hardware.
void observe_failure(const Failure& failure, Observation& observation) {
  observation.fault = name_of(failure.outcome);
  if (!failure.status.empty()) observation.fault += fmt::format(" ({})", failure.status);
  observation.detail = describe(failure);
  if (failure.outcome == Outcome::out_of_memory) {
    observation.layer = Layer::memory;
  } else if (failure.outcome == Outcome::policy_gives_up) {
    observation.layer = Layer::framework;
  } else if (failure.stage == Stage::load) {
    observation.layer = Layer::library;
  }
}

std::string call_of(const Op& op) {
  return fmt::format("{} {} {} {} {} {} {}", name_of(op.api()), name_of(op.blas_api()), name_of(op.math()),
                     name_of(op.policy()), lower_case(op.call.algorithm.value_or("all")), name_of(op.guard()),
                     op.call.multiprocessors.value_or(0));
}

Observation observe_op(const OpResult& result, const std::string& test, const std::string& replay) {
  Observation observation{
      .test = test, .call = call_of(result.op), .libraries = libraries_for({result.op}), .replay = replay};
  if (shows_fault(result)) {
    observe_failure(result.failure.value_or(Failure{.outcome = result.outcome}), observation);
  }
  for (const AttemptResult& attempt : result.attempts) {
    if (!attempt.timing || attempt.algorithm.name != result.chosen) continue;
    observation.seconds = attempt.timing->median_us / 1e6;
    observation.algorithm = attempt.algorithm.name;
  }
  return observation;
}

void observe_scenario(const ScenarioResult& result, const Placement& placement, GpuRecord& record) {
  const Scenario& scenario = result.scenario;
  const auto replay = [&](const OpResult& op) {
    return placed(op.command.empty() ? "gpurepro run " + shell_quoted(scenario.name) : op.command, placement);
  };
  const std::string limits = scenario.memory.any() ? fmt::format(" ({})", describe(scenario.memory)) : "";
  bool explained = false;
  for (const OpResult& op : result.ops) {
    for (const AttemptResult& attempt : op.attempts) record.launches += attempt.launches;
    if (result.expectation_met) continue;
    Observation observation =
        observe_op(op, fmt::format("{}: {}{}", scenario.name, describe(op.op), limits), replay(op));
    explained = explained || !observation.fault.empty();
    if (op.outcome == Outcome::pass || !observation.fault.empty()) {
      record.observations.push_back(std::move(observation));
    }
  }
  if (explained || (!result.expectation_met && !shows_fault(result))) return;
  Observation whole{.test = scenario.name + limits,
                    .libraries = libraries_for(scenario.ops),
                    .replay = replay(result.ops.empty() ? OpResult{} : result.ops[0])};
  if (result.expectation_met == false) {
    whole.fault = fmt::format("{}, where {} was expected", name_of(result.outcome),
                              name_of(scenario.expected.value_or(Outcome::pass)));
  } else if (shows_fault(result)) {
    whole.fault = "the isolation ladder failed";
    whole.detail = result.verdict->summary;
    whole.layer = result.verdict->layer;
  }
  record.observations.push_back(std::move(whole));
}

// With no --device, since a card stands out only beside the node's others.
std::string doctor_line(const Health& health) {
  const auto chosen = std::ranges::find_if(health.stacks, &StackHealth::is_chosen);
  return placed("gpurepro doctor", {.stack = chosen == health.stacks.end() ? "" : chosen->stack});
}

Observation observe_problem(const HealthProblem& problem, const Health& health) {
  return {.test = "doctor",
          .fault =
              problem.layer == Layer::unknown ? "a fault" : fmt::format("a {} fault", name_of(problem.layer)),
          .detail = problem.summary + " " + problem.fix,
          .layer = problem.layer == Layer::unknown ? std::nullopt : std::optional(problem.layer),
          .libraries = {true, true},
          .replay = doctor_line(health)};
}

void observe_problems(const Health& health, GpuRecord& record) {
  for (const HealthProblem& problem : health.problems) {
    if (problem.severity != Severity::fault || problem.device != record.device) continue;
    Observation observation = observe_problem(problem, health);
    // One machine takes a call that always fails for the library's fault. A fleet can do better.
    if (problem.layer == Layer::library && problem.device) observation.layer.reset();
    record.observations.push_back(std::move(observation));
  }
}

// A GPU that passes other work, or the same work under other pressures, says nothing against this one.
std::string stress_test_name(const GpuStress& gpu, const StressSettings& settings) {
  std::set<std::string> scenarios;
  for (const StressWork& work : gpu.work) {
    const size_t colon = work.name.find(": ");  // random work has no scenario
    if (colon != std::string::npos) scenarios.insert(" " + work.name.substr(0, colon));
  }
  return fmt::format("stress{}{}", fmt::join(scenarios, ""), pressure_flags(settings));
}

void observe_stress(const GpuStress& gpu, const StressResult& result, GpuRecord& record) {
  const StressSettings& settings = result.settings;
  const Observation clean{.test = stress_test_name(gpu, settings),
                          .libraries = {true, true},
                          .replay = placed("gpurepro stress" + pressure_flags(settings),
                                           placement_of(gpu.environment, result.seed))};
  for (const StressFault& fault : gpu.faults) {
    Observation& observation = record.observations.emplace_back(clean);
    observe_failure(fault.failure, observation);
    observation.libraries = libraries_for(fault.scenario.ops);
    observation.replay = fault.replay.value_or(clean.replay);
  }
  if (gpu.leak) {
    Observation& observation = record.observations.emplace_back(clean);
    observation.fault = "a leak";
    observation.detail = format_bytes(gpu.leak->bytes_per_cycle) + " with each handle";
  }
  if (gpu.memory && gpu.memory->failure) {
    Observation& observation = record.observations.emplace_back(clean);
    observe_failure(*gpu.memory->failure, observation);
    observation.test = "memory patterns";
    observation.libraries = {};
    if (gpu.memory->failure->outcome == Outcome::wrong_result) observation.layer = Layer::hardware;
  } else if (gpu.memory && gpu.memory->sweeps > 0) {
    record.observations.push_back({.test = "memory patterns"});
  }
  for (const auto& [summary, fix] : speed_warnings(gpu))
    record.warnings.push_back({"The card " + summary + ".", fix, true});
  // The environment has the count from before the run.
  Environment environment = gpu.environment;
  if (environment.gpu && gpu.new_ecc_uncorrected > 0) {
    auto& errors = environment.gpu->sensors.ecc_uncorrected;
    errors = errors.value_or(0) + gpu.new_ecc_uncorrected;
  }
  observe_memory(environment, record);
  if (!shows_fault(gpu) && gpu.counts.launches > 0) record.observations.push_back(clean);
}

// The machine comes first if it has a fault of its own, or if it is all that there is.
std::vector<GpuRecord> with_machine(GpuRecord machine, std::vector<GpuRecord> gpus,
                                    const std::string& reason) {
  if (gpus.empty() && machine.observations.empty()) machine.untested = reason;
  if (gpus.empty() || !machine.observations.empty()) gpus.insert(gpus.begin(), std::move(machine));
  return gpus;
}

}  // namespace

std::vector<GpuRecord> gpu_records_of(const RunResult& result) {
  GpuRecord machine = machine_record("run", result, result.complete);
  if (const auto& driver = result.gpus.front().environment.driver)
    machine.setup.driver = driver->version.value_or("");
  const std::string reason = result.not_run.value_or("nothing was verified");
  std::vector<GpuRecord> gpus;
  for (const GpuResult& tested : result.gpus) {
    GpuRecord gpu = machine;
    take_environment(tested.environment, gpu);
    for (const ScenarioResult& scenario : tested.scenarios)
      observe_scenario(scenario, placement_of(tested.environment, result.seed), gpu);
    gpu.untested = why_untested(tested);
    if (gpu.observations.empty() && !gpu.untested) gpu.untested = reason;
    observe_memory(tested.environment, gpu);
    if (gpu.device || !gpu.observations.empty()) gpus.push_back(std::move(gpu));
  }
  observe_machine(machine, reason);
  return with_machine(std::move(machine), std::move(gpus), reason);
}

std::vector<GpuRecord> gpu_records_of(const Health& health) {
  GpuRecord machine = machine_record("doctor", health, true);
  if (health.driver) machine.setup.driver = health.driver->version.value_or("");
  std::vector<GpuRecord> gpus;
  for (const GpuHealth& gpu : health.gpus) {
    GpuRecord& record = gpus.emplace_back(machine);
    if (gpu.replay && gpu.replay->environment) take_environment(*gpu.replay->environment, record);
    take_gpu(gpu, record);
    record.launches = gpu.replay ? gpu.replay->launches : 0;
    observe_problems(health, record);
    if (gpu.status == HealthStatus::sound) record.observations.push_back({.test = "doctor"});
    if (record.observations.empty()) {
      record.untested = gpu.replay && gpu.replay->reason ? *gpu.replay->reason : health.summary;
    }
  }
  observe_machine(machine, health.summary);
  if (machine.observations.empty()) observe_problems(health, machine);
  std::vector<GpuRecord> all = with_machine(std::move(machine), std::move(gpus), health.summary);
  for (const HealthProblem& problem : health.problems) {
    if (problem.severity != Severity::warning) continue;
    const auto gpu = std::ranges::find_if(
        all, [&](const GpuRecord& one) { return problem.device && one.device == problem.device; });
    (gpu == all.end() ? all.front() : *gpu)
        .warnings.push_back({problem.summary, problem.fix, gpu != all.end()});
  }
  return all;
}

std::vector<GpuRecord> gpu_records_of(const StressResult& result) {
  GpuRecord machine = machine_record("stress", result, result.complete);
  std::vector<GpuRecord> gpus;
  for (const GpuStress& gpu : result.gpus) {
    GpuRecord& record = gpus.emplace_back(machine);
    take_environment(gpu.environment, record);
    record.device = gpu.device;
    record.launches = gpu.counts.launches;
    if (!gpu.timeline.empty()) record.sensors = gpu.timeline.back().sensors;
    record.complete = result.complete && !gpu.ended_early;
    observe_stress(gpu, result, record);
    record.untested = why_untested(gpu);
  }
  const std::string reason = result.not_run.value_or("nothing was verified");
  observe_machine(machine, reason);
  return with_machine(std::move(machine), std::move(gpus), reason);
}

bool shows_fault(const GpuRecord& record) {
  return std::ranges::any_of(record.observations, [](const Observation& one) { return !one.fault.empty(); });
}

std::optional<std::string> why_untested(const GpuRecord& record) {
  if (record.untested || record.complete || !record.device) return record.untested;
  return "the run was cut short";
}

std::string place_of(const GpuRecord& record) {
  return record.device ? fmt::format("{} GPU {}", record.host, *record.device) : record.host;
}

std::string describe(const Setup& setup) {
  std::vector<std::string> parts;
  if (!setup.gpu.empty()) parts.push_back(setup.gpu);
  if (!setup.driver.empty()) parts.push_back("driver " + setup.driver);
  if (!setup.cudnn.empty()) parts.push_back("cuDNN " + setup.cudnn);
  if (!setup.cublas.empty()) parts.push_back("cuBLAS " + setup.cublas);
  return parts.empty() ? "no GPU or driver" : fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace gpurepro::inline results
