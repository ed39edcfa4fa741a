#include "worker/perform.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "attempt/headroom.h"
#include "text/quantities.h"
#include "worker/libraries/multiprocessor_limit.h"
#include "worker/memory/ballast.h"
#include "worker/timing/timer.h"

namespace gpurepro::inline worker {
namespace {

constexpr int64_t determinism_repeats = 3;

Failure workspace_refused(int64_t needed, std::string_view limit_name, int64_t limit) {
  enter(Stage::workspace);
  return failure_here(Outcome::out_of_memory,
                      fmt::format("needs {} of workspace, and {} is {}", format_bytes(needed), limit_name,
                                  format_bytes(limit)));
}

class AttemptRun {
 public:
  AttemptRun(const Attempt& attempt, WorkerState& worker, AttemptResult& result)
      : attempt_(attempt),
        memory_(attempt.memory),
        worker_(worker),
        result_(result),
        placement_(attempt.op.guard()) {}

  MaybeFailure run() {
    if (is_on_host(attempt_.op)) return failure_here(Outcome::skipped, "host memory is not replayed");
    RETURN_IF_FAILED(open());
    if (attempt_.op.library() == CalledLibrary::none) return allocate_and_touch(operand_bytes(attempt_.op));

    RETURN_IF_FAILED(prepare());
    RETURN_IF_FAILED(load(Values::integers));
    for (; result_.launches < attempt_.launches; ++result_.launches) {
      const Verification verification = launch_and_verify();
      if (verification.check.elements > 0) result_.check = verification.check;
      RETURN_IF_FAILED(verification.failure);
    }
    if (attempt_.precision) RETURN_IF_FAILED(measure_precision());
    if (attempt_.timing) RETURN_IF_FAILED(measure_time());
    return unverified_;
  }

  std::optional<int64_t> free_bytes() const { return budget_.left(); }

 private:
  MaybeFailure open() {
    const Libraries libraries = libraries_for({attempt_.op});
    RETURN_IF_FAILED(worker_.open_device());
    RETURN_IF_FAILED(worker_.load(libraries));
    const auto grant = grant_for(attempt_.op);
    if (!grant) return grant.failure();
    result_.multiprocessors = *grant;
    budget_.lower_to(memory_.free_before_handles);
    RETURN_IF_FAILED(budget_.spend([&] { return worker_.handles().create(libraries); }));
    budget_.lower_to(memory_.free);
    if (memory_.holes.empty()) return {};
    worker_.drop_workload();
    enter(Stage::allocate);
    budget_.lift();
    return placement_.use_holes(memory_.holes);
  }

  // What a framework's pool serves is not charged to the free memory.
  MaybeFailure allocating(const std::function<MaybeFailure()>& step) {
    if (!memory_.pooled && memory_.holes.empty()) return budget_.spend(step);
    budget_.lift();
    return step();
  }

  // Nor is what our own checking takes.
  MaybeFailure load(Values values) {
    budget_.lift();
    return workload_->load(values);
  }

  MaybeFailure place(GuardedBuffer& buffer, int64_t bytes) {
    return allocating([&]() -> MaybeFailure {
      auto placed = placement_.place(bytes);
      if (!placed) return placed.failure();
      buffer = std::move(*placed);
      return {};
    });
  }

  // Placing a buffer writes all of it; reading both ends back shows that the memory is real.
  MaybeFailure allocate_and_touch(int64_t bytes) {
    worker_.drop_workload();
    result_.algorithm = {.name = std::string(default_algorithm), .workspace_bytes = 0};
    enter(Stage::allocate);
    GuardedBuffer buffer;
    RETURN_IF_FAILED(place(buffer, bytes));
    enter(Stage::check);
    budget_.lift();
    const int64_t span = std::min(bytes, MiB);
    for (const int64_t offset : {int64_t{0}, bytes - span}) {
      const auto tally =
          worker_.checker().tally(kernels::red_zone(as_pointer(buffer.address + offset), span));
      if (!tally) return tally.failure();
      if (tally->strays > 0)
        return failure_here(Outcome::wrong_result, "new memory does not keep what is written to it");
    }
    result_.check = {
        .elements = bytes, .compared = std::min(bytes, 2 * span), .on_host = worker_.checker().on_host()};
    result_.launches = 1;
    return {};
  }

  MaybeFailure prepare() {
    RETURN_IF_FAILED(budget_.spend([&]() -> MaybeFailure {
      const auto workload = worker_.workload(attempt_.op, attempt_.seed);
      if (!workload) return workload.failure();
      workload_ = *workload;
      auto plan = choose_plan(workload_->operation(), attempt_.op, memory_.workspace_limit);
      if (!plan) return plan.failure();
      plan_ = std::move(*plan);
      return {};
    }));
    result_.algorithm = plan_->algorithm();
    if (result_.multiprocessors && std::ranges::count(result_.algorithm.notes, count_target_note) > 0)
      result_.multiprocessors->means.push_back(LimitMeans::cudnn_target);

    const int64_t needed = attempt_.workspace_bytes.value_or(*result_.algorithm.workspace_bytes);
    if (needed > memory_.workspace_limit.value_or(needed))
      return workspace_refused(needed, "the limit", *memory_.workspace_limit);
    if (needed > memory_.scratch_available.value_or(needed)) {
      return workspace_refused(needed, "the scratch available", *memory_.scratch_available);
    }
    RETURN_IF_FAILED(allocating([&] { return workload_->allocate(placement_); }));
    enter(Stage::workspace);
    RETURN_IF_FAILED(place(workspace_, needed));
    return allocating([&] { return plan_->bind(workload_->binding(workspace_)); });
  }

  // With no limit asked for, a workspace that only just fits must not make the library look broken.
  Failure excused_if_starved(Failure refusal) const {
    const auto free = free_memory();
    const int64_t headroom = library_headroom(worker_.environment());
    if (!budget_.left() && free && *free < headroom && *free + workspace_.bytes >= headroom) {
      refusal.outcome = Outcome::out_of_memory;
      refusal.detail = fmt::format("its workspace of {} left the library only {}",
                                   format_bytes(workspace_.bytes), format_bytes(*free));
    }
    return refusal;
  }

  Verification launch_and_verify() {
    auto failure = workload_->poison(workspace_);
    if (!failure) {
      failure = budget_.spend([&]() -> MaybeFailure {
        enter(Stage::launch);
        if (auto refusal = plan_->launch()) return excused_if_starved(*refusal);
        return workload_->finish(workspace_);
      });
    }
    if (failure) return {.failure = failure};
    Verification verification = workload_->verify(plan_->algorithm());
    if (verification.failure && verification.failure->outcome == Outcome::unverified)
      unverified_ = std::exchange(verification.failure, std::nullopt);
    return verification;
  }

  MaybeFailure measure_precision() {
    RETURN_IF_FAILED(load(Values::reals));
    Precision precision;
    std::optional<uint64_t> first;
    for (int64_t repeat = 0; repeat < std::max(attempt_.launches, determinism_repeats); ++repeat) {
      Verification verification = launch_and_verify();
      if (auto& failure = verification.failure; failure && failure->stage == Stage::check) {
        result_.check = verification.check;
        failure->detail = "on real values, " + failure->detail;
      }
      RETURN_IF_FAILED(verification.failure);
      precision.relative_error = std::max(precision.relative_error, verification.check.relative_error);
      if (!first) first = verification.fingerprint;
      precision.deterministic = precision.deterministic && first == verification.fingerprint;
    }
    if (!unverified_) result_.precision = precision;
    return {};
  }

  MaybeFailure measure_time() {
    RETURN_IF_FAILED(load(Values::reals));
    enter(Stage::launch);
    auto timing = time_plan(*plan_, *attempt_.timing, worker_);
    if (!timing) return timing.failure();
    result_.timing = std::move(*timing);
    return {};
  }

  const Attempt& attempt_;
  const MemoryLimits& memory_;
  WorkerState& worker_;
  AttemptResult& result_;
  FreeMemoryBudget budget_;
  BufferPlacement placement_;
  Workload* workload_ = nullptr;
  GuardedBuffer workspace_;
  std::unique_ptr<Plan> plan_;
  MaybeFailure unverified_;  // which is no reason to stop, since a later launch may still show a fault
};

}  // namespace

Fallible<std::unique_ptr<Plan>> choose_plan(LibraryCall& operation, const Op& op,
                                            std::optional<int64_t> workspace_limit) {
  enter(Stage::plan);
  if (const auto name = op.named_algorithm()) return operation.plan(*name);
  const auto algorithms = operation.algorithms();
  if (!algorithms) return algorithms.failure();

  MaybeFailure first_refusal;
  std::optional<int64_t> least_needed;
  for (const Algorithm& algorithm : *algorithms) {
    auto plan = algorithm.refusal ? *algorithm.refusal : operation.plan(algorithm.name);
    if (!plan) {
      if (!first_refusal) first_refusal = plan.failure();
      continue;
    }
    const int64_t needed = *(*plan)->algorithm().workspace_bytes;
    if (needed <= workspace_limit.value_or(needed)) return plan;
    least_needed = std::min(needed, least_needed.value_or(needed));
  }
  if (least_needed) return workspace_refused(*least_needed, "the limit", *workspace_limit);
  return first_refusal.value_or(failure_here(Outcome::declined, "the library offers no algorithm"));
}

AttemptResult perform(const Attempt& attempt, WorkerState& worker) {
  AttemptResult result;
  {
    AttemptRun attempt_run(attempt, worker, result);
    result.failure = attempt_run.run();
    result.free_bytes = attempt_run.free_bytes();
    if (result.failure) worker.look_for_damage(*result.failure);
  }
  // Operands in a pool's holes suit no other attempt, and a failed call may have written to its inputs.
  if (!attempt.memory.holes.empty() || is_fault(result.outcome())) worker.drop_workload();
  return result;
}

}  // namespace gpurepro::inline worker
