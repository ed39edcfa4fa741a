#include "worker/survey.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "process/process_table.h"
#include "worker/libraries/driver.h"
#include "worker/libraries/nvml.h"
#include "worker/libraries/status.h"

namespace gpurepro::inline worker {
namespace {

namespace fs = std::filesystem;

bool any_entry(const fs::path& folder, const auto& matches) {
  std::error_code error;
  return std::any_of(fs::directory_iterator(folder, error), fs::directory_iterator(),
                     [&](const fs::directory_entry& entry) { return matches(entry.path()); });
}

bool has_device_file() {
  return any_entry("/dev", [](const fs::path& path) {
    const std::string name = path.filename().string();
    return name.starts_with("nvidia") && parse_integer(name.substr(6));
  });
}

// The usual state after a kernel upgrade: the card is on the bus, and no module has claimed it.
bool has_card_without_kernel_module() {
  const auto first_word = [](const fs::path& file) {
    std::string word;
    std::ifstream(file) >> word;
    return word;
  };
  std::error_code error;
  return !fs::exists("/proc/driver/nvidia", error) &&
         any_entry("/sys/bus/pci/devices", [&](const fs::path& device) {
           return first_word(device / "vendor") == "0x10de" &&
                  first_word(device / "class").starts_with("0x03");
         });
}

void explain_failed_start(const Failure& failure, Survey& survey) {
  const auto conclude = [&](DriverState state, std::string reason) {
    survey.state = state;
    survey.reason = std::move(reason);
  };
  if (!cuda_driver().is_open() || failure.status == "CUDA_ERROR_STUB_LIBRARY") {
    if (!has_device_file()) return conclude(DriverState::no_driver, "no CUDA driver on this machine");
    return conclude(DriverState::broken,
                    "an NVIDIA device is here, but its driver library does not load: " + describe(failure));
  }
  survey.status = failure.status;
  if (failure.status != "CUDA_ERROR_NO_DEVICE") {
    return conclude(DriverState::broken, "the driver does not initialise: " + describe(failure));
  }
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    return conclude(DriverState::no_gpu,
                    fmt::format("no GPU is visible with CUDA_VISIBLE_DEVICES={:?}", visible));
  }
  if (nvml_gpu_count() > 0)
    return conclude(DriverState::broken, "NVML sees a GPU, but CUDA does not: " + describe(failure));
  if (has_card_without_kernel_module()) {
    return conclude(DriverState::broken,
                    "an NVIDIA card is here, but its kernel module is not loaded: " + describe(failure));
  }
  conclude(DriverState::no_gpu, "no GPU on this machine");
}

Driver identify_driver() {
  int number = 0;
  CUDA_CALL(cuDriverGetVersion, &number);
  Driver driver{nvml_driver_version(), cuda_version_text(number), cuda_driver().path()};
  // The file is named after its release, as in libcuda.so.580.178.04.
  const std::string ending = driver.path.substr(std::min(driver.path.rfind(".so."), driver.path.size()));
  if (!driver.version && split(ending, '.').size() > 3 && ending.size() > 8)
    driver.version = ending.substr(4);
  return driver;
}

// "-8932f937-d72c-4106-c12f-20bd9faed9f6"; empty if the driver lacks the function.
std::string uuid_digits(const char* function, int index) {
  CUdevice device = 0;
  CUuuid uuid{};
  if (CUDA_CALL(cuDeviceGet, &device, index) ||
      cuda_driver().call<decltype(cuDeviceGetUuid)>(function, &uuid, device)) {
    return {};
  }
  std::string text;
  for (size_t i = 0; i < sizeof uuid.bytes; ++i) {
    const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<uint8_t>(uuid.bytes[i]));
  }
  return text;
}

int attribute_or_zero(CUdevice_attribute attribute, int index) {
  CUdevice device = 0;
  int value = 0;
  if (!CUDA_CALL(cuDeviceGet, &device, index)) CUDA_CALL(cuDeviceGetAttribute, &value, attribute, device);
  return value;
}

Fallible<Gpu> look_at(int index) {
  CUdevice device = 0;
  std::array<char, 256> name{};
  int major = 0;
  int minor = 0;
  size_t total = 0;
  RETURN_IF_FAILED(CUDA_CALL(cuDeviceGet, &device, index));
  RETURN_IF_FAILED(CUDA_CALL(cuDeviceGetName, name.data(), static_cast<int>(name.size() - 1), device));
  RETURN_IF_FAILED(
      CUDA_CALL(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  RETURN_IF_FAILED(
      CUDA_CALL(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
  RETURN_IF_FAILED(CUDA_CALL(cuDeviceTotalMem, &total, device));
  Gpu gpu{index,
          name.data(),
          uuid_of_device(index),
          fmt::format("{}.{}", major, minor),
          static_cast<int64_t>(total),
          attribute_or_zero(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, index)};
  gpu.pci_bus_id =
      fmt::format("{:04x}:{:02x}:{:02x}", attribute_or_zero(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, index),
                  attribute_or_zero(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, index),
                  attribute_or_zero(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, index));
  gpu.compute_mode = compute_mode_of(index);
  gpu.mps = attribute_or_zero(CU_DEVICE_ATTRIBUTE_MPS_ENABLED, index) != 0;
  add_nvml_facts(gpu);
  return gpu;
}

MaybeFailure list_gpus(std::vector<Gpu>& gpus) {
  int count = 0;
  RETURN_IF_FAILED(initialise_driver());
  RETURN_IF_FAILED(CUDA_CALL(cuDeviceGetCount, &count));
  if (count == 0) return failure_here(Outcome::call_failed, {}, "cuDeviceGetCount", "CUDA_ERROR_NO_DEVICE");
  for (int index = 0; index < count; ++index) {
    const auto gpu = look_at(index);
    if (!gpu) return gpu.failure();
    gpus.push_back(*gpu);
  }
  return {};
}

}  // namespace

std::string uuid_of_device(int index) {
  // Only version 2, from CUDA 11.4, names a MIG slice. The first names the card that it is cut from.
  const std::string card = uuid_digits("cuDeviceGetUuid", index);
  const std::string own = uuid_digits("cuDeviceGetUuid_v2", index);
  if (own.empty()) return card.empty() ? "" : "GPU" + card;
  const bool is_slice =
      (!card.empty() && card != own) || (!nvml_knows("GPU" + own) && nvml_knows("MIG" + own));
  return (is_slice ? "MIG" : "GPU") + own;
}

ComputeMode compute_mode_of(int index) {
  const int mode = attribute_or_zero(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, index);
  if (mode == CU_COMPUTEMODE_PROHIBITED) return ComputeMode::prohibited;
  return mode == CU_COMPUTEMODE_EXCLUSIVE_PROCESS ? ComputeMode::exclusive_process : ComputeMode::shared;
}

Survey survey_machine() {
  Survey survey{.state = DriverState::ready, .mps_variables = mps_variables_among(variables_of(getpid()))};
  if (const auto failure = list_gpus(survey.gpus)) explain_failed_start(*failure, survey);
  if (survey.state != DriverState::no_driver && cuda_driver().is_open()) survey.driver = identify_driver();
  return survey;
}

}  // namespace gpurepro::inline worker
