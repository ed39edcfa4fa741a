#include "capture/job_setting.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "attempt/gpu_share.h"
#include "process/process_table.h"
#include "text/words.h"

namespace gpurepro::inline capture {
namespace {

JobSetting setting_in(const std::vector<std::string>& variables) {
  return {mps_variables_among(variables), std::ranges::count(variables, "CUDA_LAUNCH_BLOCKING=1") > 0};
}

}  // namespace

std::optional<JobSetting> setting_of_process(pid_t pid, const std::string& folder) {
  static const RE2 from_a_wheel(R"( (/.*)/lib(?:64)?/python[^/]*/site-packages/.*/libcu(?:dnn|blas))",
                                RE2::Latin1);
  const std::vector<std::string> variables = variables_of(pid);
  if (std::ranges::none_of(variables, [&](const std::string& entry) { return contains(entry, folder); }))
    return std::nullopt;
  JobSetting setting = setting_in(variables);
  std::ifstream maps(fmt::format("/proc/{}/maps", pid));
  for (std::string line, root; !setting.python_environment && std::getline(maps, line);) {
    if (RE2::PartialMatch(line, from_a_wheel, &root)) setting.python_environment = root;
  }
  return setting;
}

JobSetting inherited_setting() { return setting_in(variables_of(getpid())); }

}  // namespace gpurepro::inline capture
