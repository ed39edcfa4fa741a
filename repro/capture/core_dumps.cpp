#include "capture/core_dumps.h"

#include <algorithm>
#include <cstdlib>

#include "text/words.h"

namespace gpurepro::inline capture {

CoreDumps::CoreDumps(const std::filesystem::path& scratch) : folder_(scratch / "dumps") {
  std::filesystem::create_directory(folder_);
}

// The variables are those of cuda-gdb's manual. Its skip_abort is left out on purpose: with that, a job has
// been seen to go on past its fault, with corrupt data.
bool CoreDumps::switch_on(Launch& launch) const {
  const auto offer = [&](const char* name, const std::string& value) {
    const char* own = std::getenv(name);
    if (own == nullptr) launch.variables[name] = value;
    return own == nullptr || own == value;
  };
  const bool is_users = std::getenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION") != nullptr;
  const bool dumps = offer("CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1");
  const bool prints = offer("CUDA_COREDUMP_SHOW_PROGRESS", "1");
  if (is_users) return dumps && prints;

  offer("CUDA_COREDUMP_FILE", folder_ / "%p");
  if (offer("CUDA_COREDUMP_GENERATION_FLAGS",
            "skip_nonrelocated_elf_images,skip_global_memory,skip_shared_memory,skip_local_memory,"
            "skip_constbank_memory")) {
    // For drivers from before those flags, which would write out all of the GPU's memory.
    offer("CUDA_ENABLE_LIGHTWEIGHT_COREDUMP", "1");
  }
  // The driver ends its dump with abort(), which would add a core of the host's memory.
  launch.leaves_no_core = true;
  return prints;
}

void CoreDumps::sweep() {
  std::multimap<std::filesystem::file_time_type, std::filesystem::path> dumps;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, error))
    dumps.emplace(entry.last_write_time(error), entry.path());
  for (const auto& [time, dump] : dumps) {
    const auto pid = static_cast<pid_t>(parse_integer(dump.stem().string()).value_or(0));
    if (pid > 0 && std::ranges::count(processes_, pid) == 0) processes_.push_back(pid);
    std::filesystem::remove(dump, error);
  }
}

}  // namespace gpurepro::inline capture
