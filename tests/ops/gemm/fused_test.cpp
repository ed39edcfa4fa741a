#include <gmock/gmock.h>

#include "experiments/minimize.h"
#include "experiments/stress/random_problem.h"
#include "ops/gemm/fused_cases.h"
#include "ops/gemm/problem.h"
#include "support/inline_op.h"
#include "text/bad_input.h"

namespace gpurepro::testing {
namespace {

using ::testing::HasSubstr;

const std::string small_fp8 = "kind='gemm', dtype='e4m3', m=16, n=32, k=64, transpose_b=true";

TEST(FusedGemm, EveryCaseIsWrittenAndReadBack) {
  const Scenario scenario{.name = "cases", .ops = fused_cases()};
  EXPECT_EQ(parse_scenario(scenario_toml(scenario), "again.toml"), scenario);
}

TEST(FusedGemm, EveryCasePassesOnWholeAndRealValuesWithEitherChecker) {
  for (auto [settings, ops] : fused_cases_by_card()) {
    for (const bool kernels_load : {true, false}) {
      settings.kernels_load = kernels_load;
      const FakeStack fake(settings);
      Runner runner(fake.runner_options());
      for (const Op& op : ops) {
        const AttemptResult result = runner.attempt({.op = op, .launches = 2, .precision = true});
        ASSERT_FALSE(result.failure) << describe(op) << ": " << describe(*result.failure);
        const Gemm gemm = as_batch(op.problem);
        EXPECT_TRUE(result.check.value().exact || epilogue_of(gemm).gelu || gemm.alpha == 0.3)
            << describe(op);
        EXPECT_GT(result.check->compared, 0) << describe(op);
      }
    }
  }
}

TEST(FusedGemm, EveryCaseShowsAWrongOrUnwrittenElement) {
  for (auto [settings, ops] : fused_cases_by_card()) {
    for (const Plant& plant :
         {Plant{Fault::wrong_element}, Plant{.fault = Fault::unwritten_output, .amount = 8}}) {
      settings.plants = {plant};
      const FakeStack fake(settings);
      Runner runner(fake.runner_options());
      for (const Op& op : ops)
        EXPECT_EQ(name_of(runner.attempt({.op = op}).outcome()), "wrong_result") << describe(op);
    }
  }
}

TEST(FusedGemm, AnIgnoredScaleIsAWrongResult) {
  int tried = 0;
  for (auto [settings, ops] : fused_cases_by_card()) {
    for (const auto& [call, tensor] : {std::pair("scale_A", "b scale"),
                                       {"scale_B", "a scale"},
                                       {"scale_C", "c scale"},
                                       {"scale_D", "d scale"}}) {
      settings.plants = {{Fault::wrong_element, call}};
      const FakeStack fake(settings);
      Runner runner(fake.runner_options());
      for (const Op& op : ops) {
        if (as_batch(op.problem).row_major ||
            std::ranges::count(op.problem->tensors(op.dtype), tensor, &Tensor::name) == 0)
          continue;
        EXPECT_EQ(name_of(runner.attempt({.op = op}).outcome()), "wrong_result")
            << call << ", " << describe(op);
        ++tried;
      }
    }
  }
  EXPECT_GT(tried, 24);
}

TEST(FusedGemm, FP8AndInt8KeepTheTilesAndTheChecksum) {
  // A worker's proof of its kernels runs the plain formula twice, and the tiles of whole numbers once.
  const Plant no_formula{.fault = Fault::crash, .call = "evaluate_MatrixProduct", .from = 3};
  const Plant no_tiles{.fault = Fault::crash, .call = "run_WholeTiles", .from = 2};
  const auto passes = [](std::vector<Plant> plants, const std::string& fields) {
    const FakeStack fake({.plants = std::move(plants)});
    const Op op = inline_op("kind='gemm', m=128, n=128, k=128, transpose_b=true, " + fields);
    return !Runner(fake.runner_options()).attempt({.op = op}).failure;
  };
  EXPECT_TRUE(passes({no_formula, no_tiles}, "dtype='e5m2', b_type='e4m3'"));
  EXPECT_TRUE(passes({no_formula}, "dtype='i8', alpha=2.0"));
  EXPECT_FALSE(passes({no_tiles}, "dtype='i8'"));
  EXPECT_FALSE(passes({no_formula}, "dtype='e4m3', a_scaling='row'"));
}

TEST(FusedGemm, WhatTheCardOrTheReleaseLacksIsSkippedWithTheReason) {
  const auto reason = [](const FakeSettings& settings, const std::string& fields) {
    const FakeStack fake(settings);
    const AttemptResult result = Runner(fake.runner_options()).attempt({.op = inline_op(fields)});
    return result.outcome() == Outcome::skipped ? result.failure->detail
                                                : std::string(name_of(result.outcome()));
  };
  const std::string group = "kind='grouped_gemm', dtype='bf16', m=[8, 16], n=8, k=8";
  EXPECT_THAT(reason({.compute_capability = 80}, small_fp8), HasSubstr("FP8 needs compute capability 8.9"));
  EXPECT_THAT(reason({.cublas = "11.2.1"}, small_fp8), HasSubstr("FP8 needs cuBLAS 11.11"));
  EXPECT_THAT(reason({}, small_fp8 + ", a_scaling='block32'"),
              HasSubstr("MXFP8 needs compute capability 10.0"));
  EXPECT_THAT(reason({.compute_capability = 100}, small_fp8 + ", a_scaling='row'"),
              HasSubstr("these scales"));
  EXPECT_THAT(reason({}, small_fp8 + ", transpose_a=true"), HasSubstr("transpose_b alone"));
  EXPECT_THAT(reason({.cublas = "12.1.3"}, group), HasSubstr("needs cuBLAS 12.5"));
  EXPECT_THAT(reason({}, group + ", blas_api='lt'"), HasSubstr("needs cuBLAS 13.2"));
  EXPECT_EQ(reason({}, small_fp8 + ", alpha=0.5, epilogue='bgrad_b'"), "unverified");
  EXPECT_EQ(reason({}, "kind='gemm', dtype='bf16', m=3200, n=1, k=3200, epilogue='dgelu_bgrad'"),
            "unverified");
  // What the manual promises is the library's to answer for.
  EXPECT_EQ(reason({.plants = {{Fault::algorithm_gone}}}, small_fp8), "declined");
  const std::string whole = "kind='gemm', dtype='i8', blas_api='lt', m=8, n=8, k=16, transpose_b=true";
  EXPECT_EQ(reason({.plants = {{Fault::algorithm_gone}}}, whole), "declined");
  EXPECT_THAT(reason({.plants = {{Fault::algorithm_gone}}}, whole + ", alpha=2.0"), HasSubstr("an alpha"));

  const std::string hanging = small_fp8 + ", beta=1.0, c_scale=0.0";
  EXPECT_THAT(reason({}, hanging), HasSubstr("may hang"));
  EXPECT_EQ(reason({}, hanging + ", as_logged=true"), "pass");
  EXPECT_EQ(reason({.cublas = "13.3.0"}, hanging), "pass");
  EXPECT_THAT(reason({.cublas = "13.5.1"}, group + ", blas_api='lt'"), HasSubstr("may hang"));
}

TEST(FusedGemm, SenselessOptionsAreRefusedByName) {
  for (const auto& [fields, cause] :
       {std::pair(small_fp8 + ", lda=72", "lda: must be a multiple of 16"),
        {small_fp8 + ", blas_api='ex'", "dtype: needs blas_api"},
        {small_fp8 + ", b_type='f16'", "b_type: "},
        {small_fp8 + ", a_scaling='block16'", "a_scaling: "},
        {small_fp8 + ", d_scale=2.0", "d_scale: "},
        {small_fp8 + ", alpha=nan", "alpha: "},
        {small_fp8 + ", batch=2, stride_c=16", "stride_c: makes the items of the output overlap"},
        {small_fp8 + ", bias=true, epilogue='drelu'", "bias: "},
        {"kind='grouped_gemm', m=[], n=8, k=8", "m: "},
        {"kind='grouped_gemm', m=[0], n=8, k=8", "m: leaves every group empty"},
        {"kind='grouped_gemm', dtype='bf16', blas_api='lt', m=8, n=8, k=[8, 4]",
         "k: must be multiples of 8"}}) {
    EXPECT_THAT([text = fields] { inline_op(text); }, ::testing::ThrowsMessage<BadInput>(HasSubstr(cause)))
        << fields;
  }
}

TEST(FusedGemm, ShrinksInStepsThatTheTypeAllowsAndKeepsOnlyTheOptionThatMatters) {
  const auto smallest = [](const std::string& fields, const std::function<bool(const Op&)>& fails) {
    const auto trial = [&](const TrialRequest& request) {
      const bool failed = fails(request.scenario.ops.at(0));
      return std::vector<OpEnding>{{failed ? Failure{Outcome::crash, Stage::launch} : MaybeFailure()}};
    };
    return describe(
        shrink({.name = "large", .ops = {inline_op(fields)}}, {}, trial).smallest.value().ops.at(0));
  };
  EXPECT_EQ(
      smallest("kind='gemm', dtype='e4m3', a_scaling='row', m=99, n=512, k=1024, bias=true, beta=1.0, "
               "epilogue='gelu'",
               [](const Op& op) { return as_batch(op.problem).beta != 0 && as_batch(op.problem).k > 100; }),
      "gemm e4m3 [1,112] x [112,16] + C, tensor scales");
  EXPECT_THAT(smallest("kind='grouped_gemm', groups=9, m=[64, 32], n=48, k=[32, 0, 64]",
                       [](const Op& op) { return has_feature(op, "empty_sum"); }),
              ::testing::MatchesRegex("grouped_gemm f32 2 of \\[1.?,0..1.?\\] x .*"));
}

TEST(FusedGemm, RandomDrawsHaveEveryFormAndPassInGraphsToo) {
  std::string all;
  for (int64_t index = 0; index < 2000; ++index) all += describe(random_problem(1, index, {}));
  for (const char* form : {"grouped_gemm", "e2m1", "i8", "row scales", "bgrad", " + C"})
    EXPECT_THAT(all, HasSubstr(form));

  const FakeStack fake({.cublas = "13.3.0", .graphs = true});
  const Finished run =
      fake.gpurepro({"stress", "-", "--iterations", "400"},
                    scenario_toml({.name = "cases", .ops = fused_cases_by_card()[0].second}));
  EXPECT_EQ(run.exit_code, 0) << run;
}

}  // namespace
}  // namespace gpurepro::testing
