// The first screen is the answer: what was found and what to do come before the evidence, in plain words.
#include <gmock/gmock.h>
#include <re2/re2.h>

#include <algorithm>

#include "support/fake_stack.h"
#include "support/paths.h"
#include "text/text_file.h"

namespace gpurepro::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

// The first of them in the text, or nothing.
std::string private_phrase_in(const std::string& text) {
  static const RE2 phrases(
      R"(\b([Mm]end(?:s|ed|ing)?|[Aa]gainst\s+that|same\s+bits|its\s+twins|want\s+of|makes\s+do|did\s+not\s+cap)\b)");
  std::string found;
  RE2::PartialMatch(text, phrases, &found);
  return found;
}

class FirstScreen : public ::testing::Test {
 protected:
  // In each form the first section says what to do, and in a terminal that starts on the first screen.
  std::string expect_advice_first(const FakeSettings& settings, Words command, const std::string& advice,
                                  const std::string& heading = "Next") const {
    SCOPED_TRACE(::testing::PrintToString(command));
    const ScratchFolder forms;
    command.insert(command.end(), {"--markdown", forms / "it.md", "--html", forms / "it.html"});
    const std::string text = FakeStack(settings).gpurepro(command).out;
    const std::string answer = text.substr(0, text.find("\n\n"));
    const std::string rest = text.substr(std::min(text.size(), answer.size() + 2));
    EXPECT_LT(std::ranges::count(answer, '\n'), 12) << text;
    EXPECT_THAT(rest.substr(0, rest.find("\n\n")), AllOf(StartsWith(heading + "\n"), HasSubstr(advice)))
        << text;
    for (const auto& [file, pattern] : {std::pair("it.md", "\n### (.*)"), {"it.html", "<h2[^>]*>([^<]*)"}}) {
      const std::string form = forms.read(file);
      std::string first;
      RE2::PartialMatch(form, pattern, &first);
      EXPECT_EQ(first, heading) << file;
      EXPECT_EQ(private_phrase_in(form), "") << file;
    }
    return answer;
  }

  std::string saved_run(const std::string& name, const FakeSettings& settings) const {
    return folder.write(name, FakeStack(settings).gpurepro({"run", gemm, "--json"}).out);
  }

  ScratchFolder folder;
  std::string gemm = folder.write("gemm.toml", "schema = 1\nop = [{kind = 'gemm', m = 16, n = 16, k = 16}]");
  std::string layer = folder.write("layer.toml", R"(schema = 1
    op = [{kind = "conv_backward_filter", in_channels = 8, out_channels = 8, size = [4, 4], filter = 3}])");
  FakeSettings wrong{.driver = "590.1", .plants = {{Fault::wrong_element}}};
};

TEST_F(FirstScreen, ATriageGivesItsFixBeforeTheLadder) {
  const std::string log = source_folder() / "examples/tensorflow-scratch.log";
  EXPECT_THAT(
      expect_advice_first({}, {"triage", log, "--no-replay", "--out", folder / "kept"}, "Upgrade TensorFlow"),
      StartsWith("Verdict: framework"));
  const std::string issue = folder.read("kept/report.md");
  EXPECT_LT(issue.find("Upgrade TensorFlow"), issue.find("```"));
  const std::string many = gpurepro({"triage", source_folder() / "tests/logs/samples", "--no-replay"}).out;
  EXPECT_LT(many.find("\nNext\n"), many.find("\nLadder\n"));
}

TEST_F(FirstScreen, ARunNamesWhatFailedAndWhatToDo) {
  EXPECT_THAT(expect_advice_first(wrong, {"run", gemm}, "--isolate"),
              HasSubstr("gemm: wrong_result in gemm f32"));
  expect_advice_first(wrong, {"run", gemm, "--isolate"}, "Replay it");
  EXPECT_THAT(expect_advice_first(wrong, {"run", gemm, layer, "--isolate"}, "Replay it"),
              HasSubstr("layer: library"));
  expect_advice_first({}, {"run", gemm, "--expect-gpus", "2"}, "gpurepro doctor");
  expect_advice_first({.plants = {{.fault = Fault::larger_error, .amount = 0.01}}}, {"run", gemm}, "--stack");
}

TEST_F(FirstScreen, SoDoTheCommandsThatHuntAndShrinkAFault) {
  expect_advice_first(wrong, {"stress", gemm, "--iterations", "2", "--out", folder / "faults"},
                      "gpurepro minimize");
  expect_advice_first({.ecc_uncorrected = 2}, {"stress", gemm, "--iterations", "2"},
                      "Take GPU 0 out of service");
  expect_advice_first(wrong, {"minimize", gemm, "--out", folder / "small"}, "Replay it");
}

TEST_F(FirstScreen, AMachineThatCannotBeTestedIsToldWhereToGo) {
  const FakeStack only_stack;
  const Words doctor = {"doctor", "--stack", only_stack.folder()};
  for (const Words& command : {Words{"run", gemm}, doctor, {"sweep", "memory", gemm}})
    expect_advice_first({.gpus = 0}, command, "on the GPU machine");
  expect_advice_first({.ecc_uncorrected = 2}, doctor, "out of service", "Problems");
  expect_advice_first({}, {"check", gemm}, "--stack");
}

TEST_F(FirstScreen, WorkThatWasSkippedHasAStepToo) {
  const std::string huge =
      folder.write("huge.toml", "schema = 1\nop = [{kind = 'gemm', m = 900000, n = 900000, k = 16}]");
  EXPECT_THAT(expect_advice_first({}, {"run", huge}, "Run what was skipped"), StartsWith("Not tested"));
  expect_advice_first({}, {"run", huge, gemm}, "Run what was skipped");
  expect_advice_first({}, {"sweep", "workspace", huge}, "`gpurepro run`");
  const FakeStack no_cudnn({.cudnn = ""});
  expect_advice_first({}, {"check", layer, "--stack", no_cudnn.folder()}, "what was skipped");
}

TEST_F(FirstScreen, ASweepGivesItsSettingsBeforeItsTables) {
  expect_advice_first({}, {"sweep", "workspace", layer, "--api", "legacy"}, "In PyTorch");
  expect_advice_first({}, {"sweep", "memory", gemm, "--resolution", "64MiB"}, "In PyTorch");
  expect_advice_first(wrong, {"sweep", "batch", gemm, "--free", "4KiB"}, "the first fault");
}

TEST_F(FirstScreen, AComparisonAndAFleetGiveTheCommandThatConfirmsThem) {
  const std::string before = saved_run("before.json", {});
  const std::string after = saved_run("after.json", wrong);
  expect_advice_first({}, {"compare", before, after}, "`gpurepro run ");
  expect_advice_first({}, {"compare", before, before}, "loads the new driver");
  EXPECT_THAT(expect_advice_first({}, {"report", before, after}, "`gpurepro run "),
              HasSubstr("GPU 0: driver"));
}

TEST_F(FirstScreen, ATimeThatDiffersIsNeverCalledTheSame) {
  const auto slowed_by = [&](double factor) {
    const FakeSettings later{.driver = "590.1", .plants = {{.fault = Fault::slowdown, .amount = factor}}};
    std::string text = gpurepro({"compare", saved_run("a.json", {}), saved_run("b.json", later)}).out;
    RE2::GlobalReplace(&text, R"(\s+)", " ");
    return text;
  };
  EXPECT_THAT(slowed_by(1.2),
              AllOf(HasSubstr("(+20.0%)"), HasSubstr("under 1 µs a call"), Not(HasSubstr("the same"))));
  EXPECT_THAT(slowed_by(1.03), AllOf(HasSubstr("(+3.0%)"), HasSubstr("within the threshold of 5%")));
}

TEST_F(FirstScreen, AQuestionAboutBatchSizeHearsOfTheSweep) {
  const auto answer_to = [&](std::string_view text) {
    return gpurepro({"triage", folder.write("question.txt", text), "--no-replay"}).out;
  };
  const auto names_the_sweep = HasSubstr("gpurepro sweep batch");
  EXPECT_THAT(answer_to("What batch size fits on a T4?\n"), names_the_sweep);
  EXPECT_THAT(answer_to("I get CUDA out of memory at a batch of 32. How large can it be?\n"),
              names_the_sweep);
  EXPECT_THAT(answer_to("RuntimeError: CUDA error: an illegal memory access was encountered\n"),
              Not(names_the_sweep));
  EXPECT_THAT(gpurepro({"what batch size fits?"}).err, names_the_sweep);
  EXPECT_THAT(gpurepro({"batch-7.log"}).err, HasSubstr("gpurepro triage LOG"));
  EXPECT_THAT(gpurepro({"--help"}).out, HasSubstr("largest batch"));
}

TEST(PlainWords, NoHelpOrKnownFactHasAPrivatePhrase) {
  EXPECT_EQ(private_phrase_in("It is recommended, and was\n  mended."), "mended");
  for (const Words& command : {Words{"generate", "man"}, {"list"}, {"list", "defects"}})
    EXPECT_EQ(private_phrase_in(gpurepro(command).out), "") << command.back();
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_folder() / "knowledge")) {
    if (entry.path().extension() != ".toml") continue;
    EXPECT_EQ(private_phrase_in(read_text_file(entry.path(), 1 << 20)), "") << entry.path();
  }
}

}  // namespace
}  // namespace gpurepro::testing
