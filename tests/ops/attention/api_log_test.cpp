// cudnn-frontend's log in format 2.0, and damaged. The real wheel's test has format 1.0.
#include <gmock/gmock.h>

#include "ops/attention/cases.h"
#include "scenario/scenario_file.h"
#include "support/api_log_text.h"
#include "text/json.h"

namespace gpurepro::testing {
namespace {

Json frontend_graph() {
  Json graph = {{"context", {{"io_data_type", "HALF"}}}, {"json_version", "2.0"}};
  graph["nodes"][0] = {{"tag", "SDPA"},
                       {"attn_scale_value", "3E99999A"},
                       {"diagonal_alignment", "BOTTOM_RIGHT"},
                       {"left_bound", 40},
                       {"right_bound", 0},
                       {"dropout_probability", nullptr},
                       {"inputs", {{"Q", 11}, {"K", 12}, {"V", 13}}},
                       {"outputs", {{"O", 14}}}};
  for (int id = 11; id <= 14; ++id) {
    const int heads = id == 12 || id == 13 ? 2 : 4;
    graph["tensors"].push_back({{"uid", id},
                                {"data_type", nullptr},
                                {"dim", {3, heads, 96, 32}},
                                {"stride", {96 * heads * 32, 32, heads * 32, 1}}});
  }
  return graph;
}

std::string frontend_log(const std::string& graph) {
  return "[cudnn_frontend] INFO: Auto-selected SDPA implementation COMPOSITE\n" + graph + "\n";
}

TEST(FrontendLog, FormatTwoGivesTheSizesTheScaleAndTheWindow) {
  const Op wanted =
      attention_op("forward",
                   "dtype='f16', batch=3, heads=4, key_heads=2, queries=96, head_size=32, layout='bshd', "
                   "scale=0.3, causal=true, bottom_right=true, window=40, inference=true");
  EXPECT_EQ(scenario_toml({.ops = read_api_text(frontend_log(frontend_graph().dump())).ops}),
            scenario_toml({.ops = {wanted}}));
}

TEST(FrontendLog, AGraphThatCannotBeReadIsNamedWithItsLineAndTheOnesBeforeItAreKept) {
  const auto changed = [](const char* place, const Json& value) {
    Json graph = frontend_graph();
    graph[Json::json_pointer(place)] = value;
    return graph.dump();
  };
  const std::string whole = frontend_graph().dump();
  for (const auto& [line, cause] : std::initializer_list<std::pair<std::string, const char*>>{
           {whole.substr(0, 200), "line 4: its graph is cut or damaged"},
           {changed("/json_version", "3.0"), "line 4: its graph is in format \"3.0\""},
           {changed("/nodes/0/inputs/K", 99),
            "line 4: its graph is not as expected: it lists no tensor for K"},
           {"{\"context\":" + std::string(100'000, '['),
            "line 4: its graph is not as expected: it nests too deeply"},
           {changed("/tensors/0/dim", {3, 4}), "does not have four axes"},
           {changed("/tensors/1/dim/3", 64), "do not fit each other"},
           {changed("/nodes/0/tag", "LAYER_NORM"), "LAYER_NORM"}}) {
    const api_log::ApiLog log = read_api_text(frontend_log(whole) + frontend_log(line));
    EXPECT_EQ(log.ops.size(), 1) << cause;
    ASSERT_EQ(log.skipped.size(), 1) << cause;
    EXPECT_THAT(log.skipped[0].reason, ::testing::HasSubstr(cause));
  }
}

}  // namespace
}  // namespace gpurepro::testing
