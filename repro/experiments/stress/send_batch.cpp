#include "experiments/stress/send_batch.h"

#include <algorithm>

#include "diagnosis/shortage.h"
#include "text/json.h"

namespace gpurepro::inline experiments {
namespace {

// Adds one request's reports of a lane to `sums`, and takes what was done out of `turns`.
void settle_turns(const std::vector<TurnReport>& reports, size_t all_turns, std::vector<Turn>& turns,
                  std::vector<TurnReport>& sums) {
  for (const TurnReport& report : reports) {
    const size_t index = all_turns - turns.size();
    sums.resize(index + 1);
    TurnReport& sum = sums[index];
    sum = {.began = sum.began || report.began,
           .verified = sum.verified + report.verified,
           .replayed = sum.replayed + report.replayed,
           .failure = report.failure,
           .uncertain = report.uncertain,
           .starved = report.starved,
           .timed = sum.timed + report.timed,
           .seconds = sum.seconds + report.seconds,
           .unverified = sum.unverified ? sum.unverified : report.unverified};
    turns.front().launches -= report.verified;
    if (!report.failure && turns.front().launches > 0) return;
    turns.erase(turns.begin());
  }
}

// A library that says it is out of memory with a gigabyte free, and none taken away, was not starved.
void doubt_starvation(const StressBatch& batch, BatchReport& report) {
  if (batch.free_bytes || report.least_free_bytes.value_or(0) < cold_start_bytes) return;
  for (auto& lane : report.lanes) {
    for (TurnReport& turn : lane) {
      if (turn.failure && turn.failure->outcome == Outcome::out_of_memory &&
          turn.failure->stage == Stage::launch)
        turn.starved = false;
    }
  }
}

bool ends_in_fault(const std::vector<TurnReport>& reports) {
  return std::ranges::any_of(reports, [](const TurnReport& report) {
    return report.failure && !report.starved && report.failure->outcome > Outcome::call_failed;
  });
}

}  // namespace

BatchReport send_batch(const StressBatch& batch, Runner& runner, const std::function<bool()>& go_on) {
  StressBatch rest = batch;
  rest.seconds = std::min(batch.seconds, runner.options().timeout.count() / 4);
  BatchReport sum;
  sum.lanes.resize(batch.lanes.size());
  const auto busy =
      std::ranges::find_if(batch.lanes, [](const LaneOrder& lane) { return !lane.turns.empty(); });
  if (busy != batch.lanes.end()) runner.limit_for(busy->op);
  while (true) {
    const auto answer = runner.ask("stress", rest);
    auto report = answer ? answer->get<BatchReport>() : BatchReport{.failure = answer.failure()};
    doubt_starvation(batch, report);
    for (size_t lane = 0; lane < report.lanes.size(); ++lane) {
      settle_turns(report.lanes[lane], batch.lanes[lane].turns.size(), rest.lanes[lane].turns,
                   sum.lanes[lane]);
    }
    sum.failure = report.failure;
    sum.free_bytes_after = report.free_bytes_after;
    if (report.least_free_bytes) sum.least_free_bytes = report.least_free_bytes;
    const bool done =
        std::ranges::all_of(rest.lanes, [](const LaneOrder& lane) { return lane.turns.empty(); });
    if (done || sum.failure || std::ranges::any_of(sum.lanes, ends_in_fault) || (go_on && !go_on()))
      return sum;
  }
}

MaybeFailure first_failure(const BatchReport& report) {
  if (report.failure) return report.failure;
  for (const auto& lane : report.lanes) {
    for (const TurnReport& turn : lane) {
      if (turn.failure) return turn.failure;
    }
  }
  return {};
}

}  // namespace gpurepro::inline experiments
