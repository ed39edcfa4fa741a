// The real cuDNN plans our attention for cards that are not here, beside NVIDIA's own Python wheel.
#include <gmock/gmock.h>

#include "cards/known_cards.h"
#include "ops/attention/cases.h"
#include "scenario/description.h"
#include "scenario/scenario_file.h"
#include "support/api_log_text.h"
#include "support/fake_stack.h"
#include "support/paths.h"
#include "support/real_stacks.h"
#include "text/json.h"

namespace gpurepro::testing {
namespace {

class RealAttention : public ::testing::Test {
 protected:
  void SetUp() override {
    if (planning_stacks().size() < 2 || !std::filesystem::exists(stub) || !std::filesystem::exists(wheel))
      GTEST_SKIP() << no_real_stack;
    stack = planning_stacks().back().path;
  }

  Runner runner_with(const std::string& folders) const {
    return Runner({.stack = find_stack(stack),
                   .executable = executable(),
                   .variables = {{"LD_LIBRARY_PATH", folders}}});
  }

  Finished ask_wheel(const Card& card, const std::vector<Op>& ops) const {
    return Process({wheel, source_folder() / "tests/ops/attention/frontend_wheel.py"},
                   {{"LD_LIBRARY_PATH", libraries()},
                    {"CUDNN_FRONTEND_LOG_INFO", "1"},
                    {"CUDNN_FRONTEND_LOG_FILE", folder / "frontend.log"}},
                   Json::array({card.properties, ops}).dump())
        .wait();
  }

  std::string libraries() const { return fmt::format("{}:{}/lib", stub.string(), stack); }

  const std::filesystem::path stub = cache_folder() / "stub";
  const std::filesystem::path wheel = cache_folder() / "frontend-wheel/bin/python";
  const std::string layer = "dtype='bf16', batch=2, heads=8, queries=1024, head_size=128";
  const std::vector<Op> common = {attention_op("forward", layer),
                                  attention_op("forward", layer + ", causal=true, key_heads=2"),
                                  attention_op("backward", layer + ", causal=true, window=100, scale=0.3")};
  std::string stack;
  ScratchFolder folder;
};

// The frontend writes "eng1_k2=1_k13=0", with the knobs in cuDNN's order.
std::string in_our_spelling(std::string_view tag) {
  auto parts = split(tag, '_');
  std::sort(parts.begin() + 1, parts.end(), [](std::string_view a, std::string_view b) {
    return std::pair(a.find('='), a) < std::pair(b.find('='), b);
  });
  return parts.size() == 1 ? std::string(tag)
                           : fmt::format("{}{{{}}}", parts[0], fmt::join(std::span(parts).subspan(1), ","));
}

TEST_F(RealAttention, ThreeGenerationsOfferUsTheEnginesThatTheyOfferNvidiasWheel) {
  Runner runner = runner_with(libraries());
  for (const char* name : {"a100", "h200", "b200"}) {
    const Finished theirs = ask_wheel(find_card(name), common);
    ASSERT_EQ(theirs.exit_code, 0) << theirs;
    for (size_t i = 0; i < common.size(); ++i) {
      std::vector<std::string> wanted;
      for (const std::string_view tag : split(split(theirs.out, '\n').at(i), ' ')) {
        if (std::ranges::count(wanted, in_our_spelling(tag)) == 0) wanted.push_back(in_our_spelling(tag));
      }
      std::vector<std::string> offered;
      for (const Algorithm& one : runner.plan_on(find_card(name), common[i]).configurations) {
        if (one.heuristics.front() == "a" && !one.refusal) offered.push_back(one.name);
      }
      EXPECT_EQ(offered, wanted) << name << ", " << describe(common[i]);
    }
  }
}

TEST_F(RealAttention, OnBlackwellADeterministicOrFp8BackwardPassHasOnlyTheFrontendsOwnEngine) {
  Runner runner = runner_with(libraries());
  const std::string sizes = "batch=2, heads=8, queries=256, head_size=128, ";
  for (const char* options : {"dtype='bf16', deterministic=true", "dtype='e4m3'"}) {
    const Offers offers = runner.plan_on(find_card("b200"), attention_op("backward", sizes + options));
    ASSERT_EQ(offers.configurations.size(), 1) << options << describe(offers.failure.value_or(Failure{}));
    EXPECT_THAT(offers.configurations[0].name,
                ::testing::MatchesRegex(R"(eng5\{k[0-9]+=(2|31),k[0-9]+=(2|31)\})"));
  }
}

TEST_F(RealAttention, AnH200TakesEveryOptionAndAT4None) {
  Runner runner = runner_with(libraries());
  const std::string sizes = "batch=2, heads=8, queries=256, head_size=128, ";
  for (const char* pass : {"forward", "backward"}) {
    for (const char* options :
         {"dtype='f16', padded=true, bias='hqk', dropout=0.1, layout='bshd'",
          "dtype='bf16', keys=512, causal=true, bottom_right=true, window=64, padded=true",
          "dtype='e4m3', causal=true"}) {
      const Op op = attention_op(pass, sizes + options);
      const Offers offers = runner.plan_on(find_card("h200"), op);
      EXPECT_FALSE(offers.failure) << describe(op) << ": " << describe(*offers.failure);
      EXPECT_THAT(offers.configurations,
                  ::testing::Contains(::testing::Field(&Algorithm::workspace_bytes, ::testing::Ge(0))));
      EXPECT_EQ(runner.plan_on(find_card("t4"), op).failure.value_or(Failure{}).outcome, Outcome::declined)
          << describe(op);
    }
  }
}

TEST_F(RealAttention, TheFrontendsOwnLogGivesTheSameOperationsWithTheirScaleAndWindow) {
  ASSERT_EQ(ask_wheel(find_card("h200"), common).exit_code, 0);
  EXPECT_EQ(scenario_toml({.ops = read_api_text(folder.read("frontend.log")).ops}),
            scenario_toml({.ops = common}));
}

// Beyond the examples that every kind has: what the fake cannot verify, and what the log shows only in part.
TEST_F(RealAttention, CudnnsLogGivesBackDropoutFp8AndTheBiasGradient) {
  const std::string sizes = "batch=2, heads=4, queries=64, head_size=32, ";
  std::vector<Op> sent;
  for (const char* pass : {"forward", "backward"}) {
    for (const char* options :
         {"dtype='f16', dropout=0.1, bias='bk'", "dtype='e4m3', key_heads=2, causal=true",
          "dtype='bf16', window=16, lookahead=16",
          "dtype='bf16', padded=true, causal=true, bottom_right=true, window=16"})
      sent.push_back(attention_op(pass, sizes + options));
  }
  sent.push_back(attention_op("backward", sizes + "dtype='f16', bias='hqk', bias_gradient=true"));
  sent.push_back(attention_op("backward", sizes + "dtype='e4m3', gradient_dtype='e5m2'"));
  {
    Runner runner({.stack = find_stack(stack),
                   .executable = executable(),
                   .variables = {{"CUDNN_LOGLEVEL_DBG", "3"}, {"CUDNN_LOGDEST_DBG", folder / "cudnn.log"}}});
    for (const Op& op : sent) EXPECT_FALSE(runner.describe({op, true}).failure) << describe(op);
  }
  EXPECT_EQ(scenario_toml({.ops = read_api_text(folder.read("cudnn.log")).ops}),
            scenario_toml({.ops = sent}));

  const std::string log = folder.read("cudnn.log");
  std::string quoted;
  for (const std::string_view line : split(log, '\n')) {
    if (contains(line, "\"operationGraph\":")) quoted.append(line).push_back('\n');
  }
  EXPECT_EQ(read_api_text(quoted).ops, read_api_text(log).ops) << "from the graphs' lines alone";
}

}  // namespace
}  // namespace gpurepro::testing
