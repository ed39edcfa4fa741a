// What a replay leaves out of a logged attention is said, and nothing is counted twice.
#include <gmock/gmock.h>

#include "ops/attention/cases.h"
#include "ops/validation.h"
#include "support/api_log_text.h"
#include "support/fake_stack.h"
#include "text/json.h"

namespace gpurepro::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// Plain attention in the frontend's log, with values put at these places.
std::string intended_attention(const std::vector<std::pair<std::string, Json>>& changes = {}) {
  Json graph = Json::parse(R"({"context": {"io_data_type": "HALF"}, "json_version": "2.0",
      "nodes": [{"tag": "SDPA", "inputs": {"Q": 0, "K": 1, "V": 2}, "outputs": {"O": 3}}]})");
  for (int uid = 0; uid < 5; ++uid) {
    graph["tensors"].push_back(
        {{"uid", uid}, {"data_type", nullptr}, {"dim", {1, 2, 8, 8}}, {"stride", {128, 64, 8, 1}}});
  }
  for (const auto& [place, value] : changes) graph[Json::json_pointer(place)] = value;
  return graph.dump() + "\n";
}

std::string remark_on(const std::vector<std::pair<std::string, Json>>& changes) {
  return read_api_text(intended_attention(changes)).simplified.at(0).reason;
}

TEST(SimplifiedAttention, WhatTheFrontendLogsAndAScenarioCannotSayIsNamed) {
  EXPECT_THAT(remark_on({}), ::testing::StartsWith("any score modifier"));
  EXPECT_THAT(remark_on({{"/nodes/0/outputs/RNG_DUMP", 4}}), HasSubstr("its RNG_DUMP is left out"));
  EXPECT_THAT(remark_on({{"/nodes/0/inputs/CU_SEQ_LEN_Q", 4}}), HasSubstr("its CU_SEQ_LEN_Q is left out"));
  EXPECT_THAT(remark_on({{"/nodes/0/stats_use_log2", true}}), HasSubstr("its stats_use_log2 is left out"));
  EXPECT_THAT(remark_on({{"/tensors/1/ragged_offset_uid", 4}}), HasSubstr("ragged sequences are padded"));
  EXPECT_THAT(remark_on({{"/nodes/0/inputs/Bias", 4}}), Not(HasSubstr("Bias")));
  EXPECT_THAT(remark_on({{"/nodes/0/inputs/Bias", 4}, {"/tensors/4/data_type", "FLOAT"}}),
              HasSubstr("its Bias has the type of its queries"));
  EXPECT_THAT(remark_on({{"/nodes/0/inputs/Bias", 4}, {"/tensors/4/dim", {1, 1, 1, 1}}}),
              HasSubstr("its bias of one value"));
}

TEST(SimplifiedAttention, ImportAndTriageSayWhatIsLeftOutAndTheCallCountsAsAssumed) {
  const std::string log = intended_attention({{"/nodes/0/alibi_mask", true}});
  const FakeStack fake({.driver = ""});
  EXPECT_THAT(fake.gpurepro({"import", "-"}, log).err,
              HasSubstr("simplified 1 call of cudnn-frontend: ALiBi is left out"));
  EXPECT_THAT(
      fake.gpurepro({"triage", "-"}, log + "RuntimeError: cuDNN SDPA execution failed with error code X\n")
          .out,
      HasSubstr("the replay simplifies this call: ALiBi is left out"));
  EXPECT_THAT(api_log::crash_scenario(read_api_text(log))->assumed, ::testing::Contains("op[0]"));
}

TEST(SimplifiedAttention, CudnnsOwnGraphTakesThePlaceOfTheFrontends) {
  const std::string tensor = R"("dataType":"CUDNN_DATA_HALF","dim":[2,8],"stride":[8,1]})";
  const std::string own = cudnn_record(
      "cudnnBackendFinalizeGraphVisualize",
      R"(    apiLog: type=json; val={"operationGraph":{"nodes":[{"operation":"CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR",)"
      R"("pointwiseMode":"CUDNN_POINTWISE_TANH_FWD","X":"1","Y":"2"}],"tensors":[{"name":"1",)" +
          tensor + R"(,{"name":"2",)" + tensor + "]}};\n");
  const api_log::ApiLog log = read_api_text(intended_attention() + own);
  ASSERT_EQ(log.ops.size(), 1);
  EXPECT_EQ(log.ops[0].problem->kind(), "graph");
  EXPECT_EQ(log.last_calls.size(), 1);
  EXPECT_THAT(log.simplified, ::testing::IsEmpty());
  EXPECT_EQ(read_api_text(own + intended_attention()).last_calls.back().op.problem->kind(),
            "attention_forward")
      << "a graph that never reached cuDNN";
}

TEST(SimplifiedAttention, AGraphThatTheFrontendRefusesIsAFailureButAnEngineThatItPassesOverIsNot) {
  const std::string error =
      intended_attention() +
      "[cudnn_frontend] ERROR: Too wide. [\"GRAPH_NOT_SUPPORTED\"] because (d > 4) at a.h:1\n";
  const FakeStack fake({.driver = ""});
  EXPECT_THAT(fake.gpurepro({"triage", "-"}, error).out, HasSubstr("no GPU failure"));
  EXPECT_THAT(
      fake.gpurepro({"triage", "-"}, error + "[cudnn_frontend] ERROR: validate_subtree() at b.h:2\n").out,
      HasSubstr("frontend refused this graph"));
}

TEST(AttentionLengths, ABatchThatIsAllPaddingIsInvalid) {
  Op op = attention_op("forward", "dtype='f16', batch=2, queries=9, head_size=8, query_lengths=[0, 9]");
  EXPECT_FALSE(find_invalid(op));
  *op.problem->batch_size() = 1;
  EXPECT_EQ(find_invalid(op).value().field, "query_lengths");
}

TEST(GraphStrides, AnInputMayOverlapItselfAndAnOutputMayNot) {
  const auto flaw_with = [](const std::string& of_x, const std::string& of_y) {
    return find_invalid(
        inline_op("kind='graph', dtype='f32', as_logged=true, nodes=[{op='relu', x='x', y='y'}], "
                  "tensors=[{name='x', dims=[3, 4], strides=" +
                  of_x + "}, {name='y', dims=[3, 4], strides=" + of_y + "}]"));
  };
  EXPECT_FALSE(flaw_with("[0, 1]", "[1, 5]"));
  EXPECT_EQ(flaw_with("[4, 1]", "[3, 1]").value().field, "tensors[1].strides");
}

TEST(GraphSizes, AMaximumAsTheFrontendWritesItForSinksIsValid) {
  EXPECT_FALSE(
      find_invalid(inline_op("kind='graph', dtype='f32', nodes=[{op='reduction', mode='max', x='x', y='m'}, "
                             "{op='max', x='m', b='sink', y='y'}], "
                             "tensors=[{name='x', dims=[2, 4]}, {name='m', dims=[2, 4], virtual=true}, "
                             "{name='sink', dims=[2, 1]}, {name='y', dims=[2, 1]}]")));
}

TEST(GraphInALog, OneThatIsCutAtTheEndOfTheLogIsNamed) {
  const api_log::ApiLog log =
      read_api_text(forward_record(2) +
                    "I! CuDNN (v91900 56) function cudnnBackendFinalizeGraphVisualize() called:\n"
                    R"(i!     apiLog: type=json; val={"operationGraph":{"no)");
  EXPECT_EQ(log.ops.size(), 1);
  EXPECT_THAT(log.dropped_last.value_or(""), HasSubstr("its graph is cut short"));
}

TEST(GraphBatch, ASweepIsRefusedWhereNothingGrowsAndWarnsWhereOnlySomeDoes) {
  const std::string graph =
      "schema = 1\nname = 'g'\n[[op]]\nkind = 'graph'\ndtype = 'f32'\nnodes = [{op = 'relu', x = 'x', y = "
      "'y'}]\n"
      "tensors = [{name = 'x', dims = [1, 4, 4]}, {name = 'y', dims = [1, 4, 4]}]\n";
  const FakeStack fake({.driver = ""});
  const ScratchFolder folder;
  const auto sweep = [&](const std::string& text) {
    folder.write("g.toml", text);
    return fake.gpurepro({"sweep", "batch", folder / "g.toml", "--free", "1GiB"});
  };
  const Finished alone = sweep(graph);
  EXPECT_EQ(alone.exit_code, 2);
  EXPECT_THAT(alone.err, HasSubstr("none to vary"));
  EXPECT_THAT(
      sweep(graph + "[[op]]\nkind = 'attention_forward'\ndtype = 'f16'\nqueries = 8\nhead_size = 8\n").out,
      HasSubstr("No size of graph f32 relu"));
}

TEST(LoggedGpu, ItsNameLosesItsQuotesAndAnEmptyOneIsNone) {
  const auto gpu_in = [](const std::string& value) {
    return read_api_text(
               cudnn_record("cudnnBackendFinalize", "    deviceName: type=string; val=" + value + ";\n"))
        .gpu;
  };
  EXPECT_EQ(gpu_in("\"NVIDIA H200\""), "NVIDIA H200");
  EXPECT_EQ(gpu_in("\"\""), std::nullopt);
}

}  // namespace
}  // namespace gpurepro::testing
