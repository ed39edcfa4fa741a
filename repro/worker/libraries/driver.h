// The CUDA driver. The runtime library is never used: it refuses drivers older than itself.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "worker/libraries/shared_library.h"

// Recent headers rename this to a version that older drivers lack. The first serves as well.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float*, CUevent, CUevent);  // NOLINT(readability-inconsistent-*)

#define CUDA_CALL(...) LIBRARY_CALL(cuda_driver(), __VA_ARGS__)

namespace gpurepro::inline worker {

SharedLibrary& cuda_driver();

// Opens the driver and calls cuInit.
MaybeFailure initialise_driver();

// Waits for all work in the context. After a failure here, only a new process can use the GPU.
MaybeFailure synchronize();

Fallible<int64_t> free_memory();

// Of the device whose context is current.
Fallible<int> device_attribute(CUdevice_attribute attribute);
Fallible<int> compute_capability();  // 89 for 8.9

template <class Value = void>
Value* as_pointer(CUdeviceptr address) {
  return reinterpret_cast<Value*>(address);
}

}  // namespace gpurepro::inline worker
