// Part of a GPU: what a limit on multiprocessors came to, and the share that MPS gives a process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "text/json_fwd.h"
#include "text/named_enum.h"

namespace gpurepro::inline attempt {

// The first two keep kernels off the other multiprocessors. A target only tells a library how many to plan
// for.
enum class LimitMeans { mps, green_context, cublas_target, cudnn_target };
constexpr auto names(LimitMeans) {
  return name_list("mps", "green_context", "cublas_target", "cudnn_target");
}

struct MultiprocessorGrant {
  int64_t asked = 0;
  int64_t granted = 0;            // that kernels could run on
  std::vector<LimitMeans> means;  // none if the GPU has no more than were asked for

  bool operator==(const MultiprocessorGrant&) const = default;
};
GPUREPRO_DECLARE_JSON(MultiprocessorGrant);

// "a limit of 18 multiprocessors, held by a green context and cuBLAS's count target: kernels could use 24"
std::string describe(const MultiprocessorGrant& grant);

// Among the notes of a cuDNN engine that has taken the target.
constexpr std::string_view count_target_note = "sm_count_target";

constexpr std::string_view mps_share_variable = "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE";

// Of a process's "NAME=value" entries, those that say what it gets from an MPS server.
std::vector<std::string> mps_variables_among(const std::vector<std::string>& environment);

// Nothing unless they ask for a share, and for less than all.
std::optional<double> mps_percentage_in(const std::vector<std::string>& variables);

}  // namespace gpurepro::inline attempt
