// Graphs through the commands, and what each makes of a result that has no reference.
#include <gmock/gmock.h>

#include "ops/graph/graph_cases.h"
#include "report/export/built_program.h"

namespace gpurepro::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class GraphCommands : public ::testing::Test {
 protected:
  GraphCommands() {
    folder.write("fused.toml", scenario_toml({.name = "fused", .ops = {fused_convolution()}}));
    folder.write("dropout.toml", scenario_toml({.name = "dropout", .ops = {inline_op(dropout_fields())}}));
    folder.write("both.toml",
                 scenario_toml({.name = "both", .ops = {fused_convolution(), inline_op(dropout_fields())}}));
  }

  ScratchFolder folder;
  FakeStack healthy;
  FakeStack older{{.cudnn = "9.10.2"}};
  std::string fused = folder / "fused.toml";
  std::string dropout = folder / "dropout.toml";
  std::string both = folder / "both.toml";
};

TEST_F(GraphCommands, AVerifiedGraphIsWellInEveryCommand) {
  for (const Words& words :
       std::vector<Words>{{"check", fused, "--card", "h200"},
                          {"run", fused, "--isolate"},
                          {"sweep", "workspace", fused},
                          {"stress", fused, "--iterations", "40"},
                          {"compare", fused, "--stack", older.folder(), "--stack", healthy.folder()}}) {
    const Finished run = healthy.gpurepro(words);
    EXPECT_EQ(run.exit_code, 0) << run;
  }
}

TEST_F(GraphCommands, AnUnverifiedOneIsNeitherWellNorAtFaultInAny) {
  for (const std::string& scenario : {dropout, both}) {
    for (const Words& words :
         std::vector<Words>{{"run", scenario},
                            {"run", scenario, "--isolate", "--workspace-limit", "1MiB"},
                            {"sweep", "workspace", scenario},
                            {"stress", scenario, "--iterations", "40"},
                            {"minimize", scenario, "--launches", "2"},
                            {"compare", scenario, "--stack", older.folder(), "--stack", healthy.folder()}}) {
      const Finished run = healthy.gpurepro(words);
      EXPECT_EQ(run.exit_code, 3) << run;
      EXPECT_THAT(run.out, ::testing::AnyOf(HasSubstr("not verified"), HasSubstr("unverified"))) << run;
    }
  }
}

TEST_F(GraphCommands, AnUnverifiedOneIsSkippedInJunitAndMeetsNoExpectation) {
  healthy.gpurepro({"run", dropout, "--junit", folder / "run.xml"});
  EXPECT_THAT(folder.read("run.xml"), HasSubstr("not verified"));
  for (const std::string expected : {"pass", "wrong_result", "unverified"}) {
    folder.write("expects.toml", folder.read("dropout.toml") + "[expect]\noutcome = '" + expected + "'\n");
    EXPECT_EQ(healthy.gpurepro({"run", folder / "expects.toml"}).exit_code, expected == "unverified" ? 2 : 3);
  }
}

TEST_F(GraphCommands, AFaultOnALaterLaunchOfAnUnverifiedOneIsStillFound) {
  for (const Fault fault : {Fault::unwritten_output, Fault::write_past_output}) {
    const FakeStack faulty({.plants = {{.fault = fault, .call = "graph", .nth = 20}}});
    EXPECT_EQ(
        Runner(faulty.runner_options()).attempt({.op = inline_op(dropout_fields()), .launches = 30}).launches,
        19);
    const Finished run = faulty.gpurepro({"stress", dropout, "--iterations", "200"});
    EXPECT_EQ(run.exit_code, 1) << run;
  }
}

TEST_F(GraphCommands, AFaultyEngineIsTheLibrarysAndShrinksToTheNodesThatMatter) {
  const FakeStack faulty(
      {.plants = {{.fault = Fault::wrong_element, .algorithm = "2", .when = "nodes>=2 batch>=2"}}});
  EXPECT_THAT(faulty.gpurepro({"run", fused, "--isolate"}).out,
              HasSubstr("algorithm eng2 computes a wrong result"));
  const Finished run = faulty.gpurepro({"minimize", fused, "-o", folder / "small.toml"});
  const Op smallest = load_scenarios({folder / "small.toml"}).at(0).ops.at(0);
  EXPECT_THAT(describe(smallest), HasSubstr("conv_forward+add [2,1,1,1], [1,1,1,1]")) << run;
}

TEST(GraphExport, EveryKindOfStepIsCheckedAndAnUnverifiedGraphIsNoPass) {
  Scenario scenario = export_cases("graph");
  scenario.ops.push_back(inline_op(dropout_fields()));
  const BuiltProgram program(scenario);
  REQUIRE_BUILT(program);
  const Finished run = program.run();
  EXPECT_THAT(run, EndsAs(3, "NOT TESTED: ran, not verified"));
  EXPECT_THAT(run.out, Not(HasSubstr("NOT_SUPPORTED")));
  for (const char* when :
       {"nodes==3 element_bytes==2", "nodes==3 element_bytes==4", "nodes==12", "nodes==1", "nodes==4"})
    EXPECT_THAT(program.run({.plants = {{.fault = Fault::wrong_element, .when = when}}}),
                EndsAs(1, "FAULT: wrong result"))
        << when;
}

}  // namespace
}  // namespace gpurepro::testing
