#include "results/stress_result.h"

#include <fmt/format.h>

#include <set>

#include "results/memory_fault.h"
#include "text/words.h"

namespace gpurepro::inline results {

StressCounts& operator+=(StressCounts& sum, const StressCounts& more) {
  sum.launches += more.launches;
  sum.replayed += more.replayed;
  sum.runs += more.runs;
  sum.faults += more.faults;
  sum.declined += more.declined;
  sum.starved += more.starved;
  sum.inconclusive += more.inconclusive;
  sum.unverified += more.unverified;
  return sum;
}

std::string pressure_flags(const StressSettings& settings) {
  std::string flags = settings.streams > 1 ? " --streams " + std::to_string(settings.streams) : "";
  if (settings.memory_pressure) flags += " --memory-pressure";
  if (settings.churn_handles) flags += " --churn-handles";
  if (settings.rotate_algorithms) flags += " --rotate-algorithms";
  if (settings.random) flags += " --random";
  if (!settings.graphs) flags += " --no-graphs";
  return flags;
}

StressCounts total_counts(const StressResult& result) {
  StressCounts sum;
  for (const GpuStress& gpu : result.gpus) sum += gpu.counts;
  return sum;
}

bool shows_fault(const GpuStress& gpu) {
  return gpu.counts.faults > 0 || (gpu.memory && gpu.memory->failure) || gpu.leak ||
         gpu.new_ecc_uncorrected > 0 || memory_fault(gpu.environment);
}

std::vector<SpeedWarning> speed_warnings(const GpuStress& gpu) {
  std::vector<SpeedWarning> warnings;
  if (gpu.share_of_twins.value_or(1) <= 0.9) {
    warnings.push_back(
        {fmt::format("is {:.0f}% slower than the others of its model", 100 * (1 - *gpu.share_of_twins)),
         "Compare the cards' power limits, clocks and temperatures in `nvidia-smi -q`."});
  }
  std::set<std::string> reasons;
  for (const StressSample& sample : gpu.timeline)
    reasons.insert(sample.sensors.throttling.begin(), sample.sensors.throttling.end());
  reasons.erase("power cap");  // which a healthy card reaches under such load
  if (!reasons.empty()) {
    warnings.push_back({fmt::format("throttles ({})", fmt::join(reasons, ", ")),
                        "Check cooling and power; `nvidia-smi -q -d PERFORMANCE` has the details."});
  }
  return warnings;
}

std::vector<std::string> unverified_work(const GpuStress& gpu) {
  std::vector<std::string> idle;
  for (const StressWork& work : gpu.work) {
    if (work.required && work.counts.launches + work.counts.faults == 0) idle.push_back(work.name);
  }
  return idle;
}

std::optional<std::string> why_untested(const GpuStress& gpu) {
  if (gpu.not_run) return gpu.not_run;
  if (gpu.counts.launches + gpu.counts.faults == 0) return "nothing was verified";
  if (const auto idle = unverified_work(gpu); !idle.empty()) return "never verified: " + idle.front();
  if (gpu.counts.inconclusive > 0) return "inconclusive: " + counted(gpu.counts.inconclusive, "result");
  return gpu.untested.empty() ? gpu.ended_early : gpu.untested.front();
}

}  // namespace gpurepro::inline results
