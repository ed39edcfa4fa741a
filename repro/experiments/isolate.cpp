#include "experiments/isolate.h"

#include <algorithm>

#include "attempt/interrupt.h"
#include "diagnosis/shortage.h"
#include "experiments/policy.h"
#include "experiments/try_algorithm.h"
#include "results/attempts.h"
#include "results/memory_fault.h"

namespace gpurepro::inline experiments {
namespace {

constexpr size_t most_retrials = 3;  // for one operation

// With no operation to go by, the log's status says which library failed.
Libraries libraries_to_try(const Scenario& scenario) {
  if (!scenario.ops.empty()) return libraries_for(scenario.ops);
  const std::string status = scenario.origin.status.value_or("");
  return {.cudnn = !status.starts_with("CUBLAS"), .cublas = !status.starts_with("CUDNN")};
}

Op on_whole_gpu(Op op) {
  op.call.multiprocessors.reset();
  return op;
}

// What the job's own limit on multiprocessors leaves of the algorithms, before memory is taken away.
const std::vector<AttemptResult>& with_ample_memory_as_job(const OpTrial& trial) {
  return trial.confined.empty() ? trial.ample : trial.confined;
}

class Climb {
 public:
  Climb(const Scenario& scenario, Runner& runner, const RunOptions& options,
        const std::vector<OpResult>& plain)
      : scenario_(scenario),
        runner_(runner),
        options_(options),
        plain_(plain),
        ladder_{.seed = options.seed, .launches = options.launches} {}

  Ladder climb() {
    ladder_.survey = runner_.survey();
    if (ladder_.survey.state == DriverState::ready && machine_works()) try_operations();
    ladder_.environment = runner_.environment();
    ladder_.interrupted = interrupted();
    return std::move(ladder_);
  }

 private:
  bool machine_works() {
    ladder_.driver = runner_.check_driver();
    if (ladder_.driver->failure) return false;
    const Libraries libraries = libraries_to_try(scenario_);
    if (!libraries.cudnn && !libraries.cublas) return true;
    ladder_.stack = runner_.check_stack({libraries});
    const MaybeFailure& failure = ladder_.stack->failure;
    if (failure && failure->stage == Stage::handle && is_fault(failure->outcome)) {
      ladder_.stack_elsewhere =
          on_other_card(*failure, [&](Runner& other) { return other.check_stack({libraries}).failure; });
    }
    return !failure;
  }

  // An idle card with sound memory, of the same model if there is one.
  const Gpu* other_card() const {
    const Gpu& own = *runner_.environment().gpu;
    const Gpu* found = nullptr;
    for (const Gpu& gpu : ladder_.survey.gpus) {
      const bool is_free = runner_.options().force || !visible_job(gpu);
      if (gpu.index == own.index || !is_free || memory_fault({.gpu = gpu})) continue;
      if (found == nullptr || (gpu.name == own.name && found->name != own.name)) found = &gpu;
    }
    return found;
  }

  std::optional<OtherCard> on_other_card(const Failure& first,
                                         const std::function<MaybeFailure(Runner&)>& repeat) const {
    const Gpu* gpu = other_card();
    if (gpu == nullptr) return std::nullopt;
    RunnerOptions options = runner_.options();
    options.device = gpu->index;
    Runner other(std::move(options));
    const MaybeFailure again = repeat(other);
    if (again && !fails_alike(first, again)) return std::nullopt;
    return OtherCard{gpu->index, gpu->name == runner_.environment().gpu->name, again.has_value()};
  }

  std::optional<OtherCard> again_on_other_card(const Op& op, const AttemptResult& first) const {
    return on_other_card(*first.failure, [&](Runner& other) {
      return try_algorithm({on_whole_gpu(op), {}, ladder_.seed, ladder_.launches},
                           {.name = first.algorithm.name}, other)
          .failure;
    });
  }

  void try_operations() {
    for (size_t index = 0; index < scenario_.ops.size() && !interrupted(); ++index) {
      const OpResult plain = index < plain_.size() ? plain_[index] : OpResult{};
      ladder_.ops.push_back(with_ample_memory(scenario_.resolved_op(index), plain));
      if (has_fewer_multiprocessors(ladder_.ops.back().op))
        on_fewer_multiprocessors(ladder_.ops.back(), plain);
      limited_faults_.push_back(place_faults(ladder_.ops.back(), plain));
    }
    for (OpTrial& trial : ladder_.ops) retry_faults(trial);

    if (scenario_.memory.takes_free_memory()) ladder_.limits_skipped = runner_.why_not_take_memory();
    if (ladder_.limits_skipped) return;
    for (auto faults = limited_faults_.begin(); OpTrial& trial : ladder_.ops) {
      trial.limited = std::move(*faults++);
      if (std::ranges::none_of(with_ample_memory_as_job(trial), ran_cleanly, &AttemptResult::outcome))
        continue;
      if (scenario_.memory.any() && trial.limited.empty()) under_limits(trial);
      if (has_policy(trial.op)) with_policy(trial);
    }
  }

  AttemptResult attempt(const Op& op, const Algorithm& algorithm, const MemoryLimits& memory = {}) {
    return try_algorithm({op, memory, options_.seed, options_.launches, options_.precision, options_.timing},
                         algorithm, runner_);
  }

  bool has_fewer_multiprocessors(const Op& op) const {
    const int64_t all = runner_.environment().gpu->multiprocessors;
    return op.library() != CalledLibrary::none && op.call.multiprocessors.value_or(all) < all;
  }

  OpTrial with_ample_memory(const Op& op, const OpResult& plain) {
    OpTrial trial{.op = op};
    trial.failure =
        try_offered(on_whole_gpu(op), has_fewer_multiprocessors(op) ? OpResult{} : plain, trial.ample);
    return trial;
  }

  // The library offers other algorithms for fewer multiprocessors. Each that goes wrong is tried on the whole
  // GPU too, or the limit would be blamed for what is the algorithm's.
  void on_fewer_multiprocessors(OpTrial& trial, const OpResult& plain) {
    const auto ran = [](Outcome outcome) {
      return outcome == Outcome::pass || outcome == Outcome::unverified;
    };
    if (std::ranges::none_of(trial.ample, ran, &AttemptResult::outcome)) return;
    if (const auto failure = try_offered(trial.op, plain, trial.confined))
      trial.confined.push_back({.algorithm = {.name = std::string(default_algorithm)}, .failure = failure});
    for (const AttemptResult& result : trial.confined) {
      if (is_fault(result.outcome()) && attempt_named(trial.ample, result.algorithm.name) == nullptr)
        trial.ample.push_back(attempt(on_whole_gpu(trial.op), {.name = result.algorithm.name}));
    }
    const std::vector<AttemptResult> own = apart_from(trial.ample, trial.confined);
    if (const AttemptResult* worst = deciding_attempt(own); worst != nullptr && is_fault(worst->outcome()))
      trial.confined_retrial = retry(trial.op, *worst);
  }

  // With ample memory. Fails only if the algorithms cannot be listed.
  MaybeFailure try_offered(const Op& op, const OpResult& plain, std::vector<AttemptResult>& attempts) {
    auto offered = runner_.algorithms(op);
    if (!offered) return offered.failure();
    const auto ample = [&](const Algorithm& algorithm) {
      const AttemptResult* known = attempt_named(plain.attempts, algorithm.name);
      return known != nullptr && !scenario_.memory.any() ? *known : attempt(op, algorithm);
    };
    for (const Algorithm& algorithm : *offered) {
      if (fails_every_algorithm(attempts.emplace_back(ample(algorithm))) && !algorithm.refusal) return {};
    }
    // The job's own algorithm may be one that no heuristic offers.
    if (const auto name = op.named_algorithm(); name && attempt_named(attempts, *name) == nullptr) {
      AttemptResult named = ample({.name = *name});
      if (attempt_named(attempts, named.algorithm.name) == nullptr) attempts.push_back(std::move(named));
    }
    return {};
  }

  // A fault of the plain run that ample memory did not show either needs the limits, and is returned, or
  // comes and goes, and takes the place of the pass.
  std::vector<AttemptResult> place_faults(OpTrial& trial, const OpResult& plain) {
    std::vector<AttemptResult> limited;
    std::vector<AttemptResult>& made = trial.confined.empty() ? trial.ample : trial.confined;
    if (plain.attempts.empty() && is_fault(plain.outcome) && !trial.failure && trial.confined.empty())
      trial.failure = plain.failure;
    for (const AttemptResult& fault : plain.attempts) {
      if (!is_fault(fault.outcome())) continue;
      const auto ample = std::ranges::find(made, fault.algorithm.name,
                                           [](const AttemptResult& one) { return one.algorithm.name; });
      if (ample != made.end() && is_fault(ample->outcome())) continue;
      if (scenario_.memory.any() &&
          fails_alike(*fault.failure, attempt(trial.op, fault.algorithm, scenario_.memory).failure)) {
        limited.push_back(fault);
      } else if (ample == made.end()) {
        made.push_back(fault);
      } else {
        *ample = fault;
      }
    }
    return limited;
  }

  // In a process that has run nothing else, a fault is the algorithm's own and not an earlier call's.
  Retrial retry(const Op& op, const AttemptResult& first) {
    Retrial retrial{.algorithm = first.algorithm.name};
    for (int64_t i = 0; i < retrials_for(*first.failure); ++i) {
      runner_.retire_worker();
      const AttemptResult again = attempt(op, {.name = retrial.algorithm});
      retrial.tries += again.outcome() == Outcome::skipped ? 0 : 1;
      retrial.failures += fails_alike(*first.failure, again.failure) ? 1 : 0;
    }
    return retrial;
  }

  void retry_faults(OpTrial& trial) {
    if (const AttemptResult* last = deciding_attempt(trial.ample);
        last != nullptr && last->outcome() == Outcome::declined) {
      if (const auto other = again_on_other_card(trial.op, *last))
        trial.retrials.push_back({.algorithm = last->algorithm.name, .other_card = other});
    }
    for (const AttemptResult& first : trial.ample) {
      if (!is_fault(first.outcome()) || trial.retrials.size() == most_retrials) continue;
      Retrial retrial = retry(on_whole_gpu(trial.op), first);
      if (retrial.failures < retrial.tries && !ladder_.driver_recheck)
        ladder_.driver_recheck = runner_.check_driver();
      if (retrial.tries > 0 && retrial.failures == retrial.tries)
        retrial.other_card = again_on_other_card(trial.op, first);
      trial.retrials.push_back(std::move(retrial));
    }
  }

  void under_limits(OpTrial& trial) {
    const MemoryLimits& memory = scenario_.memory;
    if (const auto name = trial.op.named_algorithm())
      trial.limited.push_back(attempt(trial.op, {.name = *name}, memory));
    if (!trial.limited.empty() && ran_cleanly(trial.limited.front().outcome())) return;

    std::vector<Algorithm> verified;
    for (const AttemptResult& result : with_ample_memory_as_job(trial)) {
      if (ran_cleanly(result.outcome()) && attempt_named(trial.limited, result.algorithm.name) == nullptr)
        verified.push_back(result.algorithm);
    }
    std::ranges::stable_sort(verified, {}, &Algorithm::workspace_bytes);
    for (const Algorithm& algorithm : verified) {
      const AttemptResult& result = trial.limited.emplace_back(attempt(trial.op, algorithm, memory));
      // Each of these costs a cold worker, and one that passes or the smallest that does not fit decides.
      const bool decides = ran_cleanly(result.outcome()) || result.outcome() == Outcome::out_of_memory;
      if (fails_every_algorithm(result) || (memory.takes_free_memory() && decides)) break;
    }
  }

  void with_policy(OpTrial& trial) {
    const std::vector<AttemptResult>& ample = with_ample_memory_as_job(trial);
    std::vector<Algorithm> offered(ample.size());
    std::ranges::transform(ample, offered.begin(), &AttemptResult::algorithm);
    const auto call = [&](const Algorithm& algorithm, const MemoryLimits& memory, bool timed) {
      const AttemptResult* known = attempt_named(ample, algorithm.name);
      // Rung 3 has already answered for what failed there, and for untimed tuning in ample memory.
      const bool as_before = !timed && !memory.scratch_available && !memory.takes_free_memory() &&
                             memory.holes.empty() &&
                             algorithm.workspace_bytes <= memory.workspace_limit.value_or(INT64_MAX);
      if (known != nullptr && (known->failure || as_before)) return *known;
      return try_algorithm({.op = trial.op,
                            .memory = memory,
                            .seed = ladder_.seed,
                            .timing = timed ? std::optional(autotune_timing) : std::nullopt},
                           algorithm, runner_);
    };
    trial.policy = follow_policy(trial.op.policy(), trial.op, scenario_.memory, offered, call);
    if (const auto fixed = mended(trial.op.policy());
        fixed && trial.policy->outcome == Outcome::policy_gives_up) {
      trial.mended_policy = follow_policy(*fixed, trial.op, scenario_.memory, offered, call);
    }
  }

  const Scenario& scenario_;
  Runner& runner_;
  const RunOptions& options_;
  const std::vector<OpResult>& plain_;
  Ladder ladder_;
  std::vector<std::vector<AttemptResult>> limited_faults_;  // by operation
};

}  // namespace

Ladder isolate(const Scenario& scenario, Runner& runner, uint64_t seed, int64_t launches) {
  return isolate(scenario, runner, RunOptions{.seed = seed, .launches = launches}, {});
}

Ladder isolate(const Scenario& scenario, Runner& runner, const RunOptions& options,
               const std::vector<OpResult>& plain) {
  return Climb(scenario, runner, options, plain).climb();
}

}  // namespace gpurepro::inline experiments
