#include "diagnosis/compare/timing_change.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "text/quantities.h"

namespace gpurepro::inline diagnosis {
namespace {

constexpr int64_t fewest_samples = 3;
constexpr double errors_for_a_change = 3;
constexpr double errors_for_sameness = 2;

// The spread of a few samples can be small by luck, so a change must also show between the samples
// themselves.
constexpr double least_share_of_pairs = 0.8;

double error_of_median(const Timing& timing) {
  constexpr double relative_to_a_mean = 1.253;
  return relative_to_a_mean * timing.noise /
         std::sqrt(static_cast<double>(std::max<int64_t>(timing.count, 1)));
}

bool mostly_above(const std::vector<double>& high, std::vector<double> low) {
  std::ranges::sort(low);
  double pairs = 0;
  for (const double sample : high)
    pairs += static_cast<double>(std::ranges::lower_bound(low, sample) - low.begin());
  return pairs >= least_share_of_pairs * static_cast<double>(high.size() * low.size());
}

// A change passes the threshold, and its confidence interval stays clear of half of it.
Speed speed_of(const TimingChange& change, const TimeThreshold& threshold) {
  const double size = std::abs(std::log(change.ratio()));
  const double least_share = threshold.least_us / std::min(change.before_us, change.after_us);
  const double limit = std::log1p(std::max(threshold.share, least_share));
  if (size > limit) {
    if (size - (errors_for_a_change * change.uncertainty) < limit / 2) return Speed::too_noisy;
    return change.ratio() > 1 ? Speed::slower : Speed::faster;
  }
  const double doubt = errors_for_sameness * change.uncertainty;
  return size + doubt <= limit || doubt <= limit / 2 ? Speed::same : Speed::too_noisy;
}

}  // namespace

std::optional<TimingChange> judge_timing(const Timing& before, const Timing& after,
                                         const TimeThreshold& threshold) {
  const bool alike = before.includes_launch == after.includes_launch &&
                     before.cache_flushed == after.cache_flushed &&
                     before.launches_per_sample == after.launches_per_sample;
  if (!alike || before.median_us <= 0 || after.median_us <= 0) return std::nullopt;
  TimingChange change{.before_us = before.median_us,
                      .after_us = after.median_us,
                      .uncertainty = std::hypot(error_of_median(before), error_of_median(after))};
  change.speed = speed_of(change, threshold);
  const bool overlap =
      (change.speed == Speed::slower && !mostly_above(after.samples_us, before.samples_us)) ||
      (change.speed == Speed::faster && !mostly_above(before.samples_us, after.samples_us));
  const bool unsound =
      std::min(before.count, after.count) < fewest_samples || before.throttled != after.throttled;
  if (overlap || unsound) {
    // In a total, the whole difference is then in doubt.
    change.speed = Speed::too_noisy;
    change.uncertainty = std::max(change.uncertainty, std::abs(std::log(change.ratio())));
  }
  return change;
}

TimingChange settle_timing(std::vector<TimingChange> measurements) {
  if (measurements.size() == 1) return measurements.front();
  const auto repeats = std::span(measurements).subspan(1);
  const Speed proposed = repeats.front().speed;
  const bool agree = std::ranges::count(repeats, proposed, &TimingChange::speed) == std::ssize(repeats);
  const bool mostly_same =
      2 * std::ranges::count(measurements, Speed::same, &TimingChange::speed) > std::ssize(measurements);
  Speed speed = mostly_same ? Speed::same : Speed::too_noisy;
  if (agree) speed = proposed;
  const int64_t count = std::ssize(measurements);

  // The figures that stand beside the judgement come from a measurement that bears it out.
  if (speed != Speed::too_noisy)
    std::erase_if(measurements, [&](const TimingChange& one) { return one.speed != speed; });
  std::ranges::sort(measurements, {}, &TimingChange::ratio);
  TimingChange settled = measurements[(measurements.size() - 1) / 2];
  settled.measurements = count;
  settled.speed = speed;
  if (settled.speed == Speed::too_noisy) {
    const double range = std::log(measurements.back().ratio() / measurements.front().ratio());
    settled.uncertainty = std::max(settled.uncertainty, range / 2);
  }
  return settled;
}

TimingChange total_timing(const std::vector<WeightedChange>& parts, const TimeThreshold& threshold) {
  TimingChange total;
  double variance = 0;
  double calls = 0;
  for (const auto& [change, count] : parts) {
    const auto weight = static_cast<double>(count);
    calls += weight;
    total.before_us += weight * change.before_us;
    total.after_us += weight * change.after_us;
    variance += std::pow(weight * change.after_us * change.uncertainty, 2);
  }
  total.uncertainty = std::sqrt(variance) / total.after_us;
  total.speed = speed_of(total, {threshold.share, threshold.least_us * calls});
  return total;
}

std::string describe(const TimingChange& change) {
  const double ratio = change.ratio();
  return fmt::format(
      "{} to {} ({})", format_microseconds(change.before_us), format_microseconds(change.after_us),
      ratio >= 1.5 ? fmt::format("{:.2f}x", ratio) : fmt::format("{:+.1f}%", 100 * (ratio - 1)));
}

}  // namespace gpurepro::inline diagnosis
