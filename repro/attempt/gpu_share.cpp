#include "attempt/gpu_share.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "text/words.h"

namespace gpurepro::inline attempt {

std::string describe(const MultiprocessorGrant& grant) {
  constexpr std::array titles = {"an MPS share", "a green context", "cuBLAS's count target",
                                 "cuDNN's count target"};
  const std::string limit = "a limit of " + counted(grant.asked, "multiprocessor");
  if (grant.means.empty()) return fmt::format("{}, which is none on a GPU with {}", limit, grant.granted);
  std::vector<std::string_view> means(grant.means.size());
  std::ranges::transform(grant.means, means.begin(),
                         [&](LimitMeans one) { return titles.at(static_cast<size_t>(one)); });
  const bool confines = grant.means.front() <= LimitMeans::green_context;
  return fmt::format("{}, held by {}{}: kernels could use {}{}", limit, fmt::join(means, " and "),
                     confines ? "" : " alone", confines ? "" : "all ", grant.granted);
}

std::vector<std::string> mps_variables_among(const std::vector<std::string>& environment) {
  std::vector<std::string> found;
  for (const std::string& entry : environment) {
    if (entry.starts_with("CUDA_MPS_") && !contains(entry, "_DIRECTORY=")) found.push_back(entry);
  }
  std::ranges::sort(found);
  return found;
}

std::optional<double> mps_percentage_in(const std::vector<std::string>& variables) {
  const std::string opening = fmt::format("{}=", mps_share_variable);
  for (const std::string& entry : variables) {
    const double share =
        entry.starts_with(opening) ? std::strtod(entry.c_str() + opening.size(), nullptr) : 0;
    if (share > 0 && share < 100) return share;
  }
  return std::nullopt;
}

}  // namespace gpurepro::inline attempt
