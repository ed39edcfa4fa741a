// Versions, statuses and handles.
#include "fake/cudnn/library.h"

#include <array>
#include <stdexcept>

namespace gpurepro::fake {
namespace {

struct CudnnStatus {
  const char* name;
  cudnnStatus_t number;
  int number_before_9;  // a status that came with 9 has that of its category
};

#define STATUS(name, old) \
  CudnnStatus { "CUDNN_STATUS_" #name, CUDNN_STATUS_##name, old }
constexpr std::array cudnn_statuses = {
    STATUS(SUCCESS, 0),
    STATUS(NOT_INITIALIZED, 1),
    STATUS(BAD_PARAM, 3),
    STATUS(INTERNAL_ERROR, 4),
    STATUS(EXECUTION_FAILED, 8),
    STATUS(NOT_SUPPORTED, 9),
    STATUS(BAD_PARAM_NULL_POINTER, 3),
    STATUS(BAD_PARAM_MISALIGNED_POINTER, 3),
    STATUS(BAD_PARAM_NOT_FINALIZED, 1),
    STATUS(BAD_PARAM_OUT_OF_BOUND, 3),
    STATUS(BAD_PARAM_SIZE_INSUFFICIENT, 3),
    STATUS(EXECUTION_FAILED_CUDART, 8),
    STATUS(EXECUTION_FAILED_CUDA_DRIVER, 8),
    STATUS(EXECUTION_FAILED_CUBLAS, 8),
    STATUS(INTERNAL_ERROR_HOST_ALLOCATION_FAILED, 2),
    STATUS(INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED, 2),
    STATUS(NOT_SUPPORTED_ARCH_MISMATCH, 6),
    STATUS(NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER, 9),
    STATUS(NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE, 9),
    STATUS(INTERNAL_ERROR_TEXTURE_CREATION_FAILED, 7),
    STATUS(SUBLIBRARY_VERSION_MISMATCH, 14),
    STATUS(SUBLIBRARY_LOADING_FAILED, 1),
    // The names that only earlier versions print.
    STATUS(ALLOC_FAILED, 2),
    STATUS(ARCH_MISMATCH, 6),
    STATUS(MAPPING_ERROR, 7),
    STATUS(VERSION_MISMATCH, 14),
};
#undef STATUS

cudnnStatus_t number_of(const CudnnStatus& status) {
  return cudnn_version().major >= 9 ? status.number : static_cast<cudnnStatus_t>(status.number_before_9);
}

int cudnn_cuda() {
  if (settings().library_cuda != 0) return settings().library_cuda;
  return std::array{10020, 12020, 13000}.at(cudnn_version().major - 7);
}

constexpr int64_t cudnn_handle_bytes = 8 * MiB;

}  // namespace

const LibraryVersion& cudnn_version() {
  static const LibraryVersion version = parse_version(settings().cudnn);
  return version;
}

std::string& last_cudnn_error() {
  thread_local std::string why;
  return why;
}

cudnnStatus_t cudnn_call(const std::function<void()>& body) {
  try {
    body();
    return CUDNN_STATUS_SUCCESS;
  } catch (const Refusal& refusal) {
    last_cudnn_error() = refusal.why;
    const char* usual = refusal.why.empty() ? "EXECUTION_FAILED" : "EXECUTION_FAILED_CUDART";
    const std::string name = "CUDNN_STATUS_" + (refusal.status.empty() ? usual : refusal.status);
    for (const CudnnStatus& status : cudnn_statuses) {
      if (status.name == name) return number_of(status);
    }
    throw std::invalid_argument("the fake cuDNN has no status " + name);
  }
}

cudnnStatus_t cudnn_call(const char* function, const std::function<void()>& body) {
  return cudnn_call([&] {
    strike({function});
    body();
  });
}

}  // namespace gpurepro::fake

using namespace gpurepro::fake;

size_t cudnnGetVersion() {
  const auto [major, minor, patch] = cudnn_version();
  return (major * (major >= 9 ? 10000 : 1000)) + (minor * 100) + patch;
}

size_t cudnnGetCudartVersion() { return cudnn_cuda(); }

const char* cudnnGetErrorString(cudnnStatus_t status) {
  const char* name = "CUDNN_UNKNOWN_STATUS";
  for (const CudnnStatus& known : cudnn_statuses) {
    if (number_of(known) != status) continue;
    name = known.name;
    if (cudnn_version().major >= 9 || known.number % 1000 == 0 ||
        known.number == CUDNN_STATUS_NOT_INITIALIZED)
      break;
  }
  return name;
}

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  return cudnn_call(__func__, [&] {
    REQUIRE(BAD_PARAM, handle != nullptr);
    open_handle("cudnnCreate", cudnn_cuda(), cudnn_handle_bytes, "INTERNAL_ERROR");
    *handle = Registry<cudnnContext>::add();
  });
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  return cudnn_call(__func__, [&] {
    Registry<cudnnContext>::remove(handle, "BAD_PARAM");
    find_gpu()->give_back(cudnn_handle_bytes);
  });
}

cudnnStatus_t cudnnGetStream(cudnnHandle_t handle, cudaStream_t* streamId) {
  return cudnn_call(__func__, [&] {
    live(handle);
    *streamId = handle->stream;
  });
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t streamId) {
  return cudnn_call(__func__, [&] {
    live(handle);
    REQUIRE(BAD_PARAM, find_gpu()->has_stream(streamId));
    handle->stream = streamId;
  });
}
