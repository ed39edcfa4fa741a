#include "scenario/catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "scenario/scenario_file.h"
#include "text/bad_input.h"
#include "text/embedded_file.h"
#include "text/quantities.h"
#include "text/text_file.h"

namespace gpurepro::inline scenario {

std::span<const EmbeddedFile> built_in_scenario_files();

namespace {

namespace fs = std::filesystem;

constexpr int64_t largest_file = 16 * MiB;

Scenario load_file(const fs::path& path) {
  Scenario scenario =
      parse_scenario(read_text_file(path, largest_file), path == "-" ? "stdin" : path.string());
  scenario.invocation = shell_quoted(path.string());
  return scenario;
}

void load_folder(const fs::path& folder, std::vector<Scenario>& scenarios) {
  std::vector<fs::path> files;
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    const bool hidden = entry.path().filename().string().starts_with('.');
    if (!hidden && lower_case(entry.path().extension().string()) == ".toml") files.push_back(entry.path());
  }
  if (files.empty()) throw BadInput(folder.string(), 0, "the folder holds no .toml file");
  std::ranges::sort(files);
  for (const fs::path& file : files) scenarios.push_back(load_file(file));
}

std::string remedy_for_missing(const std::string& name, const std::vector<std::string>& built_in) {
  std::error_code error;
  if (fs::exists(name + ".toml", error)) return fmt::format("did you mean \"{}.toml\"?", name);
  if (lower_case(name).ends_with(".json"))
    return fmt::format("to keep a result, write `--json > {}`", shell_quoted(name));
  const auto guess = nearest(name, std::vector<std::string_view>(built_in.begin(), built_in.end()));
  return fmt::format("{}`gpurepro list` names the built-in ones",
                     guess ? fmt::format("did you mean \"{}\"? ", *guess) : "");
}

void load_built_in(const std::string& name, std::vector<Scenario>& scenarios) {
  const size_t before = scenarios.size();
  std::vector<std::string> known;
  for (const auto& [file, content] : built_in_scenario_files()) {
    const std::string stem = fs::path(file).stem().string();
    const std::string group = fs::path(file).parent_path().filename().string();
    if (equal_ignoring_case(name, stem) || equal_ignoring_case(name, group)) {
      scenarios.push_back(parse_scenario(content, std::string(file)));
      scenarios.back().invocation = stem;
    }
    known.insert(known.end(), {stem, group});
  }
  if (scenarios.size() > before) return;
  throw BadInput(name, 0, "no such file, folder or built-in scenario; " + remedy_for_missing(name, known));
}

}  // namespace

std::vector<BuiltInScenario> built_in_scenarios() {
  std::vector<BuiltInScenario> all;
  for (const auto& [file, content] : built_in_scenario_files()) {
    all.push_back(
        {fs::path(file).parent_path().filename().string(), parse_scenario(content, std::string(file))});
  }
  return all;
}

Scenario built_in_scenario(std::string_view name) {
  const auto all = built_in_scenarios();
  return std::ranges::find(all, name, [](const auto& entry) { return entry.scenario.name; })->scenario;
}

std::vector<Scenario> load_scenarios(const std::vector<std::string>& arguments) {
  std::vector<Scenario> scenarios;
  for (const std::string& argument : arguments) {
    std::error_code error;
    if (fs::is_directory(argument, error)) {
      load_folder(argument, scenarios);
    } else if (argument == "-" || fs::exists(argument, error)) {
      scenarios.push_back(load_file(argument));
    } else {
      load_built_in(argument, scenarios);
    }
  }
  return scenarios;
}

}  // namespace gpurepro::inline scenario
