// What /proc shows of running processes. Where it shows nothing, the answer is empty.
#pragma once

#include <sys/types.h>

#include <map>
#include <set>
#include <string>
#include <vector>

namespace gpurepro::inline process {

// Each process that has not ended, with its parent.
std::map<pid_t, pid_t> living_processes();

// Those of `roots` that have not ended, and all their descendants.
std::set<pid_t> families_of(const std::set<pid_t>& roots);

// "NAME=value", as the process was started.
std::vector<std::string> variables_of(pid_t pid);

// A path, or a name such as "pipe:[4711]".
std::string open_file_of(pid_t pid, int descriptor);
std::vector<std::string> open_files_of(pid_t pid);

}  // namespace gpurepro::inline process
