#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "cli/machine_flags.h"
#include "cli/messages.h"
#include "cli/output_files.h"
#include "cli/output_flags.h"
#include "cli/overrides.h"
#include "experiments/sized_for_card.h"
#include "experiments/stress.h"
#include "scenario/catalog.h"
#include "scenario/scenario_file.h"
#include "text/bad_input.h"

namespace gpurepro::inline cli {
namespace {

class StressCommand {
 public:
  void declare(Arguments& arguments) {
    StressSettings& settings = options_.settings;
    declare_scenarios(arguments, scenarios_);
    arguments.duration("--duration", duration_,
                       "Run for this long (default 1m, unless --iterations is given)");
    arguments.number("--iterations", settings.iterations, "Make this many launches on each GPU", 1);
    arguments.number("--streams", settings.streams, "Run on this many streams, each with its own handles", 1,
                     64);
    arguments.flag("--memory-pressure", settings.memory_pressure, "Make free memory rise, fall and fragment");
    arguments.flag("--churn-handles", settings.churn_handles,
                   "Create and destroy the handles, and look for leaks");
    arguments.flag("--rotate-algorithms", settings.rotate_algorithms,
                   "Use every algorithm in turn, not the first");
    arguments.flag("--random", settings.random, "Draw new shapes, types and layouts, biased toward edges");
    arguments.flag("--no-graphs", no_graphs_, "Call the library for every launch, even of a tiny GEMM");
    declare_out_folder(arguments, out_, "Save each fault as a scenario here (default stress-faults)");
    machine_.declare_device_or_all(arguments);
    declare_expect_gpus(arguments, options_.expected_gpus);
    outputs_.declare(arguments, "Keep the JSON in this file as the run goes");
    machine_.declare_stack(arguments);
    machine_.declare_timeout(arguments);
    machine_.declare_seed(arguments);
    arguments.flag("--force", machine_.force, "Stress a GPU even if another job uses it");
    overrides_.declare(arguments);
    outputs_.declare_prometheus(arguments);
  }

  Exit run() {
    settle_options();
    const RunnerOptions machine = machine_.runner_options();
    outputs_.begin("stress");
    return outputs_.emit(present(stress(options_, machine)));
  }

 private:
  void settle_options() {
    StressSettings& settings = options_.settings;
    if (settings.random && Op{.call = overrides_.call}.named_algorithm()) {
      throw BadInput("--algorithm: one name cannot serve random problems of every kind; give default or all");
    }
    settings.burn_in = scenarios_.empty() && !settings.random;
    if (settings.burn_in) options_.scenarios = {overrides_.applied_to(built_in_scenario("burn-in"))};
    if (!scenarios_.empty()) options_.scenarios = overrides_.load(scenarios_);
    if (duration_ || !settings.iterations)
      settings.duration_seconds = duration_.value_or(Seconds(60)).count();
    settings.graphs = !no_graphs_;
    options_.seed = machine_.seed;
    options_.all_devices = machine_.all_devices;
    options_.random_call = overrides_.call;
    options_.random_memory = overrides_.memory;
    options_.on_progress = [this](const StressResult& so_far, const GpuStress& gpu) {
      show(total_counts(so_far), gpu);
      outputs_.now_and_then([&] { outputs_.draft(present(so_far)); });
    };
    options_.on_new_fault = [this](const GpuStress& gpu, StressFault& fault) { save(gpu, fault); };
  }

  void show(const StressCounts& sum, const GpuStress& gpu) const {
    const StressSettings& settings = options_.settings;
    const double by_time = settings.duration_seconds ? gpu.seconds / *settings.duration_seconds : 0;
    const double by_count =
        static_cast<double>(gpu.iterations) / static_cast<double>(settings.iterations.value_or(INT64_MAX));
    const auto& temperature = gpu.timeline.back().sensors.temperature_celsius;
    show_progress(std::min(std::max(by_time, by_count), 1.0),
                  fmt::format("{:.0f} s, {} verified, {}{}", gpu.seconds, with_commas(sum.launches),
                              counted(sum.faults, "fault"),
                              temperature ? fmt::format(", GPU {} at {} °C", gpu.device, *temperature) : ""));
  }

  std::string replay_of(const StressFault& fault) const {
    if (fault.failing_launch == 1) return "gpurepro run " + shell_quoted(*fault.file);
    std::string command = "gpurepro stress " + shell_quoted(*fault.file);
    // Real values come only after a first turn of whole numbers.
    if (fault.failing_launch > 1 && !fault.reals)
      command += fmt::format(" --iterations {}", *fault.failing_launch);
    // The fresh workers called cuBLAS for every launch, which a graph would not.
    if (fault.reproduced > 0)
      return command + (libraries_for(fault.scenario.ops).cublas ? " --no-graphs" : "");
    StressSettings pressures = options_.settings;
    pressures.random = pressures.rotate_algorithms = false;  // the scenario names its problem and algorithm
    return command + pressure_flags(pressures);
  }

  // Saved at once, so that a run which is killed has lost nothing. The name follows from the content, so
  // no run overwrites another's fault.
  void save(const GpuStress& gpu, StressFault& fault) const {
    const std::string toml = scenario_toml(fault.scenario);
    const auto file =
        std::filesystem::path(out_) / fmt::format("{}-{:08x}.toml", fault.scenario.name,
                                                  static_cast<uint32_t>(std::hash<std::string>()(toml)));
    if (write_output(file, toml)) {
      fault.file = file.string();
      const Placement placement{machine_.stack, gpu.device, machine_.seed, gpu.environment.gpu_count > 1};
      fault.replay = placed(replay_of(fault), placement);
      fault.shrink = placed("gpurepro minimize " + shell_quoted(*fault.file), placement);
    }
    note(fmt::format("GPU {}, iteration {}: {}, {}{}", gpu.device, with_commas(fault.iteration),
                     name_of(fault.failure.outcome), name_of(fault.recurrence),
                     fault.file ? "; saved as " + *fault.file : ""));
  }

  std::vector<std::string> scenarios_;
  MachineFlags machine_{.all_devices = true};
  Overrides overrides_;
  StressOptions options_;
  std::optional<Seconds> duration_;
  bool no_graphs_ = false;
  std::string out_ = "stress-faults";
  ResultFlags outputs_;
};

const Registered<StressCommand> stress_command(
    {.name = "stress",
     .position = 11,
     .summary = "Burn a GPU in, or hunt rare faults in a scenario, with every launch verified",
     .examples = {"gpurepro stress --duration 10m",
                  "gpurepro stress gan-backward-filter --duration 10m --rotate-algorithms --memory-pressure",
                  "gpurepro stress --random --streams 4 --html stress.html",
                  "gpurepro stress layer.toml --iterations 250000 --churn-handles"}});

}  // namespace
}  // namespace gpurepro::inline cli
