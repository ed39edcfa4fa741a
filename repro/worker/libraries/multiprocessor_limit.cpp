#include "worker/libraries/multiprocessor_limit.h"

#include <fmt/format.h>

#include <algorithm>

#include "text/words.h"
#include "worker/libraries/cublas.h"
#include "worker/libraries/driver.h"

namespace gpurepro::inline worker {
namespace {

struct Confinement {
  WorkerLimit limit;
  int64_t usable = 0;
  std::optional<LimitMeans> means;
  std::string obstacle;  // to a green context
  std::vector<MultiprocessorGrant> grants;
};

Confinement& confinement() {
  static Confinement state;
  return state;
}

// The driver rounds up to what keeps thread-block clusters whole: on Hopper, to a multiple of 8. The context
// is never destroyed, since it serves until the process ends.
Fallible<int64_t> enter_green_context(int64_t wanted) {
  CUdevice device = 0;
  CUdevResource whole{};
  CUdevResource part{};
  unsigned groups = 1;
  RETURN_IF_FAILED(CUDA_CALL(cuCtxGetDevice, &device));
  RETURN_IF_FAILED(CUDA_CALL(cuDeviceGetDevResource, device, &whole, CU_DEV_RESOURCE_TYPE_SM));
  RETURN_IF_FAILED(CUDA_CALL(cuDevSmResourceSplitByCount, &part, &groups, &whole, nullptr, 0U,
                             static_cast<unsigned>(wanted)));
  if (groups == 0 || part.sm.smCount >= whole.sm.smCount)
    return failure_here(Outcome::skipped, "the driver rounds that number up to the whole GPU");

  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUcontext context = nullptr;
  RETURN_IF_FAILED(CUDA_CALL(cuDevResourceGenerateDesc, &description, &part, 1U));
  RETURN_IF_FAILED(
      CUDA_CALL(cuGreenCtxCreate, &green, description, device, unsigned{CU_GREEN_CTX_DEFAULT_STREAM}));
  RETURN_IF_FAILED(CUDA_CALL(cuGreenCtxGetDevResource, green, &part, CU_DEV_RESOURCE_TYPE_SM));
  RETURN_IF_FAILED(CUDA_CALL(cuCtxFromGreenCtx, &context, green));
  RETURN_IF_FAILED(CUDA_CALL(cuCtxSetCurrent, context));
  return int64_t{part.sm.smCount};
}

Fallible<MultiprocessorGrant> means_for(const Op& op) {
  const Confinement& state = confinement();
  MultiprocessorGrant grant{*op.call.multiprocessors, state.usable};
  if (state.limit.multiprocessors == 0) return grant;
  if (state.means) grant.means.push_back(*state.means);
  if (op.library() == CalledLibrary::cublas && multiprocessor_target() > 0 && cublas_takes_a_target())
    grant.means.push_back(LimitMeans::cublas_target);
  if (!grant.means.empty()) return grant;
  // Few of cuDNN's engines take a target, so that alone does not hold a limit.
  return failure_here(
      Outcome::skipped,
      fmt::format("nothing here can hold this call to {}: no MPS server runs, and there is no "
                  "green context ({})",
                  counted(grant.asked, "multiprocessor"), state.obstacle));
}

}  // namespace

void adopt_limit(WorkerLimit limit) { confinement().limit = limit; }

Fallible<int64_t> confine_context() {
  Confinement& state = confinement();
  const auto shown = device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  if (!shown) return shown.failure();
  state.usable = *shown;
  if (state.limit.multiprocessors == 0) return state.usable;
  if (*shown < state.limit.out_of) {
    state.means = LimitMeans::mps;
  } else if (const auto granted = enter_green_context(state.limit.multiprocessors)) {
    state.means = LimitMeans::green_context;
    state.usable = *granted;
  } else {
    state.obstacle = describe(granted.failure());
  }
  return state.usable;
}

bool is_in_green_context() { return confinement().means == LimitMeans::green_context; }

int32_t multiprocessor_target() {
  const Confinement& state = confinement();
  return state.means == LimitMeans::mps ? 0 : static_cast<int32_t>(state.limit.multiprocessors);
}

Fallible<std::optional<MultiprocessorGrant>> grant_for(const Op& op) {
  using Grant = std::optional<MultiprocessorGrant>;
  Confinement& state = confinement();
  if (op.library() == CalledLibrary::none) return Grant();
  const int64_t asked = op.call.multiprocessors.value_or(0);
  const int64_t whole = state.limit.multiprocessors > 0 ? state.limit.out_of : state.usable;
  if ((asked < whole ? asked : 0) != state.limit.multiprocessors) {
    return failure_here(
        Outcome::skipped,
        "calls that run side by side must have the same limit on multiprocessors; use --streams 1");
  }
  if (asked == 0) return Grant();
  const auto grant = means_for(op);
  if (!grant) return grant.failure();
  if (std::ranges::count(state.grants, *grant) == 0) state.grants.push_back(*grant);
  return Grant(*grant);
}

const std::vector<MultiprocessorGrant>& grants_so_far() { return confinement().grants; }

}  // namespace gpurepro::inline worker
