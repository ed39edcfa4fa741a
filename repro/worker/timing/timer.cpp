#include "worker/timing/timer.h"

#include <thread>

#include "ops/op.h"
#include "worker/memory/device_buffer.h"
#include "worker/timing/sampling.h"
#include "worker/timing/stream_hold.h"

namespace gpurepro::inline worker {
namespace {

using TimerClock = std::chrono::steady_clock;

// A pair of events costs microseconds of its own, as much as a tiny kernel, so a train of launches
// shares one pair. The operation's size decides, not its time, so that all algorithms are timed alike.
int64_t train_length(const Workload* workload) {
  constexpr int64_t train = 32;
  if (workload == nullptr) return 1;
  return operand_bytes(workload->op()) <= 256 * KiB && workload->op().problem->flops() <= 1e6 ? train : 1;
}

class Stopwatch {
 public:
  Stopwatch(Plan& plan, WorkerState& worker)
      : plan_(plan), stream_(worker.handles().stream()), launches_(train_length(worker.current_workload())) {
    if (auto hold = StreamHold::make(worker.kernels(), stream_)) hold_ = std::move(*hold);
  }

  MaybeFailure prepare(bool warm_cache) {
    RETURN_IF_FAILED(CREATE_OWNED(start_, cuda_driver(), cuEventCreate, cuEventDestroy, 0U));
    RETURN_IF_FAILED(CREATE_OWNED(stop_, cuda_driver(), cuEventCreate, cuEventDestroy, 0U));
    if (const auto bytes = device_attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE); bytes && !warm_cache) {
      // With little memory free there is no room for it, and the result says that the cache was warm.
      if (auto buffer = DeviceBuffer::allocate(*bytes)) cache_filler_ = std::move(*buffer);
    }
    // The warm-up runs with the stream free, because loading a kernel on first use waits for the GPU.
    RETURN_IF_FAILED(flush_cache());
    const auto began = TimerClock::now();
    RETURN_IF_FAILED(queue_between_events());
    patience_ += std::min<Seconds>(4 * (TimerClock::now() - began), Seconds(0.5));
    return CUDA_CALL(cuEventSynchronize, stop_.get());
  }

  // One expiry may be the host's scheduler. Several in a row mean that the call waits for the GPU.
  Fallible<double> take_us() {
    constexpr int tries = 3;
    for (int tried = 0; hold_ && tried < tries; ++tried) {
      RETURN_IF_FAILED(run_once());
      if (!hold_->expired()) return reading_us();
    }
    hold_.reset();
    RETURN_IF_FAILED(run_once());
    return reading_us();
  }

  void describe(Timing& timing) const {
    timing.includes_launch = !hold_;
    timing.launches_per_sample = launches_;
    timing.cache_flushed = cache_filler_.bytes() > 0;
  }

 private:
  MaybeFailure flush_cache() const {
    if (cache_filler_.bytes() == 0) return {};
    return CUDA_CALL(cuMemsetD8Async, cache_filler_.address(), uint8_t{0},
                     static_cast<size_t>(cache_filler_.bytes()), stream_);
  }

  MaybeFailure queue_between_events() {
    RETURN_IF_FAILED(CUDA_CALL(cuEventRecord, start_.get(), stream_));
    for (int64_t launch = 0; launch < launches_; ++launch) RETURN_IF_FAILED(plan_.launch_for_timing());
    return CUDA_CALL(cuEventRecord, stop_.get(), stream_);
  }

  MaybeFailure run_once() {
    RETURN_IF_FAILED(flush_cache());
    if (hold_) RETURN_IF_FAILED(hold_->hold(patience_));
    MaybeFailure failure = queue_between_events();
    if (hold_) hold_->release();
    // Even after a failure, the kernel must be gone before its gate is freed.
    MaybeFailure drained = synchronize();
    return failure ? failure : drained;
  }

  Fallible<double> reading_us() const {
    float milliseconds = 0;
    RETURN_IF_FAILED(CUDA_CALL(cuEventElapsedTime, &milliseconds, start_.get(), stop_.get()));
    return 1e3 * milliseconds / static_cast<double>(launches_);
  }

  Plan& plan_;
  CUstream stream_;
  int64_t launches_;
  Seconds patience_{0.02};
  std::optional<StreamHold> hold_;
  DeviceBuffer cache_filler_;
  Owned<CUevent> start_;
  Owned<CUevent> stop_;
};

}  // namespace

Fallible<Timing> time_plan(Plan& plan, const TimingOptions& options, WorkerState& worker) {
  Stopwatch stopwatch(plan, worker);
  RETURN_IF_FAILED(stopwatch.prepare(options.warm_cache));
  const auto began = TimerClock::now();
  auto timing = sample_until_settled({.take_us = [&] { return stopwatch.take_us(); },
                                      .throttling = [&] { return worker.throttling(); },
                                      .elapsed = [&] { return Seconds(TimerClock::now() - began); },
                                      .pause = [](Seconds time) { std::this_thread::sleep_for(time); }},
                                     options);
  if (timing) stopwatch.describe(*timing);
  return timing;
}

}  // namespace gpurepro::inline worker
