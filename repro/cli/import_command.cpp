// gpurepro import: a crash log or an API log to scenario files.
#include <fmt/format.h>

#include <filesystem>

#include "cli/messages.h"
#include "cli/output_files.h"
#include "cli/output_flags.h"
#include "diagnosis/triage.h"
#include "logs/read_log.h"
#include "results/capture_result.h"
#include "scenario/scenario_file.h"
#include "text/bad_input.h"

namespace gpurepro::inline cli {
namespace {

// One file can hold only one scenario.
Scenario joined_scenario(const std::vector<Scenario>& families, std::string name) {
  if (families.size() == 1) return families.front();
  Scenario all{.name = std::move(name), .origin = families.front().origin};
  for (const Scenario& family : families) {
    for (size_t index = 0; index < family.ops.size(); ++index) all.ops.push_back(family.resolved_op(index));
  }
  return all;
}

struct ImportCommand {
  std::string path;
  std::string output;
  ResultFlags outputs;

  void declare(Arguments& arguments) {
    arguments.text("LOG", "FILE", path, "A crash log, or an API log of cuDNN or cuBLAS; - is standard input")
        .required = true;
    arguments.text("-o,--output,--out", "PATH", output,
                   "A .toml file, or a folder for one file a scenario (default: standard output)");
    outputs.declare(arguments);
  }

  std::vector<Scenario> scenarios_of(const logs::Facts& facts, const Triage& triage) const {
    // A job that a library's error did not stop is still a workload.
    const bool crashed = triage.failure && !triage.scenario.ops.empty();
    if (facts.api) {
      for (const api_log::SkippedCalls& calls : facts.api->simplified) {
        warn(fmt::format("simplified {} of {}: {}", counted(calls.count, "call"), calls.function,
                         calls.reason));
      }
    }
    if (facts.api && !crashed) {
      for (const api_log::SkippedCalls& calls : facts.api->skipped) {
        warn(
            fmt::format("left out {} of {}: {}", counted(calls.count, "call"), calls.function, calls.reason));
      }
      for (const api_log::SkippedCalls& calls : facts.api->simplified)
        warn(fmt::format("simplified {} of {}: {}", counted(calls.count, "call"), calls.function,
                         calls.reason));
      if (auto families = api_log::workload_scenarios(*facts.api); !families.empty()) return families;
    }
    if (crashed) return {triage.scenario};
    throw BadInput(
        path, triage.failure ? triage.failure->line : 0,
        fmt::format(
            "{}, so there is no scenario to write. `gpurepro triage` says what the log does show, and "
            "`gpurepro capture` records a job's calls",
            triage.failure ? "the failure here comes with no operation's sizes"
                           : "it shows no GPU failure and no logged call"));
  }

  std::vector<std::string> save(const std::vector<Scenario>& scenarios, const std::string& name) const {
    const std::filesystem::path target = output;
    const bool is_folder = std::filesystem::is_directory(target) || !target.has_filename() ||
                           (!target.has_extension() && !std::filesystem::exists(target));
    const std::vector<Scenario> saved = is_folder ? scenarios : std::vector{joined_scenario(scenarios, name)};
    const std::filesystem::path folder = is_folder ? target : target.parent_path();
    std::vector<FolderFile> made;
    made.reserve(saved.size());
    for (const Scenario& scenario : saved)
      made.push_back(
          {is_folder ? scenario.name + ".toml" : target.filename().string(), scenario_toml(scenario)});
    if (!write_outputs(folder, made)) return {};

    std::vector<std::string> files;
    for (size_t index = 0; index < saved.size(); ++index) {
      files.push_back((folder / made[index].name).string());
      note(fmt::format("wrote {}; replay it with `gpurepro run --isolate {}`",
                       counted(std::ssize(saved[index].ops), "operation"), shell_quoted(files.back())));
    }
    return files;
  }

  Exit run() const {
    if (std::filesystem::is_directory(path)) throw BadInput(path, 0, "is a folder; name one log in it");
    outputs.begin("import");
    const logs::Facts facts = logs::read_log(path);
    const Triage triage = triage_log(facts, path);
    ImportResult result{scenarios_of(facts, triage)};
    const bool prints = output.empty() || output == "-";
    if (!prints) result.files = save(result.scenarios, triage.scenario.name);
    if (!prints && result.files.empty()) return Exit::bad_input;
    Presentation shown = present(result);
    shown.text = [&] {
      return prints ? scenario_toml(joined_scenario(result.scenarios, triage.scenario.name)) : "";
    };
    return outputs.emit(shown);
  }
};

const Registered<ImportCommand> import_command({
    .name = "import",
    .position = 2,
    .summary = "Turn a crash log or an API log into scenario files",
    .examples = {"gpurepro import job.log -o crash.toml", "gpurepro import cudnn-api.log -o calls/"},
});

}  // namespace
}  // namespace gpurepro::inline cli
