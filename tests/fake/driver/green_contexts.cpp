// Parts of a GPU: an MPS client's share, and green contexts.
#include <algorithm>
#include <cstdlib>

#include "fake/driver/state.h"
#include "fake/model/installation.h"
#include "fake/model/registry.h"

struct CUdevResourceDesc_st {
  unsigned multiprocessors = 0;
};

struct CUgreenCtx_st {
  CUdevice device = 0;
  unsigned multiprocessors = 0;
};

using namespace gpurepro::fake;

namespace {

CUresult green_call(const char* function, const std::function<void()>& body) {
  return driver_call(function, Needs::init, [&] {
    REQUIRE(NOT_SUPPORTED, settings().green_contexts);
    body();
  });
}

CUdevResource resource_of(unsigned multiprocessors) {
  CUdevResource resource{};
  resource.type = CU_DEV_RESOURCE_TYPE_SM;
  resource.sm.smCount = multiprocessors;
  return resource;
}

}  // namespace

// An H200 gives its clients an even number, and at least 8.
int gpurepro::fake::shown_multiprocessors() {
  const int all = settings().multiprocessors;
  const char* share = std::getenv("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE");
  if (!settings().mps || share == nullptr) return all;
  return std::min(all, std::max(8, static_cast<int>(all * std::strtod(share, nullptr) / 100) / 2 * 2));
}

std::optional<std::pair<CUdevice, int>> gpurepro::fake::green_context_behind(CUcontext converted) {
  if (!Registry<CUgreenCtx_st>::has(converted)) return std::nullopt;
  const CUgreenCtx_st& green = Registry<CUgreenCtx_st>::get(converted, "INVALID_CONTEXT");
  return std::pair(green.device, static_cast<int>(green.multiprocessors));
}

CUresult cuDeviceGetDevResource(CUdevice device, CUdevResource* resource, CUdevResourceType type) {
  return green_call(__func__, [&] {
    REQUIRE(INVALID_DEVICE, device >= 0 && device < std::ssize(driver().contexts));
    REQUIRE(INVALID_VALUE, resource != nullptr && type == CU_DEV_RESOURCE_TYPE_SM);
    *resource = resource_of(shown_multiprocessors());
  });
}

// The steps are those that cuda.h gives for each architecture.
CUresult cuDevSmResourceSplitByCount(CUdevResource* result, unsigned* nbGroups, const CUdevResource* input,
                                     CUdevResource* remaining, unsigned useFlags, unsigned minCount) {
  return green_call(__func__, [&] {
    REQUIRE(INVALID_VALUE, result != nullptr && nbGroups != nullptr && input != nullptr && useFlags == 0);
    REQUIRE(INVALID_VALUE, input->type == CU_DEV_RESOURCE_TYPE_SM && minCount <= input->sm.smCount);
    const unsigned step = settings().compute_capability >= 90 ? 8 : 2;
    const unsigned least = settings().compute_capability >= 80 ? 4 : 2;
    const unsigned each = (std::max(minCount, least) + step - 1) / step * step;
    REQUIRE(INVALID_RESOURCE_CONFIGURATION, each <= input->sm.smCount);
    *nbGroups = std::min(*nbGroups, input->sm.smCount / each);
    std::fill_n(result, *nbGroups, resource_of(each));
    if (remaining != nullptr) *remaining = resource_of(input->sm.smCount - (*nbGroups * each));
  });
}

CUresult cuDevResourceGenerateDesc(CUdevResourceDesc* phDesc, CUdevResource* resources,
                                   unsigned nbResources) {
  return green_call(__func__, [&] {
    REQUIRE(INVALID_VALUE, phDesc != nullptr && resources != nullptr && nbResources == 1);
    REQUIRE(INVALID_VALUE, resources->type == CU_DEV_RESOURCE_TYPE_SM);
    *phDesc = Registry<CUdevResourceDesc_st>::add({resources->sm.smCount});
  });
}

CUresult cuGreenCtxCreate(CUgreenCtx* phCtx, CUdevResourceDesc desc, CUdevice dev, unsigned flags) {
  return green_call(__func__, [&] {
    REQUIRE(INVALID_VALUE, phCtx != nullptr && flags == CU_GREEN_CTX_DEFAULT_STREAM);
    *phCtx = Registry<CUgreenCtx_st>::add(
        {dev, Registry<CUdevResourceDesc_st>::get(desc, "INVALID_VALUE").multiprocessors});
  });
}

CUresult cuGreenCtxGetDevResource(CUgreenCtx hCtx, CUdevResource* resource, CUdevResourceType type) {
  return green_call(__func__, [&] {
    REQUIRE(INVALID_VALUE, resource != nullptr && type == CU_DEV_RESOURCE_TYPE_SM);
    *resource = resource_of(Registry<CUgreenCtx_st>::get(hCtx, "INVALID_CONTEXT").multiprocessors);
  });
}

CUresult cuCtxFromGreenCtx(CUcontext* pContext, CUgreenCtx hCtx) {
  return green_call(__func__, [&] {
    REQUIRE(INVALID_VALUE, pContext != nullptr && Registry<CUgreenCtx_st>::has(hCtx));
    *pContext = reinterpret_cast<CUcontext>(hCtx);
  });
}
