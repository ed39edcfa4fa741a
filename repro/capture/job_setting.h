// What a job's own scripts may have changed from our environment, read from a process of it that uses the
// GPU.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace gpurepro::inline capture {

struct JobSetting {
  std::vector<std::string> mps_variables;
  bool launches_block = false;
  std::optional<std::string> python_environment;  // whose cuDNN or cuBLAS it has loaded
};

// Nothing unless its variables name `folder`: it may have ended, or have its number from another namespace.
std::optional<JobSetting> setting_of_process(pid_t pid, const std::string& folder);

// What a job has unless it changes it.
JobSetting inherited_setting();

}  // namespace gpurepro::inline capture
