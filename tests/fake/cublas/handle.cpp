// cuBLAS's versions and handles.
#include "fake/cublas/library.h"
#include "fake/model/registry.h"

using namespace gpurepro::fake;

namespace {

constexpr int64_t cublas_handle_bytes = 66 * MiB;

cublasContext& context_of(cublasHandle_t handle) {
  return Registry<cublasContext>::get(handle, "NOT_INITIALIZED");
}

}  // namespace

cublasStatus_t cublasGetProperty(libraryPropertyType type, int* value) {
  return cublas_property(type, value);
}
size_t cublasGetCudartVersion() { return cublas_cuda(); }
const char* cublasGetStatusName(cublasStatus_t status) { return cublas_status_name(status); }

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  return cublas_call(__func__, [&] {
    REQUIRE(INVALID_VALUE, handle != nullptr);
    open_handle("cublasCreate", cublas_cuda(), cublas_handle_bytes, "ALLOC_FAILED");
    *handle = Registry<cublasContext>::add();
  });
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  return cublas_call(__func__, [&] {
    Registry<cublasContext>::remove(handle, "NOT_INITIALIZED");
    find_gpu()->give_back(cublas_handle_bytes);
  });
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t streamId) {
  return cublas_call(__func__, [&] {
    context_of(handle);
    REQUIRE(INVALID_VALUE, find_gpu()->has_stream(streamId));
    handle->stream = streamId;
  });
}

cublasStatus_t cublasSetSmCountTarget(cublasHandle_t handle, int smCountTarget) {
  return cublas_call(__func__, [&] {
    context_of(handle);
    REQUIRE(INVALID_VALUE, smCountTarget >= 0);
    record_call("cublasSetSmCountTarget " + std::to_string(smCountTarget));
  });
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return cublas_call(__func__, [&] {
    const unsigned flag = CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    const bool known = cublas_version().major >= 11 ? (mode & ~flag) <= CUBLAS_TF32_TENSOR_OP_MATH
                                                    : mode <= CUBLAS_TENSOR_OP_MATH;
    context_of(handle);
    REQUIRE(INVALID_VALUE, known);
    handle->math = mode;
  });
}
