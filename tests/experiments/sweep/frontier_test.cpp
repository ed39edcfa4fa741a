#include "results/frontier.h"

#include <gmock/gmock.h>

#include <random>

#include "experiments/sweep/deep_search.h"
#include "experiments/sweep/workspace_answer.h"
#include "ops/convolution/problem.h"
#include "report/presentation.h"

namespace gpurepro {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;

Configuration measured_as(const std::string& name, int64_t bytes, double time_us,
                          NumericalClass numerical_class = NumericalClass::direct) {
  return {.api = "legacy",
          .algorithm = name,
          .as_written = true,
          .numerical_class = numerical_class,
          .workspace_bytes = bytes,
          .outcome = Outcome::pass,
          .timing = Timing{.median_us = time_us}};
}

// As measured on an H200.
WorkspaceSweep gan_layer_sweep(std::optional<int64_t> limit) {
  WorkspaceSweep sweep;
  sweep.limit_bytes = limit;
  sweep.ops = {
      {.op = {.problem = Convolution{}},
       .configurations = {measured_as("winograd_nonfused", 316'145'664, 335, NumericalClass::transform),
                          measured_as("1", 80'216'080, 577), measured_as("3", 75'644'944, 786),
                          measured_as("0", 0, 1837),
                          measured_as("fft", 4'834'983'936, 2640, NumericalClass::transform)}}};
  return sweep;
}

bool admits_all(const Configuration& /*configuration*/) { return true; }

TEST(Frontier, TheAnswerNamesTheChoiceTheBestAndTheSetting) {
  WorkspaceSweep sweep = gan_layer_sweep(100 * MiB);
  conclude(sweep, {.framework = Framework::tensorflow});
  EXPECT_THAT(sweep.answer.front(),
              AllOf(HasSubstr("Under 100.00 MiB use `legacy 1`"), HasSubstr("1.7 times slower than the best"),
                    HasSubstr("needs 301.50 MiB"), HasSubstr("transform class")));
  EXPECT_THAT(sweep.settings,
              ElementsAre(Field(&FrameworkSetting::setting, "TF_CUDNN_WORKSPACE_LIMIT_IN_MB=100")));
}

TEST(Frontier, WithNoLimitTheSettingIsRoundedUpSoThatTheBestFits) {
  WorkspaceSweep sweep = gan_layer_sweep(std::nullopt);
  conclude(sweep, {});
  EXPECT_THAT(sweep.settings,
              Contains(Field(&FrameworkSetting::setting, "TF_CUDNN_WORKSPACE_LIMIT_IN_MB=302")));
}

TEST(Frontier, PyTorchGetsACapOnItsPoolThatHasRoomForTheWorkspace) {
  WorkspaceSweep sweep = gan_layer_sweep(100 * MiB);
  conclude(sweep, {.framework = Framework::pytorch});
  EXPECT_THAT(
      sweep.settings,
      ElementsAre(Field(&FrameworkSetting::setting,
                        AllOf(HasSubstr("set_per_process_memory_fraction("), HasSubstr("+ 100 * 2**20")))));
}

// A faster configuration of the other interface keeps each of the job's own off the frontier.
WorkspaceSweep outdone_sweep(size_t ops) {
  WorkspaceSweep sweep = gan_layer_sweep(100 * MiB);
  Configuration rival = measured_as("eng0", 0, 500);
  rival.api = "graph";
  rival.as_written = false;
  sweep.ops[0].configurations.push_back(rival);
  sweep.ops.resize(ops, OpSweep(sweep.ops[0]));
  sweep.complete = true;
  conclude(sweep, {});
  return sweep;
}

TEST(Frontier, AllThatTheAnswerNamesIsInTheTableAndTheChoiceIsMarkedThereAndInThePlot) {
  const WorkspaceSweep sweep = outdone_sweep(1);
  EXPECT_THAT(
      render(present(sweep), ResultForm::markdown),
      AllOf(HasSubstr("| legacy 1 | recommended | 76.50 MiB | 577 µs |"), HasSubstr("| legacy 3 |  |"),
            HasSubstr("| legacy 0 |  |"), HasSubstr("| graph eng0 |  |")));
  EXPECT_THAT(render(present(sweep), ResultForm::html), HasSubstr(">recommended: legacy 1</text>"));
}

TEST(Frontier, TheTotalThatTheAnswerGivesIsInTheTableAndThePlot) {
  const WorkspaceSweep sweep = outdone_sweep(2);
  EXPECT_THAT(sweep.answer.front(), HasSubstr("1.15 ms"));
  EXPECT_THAT(render(present(sweep), ResultForm::markdown),
              HasSubstr("| 100.00 MiB | recommended | 1.15 ms |"));
  EXPECT_THAT(render(present(sweep), ResultForm::html), HasSubstr(">recommended: 100.00 MiB</text>"));
}

TEST(Frontier, ALimitBelowEverythingGivesNoSetting) {
  WorkspaceSweep sweep = gan_layer_sweep(MiB);
  sweep.ops[0].configurations[3].outcome = Outcome::wrong_result;
  conclude(sweep, {});
  EXPECT_THAT(sweep.answer.front(), HasSubstr("Nothing fits under 1.00 MiB"));
  EXPECT_TRUE(sweep.settings.empty());
}

TEST(Frontier, EachClassHasItsOwn) {
  const auto frontiers = class_frontiers(gan_layer_sweep(std::nullopt).ops[0].configurations);
  const auto of = [](size_t index) { return Field(&FrontierPoint::configuration, index); };
  ASSERT_EQ(frontiers.size(), 2U);
  EXPECT_THAT(frontiers[0].points, ElementsAre(of(3), of(2), of(1)));
  EXPECT_THAT(frontiers[1].points, ElementsAre(of(0)));
}

TEST(Frontier, DeepFindsAreKeptApartAndMayNotWinByBeingLessPrecise) {
  WorkspaceSweep sweep = gan_layer_sweep(100 * MiB);
  sweep.deep_budget_seconds = 1;
  for (Configuration find :
       {measured_as("1/4", 20 * MiB, 400), measured_as("rough", 0, 50, NumericalClass::reduced)}) {
    find.deep = {Technique::pieces};
    find.as_written = false;
    sweep.ops[0].configurations.push_back(find);
  }
  conclude(sweep, {});
  EXPECT_EQ(sweep.recommended->time_us, 577);
  EXPECT_THAT(sweep.answer.back(),
              AllOf(HasSubstr("--deep found `legacy 1/4`"), HasSubstr("1.4 times faster")));
}

TEST(Frontier, ATotalAgreesWithTryingEveryConfigurationAtEveryLimit) {
  std::mt19937 random(7);
  const auto draw = [&](int64_t most) { return std::uniform_int_distribution<int64_t>(0, most)(random); };
  for (int round = 0; round < 30; ++round) {
    std::vector<OpSweep> ops(3);
    for (OpSweep& op : ops) {
      op.op.count = 1 + draw(4);
      for (int i = 0; i < 6; ++i) {
        op.configurations.push_back(measured_as("a", draw(20), static_cast<double>(1 + draw(30))));
        if (i > 0 && draw(3) == 0) op.configurations.back().outcome = Outcome::inconclusive;
      }
    }
    const Curve total = total_curve(ops, admits_all);
    for (int64_t limit = 0; limit <= 20; ++limit) {
      double expected = 0;
      for (const OpSweep& op : ops) {
        double best = INFINITY;
        for (const Configuration& each : op.configurations) {
          if (each.outcome == Outcome::pass && each.workspace_bytes <= limit)
            best = std::min(best, each.timing->median_us);
        }
        expected += static_cast<double>(op.op.count) * best;
      }
      EXPECT_EQ(fastest_within(total, limit).value_or(FrontierPoint{.time_us = INFINITY}).time_us, expected);
    }
  }
}

TEST(Frontier, MeasurementsOverruleAnEngineThatClaimsToBeDirect) {
  EXPECT_EQ(measured_class({.check = Check{.exact = false}}, DataType::f32), NumericalClass::transform);
  const AttemptResult rough{.check = Check{}, .precision = Precision{.relative_error = 3e-4}};
  EXPECT_EQ(measured_class(rough, DataType::f32), NumericalClass::reduced);
  EXPECT_EQ(measured_class(rough, DataType::f16), NumericalClass::direct);
}

TEST(DeepSearch, PiecesDivideTheBatch) {
  EXPECT_THAT(piece_counts(16), ElementsAre(2, 4, 8, 16));
  EXPECT_THAT(piece_counts(100), ElementsAre(2, 4, 10, 20, 50));
  EXPECT_THAT(piece_counts(7), ElementsAre(7));
  EXPECT_TRUE(piece_counts(1).empty());
}

TEST(DeepSearch, ANeighbourDiffersInOneKnobAndKeepsItsPieces) {
  EXPECT_THAT(knob_neighbours("eng23{k2=1,k13=0}/4"),
              ElementsAre("eng23{k2=2,k13=0}/4", "eng23{k2=0,k13=0}/4", "eng23{k2=1,k13=1}/4"));
  EXPECT_TRUE(knob_neighbours("winograd").empty());
}

}  // namespace
}  // namespace gpurepro
