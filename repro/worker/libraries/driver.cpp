#include "worker/libraries/driver.h"

namespace gpurepro::inline worker {
namespace {

Failure explain_driver_status(const char* call, int status) {
  const char* name = nullptr;
  if (auto* get_name = LIBRARY_FIND(cuda_driver(), cuGetErrorName))
    get_name(static_cast<CUresult>(status), &name);
  return failure_here(status == CUDA_ERROR_OUT_OF_MEMORY ? Outcome::out_of_memory : Outcome::call_failed, {},
                      call, name != nullptr ? name : "CUDA error " + std::to_string(status));
}

}  // namespace

SharedLibrary& cuda_driver() {
  static SharedLibrary library("driver", explain_driver_status);
  return library;
}

MaybeFailure initialise_driver() {
  enter(Stage::driver);
  RETURN_IF_FAILED(cuda_driver().open("libcuda.so.1"));
  return CUDA_CALL(cuInit, 0U);
}

MaybeFailure synchronize() { return CUDA_CALL(cuCtxSynchronize); }

Fallible<int64_t> free_memory() {
  size_t free = 0;
  size_t total = 0;
  RETURN_IF_FAILED(CUDA_CALL(cuMemGetInfo, &free, &total));
  return static_cast<int64_t>(free);
}

Fallible<int> device_attribute(CUdevice_attribute attribute) {
  CUdevice device = 0;
  int value = 0;
  RETURN_IF_FAILED(CUDA_CALL(cuCtxGetDevice, &device));
  RETURN_IF_FAILED(CUDA_CALL(cuDeviceGetAttribute, &value, attribute, device));
  return value;
}

Fallible<int> compute_capability() {
  const auto major = device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  if (!major) return major.failure();
  const auto minor = device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  if (!minor) return minor.failure();
  return (*major * 10) + *minor;
}

}  // namespace gpurepro::inline worker
