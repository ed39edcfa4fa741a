// The driver's state in one process, and the entry that every one of its functions goes through.
#pragma once

#include <cuda.h>

#include <functional>
#include <mutex>
#include <vector>

#include "fake/model/plants.h"
#include "fake/model/refusal.h"

// One device's primary context. A green context is the same one with fewer multiprocessors.
struct CUctx_st {
  int ordinal = 0;  // as CUDA counts them
  int device = 0;   // as NVML does
  int retained = 0;
  int green_multiprocessors = 0;  // while a green context is current
  int64_t free_pages = 0;
  double busy_until_us = 0;  // all streams share one timeline
};

namespace gpurepro::fake {

enum class Health { sound, faulted, broken };

struct DriverState {
  std::recursive_mutex mutex;
  bool initialised = false;
  std::vector<CUctx_st> contexts;
  Health health = Health::sound;
  double host_us = 0;
};

DriverState& driver();
CUcontext& current_context();

// The current context; refuses if there is none, or if the sticky error has shown.
CUctx_st& context();

// Waits for the GPU, and so learns of a fault.
void synchronize();

// The host is busy for `launch_us`, and then the GPU for `busy_us`.
void enqueue(double launch_us, double busy_us);

// As the device shows them to this process.
int shown_multiprocessors();

// How many multiprocessors the green context has for which this stands, and on which device; or nothing.
std::optional<std::pair<CUdevice, int>> green_context_behind(CUcontext converted);

bool is_stream(const void* stream);

// As Gpu::capture.
bool capture(const void* stream, const std::function<void()>& step);

enum class Needs { nothing, init, context };

// Locks the state, applies the plants, runs the body and turns its refusal into a status.
CUresult driver_call(const Call& call, Needs needs, const std::function<void(const Strikes&)>& body);

inline CUresult driver_call(const char* function, Needs needs, const std::function<void()>& body) {
  return driver_call({function}, needs, [&](const Strikes&) { body(); });
}

}  // namespace gpurepro::fake
