#include <gmock/gmock.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "support/fake_stack.h"
#include "support/paths.h"

namespace gpurepro::testing {
namespace {

using ::testing::HasSubstr;

constexpr std::string_view three_gemms = R"(schema = 1
[[op]]
kind = "gemm"
n = 8
k = 5
columns = ["m"]
rows = [[1], [2], [3]]
)";

std::string allocating(std::string_view bytes, std::string_view memory) {
  return fmt::format("schema = 1\n[[op]]\nkind = \"allocate\"\nbytes = \"{}\"\n[memory]\n{}\n", bytes,
                     memory);
}

// Polls, since nothing else tells a test how far another process has come.
bool eventually(const std::function<bool()>& holds) {
  for (int i = 0; i < 6000 && !holds(); ++i) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return holds();
}

// Processes that have the fake stack's folder in their environment, and have not ended.
int64_t processes_using(const FakeStack& fake) {
  int64_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::ifstream file(entry.path() / "environ");
    for (std::string variable; std::getline(file, variable, '\0');) {
      count += variable.starts_with("LD_LIBRARY_PATH=") && contains(variable, fake.driver_folder()) ? 1 : 0;
    }
  }
  return count;
}

const FakeSettings hangs_on_the_third{
    .record_calls = true, .plants = {{.fault = Fault::hang, .call = "gemm", .when = "m==3", .times = 1}}};

TEST(Run, WithNoGpuItCouldNotTest) {
  const Finished run = gpurepro({"run", "smoke"});
  EXPECT_EQ(run.exit_code, 3) << run;
  EXPECT_THAT(run.out, HasSubstr("Not tested"));
}

TEST(Run, ItsJsonRecordsTheMachineAndEachVerifiedAttempt) {
  const FakeStack fake;
  const Finished run = fake.gpurepro({"run", "-", "--json"}, three_gemms);
  ASSERT_EQ(run.exit_code, 0) << run;
  const Json json = run.json();
  EXPECT_EQ(json["environment"]["gpu"]["name"], "NVIDIA H200");
  EXPECT_EQ(json["environment"]["cublas"]["version"], "13.1.0");
  EXPECT_THAT(json["environment"]["mapped"].dump(), HasSubstr("libcublas"));
  const Json attempt = json["scenarios"][0]["ops"][2]["attempts"][0];
  EXPECT_EQ(attempt["check"]["exact"], true);
  EXPECT_EQ(attempt["check"]["compared"], 24);
  EXPECT_GT(attempt["timing"]["median_us"], 0);
  EXPECT_LT(attempt["precision"]["relative_error"], 1e-6);
}

TEST(Run, FewerGpusThanExpectedIsAFault) {
  EXPECT_EQ(FakeStack().gpurepro({"run", "-", "--expect-gpus", "2"}, three_gemms).exit_code, 1);
  EXPECT_EQ(FakeStack({.gpus = 2})
                .gpurepro({"run", "-", "--expect-gpus", "2", "--device", "1"}, three_gemms)
                .exit_code,
            0);
}

TEST(Run, EveryGpuIsTestedUnlessOneIsNamed) {
  const FakeStack fake({.gpus = 3, .plants = {{.fault = Fault::wrong_element, .device = 2}}});
  const Finished all = fake.gpurepro({"run", "-"}, three_gemms);
  EXPECT_EQ(all.exit_code, 1);
  EXPECT_THAT(
      all.out,
      ::testing::StartsWith(
          "Fault: 1 of 1 scenario failed on GPU 2 of 3\n  stdin: wrong_result in gemm f32 [1,5] x [5,8].\n"
          "  GPUs 0, 1: 3 operations verified."));
  const Json json = fake.gpurepro({"run", "-", "--json"}, three_gemms).json();
  EXPECT_THAT(json["scenarios"][0]["ops"][0]["command"].dump(), HasSubstr("--device 0"));
  EXPECT_EQ(json["other_gpus"].at(1)["scenarios"][0]["outcome"], "wrong_result");
  const Finished one = fake.gpurepro({"run", "-", "--device", "1"}, three_gemms);
  EXPECT_EQ(one.exit_code, 0);
  EXPECT_THAT(one.out, ::testing::StartsWith("OK: 3 operations verified on GPU 1 of 3"));
}

TEST(Run, ABusyGpuKeepsItsMemoryAndWhatNeedsThatIsNotTested) {
  const FakeStack fake({.gpus = 2, .troubled_device = 1, .other_job_bytes = 8 * GiB});
  EXPECT_EQ(fake.gpurepro({"run", "-"}, three_gemms).exit_code, 0);
  const Finished limited = fake.gpurepro({"run", "-", "--free", "1GiB"}, three_gemms);
  EXPECT_EQ(limited.exit_code, 3);
  EXPECT_THAT(limited.out,
              ::testing::StartsWith("Not fully tested: 0 operations verified, 3 skipped on GPU 1 of 2"));
}

TEST(Run, AWorkspaceDoesNotTakeMostOfWhatAnotherJobLeaves) {
  const FakeStack fake({.memory_bytes = 2 * GiB,
                        .other_job_bytes = GiB + (900 * MiB),
                        .plants = {{.fault = Fault::workspace_grown, .algorithm = "gemm", .amount = 2000}}});
  const Finished run =
      fake.gpurepro({"run", "-", "--no-measure"},
                    "schema = 1\nop = [{kind = 'conv_forward', in_channels = 16, "
                    "out_channels = 2, size = [10, 10], filter = 3, padding = 1, batch = 1}]");
  EXPECT_EQ(run.exit_code, 3) << run;
  EXPECT_THAT(run.out, HasSubstr("skipped: process"));
}

TEST(Run, AnInterruptedRunOfSeveralGpusResumesOnEach) {
  const FakeStack fake({.gpus = 2, .record_calls = true});
  const ScratchFolder folder;
  const std::string scenario = folder.write("three.toml", three_gemms);
  Json cut = fake.gpurepro({"run", scenario, "--json", "--no-measure"}).json();
  cut["complete"] = false;
  cut["other_gpus"][0]["scenarios"][0]["ops"].erase(2);
  const std::string file = folder.write("run.json", cut.dump());
  EXPECT_THAT(fake.gpurepro({"run", scenario, "--no-measure", "--save", file, "--launches", "5"}).err,
              HasSubstr("fewer launches"));
  const size_t calls = fake.calls().size();
  EXPECT_EQ(fake.gpurepro({"run", scenario, "--no-measure", "--save", file}).exit_code, 0);
  EXPECT_EQ(fake.calls().size(), calls + 2);  // a handle and the missing call
}

TEST(Run, ADeviceThatDoesNotExistIsBadUsage) {
  const Finished run = FakeStack().gpurepro({"run", "-", "--device", "4"}, three_gemms);
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.err, HasSubstr("has 1 GPU"));
}

TEST(Run, AnExpectedFailureExitsZeroAndAnUnmetExpectationOne) {
  const FakeStack fake;
  const std::string expect = "[expect]\noutcome = \"out_of_memory\"";
  EXPECT_EQ(fake.gpurepro({"run", "-"}, allocating("64 MiB", "free = \"32 MiB\"\n" + expect)).exit_code, 0);
  EXPECT_EQ(fake.gpurepro({"run", "-"}, allocating("16 MiB", "free = \"32 MiB\"\n" + expect)).exit_code, 1);
  EXPECT_EQ(fake.gpurepro({"run", "-"}, allocating("64 MiB", "free = \"32 MiB\"")).exit_code, 1);
}

TEST(Run, APoolRefusesWhatFitsNoHoleAlthoughEnoughIsFree) {
  const FakeStack fake;
  const Finished refused = fake.gpurepro({"run", "-"}, allocating("5 MiB", R"(holes = ["4 MiB", "3 MiB"])"));
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.out, HasSubstr("fit no hole"));
  EXPECT_EQ(fake.gpurepro({"run", "-"}, allocating("4 MiB", R"(holes = ["4 MiB", "3 MiB"])")).exit_code, 0);
}

TEST(Run, AWriteBeyondTheRedZoneShowsOnlyAgainstAnUnmappedPage) {
  const FakeStack fake({.plants = {{.fault = Fault::write_past_output, .call = "gemm", .amount = 100'000}}});
  const Finished fenced = fake.gpurepro({"run", "-", "--op", "0", "--guard", "unmapped_page"}, three_gemms);
  EXPECT_EQ(fenced.exit_code, 1) << fenced;
  EXPECT_THAT(fenced.out, HasSubstr("CUDA_ERROR_ILLEGAL_ADDRESS"));
  EXPECT_EQ(FakeStack().gpurepro({"run", "-", "--guard", "unmapped_page"}, three_gemms).exit_code, 0);
}

TEST(Run, AnAlgorithmThatDoesNotExistVerifiesNothingAndNamesThoseThatDo) {
  const Finished run = FakeStack().gpurepro({"run", "gan-backward-filter", "--algorithm", "implicit_gemm"});
  EXPECT_EQ(run.exit_code, 3) << run;
  EXPECT_THAT(run.out, HasSubstr("winograd_nonfused"));
}

TEST(Run, ADeadlineCostsOneWorkerAndKeepsTheOtherResults) {
  const FakeStack fake(hangs_on_the_third);
  const Finished run = fake.gpurepro({"run", "-", "--json", "--timeout", "3s"}, three_gemms);
  const Json ops = run.json()["scenarios"][0]["ops"];
  EXPECT_EQ(ops[1]["outcome"], "pass");
  EXPECT_EQ(ops[2]["outcome"], "timeout");
  EXPECT_THAT(ops[2]["failure"]["call"].get<std::string>(), HasSubstr("cublasSgemm"));
  EXPECT_EQ(processes_using(fake), 0);
}

TEST(Run, CtrlCLeavesNoWorkerKeepsTheResultsSoFarAndResumes) {
  const FakeStack fake(hangs_on_the_third);
  const ScratchFolder folder;
  const Words command = {executable().string(),
                         "run",
                         folder.write("three.toml", three_gemms),
                         "--json",
                         "--no-measure",
                         "--save",
                         folder / "run.json"};
  Process process(command, fake.variables());
  ASSERT_TRUE(eventually([&] { return fake.calls().size() == 4; }));  // the handle and three calls
  kill(process.pid(), SIGINT);
  const Finished stopped = process.wait();
  EXPECT_EQ(stopped.exit_code, 130) << stopped;
  EXPECT_EQ(stopped.json()["complete"], false);
  EXPECT_EQ(stopped.json()["scenarios"][0]["ops"].size(), 2);
  EXPECT_EQ(processes_using(fake), 0);

  const Finished resumed = Process(command, fake.variables()).wait();
  EXPECT_EQ(resumed.exit_code, 0) << resumed;
  EXPECT_EQ(Json::parse(folder.read("run.json"))["scenarios"][0]["ops"].size(), 3);
  EXPECT_EQ(fake.calls().size(), 6);
}

TEST(Run, AHungWorkerDiesWithAControllerThatIsKilled) {
  const FakeStack fake(hangs_on_the_third);
  Process process({executable().string(), "run", "-", "--no-measure"}, fake.variables(), three_gemms);
  ASSERT_TRUE(eventually([&] { return fake.calls().size() == 4; }));
  ASSERT_EQ(processes_using(fake), 2);
  kill(process.pid(), SIGKILL);
  process.wait();
  EXPECT_TRUE(eventually([&] { return processes_using(fake) == 0; }));
}

TEST(Run, SavingRefusesToReplaceAFileThatIsNoResult) {
  const ScratchFolder folder;
  const Finished run =
      FakeStack().gpurepro({"run", "-", "--save", folder.write("notes.json", "my notes")}, three_gemms);
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_EQ(folder.read("notes.json"), "my notes");
}

TEST(Check, ValidatesWithoutAGpuOrALibrary) {
  const Finished run = gpurepro({"check", "crashes", "suites"});
  EXPECT_EQ(run.exit_code, 0) << run;
  EXPECT_THAT(run.out, HasSubstr("deepbench: 442 operations"));
  EXPECT_THAT(run.out, ::testing::AllOf(HasSubstr("op 9: "), HasSubstr("and 432 more")));
}

TEST(Check, MissingEmptyAndBinaryFilesAreBadInputByName) {
  const ScratchFolder folder;
  for (const std::string& file : {folder / "missing.toml", folder.write("empty.toml", ""),
                                  folder.write("binary.toml", std::string("\x7F"
                                                                          "ELF\0\0\0\0\1",
                                                                          9))}) {
    const Finished run = gpurepro({"check", file});
    EXPECT_EQ(run.exit_code, 2);
    EXPECT_THAT(run.err, HasSubstr(file));
  }
}

TEST(List, PrintsABuiltInScenarioThatChecks) {
  EXPECT_THAT(gpurepro({"list"}).out, HasSubstr("gan-backward-filter"));
  EXPECT_EQ(gpurepro({"check", "-"}, {}, gpurepro({"list", "gan-backward-filter"}).out).exit_code, 0);
}

TEST(List, TheReadmesLayerPassesOnAHealthyGpuOnceItsSizesAreEdited) {
  const std::string readme =
      Process({"grep", "a layer and a memory budget", source_folder() / "README.md"}).wait().out;
  const auto parts = split(readme, '`');
  ASSERT_EQ(parts.size(), 5U);
  const FakeStack fake;
  Variables variables = fake.variables();
  variables["PATH"] = build_folder().string() + ":/usr/bin:/bin";
  const std::string script = fmt::format(
      "{}; sed -i -E 's/^(batch|in_channels|out_channels) = .*/\\1 = 2/' layer.toml; {} --json; gpurepro run "
      "layer.toml >&2",
      parts[1], parts[3]);
  const Finished run = Process({"bash", "-ec", script}, variables).wait();
  ASSERT_EQ(run.exit_code, 0) << run;
  EXPECT_EQ(run.json()["limit_bytes"], 100 * MiB);
}

TEST(List, ACrashsExpectationHoldsForItsOwnSizesAndNotForAnEditedCopy) {
  std::string copy = gpurepro({"list", "fragmented-pool"}).out;
  copy = copy.substr(0, copy.find("[[op]]")) + "[[op]]\nkind = 'gemm'\nm = 2\nn = 2\nk = 2\n" +
         copy.substr(copy.find("[expect]"));
  EXPECT_EQ(FakeStack().gpurepro({"run", "-"}, copy).exit_code, 0);
  copy.replace(copy.find("fragmented-pool"), 10, "my-own");
  EXPECT_EQ(FakeStack().gpurepro({"run", "-"}, copy).exit_code, 1);
}

TEST(Usage, MistakesExitTwoAndSayWhatToDo) {
  EXPECT_THAT(gpurepro({"traige", "x.log"}).err, HasSubstr("did you mean `gpurepro triage`"));
  EXPECT_THAT(gpurepro({"run", "smoke", "--free", "lots"}).err, HasSubstr("--free: \"lots\" is not a size"));
  EXPECT_THAT(gpurepro({"run", "smoke", "--frobnicate"}).err, HasSubstr("gpurepro run --help"));
  EXPECT_THAT(gpurepro({"run", "smoke", "--algorithm", "winogard"}).err,
              HasSubstr("did you mean \"winograd\""));
  EXPECT_THAT(gpurepro({"sweep"}).err, HasSubstr("`gpurepro sweep memory`"));
  EXPECT_EQ(gpurepro({}).exit_code, 2);
  EXPECT_EQ(gpurepro({"run"}).exit_code, 2);
}

}  // namespace
}  // namespace gpurepro::testing
