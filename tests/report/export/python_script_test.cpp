// Runs exported scripts on the CPU builds that scripts/install-frameworks leaves in the cache.
#include "report/export/python_script.h"

#include <gmock/gmock.h>

#include "ops/convolution/problem.h"
#include "ops/gemm/problem.h"
#include "scenario/catalog.h"
#include "support/paths.h"
#include "support/process.h"
#include "support/real_stacks.h"
#include "text/bad_input.h"
#include "text/quantities.h"

namespace gpurepro::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

// An import costs seconds, so one process runs the script three ways: as it is, with one wrong value
// in each result, and with a wrong shape.
constexpr std::string_view three_runs = R"(
import os, sys
script = sys.stdin.read()
sys.argv[1:] = ["--device", "cpu"]
os._exit = lambda code: print("exit", code) or sys.exit()
for damage in ("", "results[name].flat[-1] += 3", "results[name] = results[name][1:]"):
    try:
        exec(script.replace("verify(name, results", (damage and damage + "; ") + "verify(name, results"), {})
    except SystemExit:
        pass
)";

class PythonScript : public ::testing::TestWithParam<Framework> {};

TEST_P(PythonScript, ChecksTheShapesAndValuesOfEveryKindOfOperation) {
  const std::filesystem::path prefix = cache_folder() / name_of(GetParam());
  if (!std::filesystem::exists(prefix / "version"))
    GTEST_SKIP() << "not installed; run scripts/install-frameworks";
  Scenario scenario;
  for (const auto& kind : std::filesystem::directory_iterator(source_folder() / "tests/ops")) {
    const bool needs_cudnn_graph = kind.path().filename() == "graph" || kind.path().filename() == "attention";
    if (!kind.is_directory() || (needs_cudnn_graph && GetParam() == Framework::tensorflow)) continue;
    const std::vector<Op> cases = load_scenarios({kind.path() / "export.toml"}).at(0).ops;
    scenario.ops.insert(scenario.ops.end(), cases.begin(), cases.end());
  }
  scenario.name = "\"\"\"\nraise SystemExit(7)";
  scenario.ops[0].name = "\rraise SystemExit(7) \\";
  scenario.memory = {.workspace_limit = GiB,
                     .scratch_available = GiB,
                     .free = GiB,
                     .free_before_handles = GiB,
                     .holes = {GiB}};
  const Finished run = Process({prefix / "bin/python", "-c", std::string(three_runs)},
                               {{"OMP_NUM_THREADS", "1"}}, python_script(scenario, GetParam()))
                           .wait();
  EXPECT_THAT(run.out, HasSubstr("\nPASS\nexit 0\n")) << run;
  EXPECT_THAT(run.out, Not(HasSubstr("not tested")));
  EXPECT_THAT(run.out, ContainsRegex("FAULT: WrongResult: [a-z]+\\[[0-9, ]+\\] is "));
  EXPECT_THAT(run.out, ContainsRegex(" has the shape [(0-9, )]+, not [(0-9, )]+\nexit 1\n$"));
}

TEST(PytorchScript, SaysThatItCannotApplyAWorkspaceLimit) {
  Scenario scenario{.ops = {{.problem = Gemm{.m = 2, .n = 2, .k = 2}}}};
  EXPECT_THAT(python_script(scenario, Framework::pytorch), Not(HasSubstr("NOT applied")));
  scenario.memory.workspace_limit = MiB;
  EXPECT_THAT(python_script(scenario, Framework::pytorch), HasSubstr("workspace limit is NOT applied"));
}

TEST(TensorflowScript, AGradientThatTheCpuBuildLacksIsNoFault) {
  const std::filesystem::path prefix = cache_folder() / "tensorflow";
  if (!std::filesystem::exists(prefix / "version"))
    GTEST_SKIP() << "not installed; run scripts/install-frameworks";
  const Convolution dilated{.pass = Convolution::Pass::backward_data,
                            .in_channels = 2,
                            .out_channels = 2,
                            .size = {6, 6},
                            .filter = {3, 3},
                            .dilation = {2, 2}};
  const std::string script = python_script({.ops = {{.problem = dilated}}}, Framework::tensorflow);
  const Finished run = Process({prefix / "bin/python", "-", "--device", "cpu"}, {}, script).wait();
  // Its oneDNN kernels, which only some processors get, do have it.
  EXPECT_THAT(run.exit_code, ::testing::AnyOf(0, 3)) << run;
}

TEST_P(PythonScript, SaysThatItTestedNothingWhereTheFrameworkIsMissing) {
  const std::string script = python_script(load_scenarios({"gan-backward-filter"}).at(0), GetParam());
  const Finished run = Process({"python3", "-I", "-S", "-"}, {}, script).wait();
  EXPECT_EQ(run.exit_code, 3) << run;
  EXPECT_THAT(run.out, HasSubstr("NOT TESTED: this Python has no "));
}

TEST_P(PythonScript, RefusesSizesThatHaveNoResult) {
  const Scenario scenario{.ops = {{.problem = Gemm{.m = 0, .n = 1, .k = 1}, .as_logged = true}}};
  EXPECT_THROW(python_script(scenario, GetParam()), BadInput);
}

INSTANTIATE_TEST_SUITE_P(, PythonScript, ::testing::Values(Framework::pytorch, Framework::tensorflow),
                         [](const auto& test) { return std::string(name_of(test.param)); });

}  // namespace
}  // namespace gpurepro::testing
