#include "experiments/sweep/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "attempt/interrupt.h"
#include "experiments/bisection.h"
#include "experiments/sweep/settings.h"

namespace gpurepro::inline experiments {
namespace {

class CliffSearch {
 public:
  CliffSearch(const Scenario& scenario, const MemoryOptions& options, Runner& runner, MemorySweep& sweep,
              const SweepProgress& progress)
      : scenario_(scenario), options_(options), runner_(runner), sweep_(sweep), progress_(progress) {}

  void run() {
    const int64_t total = runner_.environment().gpu->total_bytes;
    ample_bytes_ =
        runner_.check_stack({.libraries = libraries_for(scenario_.ops)}).free_bytes.value_or(total);
    sweep_.context_bytes = total - ample_bytes_;
    const std::vector<size_t> indices = ops_to_sweep(scenario_, options_.ops);
    for (const size_t index : indices) {
      if (!interrupted()) pin_algorithm(index);
    }
    for (const auto& [index, op] : ops_) {
      for (const CliffKind kind : {CliffKind::handle, CliffKind::handle_and_call, CliffKind::call}) {
        if (!interrupted()) search(kind, index);
        done_ += 1.0 / 3 / static_cast<double>(ops_.size());
      }
    }
    if (ops_.empty() && !interrupted()) sweep_.not_run = "no operation works even with ample memory";
    if (interrupted() || ops_.empty()) return;
    if (options_.only_level) {
      const auto fails = [](const auto& each) { return each.second.has_value(); };
      sweep_.answer = {
          fmt::format("With {} free, {}.", format_bytes(std::min(*options_.only_level, ample_bytes_)),
                      std::ranges::any_of(attempts_, fails) ? "not everything works" : "everything works")};
    } else {
      conclude();
    }
  }

 private:
  std::string replay_of(size_t index) const {
    return fmt::format("{} --op {}", options_.replay_command, index);
  }

  // A starved library might fall back on another algorithm, which would move the cliff under the search.
  void pin_algorithm(size_t index) {
    if (progress_) progress_(0, fmt::format("op {} with ample memory", index));
    Op op = without_policy(scenario_.resolved_op(index));
    const AttemptResult ample = runner_.attempt(
        {.op = op, .memory = {.workspace_limit = scenario_.memory.workspace_limit}, .seed = options_.seed});
    if (ample.outcome() == Outcome::unverified)
      sweep_.untested.push_back(fmt::format("op {} {}", index, describe(*ample.failure)));
    if (ran_cleanly(ample.outcome())) {
      op.call.algorithm = ample.algorithm.name;
      ops_[index] = op;
    } else if (!interrupted()) {
      (is_fault(ample.outcome()) ? sweep_.faults : sweep_.untested)
          .push_back(fmt::format("op {} is left out: with ample memory it ends in {}, {}. Replay: `{}`",
                                 index, name_of(ample.outcome()), describe(*ample.failure),
                                 replay_of(index)));
    }
  }

  const MaybeFailure& attempt(size_t index, bool before_handles, int64_t level) {
    const auto [seen, fresh] = attempts_.try_emplace({index, before_handles, level});
    if (!fresh) return seen->second;
    if (progress_) progress_(done_, fmt::format("op {} with {} free", index, format_bytes(level)));
    MemoryLimits memory{.pooled = true};
    (before_handles ? memory.free_before_handles : memory.free) = level;
    const AttemptResult result =
        runner_.attempt({.op = ops_.at(index), .memory = memory, .seed = options_.seed});
    if (result.outcome() == Outcome::skipped && result.failure->stage != Stage::check && !interrupted()) {
      sweep_.untested.push_back(
          fmt::format("op {} with {} free: {}", index, format_bytes(level), describe(*result.failure)));
    }
    // A starved library may refuse in any way, but it must answer, and not with a wrong result.
    if (result.outcome() >= Outcome::wrong_result || result.outcome() == Outcome::timeout) {
      sweep_.faults.push_back(fmt::format("op {} with {} free: {}, {}. Replay: `{} --at {}`", index,
                                          format_bytes(level), name_of(result.outcome()),
                                          describe(*result.failure), replay_of(index), level));
    }
    return seen->second = ran_cleanly(result.outcome()) ? std::nullopt : result.failure;
  }

  bool works(Cliff& cliff, size_t index, int64_t level) {
    MaybeFailure failure = attempt(index, cliff.kind != CliffKind::call, level);
    if (interrupted()) return true;  // which ends any search
    if (failure && cliff.kind == CliffKind::handle && failure->stage > Stage::handle) failure.reset();
    cliff.probes.insert(std::ranges::upper_bound(cliff.probes, level, {}, &MemoryProbe::free_bytes),
                        {level, index, failure, fmt::format("{} --at {}", replay_of(index), level)});
    return !failure;
  }

  // Doubling first also shows the status at each order of magnitude below the cliff.
  std::optional<int64_t> least_working(Cliff& cliff, size_t index, int64_t from) {
    const auto works_at = [&](int64_t level) { return works(cliff, index, level); };
    if (works_at(from)) return from;
    const int64_t step = options_.resolution_bytes;
    for (int64_t failing = from; failing < ample_bytes_;) {
      const int64_t level = std::max(2 * failing, round_up(4 * MiB, step));
      if (works_at(level)) return bisect_edge(level, failing, step, works_at);
      failing = level;
    }
    return std::nullopt;
  }

  // A later operation is first tried at the cliff so far, and searched only if it needs more.
  void search(CliffKind kind, size_t index) {
    const std::string library = libraries_for({ops_.at(index)}).cublas ? "cuBLAS" : "cuDNN";
    auto cliff = std::ranges::find_if(sweep_.cliffs, [&](const Cliff& each) {
      return each.kind == kind && (kind != CliffKind::handle || each.library == library);
    });
    const bool first = cliff == sweep_.cliffs.end();
    if (first) {
      cliff = sweep_.cliffs.insert(std::ranges::upper_bound(sweep_.cliffs, kind, {}, &Cliff::kind),
                                   {.kind = kind, .op = index, .library = library});
    }
    if (!first && kind == CliffKind::handle) return;
    if (options_.only_level) {
      works(*cliff, index, *options_.only_level);
    } else if (first || cliff->least_free_bytes) {
      const auto least = least_working(*cliff, index, cliff->least_free_bytes.value_or(0));
      if (interrupted() || least == cliff->least_free_bytes) return;
      cliff->op = index;
      cliff->library = library;
      cliff->least_free_bytes = least;
    }
  }

  void conclude() {
    const auto whole = std::ranges::find(sweep_.cliffs, CliffKind::handle_and_call, &Cliff::kind);
    if (!whole->least_free_bytes) {
      sweep_.faults.push_back(
          fmt::format("op {} worked once, but then at no level of free memory. Replay: `{}`", whole->op,
                      replay_of(whole->op)));
      return;
    }
    int64_t needed = *whole->least_free_bytes;
    for (const Cliff& cliff : sweep_.cliffs) {
      const bool other_handle = cliff.kind == CliffKind::handle && cliff.library != whole->library;
      if (other_handle) needed += cliff.least_free_bytes.value_or(0);
    }
    const int64_t leave = round_up(needed + std::max(needed / 2, 32 * MiB), 32 * MiB);
    sweep_.needed_bytes = needed;
    if (!works(*whole, whole->op, leave)) {
      sweep_.untested.emplace_back("No amount of free memory was found that is sure to do.");
      sweep_.answer = {
          fmt::format("There is no clean cliff: op {} works with {} free, yet fails with {}. "
                      "`gpurepro stress` shows whether it fails at random.",
                      whole->op, format_bytes(*whole->least_free_bytes), format_bytes(leave))};
      return;
    }
    sweep_.leave_bytes = leave;
    sweep_.answer = {fmt::format("Leave {} free outside the framework's pool: the libraries need {}, and the "
                                 "rest is a margin.",
                                 format_bytes(leave), format_bytes(needed)),
                     fmt::format("The CUDA context and other processes take another {}, so the pool can have "
                                 "at most {}.",
                                 format_bytes(*sweep_.context_bytes), format_bytes(ample_bytes_ - leave))};
    if (ample_bytes_ > leave) {
      sweep_.settings =
          pool_settings(ample_bytes_ - leave, ample_bytes_ + *sweep_.context_bytes, scenario_.origin);
    }
    sweep_.caveats.push_back(fmt::format(
        "Each call ran alone in a new process, with one algorithm (op {}: `{}`). A real job also loads its "
        "own kernels, tries other algorithms and may hold more handles, so these settings are a ceiling: "
        "keep a lower one if you have it.",
        whole->op, *ops_.at(whole->op).call.algorithm));
  }

  const Scenario& scenario_;
  const MemoryOptions& options_;
  Runner& runner_;
  MemorySweep& sweep_;
  const SweepProgress& progress_;
  double done_ = 0;
  int64_t ample_bytes_ = 0;
  std::map<size_t, Op> ops_;
  std::map<std::tuple<size_t, bool, int64_t>, MaybeFailure> attempts_;
};

}  // namespace

void sweep_memory(const Scenario& scenario, const MemoryOptions& options, Runner& runner, MemorySweep& sweep,
                  const SweepProgress& progress) {
  sweep.resolution_bytes = options.resolution_bytes;
  if (begin_sweep(scenario, options.seed, runner, sweep)) sweep.not_run = runner.why_not_take_memory();
  if (!sweep.not_run) CliffSearch(scenario, options, runner, sweep, progress).run();
  end_sweep(runner, sweep);
}

}  // namespace gpurepro::inline experiments
