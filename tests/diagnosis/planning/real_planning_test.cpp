// The real cuDNN as a witness of our graph code, on cards that are not here.
#include <gmock/gmock.h>

#include "cards/known_cards.h"
#include "experiments/plan.h"
#include "scenario/catalog.h"
#include "scenario/description.h"
#include "support/fake_stack.h"
#include "support/inline_op.h"
#include "support/paths.h"
#include "support/real_stacks.h"

namespace gpurepro::testing {
namespace {

using ::testing::HasSubstr;

class RealPlanning : public ::testing::Test {
 protected:
  void SetUp() override {
    const std::vector<RealStack> stacks = planning_stacks();
    if (stacks.size() < 2) GTEST_SKIP() << no_real_stack;
    older = stacks[0].path;
    newer = stacks[1].path;
  }

  static Offers offers_of(const std::string& stack, const std::string& fields) {
    return Runner({.stack = find_stack(stack), .executable = executable()})
        .plan_on(find_card("h200"), inline_op(fields));
  }

  const std::string gan_layer =
      "kind='conv_backward_filter', batch=16, in_channels=1024, out_channels=2048, size=[6,4], filter=3, "
      "padding=1, ";
  const std::string log = source_folder() / "examples/tensorflow-scratch.log";
  std::string older;
  std::string newer;
};

// Measured on an H200 with cuDNN 9.19.
TEST_F(RealPlanning, TheGanLayerGetsTheWorkspacesOfARealH200) {
  const Offers offers = offers_of(newer, gan_layer + "math='tf32'");
  EXPECT_EQ(offers.engines, 75);
  EXPECT_EQ(offers.configurations.at(0).workspace_bytes, 80'216'211);
  EXPECT_THAT(offers_of(newer, gan_layer + "math='fma'").configurations,
              ::testing::Contains(::testing::Field(&Algorithm::workspace_bytes, 80'216'080)));
  EXPECT_EQ(offers_of(newer, gan_layer + "math='tf32', layout='nhwc'").configurations.at(0).workspace_bytes,
            131);
}

TEST_F(RealPlanning, EveryShippedConvolutionHasAnEngineOnThreeCardsInTwoReleases) {
  std::vector<Scenario> scenarios;
  for (const BuiltInScenario& entry : built_in_scenarios()) scenarios.push_back(entry.scenario);
  for (const std::string& stack : {older, newer}) {
    for (const char* card : {"a100", "rtx4090", "h200"}) {
      const CardPlan plan = plan_scenarios(scenarios, find_card(card),
                                           {.stack = find_stack(stack), .executable = executable()});
      EXPECT_GT(plan.ops.size(), 400);
      for (const PlannedOp& planned : plan.ops) {
        // Most other graphs have only engines that compile at run time, which need a driver.
        if (planned.op.problem->family().graph_api_only && !has_feature(planned.op, "fused_convolution"))
          continue;
        EXPECT_FALSE(planned.fitting().empty())
            << card << ", " << stack << ", " << describe(planned.op) << ": " << offers_in_words(planned);
      }
    }
  }
}

TEST_F(RealPlanning, TheFakeAnswersInKindAsTheRealLibraryDoes) {
  const FakeStack fake;
  const auto kind_of_answer = [](const Offers& offers) {
    const MaybeFailure failure = offers.failure ? offers.failure : offers.configurations.back().refusal;
    return std::tuple(offers.engines, failure ? name_of(failure->outcome) : "offered",
                      failure ? failure->status.substr(0, 22) : "");
  };
  for (const char* pass : {"conv_forward", "conv_backward_data", "conv_backward_filter"}) {
    for (const char* more : {"math='tf32'", "dtype='f16', misalign=1", "dtype='f64'", "algorithm='eng9999'",
                             "algorithm='eng0{k60=1}'"}) {
      const std::string fields = fmt::format(
          "kind='{}', batch=2, in_channels=8, out_channels=8, size=[9,9], filter=3, {}", pass, more);
      EXPECT_EQ(kind_of_answer(offers_of(fake.folder(), fields)), kind_of_answer(offers_of(newer, fields)))
          << fields;
    }
  }
}

TEST_F(RealPlanning, TriageShowsTheLeanEnginesThatTensorFlowPassedOverAndKeepsItsVerdict) {
  const Finished run = gpurepro({"triage", log, "--card", "h200", "--stack", newer, "--json"});
  const Json rung = run.json()["replay"]["ladder"].back();
  EXPECT_EQ(rung["state"], "planned");
  EXPECT_THAT(rung["findings"].dump(), ::testing::ContainsRegex("smallest need 0 B .*147,456 B"));
  const Json verdict = run.json()["verdict"];
  EXPECT_EQ(verdict["layer"], "framework");
  EXPECT_EQ(verdict["basis"], "log");
  EXPECT_THAT(verdict["evidence"].back()["text"], HasSubstr("only illustrates"));
}

TEST_F(RealPlanning, AnUpgradeThatDropsTheCardIsNoGoAlthoughItStillPlans) {
  const auto compare_on = [&](const char* card) {
    return gpurepro({"compare", "--card", card, "--stack", older, "--stack", newer, "gan-backward-filter"});
  };
  EXPECT_EQ(compare_on("v100").exit_code, 1);
  EXPECT_THAT(compare_on("v100").out, HasSubstr("libcudnn_ops.so.9"));
  EXPECT_EQ(compare_on("a100").exit_code, 3);
  EXPECT_EQ(gpurepro({"check", "gan-backward-filter", "--card", "v100", "--stack", newer}).exit_code, 1);
  EXPECT_EQ(gpurepro({"check", "gan-backward-filter", "--card", "v100", "--stack", older}).exit_code, 0);
}

TEST_F(RealPlanning, AV100LogIsTheLibrarysFaultOnlyOnTheJobsOwnCuda13Cudnn) {
  const auto layer_for = [](const std::string& stack, const std::string& more) {
    const std::string text =
        "GPU 0: Tesla V100-SXM2-32GB\n" + more + "RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED\n";
    return gpurepro({"triage", "-", "--stack", stack, "--json"}, {}, text).json()["verdict"]["layer"];
  };
  EXPECT_EQ(layer_for(newer, ""), "library");
  EXPECT_EQ(layer_for(older, ""), "unknown");
  EXPECT_EQ(layer_for(newer, "PyTorch version: 1.13.1+cu117\n"), "unknown");
  EXPECT_EQ(layer_for(newer, "cuDNN version: 8.9.7\n"), "unknown");
}

TEST_F(RealPlanning, ALibraryThatCrashesOrIsTooOldSaysSoAndIsNoFault) {
  const Finished crashed = gpurepro({"sweep", "workspace", "resnet50", "--card", "b200", "--stack", older});
  EXPECT_EQ(crashed.exit_code, 3);
  EXPECT_THAT(crashed.out, HasSubstr("crashes"));
  const Finished old =
      gpurepro({"sweep", "workspace", "resnet50", "--card", "a100", "--stack", real_stack(8)->path});
  EXPECT_EQ(old.exit_code, 3);
  EXPECT_THAT(old.out, HasSubstr("too old"));
}

}  // namespace
}  // namespace gpurepro::testing
