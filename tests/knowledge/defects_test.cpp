// Every known defect fits its own example and not its counterexample, and its row is well formed.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>

#include "diagnosis/defects/defect_words.h"
#include "diagnosis/defects/exposure.h"
#include "diagnosis/triage.h"
#include "logs/read_log.h"
#include "ops/kinds.h"
#include "scenario/catalog.h"

namespace gpurepro::knowledge {
namespace {

constexpr Text case_opening = "case: ";

std::optional<Scenario> shipped_scenario(Text name) {
  static const std::vector<BuiltInScenario> all = built_in_scenarios();
  const auto found =
      std::ranges::find(all, name, [](const BuiltInScenario& one) { return Text(one.scenario.name); });
  return found == all.end() ? std::nullopt : std::optional(found->scenario);
}

struct DescribedCase {
  Platform platform;
  std::vector<SeenCall> calls;  // those of the defect's scenario, or one of which nothing is known
  SeenFailure failure;
};

// "case: cublas=13.1.0 capability=9.0 algorithm=algo66"
DescribedCase read_case(const Defect& defect, Text text) {
  std::map<Text, std::string> given = {{"scenario", std::string(defect.id)}};
  for (const Text field : split(text.substr(case_opening.size()), ' '))
    given[field.substr(0, field.find('='))] = field.substr(field.find('=') + 1);
  const auto take = [&](Text key) {
    const auto node = given.extract(key);
    return node ? std::optional(node.mapped()) : std::nullopt;
  };
  const auto release = [&](Text key) { return span_of(take(key).value_or("")); };
  DescribedCase made{.platform = {release("cudnn"), release("cublas"), release("cuda"), release("driver"),
                                  release("pytorch"), parse_version(take("capability").value_or("")),
                                  take("gpu").value_or("")},
                     .failure = {.symptoms = {defect.symptom.front()}, .status = take("status")}};
  made.platform.relate_cublas_and_cuda();
  const auto algorithm = take("algorithm");
  const auto scenario = shipped_scenario(*take("scenario"));
  for (size_t index = 0; scenario && index < scenario->ops.size(); ++index)
    made.calls.push_back(replayed_call(scenario->resolved_op(index), algorithm));
  if (!scenario) made.calls.push_back({.algorithm = algorithm});
  if (!given.empty()) ADD_FAILURE() << defect.provenance.place << ": a case has no " << given.begin()->first;
  return made;
}

// Of a described case, by its first call.
std::optional<DefectFit> fit_in(const Defect& defect, Text example) {
  if (example.starts_with(case_opening)) {
    const DescribedCase described = read_case(defect, example);
    const SeenCall& call = described.calls.front();
    return fit_to_failure(defect, match_defect(defect, described.platform, call, described.failure),
                          call.is_replay);
  }
  const Verdict verdict = triage_log(logs::read_log_text(example), "job.log").verdict;
  const auto found = std::ranges::find(verdict.defects, defect.id, &KnownDefect::id);
  return found == verdict.defects.end() ? std::nullopt : found->fit;
}

TEST(KnownDefects, EachFitsItsExampleAndNotItsCounterexample) {
  for (const Defect& defect : defects()) {
    const auto& [place, source, example, counterexample] = defect.provenance;
    const bool must_decide = !example.starts_with(case_opening) && !defect.likely_if.empty() &&
                             defect.when.kind.size() < 2 &&
                             (defect.marks.empty() || defect.affects.capability.empty());
    EXPECT_GE(fit_in(defect, example), must_decide ? DefectFit::likely : DefectFit::exposed)
        << place << ": " << example;
    if (!counterexample.empty()) {
      EXPECT_EQ(fit_in(defect, counterexample), std::nullopt) << place << ": " << counterexample;
    }
  }
}

TEST(KnownDefects, NamesAreUniqueAndAMendedReleaseLiesOutsideTheRanges) {
  std::set<Text> ids;
  for (const Defect& defect : defects()) {
    EXPECT_TRUE(ids.insert(defect.id).second) << defect.provenance.place;
    EXPECT_TRUE(std::ranges::is_sorted(defect.fixed_in, {}, parse_version)) << defect.provenance.place;
    for (const Text fixed : defect.fixed_in) {
      Platform platform;
      platform.*numberings_of(defect).front().release = span_of(fixed);
      EXPECT_EQ(match_defect(defect, platform).release, Truth::contradicted)
          << defect.provenance.place << ": " << fixed;
    }
    EXPECT_FALSE(describe(defect).affects.empty());
  }
}

// With no feature of that name, a condition would be contradicted by every call.
TEST(KnownDefects, EveryConditionIsOneThatItsKindHas) {
  for (const knowledge::Defect& defect : knowledge::defects()) {
    for (const std::string_view condition : defect.when.holds) {
      bool is_known = std::ranges::count(name_list("untold", "beyond_scenarios", "huge_tensor", "legacy_api",
                                                   "tf32", "uneven_split", "few_multiprocessors"),
                                         condition) > 0;
      for (const Problem& blank : blank_problems()) {
        if (std::ranges::count(defect.when.kind, parse_name<knowledge::Computation>(blank->kind())) == 0)
          continue;
        is_known |= std::ranges::count(blank->features(DataType::f32), condition, &Feature::name) > 0;
      }
      EXPECT_TRUE(is_known) << defect.id << ": " << condition;
    }
  }
}

TEST(KnownDefects, EveryOperationOfTheSuiteMeetsItsDefectsConditions) {
  int scenarios = 0;
  for (const auto& [group, scenario] : built_in_scenarios()) {
    if (group != "defects") continue;
    ++scenarios;
    const auto defect = std::ranges::find(defects(), scenario.name, &Defect::id);
    ASSERT_NE(defect, defects().end()) << scenario.name;
    for (size_t index = 0; index < scenario.ops.size(); ++index) {
      const SeenCall call = replayed_call(scenario.resolved_op(index), std::nullopt);
      EXPECT_GE(match_defect(*defect, {}, call).told,
                defect->when.algorithm.empty() ? Truth::holds : Truth::not_known)
          << scenario.name << " op " << index;
    }
  }
  EXPECT_GT(scenarios, 0);
}

TEST(KnownDefects, AToolkitTellsItsCublasOnlyAsFarAsTheTableDoes) {
  const Defect& division = *std::ranges::find(defects(), "cublas-hopper-division", &Defect::id);
  const auto under = [&](Text cuda) {
    return match_defect(division, Platform{.cuda = span_of(cuda)}.relate_cublas_and_cuda()).release;
  };
  EXPECT_EQ(under("12.1"), Truth::holds);
  EXPECT_EQ(under("12.4"), Truth::not_known);  // its update has the fix
  EXPECT_EQ(under("12"), Truth::not_known);
  EXPECT_EQ(under("12.6"), Truth::contradicted);
  EXPECT_EQ(under("10.2"), Truth::contradicted);
}

TEST(KnownDefects, TheFixIsThePatchOfTheJobsOwnBranch) {
  const auto fix_for = [](Text id, Text cublas) {
    return describe(*std::ranges::find(defects(), id, &Defect::id), {.cublas = span_of(cublas)})
        .fix.value_or("");
  };
  EXPECT_THAT(fix_for("cublas-huge-stride", "12.9.1"), ::testing::HasSubstr("nvidia-cublas-cu12==12.9.2.*"));
  EXPECT_THAT(fix_for("cublas-huge-stride", "13.1.0"), ::testing::HasSubstr("nvidia-cublas==13.1.1.*"));
  EXPECT_THAT(fix_for("cublas-uneven-split", "12.8.4"), ::testing::HasSubstr("for CUDA 13"));
}

TEST(KnownDefects, AReleaseAloneGivesNoVerdictAndLeavesTheAdviceAlone) {
  const auto verdict_of = [](const std::string& log) {
    return triage_log(logs::read_log_text(log), "job.log").verdict;
  };
  const std::string fault =
      "GPU 0: NVIDIA H200\nRuntimeError: CUDA error: an illegal memory access was encountered";
  const Verdict plain = verdict_of(fault);
  const Verdict exposed = verdict_of("nvidia-cublas-cu12==12.8.4.1\n" + fault);
  EXPECT_THAT(plain.defects, ::testing::IsEmpty());
  ASSERT_FALSE(exposed.defects.empty());
  EXPECT_EQ(exposed.defects.front().fit, DefectFit::exposed);
  EXPECT_EQ(exposed.layer, Layer::unknown);
  EXPECT_EQ(exposed.next_steps, plain.next_steps);
  EXPECT_EQ(exposed.suspects.front().test, plain.suspects.front().test);

  const Verdict unknown_release = verdict_of("Floating point exception (core dumped)");
  EXPECT_EQ(unknown_release.layer, Layer::unknown);
  EXPECT_EQ(unknown_release.defects.at(0).fit, DefectFit::possible);
  EXPECT_THAT(unknown_release.suspects.at(0).test, ::testing::HasSubstr("nvidia-cublas-cu12==12.4.5.8"));
  EXPECT_THAT(verdict_of("GPU 0: NVIDIA A100-SXM4-40GB\nFloating point exception (core dumped)").defects,
              ::testing::IsEmpty());
}

}  // namespace
}  // namespace gpurepro::knowledge
