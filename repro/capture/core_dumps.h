// The driver's core dump, switched on for the name of the kernel that faults, which it prints as it works.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "process/child.h"

namespace gpurepro::inline capture {

class CoreDumps {
 public:
  // Dumps that the user has not asked for go into a new folder under `scratch`.
  explicit CoreDumps(const std::filesystem::path& scratch);

  // Changes no variable that the user has set. False if one of those keeps the kernel's name from us.
  bool switch_on(Launch& launch) const;

  // Removes the dumps, even while they are being written, and notes whose they were.
  void sweep();

  // The first to dump comes first.
  const std::vector<pid_t>& processes() const { return processes_; }

 private:
  std::filesystem::path folder_;
  std::vector<pid_t> processes_;
};

}  // namespace gpurepro::inline capture
