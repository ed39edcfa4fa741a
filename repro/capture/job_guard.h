// A process that waits beside the job. If gpurepro dies, even of SIGKILL, it says so, ends the job and
// removes its logs, which nobody would read or trim any more.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

#include "text/descriptor.h"
#include "text/quantities.h"

namespace gpurepro::inline capture {

constexpr Seconds grace_before_kill{10};

class JobGuard {
 public:
  // Every process of the job inherits this variable, by which one that has lost its parent is still found.
  static constexpr const char* variable = "GPUREPRO_JOB";

  // It forks, so no other thread may exist yet. `scratch` may be empty. Throws std::system_error.
  explicit JobGuard(const std::filesystem::path& scratch);
  JobGuard(const JobGuard&) = delete;
  JobGuard& operator=(const JobGuard&) = delete;
  ~JobGuard();

  pid_t pid() const { return pid_; }
  const std::string& mark() const { return mark_; }  // the variable's value

  // The job's first process; 0 once that number may be another's.
  void follow(pid_t job) const;

 private:
  std::string mark_;
  Descriptor lifeline_;
  pid_t pid_ = 0;
};

}  // namespace gpurepro::inline capture
