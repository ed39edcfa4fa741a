#include "fake/driver/state.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "fake/driver/memory.h"
#include "fake/model/gpu.h"
#include "fake/model/installation.h"

namespace gpurepro::fake {
namespace {

struct DriverStatus {
  CUresult number;
  const char* name;
};

#define STATUS(name) \
  DriverStatus { CUDA_ERROR_##name, "CUDA_ERROR_" #name }
constexpr std::array driver_statuses = {
    DriverStatus{CUDA_SUCCESS, "CUDA_SUCCESS"},
    STATUS(INVALID_VALUE),
    STATUS(OUT_OF_MEMORY),
    STATUS(NOT_INITIALIZED),
    STATUS(STUB_LIBRARY),
    STATUS(DEVICE_UNAVAILABLE),
    STATUS(NO_DEVICE),
    STATUS(INVALID_DEVICE),
    STATUS(INVALID_IMAGE),
    STATUS(INVALID_CONTEXT),
    STATUS(NO_BINARY_FOR_GPU),
    STATUS(ECC_UNCORRECTABLE),
    STATUS(UNSUPPORTED_PTX_VERSION),
    STATUS(INVALID_HANDLE),
    STATUS(NOT_FOUND),
    STATUS(NOT_READY),
    STATUS(ILLEGAL_ADDRESS),
    STATUS(LAUNCH_TIMEOUT),
    STATUS(MISALIGNED_ADDRESS),
    STATUS(LAUNCH_FAILED),
    STATUS(NOT_SUPPORTED),
    STATUS(SYSTEM_NOT_READY),
    STATUS(SYSTEM_DRIVER_MISMATCH),
    STATUS(COMPAT_NOT_SUPPORTED_ON_DEVICE),
    STATUS(STREAM_CAPTURE_IMPLICIT),
    STATUS(INVALID_RESOURCE_CONFIGURATION),
    STATUS(UNKNOWN),
};
#undef STATUS

CUresult driver_status(const std::string& name) {
  for (const DriverStatus& status : driver_statuses) {
    if (status.name == "CUDA_ERROR_" + (name.empty() ? "UNKNOWN" : name)) return status.number;
  }
  throw std::invalid_argument("the fake driver has no status " + name);
}

auto locked(const auto& step) {
  const std::scoped_lock lock(driver().mutex);
  return step();
}

class SharedGpu : public Gpu {
 public:
  bool attach() override {
    if (current_context() != nullptr) return true;
    return cuInit(0) == CUDA_SUCCESS && cuDevicePrimaryCtxRetain(&current_context(), 0) == CUDA_SUCCESS;
  }
  int device() override { return current_context() != nullptr ? current_context()->device : -1; }
  int driver_cuda() override { return settings().driver_cuda; }
  int compute_capability() override { return settings().compute_capability; }
  int multiprocessors() override {
    const int green = current_context() != nullptr ? current_context()->green_multiprocessors : 0;
    return green > 0 ? green : shown_multiprocessors();
  }
  bool take(int64_t bytes) override {
    return locked([&] { return current_context() != nullptr && take_pages(*current_context(), bytes); });
  }
  void give_back(int64_t bytes) override {
    if (current_context() != nullptr) locked([&] { return_pages(*current_context(), bytes); });
  }
  bool holds(const void* data, int64_t bytes) override {
    return locked([&] { return is_allocated(reinterpret_cast<CUdeviceptr>(data), bytes); });
  }
  void store_stray(void* address) override {
    if (!locked([&] { return store_anywhere(reinterpret_cast<CUdeviceptr>(address)); })) fault();
  }
  void fault() override {
    locked([] { driver().health = std::max(driver().health, Health::faulted); });
  }
  bool is_broken() override {
    return locked([] { return driver().health == Health::broken; });
  }
  bool has_stream(const void* stream) override { return is_stream(stream); }
  bool capture(const void* stream, const std::function<void()>& step) override {
    return locked([&] { return fake::capture(stream, step); });
  }
  void enqueue(double launch_us, double busy_us) override {
    if (attach()) locked([&] { fake::enqueue(launch_us, busy_us); });
  }
};

}  // namespace

DriverState& driver() {
  static DriverState& state = *new DriverState;  // calls may come from static destructors
  return state;
}

CUcontext& current_context() {
  thread_local CUcontext current = nullptr;
  return current;
}

CUctx_st& context() {
  REQUIRE(INVALID_CONTEXT, current_context() != nullptr && current_context()->retained > 0);
  REQUIRE(ILLEGAL_ADDRESS, driver().health != Health::broken);
  return *current_context();
}

void synchronize() {
  if (settings().record_waits) record_call("wait");
  if (driver().health == Health::faulted) driver().health = Health::broken;
  driver().host_us = std::max(driver().host_us, context().busy_until_us);
}

void enqueue(double launch_us, double busy_us) {
  driver().host_us += launch_us;
  double& until = current_context()->busy_until_us;
  until = std::max(until, driver().host_us) + busy_us;
}

CUresult driver_call(const Call& call, Needs needs, const std::function<void(const Strikes&)>& body) {
  const std::scoped_lock lock(driver().mutex);
  try {
    REQUIRE(NOT_INITIALIZED, needs == Needs::nothing || driver().initialised);
    if (needs == Needs::context) context();
    body(strike(call));
    return CUDA_SUCCESS;
  } catch (const Refusal& refusal) {
    return driver_status(refusal.status);
  }
}

}  // namespace gpurepro::fake

using namespace gpurepro::fake;

Gpu* cuFakeGpu() {
  static auto* const gpu = new SharedGpu;
  return gpu;
}

CUresult cuGetErrorName(CUresult error, const char** pStr) {
  const auto* found = std::ranges::find(driver_statuses, error, &DriverStatus::number);
  *pStr = found != driver_statuses.end() ? found->name : nullptr;
  return *pStr != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
