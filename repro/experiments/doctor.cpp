#include "experiments/doctor.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <future>

#include "attempt/host_name.h"
#include "attempt/interrupt.h"
#include "diagnosis/replay/replay.h"
#include "experiments/isolate.h"
#include "experiments/sized_for_card.h"
#include "scenario/catalog.h"

namespace gpurepro::inline experiments {
namespace {

// A machine may have dozens of conda environments, and loading a cuBLAS reads hundreds of megabytes.
constexpr int stacks_probed_at_once = 8;

ProbedLibrary probe_library(Runner& runner, const std::filesystem::path& path, Libraries which,
                            std::optional<Library> Environment::* field) {
  const Stack& stack = runner.options().stack;
  ProbedLibrary probed{.path = path.string()};
  probed.borrowed = !stack.given.empty() && std::ranges::count(stack.folders, path.parent_path()) == 0;
  const MaybeFailure failure = runner.check_stack({.libraries = which, .create_handles = false}).failure;
  if (failure && failure->outcome != Outcome::skipped) probed.error = describe(*failure);
  if (const std::optional<Library>& library = runner.environment().*field) {
    probed.version = library->version;
    probed.cuda_version = library->cuda_version;
    probed.mapped = library->path;
  }
  return probed;
}

StackHealth probe_stack(const FoundStack& found, RunnerOptions options) {
  const Stack& stack = found.stack;
  options.stack = stack;
  Runner runner(std::move(options));
  StackHealth health{.stack = stack.given, .source = found.source};
  if (found.shadowed_by) health.shadowed_by = found.shadowed_by->string();
  if (stack.cudnn) health.cudnn = probe_library(runner, *stack.cudnn, {.cudnn = true}, &Environment::cudnn);
  if (stack.cublas)
    health.cublas = probe_library(runner, *stack.cublas, {.cublas = true}, &Environment::cublas);
  health.mixed_installs = runner.environment().mixed_installs;
  if (health.is_chosen()) health.code = code_of_stack(stack);
  return health;
}

// Only the operations whose library is there, so that a missing one does not read as a fault.
Scenario checkup_scenario(const Scenario& written, const Stack& stack, const Gpu& gpu) {
  Scenario scenario = sized_for_card(written, gpu);
  scenario.invocation = scenario.name;
  std::erase_if(scenario.ops,
                [&](const Op& op) { return !(libraries_for({op}).cudnn ? stack.cudnn : stack.cublas); });
  if (!stack.cublas) scenario.invocation += " --op 0";
  return scenario;
}

// The ladder's first three rungs, with only the library's first choice of algorithm.
Ladder quick_ladder(const Scenario& scenario, Runner& runner, uint64_t seed) {
  Ladder ladder{.survey = runner.survey(), .seed = seed};
  if (ladder.survey.state == DriverState::ready) ladder.driver = runner.check_driver();
  if (ladder.driver && !ladder.driver->failure)
    ladder.stack = runner.check_stack({libraries_for(scenario.ops)});
  for (size_t index = 0; ladder.stack && !ladder.stack->failure && index < scenario.ops.size(); ++index) {
    const Op op = scenario.resolved_op(index);
    ladder.ops.push_back({.op = op, .ample = {runner.attempt({.op = op, .seed = seed})}});
  }
  ladder.environment = runner.environment();
  ladder.interrupted = interrupted();
  return ladder;
}

bool first_choice_faulted(const OpTrial& trial) { return is_fault(trial.ample.front().outcome()); }
bool first_choice_declined(const OpTrial& trial) {
  const AttemptResult& first = trial.ample.front();
  return first.outcome() == Outcome::declined ||
         (first.outcome() == Outcome::out_of_memory && first.failure->stage == Stage::launch);
}

GpuHealth try_gpu(const Gpu& gpu, const Scenario& scenario, Runner runner, uint64_t seed) {
  Ladder ladder = quick_ladder(scenario, runner, seed);
  const bool faulted = std::ranges::any_of(ladder.ops, first_choice_faulted);
  if (faulted || std::ranges::any_of(ladder.ops, first_choice_declined)) {
    // The whole ladder tells whose fault it is. If that passes, a fault has come and gone.
    runner.retire_worker();
    Ladder whole = isolate(scenario, runner, seed);
    if (faulted && judge_replay(scenario, whole).verdict.layer == Layer::none) {
      for (OpTrial& trial : ladder.ops) {
        if (first_choice_faulted(trial)) trial.retrials = {{trial.ample.front().algorithm.name, 1, 0}};
      }
    } else if (!whole.interrupted) {
      ladder = std::move(whole);
    }
  }
  ReplayedVerdict judged = judge_replay(scenario, ladder);
  return {gpu, HealthStatus::not_tested, std::move(judged.replay), std::move(judged.verdict)};
}

std::vector<GpuHealth> try_gpus(const Survey& survey, Runner surveyor, const DoctorOptions& options) {
  if (survey.state != DriverState::ready) return {};
  const Scenario checkup = built_in_scenario("checkup");
  std::vector<std::future<GpuHealth>> trials;
  const auto start = [&](const Gpu& gpu, Runner runner) {
    trials.push_back(std::async(std::launch::async, try_gpu, gpu,
                                checkup_scenario(checkup, options.runner.stack, gpu), std::move(runner),
                                options.seed));
  };
  // The surveyor's worker has already paid for cuInit.
  start(survey.gpus.at(options.runner.device), std::move(surveyor));
  for (const Gpu& gpu : survey.gpus) {
    if (!options.every_device || gpu.index == options.runner.device) continue;
    RunnerOptions on_this_gpu = options.runner;
    on_this_gpu.device = gpu.index;
    start(gpu, Runner(std::move(on_this_gpu)));
  }
  std::vector<GpuHealth> gpus;
  gpus.reserve(trials.size());
  for (auto& trial : trials) gpus.push_back(trial.get());
  return gpus;
}

// The chosen one comes first. If --stack did not name it, the others follow.
Inventory stacks_to_list(const Stack& chosen) {
  if (chosen.given.empty()) return take_inventory(usual_stack_places());
  Inventory inventory = inventory_of(chosen, this_loader_path());
  if (chosen.chosen_as.empty()) return inventory;
  for (FoundStack& other : take_inventory(usual_stack_places()).stacks) {
    if (!other.stack.cudnn || other.stack.cudnn == chosen.cudnn) continue;
    if (other.source == StackSource::loader)
      other = {find_stack(other.stack.cudnn->string()), StackSource::loader_path};
    inventory.stacks.push_back(std::move(other));
  }
  return inventory;
}

// cuDNN loads most of its parts only when they are first called.
void add_mixtures_seen_on_gpus(StackHealth& stack, const std::vector<GpuHealth>& gpus) {
  for (const GpuHealth& gpu : gpus) {
    if (!gpu.replay->environment) continue;
    for (const std::string& mixture : gpu.replay->environment->mixed_installs) {
      if (std::ranges::count(stack.mixed_installs, mixture) == 0) stack.mixed_installs.push_back(mixture);
    }
  }
}

}  // namespace

Health examine_machine(const DoctorOptions& options) {
  const Inventory inventory = stacks_to_list(options.runner.stack);

  std::vector<StackHealth> stacks(inventory.stacks.size());
  std::atomic<size_t> next = 0;
  const auto probe_in_turn = [&] {
    for (size_t i = next++; i < stacks.size(); i = next++)
      stacks[i] = probe_stack(inventory.stacks[i], options.runner);
  };
  std::array<std::future<void>, stacks_probed_at_once> probes;
  for (auto& probe : probes) probe = std::async(std::launch::async, probe_in_turn);

  Runner surveyor(options.runner);
  const Survey survey = surveyor.survey();
  Health health{.host = host_name(),
                .driver_state = survey.state,
                .driver = survey.driver,
                .gpu_count = std::ssize(survey.gpus),
                .expected_gpus = options.expected_gpus,
                .gpus = try_gpus(survey, std::move(surveyor), options),
                .card = options.card};
  for (auto& probe : probes) probe.get();
  health.stacks = std::move(stacks);
  if (!health.stacks.empty() && health.stacks[0].is_chosen())
    add_mixtures_seen_on_gpus(health.stacks[0], health.gpus);
  for (const Shadow& shadow : inventory.shadows) {
    health.shadowed.push_back({shadow.hidden.string(), shadow.winner.string()});
  }
  judge_health(health, survey);
  return health;
}

}  // namespace gpurepro::inline experiments
