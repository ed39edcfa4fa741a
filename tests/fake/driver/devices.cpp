// Initialisation, devices and primary contexts.
#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "fake/driver/memory.h"
#include "fake/model/card.h"

using namespace gpurepro::fake;

namespace {

// The list ends at the first entry that names no GPU.
std::vector<int> visible_devices() {
  std::vector<int> all(settings().gpus);
  for (int device = 0; device < settings().gpus; ++device) all[device] = device;
  const char* variable = std::getenv("CUDA_VISIBLE_DEVICES");
  if (variable == nullptr) return all;
  std::vector<int> visible;
  std::istringstream entries(variable);
  for (std::string entry; std::getline(entries, entry, ',');) {
    const auto named = std::ranges::find_if(all, [&](int device) {
      return entry == std::to_string(device) || (entry.size() > 4 && uuid_text(device).starts_with(entry));
    });
    if (named == all.end()) break;
    visible.push_back(*named);
  }
  return visible;
}

CUctx_st& context_of(CUdevice ordinal) {
  REQUIRE(INVALID_DEVICE, ordinal >= 0 && ordinal < std::ssize(driver().contexts));
  return driver().contexts[ordinal];
}

int attribute_of(const CUctx_st& card, CUdevice_attribute attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return settings().compute_capability / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return settings().compute_capability % 10;
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED: return settings().virtual_memory ? 1 : 0;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return shown_multiprocessors();
    case CU_DEVICE_ATTRIBUTE_MPS_ENABLED: return settings().mps ? 1 : 0;
    // A small cache is cheap to flush.
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return 64 * 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 2048;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return 232448;
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK: return 1024;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE: return is_troubled(card.device) ? settings().compute_mode : 0;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return 1'980'000;
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: return 3'201'000;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: return 6016;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return 0x10 + card.device;
    case CU_DEVICE_ATTRIBUTE_ECC_ENABLED:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING: return 1;
    default: REQUIRE(INVALID_VALUE, attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX); return 0;
  }
}

template <class Value>
CUresult device_query(const char* function, Value* out, const auto& get) {
  return driver_call(function, Needs::init, [&] {
    REQUIRE(INVALID_VALUE, out != nullptr);
    *out = get();
  });
}

}  // namespace

CUresult cuInit(unsigned Flags) {
  return driver_call(__func__, Needs::nothing, [&] {
    REQUIRE(INVALID_VALUE, Flags == 0);
    if (driver().initialised) return;
    for (const int device : visible_devices()) {
      const int64_t room =
          settings().memory_bytes - reserved_bytes() - bytes_of_others(device) - unusable_bytes;
      driver().contexts.push_back({.ordinal = static_cast<int>(driver().contexts.size()),
                                   .device = device,
                                   .free_pages = std::max<int64_t>(0, room / page_bytes)});
    }
    REQUIRE(NO_DEVICE, !driver().contexts.empty());
    driver().initialised = true;
  });
}

CUresult cuDriverGetVersion(int* driverVersion) {
  return driver_call(__func__, Needs::nothing, [&] {
    REQUIRE(INVALID_VALUE, driverVersion != nullptr);
    *driverVersion = settings().driver_cuda;
  });
}

CUresult cuDeviceGetCount(int* count) {
  return device_query(__func__, count, [] { return static_cast<int>(driver().contexts.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return device_query(__func__, device, [&] { return context_of(ordinal).ordinal; });
}

CUresult cuDeviceGetName(char* name, int len, CUdevice dev) {
  return driver_call(__func__, Needs::init, [&] {
    context_of(dev);
    REQUIRE(INVALID_VALUE, name != nullptr && len > 0);
    std::snprintf(name, len, "%s", settings().gpu_name.c_str());
  });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice dev) {
  return device_query(__func__, uuid,
                      [&] { return std::bit_cast<CUuuid>(uuid_bytes(context_of(dev).device)); });
}

#undef cuDeviceGetUuid
extern "C" CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice dev) {
  return device_query(__func__, uuid,
                      [&] { return std::bit_cast<CUuuid>(uuid_bytes(card_of(context_of(dev).device))); });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice dev) {
  return device_query(__func__, bytes, [&] {
    context_of(dev);
    return settings().memory_bytes - reserved_bytes();
  });
}

CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice dev) {
  return device_query(__func__, pi, [&] { return attribute_of(context_of(dev), attrib); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* pctx, CUdevice dev) {
  const bool known = dev >= 0 && dev < std::ssize(driver().contexts);
  const Call call{.function = __func__, .device = known ? driver().contexts[dev].device : -1};
  return driver_call(call, Needs::init, [&](const Strikes&) {
    CUctx_st& primary = context_of(dev);
    REQUIRE(INVALID_VALUE, pctx != nullptr);
    const int mode = attribute_of(primary, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
    REQUIRE(UNKNOWN, mode != CU_COMPUTEMODE_PROHIBITED);
    REQUIRE(DEVICE_UNAVAILABLE, mode != CU_COMPUTEMODE_EXCLUSIVE_PROCESS || settings().other_job_bytes == 0);
    REQUIRE(OUT_OF_MEMORY, primary.retained > 0 || take_pages(primary, reserved_bytes()));
    ++primary.retained;
    *pctx = &primary;
  });
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
  return driver_call(__func__, Needs::init, [&] {
    const auto green = green_context_behind(ctx);
    if (green) ctx = &context_of(green->first);
    const auto is_it = [&](const CUctx_st& primary) { return &primary == ctx; };
    REQUIRE(INVALID_CONTEXT, ctx == nullptr || std::ranges::any_of(driver().contexts, is_it));
    current_context() = ctx;
    if (ctx != nullptr) ctx->green_multiprocessors = green ? green->second : 0;
  });
}

CUresult cuCtxGetCurrent(CUcontext* pctx) { return device_query(__func__, pctx, current_context); }

CUresult cuCtxGetDevice(CUdevice* device) {
  return device_query(__func__, device, [] { return context().ordinal; });
}

CUresult cuCtxSynchronize() { return driver_call(__func__, Needs::context, synchronize); }
