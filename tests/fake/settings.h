// What a test can ask of the fake stack. Each fake library reads these from a file that lies beside it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpurepro::fake {

enum class Fault {
  status,                // the call returns Plant::status
  wrong_element,         // one output is off by `amount` (default: by far); in a copy, one bit is
  flipped_bit,           // bit `amount` (0) of one output
  larger_error,          // every output is off by about `amount` (1e-3) of the typical one
  nondeterminism,        // real-valued outputs differ in their last bits from call to call
  unwritten_output,      // the call leaves its last `amount` (1) outputs alone
  write_past_workspace,  // four bytes, `amount` (0) bytes past the end; needs a workspace
  write_past_output,     // the same
  sticky_error,          // the call succeeds; the next synchronize and all after it fail
  crash,                 // SIGSEGV
  hang,
  slow_start,       // the host reads and allocates for `amount` (1) seconds, as when it compiles PTX
  slowdown,         // takes `amount` (2) times as long
  workspace_grown,  // needs `amount` (2) times the workspace
  algorithm_gone,   // NOT_SUPPORTED, and absent from the heuristics
  ranked_first,     // the heuristics prefer Plant::algorithm
  leak,             // takes `amount` (2 MiB) bytes of the GPU's memory for good
};

// A fault, and the calls that suffer it. A call must meet every condition that is given.
struct Plant {
  Fault fault = Fault::status;
  // A glob for a function ("cuInit", "cuMemcpyDtoH*", "cudnnCreate"), a scenario's kind ("conv_*", "gemm")
  // or one of our kernels ("evaluate_*"). Empty means every cuDNN and cuBLAS call that computes.
  std::string call;
  std::string algorithm;  // a legacy name ("1", "winograd_nonfused"), or an engine's or Lt algorithm's number
  std::string when;       // "batch>=64 in_channels==3"; README.md lists the sizes
  int device = -1;        // as NVML counts them
  int64_t nth = 0;        // only the n-th such call of a process, from 1
  int64_t from = 0;       // that call and all after it
  int64_t every = 0;
  bool across_processes = false;  // the three above count the calls of all processes together
  double probability = 1;         // drawn from Settings::seed, afresh in each process
  int64_t times = 0;              // at most so often in all processes together: 1 is "once"
  std::string status;  // without its prefix: "INTERNAL_ERROR"; by default, the call's usual failure
  double amount = 0;
  double place = 1;  // of a wrong element or a flipped bit, from 0 for the first output to 1 for the last
  bool on_reals = false;  // only where the outputs are not whole numbers
};

struct Settings {
  // The libraries. An empty version leaves one out.
  std::string cudnn = "9.19.0";  // 7.x, 8.x or 9.x
  std::string cublas = "13.1.0";
  int library_cuda = 0;  // the CUDA that they were built for, as in 12040; by default, what suits the version

  // The driver. An empty version leaves it out.
  std::string driver = "580.178.04";
  int driver_cuda = 13000;  // below the libraries' major version, no handle can be created
  bool nvml = true;
  bool kernels_load = true;
  bool virtual_memory = true;
  bool green_contexts = true;
  bool mps = false;     // a server runs, so CUDA_MPS_ACTIVE_THREAD_PERCENTAGE shrinks the GPU
  bool graphs = false;  // stream capture; a planted status cannot strike a call that a graph repeats

  // The GPUs.
  int gpus = 1;
  std::string gpu_name = "NVIDIA H200";
  int compute_capability = 90;
  int multiprocessors = 1;  // one host core does the work, so what sizes itself to the card should be small
  int64_t memory_bytes = int64_t{140} << 30;
  bool mig = false;  // each GPU is one slice of a card

  // The state of `troubled_device`, or of every GPU if that is -1.
  int troubled_device = -1;
  int compute_mode = 0;  // CUcomputemode; an exclusive GPU admits nobody beside another job
  int64_t other_job_bytes = 0;
  bool other_job_hidden = false;  // as in a container: NVML shows the memory, but no process
  int64_t display_bytes = 0;
  int64_t ecc_corrected = 0;
  int64_t ecc_uncorrected = 0;
  int64_t ecc_from_reading = 0;  // the counts read 0 until NVML was asked so often, by all processes together
  bool repair_pending = false;
  bool repair_failed = false;
  int64_t throttle_reasons = 0;  // NVML's bits: 0x4 is the power cap, 0x40 the hardware's thermal slowdown
  int64_t throttle_every = 1;    // only every n-th reading shows them
  int temperature_celsius = 41;

  double time_noise = 0;  // the standard deviation of a call's time, as a share of it
  int64_t seed = 1;       // also makes the GPUs' UUIDs
  bool record_calls = false;
  bool record_waits = false;  // as calls named "wait"

  std::vector<Plant> plants;
};

inline constexpr const char* settings_file = "fake.conf";
inline constexpr const char* calls_file = "fake.calls";

// One `name=value` a line; a line `[plant]` starts a plant.
std::string settings_text(Settings settings);
Settings parse_settings(const std::string& text);

}  // namespace gpurepro::fake
