#include "stack/job_stack.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "process/child.h"
#include "stack/library_files.h"
#include "stack/python_environment.h"

namespace gpurepro::inline stack {
namespace {

// Using a stack runs its code. A log may come from anyone, so it must not lead us to another user's.
bool is_trusted(const std::filesystem::path& folder) {
  struct stat status{};
  return folder.is_absolute() && stat(folder.c_str(), &status) == 0 &&
         (status.st_uid == geteuid() || status.st_uid == 0) && (status.st_mode & S_IWOTH) == 0;
}

bool has_own_library(const Stack& stack) {
  const auto is_own = [&](const std::optional<std::filesystem::path>& file) {
    return file && std::ranges::count(stack.folders, file->parent_path()) > 0;
  };
  return is_own(stack.cudnn) || is_own(stack.cublas);
}

Stack stack_chosen_as(const std::string& folder, std::string_view reason) {
  Stack stack = find_stack(folder);
  stack.chosen_as = reason;
  return stack;
}

struct Candidate {
  std::string folder;
  std::string_view reason;
};

std::vector<Candidate> candidate_environments() {
  std::vector<Candidate> candidates;
  for (const auto& [variable, reason] : {std::pair("VIRTUAL_ENV", "the active virtualenv"),
                                         std::pair("CONDA_PREFIX", "the active conda environment")}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && *folder != '\0' && environment_at(folder))
      candidates.push_back({folder, reason});
  }
  if (const auto own = own_environment()) {
    // To type ENV/bin/gpurepro is to choose ENV. One found on PATH may be a tool that serves every
    // environment.
    const bool is_on_path = same_file(find_program("gpurepro").value_or(""), *own / "bin/gpurepro");
    candidates.insert(is_on_path ? candidates.end() : candidates.begin(),
                      {own->string(), "the environment that gpurepro is installed in"});
  }
  return candidates;
}

}  // namespace

Stack job_stack(const std::optional<std::string>& logged_environment) {
  // Every machine has a /usr, and the job's was most likely a container's.
  const bool is_particular =
      logged_environment && *logged_environment != "/usr" && *logged_environment != "/usr/local";
  if (is_particular && is_trusted(*logged_environment) && environment_at(*logged_environment))
    return stack_chosen_as(*logged_environment, from_tracebacks);
  for (const auto& [folder, reason] : candidate_environments()) {
    if (Stack stack = stack_chosen_as(folder, reason); has_own_library(stack)) return stack;
  }
  return find_stack("");
}

}  // namespace gpurepro::inline stack
