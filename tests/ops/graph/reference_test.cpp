// The fake's interpreter shares no arithmetic with the reference, so each is the other's witness.
#include <gmock/gmock.h>

#include "ops/graph/graph_cases.h"
#include "ops/graph/problem/calculation.h"
#include "ops/graph/problem/node_types.h"
#include "support/fake_stack.h"

namespace gpurepro::testing {
namespace {

using ::testing::HasSubstr;

std::string ending_of(Runner& runner, const Op& op) {
  const AttemptResult result = runner.attempt({.op = op, .precision = true});
  return result.failure ? fmt::format("{}: {}", name_of(result.outcome()), describe(*result.failure))
                        : "pass";
}

TEST(GraphReference, AFusedConvolutionIsExactOnWholeNumbersAndShowsAFlippedBit) {
  const FakeStack healthy;
  const AttemptResult result = Runner(healthy.runner_options()).attempt({.op = fused_convolution()});
  ASSERT_FALSE(result.failure);
  EXPECT_TRUE(result.check->exact);
  EXPECT_EQ(result.check->compared, 2 * 4 * 3 * 5);
  const FakeStack faulty({.plants = {{.fault = Fault::flipped_bit, .amount = 14}}});
  EXPECT_EQ(Runner(faulty.runner_options()).attempt({.op = fused_convolution()}).outcome(),
            Outcome::wrong_result);
}

TEST(GraphReference, EveryKindOfStepPassesOnTheGpuAndOnTheHostUnlessAnElementIsWrong) {
  for (const bool kernels_load : {true, false}) {
    const FakeStack healthy({.kernels_load = kernels_load});
    const FakeStack faulty({.kernels_load = kernels_load, .plants = {{.fault = Fault::wrong_element}}});
    Runner sound(healthy.runner_options());
    Runner wrong(faulty.runner_options());
    for (const Op& op : graphs_in("export.toml")) {
      EXPECT_EQ(ending_of(sound, op), "pass") << op.name;
      EXPECT_THAT(ending_of(wrong, op), HasSubstr("wrong_result")) << op.name;
    }
  }
}

TEST(GraphReference, EachPointwiseModePassesOrSaysThatItHasNoFormula) {
  const FakeStack fake;
  Runner runner(fake.runner_options());
  std::vector<std::string_view> unverified;
  for (const NodeType& type : node_types()) {
    if (type.mode.empty()) continue;
    std::vector<std::string> tensors;
    std::string node = fmt::format("op='{}'{}", type.op, type.op == "index" ? ", axis=1" : "");
    for (const Slot& slot : type.slots) {
      if (!slot.is_port()) continue;
      tensors.push_back(fmt::format("{{name='{}', dims=[2,5,7]}}", slot.key));
      node += fmt::format(", {0}='{0}'", slot.key);
    }
    const std::string ending = ending_of(
        runner, inline_op(graph_fields(fmt::format("{}", fmt::join(tensors, ",")), "{" + node + "}")));
    if (ending.starts_with("unverified")) {
      unverified.push_back(type.op);
    } else {
      EXPECT_EQ(ending, "pass") << type.op;
    }
  }
  EXPECT_THAT(unverified,
              ::testing::ElementsAre("mod", "pow", "atan2", "tan", "tanh_backward", "sigmoid_backward",
                                     "elu_backward", "gelu_backward", "gelu_tanh_backward",
                                     "softplus_backward", "swish_backward"));
}

TEST(GraphReference, LongSumsGetSparserInputsSoThatTheyStayExactOrFinite) {
  const auto calculation_of = [](const std::string& last) {
    const Op op =
        inline_op("dtype='bf16', " +
                  graph_fields("{name='a', dims=[1,8,65536]}, {name='b', dims=[1,65536,8]},"
                               "{name='c', dims=[1,8,8], virtual=true}, {name='y', dims=[1,8,8]}",
                               "{op='matmul', a='a', b='b', c='c'}, {op='" + last + "', x='c', y='y'}"));
    const Calculation made = calculation_for(op.problem.as<Graph>(), op.dtype, false);
    return std::tuple(made.exact, made.thinning, made.unverified);
  };
  EXPECT_EQ(calculation_of("relu"), std::tuple(true, 1.0 / 32, ""));
  EXPECT_EQ(calculation_of("exp"), std::tuple(false, 1.0 / 128, ""));
  EXPECT_THAT(std::get<2>(calculation_of("log")), HasSubstr("no finite result"));
}

TEST(GraphReference, AStepAfterAConvolutionIsNotVerifiedSinceWinogradMayCrossIt) {
  const Op op =
      inline_op(graph_fields("{name='x', dims=[1,2,4,4]}, {name='w', dims=[2,2,3,3]}, {name='c', "
                             "dims=[1,2,2,2], virtual=true}, {name='y', dims=[1,2,2,2]}",
                             "{op='conv_forward', x='x', w='w', y='c'}, {op='floor', x='c', y='y'}"));
  EXPECT_THAT(calculation_for(op.problem.as<Graph>(), op.dtype, false).unverified, HasSubstr("has a step"));
}

TEST(GraphReference, ALengthIsNeverPastItsTensorAndAShortOneIsNotVerified) {
  const auto with_length = [](const std::string& value) {
    return inline_op(
        graph_fields("{name='a', dims=[2,6,4]}, {name='b', dims=[2,4,3]}, {name='c', dims=[2,6,3]},"
                     "{name='n', dims=[2,1,1], type='i32'" +
                         value + "}",
                     "{op='matmul', a='a', b='b', c='c', m_override='n'}"));
  };
  const FakeStack fake;
  Runner runner(fake.runner_options());
  EXPECT_EQ(ending_of(runner, with_length("")), "pass");
  EXPECT_THAT(ending_of(runner, with_length(", value=2")), HasSubstr("unverified: ran, not verified"));
  EXPECT_THAT([&] { with_length(", value=7"); },
              ::testing::ThrowsMessage<std::exception>(HasSubstr("from 0 to 6")));
}

TEST(GraphScenario, AMistakeIsNamedWithItsLine) {
  const auto mistake = [](const std::string& node) {
    try {
      parse_scenario(
          "schema = 1\n[[op]]\nkind = 'graph'\ntensors = [{name='x', dims=[4]}, {name='y', dims=[4]}]\nnodes "
          "= [\n" +
              node + "]",
          "g.toml");
    } catch (const std::exception& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  EXPECT_EQ(mistake("{op='relu', x='x', y='y'}"), "");
  EXPECT_THAT(mistake("{op='rellu', x='x', y='y'}"),
              HasSubstr("g.toml:6: op[0].nodes[0].op: \"rellu\" is not known; did you mean \"relu\"?"));
  EXPECT_THAT(mistake("{op='relu', x='z', y='y'}"), HasSubstr("nodes[0].x: no tensor is named \"z\""));
  EXPECT_THAT(mistake("{op='add', x='x', y='y'}"), HasSubstr("nodes[0].b: is required"));
  EXPECT_THAT(mistake("{op='abs', x='x', y='y', slope=1}"), HasSubstr("slope: is not a key of abs"));
  EXPECT_THAT(mistake("{op='abs', x='y', y='x'}, {op='abs', x='x', y='y'}"), HasSubstr("must come before"));
}

}  // namespace
}  // namespace gpurepro::testing
