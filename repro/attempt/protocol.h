// How a controller and its worker talk.
//
// They exchange lines of JSON on a socket. The first line is the WorkerSetup. Each later one is
// {"request": NAME, "arguments": ...}, answered by {"reply": ..., "clean": BOOL, "environment": ...},
// or by {"error": TEXT} for a mistake of our own.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "attempt/failure.h"

namespace gpurepro::inline attempt {

constexpr int channel_descriptor = 3;
constexpr int breadcrumb_descriptor = 4;

// It holds for a worker's whole life, since modules and handles belong to the context that they were made in.
struct WorkerLimit {
  int64_t multiprocessors = 0;  // 0 for none
  int64_t out_of = 0;           // what the GPU shows with no limit; 0 if it has not been looked at

  bool operator==(const WorkerLimit&) const = default;
};
GPUREPRO_DECLARE_JSON(WorkerLimit);

struct WorkerSetup {
  int device = 0;
  std::optional<std::string> cudnn;
  std::optional<std::string> cublas;
  std::optional<std::string> cublas_lt;
  WorkerLimit limit;
};
GPUREPRO_DECLARE_JSON(WorkerSetup);

// Shared memory in which a worker notes what it is about to do. It outlives a crash.
struct Breadcrumb {
  Stage stage = Stage::driver;
  std::array<char, 96> call{};
};

}  // namespace gpurepro::inline attempt
