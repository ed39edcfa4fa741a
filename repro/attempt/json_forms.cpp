// The JSON forms of this folder's plain structs.
#include "attempt/protocol.h"
#include "attempt/requests.h"
#include "text/json_walk.h"

namespace gpurepro::inline attempt {

GPUREPRO_DEFINE_JSON(GpuProcess, (pid), name, used_bytes);
GPUREPRO_DEFINE_JSON(Sensors, temperature_celsius, power_watts, sm_clock_mhz, memory_clock_mhz, throttling,
                     ecc_enabled, ecc_corrected, ecc_uncorrected, memory_repair_pending,
                     memory_repair_failed);
GPUREPRO_DEFINE_JSON(Gpu, (index), (name), (uuid), (compute_capability), (total_bytes), multiprocessors,
                     pci_bus_id, compute_mode, mps, used_bytes, free_bytes, display_bytes, processes,
                     sensors);
GPUREPRO_DEFINE_JSON(Driver, (version), (cuda_version), path);
GPUREPRO_DEFINE_JSON(Survey, state, reason, status, driver, gpus, mps_variables);
GPUREPRO_DEFINE_JSON(MultiprocessorGrant, asked, granted, means);
GPUREPRO_DEFINE_JSON(Library, (version), (path), cuda_version);
GPUREPRO_DEFINE_JSON(Environment, stack, stack_chosen_as, (driver), (gpu), gpu_count, (cudnn), (cublas),
                     (mapped), mixed_installs, host_reference, plain_checks, mps_variables,
                     multiprocessor_limits);

GPUREPRO_DEFINE_JSON(Failure, (outcome), (stage), call, status, detail);
GPUREPRO_DEFINE_JSON(Algorithm, (name), numerical_class, notes, heuristics, workspace_bytes, refusal);
GPUREPRO_DEFINE_JSON(TimingOptions, budget_seconds, target_noise, least_samples, warm_cache,
                     give_up_above_us);
GPUREPRO_DEFINE_JSON(Timing, (median_us), noise, count, discarded, samples_us, includes_launch,
                     launches_per_sample, cache_flushed, throttled, cut_short);
GPUREPRO_DEFINE_JSON(Precision, (relative_error), deterministic);
GPUREPRO_DEFINE_JSON(Attempt, op, memory, seed, launches, precision, timing, workspace_bytes);
GPUREPRO_DEFINE_JSON(Check, (exact), elements, compared, inexact, relative_error, on_host);

GPUREPRO_DEFINE_JSON(WorkerLimit, multiprocessors, out_of);
GPUREPRO_DEFINE_JSON(WorkerSetup, device, cudnn, cublas, cublas_lt, limit);
GPUREPRO_DEFINE_JSON(DriverCheck, failure, rounds, corrupted_copies, wrong_kernels, kernels_ran);
GPUREPRO_DEFINE_JSON(Libraries, cudnn, cublas);
GPUREPRO_DEFINE_JSON(StackRequest, libraries, create_handles);
GPUREPRO_DEFINE_JSON(StackCheck, failure, free_bytes);
GPUREPRO_DEFINE_JSON(DescribeRequest, op, call_without_handle);
GPUREPRO_DEFINE_JSON(Description, failure, unchecked);
GPUREPRO_DEFINE_JSON(Offers, failure, engines, configurations);

// `outcome` repeats the failure's, so that a script need not know that no failure means a pass.
GPUREPRO_WALK_JSON(AttemptResult) {
  Outcome outcome = value.outcome();
  walk_field(fields, "outcome", outcome);
  GPUREPRO_JSON_FIELDS((algorithm), (failure), (launches), check, precision, timing, free_bytes);
  walk_field_if_any(fields, "multiprocessors", value.multiprocessors);
}

}  // namespace gpurepro::inline attempt
