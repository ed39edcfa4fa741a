// The request "stress": a short stretch of checked launches on one or more streams.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "attempt/attempt.h"

namespace gpurepro::inline attempt {

// Launches of one algorithm in a row. The first is compared with the reference, the rest with the first.
struct Turn {
  std::string algorithm;
  int64_t launches = 1;
};

// For one stream, which has its own handles and operands.
struct LaneOrder {
  Op op;
  uint64_t seed = default_seed;
  std::optional<int64_t> workspace_limit;  // an algorithm that asks for more is declined
  std::vector<Turn> turns;
  bool reals = false;    // dense inputs that use every bit, in place of small whole numbers
  bool returns = false;  // to this operation later, so its operands and references are worth keeping
};

struct StressBatch {
  std::vector<LaneOrder> lanes;       // their first turns run side by side, then their second, and so on
  std::optional<int64_t> free_bytes;  // to leave once the operands are in place
  std::optional<uint64_t> scatter;    // a seed: leave the free memory as holes between allocations
  bool destroy_handles = false;       // at the end
  bool graphs = false;
  double seconds = 0.5;  // the reply comes at about this time, even with launches left to make
};

struct TurnReport {
  bool began = false;  // with a launch that was compared with the reference, and passed
  int64_t verified = 0;
  int64_t replayed = 0;
  MaybeFailure failure;                   // of the launch after the verified ones
  int64_t uncertain = 0;                  // or of one of this many more
  bool starved = false;                   // the failure came with so little memory free that it says nothing
  int64_t timed = 0;                      // verified launches that had the GPU to themselves
  double seconds = 0;                     // that the GPU took for those and their checks
  std::optional<std::string> unverified;  // why the launches that count as verified here only showed no fault
};

struct BatchReport {
  std::vector<std::vector<TurnReport>> lanes;  // the turns that were begun
  MaybeFailure failure;                        // one that belongs to no single turn
  std::optional<int64_t> least_free_bytes;
  std::optional<int64_t> free_bytes_after;  // once the handles are destroyed
};

// The answer to the request "test_memory".
struct PatternReport {
  MaybeFailure failure;
  int64_t free_bytes = 0;
  int64_t tested_bytes = 0;
};

GPUREPRO_DECLARE_JSON(PatternReport);
GPUREPRO_DECLARE_JSON(Turn);
GPUREPRO_DECLARE_JSON(LaneOrder);
GPUREPRO_DECLARE_JSON(StressBatch);
GPUREPRO_DECLARE_JSON(TurnReport);
GPUREPRO_DECLARE_JSON(BatchReport);

}  // namespace gpurepro::inline attempt
