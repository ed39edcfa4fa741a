#include "experiments/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "attempt/host_name.h"
#include "attempt/interrupt.h"
#include "attempt/replay_line.h"
#include "diagnosis/defects/replayed_defects.h"
#include "diagnosis/odd_card.h"
#include "diagnosis/replay/replay.h"
#include "diagnosis/shortage.h"
#include "experiments/each_gpu.h"
#include "experiments/final_environment.h"
#include "experiments/isolate.h"
#include "experiments/policy.h"
#include "experiments/try_algorithm.h"
#include "knowledge/defect.h"
#include "ops/op.h"
#include "results/attempts.h"
#include "scenario/catalog.h"
#include "text/version.h"

namespace gpurepro::inline experiments {
namespace {

OpResult failed_op(const Op& op, const Failure& failure) {
  return {.op = op, .outcome = failure.outcome, .failure = failure};
}

// A fault in any call that the policy made outweighs how the policy ended.
void conclude_with_policy(OpResult& result, PolicyRun policy) {
  const bool called = policy.last_call && !policy.last_call->failure;
  result.chosen = called ? std::optional(policy.last_call->algorithm.name) : std::nullopt;
  if (!is_fault(result.outcome) && policy.outcome != result.outcome) {
    result.outcome = policy.outcome;
    result.failure = policy.last_call
                         ? policy.last_call->failure
                         : Failure{policy.outcome, Stage::workspace, "", "", policy.steps.back()};
  }
  result.policy = std::move(policy);
}

OpResult run_policy(const Attempt& base, const std::vector<Algorithm>& offered, Runner& runner) {
  std::vector<AttemptResult> attempts;  // the last of each algorithm, unless an earlier one was a fault
  const auto attempt = [&](const Algorithm& algorithm, const MemoryLimits& memory, bool timed) {
    Attempt limited = base;
    limited.memory = memory;
    if (timed && !limited.timing) limited.timing = autotune_timing;
    const AttemptResult result = try_algorithm(limited, algorithm, runner);
    const auto earlier = std::ranges::find(attempts, algorithm.name,
                                           [](const AttemptResult& made) { return made.algorithm.name; });
    if (earlier == attempts.end()) {
      attempts.push_back(result);
    } else if (!is_fault(earlier->outcome())) {
      *earlier = result;
    }
    return result;
  };
  PolicyRun policy = follow_policy(base.op.policy(), base.op, base.memory, offered, attempt);
  OpResult result = summarize_attempts(base.op, std::move(attempts));
  conclude_with_policy(result, std::move(policy));
  return result;
}

OpResult try_op(const Attempt& base, Runner& runner) {
  const Op& op = base.op;
  if (!has_policy(op) && !asks_for_every_algorithm(op)) return summarize_attempts(op, {runner.attempt(base)});
  const auto offered = runner.algorithms(op);
  if (!offered) return failed_op(op, offered.failure());
  if (has_policy(op)) return run_policy(base, *offered, runner);
  return summarize_attempts(op, try_every_algorithm(base, *offered, runner));
}

// Running short of memory that the scenario did not take away is the machine's limit, not its fault.
void excuse_shortage(OpResult& result, const MemoryLimits& memory, const Environment& environment) {
  if (!result.failure || !environment.gpu || memory.takes_free_memory()) return;
  const bool out_of_memory = result.outcome == Outcome::out_of_memory;
  if (out_of_memory && memory.any() && result.failure->stage > Stage::handle) return;
  const AttemptResult* deciding = deciding_attempt(result.attempts);
  const bool launched = deciding != nullptr && result.failure->stage == Stage::launch;
  std::optional<std::string> excuse =
      crowding_job(*result.failure, environment, launched ? bytes_needed(result.op, deciding->algorithm) : 0);
  if (!excuse && out_of_memory && result.failure->stage == Stage::allocate &&
      result.op.library() != CalledLibrary::none &&
      operand_bytes(result.op) > environment.gpu->total_bytes / 2) {
    excuse = fmt::format("its {} of tensors do not fit this GPU", format_bytes(operand_bytes(result.op)));
  }
  if (!excuse) return;
  result.outcome = Outcome::skipped;
  result.failure = Failure{Outcome::skipped, result.failure->stage, "", "",
                           fmt::format("{} ({})", *excuse, describe(*result.failure))};
}

// A defect's scenario asks whether that defect is here. Many were mended by withdrawing the kernel, and many
// cards never had it, so a refusal counts only where it is the defect's own symptom.
bool excuses_refusals(const Scenario& scenario) {
  using enum knowledge::Symptom;
  const auto known = knowledge::defects();
  const auto defect = std::ranges::find(known, scenario.name, &knowledge::Defect::id);
  const auto is_refusal = [](auto symptom) { return symptom == no_algorithm || symptom == call_failed; };
  return defect != known.end() && std::ranges::none_of(defect->symptom, is_refusal);
}

void excuse_refusal(OpResult& result, const Scenario& scenario) {
  if (result.outcome != Outcome::declined || !result.failure || !excuses_refusals(scenario)) return;
  result.outcome = Outcome::skipped;
  result.failure =
      Failure{Outcome::skipped, result.failure->stage, "", "",
              fmt::format("this card or release declines the call, so the defect cannot show ({})",
                          describe(*result.failure))};
}

OpResult op_of_ladder(const Scenario& scenario, size_t index, const Ladder& ladder) {
  const Op op = scenario.resolved_op(index);
  for (const MaybeFailure& failure : {ladder.driver ? ladder.driver->failure : MaybeFailure(),
                                      ladder.stack ? ladder.stack->failure : MaybeFailure()}) {
    if (failure) return failed_op(op, *failure);
  }
  if (index >= ladder.ops.size())
    return failed_op(op, {.outcome = Outcome::skipped, .detail = "not reached"});
  const OpTrial& trial = ladder.ops[index];
  if (trial.failure) return failed_op(op, *trial.failure);
  OpResult result = summarize_attempts(op, trial.ample);
  if (is_fault(result.outcome)) return result;
  if (!trial.confined.empty()) result = summarize_attempts(op, trial.confined);
  if (is_fault(result.outcome)) return result;
  if (ladder.limits_skipped)
    return failed_op(op, {.outcome = Outcome::skipped, .detail = *ladder.limits_skipped});
  if (!trial.limited.empty()) result = summarize_attempts(op, trial.limited);
  if (trial.policy) conclude_with_policy(result, *trial.policy);
  return result;
}

// The job that was captured would ask this release for its choice, and never meet the other one's number.
bool was_captured_on_another_release(const Scenario& scenario, const Op& op, const Environment& environment) {
  if (op.role == Role::failed) return false;
  if (op.library() == CalledLibrary::cublas) return scenario.origin.cudnn || op.logged_workspace_bytes;
  const auto then = parse_version(scenario.origin.cudnn.value_or(""));
  if (!then) return op.logged_workspace_bytes.has_value();
  return environment.cudnn && parse_version(environment.cudnn->version) != then;
}

void add_default_choice(OpResult& result, const Scenario& scenario, const RunOptions& options,
                        Runner& runner) {
  Op unnamed = result.op;
  unnamed.call.algorithm = default_algorithm;
  const OpResult other = run_op(unnamed, scenario.memory, options, runner);
  if (other.attempts.empty()) return;
  result.default_choice = other.attempts.front();
  if (is_fault(other.outcome)) add_attempt(result, other.attempts.front());
  const bool gone = (result.outcome == Outcome::declined || result.outcome == Outcome::skipped) &&
                    result.failure->stage <= Stage::launch;
  if (!gone || !ran_cleanly(other.outcome) ||
      !was_captured_on_another_release(scenario, result.op, runner.environment()))
    return;
  result.attempts.push_back(other.attempts.front());
  result.outcome = other.outcome;
  result.failure = other.failure;
  result.chosen = other.chosen;
}

// `gpurepro list` hands out a crash with its [expect], which says nothing of the sizes that replace its own.
bool expects_for_other_sizes(const Scenario& scenario) {
  return std::ranges::any_of(built_in_scenarios(), [&](const BuiltInScenario& entry) {
    const Scenario& original = entry.scenario;
    return original.name == scenario.name && original.expected == scenario.expected &&
           !std::ranges::equal(original.ops, scenario.ops, {}, &Op::problem, &Op::problem);
  });
}

// An operation that could not be tried or verified leaves the expectation open, unless another already
// decides it.
void judge_expectation(ScenarioResult& result) {
  const auto& expected = result.scenario.expected;
  if (!expected || result.ops.size() < result.scenario.ops.size()) return;
  if (result.outcome == Outcome::pass && expected != Outcome::pass &&
      expects_for_other_sizes(result.scenario))
    return;
  const auto is_open = [](Outcome outcome) {
    return outcome == Outcome::skipped || outcome == Outcome::unverified;
  };
  const bool all_tried = std::ranges::none_of(result.ops, is_open, &OpResult::outcome);
  if (!is_open(result.outcome) && (all_tried || result.outcome >= *expected)) {
    result.expectation_met = result.outcome == *expected;
  }
}

// Runs scenarios on one GPU. The result is changed only inside `publish`, since other threads read it.
class GpuReplay {
 public:
  using Publish = std::function<void(const std::function<void()>& change)>;

  GpuReplay(const RunOptions& options, Runner& runner, GpuResult& result, Publish publish)
      : options_(options), runner_(runner), result_(result), publish_(std::move(publish)) {}

  void run(const std::vector<Scenario>& scenarios, bool has_gpu) {
    for (size_t index = 0; index < scenarios.size() && !interrupted(); ++index) {
      publish_([&] {
        if (index == result_.scenarios.size()) result_.scenarios.push_back({.scenario = scenarios[index]});
        result_.scenarios[index].scenario.invocation = scenarios[index].invocation;
      });
      ScenarioResult& current = result_.scenarios[index];
      if (has_gpu) run_ops(current);
      if (options_.isolate && !interrupted() && (!current.replay || current.replay->interrupted))
        climb(current);
      publish_([&] { judge_expectation(current); });
    }
    const Environment environment = final_environment(runner_);
    publish_([&] { record_environment(environment); });
  }

 private:
  void run_ops(ScenarioResult& current) {
    const Scenario& scenario = current.scenario;
    while (current.ops.size() < scenario.ops.size() && !interrupted()) {
      const Op op = scenario.resolved_op(current.ops.size());
      OpResult result = run_op(op, scenario.memory, options_, runner_);
      if (op.named_algorithm() && !has_stable_algorithm_names(op) && !has_policy(op) && !scenario.expected &&
          !options_.named_algorithms_only)
        add_default_choice(result, scenario, options_, runner_);
      // Half of an operation's algorithms would pass for all of them when the run resumes.
      if (interrupted() && !is_fault(result.outcome)) return;
      publish_([&] { record(std::move(result), current.ops.size(), current); });
    }
  }

  // The ladder comes after the plain run and starts from its results, so it can add faults and lose none.
  void climb(ScenarioResult& current) {
    const Scenario& scenario = current.scenario;
    const Ladder ladder = isolate(scenario, runner_, options_, current.ops);
    publish_([&] {
      auto [replay, verdict] = judge_replay(scenario, ladder);
      current.replay = std::move(replay);
      current.verdict = std::move(verdict);
      for (size_t index = 0; index < scenario.ops.size() && !ladder.interrupted; ++index) {
        OpResult op = op_of_ladder(scenario, index, ladder);
        excuse_shortage(op, scenario.memory, ladder.environment);
        if (index == current.ops.size() || (shows_fault(op) && op.outcome > current.ops[index].outcome))
          record(std::move(op), index, current);
      }
      if (current.verdict->layer == Layer::library && current.outcome <= Outcome::pass &&
          excuses_refusals(scenario)) {
        current.verdict =
            Verdict{.basis = current.verdict->basis,
                    .summary = "This card or release declines the call, so the defect cannot show.",
                    .next_steps = {"Run it on a card and release that the defect affects."}};
      }
    });
  }

  void record(OpResult op, size_t index, ScenarioResult& current) {
    const std::string line = line_for("run", current.scenario, index, algorithm_at_fault(op).value_or(""));
    op.command =
        placed(with_launches(line, options_.launches), placement_of(runner_.environment(), options_.seed));
    op.defects = defects_of_attempts(op.op, op.attempts, op.failure, runner_.environment());
    excuse_refusal(op, current.scenario);
    current.outcome = std::max(current.outcome, op.outcome);
    current.ops.resize(std::max(current.ops.size(), index + 1));
    current.ops[index] = std::move(op);
    record_environment(runner_.environment());
  }

  // A worker whose own survey failed does not know its GPU.
  void record_environment(Environment environment) {
    if (!environment.gpu) environment.gpu = result_.environment.gpu;
    result_.environment = std::move(environment);
  }

  const RunOptions& options_;
  Runner& runner_;
  GpuResult& result_;
  Publish publish_;
};

}  // namespace

OpResult run_op(const Op& op, const MemoryLimits& memory, const RunOptions& options, Runner& runner) {
  OpResult result =
      try_op({op, memory, options.seed, options.launches, options.precision, options.timing}, runner);
  excuse_shortage(result, memory, runner.environment());
  return result;
}

RunResult begin_run(const RunOptions& options, std::span<Runner> runners) {
  const Survey& survey = runners.front().survey();
  RunResult result{.host = host_name(),
                   .seed = options.seed,
                   .driver_state = survey.state,
                   .gpu_count = std::ssize(survey.gpus),
                   .gpus = {}};
  if (survey.state != DriverState::ready) result.not_run = survey.reason;
  for (const Runner& runner : runners) {
    Environment& environment = result.gpus.emplace_back(GpuResult{runner.environment()}).environment;
    if (!environment.gpu && !result.not_run) environment.gpu = survey.gpus.at(runner.options().device);
  }
  return result;
}

void run_scenarios(const std::vector<Scenario>& scenarios, const RunOptions& options,
                   std::span<Runner> runners, RunResult& result,
                   const std::function<void(const RunResult&)>& progress) {
  std::mutex one_at_a_time;
  const auto publish = [&](const std::function<void()>& change) {
    const std::scoped_lock lock(one_at_a_time);
    change();
    if (progress) progress(result);
  };
  if (!result.not_run || options.isolate) {
    side_by_side(runners.size(), [&](size_t index) {
      GpuReplay(options, runners[index], result.gpus[index], publish).run(scenarios, !result.not_run);
    });
  }
  suspect_odd_cards(result);
  result.complete = !interrupted();
}

}  // namespace gpurepro::inline experiments
