// What a log said about the job that a scenario came from, so that a replay elsewhere can tell
// whether its GPU, its libraries and its failure are the same.
#pragma once

#include <optional>
#include <string>

#include "text/named_enum.h"

namespace gpurepro::inline scenario {

enum class Framework { unknown, tensorflow, pytorch, jax, onnxruntime, paddle, mxnet, caffe, darknet };
constexpr auto names(Framework) {
  return name_list("unknown", "tensorflow", "pytorch", "jax", "onnxruntime", "paddle", "mxnet", "caffe",
                   "darknet");
}

enum class FailureKind {
  launch,
  no_algorithm,
  handle,
  out_of_memory,
  library_load,
  driver_init,
  device_fault,
  wrong_result,
  collective,
  compile,
  crash,
};
constexpr auto names(FailureKind) {
  return name_list("launch", "no_algorithm", "handle", "out_of_memory", "library_load", "driver_init",
                   "device_fault", "wrong_result", "collective", "compile", "crash");
}

struct Origin {
  Framework framework = Framework::unknown;
  std::optional<std::string> version;  // the framework's
  std::optional<std::string> gpu;
  std::optional<std::string> compute_capability;  // "7.5"
  std::optional<std::string> driver;
  std::optional<std::string> cuda;
  std::optional<std::string> cudnn;
  std::optional<FailureKind> failure;
  std::optional<std::string> status;     // "CUDNN_STATUS_EXECUTION_FAILED"
  std::optional<double> mps_percentage;  // the job's CUDA_MPS_ACTIVE_THREAD_PERCENTAGE

  bool operator==(const Origin&) const = default;
};

}  // namespace gpurepro::inline scenario
