#include "diagnosis/compare/timing_change.h"

#include <gmock/gmock.h>

namespace gpurepro {
namespace {

constexpr TimeThreshold tenth{0.10, 1};

Timing timing_around(double median_us, double noise, int64_t count = 9) {
  Timing timing{.median_us = median_us, .noise = noise, .count = count};
  for (int64_t index = 0; index < count; ++index) {
    timing.samples_us.push_back(median_us * (1 + (noise * static_cast<double>((index % 3) - 1))));
  }
  return timing;
}

Speed speed_between(const Timing& before, const Timing& after) {
  return judge_timing(before, after, tenth)->speed;
}

TEST(TimingChange, ATimeIsSlowerFasterTheSameOrTooNoisy) {
  EXPECT_EQ(speed_between(timing_around(100, 0.01), timing_around(115, 0.01)), Speed::slower);
  EXPECT_EQ(speed_between(timing_around(100, 0.01), timing_around(85, 0.01)), Speed::faster);
  EXPECT_EQ(speed_between(timing_around(100, 0.01), timing_around(108, 0.01)), Speed::same);
  EXPECT_EQ(speed_between(timing_around(100, 0.3), timing_around(115, 0.3)), Speed::too_noisy);
  EXPECT_EQ(speed_between(timing_around(100, 0.3), timing_around(100, 0.3)), Speed::too_noisy);
  EXPECT_EQ(speed_between(timing_around(100, 0, 2), timing_around(200, 0, 2)), Speed::too_noisy);
}

TEST(TimingChange, LessThanAMicrosecondIsNoChange) {
  EXPECT_EQ(speed_between(timing_around(2, 0.01), timing_around(2.6, 0.01)), Speed::same);
}

TEST(TimingChange, TimesThatWereTakenDifferentlyAreNotCompared) {
  Timing with_launch = timing_around(120, 0.01);
  with_launch.includes_launch = true;
  EXPECT_FALSE(judge_timing(timing_around(100, 0.01), with_launch, tenth));
}

TEST(TimingChange, ASlowdownStandsOnlyIfEveryRepeatShowsIt) {
  const TimingChange slow{Speed::slower, 100, 150};
  const TimingChange same{Speed::same, 100, 100};
  EXPECT_EQ(settle_timing({slow, slow, slow}).speed, Speed::slower);
  EXPECT_EQ(settle_timing({slow, same, same}).speed, Speed::same);
  EXPECT_EQ(settle_timing({slow, slow, same}).speed, Speed::too_noisy);
}

TEST(TimingChange, TheFiguresAreOfAMeasurementThatBearsOutTheJudgement) {
  const TimingChange fast{Speed::faster, 100, 70};
  EXPECT_EQ(settle_timing({fast, {Speed::same, 100, 101}}).after_us, 101);
  const TimingChange settled = settle_timing({fast, {Speed::slower, 100, 150}});
  EXPECT_EQ(settled.after_us, 150);
  EXPECT_EQ(settled.measurements, 2);
}

TEST(TimingChange, TheTotalFollowsTheCallCounts) {
  const TimingChange slow{Speed::slower, 100, 150};
  const TimingChange fast{Speed::faster, 150, 100};
  EXPECT_EQ(total_timing({{slow, 100}, {fast, 1}}, tenth).speed, Speed::slower);
  EXPECT_EQ(total_timing({{slow, 1}, {fast, 100}}, tenth).speed, Speed::faster);
  EXPECT_DOUBLE_EQ(total_timing({{slow, 2}, {fast, 1}}, tenth).before_us, 350);
}

}  // namespace
}  // namespace gpurepro
