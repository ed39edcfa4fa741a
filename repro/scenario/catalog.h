// Finds the scenarios that a command line means: files, folders, and those built in by name.
#pragma once

#include <string>
#include <vector>

#include "scenario/scenario.h"

namespace gpurepro::inline scenario {

struct BuiltInScenario {
  std::string group;  // its folder under scenarios/, which is itself a name for all that it holds
  Scenario scenario;
};

std::vector<BuiltInScenario> built_in_scenarios();

// Never a file of that name, which load_scenarios would prefer.
Scenario built_in_scenario(std::string_view name);

// A file or folder wins over a built-in name, and "-" is standard input. Throws BadInput.
std::vector<Scenario> load_scenarios(const std::vector<std::string>& arguments);

}  // namespace gpurepro::inline scenario
