#include "worker/worker_state.h"

#include "worker/libraries/cublas.h"
#include "worker/libraries/cudnn.h"
#include "worker/libraries/mapped_files.h"
#include "worker/libraries/multiprocessor_limit.h"
#include "worker/libraries/nvml.h"
#include "worker/libraries/status.h"
#include "worker/survey.h"

namespace gpurepro::inline worker {
namespace {

MaybeFailure open_part(SharedLibrary& library, const std::optional<std::string>& file,
                       const std::string& title) {
  if (!file) return failure_here(Outcome::skipped, "this stack has no " + title);
  return library.open(*file);
}

// A prohibited GPU answers CUDA_ERROR_UNKNOWN, as a broken one does. Older drivers call a taken one invalid.
Failure excused_by_compute_mode(const Failure& failure, ComputeMode mode) {
  if (mode == ComputeMode::prohibited) {
    return failure_here(Outcome::skipped,
                        "the GPU's compute mode is prohibited, so no process may use it; an administrator "
                        "lifts that with `nvidia-smi -c DEFAULT`");
  }
  const bool is_taken =
      failure.status == "CUDA_ERROR_DEVICE_UNAVAILABLE" ||
      (mode == ComputeMode::exclusive_process && failure.status == "CUDA_ERROR_INVALID_DEVICE");
  if (!is_taken) return failure;
  return failure_here(Outcome::skipped,
                      mode == ComputeMode::exclusive_process
                          ? "the GPU is busy: its compute mode is exclusive, and another process has it"
                          : "the GPU is busy or unavailable, and admits no further process");
}

// The operation without what differs between attempts that can share operands and references.
Op shareable_part(const Op& op) {
  return {.problem = op.problem,
          .dtype = op.dtype,
          .call = {.api = op.api(), .blas_api = op.blas_api(), .math = op.math(), .guard = op.guard()},
          .misalign = op.misalign,
          .as_logged = op.as_logged};
}

}  // namespace

WorkerState::WorkerState(WorkerSetup setup) : setup_(std::move(setup)) { adopt_limit(setup_.limit); }

MaybeFailure WorkerState::open_device() {
  if (checker_) return {};
  CUdevice device = 0;
  CUcontext context = nullptr;
  RETURN_IF_FAILED(initialise_driver());
  RETURN_IF_FAILED(CUDA_CALL(cuDeviceGet, &device, setup_.device));
  if (const auto failure = CUDA_CALL(cuDevicePrimaryCtxRetain, &context, device))
    return excused_by_compute_mode(*failure, compute_mode_of(setup_.device));
  RETURN_IF_FAILED(CUDA_CALL(cuCtxSetCurrent, context));

  const auto multiprocessors = confine_context();
  if (!multiprocessors) return multiprocessors.failure();
  if (const auto failure = kernels_.load())
    host_reference_ = "our kernels do not load here: " + describe(*failure);
  checker_ = kernels_.is_loaded() ? make_gpu_checker(kernels_, *multiprocessors) : make_host_checker();
  return {};
}

MaybeFailure WorkerState::load(Libraries libraries) {
  enter(Stage::load);
  if (libraries.cudnn) RETURN_IF_FAILED(open_part(cudnn_library(), setup_.cudnn, "cuDNN"));
  if (!libraries.cublas) return {};
  if (setup_.cublas_lt) RETURN_IF_FAILED(cublas_lt_library().open(*setup_.cublas_lt));
  return open_part(cublas_library(), setup_.cublas, "cuBLAS");
}

MaybeFailure WorkerState::open(Libraries libraries) {
  RETURN_IF_FAILED(open_device());
  RETURN_IF_FAILED(load(libraries));
  return handles_.create(libraries);
}

Fallible<Workload*> WorkerState::workload(const Op& op, std::optional<uint64_t> seed) {
  if (workload_ && shareable_part(workload_->op()) == shareable_part(op)) {
    if (seed) workload_->reseed(*seed);
    return workload_.get();
  }
  drop_workload();
  auto made = Workload::describe(op, seed.value_or(default_seed), handles_, *checker_);
  if (!made) return made.failure();
  workload_ = std::move(*made);
  return workload_.get();
}

void WorkerState::look_for_damage(Failure& failure) {
  if (failure.outcome == Outcome::stray_write) spoil();
  if (!has_device()) return;
  if (failure.stage == Stage::check && failure.status == "CUDA_ERROR_LAUNCH_TIMEOUT") {
    failure = {Outcome::skipped, Stage::check, "", "", "a display's watchdog ended our own reference kernel"};
    return spoil();
  }
  const auto sticky = synchronize();
  if (!sticky) return;
  spoil();
  failure.outcome = std::max(failure.outcome, Outcome::call_failed);
  if (sticky->status != failure.status) {
    failure.detail += (failure.detail.empty() ? "the context then reports " : "; the context then reports ") +
                      sticky->status;
  }
}

Sensors WorkerState::sensors() const { return read_sensors(uuid_of_device(setup_.device)); }

bool WorkerState::throttling() const { return is_throttling(uuid_of_device(setup_.device)); }

Environment WorkerState::environment() const {
  Environment environment{.mapped = mapped_nvidia_libraries(), .host_reference = host_reference_};
  if (checker_) environment.plain_checks = checker_->distrust;
  environment.multiprocessor_limits = grants_so_far();
  environment.mixed_installs = find_mixed_installs(environment.mapped);
  if (int cuda = 0; has_device() && !CUDA_CALL(cuDriverGetVersion, &cuda))
    environment.driver = Driver{.cuda_version = cuda_version_text(cuda)};
  if (cudnn_library().is_open()) environment.cudnn = identify_cudnn();
  if (cublas_library().is_open()) environment.cublas = identify_cublas();
  return environment;
}

}  // namespace gpurepro::inline worker
