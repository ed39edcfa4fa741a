#include <gmock/gmock.h>
#include <pugixml.hpp>

#include "support/fake_stack.h"
#include "support/paths.h"

namespace gpurepro::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr std::array result_file_flags = {"--html", "--markdown", "--junit", "--save"};

class EveryResult : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    folder.write("gemm.toml", "schema = 1\nop = [{kind = 'gemm', m = 4, n = 4, k = 4}]");
    std::filesystem::copy(source_folder() / "examples/tensorflow-scratch.log", folder / "job.log");
  }

  Finished run_line(const std::string& line, const Variables& variables) const {
    return Process({"sh", "-c", "cd \"$0\" && \"$1\" " + line, folder.path(), executable()}, variables)
        .wait();
  }

  // FLAGS in the command line stands for `flags`.
  Finished run_with(const std::string& flags, const Variables& variables) const {
    std::string line = GetParam();
    return run_line(line.replace(line.find("FLAGS"), 5, flags), variables);
  }

  ScratchFolder folder;
};

TEST_P(EveryResult, ComesInEachFormAndTheyAgreeOnASoundAFaultyAndAnAbsentGpu) {
  const FakeStack sound;
  const FakeStack faulty({.plants = {{.fault = Fault::wrong_element}}});
  for (const Variables& machine :
       {sound.variables(), faulty.variables(), Variables{{"CUDA_VISIBLE_DEVICES", ""}}}) {
    run_line("run gemm.toml --no-measure --save node.json", machine);
    // From the second round on, the files are there and must be known as ours.
    const Finished run =
        run_with("--json --html r.html --markdown r.md --junit r.xml --save r.json", machine);
    ASSERT_THAT(run.exit_code, ::testing::AnyOf(0, 1, 3)) << run;
    EXPECT_EQ(folder.read("r.json"), run.out);
    EXPECT_THAT(folder.read("r.html"), StartsWith("<!DOCTYPE html>"));
    EXPECT_THAT(folder.read("r.md"), StartsWith("## "));
    // `capture` exits as its program does, but a result with no call in it is not well.
    EXPECT_EQ(run_line("report r.json", machine).exit_code,
              contains(GetParam(), "capture") ? 3 : run.exit_code);

    pugi::xml_document junit;
    ASSERT_TRUE(junit.load_string(folder.read("r.xml").c_str()));
    // These two exit 0 for a job that crashed, and for one that made no call.
    const bool is_well =
        run.exit_code == 0 && !contains(GetParam(), "triage") && !contains(GetParam(), "capture");
    EXPECT_GT(junit.child("testsuites").attribute("tests").as_int(), 0);
    EXPECT_EQ(junit.child("testsuites").attribute("failures").as_int() == 0, is_well) << run;
  }
}

TEST_P(EveryResult, IsNotBegunIfItWouldReplaceAnothersFile) {
  const std::string mine = "## notes\n\nmine\n";
  folder.write("mine", mine);
  for (const std::string flag : result_file_flags) {
    const Finished run = run_with(flag + " mine", {});
    EXPECT_EQ(run.exit_code, 2) << run;
    EXPECT_THAT(run.err, HasSubstr("mine: exists"));
    EXPECT_EQ(run.out, "");
  }
  EXPECT_EQ(folder.read("mine"), mine);
}

INSTANTIATE_TEST_SUITE_P(
    ResultFlags, EveryResult,
    ::testing::Values("triage job.log --no-replay FLAGS", "import job.log FLAGS", "check gemm.toml FLAGS",
                      "run gemm.toml --no-measure FLAGS", "doctor FLAGS",
                      "sweep workspace gemm.toml --blas-api classic FLAGS",
                      "sweep memory gemm.toml --at 1GiB FLAGS", "sweep batch gemm.toml --free 1KiB FLAGS",
                      "capture FLAGS -o captured$$ -- true", "compare node.json node.json FLAGS",
                      "stress gemm.toml --iterations 1 FLAGS", "minimize gemm.toml FLAGS",
                      "report node.json FLAGS", "report node.json --expect-nodes 1 FLAGS"),
    [](const auto& line) { return std::to_string(line.index); });

TEST(TriageFiles, HoldNoNameFromTheLog) {
  const ScratchFolder folder;
  const std::string log = folder.write(
      "job.log",
      "RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED at /home/alice/secret/train.py \x01\xFF\n");
  for (const std::string flag : result_file_flags) {
    const Finished run = gpurepro({"triage", log, "--no-replay", flag, folder / flag});
    EXPECT_EQ(run.exit_code, 0) << run;
    EXPECT_THAT(folder.read(flag), ::testing::AllOf(HasSubstr("EXECUTION_FAILED"), Not(HasSubstr("alice")),
                                                    Not(HasSubstr("\xFF"))));
  }
}

}  // namespace
}  // namespace gpurepro::testing
