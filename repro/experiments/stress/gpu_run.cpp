#include "experiments/stress/gpu_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "attempt/interrupt.h"
#include "diagnosis/shortage.h"
#include "experiments/sized_for_card.h"
#include "experiments/stress/leak_check.h"
#include "experiments/stress/ledger.h"
#include "experiments/stress/send_batch.h"
#include "experiments/stress/timeline.h"
#include "text/json.h"

namespace gpurepro::inline experiments {
namespace {

constexpr double seconds_between_samples = 0.5;
constexpr int64_t most_idle_batches = 200;
constexpr int64_t batches_between_memory_tests = 64;

// The libraries cache something for every shape that they meet, so a worker serves only so many.
constexpr int64_t random_problems_for_a_worker = 20'000;

// Some defects show only to a client of MPS, and no other limit stands in for its share.
bool is_of_mps_client(const Scenario& scenario) {
  const auto is_limited = [&](const Op& op) {
    return op.call.multiprocessors || scenario.call.multiprocessors;
  };
  return scenario.origin.mps_percentage && std::ranges::any_of(scenario.ops, is_limited);
}

class GpuRun {
 public:
  GpuRun(const StressOptions& options, Runner& runner, const GpuProgress& progress)
      : options_(options), runner_(runner), progress_(progress), ledger_(result_, options, runner) {}

  GpuStress run() {
    result_.device = runner_.options().device;
    jobs_ = jobs_of(options_.settings.burn_in ? std::vector{burn_in()} : options_.scenarios, result_.notes);
    if (open()) {
      start_ = std::chrono::steady_clock::now();
      sample();
      work(Schedule(options_, takeable_bytes()));
      sample();
      if (std::ranges::any_of(
              jobs_, [](const StressJob& job) { return !job.verified.empty() && !job.has_had_reals; }))
        ledger_.note("the run was too short to give every operation real values as well as whole numbers");
      if (!interrupted()) leaks_.finish(runner_);
    }
    take_stock();
    if (std::ranges::any_of(options_.scenarios, is_of_mps_client) &&
        !result_.environment.gpu.value_or(Gpu{}).mps)
      result_.untested.emplace_back("the scenario is of an MPS client, and no MPS server runs here");
    if (const auto& reason = result_.environment.host_reference) {
      ledger_.note(fmt::format("the host checked each launch, which is much slower, because {}", *reason));
    }
    if (const auto& reason = result_.environment.plain_checks)
      ledger_.note("the plain checking kernels took over from the fast ones, since " + *reason);
    return result_;
  }

 private:
  Scenario burn_in() {
    runner_.survey();
    const Stack& stack = runner_.options().stack;
    if (stack.cudnn) runner_.check_stack({.libraries = {.cudnn = true}, .create_handles = false});
    const Environment& found = runner_.environment();
    Scenario scenario = sized_for_card(options_.scenarios.front(), found.gpu.value_or(Gpu{}),
                                       parse_version(found.cudnn.value_or(Library{}).version));
    if (scenario.ops.empty()) result_.untested.emplace_back("the card lacks the type that was asked for");
    if (stack.cublas && !stack.cudnn) {
      std::erase_if(scenario.ops, [](const Op& op) { return op.library() == CalledLibrary::cudnn; });
      result_.untested.emplace_back("no convolution ran, since this stack has no cuDNN");
    }
    return scenario;
  }

  // The first comes before any operand takes its share of the memory.
  void test_memory() {
    StressMemory& memory = result_.memory ? *result_.memory : result_.memory.emplace();
    const auto answer =
        runner_.ask("test_memory", {{"seed", options_.seed + static_cast<uint64_t>(memory.sweeps)}});
    const auto report = answer ? answer->get<PatternReport>() : PatternReport{.failure = answer.failure()};
    if (interrupted()) return;
    // Our own test that runs out of memory, or of time before it has ever finished, says nothing of the card.
    const Outcome outcome = report.failure ? report.failure->outcome : Outcome::pass;
    if (report.failure && (!is_fault(outcome) || (outcome == Outcome::timeout && memory.sweeps == 0))) {
      if (memory.sweeps > 0)
        return ledger_.note("a later memory test was left out: " + describe(*report.failure));
      result_.untested.push_back("its memory was not tested: " + describe(*report.failure));
      tests_memory_ = false;
      return;
    }
    tests_memory_ = !report.failure;
    memory.failure = report.failure;
    ++memory.sweeps;
    if (report.tested_bytes <= memory.tested_bytes) return;
    memory.tested_bytes = report.tested_bytes;
    memory.free_bytes = report.free_bytes;
  }

  void take_stock() {
    result_.leak = leaks_.leak();
    result_.environment = runner_.environment();
    result_.workers = runner_.workers_started();
  }

  bool open() {
    runner_.survey();
    const auto& gpu = runner_.environment().gpu;
    if (const auto job = gpu && !runner_.options().force ? visible_job(*gpu) : std::nullopt) {
      result_.not_run = *job + ", and a stress run would slow it; --force goes ahead anyway";
      return false;
    }
    std::vector<Op> ops;
    ops.reserve(jobs_.size());
    for (const StressJob& job : jobs_) ops.push_back(job.op);
    const Libraries libraries = options_.settings.random ? Libraries{true, true} : libraries_for(ops);
    const MaybeFailure failure = runner_.check_stack({libraries}).failure;
    if (!failure) return true;
    result_.not_run = describe(*failure);
    if (const auto job = crowding_job(*failure, runner_.environment())) {
      *result_.not_run += "; " + *job;
    } else if (is_fault(failure->outcome)) {
      StressJob first = jobs_.empty() ? random_job(options_, 0) : jobs_.front();
      ledger_.enter_refusal(first, *failure);
    }
    return false;
  }

  std::optional<int64_t> takeable_bytes() {
    const auto objection = runner_.why_not_take_memory();
    const auto& gpu = runner_.environment().gpu;
    const auto job = gpu ? other_job(*gpu) : std::nullopt;
    shared_ = job.has_value();
    if (job && options_.settings.churn_handles) {
      result_.untested.push_back(
          "leaks were not looked for, since another job would also change the free memory: " + *job);
    }
    tests_memory_ = options_.settings.burn_in && !objection;
    if (options_.settings.burn_in && objection)
      result_.untested.push_back("its memory was not tested: " + *objection);
    if (!objection) return gpu ? std::optional(gpu->total_bytes) : std::nullopt;
    const bool wanted =
        options_.settings.memory_pressure || options_.random_memory.free ||
        std::ranges::any_of(jobs_, [](const StressJob& one) { return one.free_bytes.has_value(); });
    if (wanted) result_.untested.push_back("no memory was taken away: " + *objection);
    return std::nullopt;
  }

  bool has_time() {
    result_.seconds = Seconds(std::chrono::steady_clock::now() - start_).count();
    const auto& duration = options_.settings.duration_seconds;
    return !interrupted() &&
           (!duration || result_.seconds < *duration || batches_ == 0 || first_round_goes_on_);
  }

  void work(Schedule schedule) {
    const StressSettings& settings = options_.settings;
    for (StressJob& job : jobs_) {
      ledger_.enrol(job);
      list(job);
    }
    int64_t idle_batches = 0;
    for (; has_time() && result_.iterations < settings.iterations.value_or(INT64_MAX); ++batches_) {
      if (tests_memory_ && batches_ % batches_between_memory_tests == 0) test_memory();
      PlannedBatch planned;
      if (!settings.random || batches_ % 2 == 0) planned = schedule.next_of_scenarios(jobs_);
      if (planned.jobs.empty() && settings.random) planned = schedule.next_of_random(draw_problems());
      if (settings.iterations) trim_batch(planned, *settings.iterations - result_.iterations);

      const int64_t verified_before = result_.counts.launches + result_.counts.unverified;
      if (planned.jobs.empty() && !settings.random) {
        result_.ended_early = "no operation has an algorithm left to run";
      } else if (!planned.jobs.empty()) {
        carry_out(planned);
      }
      idle_batches =
          result_.counts.launches + result_.counts.unverified > verified_before ? 0 : idle_batches + 1;
      if (idle_batches == most_idle_batches) {
        result_.ended_early = fmt::format("nothing was verified in {} batches in a row", idle_batches);
      }
      if (result_.ended_early) return;
      first_round_goes_on_ = std::ranges::any_of(jobs_, [](const StressJob& job) {
        return !job.has_had_reals && job.faults_in_a_row.empty() && !job.algorithms.empty();
      });
    }
  }

  void list(StressJob& job) {
    const MaybeFailure failure = list_algorithms(job, runner_);
    if (failure && !interrupted()) ledger_.enter_refusal(job, *failure);
  }

  std::vector<StressJob>& draw_problems() {
    random_jobs_.clear();
    for (int64_t stream = 0; stream < options_.settings.streams; ++stream) {
      list(random_jobs_.emplace_back(random_job(options_, result_.random_problems++)));
      if (result_.random_problems % random_problems_for_a_worker == 0) runner_.retire_worker();
    }
    return random_jobs_;
  }

  void carry_out(const PlannedBatch& planned) {
    const BatchReport report = send_batch(planned.batch, runner_, [this] {
      show_progress();
      return has_time();
    });
    has_time();
    if (const auto& free = report.least_free_bytes)
      least_free_bytes_ = std::min(*free, least_free_bytes_.value_or(*free));
    const int64_t faults_before = result_.counts.faults;
    ledger_.enter(planned, report);
    if (report.failure && report.failure->stage == Stage::driver && !interrupted()) {
      result_.ended_early = "the GPU no longer answers: " + describe(*report.failure);
    }
    if (report.free_bytes_after) {
      result_.handle_cycles += std::ssize(planned.jobs);
      if (!shared_ && result_.counts.faults == faults_before && !first_failure(report)) {
        leaks_.observe(planned.batch, *report.free_bytes_after, runner_);
      }
    }
    show_progress();
  }

  void show_progress() {
    if (result_.seconds - result_.timeline.back().seconds >= seconds_between_samples) sample();
  }

  void sample() {
    has_time();
    const Sensors sensors = runner_.sensors();
    add_sample(result_.timeline,
               {result_.seconds, result_.counts.launches, std::exchange(least_free_bytes_, {}), sensors});
    if (const auto& gpu = runner_.environment().gpu) {
      const auto rise = [&](std::optional<int64_t> Sensors::* count) {
        return sensors.*count && gpu->sensors.*count ? *(sensors.*count) - *(gpu->sensors.*count) : 0;
      };
      result_.new_ecc_corrected = std::max(result_.new_ecc_corrected, rise(&Sensors::ecc_corrected));
      result_.new_ecc_uncorrected = std::max(result_.new_ecc_uncorrected, rise(&Sensors::ecc_uncorrected));
    }
    take_stock();
    progress_(result_);
  }

  const StressOptions& options_;
  Runner& runner_;
  const GpuProgress& progress_;
  GpuStress result_;
  Ledger ledger_;
  LeakCheck leaks_;
  std::vector<StressJob> jobs_;
  std::vector<StressJob> random_jobs_;
  std::chrono::steady_clock::time_point start_;
  int64_t batches_ = 0;
  bool first_round_goes_on_ =
      false;  // the duration does not end a run before each operation has had both inputs
  bool shared_ = false;
  bool tests_memory_ = false;
  std::optional<int64_t> least_free_bytes_;  // since the last sample
};

}  // namespace

GpuStress stress_gpu(const StressOptions& options, Runner& runner, const GpuProgress& progress) {
  return GpuRun(options, runner, progress).run();
}

}  // namespace gpurepro::inline experiments
