// All that a worker holds from one request to the next. Each part is opened when it is first needed.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "attempt/protocol.h"
#include "attempt/requests.h"
#include "worker/checking/checker.h"
#include "worker/libraries/handles.h"
#include "worker/workload.h"

namespace gpurepro::inline worker {

class WorkerState {
 public:
  explicit WorkerState(WorkerSetup setup);

  // The driver, a context and the checker.
  MaybeFailure open_device();

  // Opens the libraries, which needs no GPU.
  MaybeFailure load(Libraries libraries);

  // Both of those, and then the handles.
  MaybeFailure open(Libraries libraries);

  bool has_device() const { return checker_ != nullptr; }
  int device() const { return setup_.device; }
  Handles& handles() { return handles_; }
  KernelModule& kernels() { return kernels_; }  // not loaded if the checker is on the host
  Checker& checker() { return *checker_; }

  // The last workload is kept, so that trying each algorithm computes its reference only once.
  Fallible<Workload*> workload(const Op& op, std::optional<uint64_t> seed);  // no seed: any will do
  const Workload* current_workload() const { return workload_.get(); }
  void drop_workload() { workload_.reset(); }

  // A fresh reading of NVML, once the driver is initialised.
  Sensors sensors() const;
  bool throttling() const;  // quick enough to ask between timing samples

  // After a failed synchronize or a stray write, nothing in this process can be trusted.
  void spoil() { clean_ = false; }
  // Spoils the worker if the failure did that, and adds the driver's own error if one lies behind it.
  void look_for_damage(Failure& failure);
  bool is_clean() const { return clean_; }

  Environment environment() const;

 private:
  WorkerSetup setup_;
  bool clean_ = true;
  std::optional<std::string> host_reference_;
  KernelModule kernels_;
  std::unique_ptr<Checker> checker_;
  Handles handles_;
  std::unique_ptr<Workload> workload_;
};

}  // namespace gpurepro::inline worker
