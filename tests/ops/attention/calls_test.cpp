// The fake cuDNN runs the frontend's lowered graphs node by node, so it also witnesses what each option
// means.
#include <gmock/gmock.h>

#include "ops/attention/cases.h"
#include "scenario/description.h"
#include "support/fake_stack.h"
#include "text/bad_input.h"

namespace gpurepro::testing {
namespace {

using ::testing::HasSubstr;

std::string ending_of(Runner& runner, const Op& op) {
  const AttemptResult result = runner.attempt({.op = op, .precision = true});
  return result.failure ? fmt::format("{}: {}", name_of(result.outcome()), describe(*result.failure))
                        : "pass";
}

std::string ending_on(const FakeSettings& settings, const Op& op) {
  const FakeStack fake(settings);
  Runner runner(fake.runner_options());
  return ending_of(runner, op);
}

TEST(AttentionCall, PassesWithEveryOptionInBothPassesAndTypes) {
  const FakeStack fake;
  Runner runner(fake.runner_options());
  for (const std::string& options : attention_options) {
    for (const char* pass : {"forward", "backward"}) {
      for (const char* type : {"dtype='f16', ", "dtype='bf16', "})
        EXPECT_EQ(ending_of(runner, attention_op(pass, type + options)), "pass")
            << pass << ", " << type << options;
    }
  }
  for (const char* axes : {"hqk", "bhqk", "k"}) {
    const auto fields = fmt::format(
        "dtype='bf16', batch=2, heads=2, queries=9, head_size=16, bias='{}', bias_gradient=true", axes);
    EXPECT_EQ(ending_of(runner, attention_op("backward", fields)), "pass") << axes;
  }
}

TEST(AttentionCall, FillsTheTensorsThatTheFrontendAddsForOlderReleases) {
  const Op op = attention_op("backward", "dtype='f16', batch=2, heads=2, queries=20, head_size=16");
  for (const char* cudnn : {"9.5.1", "9.12.0"}) EXPECT_EQ(ending_on({.cudnn = cudnn}, op), "pass") << cudnn;
}

TEST(AttentionCall, InFp8PassesAndShowsAnErrorOfAScalesSize) {
  const std::string sizes = "dtype='e4m3', batch=2, heads=2, queries=32, head_size=128";
  for (const Op& op :
       {attention_op("forward", sizes), attention_op("forward", sizes + ", causal=true, padded=true"),
        attention_op("backward", sizes), attention_op("backward", sizes + ", gradient_dtype='e5m2'")}) {
    EXPECT_EQ(ending_on({}, op), "pass") << describe(op);
    EXPECT_THAT(ending_on({.plants = {{.fault = Fault::larger_error, .amount = 1.5}}}, op),
                HasSubstr("wrong_result"))
        << describe(op);
  }
  EXPECT_THAT(ending_on({.compute_capability = 80}, attention_op("forward", sizes)), HasSubstr("Hopper"));
}

TEST(AttentionCall, WithDropoutIsNeverAPassYetShowsAnUnwrittenElement) {
  for (const char* pass : {"forward", "backward"}) {
    const Op op = attention_op(pass, "dtype='bf16', heads=2, queries=16, head_size=16, dropout=0.25");
    EXPECT_THAT(ending_on({}, op), HasSubstr("unverified: ran, not verified: cuDNN's dropout mask"));
    EXPECT_THAT(ending_on({.plants = {{Fault::unwritten_output}}}, op), HasSubstr("wrong_result"));
  }
}

TEST(AttentionCall, ASmallDiffuseErrorIsNoPass) {
  for (const char* pass : {"forward", "backward"}) {
    const Op op = attention_op(pass, "dtype='bf16', heads=2, queries=64, head_size=64, causal=true");
    EXPECT_NE(ending_on({.plants = {{.fault = Fault::larger_error, .amount = 0.05}}}, op), "pass") << pass;
  }
}

TEST(AttentionCall, AWritePastTheEnginesPartOfTheWorkspaceShows) {
  const Op op = attention_op("backward", "dtype='f16', heads=2, queries=16, head_size=16, algorithm='eng2'");
  EXPECT_THAT(ending_on({.plants = {{Fault::write_past_workspace}}}, op), HasSubstr("stray_write"));
}

TEST(AttentionScenario, NamesTheFieldThatIsWrong) {
  for (const auto& [fields, message] : std::initializer_list<std::pair<std::string, const char*>>{
           {"dtype='f32'", "f32 is not a type for attention_forward"},
           {"dtype='f16', heads=6, key_heads=4", "must divide heads"},
           {"dtype='f16', heads=2, q_strides=[64, 8, 8]", "make elements overlap"},
           {"dtype='f16', bias='kq'", "in the order of"},
           {"dtype='f16', key_lengths=[9]", "must be from 0 to 8"},
           {"dtype='f16', dropout=1", "less than 1"},
           {"dtype='f16', bottom_right=true", "needs causal"}}) {
    EXPECT_THAT([&] { attention_op("forward", "queries=8, head_size=8, " + fields); },
                ::testing::ThrowsMessage<BadInput>(HasSubstr(message)));
  }
}

}  // namespace
}  // namespace gpurepro::testing
