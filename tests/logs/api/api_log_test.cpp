#include "logs/api/api_log.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "ops/convolution/problem.h"
#include "ops/gemm/problem.h"
#include "scenario/description.h"
#include "scenario/scenario_file.h"
#include "support/api_log_text.h"

namespace gpurepro {
namespace {

using namespace testing;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<std::string> counted_ops(const api_log::ApiLog& log) {
  std::vector<std::string> lines;
  lines.reserve(log.ops.size());
  for (const Op& op : log.ops)
    lines.push_back(fmt::format("{} {} {}", op.count, op.call.algorithm.value_or("-"), describe(op)));
  return lines;
}

constexpr std::string_view logged_graph = R"(
executionPlan: type=CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR:
    opGraph: type=CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR:
        operation: type=CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR:
            dxDesc: type=CUDNN_BACKEND_TENSOR_DESCRIPTOR:
                type: type=cudnnDataType_t; val=CUDNN_DATA_FLOAT (0);
                dimA: type=int; val=[2,4,8,6];
                strideA: type=int; val=[192,1,24,4];
            wDesc: type=CUDNN_BACKEND_TENSOR_DESCRIPTOR:
                type: type=cudnnDataType_t; val=CUDNN_DATA_FLOAT (0);
                dimA: type=int; val=[6,2,3,3];
                strideA: type=int; val=[18,1,6,2];
            convDesc: type=CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR:
                upperPadA: type=int; val=[1,1];
                lowerPadA: type=int; val=[1,1];
                strideA: type=int; val=[1,1];
                dilationA: type=int; val=[1,1];
{}    engine_id: type=int; val={};
    knobDesc: type=cudnnBackendDescriptor_t:
        CUDNN_KNOB_TYPE_TILEK: type=int; val=0;
        CUDNN_KNOB_TYPE_TILE_SIZE: type=int; val=1;
        CUDNN_KNOB_TYPE_USE_TEX: type=int; val=-1;
    numericalNotes: type=cudnnBackendDescriptor_t:
        CUDNN_NUMERICAL_NOTE_TENSOR_CORE: type=bool; val=true;)";

std::string execute_record(int engine, std::string_view more_operations = "") {
  return cudnn_record("cudnnBackendExecute", fmt::format(logged_graph, more_operations, engine)) +
         cudnn_record("cudnnBackendExecute", "status: type=cudnnStatus_t; val=CUDNN_STATUS_SUCCESS (0);");
}

constexpr std::string_view logged_json =
    R"(apiLog: type=json; val={"operationGraph":{"tensors":[)"
    R"({"name":"1","dataType":"CUDNN_DATA_HALF","dim":[6,4,3,3],"stride":[36,9,3,1]},)"
    R"({"name":"2","dataType":"CUDNN_DATA_HALF","dim":[2,4,8,6],"stride":[192,48,6,1]}],"nodes":[)"
    R"({"operation":"CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR","pad":[0,0],)"
    R"("stride":[2,1],"dilation":[1,1],"X":"2","dW":"1"}]},)"
    R"("engine":{"engineId":50,"knobChoices":{"CUDNN_KNOB_TYPE_STAGES":4}}};)";

std::string lt_line(std::string_view function, std::string_view a, std::string_view b, std::string_view d,
                    std::string_view product) {
  return fmt::format(
      "[2026-01-05 10:00:00][cublasLt][7][Trace][{0}] A=0X7F00 Adesc=[type=R_16BF {1}] B=0X7F80 "
      "Bdesc=[type=R_16BF {2}] "
      "Cdesc=[type=R_16BF {3}] Ddesc=[type=R_16BF {3}] computeDesc=[computeType=COMPUTE_32F "
      "scaleType=R_32F{4}] "
      "algo=[algoId=21 tile=MATMUL_TILE_32x32] workSpace=0X0 workSpaceSizeInBytes=1024 beta=0\n",
      function, a, b, d, product);
}

TEST(ApiLog, CublasOwnCallsOfCublasLtCountOnlyWithoutItsOwnLog) {
  const std::string inner =
      lt_line("cublasLtTSTMatmul", "rows=8 cols=4 ld=8", "rows=4 cols=6 ld=4", "rows=8 cols=6 ld=8", "");
  const api_log::ApiLog alone = read_api_text(inner);
  ASSERT_EQ(alone.ops.size(), 1U);
  EXPECT_EQ(alone.ops[0].problem, Problem(Gemm{.m = 6, .n = 8, .k = 4}));
  EXPECT_EQ(alone.ops[0].call.algorithm, "algo21{tile=11}");

  const std::string outer =
      "I! cuBLAS (v13.1) function cublasStatus_t cublasGetProperty(libraryPropertyType, int*) called:\n";
  EXPECT_EQ(read_api_text(outer + inner).calls, 0);
  api_log::ApiLogReader beside(true);
  beside.add_line(inner, 1);
  EXPECT_EQ(beside.finish().calls, 0);
}

TEST(ApiLog, DuplicatesAreMergedAndCountedWithTheirAlgorithmMathAndWorkspace) {
  const api_log::ApiLog log =
      read_api_text(forward_record(2) + forward_record(3) + forward_record(2) + forward_record(2, "FFT"));
  EXPECT_THAT(counted_ops(log), ElementsAre("2 gemm conv_forward f32 nchw [2,4,8,6] * 6x3x3 pad 1x1",
                                            "1 gemm conv_forward f32 nchw [3,4,8,6] * 6x3x3 pad 1x1",
                                            "1 fft conv_forward f32 nchw [2,4,8,6] * 6x3x3 pad 1x1"));
  EXPECT_EQ(log.ops[0].call.math, Math::tf32);
  EXPECT_EQ(log.ops[0].logged_workspace_bytes, 4096);
  EXPECT_EQ(log.cudnn, "9.19.0");
}

TEST(ApiLog, PrefixesCarriageReturnsAndForeignLinesChangeNothing) {
  const std::string clean = forward_record(2) + sgemm_record(3, 4, 5);
  std::string soiled;
  for (const std::string_view line : split(clean, '\n'))
    soiled += fmt::format("[rank0]: {}\r\nloss: 0.5\n", line);
  EXPECT_EQ(read_api_text(clean).ops.size(), 2);
  EXPECT_TRUE(read_api_text(soiled).ops == read_api_text(clean).ops);
  EXPECT_TRUE(api_log::is_api_log_line(split(soiled, '\n')[0]));
  EXPECT_FALSE(api_log::is_api_log_line("Loaded cuDNN version 8907"));
}

TEST(ApiLog, AColumnMajorProductBecomesRowMajorWithTheHandlesMath) {
  const api_log::ApiLog log = read_api_text(sgemm_record(3, 4, 5, "CUBLAS_TF32_TENSOR_OP_MATH"));
  ASSERT_THAT(counted_ops(log), ElementsAre("1 - gemm f32 [4,5] x [5,3]t"));
  EXPECT_EQ(log.ops[0].call.math, Math::tf32);
  EXPECT_EQ(log.ops[0].problem.as<Gemm>().ldb, std::nullopt);
}

TEST(ApiLog, CublasLtIsReadInEitherOrder) {
  const api_log::ApiLog log =
      read_api_text(lt_line("cublasLtMatmul", "rows=5 cols=3 ld=5", "rows=5 cols=4 ld=5",
                            "rows=3 cols=4 ld=3", " transa=OP_T epilogue=EPILOGUE_BIAS") +
                    lt_line("cublasLtMatmul", "rows=3 cols=5 ld=5 order=ORDER_ROW", "rows=5 cols=4 ld=5",
                            "rows=3 cols=4 ld=4 order=ORDER_ROW batchCount=2", ""));
  EXPECT_THAT(counted_ops(log), ElementsAre("1 algo21{tile=11} gemm bf16 [4,5] x [5,3]t + bias",
                                            "1 algo21{tile=11} gemm bf16 [2,3,5] x [2,5,4]t"));
  EXPECT_EQ(log.calls, 2);
}

TEST(ApiLog, AnExecutedGraphKeepsItsEngineAndKnobsAndCountsOnce) {
  const api_log::ApiLog log = read_api_text(
      execute_record(23) + cudnn_record("cudnnBackendExecuteGraphVisualize", logged_json) +
      cudnn_record("cudnnBackendExecuteInternal", "workSpaceSizeInBytes: type=size_t; val=131;"));
  ASSERT_THAT(
      counted_ops(log),
      ElementsAre("1 eng23{k2=1,k13=0} conv_backward_data f32 nhwc [2,8,6,4] * 6x3x3 pad 1x1 groups 2"));
  EXPECT_EQ(log.ops[0].call.math, Math::tf32);
  EXPECT_EQ(log.ops[0].logged_workspace_bytes, 131);
  EXPECT_FALSE(log.error);
}

TEST(ApiLog, AGraphThatItsCallDoesNotShowIsTakenFromTheJsonOrElseCountedAsLeftOut) {
  const std::string bare =
      cudnn_record("cudnnBackendExecute",
                   "executionPlan: type=CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR; val=NOT_IMPLEMENTED;");
  const api_log::ApiLog log =
      read_api_text(bare + cudnn_record("cudnnBackendExecuteGraphVisualize", logged_json) + bare);
  EXPECT_THAT(counted_ops(log),
              ElementsAre("1 eng50{k14=4} conv_backward_filter f16 nchw [2,4,8,6] * 6x3x3 stride 2x1"));
  EXPECT_THAT(log.skipped, ElementsAre(api_log::SkippedCalls{"cudnnBackendExecute",
                                                             "the log does not show its graph", 1}));
}

TEST(ApiLog, AnAutotunersRejectedEnginesAreLeftOut) {
  const api_log::ApiLog log =
      read_api_text(execute_record(1) + execute_record(2) + execute_record(3) + execute_record(2));
  EXPECT_THAT(counted_ops(log), ElementsAre(::testing::StartsWith("2 eng2{")));
  EXPECT_EQ(log.skipped.at(0).count, 2);
}

TEST(ApiLog, CallsThatCannotBeReplayedAreCountedByName) {
  const std::string softmax = cudnn_record("cudnnSoftmaxForward", "");
  const api_log::ApiLog log =
      read_api_text(softmax + softmax + cudnn_record("cudnnGetConvolutionForwardWorkspaceSize", ""));
  EXPECT_THAT(log.skipped,
              ElementsAre(api_log::SkippedCalls{"cudnnSoftmaxForward", "no operation replays it", 2}));
  EXPECT_FALSE(api_log::crash_scenario(log));
}

TEST(ApiLog, NoCallIsMarkedAsFailedIfTheVeryLastCannotBeReplayed) {
  for (const std::string& last :
       {cudnn_record("cudnnSoftmaxForward", ""), cudnn_record("cudnnBackendExecute", "")}) {
    const Scenario crash = api_log::crash_scenario(read_api_text(forward_record(2) + last)).value();
    EXPECT_EQ(crash.ops.at(0).role, Role::bystander);
    EXPECT_THAT(crash.description, HasSubstr("cannot be replayed"));
    EXPECT_EQ(api_log::crash_scenario(read_api_text(last + forward_record(2)))->ops.at(0).role, Role::failed);
  }
}

// As cuDNN 7.6.5, 8.9.7 and 9.19 log it, but for the fields that are not read.
std::string rnn_record(std::string_view field, std::string_view layout, std::string_view lengths) {
  return cudnn_record("cudnnRNNForward", fmt::format(R"(rnnDesc: type=cudnnRNNDescriptor_t:
    cellMode: type=cudnnRNNMode_t; val=CUDNN_LSTM (2);
    hiddenSize: type=int; val=8;
    {}
xDesc: type=cudnnRNNDataDescriptor_t:
    dataType: type=cudnnDataType_t; val=CUDNN_DATA_FLOAT (0);
    dimA: type=int; val=[5,3,6];
    seqLengthArray: type=int; val=[{}];
    layout: type=cudnnRNNDataLayout_t; val=CUDNN_RNN_DATA_LAYOUT_{} (0);)",
                                                     field, lengths, layout));
}

TEST(ApiLog, ARecurrentLayerSaysEachWayInWhichItsReplayDiffers) {
  const auto remark = [](std::string_view field, std::string_view layout = "SEQ_MAJOR_UNPACKED",
                         std::string_view lengths = "5,5,5") {
    const api_log::ApiLog log = read_api_text(rnn_record(field, layout, lengths));
    EXPECT_EQ(log.ops.size(), 1);
    return log.simplified.empty() ? "" : log.simplified[0].reason;
  };
  EXPECT_EQ(remark("projSize: type=int; val=8;"), "");
  EXPECT_EQ(remark("", "SEQ_MAJOR_PACKED", "5,3,2"),
            "a packed batch is replayed padded; shorter sequences are replayed at full length");
  EXPECT_THAT(remark("", "BATCH_MAJOR_UNPACKED"), HasSubstr("batch-major"));
  EXPECT_THAT(remark("recProjSize: type=int; val=4;"), HasSubstr("projection"));
  EXPECT_THAT(remark("algo: type=cudnnRNNAlgo_t; val=CUDNN_RNN_ALGO_PERSIST_STATIC (1);"),
              HasSubstr("persistent"));
  for (const std::string name : {"mathMode", "math_mode"})
    EXPECT_THAT(remark(name + ": type=cudnnMathType_t; val=CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION (2);"),
                HasSubstr("ALLOW_CONVERSION"));
}

TEST(ApiLog, AConvolutionThatMayConvertDownSaysThatItsReplayDoesNot) {
  std::string text = forward_record(2);
  constexpr std::string_view usual = "CUDNN_DEFAULT_MATH";
  text.replace(text.find(usual), usual.size(), "CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION");
  const api_log::ApiLog log = read_api_text(text);
  EXPECT_THAT(log.simplified.at(0).reason, HasSubstr("ALLOW_CONVERSION"));
  EXPECT_THAT(api_log::crash_scenario(log)->description, HasSubstr("ALLOW_CONVERSION"));
}

TEST(ApiLog, AnErrorBelongsToTheLastCallOfItsOwnThread) {
  const std::string before = forward_record(2, "GEMM", 1) + forward_record(3, "GEMM", 2);
  const api_log::ApiLog log = read_api_text(
      before + cudnn_error_record("cudnnConvolutionForward", "CUDNN_STATUS_EXECUTION_FAILED", 1));
  ASSERT_TRUE(log.error);
  EXPECT_EQ(log.error->line, std::ranges::count(before, '\n') + 1);
  const Scenario crash = api_log::crash_scenario(log).value();
  ASSERT_EQ(crash.ops.size(), 2);
  EXPECT_EQ(crash.ops[0].role, Role::bystander);
  EXPECT_EQ(crash.ops[1].role, Role::failed);
  EXPECT_EQ(crash.ops[1].problem.as<Convolution>().batch, 2);
  EXPECT_EQ(crash.origin.status, "CUDNN_STATUS_EXECUTION_FAILED");
}

TEST(ApiLog, ADeclinedQueryOrAnErrorThatTheJobOutlivedIsNoFailure) {
  EXPECT_FALSE(read_api_text(cudnn_error_record("cudnnBackendFinalize", "CUDNN_STATUS_NOT_SUPPORTED")).error);
  std::string text =
      forward_record(1) + cudnn_error_record("cudnnConvolutionForward", "CUDNN_STATUS_NOT_SUPPORTED");
  for (int batch = 2; batch < 20; ++batch) text += forward_record(batch);
  const api_log::ApiLog log = read_api_text(text);
  EXPECT_FALSE(log.error);
  EXPECT_THAT(api_log::crash_scenario(log)->assumed, ElementsAre("op[7].role"));
}

TEST(ApiLog, InvalidSizesAreKeptAsLogged) {
  const api_log::ApiLog log = read_api_text(forward_record(0));
  EXPECT_TRUE(log.ops.at(0).as_logged);
}

TEST(ApiLog, ADamagedLogGivesOnlyScenariosThatCanBeReadBack) {
  const std::string whole =
      forward_record(2) + sgemm_record(3, 4, 5) + execute_record(1) +
      cudnn_record("cudnnBackendExecute", "") +
      cudnn_record("cudnnBackendExecuteGraphVisualize", logged_json) +
      lt_line("cublasLtMatmul", "rows=3 cols=5 ld=3", "rows=5 cols=4 ld=5", "rows=3 cols=4 ld=3", "");
  constexpr std::string_view debris = "0-9,[]=; \n";
  std::mt19937 random(1);
  int64_t scenarios = 0;
  for (int round = 0; round < 100; ++round) {
    std::string text = whole;
    for (int hit = 0; hit < 30; ++hit) text[random() % text.size()] = debris[random() % debris.size()];
    text.resize(text.size() - (random() % 2000));
    for (const Scenario& scenario : api_log::workload_scenarios(read_api_text(text))) {
      EXPECT_TRUE(parse_scenario(scenario_toml(scenario), "again.toml") == scenario);
      ++scenarios;
    }
  }
  EXPECT_GT(scenarios, 50);
}

}  // namespace
}  // namespace gpurepro
