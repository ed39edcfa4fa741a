// What the fake libraries share with the fake driver: the current GPU's memory, health and clock.
#pragma once

#include <cstdint>
#include <functional>

namespace gpurepro::fake {

class Gpu {
 public:
  virtual ~Gpu() = default;

  // Makes a context current if none is, as the runtime library would. False if that fails.
  virtual bool attach() = 0;

  virtual int device() = 0;  // as NVML counts them; -1 with no context
  virtual int driver_cuda() = 0;
  virtual int compute_capability() = 0;
  virtual int multiprocessors() = 0;  // that the current context's kernels can use

  // Memory that a library keeps for itself.
  virtual bool take(int64_t bytes) = 0;
  virtual void give_back(int64_t bytes) = 0;

  // Whether the bytes lie in one live allocation.
  virtual bool holds(const void* data, int64_t bytes) = 0;

  // Four bytes. Only an unmapped page notices.
  virtual void store_stray(void* address) = 0;

  // The next synchronize fails, and from then on the GPU is broken.
  virtual void fault() = 0;
  virtual bool is_broken() = 0;

  virtual bool has_stream(const void* stream) = 0;

  // Keeps the step for later, and says so, if the stream is being captured.
  virtual bool capture(const void* stream, const std::function<void()>& step) = 0;

  // Advances the virtual clock: the host is busy for `launch_us`, and then the GPU for `busy_us`.
  virtual void enqueue(double launch_us, double busy_us) = 0;
};

// Null unless the process's libcuda.so.1 is the fake one.
Gpu* find_gpu();

}  // namespace gpurepro::fake

extern "C" gpurepro::fake::Gpu* cuFakeGpu();
