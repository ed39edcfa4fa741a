#include "worker/libraries/cublas.h"

#include <fmt/format.h>

#include "worker/libraries/multiprocessor_limit.h"
#include "worker/libraries/status.h"

namespace gpurepro::inline worker {
namespace {

// cublasGetStatusName came only with 11.4, and the numbers have never changed.
std::string status_name(int status) {
  switch (status) {
    case CUBLAS_STATUS_NOT_INITIALIZED: return "NOT_INITIALIZED";
    case CUBLAS_STATUS_ALLOC_FAILED: return "ALLOC_FAILED";
    case CUBLAS_STATUS_INVALID_VALUE: return "INVALID_VALUE";
    case CUBLAS_STATUS_ARCH_MISMATCH: return "ARCH_MISMATCH";
    case CUBLAS_STATUS_MAPPING_ERROR: return "MAPPING_ERROR";
    case CUBLAS_STATUS_EXECUTION_FAILED: return "EXECUTION_FAILED";
    case CUBLAS_STATUS_INTERNAL_ERROR: return "INTERNAL_ERROR";
    case CUBLAS_STATUS_NOT_SUPPORTED: return "NOT_SUPPORTED";
    case CUBLAS_STATUS_LICENSE_ERROR: return "LICENSE_ERROR";
    default: return std::to_string(status);
  }
}

Failure explain_cublas_status(const char* call, int status) {
  return failure_of_status(call, "CUBLAS_STATUS_" + status_name(status));
}

// A target that is refused is no fault of the call.
MaybeFailure as_skipped(MaybeFailure failure) {
  if (failure) failure->outcome = Outcome::skipped;
  return failure;
}

}  // namespace

SharedLibrary& cublas_library() {
  static SharedLibrary library("cuBLAS", explain_cublas_status);
  return library;
}

SharedLibrary& cublas_lt_library() {
  static SharedLibrary library("cuBLASLt", explain_cublas_status);
  return library;
}

Version cublas_version() {
  Version version;
  CUBLAS_CALL(cublasGetProperty, MAJOR_VERSION, &version.major);
  CUBLAS_CALL(cublasGetProperty, MINOR_VERSION, &version.minor);
  CUBLAS_CALL(cublasGetProperty, PATCH_LEVEL, &version.patch);
  return version;
}

Library identify_cublas() {
  const Version version = cublas_version();
  Library library{fmt::format("{}.{}.{}", version.major, version.minor, version.patch),
                  cublas_library().path()};
  if (auto* get = LIBRARY_FIND(cublas_library(), cublasGetCudartVersion)) {
    library.cuda_version = cuda_version_text(static_cast<int>(get()));
  }
  return library;
}

bool cublas_takes_a_target() { return LIBRARY_FIND(cublas_library(), cublasSetSmCountTarget) != nullptr; }

MaybeFailure set_count_target(cublasHandle_t handle) {
  const int32_t target = multiprocessor_target();
  if (target == 0 || !cublas_takes_a_target()) return {};
  return as_skipped(CUBLAS_CALL(cublasSetSmCountTarget, handle, target));
}

MaybeFailure set_count_target(cublasLtMatmulDesc_t product) {
  const int32_t target = multiprocessor_target();
  if (target == 0 || !cublas_takes_a_target()) return {};
  return as_skipped(CUBLAS_LT_CALL(cublasLtMatmulDescSetAttribute, product,
                                   CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, &target, sizeof target));
}

}  // namespace gpurepro::inline worker
