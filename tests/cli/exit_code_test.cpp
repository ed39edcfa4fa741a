// Exit 0 means that all that was asked for was tested and is well, in every command and in its saved result.
#include <gmock/gmock.h>

#include <csignal>
#include <thread>

#include "support/fake_stack.h"
#include "support/paths.h"
#include "text/text_file.h"

namespace gpurepro::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class ExitCode : public ::testing::Test {
 protected:
  void expect_exit(const FakeSettings& settings, Words command, int exit_code) const {
    command.emplace_back("--json");
    const Finished run = FakeStack(settings).gpurepro(command);
    EXPECT_EQ(run.exit_code, exit_code) << ::testing::PrintToString(command) << run.err;
    const Finished again = gpurepro({"report", folder.write("saved.json", run.out)});
    EXPECT_EQ(again.exit_code, exit_code) << ::testing::PrintToString(command) << again;
  }

  ScratchFolder folder;
  std::string gemm = folder.write("gemm.toml", "schema = 1\nop = [{kind = 'gemm', m = 16, n = 16, k = 16}]");
  std::string both = folder.write("both.toml", R"(schema = 1
    op = [{kind = "gemm", m = 2, n = 2, k = 2},
          {kind = "conv_forward", in_channels = 2, out_channels = 2, size = [4, 4], filter = 3, api = "graph"}])");
  std::vector<Words> testing_commands = {{"run", gemm},
                                         {"run", gemm, "--isolate"},
                                         {"stress", gemm, "--iterations", "4"},
                                         {"doctor"},
                                         {"minimize", gemm, "--launches", "1", "--repeats", "1"},
                                         {"sweep", "workspace", gemm, "--blas-api", "classic"},
                                         {"sweep", "memory", gemm, "--at", "1GiB"},
                                         {"sweep", "batch", gemm, "--free", "4KiB"}};
};

TEST_F(ExitCode, AHealthyMachinePasses) {
  for (const Words& command : testing_commands) expect_exit({}, command, 0);
}

TEST_F(ExitCode, AProductInFp8PassesOnlyOnACardThatHasIt) {
  const std::string fp8 = folder.write(
      "fp8.toml",
      "schema = 1\nop = [{kind = 'gemm', m = 16, n = 16, k = 16, dtype = 'e4m3', transpose_b = true}]");
  for (const Words& command : {Words{"run", fp8}, Words{"run", fp8, "--isolate"},
                               Words{"stress", fp8, "--iterations", "4"}, Words{"sweep", "workspace", fp8}}) {
    expect_exit({}, command, 0);
    expect_exit({.compute_capability = 80}, command, 3);
  }
}

TEST_F(ExitCode, BadMemoryIsAFaultInEveryCommand) {
  for (const Words& command : testing_commands) {
    expect_exit({.ecc_uncorrected = 2}, command, 1);
    expect_exit({.repair_failed = true}, command, 1);
  }
}

TEST_F(ExitCode, SoAreErrorsThatComeDuringTheWork) {
  expect_exit({.ecc_uncorrected = 2, .ecc_from_reading = 2}, {"run", gemm, "--no-measure"}, 1);
  expect_exit({.ecc_uncorrected = 2, .ecc_from_reading = 2}, {"sweep", "batch", gemm, "--free", "4KiB"}, 1);
}

TEST_F(ExitCode, ADeadDriverIsAFaultInEveryCommand) {
  for (const Words& command : testing_commands) expect_exit({.plants = {{.call = "cuInit"}}}, command, 1);
  expect_exit({.plants = {{.call = "cuInit"}}}, {"sweep", "batch", gemm}, 1);
}

TEST_F(ExitCode, AHangIsAFaultInEverySweep) {
  const FakeSettings hangs{.plants = {{Fault::hang, "gemm"}}};
  expect_exit(hangs, {"sweep", "batch", gemm, "--free", "4KiB", "--timeout", "3s"}, 1);
  expect_exit(hangs,
              {"sweep", "workspace", gemm, "--blas-api", "classic", "--math", "fma", "--timeout", "3s"}, 1);
  const FakeSettings when_starved{
      .plants = {{.fault = Fault::hang, .call = "gemm", .nth = 2, .across_processes = true}}};
  expect_exit(when_starved, {"sweep", "memory", gemm, "--at", "1GiB", "--timeout", "3s"}, 1);
}

TEST_F(ExitCode, OneOperationThatWasNotVerifiedIsNoPass) {
  const FakeSettings no_graph_api{.cudnn = "7.6.5"};
  expect_exit(no_graph_api, {"run", both}, 3);
  expect_exit(no_graph_api, {"stress", both, "--iterations", "20"}, 3);
  expect_exit(no_graph_api, {"sweep", "workspace", both, "--api", "graph"}, 3);
  expect_exit(no_graph_api, {"sweep", "memory", both, "--at", "1GiB"}, 3);
  EXPECT_EQ(FakeStack().gpurepro({"check", both, "--stack", FakeStack(no_graph_api).folder()}).exit_code, 3);
  expect_exit({}, {"stress", both, "--iterations", "1"}, 3);
}

TEST_F(ExitCode, NorIsAnInconclusiveResult) {
  const FakeSettings unclear{.plants = {{.fault = Fault::larger_error, .when = "m==16", .amount = 0.01}}};
  expect_exit(unclear, {"run", gemm, both, "--no-measure"}, 3);
  expect_exit(unclear, {"stress", gemm, both, "--iterations", "30"}, 3);
}

TEST_F(ExitCode, AStressRunReachesEveryOperationHoweverShortItsDuration) {
  expect_exit({}, {"stress", both, "--duration", "1ms"}, 0);
}

TEST_F(ExitCode, ASavedCaptureIsWellOnlyIfItRecordedAProgramThatDidNotFail) {
  const auto reopened = [&](const Json& changes) {
    Json result = Json::parse(read_text_file(source_folder() / "tests/released/1/capture.json", 1 << 20));
    result.update(changes);
    return gpurepro({"report", folder.write("saved.json", result.dump())}).exit_code;
  };
  EXPECT_EQ(reopened({{"exit_status", 0}, {"died", false}}), 0);
  EXPECT_EQ(reopened({{"exit_status", 143}, {"died", false}, {"stopped", true}}), 0);
  EXPECT_EQ(reopened({{"exit_status", 130}, {"died", false}, {"stopped", false}}), 3);
  EXPECT_EQ(reopened({{"exit_status", 0}, {"died", false}, {"write_error", "the disk is full"}}), 3);
  EXPECT_EQ(reopened({{"exit_status", 0}, {"died", false}, {"scenarios", Json::array()}}), 3);
  const Finished died = gpurepro({"capture", "--out", folder / "calls", "--json", "--", "false"});
  EXPECT_EQ(gpurepro({"report", folder.write("saved.json", died.out)}).exit_code, 1);
}

TEST_F(ExitCode, AnInterruptedTriageIsNotWellWhenItIsReopened) {
  const std::string log = source_folder() / "tests/logs/samples/pytorch-matmul.log";
  expect_exit({}, {"triage", log, "--no-replay"}, 0);
  const FakeStack hanging({.record_calls = true, .plants = {{Fault::hang}}});
  Process process({executable(), "triage", log, "--save", folder / "cut.json"}, hanging.variables());
  for (int waited = 0; waited < 3000 && hanging.calls().empty(); ++waited)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  kill(process.pid(), SIGINT);
  EXPECT_EQ(process.wait().exit_code, 130);
  const Finished again = gpurepro({"report", folder / "cut.json"});
  EXPECT_EQ(again.exit_code, 3) << again;
  EXPECT_THAT(again.out, HasSubstr("The replay was cut short."));
}

TEST_F(ExitCode, AFleetExitsAsItsWorstResult) {
  const auto save = [&](const std::string& name, const FakeSettings& settings, Words command) {
    command.emplace_back("--json");
    Json result = FakeStack(settings).gpurepro(command).json();
    if (result.contains("host")) result["host"] = name;
    folder.write("fleet/" + name + ".json", result.dump());
    return gpurepro({"report", folder / "fleet"});
  };
  EXPECT_EQ(save("a", {.gpus = 0}, {"doctor"}).exit_code, 3);
  EXPECT_EQ(save("b", {}, {"doctor"}).exit_code, 3);

  const Finished hot = save(
      "a", {.gpus = 2, .troubled_device = 1, .repair_pending = true, .throttle_reasons = 0x40}, {"doctor"});
  EXPECT_EQ(hot.exit_code, 0);
  EXPECT_THAT(hot.out, StartsWith("2 nodes: 2 passed; warnings about a GPU 1"));
  EXPECT_THAT(hot.out,
              ::testing::AllOf(HasSubstr("a GPU 1: Faulty memory waits"), HasSubstr("a GPU 1: The clocks")));

  save("c", {.gpus = 2}, {"doctor"});
  EXPECT_THAT(save("b", {}, {"doctor"}).out, StartsWith("3 nodes: 2 passed, 1 not fully tested"));
  EXPECT_EQ(save("b", {}, {"doctor", "--expect-gpus", "1"}).exit_code, 0);

  EXPECT_EQ(
      save("d", {.plants = {{Fault::wrong_element}}}, {"sweep", "batch", gemm, "--free", "4KiB"}).exit_code,
      1);
}

}  // namespace
}  // namespace gpurepro::testing
