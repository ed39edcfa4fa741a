// The limit on multiprocessors, through each command that must keep it.
#include <gmock/gmock.h>

#include "cards/known_cards.h"
#include "report/export/built_program.h"
#include "support/api_log_text.h"
#include "support/inline_op.h"
#include "support/real_stacks.h"

namespace gpurepro::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

const std::string limited_product =
    "schema = 1\n[call]\nmultiprocessors = 18\n[[op]]\nkind = 'gemm'\ndtype = 'f16'\nm = 16\nn = 24\nk = "
    "32\nblas_api = 'lt'\n";
const std::string limited_pooling =
    "schema = 1\n[[op]]\nkind = 'pooling'\nbatch = 2\nchannels = 2\nsize = [4, 4]\nwindow = "
    "2\nmultiprocessors = 18\n";
const Plant unwritten_on_few{
    .fault = Fault::unwritten_output, .call = "gemm", .algorithm = "21", .when = "multiprocessors<=28"};

Json scenario_run_on(const FakeSettings& settings, const std::string& scenario, Words flags = {}) {
  flags.insert(flags.begin(), {"run", "-", "--json", "--no-measure"});
  return FakeStack(settings).gpurepro(flags, scenario).json()["scenarios"][0];
}

TEST(MultiprocessorLimit, TheResultSaysWhichMeansHeldAndHowManyWereGranted) {
  const auto grant = [](const FakeSettings& settings, const Words& flags = {}) {
    const Json held =
        scenario_run_on(settings, limited_product, flags)["ops"][0]["attempts"][0]["multiprocessors"];
    return held["granted"].dump() + held["means"].dump();
  };
  EXPECT_EQ(grant({.multiprocessors = 132}), R"(24["green_context","cublas_target"])");
  EXPECT_EQ(grant({.mps = true, .multiprocessors = 132}), R"(18["mps"])");
  EXPECT_EQ(grant({.green_contexts = false, .multiprocessors = 132}), R"(132["cublas_target"])");
  EXPECT_EQ(grant({.multiprocessors = 132}, {"--multiprocessors", "200"}), "132[]");

  const FakeStack fake({.multiprocessors = 132, .record_calls = true});
  EXPECT_THAT(fake.gpurepro({"run", "-", "--no-measure"}, limited_product).out,
              HasSubstr("held by a green context"));
  EXPECT_THAT(fake.calls(), ::testing::Contains("cublasSetSmCountTarget 18"));
}

TEST(MultiprocessorLimit, AGreenContextKeepsCallsAndChecksInOrderOnOneStream) {
  const FakeStack fake(
      {.multiprocessors = 132,
       .plants = {{.fault = Fault::status, .call = "cuStreamCreate", .status = "NOT_SUPPORTED"}}});
  EXPECT_EQ(fake.gpurepro({"run", "-"}, limited_product).exit_code, 0);
  EXPECT_NE(fake.gpurepro({"run", "-", "--multiprocessors", "200"}, limited_product).exit_code, 0);
  const Finished two =
      FakeStack({.multiprocessors = 132})
          .gpurepro({"stress", "-", "--streams", "2", "--iterations", "400"}, limited_product);
  EXPECT_THAT(two.out, HasSubstr("is left out: in a green context")) << two;
}

TEST(MultiprocessorLimit, ACallThatNothingCanLimitIsNotPassed) {
  const FakeStack fake({.green_contexts = false, .multiprocessors = 132});
  for (const Words& command :
       {Words{"run", "-"}, Words{"run", "-", "--isolate"}, Words{"stress", "-", "--iterations", "4"}}) {
    const Finished run = fake.gpurepro(command, limited_pooling);
    EXPECT_EQ(run.exit_code, 3) << run;
    EXPECT_THAT(run.out, HasSubstr("green")) << run;
  }
}

TEST(MultiprocessorLimit, AFaultOnlyUnderItIsTheLibrarysAndNotMemorys) {
  const Json isolated = scenario_run_on({.multiprocessors = 132, .plants = {unwritten_on_few}},
                                        limited_product, {"--isolate", "--workspace-limit", "1GiB"});
  EXPECT_EQ(isolated["verdict"]["layer"], "library") << isolated["verdict"];
  EXPECT_EQ(isolated["verdict"]["confidence"], "proven");
  EXPECT_THAT(isolated["verdict"]["summary"].get<std::string>(), HasSubstr("only under this limit"));
  EXPECT_EQ(isolated["replay"]["ladder"][2]["state"], "passed");
  EXPECT_EQ(isolated["replay"]["ladder"][3]["state"], "failed");

  Plant everywhere = unwritten_on_few;
  everywhere.when.clear();
  EXPECT_THAT(scenario_run_on({.multiprocessors = 132, .plants = {everywhere}}, limited_product,
                              {"--isolate"})["verdict"]
                  .dump(),
              Not(HasSubstr("only under this limit")));
}

TEST(MultiprocessorLimit, APassWithoutMpsDoesNotClearAJobThatHadAShare) {
  const std::string scenario = limited_product + "[origin]\nmps_percentage = 14\n";
  EXPECT_EQ(scenario_run_on({.multiprocessors = 132}, scenario, {"--isolate"})["verdict"]["layer"],
            "unknown");
  EXPECT_EQ(
      scenario_run_on({.mps = true, .multiprocessors = 132}, scenario, {"--isolate"})["verdict"]["layer"],
      "none");
}

TEST(MultiprocessorLimit, StressCompareMinimizeAndTheReplayCommandKeepIt) {
  const FakeStack sound({.multiprocessors = 132});
  const FakeStack faulty({.multiprocessors = 132, .plants = {unwritten_on_few}});
  const ScratchFolder folder;
  const std::string file = folder.write("product.toml", limited_product);
  EXPECT_THAT(faulty.gpurepro({"run", file, "--multiprocessors", "8", "--json"})
                  .json()["scenarios"][0]["ops"][0]["command"]
                  .dump(),
              HasSubstr("--multiprocessors 8"));
  EXPECT_EQ(faulty.gpurepro({"run", file, "--multiprocessors", "64"}).exit_code, 0);
  EXPECT_EQ(faulty.gpurepro({"stress", file, "--algorithm", "all", "--iterations", "40"}).exit_code, 1);
  EXPECT_EQ(
      sound.gpurepro({"compare", file, "--stack", sound.folder(), "--stack", faulty.folder()}).exit_code, 1);
  const Finished shrunk = faulty.gpurepro({"minimize", file, "--json"});
  EXPECT_EQ(shrunk.json()["smallest"]["op"][0]["multiprocessors"], 18) << shrunk;
}

TEST(MultiprocessorLimit, AnExportedProgramKeepsItAndAScriptRefuses) {
  const ScratchFolder folder;
  const std::string file = folder.write("product.toml", limited_product);
  EXPECT_THAT(gpurepro({"export", file, "--to", "pytorch"}).err,
              HasSubstr("cannot limit the multiprocessors"));
  const BuiltProgram program(load_scenarios({file}).at(0));
  REQUIRE_BUILT(program);
  EXPECT_THAT(program.run({.multiprocessors = 132}), EndsAs(0, "has 24 of them"));
  EXPECT_THAT(program.run({.multiprocessors = 132, .plants = {unwritten_on_few}}), EndsAs(1, "FAULT"));
  EXPECT_THAT(program.run({.green_contexts = false, .multiprocessors = 132}), EndsAs(3, "NOT TESTED"));
}

TEST(MultiprocessorLimit, ALogsMpsShareIsRecordedAndBecomesTheLimit) {
  const std::string log =
      "export CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=14\nRuntimeError: CUDA error: CUBLAS_STATUS_EXECUTION_FAILED "
      "when calling "
      "cublasLtMatmul with transpose_mat1 1 transpose_mat2 0 m 16 n 24 k 32 mat1_ld 32 mat2_ld 32 result_ld "
      "16 abcType 2 "
      "computeType 68 scaleType 0\n";
  const FakeStack fake(
      {.mps = true,
       .multiprocessors = 132,
       .plants = {{.call = "gemm", .when = "multiprocessors==18", .status = "EXECUTION_FAILED"}}});
  const Json result = fake.gpurepro({"triage", "-", "--json"}, log).json();
  EXPECT_EQ(result["scenario"]["origin"]["mps_percentage"], 14);
  EXPECT_EQ(result["verdict"]["layer"], "library");
  EXPECT_THAT(result["verdict"]["summary"].get<std::string>(), HasSubstr("limit of 18 multiprocessors"));
}

TEST(MultiprocessorLimit, TheRealCublasLogsTheTarget) {
  const auto stack = real_stack(9);
  if (!stack) GTEST_SKIP() << no_real_stack;
  const ScratchFolder folder;
  const std::string file = folder.write("product.toml", limited_product);
  gpurepro({"check", file, "--call", "--stack", stack->path},
           {{"CUBLASLT_LOG_LEVEL", "5"}, {"CUBLASLT_LOG_FILE", folder / "lt.log"}});
  EXPECT_THAT(folder.read("lt.log"), HasSubstr("SM_COUNT_TARGET"));
}

TEST(MultiprocessorLimit, ALoggedCountTargetIsALimit) {
  const std::string target =
      "I! cuBLAS (v12.1) function cublasStatus_t cublasSetSmCountTarget(cublasHandle_t, int) called:\n"
      "i!  handle: type=cublasHandle_t; val=POINTER (IN HEX:0x0x55d0)\ni!  smCountTarget: type=int; val=116\n"
      "i! Time: 2026-01-05T10:00:00 elapsed from start 0.000000 minutes or 0.000000 seconds\n"
      "i!Process=7; Thread=1400; GPU=0; Handle=POINTER (IN HEX:0x0x55d0)\n";
  const std::string lt =
      "[2026-01-05 10:00:00][cublasLt][7][Trace][cublasLtMatmul] Adesc=[type=R_16F rows=8 cols=4 ld=8] "
      "Bdesc=[type=R_16F rows=4 cols=2 ld=4] Ddesc=[type=R_16F rows=8 cols=2 ld=8] "
      "computeDesc=[computeType=COMPUTE_32F scaleType=R_32F smCountTarget=52]\n";
  const std::vector<Op> ops = read_api_text(sgemm_record(3, 4, 5) + target + sgemm_record(3, 4, 6) + lt).ops;
  ASSERT_EQ(ops.size(), 3);
  EXPECT_EQ(ops[0].call.multiprocessors, std::nullopt);
  EXPECT_EQ(ops[1].call.multiprocessors, 116);
  EXPECT_EQ(ops[2].call.multiprocessors, 52);

  const std::string destroyed =
      "I! cuBLAS (v12.1) function cublasStatus_t cublasDestroy_v2(cublasHandle_t) called:\n"
      "i!  handle: type=cublasHandle_t; val=POINTER (IN HEX:0x0x55d0)\ni!Process=7; Thread=1400; GPU=0\n";
  EXPECT_EQ(read_api_text(target + destroyed + sgemm_record(3, 4, 6)).ops.at(0).call.multiprocessors,
            std::nullopt);
}

TEST(MultiprocessorLimit, TheCountThatCublasSeesIsNoLimitOfAWorkload) {
  const api_log::ApiLog log = read_api_text(
      "[2026-01-05 10:00:00][cublasLt][7][Trace][cublasLtHSHMatmul] Adesc=[type=R_16F rows=8 cols=4 ld=8] "
      "Bdesc=[type=R_16F rows=4 cols=2 ld=4] Ddesc=[type=R_16F rows=8 cols=2 ld=8] "
      "computeDesc=[computeType=COMPUTE_32F scaleType=R_32F smCountTarget=132]\n");
  EXPECT_EQ(log.ops.at(0).call.multiprocessors, std::nullopt);
  EXPECT_EQ(log.last_calls.at(0).op.call.multiprocessors, 132);
  EXPECT_THAT(log.simplified.at(0).reason, HasSubstr("--multiprocessors 132"));
}

TEST(MultiprocessorLimit, TheRealCudnnGivesTheTargetToEnginesThatTakeOneAndKeepsTheRest) {
  const auto stack = real_stack(9);
  if (!stack) GTEST_SKIP() << no_real_stack;
  const std::vector<Algorithm> offered =
      Runner({.stack = find_stack(stack->path), .executable = executable()})
          .plan_on(find_card("h200"),
                   inline_op("kind='conv_forward', dtype='f16', layout='nhwc', batch=16, in_channels=64, "
                             "out_channels=128, size=[28,28], filter=3, padding=1, multiprocessors=18"))
          .configurations;
  const auto aimed = std::ranges::count_if(offered, [](const Algorithm& one) {
    return !one.refusal && std::ranges::count(one.notes, count_target_note) > 0;
  });
  EXPECT_GT(aimed, 0);
  EXPECT_LT(aimed, std::ssize(offered));
}

}  // namespace
}  // namespace gpurepro::testing
