// The SCENARIO arguments, and the flags that override a scenario's [call] and [memory].
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "scenario/scenario.h"

namespace gpurepro::inline cli {

struct Overrides {
  CallOptions call;
  MemoryLimits memory;
  std::optional<std::string> only_op;

  void declare(Arguments& arguments);       // all of them
  void declare_call(Arguments& arguments);  // --algorithm, --api, --blas-api, --math and --multiprocessors
  void declare_workspace_limit(Arguments& arguments);

  // " --api graph --free 1GiB": the flags again, for a printed command. --op is left out.
  std::string flags() const;

  // The scenarios that the arguments name, overridden. Each is then another experiment, so it loses its
  // [expect]. Throws BadInput.
  std::vector<Scenario> load(const std::vector<std::string>& arguments) const;

  Scenario applied_to(Scenario scenario) const;

  // As `load`, for a command that takes one scenario.
  Scenario load_one(const std::string& argument, std::string_view command) const;
};

// The operations that a value of --op means, by number or by name. Throws BadInput if there is none.
std::vector<size_t> ops_called(const Scenario& scenario, const std::string& wanted);

Argument& declare_scenarios(Arguments& arguments, std::vector<std::string>& target);
void declare_scenario(Arguments& arguments, std::string& target);

}  // namespace gpurepro::inline cli
