// What a worker finds out about the machine: its driver, its GPUs and the libraries that it loaded.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "attempt/gpu_share.h"
#include "text/json_fwd.h"
#include "text/named_enum.h"

namespace gpurepro::inline attempt {

struct GpuProcess {
  int64_t pid = 0;
  std::string name;
  std::optional<int64_t> used_bytes;
};

// One reading of NVML. What the card does not report is absent.
struct Sensors {
  std::optional<int64_t> temperature_celsius;
  std::optional<double> power_watts;
  std::optional<int64_t> sm_clock_mhz;
  std::optional<int64_t> memory_clock_mhz;
  std::vector<std::string> throttling;  // why the clocks are held down; idleness does not count
  std::optional<bool> ecc_enabled;
  std::optional<int64_t> ecc_corrected;  // since the driver was loaded
  std::optional<int64_t> ecc_uncorrected;
  bool memory_repair_pending = false;  // a page or a row waits for a reset to be retired
  bool memory_repair_failed = false;
};

// Who may open a context on a GPU: any process, one at a time, or none.
enum class ComputeMode { shared, exclusive_process, prohibited };
constexpr auto names(ComputeMode) { return name_list("default", "exclusive_process", "prohibited"); }

struct Gpu {
  int index = 0;  // CUDA's numbering, which --device uses
  std::string name;
  std::string uuid;  // "GPU-...", or "MIG-..." for a slice of one
  std::string compute_capability;
  int64_t total_bytes = 0;
  int64_t multiprocessors = 0;
  std::string pci_bus_id;  // "0000:3b:00"
  ComputeMode compute_mode = ComputeMode::shared;
  bool mps = false;  // the driver says that an MPS server shares it
  // The rest is from NVML, and was read before the worker took any memory.
  std::optional<int64_t> used_bytes;
  std::optional<int64_t> free_bytes;
  std::optional<int64_t> display_bytes;  // held by a desktop
  std::vector<GpuProcess> processes;     // other compute jobs, as far as they are visible
  Sensors sensors;
};

struct Driver {
  std::optional<std::string> version;       // "580.178.04"
  std::optional<std::string> cuda_version;  // the newest CUDA that it serves: "13.0"
  std::string path;
};

enum class DriverState {
  no_driver,  // and no sign of an NVIDIA device
  no_gpu,
  broken,  // a device is there, and the driver does not initialise
  ready,
};
constexpr auto names(DriverState) { return name_list("no_driver", "no_gpu", "broken", "ready"); }

// Taken without creating a CUDA context.
struct Survey {
  DriverState state = DriverState::no_driver;
  std::string reason;  // unless ready: "no CUDA driver on this machine"
  std::optional<std::string> status;
  std::optional<Driver> driver;
  std::vector<Gpu> gpus;
  std::vector<std::string> mps_variables;
};

// Why the GPU counts as used by another job; nothing if it is ours to fill.
std::optional<std::string> other_job(const Gpu& gpu);

struct Library {
  std::string version;  // "8.9.7"
  std::string path;     // the file that was really mapped
  std::optional<std::string> cuda_version;
};

// What every result records.
struct Environment {
  std::string stack;                           // what --stack takes to choose it
  std::optional<std::string> stack_chosen_as;  // if --stack did not: "the active virtualenv"
  std::optional<Driver> driver;
  std::optional<Gpu> gpu;
  int64_t gpu_count = 0;  // that one and the others
  std::optional<Library> cudnn;
  std::optional<Library> cublas;
  std::vector<std::string> mapped;            // every NVIDIA library that a worker had mapped
  std::vector<std::string> mixed_installs;    // each says which of them do not belong together
  std::optional<std::string> host_reference;  // why the host computed the references, if it did
  std::optional<std::string> plain_checks;    // why our fast checking kernels were set aside, if they were
  std::vector<std::string> mps_variables;     // "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=50"
  std::vector<MultiprocessorGrant> multiprocessor_limits;
};

GPUREPRO_DECLARE_JSON(GpuProcess);
GPUREPRO_DECLARE_JSON(Sensors);
GPUREPRO_DECLARE_JSON(Gpu);
GPUREPRO_DECLARE_JSON(Driver);
GPUREPRO_DECLARE_JSON(Survey);
GPUREPRO_DECLARE_JSON(Library);
GPUREPRO_DECLARE_JSON(Environment);

}  // namespace gpurepro::inline attempt
