#include <gmock/gmock.h>

#include "experiments/sized_for_card.h"
#include "scenario/catalog.h"
#include "support/fake_stack.h"

namespace gpurepro::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

// One of its operations keeps a test short.
Finished burn_in(FakeSettings settings, Words more = {"--op", "0", "--iterations", "12"}) {
  const ScratchFolder faults;
  settings.memory_bytes = 320 * MiB;
  more.insert(more.begin(), {"stress", "--out", faults.path()});
  return FakeStack(settings).gpurepro(more);
}

TEST(BurnIn, RunsEveryTypeAndTestsNineTenthsOfTheFreeMemory) {
  const Finished run = FakeStack().gpurepro({"stress", "--duration", "1ms", "--json"});
  ASSERT_EQ(run.exit_code, 0) << run;
  const Json gpu = run.json()["gpus"][0];
  EXPECT_EQ(gpu["work"].size(), 11U);
  for (const Json& work : gpu["work"]) EXPECT_GT(work["tflops"], 0) << work;
  EXPECT_GT(gpu["memory"]["free_bytes"], 130 * GiB);
  EXPECT_GE(gpu["memory"]["tested_bytes"], gpu["memory"]["free_bytes"].get<int64_t>() / 10 * 9);
}

TEST(BurnIn, IsFittedToTheCard) {
  const auto fitted = [](const char* capability, int64_t multiprocessors) {
    return sized_for_card(built_in_scenario("burn-in"),
                          {.compute_capability = capability, .multiprocessors = multiprocessors})
        .ops;
  };
  EXPECT_EQ(size_named(fitted("9.0", 132)[0].problem, "m"), 8448);
  EXPECT_EQ(size_named(fitted("7.5", 40)[0].problem, "m"), 4608);
  EXPECT_EQ(fitted("7.5", 40).size(), 5U);
}

TEST(BurnIn, LeavesFP8ToCardsThatHaveIt) {
  Scenario scenario = built_in_scenario("burn-in");
  scenario.ops.resize(1);
  scenario.ops[0].dtype = DataType::e4m3;
  EXPECT_TRUE(sized_for_card(scenario, {.compute_capability = "8.6"}).ops.empty());
  EXPECT_EQ(sized_for_card(scenario, {.compute_capability = "8.9"}).ops.size(), 1U);
}

TEST(BurnIn, BadMemoryIsTheCardsFaultAndIsPlaced) {
  const Finished run = burn_in(
      {.gpus = 2,
       .plants = {
           {.fault = Fault::flipped_bit, .call = "run_MemoryTest", .device = 1, .amount = 9, .place = 0}}});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_THAT(run.out, StartsWith("GPU 1 failed: ")) << run;
  EXPECT_THAT(run.out, HasSubstr("0x200"));
}

TEST(BurnIn, MemoryThatCouldNotBeTestedIsNoPass) {
  const Finished run = burn_in({.nvml = false});
  EXPECT_EQ(run.exit_code, 3);
  EXPECT_THAT(run.out, HasSubstr("its memory was not tested")) << run;
}

TEST(BurnIn, AWrongResultOnRealValuesIsTriedOnAnotherCard) {
  Plant wrong{.fault = Fault::wrong_element, .device = 1, .place = 0.4, .on_reals = true};
  const Words few = {"--op", "0", "--iterations", "5", "--json"};
  const Json fault = burn_in({.gpus = 2, .plants = {wrong}}, few).json()["gpus"][1]["faults"].at(0);
  EXPECT_EQ(fault["reals"], true);
  EXPECT_EQ(fault["elsewhere"], Json({{"device", 0}, {"verified", 64}, {"failed", false}}));
  wrong.device = -1;
  EXPECT_EQ(
      burn_in({.gpus = 2, .plants = {wrong}}, few).json()["gpus"][1]["faults"].at(0)["elsewhere"]["failed"],
      true);
}

TEST(BurnIn, NamesASlowCardAndOneThatThrottlesButNotOneAtItsPowerCap) {
  const Finished slow = burn_in(
      {.gpus = 3, .throttle_reasons = 0x4, .plants = {{.fault = Fault::slowdown, .device = 2, .amount = 3}}});
  EXPECT_EQ(slow.exit_code, 0);
  EXPECT_THAT(
      slow.out,
      ::testing::ContainsRegex(
          "^0 faults in 36 launches on 3 GPUs; GPU 2 is [0-9]+% slower than the others of its model\n"))
      << slow;
  EXPECT_THAT(burn_in({.throttle_reasons = 0x40}).out, HasSubstr("; GPU 0 throttles (hardware thermal)\n"));
}

constexpr std::string_view two_products =
    "schema = 1\nop = [{kind='gemm', m=80, n=80, k=40}, {kind='gemm', m=90, n=90, k=40}]";

TEST(Stress, KeepsItsReferencesFromVisitToVisit) {
  const Plant third_besides_the_proof{.call = "run_RealTiles", .from = 4};
  const Finished run = FakeStack({.plants = {third_besides_the_proof}})
                           .gpurepro({"stress", "-", "--iterations", "500"}, two_products);
  EXPECT_EQ(run.exit_code, 0) << run;
}

TEST(Stress, TwoOperationsThatDifferOnlyInTheirMathAreCountedApart) {
  const Finished run = FakeStack().gpurepro({"stress", "-", "--iterations", "4"},
                                            "schema = 1\nop = [{kind='gemm', m=8, n=8, k=8, math='fma'}, "
                                            "{kind='gemm', m=8, n=8, k=8, math='tf32'}]");
  EXPECT_EQ(run.exit_code, 3) << run;
}

TEST(Stress, TheLastBitOfARealValueThatChangesAfterManyEqualLaunchesIsAFault) {
  const ScratchFolder faults;
  const Finished run =
      FakeStack({.plants = {{.fault = Fault::flipped_bit, .nth = 55, .times = 1, .place = 0}}})
          .gpurepro({"stress", "-", "--op", "0", "--iterations", "60", "--out", faults.path(), "--json"},
                    two_products);
  ASSERT_EQ(run.exit_code, 1) << run;
  EXPECT_THAT(run.json()["gpus"][0]["faults"][0]["failure"]["detail"].dump(), HasSubstr("(bits 0x1 differ)"));
}

TEST(Stress, NoRunWithAFaultOnRealValuesPassesHoweverShortOrFrequent) {
  const ScratchFolder faults;
  const auto exit_code = [&](const Plant& plant, const char* limit, const char* value) {
    return FakeStack({.plants = {plant}})
        .gpurepro({"stress", "-", limit, value, "--out", faults.path()}, two_products)
        .exit_code;
  };
  EXPECT_EQ(exit_code({.fault = Fault::wrong_element, .on_reals = true}, "--duration", "1ms"), 1);
  EXPECT_EQ(exit_code({.fault = Fault::flipped_bit, .every = 5, .on_reals = true}, "--iterations", "200"), 3);
}

TEST(Minimize, ShrinksAFaultThatOnlyRealValuesShow) {
  const ScratchFolder out;
  const Finished run =
      FakeStack({.plants = {{.fault = Fault::wrong_element, .when = "m>=85", .every = 20, .on_reals = true}}})
          .gpurepro({"minimize", "-", "--launches", "40", "--out", out.path()}, two_products);
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_THAT(run.out, HasSubstr("fails from m 85")) << run;
}

TEST(Doctor, IsNotSoundWhileTensorCoreCallsAreWrong) {
  for (const char* when : {"element_bytes==2", "tf32==1"}) {
    const Finished run = FakeStack({.plants = {{.fault = Fault::wrong_element, .when = when, .place = 0.6}}})
                             .gpurepro({"doctor"});
    EXPECT_EQ(run.exit_code, 1) << run;
  }
}

}  // namespace
}  // namespace gpurepro::testing
