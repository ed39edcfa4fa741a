// One worker process: starts it, exchanges lines with it under a deadline, and sees that it ends.
#pragma once

#include <optional>
#include <string>

#include "attempt/protocol.h"
#include "attempt/runner.h"
#include "process/child.h"
#include "text/descriptor.h"

namespace gpurepro::inline attempt {

class WorkerProcess {
 public:
  // Throws if no process can be started.
  WorkerProcess(const RunnerOptions& options, WorkerLimit limit);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  // The worker's answer. The timeout runs from its last progress in loading or compiling. After a crash, a
  // timeout or Ctrl-C the process is gone.
  Fallible<std::string> exchange(const std::string& line, Seconds timeout);

 private:
  bool send(std::string_view line) const;

  Breadcrumb breadcrumb() const;
  Failure last_seen(Outcome outcome, std::string status, std::string detail) const;
  Failure death();

  Descriptor channel_;
  Descriptor breadcrumb_;
  Descriptor output_;  // what the libraries print, which may say why they abort
  std::optional<Child> child_;
};

}  // namespace gpurepro::inline attempt
