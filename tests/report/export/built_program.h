// Builds exported programs against the real libraries, and runs them on the fake stack.
#pragma once

#include <gmock/gmock.h>

#include "report/export/cpp_program.h"
#include "scenario/catalog.h"
#include "scenario/scenario_file.h"
#include "support/fake_stack.h"
#include "support/paths.h"
#include "support/real_stacks.h"

namespace gpurepro::testing {

class BuiltProgram {
 public:
  // By the program's own first line, with warnings as errors and without the optimiser.
  explicit BuiltProgram(const Scenario& scenario) {
    const std::string text = cpp_program(scenario);
    for (const std::string_view code : split(text, '\n')) EXPECT_LE(code.size(), 110) << code;
    folder_.write("repro.cpp", text);
    std::string line = text.substr(3, text.find('\n') - 3);
    line.replace(line.find("-O2"), 3, "-O0 -Xcompiler -Wall,-Werror");
    built_ = Process({"sh", "-c", "PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin; cd \"$0\" && " + line,
                      folder_.path()},
                     {{"CUDNN_FRONTEND", cache_folder() / "cudnn-frontend"}})
                 .wait();
  }

  const Finished& built() const { return built_; }
  bool lacks_compiler() const { return built_.exit_code == 127; }

  Finished run(const FakeSettings& settings = {}, const std::string& launches = "1") const {
    return Process({folder_ / "repro", launches}, FakeStack(settings).variables()).wait();
  }

 private:
  ScratchFolder folder_;
  Finished built_;
};

MATCHER_P2(EndsAs, exit_code, words, "") { return arg.exit_code == exit_code && contains(arg.out, words); }

inline Scenario export_cases(const std::string& kind) {
  return load_scenarios({source_folder() / "tests/ops" / kind / "export.toml"}).at(0);
}

// The program passes, unless one element of any of these calls' results is wrong.
inline void expect_checks(const BuiltProgram& program, std::initializer_list<const char*> calls) {
  ASSERT_THAT(program.run(), EndsAs(0, "\nPASS\n"));
  for (const char* call : calls) {
    EXPECT_THAT(program.run({.plants = {{Fault::wrong_element, call}}}), EndsAs(1, "FAULT: wrong result"))
        << call;
  }
}

}  // namespace gpurepro::testing

#define REQUIRE_BUILT(program)                                             \
  if ((program).lacks_compiler()) GTEST_SKIP() << "nvcc is not installed"; \
  ASSERT_EQ((program).built().exit_code, 0) << (program).built()
