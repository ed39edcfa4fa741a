#include <gmock/gmock.h>

#include "ops/gemm/problem.h"
#include "scenario/description.h"
#include "scenario/scenario_file.h"
#include "support/sample_logs.h"
#include "text/quantities.h"

namespace gpurepro::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<std::string> ops_in(std::string_view log) {
  std::vector<std::string> described;
  for (const Op& op : triage_of(log).scenario.ops) described.push_back(describe(op));
  return described;
}

TEST(LoggedOperations, TheForwardMessageIsChannelsFirstWhateverTheNodeSays) {
  EXPECT_THAT(
      ops_in(
          "cuDNN launch failure : input shape([2,3,40,3]) filter shape([5,5,3,8])\n"
          R"([[Node: c = Conv2D[T=DT_HALF, data_format="NHWC", padding="VALID", strides=[1, 2, 1, 1]](x, w)]])"),
      ElementsAre("conv_forward f16 nchw [2,3,40,3] * 8x5x5 stride 2x1"));
}

TEST(LoggedOperations, TheBackwardMessagesAreInTheGraphsLayout) {
  const std::string log =
      "cuDNN Backward Data function launch failure : input shape([2,40,30,6]) filter shape([3,3,6,8])";
  EXPECT_THAT(ops_in(log), ElementsAre("conv_backward_data f32 nchw [2,6,40,30] * 8x3x3 same"));
  EXPECT_THAT(triage_of(log).scenario.assumed,
              ::testing::IsSupersetOf({"op[0].stride", "op[0].padding", "op[0].dtype"}));
}

TEST(LoggedOperations, ProductsInFP8AndInt8AreReplayedAndOtherTypesOnlyNamed) {
  const std::string opening = "CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling cublasLtMatmul with ";
  const std::string sizes = " m 64 n 32 k 16 mat1_ld 16 mat2_ld 16 result_ld 64";
  const std::string scaled = opening + "transpose_mat1 t transpose_mat2 n" + sizes;
  const std::string typed = opening + "transpose_mat1 1 transpose_mat2 0" + sizes;
  EXPECT_THAT(ops_in(typed + " abType 3 cType 10"), ElementsAre("gemm i8 [32,16] x [16,64]t"));
  EXPECT_THAT(ops_in(typed + " abType 4 cType 4"), IsEmpty());
  EXPECT_THAT(triage_of(typed + " abType 4 cType 4").failure->operation.value(),
              ::testing::HasSubstr("m 64 n 32 k 16"));
  for (const std::string& log : {scaled + " computeType 68 scaleType 0", scaled}) {
    const Op op = triage_of(log).scenario.ops.at(0);
    EXPECT_EQ(op.dtype, DataType::e4m3) << log;
    EXPECT_EQ(op.problem.as<Gemm>().k, 16) << log;
  }
  EXPECT_EQ(triage_of(scaled).scenario.ops.at(0).role, Role::failed);
  EXPECT_THAT(triage_of(scaled).scenario.assumed, ::testing::Contains("op[0].a_scaling"));
  EXPECT_EQ(triage_of(scaled + "\nBlas SGEMM launch failed : m=1, n=2, k=3").scenario.ops.at(1).role,
            Role::bystander);
}

TEST(LoggedOperations, AShapeWithNoFilterIsABatchNorm) {
  EXPECT_THAT(ops_in("cuDNN launch failure : input shape ([8,4,5,32])\n"
                     R"([[Node: n = FusedBatchNorm[T=DT_FLOAT, data_format="NHWC", is_training=false](x)]])"),
              ElementsAre("batch_norm f32 nchw [8,32,4,5] spatial inference"));
}

TEST(LoggedOperations, TheOldGemvMessageIsInColumnMajorOrder) {
  EXPECT_THAT(ops_in("Blas GEMV launch failed:  m=7, n=300"), ElementsAre("gemm f32 [300,7] x [7,1]"));
}

TEST(LoggedOperations, ARecurrentLayerComesFromItsModelConfig) {
  EXPECT_THAT(ops_in("Failed to call ThenRnnBackward with model config: [rnn_mode, rnn_input_mode, "
                     "rnn_direction_mode]: 3, 0, 0 , "
                     "[num_layers, input_size, num_units, dir_count, max_seq_length, batch_size, "
                     "cell_num_units]: [1, 20, 48, 1, 99, 8, 0]"),
              ElementsAre("rnn f32 gru [99,8,20] hidden 48 backward"));
}

TEST(LoggedOperations, PyTorchsSnippetLosesItsTrailingZeros) {
  EXPECT_THAT(ops_in(sample_log("pytorch-convolution")),
              ElementsAre("conv_forward f16 nhwc [2,20,14,12] * 24x3x5 stride 2x1 pad 1x2 groups 3"));
  EXPECT_EQ(triage_of(sample_log("pytorch-convolution")).scenario.call.policy, Policy::pytorch_benchmark);
}

TEST(LoggedOperations, PyTorchsParameterBlockServesWithoutTheSnippet) {
  const std::string log = R"(ConvolutionParams
    data_type = CUDNN_DATA_FLOAT
    padding = [1, 0, 0]
    stride = [1, 2, 0]
    dilation = [1, 1, 0]
    groups = 1
    deterministic = false
input: TensorDescriptor 0x55d0c8a0
    type = CUDNN_DATA_FLOAT
    nbDims = 4
    dimA = 2, 6, 10, 12,
    strideA = 720, 120, 12, 1,
weight: FilterDescriptor 0x55d0c9f0
    type = CUDNN_DATA_FLOAT
    tensor_format = CUDNN_TENSOR_NCHW
    nbDims = 4
    dimA = 9, 6, 3, 1,
Pointer addresses:
)";
  EXPECT_THAT(
      ops_in(log),
      ::testing::AllOf(::testing::SizeIs(3),
                       Contains("conv_backward_filter f32 nchw [2,6,10,12] * 9x3x1 stride 1x2 pad 1x0")));
  EXPECT_THAT(triage_of(log).scenario.assumed, Contains("op[2].kind"));
}

TEST(LoggedOperations, CublasLtsArgumentsBecomeRowMajor) {
  EXPECT_THAT(ops_in(sample_log("pytorch-matmul")), ElementsAre("gemm bf16 [4100,48] x [48,96]t + bias"));
}

TEST(LoggedOperations, AnHloLineIsReadByItsLabelsAndMemoryOrder) {
  EXPECT_THAT(ops_in(sample_log("jax-convolution")),
              ElementsAre("conv_backward_data f32 nchw [4,16,28,30] * 32x3x5 stride 2x2 pad 0x1/1x2"));
}

TEST(LoggedOperations, NoSizesAreInventedForAConvolutionOrAGemm) {
  EXPECT_THAT(ops_in("failed to enqueue convolution on stream: CUDNN_STATUS_EXECUTION_FAILED"), IsEmpty());
  EXPECT_THAT(
      ops_in(
          "CUDA error: CUBLAS_STATUS_INVALID_VALUE when calling `cublasSgemm( handle, opa, opb, m, n, k)`"),
      IsEmpty());
}

TEST(LoggedOperations, WhatFailsLaterIsABystanderAndStandInSizesAreMarked) {
  const Scenario scenario = triage_of(sample_log("bystander")).scenario;
  ASSERT_EQ(scenario.ops.size(), 2U);
  EXPECT_EQ(scenario.ops[0].role, Role::failed);
  EXPECT_EQ(scenario.ops[1].role, Role::bystander);
  EXPECT_EQ(scenario.ops[1].problem, Problem(Gemm{.m = 4,
                                                  .n = 6,
                                                  .k = 5,
                                                  .batch = 12,
                                                  .transpose_a = true,
                                                  .batching = Gemm::Batching::pointer_array}));
  EXPECT_THAT(scenario.assumed, ::testing::IsSupersetOf({"op[0].batch", "op[0].channels", "op[0].size"}));
}

TEST(LoggedOperations, AGemmAfterAConvolutionsErrorIsNotWhatFailed) {
  const Triage triage = triage_of(
      "failed to enqueue convolution on stream: CUDNN_STATUS_EXECUTION_FAILED\nBlas SGEMM launch failed : "
      "m=1, n=2, k=3");
  EXPECT_EQ(triage.scenario.ops.at(0).role, Role::bystander);
  EXPECT_EQ(triage.failure->operation, "convolution");
}

TEST(LoggedOperations, TheLogsMemoryLimitsGoIntoTheScenario) {
  const Scenario scratch = triage_of(sample_log("scratch")).scenario;
  EXPECT_EQ(scratch.memory, (MemoryLimits{.scratch_available = 301 * MiB, .refused_scratch = 316'145'664}));
  EXPECT_EQ(scratch.call.policy, Policy::tensorflow_1_10);
  EXPECT_THAT(triage_of(sample_log("fragmented")).scenario.memory.holes, ElementsAre(256 * MiB, 128 * MiB));
}

TEST(LoggedOperations, EveryScenarioReadsBackFromItsFile) {
  for (const SampleLog& sample : sample_logs()) {
    const Scenario scenario = triage_of(sample.text).scenario;
    if (scenario.ops.empty()) continue;
    EXPECT_EQ(parse_scenario(scenario_toml(scenario), "job.toml"), scenario) << sample.name;
  }
}

}  // namespace
}  // namespace gpurepro::testing
