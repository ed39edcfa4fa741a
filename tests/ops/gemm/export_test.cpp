#include "ops/gemm/fused_cases.h"
#include "ops/gemm/problem.h"
#include "report/export/built_program.h"
#include "report/export/python_script.h"
#include "support/inline_op.h"
#include "support/real_stacks.h"
#include "text/bad_input.h"

namespace gpurepro::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(GemmExport, ChecksEveryCase) {
  Scenario scenario = export_cases("gemm");
  // A name that this stack offers, taken as a user would take it from a report.
  const FakeStack healthy;
  scenario.ops.push_back(scenario.resolved_op(7));
  scenario.ops.back().call.algorithm =
      Runner(healthy.runner_options()).algorithms(scenario.resolved_op(7))->front().name;
  const BuiltProgram program(scenario);
  REQUIRE_BUILT(program);
  expect_checks(program, {"cublasSgemm*", "cublasDgemmStridedBatched", "cublasHgemmBatched", "cublasGemmEx",
                          "cublasGemmStridedBatchedEx", "cublasGemmBatchedEx", "cublasLtMatmul"});
  EXPECT_THAT(program.run({.plants = {{.call = "gemm", .status = "EXECUTION_FAILED"}}}),
              EndsAs(1, "FAULT: cublasSgemm"));

  const FakeSettings rare{.plants = {{.fault = Fault::wrong_element, .call = "cublasGemmEx", .nth = 3}}};
  EXPECT_EQ(program.run(rare, "2").exit_code, 0);
  EXPECT_EQ(program.run(rare, "3").exit_code, 1);
}

TEST(GemmExport, ChecksEveryFusedCaseAndSaysWhenACardLacksOne) {
  for (auto [settings, ops] : fused_cases_by_card()) {
    const BuiltProgram program({.name = "fused", .ops = ops});
    REQUIRE_BUILT(program);
    EXPECT_THAT(program.run(settings, "2"), EndsAs(0, "\nPASS\n"));
    EXPECT_THAT(program.run({.cublas = "13.3.0", .compute_capability = 80}), EndsAs(3, "NOT TESTED"));
    for (const char* call : {"gemm", "scale_A", "scale_B", "scale_D"}) {
      settings.plants = {{Fault::wrong_element, call}};
      EXPECT_THAT(program.run(settings), EndsAs(1, "FAULT: wrong result")) << call;
    }
  }
}

TEST(GemmExport, PyTorchRunsWhatItHasACallForAndTheRestIsRefused) {
  const auto product = [](const std::string& more) {
    return inline_op("kind='gemm', m=32, n=16, k=64, transpose_b=true, " + more);
  };
  const Scenario scenario{
      .ops = {product("dtype='e4m3', bias=true"), product("dtype='e5m2', b_type='e4m3', out_type='f32'"),
              product("dtype='e4m3', a_scaling='row'"), product("dtype='i8'"),
              product("batch=3, stride_b=0, alpha=2.0, beta=-1.0"),
              product("beta=1.0, out_of_place=true, ldc=0"), product("bias=true, epilogue='gelu'"),
              inline_op("kind='grouped_gemm', dtype='bf16', m=[16, 0, 8], n=16, k=32, transpose_b=true"),
              inline_op("kind='grouped_gemm', dtype='bf16', m=16, n=16, k=[8, 0, 24], transpose_a=true")}};
  EXPECT_THROW(python_script(scenario, Framework::tensorflow), BadInput);
  EXPECT_THAT([&] { python_script({.ops = {product("epilogue='dgelu'")}}, Framework::pytorch); },
              ::testing::ThrowsMessage<BadInput>(HasSubstr("no call that gives cuBLAS this epilogue")));

  const std::filesystem::path prefix = cache_folder() / "pytorch";
  if (!std::filesystem::exists(prefix / "version"))
    GTEST_SKIP() << "not installed; run scripts/install-frameworks";
  const Finished run = Process({prefix / "bin/python", "-", "--device", "cpu"}, {{"OMP_NUM_THREADS", "1"}},
                               python_script(scenario, Framework::pytorch))
                           .wait();
  EXPECT_THAT(run, EndsAs(0, "\nPASS\n"));
}

TEST(GemmExport, AWideLeadingDimensionDoesNotThinTheSample) {
  const BuiltProgram program({.ops = {{.problem = Gemm{.m = 8, .n = 4, .k = 64, .ldc = 1 << 18}}}});
  REQUIRE_BUILT(program);
  EXPECT_THAT(program.run(), EndsAs(0, "pass (32 of "));
}

TEST(GemmExport, OperationsThatDifferOnlyInSizeShareAFunction) {
  const std::string text =
      cpp_program({.ops = {{.problem = Gemm{.m = 1, .n = 2, .k = 3}},
                           {.problem = Gemm{.m = 4, .n = 5, .k = 6}},
                           {.problem = Gemm{.m = 4, .n = 5, .k = 6}, .dtype = DataType::f64}}});
  EXPECT_THAT(text,
              AllOf(HasSubstr(" gemm(/*m=*/4"), HasSubstr(" gemm_2(/*m=*/4"), Not(HasSubstr("gemm_3"))));
}

TEST(GemmExport, SendsLoggedSizesThatDoNotFitForTheLibraryToJudge) {
  const BuiltProgram program(
      {.ops = {{.problem = Gemm{.m = 4, .n = 4, .k = 100000, .lda = 1}, .as_logged = true}}});
  REQUIRE_BUILT(program);
  EXPECT_THAT(program.run(), EndsAs(1, "FAULT: cublasSgemm"));
}

}  // namespace
}  // namespace gpurepro::testing
