// cuBLAS 10 to 13, and its cuBLASLt.
#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>

#include "attempt/machine.h"
#include "text/version.h"
#include "worker/libraries/shared_library.h"

#define CUBLAS_CALL(...) LIBRARY_CALL(cublas_library(), __VA_ARGS__)
#define CUBLAS_LT_CALL(...) LIBRARY_CALL(cublas_lt_library(), __VA_ARGS__)

namespace gpurepro::inline worker {

SharedLibrary& cublas_library();
SharedLibrary& cublas_lt_library();

// Both need the library to be open.
Version cublas_version();
Library identify_cublas();

// The worker's limit on multiprocessors, as a count target. With no limit, or in a release that has no
// targets, they do nothing.
bool cublas_takes_a_target();
MaybeFailure set_count_target(cublasHandle_t handle);
MaybeFailure set_count_target(cublasLtMatmulDesc_t product);

}  // namespace gpurepro::inline worker
