#include "worker/stress/serve_stress.h"

#include <algorithm>
#include <chrono>
#include <deque>

#include "attempt/headroom.h"
#include "text/json.h"
#include "text/quantities.h"
#include "worker/libraries/multiprocessor_limit.h"
#include "worker/stress/lane.h"
#include "worker/stress/squeeze.h"

namespace gpurepro::inline worker {
namespace {

using BurstClock = std::chrono::steady_clock;

constexpr Seconds longest_burst{0.05};

// A lane and the turn that it is on.
struct Running {
  Lane& lane;
  const Turn& turn;
  TurnReport& report;

  int64_t left() const { return report.failure ? 0 : turn.launches - report.verified; }
};

class BatchRun {
 public:
  BatchRun(const StressBatch& batch, std::deque<Lane>& lanes, WorkerState& worker)
      : batch_(batch), lanes_(lanes), worker_(worker) {}

  BatchReport run() {
    report_.lanes.resize(batch_.lanes.size());
    while (lanes_.size() < batch_.lanes.size()) lanes_.emplace_back(worker_);
    size_t waves = 0;
    for (size_t index = 0; index < batch_.lanes.size() && worker_.is_clean(); ++index) {
      waves = std::max(waves, batch_.lanes[index].turns.size());
      prepare(index);
    }
    Squeeze squeeze;
    if (batch_.free_bytes && worker_.is_clean())
      give_up_on(squeeze.leave(*batch_.free_bytes, batch_.scatter));
    deadline_ = BurstClock::now() + std::chrono::duration_cast<BurstClock::duration>(Seconds(batch_.seconds));
    for (size_t wave = 0; wave < waves && worker_.is_clean() && (wave == 0 || !out_of_time()); ++wave)
      run_wave(wave);
    if (const auto free = free_memory()) report_.least_free_bytes = *free;
    return report_;
  }

 private:
  bool out_of_time() const { return BurstClock::now() >= deadline_; }

  void give_up_on(const MaybeFailure& failure) {
    if (!failure) return;
    report_.failure = failure;
    worker_.spoil();
  }

  // A lane that cannot be prepared fails its first turn, and skips the rest.
  void prepare(size_t index) {
    const LaneOrder& order = batch_.lanes[index];
    if (order.turns.empty()) return;
    if (batch_.free_bytes) lanes_[index].stop();
    TurnReport report{.failure = lanes_[index].prepare(order)};
    if (!report.failure && index > 0 && is_in_green_context()) {
      report.failure = failure_here(Outcome::skipped,
                                    "in a green context the calls share one stream; use --streams 1, or MPS");
    }
    if (!report.failure) return;
    weigh_failure(report);
    report_.lanes[index].assign(order.turns.size(), {.failure = Failure{.outcome = Outcome::skipped}});
    report_.lanes[index].front() = report;
  }

  // Decides whether a failure says anything, and whether this process can go on.
  void weigh_failure(TurnReport& report) {
    const Failure& failure = *report.failure;
    if (failure.outcome == Outcome::skipped || failure.outcome == Outcome::inconclusive) return;
    const bool is_status = failure.outcome <= Outcome::call_failed;
    if (!is_status || synchronize()) {
      worker_.spoil();
      return;
    }
    const auto free = free_memory();
    const bool may_load = batch_.free_bytes && report.verified == 0;
    report.starved =
        failure.outcome == Outcome::out_of_memory ||
        (free && *free < (may_load ? cold_start_bytes : library_headroom(worker_.environment())));
    // A library that starved half way through loading may fail later with memory to spare.
    const bool our_allocation = failure.stage == Stage::allocate || failure.stage == Stage::workspace;
    if (report.starved && !our_allocation && failure.outcome != Outcome::declined) worker_.spoil();
  }

  void run_wave(size_t wave) {
    std::vector<Running> running;
    for (size_t index = 0; index < batch_.lanes.size() && worker_.is_clean(); ++index) {
      const LaneOrder& order = batch_.lanes[index];
      if (wave >= order.turns.size() || report_.lanes[index].size() != wave) continue;
      const Running& one = running.emplace_back(
          Running{lanes_[index], order.turns[wave], report_.lanes[index].emplace_back()});
      one.report.unverified = one.lane.why_unverified();
      if (one.lane.is_running(one.turn.algorithm)) continue;
      one.report.failure = one.lane.begin(one.turn, order.workspace_limit);
      if (one.report.failure) {
        weigh_failure(one.report);
        one.lane.stop();
      } else {
        one.report.began = true;
        one.report.verified = 1;
      }
    }
    // Bursts start short and grow, unless all calls are known to be short enough for graphs.
    const bool all_short =
        std::ranges::all_of(running, [](const Running& one) { return one.lane.suits_graph(); });
    for (int64_t length = batch_.graphs && all_short ? 4 * launches_in_graph : 4; worker_.is_clean();) {
      const auto start = BurstClock::now();
      if (!run_burst(running, length) || out_of_time()) break;
      if (BurstClock::now() - start < longest_burst / 2) length *= 4;
    }
  }

  // False if no lane had a launch left.
  bool run_burst(const std::vector<Running>& all, int64_t length) {
    std::vector<Running> running;
    std::ranges::copy_if(all, std::back_inserter(running), [](const Running& one) { return one.left() > 0; });
    if (running.empty()) return false;

    for (bool more = true; more;) {
      more = false;
      for (const Running& one : running) {
        const int64_t most = std::min(length, one.left()) - one.lane.queued();
        if (most <= 0) continue;
        one.report.failure = one.lane.queue(most, batch_.graphs);
        more = true;
      }
    }
    for (const Running& one : running) one.lane.end_burst();  // a failure here shows in the wait
    enter(Stage::synchronize);
    if (const auto lost = synchronize()) {
      blame(running, *lost);
      return false;
    }
    for (const Running& one : running) {
      one.lane.collect(one.report);
      if (batch_.lanes.size() > 1) one.report.timed = 0;
      if (!one.report.failure) continue;
      weigh_failure(one.report);
      one.lane.stop();
    }
    return true;
  }

  // A sticky error fails whichever call comes next on any stream, so such statuses are dropped.
  void blame(const std::vector<Running>& running, const Failure& lost) {
    for (const Running& one : running) {
      one.report.failure.reset();
      one.report.uncertain = std::max<int64_t>(one.lane.queued() - 1, 0);
    }
    (running.size() == 1 ? running.front().report.failure : report_.failure) = lost;
    worker_.spoil();
  }

  const StressBatch& batch_;
  std::deque<Lane>& lanes_;
  WorkerState& worker_;
  BurstClock::time_point deadline_;
  BatchReport report_;
};

}  // namespace

Json serve_stress(const Json& arguments, WorkerState& worker) {
  // Never destroyed: at exit the worker that the lanes use may be gone, and the driver takes all back.
  static auto& lanes = *new std::deque<Lane>;

  const auto batch = arguments.get<StressBatch>();
  if (const auto failure = worker.open_device()) return BatchReport{.failure = failure};
  worker.drop_workload();
  BatchReport report = BatchRun(batch, lanes, worker).run();
  if (batch.destroy_handles && worker.is_clean()) {
    enter(Stage::handle);
    lanes.clear();
    if (const auto free = free_memory()) report.free_bytes_after = *free;
  }
  return report;
}

}  // namespace gpurepro::inline worker
