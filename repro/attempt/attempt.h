// An attempt: one operation with one algorithm under given memory limits, and its checked result.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "attempt/algorithm.h"
#include "attempt/failure.h"
#include "attempt/gpu_share.h"
#include "attempt/measurement.h"
#include "scenario/scenario.h"

namespace gpurepro::inline attempt {

constexpr uint64_t default_seed = 1;

struct Attempt {
  Op op;  // resolved; with no algorithm named, the library's first choice within the workspace limit
  MemoryLimits memory;
  uint64_t seed = default_seed;
  int64_t launches = 1;  // each one is verified
  bool precision = false;
  std::optional<TimingOptions> timing;
  // Workspace to hand over in place of what the algorithm asks for, as a framework may.
  std::optional<int64_t> workspace_bytes;
};

// How a result compared with the reference.
struct Check {
  bool exact = true;
  int64_t elements = 0;
  int64_t compared = 0;  // fewer than `elements` if the reference was computed on a sample
  int64_t inexact = 0;
  double relative_error = 0;
  bool on_host = false;
};

struct AttemptResult {
  Algorithm algorithm;
  MaybeFailure failure;
  int64_t launches = 0;  // how many were verified
  std::optional<Check> check;
  std::optional<Precision> precision;
  std::optional<Timing> timing;
  std::optional<int64_t> free_bytes;  // at the last step taken, if free memory was limited
  std::optional<MultiprocessorGrant> multiprocessors;

  Outcome outcome() const { return failure ? failure->outcome : Outcome::pass; }
};

GPUREPRO_DECLARE_JSON(Attempt);
GPUREPRO_DECLARE_JSON(Check);
GPUREPRO_DECLARE_JSON(AttemptResult);

}  // namespace gpurepro::inline attempt
