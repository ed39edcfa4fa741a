// One stream of a stress run, with its own handles, operands and workspace.
//
// After `prepare`, `begin` makes an algorithm's first launch and verifies it in full. Bursts follow:
// any number of `queue`, a synchronize, then `collect`.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>

#include "attempt/stress_batch.h"
#include "worker/stress/launch_graph.h"
#include "worker/stress/watch.h"
#include "worker/worker_state.h"

namespace gpurepro::inline worker {

constexpr int64_t launches_in_graph = 64;

class Lane {
 public:
  explicit Lane(WorkerState& worker) : worker_(worker) {}

  // Takes all the memory that is ours. Earlier operations are kept while half of the GPU is free.
  MaybeFailure prepare(const LaneOrder& order);

  // Whether bursts of this algorithm can follow with no new beginning.
  bool is_running(const std::string& algorithm) const { return running_ == algorithm; }

  MaybeFailure begin(const Turn& turn, std::optional<int64_t> workspace_limit);

  // Why some of its results have no reference, if any has none.
  std::optional<std::string> why_unverified() const;

  // Whether its calls are so short that a CUDA graph would make more of them.
  bool suits_graph() const;

  // Queues at least one checked launch and at most `most`.
  MaybeFailure queue(int64_t most, bool graphs);
  int64_t queued() const { return queued_; }

  // Marks the end of the burst, for its time.
  MaybeFailure end_burst();

  // Adds the burst's verified launches to the report, and a failure if one was wrong.
  void collect(TurnReport& report);

  // Ends the algorithm's run, and gives its workspace back.
  void stop();

 private:
  struct Prepared {
    std::unique_ptr<Workload> workload;
    std::map<std::string, std::unique_ptr<Plan>> plans;
    bool returns = false;
  };

  Workload& workload() const { return *prepared_.front().workload; }
  MaybeFailure switch_to(const LaneOrder& order);
  MaybeFailure take_memory(const LaneOrder& order);
  bool forget_others();
  std::vector<WatchedOutput> outputs() const;
  MaybeFailure place_workspace(int64_t bytes);
  MaybeFailure launch_and_verify();
  MaybeFailure verify();
  MaybeFailure arm();
  MaybeFailure launch_and_follow();
  bool has_graph();
  MaybeFailure judge_difference(const kernels::WatchLog& log);
  MaybeFailure as_flipped_bits(const kernels::WatchLog& log, const Check& check) const;

  // Each member outlives those below it, which use it.
  WorkerState& worker_;
  Handles handles_;
  std::list<Prepared> prepared_;  // the current one first, and then by their last use
  GuardedBuffer spare_;  // small workspaces are cut from it, since allocating costs more than a small call
  GuardedBuffer workspace_;
  Watch watch_;
  LaunchGraph graph_;
  Owned<CUevent> burst_start_;
  Owned<CUevent> burst_end_;

  Plan* plan_ = nullptr;
  std::optional<std::string> running_;
  bool reals_ = false;
  Verification latest_;  // of the last launch that was compared with the reference
  bool varies_ = false;  // two launches have differed by rounding, so bits are no longer compared
  bool graph_refused_ = false;
  int64_t collected_ = 0;  // since the watch was armed
  int64_t queued_ = 0;
  int64_t queued_directly_ = 0;  // a burst's direct launches come before its replayed ones
};

}  // namespace gpurepro::inline worker
