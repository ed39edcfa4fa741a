#include "ops/attention/cases.h"
#include "report/export/built_program.h"

namespace gpurepro::testing {
namespace {

// One program, since cudnn-frontend is slow to compile. Dropout comes last, where it spoils only the ending.
TEST(AttentionExport, ChecksFp8AndEveryMaskAndNeverCallsDropoutAPass) {
  Scenario scenario = export_cases("attention");
  for (const char* pass : {"forward", "backward"})
    scenario.ops.push_back(
        attention_op(pass, "dtype='e4m3', heads=2, queries=32, head_size=128, algorithm='eng1{k2=1}'"));
  scenario.ops.push_back(attention_op("forward", "dtype='f16', queries=8, head_size=8, dropout=0.5"));
  const BuiltProgram program(scenario);
  REQUIRE_BUILT(program);
  EXPECT_THAT(program.run(), EndsAs(3, "dropout hides the values\nNOT TESTED"));
  EXPECT_THAT(program.run({.compute_capability = 75}), EndsAs(3, "NOT TESTED: cudnn-frontend"));
  EXPECT_THAT(program.run({.plants = {{Fault::wrong_element}}}), EndsAs(1, "FAULT: wrong result"));
}

}  // namespace
}  // namespace gpurepro::testing
