// What each command says of known defects.
#include <gmock/gmock.h>

#include <fstream>

#include "support/fake_stack.h"
#include "text/json.h"

namespace gpurepro::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

std::vector<std::string> defect_ids(const Json& defects, std::string_view fit) {
  std::vector<std::string> ids;
  for (const Json& defect : defects) {
    if (defect["fit"] == fit) ids.push_back(defect["id"]);
  }
  return ids;
}

constexpr std::string_view row_with_bias =
    "schema = 1\n[[op]]\nkind = 'gemm'\nm = 1\nn = 32\nk = 32\nbias = true\n";

TEST(DefectsInCommands, DoctorNamesTheExposureAndStaysSound) {
  const FakeStack fake({.cublas = "12.8.4"});
  const Finished run = fake.gpurepro({"doctor", "--json", "--stack", fake.folder()});
  EXPECT_EQ(run.exit_code, 0) << run;
  EXPECT_THAT(defect_ids(run.json()["defects"], "exposed"), Contains("cublas-uneven-split"));
  EXPECT_THAT(run.out, Not(HasSubstr("cublas-tensor-memory")));
}

TEST(DefectsInCommands, DoctorNeedsNoGpuForADescribedCard) {
  const FakeStack fake({.cublas = "12.8.4", .gpus = 0});
  const auto defects_with = [&](Words more) {
    more.insert(more.begin(), {"doctor", "--json", "--stack", fake.folder()});
    const Finished run = fake.gpurepro(more);
    EXPECT_EQ(run.exit_code, 3) << run;
    return run.json()["defects"];
  };
  EXPECT_THAT(defect_ids(defects_with({}), "on_some_cards"), Contains("cublas-uneven-split"));
  EXPECT_THAT(defect_ids(defects_with({"--card", "h200"}), "exposed"), Contains("cublas-uneven-split"));
  EXPECT_THAT(json_text(defects_with({"--card", "a100"})), Not(HasSubstr("cublas-uneven-split")));
}

TEST(DefectsInCommands, RunNamesTheDefectOnlyInAReleaseThatHasIt) {
  const Plant wrong{.fault = Fault::wrong_element, .call = "gemm"};
  const FakeStack affected({.cublas = "12.6.4", .plants = {wrong}});
  const Json result =
      affected.gpurepro({"run", "-", "--isolate", "--json"}, row_with_bias).json()["scenarios"][0];
  EXPECT_THAT(defect_ids(result["ops"][0]["defects"], "likely"), Contains("cublas-vector-bias"));
  EXPECT_THAT(affected.gpurepro({"run", "-"}, row_with_bias).out, HasSubstr("nvidia-cublas-cu12==12.8.4.*"));
  const FakeStack mended({.cublas = "12.8.4", .plants = {wrong}});
  EXPECT_THAT(mended.gpurepro({"run", "-"}, row_with_bias).out, Not(HasSubstr("cublas-vector-bias")));
}

TEST(DefectsInCommands, CompareLeadsWithWhatTheWorkloadMeets) {
  const FakeStack before({.cublas = "12.6.4"});
  const FakeStack after({.cublas = "13.6.0"});
  for (const Words& more : {Words{}, Words{"--card", "h200"}}) {
    Words arguments = {"compare", "-", "--json", "--stack", before.folder(), "--stack", after.folder()};
    arguments.insert(arguments.end(), more.begin(), more.end());
    const Finished run = before.gpurepro(arguments, row_with_bias);
    EXPECT_EQ(run.exit_code, more.empty() ? 0 : 3) << run;
    const Json changes = run.json()["defects"];
    ASSERT_GT(changes.size(), 2) << run;
    EXPECT_EQ(changes[0]["defect"]["id"], "cublas-vector-declined");
    EXPECT_EQ(changes[0]["entered"], true);
    EXPECT_EQ(changes[1]["defect"]["id"], "cublas-vector-bias");
    EXPECT_EQ(changes[1]["entered"], false);
    EXPECT_EQ(changes[1]["meets"].size(), 1);
    EXPECT_EQ(changes.back()["meets"], Json::array());
  }
}

TEST(DefectsInCommands, TriageWritesTheErrataFileForTheOneEngineAtFault) {
  const ScratchFolder scratch;
  const std::string out = scratch.path() / "out";
  const std::string log =
      "PyTorch version: 2.5.1\nreturn F.conv2d(input, weight)\nRuntimeError: cuDNN error: "
      "CUDNN_STATUS_EXECUTION_FAILED\n"
      "data = torch.randn([2, 8, 9, 9], dtype=torch.float, device='cuda', requires_grad=True)\n"
      "net = torch.nn.Conv2d(8, 8, kernel_size=[3, 3], padding=[1, 1], stride=[1, 1], dilation=[1, 1], "
      "groups=1)\n";
  const auto triage_with = [&](std::string algorithm) {
    const FakeStack fake(
        {.plants = {{.fault = Fault::status, .call = "conv_*", .algorithm = std::move(algorithm)}}});
    return fake.gpurepro({"triage", "-", "--json", "--stack", fake.folder(), "--out", out}, log);
  };
  const Finished run = triage_with("1");
  EXPECT_THAT(run.json()["verdict"]["next_steps"][0].get<std::string>(), HasSubstr("CUDNN_ERRATA_JSON_FILE="))
      << run;
  const Json rules = Json::parse(std::ifstream(out + "/errata.json"))["rules"];
  ASSERT_EQ(rules.size(), 3);
  EXPECT_EQ(rules[1]["engine"], 23) << "PyTorch drops its own bans once it has a file";
  EXPECT_EQ(rules[0]["operation"], "ConvFwd");
  EXPECT_EQ(rules[0]["engine"], 1);

  // With no sound engine a ban would leave nothing, and the earlier file is out of date.
  EXPECT_THAT(triage_with("").out, Not(HasSubstr("ERRATA")));
  EXPECT_FALSE(std::filesystem::exists(out + "/errata.json"));
}

TEST(DefectsInCommands, ARefusalIsAFaultOnlyWhereItIsTheDefectsSymptom) {
  const FakeStack declining({.plants = {{.fault = Fault::algorithm_gone}}});
  const Finished mended = declining.gpurepro({"run", "cudnn-fused-dilated-gradient"});
  EXPECT_EQ(mended.exit_code, 3) << mended;
  EXPECT_THAT(mended.out, HasSubstr("declines the call"));
  EXPECT_THAT(declining.gpurepro({"run", "cudnn-fused-dilated-gradient", "--isolate"}).out,
              HasSubstr("Verdict: undecided"));
  EXPECT_EQ(declining.gpurepro({"run", "cudnn-strided-gradient-batch"}).exit_code, 1);
}

TEST(DefectsInCommands, ANamedAlgorithmThatOnlyTheCallTurnsDownIsUntestedUnlessAHeuristicOffersIt) {
  const auto exit_code = [](const std::string& number, const std::string& settings) {
    return FakeStack({.plants = {{.call = "gemm", .algorithm = number, .status = "INVALID_VALUE"}}})
        .gpurepro(
            {"run", "-", "--no-measure", "--algorithm", "algo" + number + settings},
            "schema = 1\n[[op]]\nkind = 'gemm'\ndtype = 'bf16'\nm = 16\nn = 16\nk = 64\nblas_api = 'lt'\n")
        .exit_code;
  };
  EXPECT_EQ(exit_code("66", "{tile=20,stages=35}"), 3);
  EXPECT_EQ(exit_code("21", "{tile=20}"), 1);
}

TEST(DefectsInCommands, TheMpsDefectPassesOnlyAsAClientOfMps) {
  const Words command = {"run", "cublas-mps-share", "--no-measure", "--algorithm", "default"};
  const Finished alone = FakeStack({.multiprocessors = 132}).gpurepro(command);
  EXPECT_EQ(alone.exit_code, 3) << alone;
  EXPECT_THAT(
      FakeStack({.multiprocessors = 132}).gpurepro({"stress", "cublas-mps-share", "--iterations", "4"}).out,
      HasSubstr("no MPS server"));
  EXPECT_EQ(FakeStack({.mps = true, .multiprocessors = 132}).gpurepro(command).exit_code, 0);
}

TEST(DefectsInCommands, ListShowsTheDefectsOrTheSuiteAndEveryScenarioPassesCheck) {
  const FakeStack fake({.cublas = "13.3.0"});
  EXPECT_THAT(fake.gpurepro({"list", "defects"}).out, HasSubstr("gpurepro run cublas-hopper-division"));
  const Json defects = fake.gpurepro({"list", "defects", "--json"}).json()["defects"];
  const auto with_scenario =
      std::ranges::count_if(defects, [](const Json& one) { return !one["scenario"].is_null(); });
  EXPECT_EQ(std::ssize(fake.gpurepro({"list", "defects", "--scenarios", "--json"}).json()["scenarios"]),
            with_scenario);
  const Finished checked = fake.gpurepro({"check", "defects", "--stack", fake.folder()});
  EXPECT_EQ(checked.exit_code, 0) << checked;
}

}  // namespace
}  // namespace gpurepro::testing
