#include "scenario/scenario_file.h"

#include <gmock/gmock.h>

#include "ops/convolution/problem.h"
#include "ops/op.h"
#include "text/bad_input.h"
#include "text/encoding.h"
#include "text/quantities.h"

namespace gpurepro {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The extra lines start at line 7.
std::string conv_with(std::string_view lines) {
  return "schema = 1\n[[op]]\nkind = \"conv_forward\"\nin_channels = 4\nout_channels = 6\nsize = [8, 7]\n" +
         std::string(lines);
}

std::string error_of(const std::string& toml) {
  try {
    parse_scenario(toml, "s.toml");
  } catch (const BadInput& error) {
    return error.what();
  }
  return "accepted";
}

Window window_with(std::string_view lines) {
  return window_of(parse_scenario(conv_with(lines), "s.toml").ops.at(0).problem.as<Convolution>());
}

TEST(ScenarioFile, ErrorsNameTheFileTheLineAndTheField) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"filter = 3\nbatch = 0", "s.toml:8: op[0].batch: must be at least 1, not 0"},
      {"filter = 3\nbatch = -4", "s.toml:8: op[0].batch: must be at least 1, not -4"},
      {"filter = 3\nbatch = 9223372036854775807",
       "s.toml:8: op[0].batch: 9223372036854775807 is beyond the limit"},
      {"filter = [9, 3]", "s.toml:7: op[0].filter: spans 9, which is larger than the padded input's 8"},
      {"filter = [3, 3, 3]", "s.toml:7: op[0].filter: has 3 numbers, but size has 2"},
      {"filter = 3\nbatch_size = 2", "s.toml:8: op[0].batch_size: unknown key; did you mean \"batch\"?"},
      {"fitler = 3", "s.toml:7: op[0].fitler: unknown key; did you mean \"filter\"?"},
      {"", "s.toml:2: op[0].filter: is required"},
      {"filter = 3\ndtype = \"fp16\"",
       "s.toml:8: op[0].dtype: \"fp16\" is not one of f32, f16, bf16, f64, e4m3, e5m2, e2m1, e8m0, i8, u8, "
       "i32, i64; did you mean \"f16\"?"},
      {"filter = 3\ngroups = 3", "s.toml:8: op[0].groups: must divide"},
      {"filter = 3\nbatch = 1.5", "s.toml:8: op[0].batch: must be a whole number, not 1.5"},
      {"filter = 3\n[memory]\nfree = \"plenty\"", "s.toml:9: memory.free: \"plenty\" is not a size"},
      {"filter = 3\nbatch = ", "s.toml:8: not valid TOML"},
      {"columns = [\"filter\"]\nrows = [\n[3],\n[30],\n]", "s.toml:10: op[0].rows[1].filter: spans 30"},
  };
  for (const auto& [lines, message] : cases) EXPECT_THAT(error_of(conv_with(lines)), HasSubstr(message));
}

TEST(ScenarioFile, SizesWhoseProductOverflowsAreRefused) {
  EXPECT_THAT(
      error_of(
          "schema = 1\n[[op]]\nkind = \"gemm\"\nm = 2000000000\nn = 2000000000\nk = 1\nbatch = 2000000000"),
      HasSubstr("overflow"));
}

TEST(ScenarioFile, ANewerSchemaIsRefusedBeforeItsKeysAreRead) {
  EXPECT_THAT(error_of("schema = 2\nnovelty = 1"), HasSubstr("s.toml:1: schema: 2 is newer"));
}

TEST(ScenarioFile, InvalidSizesAreKeptIfTheyAreAsLogged) {
  EXPECT_EQ(error_of(conv_with("filter = 3\nbatch = 0\nas_logged = true")), "accepted");
}

TEST(ScenarioFile, RowsAndListsOfKindsMultiply) {
  const Scenario scenario = parse_scenario(R"(schema = 1
[[op]]
kind = ["conv_forward", "conv_backward_data"]
size = [8, 8]
filter = 3
columns = ["in_channels", "out_channels"]
rows = [[1, 2], [3, 4], [5, 6]])",
                                           "s.toml");
  ASSERT_EQ(scenario.ops.size(), 6);
  const auto last = scenario.ops[5].problem.as<Convolution>();
  EXPECT_EQ(last.pass, Convolution::Pass::backward_data);
  EXPECT_EQ(last.out_channels, 6);
}

TEST(ScenarioFile, AnOperationOverridesTheScenariosCallOptions) {
  const Op op =
      parse_scenario(conv_with("filter = 3\nmath = \"tf32\"\n[call]\nmath = \"fma\"\napi = \"graph\""),
                     "s.toml")
          .resolved_op(0);
  EXPECT_EQ(op.math(), Math::tf32);
  EXPECT_EQ(op.api(), Api::graph);
}

TEST(ScenarioFile, LetterCaseLineEndsAndUtf16ChangeNothing) {
  const std::string clean = conv_with("filter = 3\npadding = \"same\"\n[memory]\nfree = \"1 GiB\"\n");
  std::string saved = "\xFF\xFE";
  for (const char c : clean) {
    if (c == '\n') saved.append("\r\0", 2);
    saved += {static_cast<char>(std::toupper(c)), '\0'};
  }
  EXPECT_TRUE(parse_scenario(decode_text(saved), "s.toml") == parse_scenario(clean, "s.toml"));
}

TEST(ScenarioFile, ABracketWithNoKeyOrALetterOutsideQuotesIsBadInput) {
  EXPECT_THROW(parse_scenario("schema = 1\n\u044D = 1", "s.toml"), BadInput);
  EXPECT_THROW(parse_scenario(R"([{"log": 1}])", "s.toml"), BadInput);
}

TEST(ScenarioFile, AKeyOfVeryManyPartsIsRefusedWithItsLine) {
  for (const std::string part : {"a.", "\"a\" . ", "'='.", "\u201Ca\u201D."}) {
    std::string key;
    for (int i = 0; i < 40'000; ++i) key += part;
    for (const std::string& line :
         {key + "z = 1", "[" + key + "z]", "[[" + key + "z]]", "x = {" + key + "z = 1}"}) {
      EXPECT_THAT([&] { parse_scenario("schema = 1\n" + line, "s.toml"); },
                  ::testing::ThrowsMessage<BadInput>(::testing::StartsWith("s.toml:2: a dotted key")));
    }
  }
  const std::string dots(100, '.');
  EXPECT_EQ(
      parse_scenario("description = '" + dots + "' # " + dots + "\n" + conv_with("filter = 3"), "s.toml")
          .description,
      dots);
}

TEST(ScenarioFile, AwkwardTextAndOddSizesSurviveBeingWritten) {
  Scenario scenario = parse_scenario(conv_with("filter = 3\npadding = [[0, 1], [2, 2]]"), "s.toml");
  scenario.description = "a \"quote\"\n[[op]]\\ \x1B \x7F é";
  scenario.memory.holes = {1'229'400'064, 301 * MiB + 512 * KiB, 0};
  EXPECT_TRUE(parse_scenario(scenario_toml(scenario), "t.toml") == scenario) << scenario_toml(scenario);
}

TEST(Geometry, UnevenSamePaddingGrowsTheInputAsTensorFlowDoes) {
  const Window window = window_with("filter = 3\nstride = 2\npadding = \"same\"");
  EXPECT_THAT(window.input, ElementsAre(9, 7));
  EXPECT_THAT(window.padding, ElementsAre(0, 1));
  EXPECT_THAT(window.output, ElementsAre(4, 4));
}

TEST(Geometry, DilationWidensTheFilter) {
  EXPECT_THAT(window_with("filter = 3\ndilation = [2, 3]").output, ElementsAre(4, 1));
}

TEST(Geometry, TheLayoutIsInTheStrides) {
  EXPECT_THAT(tensor_shape(2, 3, {4, 5}, Layout::nchw).strides, ElementsAre(60, 20, 5, 1));
  EXPECT_THAT(tensor_shape(2, 3, {4, 5}, Layout::nhwc).strides, ElementsAre(60, 1, 15, 3));
  EXPECT_THAT(tensor_shape(2, 3, {5}, Layout::nchw).dims, ElementsAre(2, 3, 1, 5));
}

TEST(ScenarioFile, PastedFromAChatReadsAsItWasWritten) {
  const Scenario clean =
      parse_scenario("schema = 1\n[[op]]\nkind = \"gemm\"\nm = 2\nn = 3\nk = 4\n", "a.toml");
  EXPECT_EQ(
      parse_scenario("```toml\nschema\u00A0= 1\n[[op]]\nkind = \u201Cgemm\u201D\nm = 2\nn = 3\nk = 4\n```\n",
                     "a.toml"),
      clean);
}

TEST(ScenarioFile, CurlyQuotesInsideTextDoNotHideALaterError) {
  EXPECT_THAT([] { parse_scenario("schema = 1\nname = \"a \u201Cb\u201D\"\n[[op]\n", "a.toml"); },
              ::testing::ThrowsMessage<std::runtime_error>(::testing::StartsWith("a.toml:3:")));
}

TEST(ScenarioFile, AnotherToolsWordsAndCommonSlipsAreAnsweredInOurs) {
  const std::string start =
      "schema = 1\n[[op]]\nkind = \"conv_forward\"\nin_channels = 1\nout_channels = 1\nsize = [4, 4]\n";
  for (const auto& [line, remedy] : std::vector<std::pair<std::string, std::string>>{
           {"kernel_size = 3", "did you mean \"filter\"?"},
           {"dtype = \"float16\"", "did you mean \"f16\"?"},
           {"workspace_limit = 5", "belongs under [memory]"},
           {"algorithm = \"winogard\"", "did you mean \"winograd\"?"},
           {"padding = same", "The line is `padding = same`. Write text and sizes in quotes"}}) {
    const std::string text = start + line + "\nfilter = 3\n";
    EXPECT_THAT([&] { parse_scenario(text, "a.toml"); },
                ::testing::ThrowsMessage<std::runtime_error>(
                    ::testing::AllOf(::testing::StartsWith("a.toml:7:"), ::testing::HasSubstr(remedy))));
  }
}

}  // namespace
}  // namespace gpurepro
