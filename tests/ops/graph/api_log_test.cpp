#include <gmock/gmock.h>

#include "cards/known_cards.h"
#include "ops/graph/graph_cases.h"
#include "ops/graph/problem.h"
#include "support/api_log_text.h"
#include "support/fake_stack.h"
#include "support/real_stacks.h"

namespace gpurepro::testing {
namespace {

using ::testing::HasSubstr;

// What the real cuDNN logs while it builds the graphs.
std::string real_log_of(const std::string& stack, const std::vector<Op>& ops) {
  const ScratchFolder logs;
  {
    Runner runner({.stack = find_stack(stack),
                   .executable = executable(),
                   .variables = {{"CUDA_VISIBLE_DEVICES", ""},
                                 {"CUDNN_LOGLEVEL_DBG", "3"},
                                 {"CUDNN_LOGDEST_DBG", logs / "cudnn.log"}}});
    for (const Op& op : ops) {
      const MaybeFailure failure = runner.describe({op}).failure;
      EXPECT_FALSE(failure) << describe(op) << ": " << describe(*failure);
    }
  }
  return logs.read("cudnn.log");
}

std::multiset<std::string> node_kinds_of(const Op& op) {
  std::multiset<std::string> kinds;
  for (const Graph::Node& node : op.problem.as<Graph>().nodes) kinds.insert(node.op);
  return kinds;
}

// The first way back renames the tensors.
TEST(GraphLog, EveryKindOfNodeComesBackFromTheRealLibrarysLogAndThenStaysTheSame) {
  if (!real_stack(9)) GTEST_SKIP() << no_real_stack;
  std::vector<Op> sent = graphs_in("export.toml");
  std::ranges::copy(graphs_in("rebuilt.toml"), std::back_inserter(sent));
  const api_log::ApiLog once = read_api_text(real_log_of(real_stack(9)->path, sent));
  EXPECT_TRUE(once.skipped.empty()) << once.skipped[0].reason;
  ASSERT_EQ(once.ops.size(), sent.size());
  for (size_t index = 0; index < sent.size(); ++index) {
    EXPECT_EQ(node_kinds_of(once.ops[index]), node_kinds_of(sent[index]));
    EXPECT_EQ(operand_bytes(once.ops[index]), operand_bytes(sent[index]));
  }
  const api_log::ApiLog twice = read_api_text(real_log_of(real_stack(9)->path, once.ops));
  EXPECT_EQ(scenario_toml({.ops = twice.ops}), scenario_toml({.ops = once.ops}));
  EXPECT_THAT(scenario_toml({.ops = once.ops}),
              HasSubstr("alpha = 2.0, mode = \"convolution\", padding = [0, 1], padding_after = [2, 0], "
                        "stride = [2, 1], dilation = [1, 2]"));
}

TEST(GraphLog, TheRealLibraryOffersEnginesForAFusedConvolutionOnADescribedCard) {
  if (!real_stack(9)) GTEST_SKIP() << no_real_stack;
  const Op op = load_scenarios({"cudnn-fused-engine-34"}).at(0).ops.at(0);
  const Offers offers = Runner({.stack = find_stack(real_stack(9)->path), .executable = executable()})
                            .plan_on(find_card("a100"), op);
  ASSERT_FALSE(offers.failure) << describe(*offers.failure);
  EXPECT_TRUE(offers.configurations.at(0).workspace_bytes);
}

std::string tree_tensor(std::string_view port, int uid) {
  return fmt::format(R"(
        {}: type=CUDNN_BACKEND_TENSOR_DESCRIPTOR:
            type: type=cudnnDataType_t; val=CUDNN_DATA_HALF (2);
            dimA: type=int; val=[2,4,8];
            strideA: type=int; val=[32,8,1];
            uid: type=int64_t; val={};)",
                     port, uid);
}

std::string pointwise_tree(std::string_view mode) {
  return fmt::format(R"(descriptor: type=CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR:
    operation: type=CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR:
        pwDesc: type=CUDNN_BACKEND_POINTWISE_DESCRIPTOR:
            mode: type=cudnnPointwiseMode_t; val=CUDNN_POINTWISE_{} (1);{}{})",
                     mode, tree_tensor("xDesc", 1), tree_tensor("yDesc", 2));
}

std::string executed_tree(std::string_view mode) {
  return cudnn_record("cudnnBackendExecute", pointwise_tree(mode) + "\nengine_id: type=int; val=2;");
}

std::string json_of_node(std::string_view node, int schema = 4) {
  return fmt::format(R"({{"schemaVersion":{},"operationGraph":{{"tensors":[)"
                     R"({{"name":"1","dataType":"CUDNN_DATA_HALF","dim":[2,4,8],"stride":[32,8,1]}},)"
                     R"({{"name":"2","dataType":"CUDNN_DATA_HALF","dim":[2,4,8],"stride":[32,8,1]}}],)"
                     R"("nodes":[{{"X":"1","Y":"2","operation":"CUDNN_BACKEND_OPERATION_{}}}]}}}})",
                     schema, node);
}

constexpr std::string_view index_node =
    R"(POINTWISE_DESCRIPTOR","pointwiseMode":"CUDNN_POINTWISE_GEN_INDEX","axis":2)";

std::string finalized(const std::string& json) {
  return cudnn_record("cudnnBackendFinalize", pointwise_tree("GEN_INDEX")) +
         cudnn_record("cudnnBackendFinalizeGraphVisualize", "apiLog: type=json; val=" + json + ";");
}

TEST(GraphLog, AnExecutedTreeStandsForTheJsonOfItsGraphAndKeepsItsEngine) {
  const api_log::ApiLog log = read_api_text(finalized(json_of_node(index_node)) + executed_tree("GEN_INDEX") +
                                            executed_tree("GEN_INDEX"));
  ASSERT_EQ(log.ops.size(), 1);
  EXPECT_EQ(log.ops[0].problem.as<Graph>().nodes.at(0).wholes.at("axis"), 2);
  EXPECT_EQ(log.ops[0].count, 2);
  EXPECT_EQ(log.ops[0].call.algorithm, "eng2");
  EXPECT_TRUE(log.skipped.empty() && log.simplified.empty());
}

TEST(GraphLog, WithoutJsonATreeServesOnlyIfItShowsAllOfItsNodes) {
  EXPECT_EQ(describe(read_api_text(executed_tree("TANH_FWD")).ops.at(0)),
            "graph f16 tanh [2,4,8] -> [2,4,8]");
  EXPECT_THAT(read_api_text(executed_tree("GEN_INDEX")).skipped.at(0).reason,
              HasSubstr("CUDNN_POINTWISE_GEN_INDEX node"));
}

TEST(GraphLog, AGraphThatCannotBeReadIsNamedWithItsLineAndTheCallsBeforeItAreKept) {
  const std::string whole = json_of_node(index_node);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {whole.substr(0, whole.find("\"nodes")), "its graph is cut short"},
      {"{]" + whole, "its graph is damaged at character 2"},
      {json_of_node("SIGNAL_DESCRIPTOR\""), "a graph with a SIGNAL node cannot be rebuilt"},
      {json_of_node(R"(RESHAPE_DESCRIPTOR","Z":"9")"), "its graph cannot be read: a node names tensor 9"},
      {R"({"schemaVersion":9,"graph":{}})",
       "its graph cannot be read: \"operationGraph\" is missing; its graph is in format 9"}};
  for (const auto& [json, cause] : cases) {
    const std::string text = forward_record(2) + finalized(json);
    const api_log::ApiLog log = read_api_text(text);
    const auto line = 1 + std::ranges::count(text.substr(0, text.find("apiLog")), '\n');
    EXPECT_EQ(log.ops.size(), 1);
    EXPECT_THAT(log.skipped.at(0).reason, HasSubstr(fmt::format("line {}: {}", line, cause)));
    EXPECT_EQ(api_log::crash_scenario(log)->ops.at(0).role, Role::bystander);
  }
}

TEST(GraphLog, ASettingOfALaterReleaseIsNamedAsLeftOut) {
  const api_log::ApiLog log = read_api_text(
      finalized(json_of_node(std::string(index_node) + R"(,"step":2)", 7)) + executed_tree("GEN_INDEX"));
  EXPECT_THAT(log.simplified.at(0).reason,
              ::testing::AllOf(HasSubstr("\"step\" is not known"), HasSubstr("format 7")));
}

TEST(GraphLog, CallsThatDifferOnlyInAlignmentAreNotTakenForOneAnother) {
  const auto at = [](std::string_view address) {
    std::string text = forward_record(2);
    return text.replace(text.find("0x7f0000000000"), address.size(), address);
  };
  const api_log::ApiLog log =
      read_api_text(at("0x7f0000000100") + at("0x7f0000000104") + at("0x7f0000000200"));
  ASSERT_EQ(log.ops.size(), 2);
  EXPECT_EQ(log.ops[0].count, 2);
  EXPECT_EQ(log.ops[1].misalign, 1);
}

}  // namespace
}  // namespace gpurepro::testing
