#include "experiments/sweep/batch.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>

#include "attempt/interrupt.h"
#include "experiments/bisection.h"
#include "experiments/try_algorithm.h"
#include "ops/validation.h"
#include "scenario/description.h"
#include "text/bad_input.h"
#include "text/quantities.h"

namespace gpurepro::inline experiments {
namespace {

bool is_the_named_one(const Op& op, const Algorithm& algorithm) {
  const auto name = op.named_algorithm();
  if (!name || equal_ignoring_case(*name, algorithm.name)) return true;
  const auto number = legacy_algorithm_number(op.problem, *name);
  return number && number == legacy_algorithm_number(op.problem, algorithm.name);
}

class BatchSearch {
 public:
  BatchSearch(std::vector<Op> ops, std::optional<int64_t> workspace_limit, const BatchOptions& options,
              Runner& runner, BatchSweep& sweep, const SweepProgress& progress)
      : ops_(std::move(ops)),
        workspace_limit_(workspace_limit.value_or(std::numeric_limits<int64_t>::max())),
        options_(options),
        runner_(runner),
        sweep_(sweep),
        progress_(progress) {}

  // After Ctrl-C the result keeps what the last whole step gave it.
  void run() {
    int64_t batch = sweep_.arithmetic_bound;
    std::optional<std::string> limited_by;
    for (size_t index = 0; index < ops_.size() && !interrupted(); ++index) {
      announce(0, index, "planning");
      std::optional<Outcome> refusal;
      batch = largest_for(batch, [&](int64_t tried) {
        const auto algorithm = choose(index, tried, true);
        if (algorithm) return true;
        limited_by = obstacle(index, tried, algorithm.failure());
        refusal = algorithm.failure().outcome;
        return false;
      });
      if (broken_) {
        sweep_.not_run = limited_by;
        return;
      }
      // A library that cannot be asked, or breaks even at a batch of 1, has said nothing about what fits.
      if (batch == 0 && refusal && (refusal == Outcome::skipped || is_fault(*refusal)) && !interrupted()) {
        sweep_.not_run = limited_by;
        if (is_fault(*refusal)) note_unverified(limited_by.value_or(""), {.outcome = *refusal});
        return;
      }
    }
    const auto planned = with_workspace(batch, true);
    if (interrupted() || broken_) return;
    record(planned, BatchBasis::planned, limited_by);
    if (options_.verify && planned) verify();
    if (!interrupted()) find_preferred();
  }

 private:
  void announce(int phase, size_t index, std::string_view doing) const {
    const double within = static_cast<double>(index) / static_cast<double>(ops_.size());
    if (progress_) progress_((phase + within) / 3, fmt::format("{} op {}", doing, index));
  }

  static int64_t largest_for(int64_t at_most, const std::function<bool(int64_t)>& works) {
    return at_most == 0 || works(at_most) ? at_most : bisect_edge(0, at_most, 1, works);
  }

  std::string obstacle(size_t index, int64_t batch, const Failure& failure) const {
    return fmt::format("{}: {}", describe(scaled(index, batch)), describe(failure));
  }

  Op scaled(size_t index, int64_t batch) const {
    return with_batch(ops_[index], sweep_.written_batch, batch);
  }

  // What the tensors leave for a workspace. Every operation asks, and the sum is over all of them.
  int64_t room_at(int64_t batch) {
    const auto [room, fresh] = rooms_.try_emplace(batch);
    if (fresh)
      room->second = sweep_.free_bytes - footprint_at(ops_, sweep_.written_batch, batch).total_bytes();
    return room->second;
  }

  // The library's first choice; or, falling back as the frameworks do, the first that fits.
  Fallible<Algorithm> choose(size_t index, int64_t batch, bool fall_back) {
    const Op op = scaled(index, batch);
    if (op.library() == CalledLibrary::none) return Algorithm{.workspace_bytes = 0};
    if (const auto flaw = find_malformed(op))
      return Failure{.outcome = Outcome::declined, .detail = flaw->cause};
    if (broken_) return *broken_;
    const auto listed = runner_.algorithms(op);
    // A status may be how the library states a limit. A hang or a crash is not.
    if (!listed && listed.failure().outcome > Outcome::call_failed) {
      broken_ = listed.failure();
      note_unverified(obstacle(index, batch, *broken_), *broken_);
    }
    if (!listed) return listed.failure();
    const int64_t room = room_at(batch);
    Failure why_not{.outcome = Outcome::declined, .detail = "the library offers no such algorithm"};
    for (const Algorithm& algorithm : *listed) {
      if (!is_the_named_one(op, algorithm)) continue;
      if (algorithm.refusal && why_not.outcome == Outcome::declined) why_not = *algorithm.refusal;
      if (algorithm.refusal || !algorithm.workspace_bytes) continue;
      if (*algorithm.workspace_bytes <= std::min(room, workspace_limit_)) return algorithm;
      why_not = {
          .outcome = Outcome::out_of_memory,
          .detail = fmt::format("no workspace fits in {}", format_bytes(std::min(room, workspace_limit_)))};
      if (!fall_back && *algorithm.workspace_bytes <= workspace_limit_) break;
    }
    return why_not;
  }

  // Calls run one at a time, so they share the largest workspace.
  std::optional<Footprint> with_workspace(int64_t batch, bool fall_back) {
    if (batch == 0) return std::nullopt;
    Footprint footprint = footprint_at(ops_, sweep_.written_batch, batch);
    for (size_t index = 0; index < ops_.size(); ++index) {
      const auto algorithm = choose(index, batch, fall_back);
      if (!algorithm) return std::nullopt;
      footprint.workspace_bytes = std::max(footprint.workspace_bytes, *algorithm->workspace_bytes);
    }
    return footprint;
  }

  void record(const std::optional<Footprint>& fitting, BatchBasis basis,
              std::optional<std::string> limited_by) {
    sweep_.largest_batch = fitting ? fitting->batch : 0;
    sweep_.footprint = fitting.value_or(footprint_at(ops_, sweep_.written_batch, 1));
    sweep_.basis = basis;
    sweep_.limited_by = std::move(limited_by);
  }

  MaybeFailure run_once(size_t index, int64_t batch) {
    const auto algorithm = choose(index, batch, true);
    if (!algorithm) return algorithm.failure();
    return try_algorithm({.op = scaled(index, batch), .seed = options_.seed}, *algorithm, runner_).failure;
  }

  // Some limits show only when the call is made, such as batch norm's 65,535 samples.
  void verify() {
    int64_t batch = sweep_.largest_batch;
    std::optional<std::string> limited_by = sweep_.limited_by;
    bool all_ran = true;
    for (size_t index = 0; index < ops_.size() && all_ran; ++index) {
      if (ops_[index].library() == CalledLibrary::none) continue;
      announce(1, index, "running");
      batch = largest_for(batch, [&](int64_t tried) {
        const MaybeFailure failure = all_ran ? run_once(index, tried) : MaybeFailure();
        if (failure && failure->outcome == Outcome::declined) {
          limited_by = obstacle(index, tried, *failure);
          return false;
        }
        if (failure && !broken_) note_unverified(obstacle(index, tried, *failure), *failure);
        all_ran = all_ran && !failure;
        return true;
      });
    }
    const auto fitting = with_workspace(batch, true);
    if (!interrupted() && !broken_)
      record(fitting, all_ran ? BatchBasis::verified : BatchBasis::planned, limited_by);
  }

  // Checking needs memory of its own, and --free may describe a larger card, so running out is nobody's
  // fault.
  void note_unverified(const std::string& what, const Failure& failure) {
    const Outcome outcome = failure.outcome;
    if (interrupted()) return;
    if (is_fault(outcome)) {
      sweep_.faults.push_back(
          fmt::format("{}, {}. Replay: `{}`", name_of(outcome), what, options_.replay_command));
    } else {
      const bool too_large =
          outcome == Outcome::out_of_memory || (outcome == Outcome::skipped && failure.stage == Stage::check);
      (too_large ? sweep_.caveats : sweep_.untested).push_back("This machine could not verify " + what + ".");
    }
  }

  void find_preferred() {
    int64_t batch = sweep_.largest_batch;
    for (size_t index = 0; index < ops_.size() && !interrupted(); ++index) {
      announce(2, index, "planning the first choice of");
      batch =
          largest_for(batch, [&](int64_t tried) { return static_cast<bool>(choose(index, tried, false)); });
    }
    sweep_.preferred = with_workspace(batch, false);
  }

  std::vector<Op> ops_;
  int64_t workspace_limit_;
  const BatchOptions& options_;
  Runner& runner_;
  BatchSweep& sweep_;
  const SweepProgress& progress_;
  std::map<int64_t, int64_t> rooms_;
  MaybeFailure broken_;  // then the library is asked nothing more, since each question could cost a deadline
};

std::vector<std::string> not_counted_in(const std::vector<Op>& ops) {
  std::vector<std::string> items = {
      "the optimizer's state (Adam keeps two more copies of the weights)",
      "layers that the scenario lacks, such as activation functions, dropout and the loss",
      "the allocator's rounding and fragmentation",
      "the CUDA context, and what the libraries take for themselves (see `gpurepro sweep memory`)"};
  for (const Op& op : ops) {
    const std::string_view more = op.problem->family().uncounted;
    if (!more.empty() && std::ranges::count(items, more) == 0) items.emplace_back(more);
  }
  return items;
}

// Such an operation takes the same memory at every batch, which bounds nothing.
void note_fixed_sizes(std::vector<Op> ops, BatchSweep& sweep) {
  std::vector<std::string> fixed;
  bool any_grows = false;
  for (Op& op : ops) {
    if (op.problem->batch_size() != nullptr) {
      any_grows = true;
    } else if (op.library() != CalledLibrary::none) {
      fixed.push_back(describe(op));
    }
  }
  if (fixed.empty()) return;
  const std::string cause =
      fmt::format("size of {}{} is known to be the batch", fixed.front(),
                  fixed.size() > 1 ? " or of " + counted(std::ssize(fixed) - 1, "other operation") : "");
  if (!any_grows) {
    throw BadInput(
        fmt::format("no {}, so there is none to vary. A graph's batch is the first axis of its first "
                    "tensor, and must be over 1: capture the job at a batch of 2 or more",
                    cause));
  }
  sweep.caveats.push_back(
      fmt::format("No {}. What does not grow here may in the job, and then less fits.", cause));
}

std::vector<std::string> batch_answer(const BatchSweep& sweep) {
  const std::string free = format_bytes(sweep.free_bytes);
  const std::string batch = with_commas(sweep.largest_batch);
  std::vector<std::string> lines;
  if (sweep.arithmetic_bound == 0) {
    return {fmt::format("Not even a batch of 1 fits in {}: its tensors take {}.", free,
                        format_bytes(sweep.footprint.total_bytes()))};
  }
  if (sweep.basis == BatchBasis::arithmetic) {
    return {
        fmt::format("At most a batch of {} fits in {}.", batch, free),
        fmt::format("This is the arithmetic bound, from the tensors' sizes alone: the library was not asked "
                    "about its workspace or its limits ({}).",
                    sweep.not_run.value_or("not yet"))};
  }
  if (sweep.largest_batch == 0) {
    lines = {fmt::format("No batch works in {}.", free)};
  } else {
    lines = {fmt::format("A batch of {} fits in {}.", batch, free),
             sweep.basis == BatchBasis::verified
                 ? "Every call has run at that size and was right."
                 : "The library accepts every call at that size, but not all have been run and verified."};
  }
  if (sweep.limited_by) {
    lines.push_back(fmt::format("The tensors alone would allow {}. The limit comes from {}.",
                                with_commas(sweep.arithmetic_bound), *sweep.limited_by));
  }
  if (sweep.preferred && sweep.preferred->batch < sweep.largest_batch) {
    lines.push_back(
        fmt::format("That batch needs algorithms that the library ranks lower. At {} every call gets its "
                    "first choice, with {} of workspace.",
                    with_commas(sweep.preferred->batch), format_bytes(sweep.preferred->workspace_bytes)));
  }
  return lines;
}

}  // namespace

void sweep_batch(const Scenario& scenario, const BatchOptions& options, Runner& runner, BatchSweep& sweep,
                 const SweepProgress& progress) {
  std::vector<Op> ops;
  ops.reserve(scenario.ops.size());
  for (size_t index = 0; index < scenario.ops.size(); ++index)
    ops.push_back(without_policy(scenario.resolved_op(index)));
  note_fixed_sizes(ops, sweep);
  sweep.backward_passes_added = !options.as_listed && lists_only_the_forward_pass(ops);
  if (sweep.backward_passes_added) {
    ops = with_backward_passes(ops);
    sweep.caveats.emplace_back(
        "The scenario lists only the forward pass, and the figures are for training it: each layer's "
        "backward passes were added. --as-listed leaves them out.");
  }
  const bool can_run = begin_sweep(scenario, options.seed, runner, sweep);
  std::optional<int64_t> free = scenario.memory.free;
  if (!free && can_run) free = runner.check_stack({.libraries = libraries_for(ops)}).free_bytes;
  if (!free && !sweep.faults.empty()) return end_sweep(runner, sweep);
  if (!free) {
    throw BadInput(
        fmt::format("say how much memory there is, as in --free 6GiB: the GPU cannot be asked ({})",
                    sweep.not_run.value_or("it gave no figure")));
  }

  sweep.free_bytes = *free;
  sweep.written_batch = options.written_batch.value_or(common_batch(ops));
  sweep.largest_batch = sweep.arithmetic_bound = arithmetic_bound(ops, sweep.written_batch, *free);
  sweep.footprint = footprint_at(ops, sweep.written_batch, std::max<int64_t>(sweep.largest_batch, 1));
  constexpr int64_t steps_to_the_bound = 8;
  for (int64_t step = 0; step <= steps_to_the_bound + 1; ++step) {
    const int64_t batch = std::max<int64_t>(1, sweep.arithmetic_bound * step / steps_to_the_bound);
    if (step == 0 || batch > sweep.footprints.back().batch) {
      sweep.footprints.push_back(footprint_at(ops, sweep.written_batch, batch));
    }
  }
  sweep.not_counted = not_counted_in(ops);
  if (libraries_for(ops).cublas) {
    sweep.caveats.push_back(fmt::format(
        "A matrix product does not say which size is the batch, or which pass it is. The scenario is taken "
        "to be for a batch of {} (--written-batch changes that), and products whose sizes match to be the "
        "passes of one layer. Weights of one shape that are used with fewer rows, and get no gradient there, "
        "are taken to be the same weights.",
        sweep.written_batch));
  }
  sweep.answer = batch_answer(sweep);

  if (can_run && sweep.arithmetic_bound > 0) {
    BatchSearch(ops, scenario.memory.workspace_limit, options, runner, sweep, progress).run();
    sweep.answer = batch_answer(sweep);
  }
  end_sweep(runner, sweep);
}

}  // namespace gpurepro::inline experiments
