#include <cublasLt.h>
#include <gmock/gmock.h>

#include "ops/gemm/fused_cases.h"
#include "ops/gemm/problem.h"
#include "scenario/scenario_file.h"
#include "support/api_log_text.h"
#include "support/real_libraries.h"

namespace gpurepro::testing {
namespace {

std::string traced_call(std::string_view algorithm, std::string_view ending = "beta=0 outOfPlace=0") {
  return fmt::format(
      "[2026-01-05 10:00:00][cublasLt][7][Trace][cublasLtMatmul] A=0X7F00 Adesc=[type=R_8F_E4M3 rows=64 "
      "cols=32 ld=64] "
      "B=0X8F00 Bdesc=[type=R_8F_E5M2 rows=64 cols=8 ld=64] C=0X9F00 Cdesc=[type=R_16BF rows=32 cols=8 "
      "ld=32] "
      "D=0XAF00 Ddesc=[type=R_16BF rows=32 cols=8 ld=32] computeDesc=[computeType=COMPUTE_32F "
      "scaleType=R_32F "
      "transa=OP_T aScalePointer=0x10 bScalePointer=0x20] algo=[{}] workSpace=0X0 workSpaceSizeInBytes=0 "
      "{}\n",
      algorithm, ending);
}

TEST(LtLog, ACapturedAlgorithmKeepsEverySettingAndIsReplayedAsThat) {
  const Op op =
      read_api_text(traced_call("algoId=66 tile=MATMUL_TILE_64x16 stages=MATMUL_STAGES_128xAUTO "
                                "reductionScheme=REDUCTION_SCHEME_OUTPUT_TYPE numSplitsK=3 ctaSwizzling=1 "
                                "customOption=5 clusterShape=CLUSTER_SHAPE_4x1x1"))
          .ops.at(0);
  const std::string name =
      fmt::format("algo66{{tile={},splitk=3,reduction={},swizzle=1,custom=5,stages={},cluster={}}}",
                  +CUBLASLT_MATMUL_TILE_64x16, +CUBLASLT_REDUCTION_SCHEME_OUTPUT_TYPE,
                  +CUBLASLT_MATMUL_STAGES_128xAUTO, +CUBLASLT_CLUSTER_SHAPE_4x1x1);
  EXPECT_EQ(op.call.algorithm, name);
  const FakeStack fake;
  const AttemptResult result = Runner(fake.runner_options()).attempt({.op = op});
  EXPECT_EQ(result.outcome(), Outcome::pass);
  EXPECT_EQ(result.algorithm.name, name);

  EXPECT_EQ(read_api_text(traced_call("algoId=1 tile=MATMUL_TILE_512x1024")).ops.at(0).call.algorithm,
            fmt::format("algo1{{tile={}}}", +CUBLASLT_MATMUL_TILE_512x1024));
  const api_log::ApiLog newer = read_api_text(traced_call("algoId=66 tile=MATMUL_TILE_3x3 customOption=1"));
  EXPECT_EQ(newer.ops.at(0).call.algorithm, "algo66");
  EXPECT_THAT(newer.simplified.at(0).reason, ::testing::HasSubstr("new to gpurepro"));
}

TEST(LtLog, ACallKeepsItsBetaAndWhetherCIsApart) {
  const api_log::ApiLog known = read_api_text(traced_call("algoId=6", "beta=1 outOfPlace=1"));
  EXPECT_EQ(describe(known.ops.at(0)), "gemm e5m2 [8,64] x [64,32]t in e4m3 + C, tensor scales");
  EXPECT_TRUE(known.ops[0].problem.as<Gemm>().out_of_place);
  EXPECT_TRUE(known.simplified.empty());
  const api_log::ApiLog hidden = read_api_text(traced_call("algoId=6", "beta=? outOfPlace=0"));
  EXPECT_FALSE(hidden.ops.at(0).problem.as<Gemm>().out_of_place);
  EXPECT_THAT(hidden.simplified.at(0).reason, ::testing::HasSubstr("beta"));
}

class RealCublasLt : public RealLibraries {};
INSTANTIATE_TEST_SUITE_P(Major, RealCublasLt, ::testing::Values(0, 9), ::testing::PrintToStringParamName());

// The heuristic's line has all but alpha, beta and the sizes of groups.
TEST_P(RealCublasLt, GivesEveryCaseBackFromItsLog) {
  if (cublas_major() < 13) GTEST_SKIP() << "earlier releases crash without a handle";
  int compared = 0;
  for (const Op& op : fused_cases()) {
    if (op.blas_api() != BlasApi::lt || !op.problem.is<Gemm>()) continue;
    const std::string table = scenario_toml({.ops = {op}});
    call(fmt::format(
        "{}", fmt::join(split(trim(std::string_view(table).substr(table.find("[[op]]") + 6)), '\n'), ", ")));
    const std::vector<Op> found = read_api_text(lt_log()).ops;
    ASSERT_EQ(found.size(), 1) << describe(op) << lt_log();
    EXPECT_TRUE(found[0].problem == op.problem && found[0].dtype == op.dtype)
        << table << scenario_toml({.ops = found});
    ++compared;
  }
  EXPECT_GT(compared, 24);
}

TEST_P(RealCublasLt, LogsAGroupAndAStridedBatchOfMixedTypes) {
  if (cublas_major() < 13) GTEST_SKIP() << "earlier releases lack groups";
  call("kind='grouped_gemm', dtype='bf16', out_type='f32', m=[3, 0, 5], n=8, k=8");
  EXPECT_TRUE(
      shows(logged("cublasGemmGroupedBatchedEx"), {"Aarray=0x2000 Atype=CUDA_R_16BF", "Barray=0x1000",
                                                   "Carray=0x3000 Ctype=CUDA_R_32F", "group_count=3"}));
  call("kind='gemm', dtype='i8', m=2, n=4, k=8, batch=5, stride_a=0, stride_b=4");
  EXPECT_TRUE(shows(logged("cublasGemmStridedBatchedEx"), {"Atype=CUDA_R_8I lda=4 strideA=4", "strideB=0",
                                                           "Ctype=CUDA_R_32I", "CUBLAS_COMPUTE_32I"}));
}

TEST(LtLog, AGroupIsReplayedWithItsAverageSizesIfAHeuristicWasToldThem) {
  const auto line = [](std::string_view function, std::string_view preference) {
    return fmt::format(
        "[2026-01-05 10:00:00][cublasLt][7][Api][{0}] Adesc={1} Bdesc={1} Cdesc={1} Ddesc={1} {2}"
        "computeDesc=[computeType=COMPUTE_32F scaleType=R_32F transa=OP_T]\n",
        function, "[type=R_16F rows=0 cols=0 ld=0 batchCount=3 batchMode=GROUPED rowsArray=0x100]",
        preference);
  };
  const std::string asked =
      line("cublasLtMatmulAlgoGetHeuristic",
           "preference=[groupedAvgReductionDim=64 groupedAvgRowsD=32 groupedAvgColsD=5] ");
  EXPECT_EQ(describe(read_api_text(asked).ops.at(0)), "grouped_gemm f16 3 of [5,64] x [64,32]t");
  EXPECT_THAT(read_api_text(line("cublasLtMatmul", "")).skipped.at(0).reason,
              ::testing::HasSubstr("sizes of its groups"));
}

}  // namespace
}  // namespace gpurepro::testing
