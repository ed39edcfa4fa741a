// What every kind of operation must do, tried on its folder's examples.toml. An example is written as the
// library's log gives it back; one with `as_logged` has sizes that the library must refuse.
#include <gmock/gmock.h>

#include <utility>

#include "experiments/minimize.h"
#include "ops/kinds.h"
#include "ops/validation.h"
#include "report/export/built_program.h"
#include "scenario/catalog.h"
#include "scenario/scenario_file.h"
#include "support/api_log_text.h"
#include "support/fake_stack.h"
#include "support/paths.h"
#include "support/real_stacks.h"
#include "support/scratch_folder.h"

namespace gpurepro::testing {
namespace {

class Conformance : public ::testing::TestWithParam<std::string> {
 protected:
  static std::vector<Op> examples(bool as_logged) {
    std::vector<Op> ops =
        load_scenarios({source_folder() / "tests/ops" / GetParam() / "examples.toml"}).at(0).ops;
    std::erase_if(ops, [&](const Op& op) { return op.as_logged != as_logged; });
    return ops;
  }

  // The valid ones, with the choice of algorithm left open.
  static std::vector<Op> runnable() {
    std::vector<Op> ops = examples(false);
    for (Op& op : ops) op.call.algorithm.reset();
    return ops;
  }

  static bool calls_a_library() { return examples(false).at(0).library() != CalledLibrary::none; }
};

#define FOLDER_NAME(kind) std::string(#kind),
INSTANTIATE_TEST_SUITE_P(Kind, Conformance, ::testing::ValuesIn(std::vector{GPUREPRO_KINDS(FOLDER_NAME)}),
                         [](const auto& test) { return test.param; });

TEST_P(Conformance, IsValidatedWrittenAndReadBack) {
  const Scenario scenario{.name = "examples", .ops = examples(false)};
  EXPECT_EQ(parse_scenario(scenario_toml(scenario), "again.toml"), scenario);
  for (const Op& op : examples(true)) EXPECT_TRUE(find_invalid(op)) << describe(op);
  for (const Op& op : scenario.ops) {
    EXPECT_EQ(op.problem->family().name, GetParam());
    EXPECT_THAT(op.problem->tensors(op.dtype),
                ::testing::Contains(::testing::Field(&Tensor::role, Tensor::Role::output)));
    for (size_t index = 0; index < Op(op).problem->dimensions().size(); ++index) {
      Op empty = op;
      const Dimension dimension = empty.problem->dimensions()[index];
      *dimension.value = 0;
      EXPECT_TRUE(find_invalid(empty)) << dimension.name << " of " << describe(op);
    }
  }
}

TEST_P(Conformance, PassesOnASoundStackAndOlderLibrariesSkipOnlyWhatTheyLack) {
  for (const auto& [cudnn, cublas] :
       {std::pair{"7.6.5", "10.2.2"}, {"8.0.5", "11.2.1"}, {"8.9.7", "12.1.3"}, {"9.19.0", "13.1.0"}}) {
    const FakeStack fake({.cudnn = cudnn, .cublas = cublas});
    Runner runner(fake.runner_options());
    for (const Op& op : runnable()) {
      const bool is_old = std::string_view(cudnn) < (op.problem->family().graph_api_only ? "9" : "8.1");
      // The fake has only the later cuBLASLt's signatures. The real 10.2 witnesses its own.
      if (*cudnn == '7' && op.interface() == "lt") continue;
      const AttemptResult result = runner.attempt({.op = op});
      EXPECT_TRUE(!result.failure || (is_old && result.outcome() == Outcome::skipped))
          << cudnn << ", " << describe(op) << ": " << describe(result.failure.value_or(Failure{}));
    }
  }
}

TEST_P(Conformance, ShowsAWrongOrUnwrittenElement) {
  if (!calls_a_library()) GTEST_SKIP() << "no library computes it";
  for (const Fault fault : {Fault::wrong_element, Fault::unwritten_output}) {
    const FakeStack fake({.plants = {{.fault = fault}}});
    Runner runner(fake.runner_options());
    for (const Op& op : runnable())
      EXPECT_EQ(name_of(runner.attempt({.op = op}).outcome()), "wrong_result") << describe(op);
  }
}

TEST_P(Conformance, InvalidSizesReachTheLibraryAndAreRefusedThere) {
  if (!calls_a_library()) GTEST_SKIP() << "no library takes it";
  const FakeStack fake;
  Runner runner(fake.runner_options());
  ASSERT_FALSE(examples(true).empty());
  for (const Op& op : examples(true)) {
    const Failure failure = runner.attempt({.op = op}).failure.value_or(Failure{});
    EXPECT_THAT(failure.status, ::testing::HasSubstr("_STATUS_"))
        << describe(op) << ": " << describe(failure);
    for (const RealStack& stack : real_stacks()) {
      Runner real({.stack = find_stack(stack.path),
                   .executable = executable(),
                   .variables = {{"CUDA_VISIBLE_DEVICES", ""}}});
      EXPECT_NE(real.describe({op}).failure.value_or(failure).outcome, Outcome::crash) << describe(op);
    }
  }
}

// Some releases log a call with no handle and then crash, which costs only a worker.
TEST_P(Conformance, ComesBackTheSameFromTheRealLibrarysLog) {
  if (!calls_a_library()) GTEST_SKIP() << "no library logs it";
  if (real_stacks().empty()) GTEST_SKIP() << no_real_stack;
  for (const RealStack& stack : real_stacks()) {
    const ScratchFolder logs;
    std::vector<Op> sent;
    {
      Runner runner({.stack = find_stack(stack.path),
                     .executable = executable(),
                     .variables = {{"CUDA_VISIBLE_DEVICES", ""},
                                   {"CUDNN_LOGLEVEL_DBG", "3"},
                                   {"CUDNN_LOGINFO_DBG", "1"},
                                   {"CUDNN_LOGDEST_DBG", logs / "cudnn.%i"},
                                   {"CUBLAS_LOGINFO_DBG", "1"},
                                   {"CUBLAS_LOGDEST_DBG", logs / "cublas.%i"},
                                   {"CUBLASLT_LOG_LEVEL", "5"},
                                   {"CUBLASLT_LOG_FILE", logs / "lt.%i"}}});
      for (const Op& op : examples(false)) {
        // These need a GPU to be logged whole.
        if (op.interface() == "lt" || (op.interface() == "graph" && stack.cudnn_major < 9)) continue;
        const MaybeFailure failure = runner.describe({op, true}).failure;
        if (!failure || failure->outcome != Outcome::skipped || stack.cudnn_major > 7) sent.push_back(op);
      }
    }
    std::vector<api_log::ApiLog> each;
    for (const auto& file : std::filesystem::directory_iterator(logs.path()))
      each.push_back(read_api_text(logs.read(file.path().filename().string())));
    std::vector<Op> found = api_log::merge_logs(each).ops;
    for (Op& op : found) {
      op.logged_workspace_bytes.reset();
      op.count = 1;
    }
    EXPECT_TRUE(std::ranges::is_permutation(found, sent)) << stack.cudnn_version << " gave\n"
                                                          << scenario_toml({.ops = found});
  }
}

TEST_P(Conformance, ShrinksUntilOnlyTheSizeThatMattersIsLeft) {
  for (Op op : runnable()) {
    *op.problem->dimensions().at(0).value = 40;
    const MinimizeResult result = shrink({.name = "large", .ops = {op}}, {}, [](const TrialRequest& request) {
      Op tried = request.scenario.ops.at(0);
      EXPECT_FALSE(find_invalid(tried)) << describe(tried);
      const bool fails = *tried.problem->dimensions().at(0).value >= 7;
      return std::vector<OpEnding>{{fails ? Failure{Outcome::crash, Stage::launch} : MaybeFailure()}};
    });
    Op smallest = result.smallest.value().ops.at(0);
    for (bool matters = true; const Dimension& dimension : smallest.problem->dimensions()) {
      EXPECT_EQ(*dimension.value, std::exchange(matters, false) ? 7 : dimension.least)
          << dimension.name << " of " << describe(smallest);
    }
  }
}

TEST_P(Conformance, ExportsAProgramThatPassesUnlessAnElementIsWrong) {
  const BuiltProgram program({.name = "examples", .ops = runnable()});
  REQUIRE_BUILT(program);
  EXPECT_THAT(program.run(), EndsAs(0, "\nPASS\n"));
  if (!calls_a_library()) return;
  EXPECT_THAT(program.run({.plants = {{Fault::wrong_element}}}), EndsAs(1, "FAULT: wrong result"));
}

}  // namespace
}  // namespace gpurepro::testing
