#include "report/triage/bug_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/defects/errata.h"
#include "logs/redaction.h"
#include "report/export/cpp_program.h"
#include "report/export/python_script.h"
#include "report/machine_report.h"
#include "report/result_file.h"
#include "report/triage/triage_report.h"
#include "scenario/scenario_file.h"
#include "text/bad_input.h"
#include "text/json.h"
#include "text/version.h"

namespace gpurepro::inline report {
namespace {

void hide_processes(Json& json) {
  if (!json.is_structured()) return;
  if (json.contains("processes") && json["processes"].is_array()) {
    for (Json& process : json["processes"]) process["name"] = "another job";
  }
  for (Json& child : json) hide_processes(child);
}

// A replay adds this machine's paths, and the names of other people's processes, to what came from the log.
Triage for_posting(const Triage& triage, const BugReportOptions& options) {
  Json document = triage;
  if (!options.keep_names) hide_processes(document);
  logs::change_strings(document,
                       [&](std::string text) { return logs::redacted(std::move(text), options.keep_names); });
  return document.get<Triage>();
}

// A scenario that one language cannot express still gets the other files.
void add_reproducer(std::vector<BugReportFile>& files, BugReportFile file, const auto& generate) {
  try {
    file.text = generate(file.name);
  } catch (const BadInput& error) {
    file.purpose = fmt::format("not written: {}", error.what());
  }
  files.push_back(std::move(file));
}

std::vector<BugReportFile> reproducers(const Scenario& scenario) {
  std::vector<BugReportFile> files = {
      {"scenario.toml", "the operations and the memory limits: `gpurepro run scenario.toml --isolate`",
       scenario_toml(scenario)}};
  add_reproducer(files, {"repro.cpp", "the same calls with no framework; its first line builds it"},
                 [&](const std::string& name) { return cpp_program(scenario, name); });
  const Framework framework = scenario.origin.framework;
  if (has_python_script(framework)) {
    add_reproducer(files,
                   {fmt::format("repro_{}.py", name_of(framework)), "the same operations in the framework"},
                   [&](const std::string& name) { return python_script(scenario, framework, name); });
  }
  return files;
}

// What the log says of the job's machine, and what the replay found on this one.
std::string both_environments(const Triage& triage) {
  const LogSource& job = triage.source;
  Labelled logged;
  logged
      .add("framework",
           fmt::format("{} {}", name_of(job.framework), job.version.value_or("(version unknown)")))
      .add("GPU", job.gpu.value_or("unknown"))
      .add("compute capability", job.compute_capability.value_or(""))
      .add("driver", job.driver.value_or(""))
      .add("CUDA", job.cuda.value_or(""))
      .add("cuDNN", job.cudnn.value_or(""));
  Labelled replayed;
  if (const auto& here = triage.replay.environment; here && here->gpu) {
    replayed = machine_facts(*here);
    replayed.add("the job's GPU", name_of(triage.replay.gpu_match))
        .add("the job's libraries", name_of(triage.replay.stack_match));
  }
  return as_text({.blocks = {Section{"The job, by its log", {logged}}, Section{"The replay", {replayed}},
                             Paragraph{fmt::format("gpurepro {}", product_version())}}},
                 {});
}

std::string issue_title(const std::optional<LogFailure>& failure) {
  if (!failure) return "No GPU failure in the log";
  const std::string kind =
      fmt::format("GPU failure ({})", fmt::join(split(name_of(failure->kind), '_'), " "));
  return failure->status.value_or(kind) + (failure->operation ? " in " + *failure->operation : "");
}

// The words to paste into an issue.
Report issue_report(const Triage& triage, const std::vector<BugReportFile>& attached) {
  Listing files;
  for (const BugReportFile& file : attached)
    files.items.push_back(fmt::format("`{}`: {}", file.name, file.purpose));
  const Verbatim scenario{triage.scenario.ops.empty() ? "" : scenario_toml(triage.scenario), "toml"};
  return {issue_title(triage.failure),
          triage_blocks(triage) + Blocks{Section{"The failure in the log's words",
                                                 {Verbatim{triage.failure ? triage.failure->message : ""}}},
                                         Section{"Environment", {Verbatim{both_environments(triage)}}},
                                         Section{"Attachments", {files, scenario}}}};
}

}  // namespace

std::vector<Triage> triages_for_posting(std::vector<Triage> triages, bool many,
                                        const BugReportOptions& options) {
  for (Triage& triage : triages) {
    // One log is told from another by its name and its folder's.
    const std::filesystem::path file = triage.source.file;
    triage = for_posting(triage, options);
    if (many && !options.keep_names) triage.source.file = file.parent_path().filename() / file.filename();
  }
  return triages;
}

std::vector<BugReportFile> bug_report_files(const Triage& triage, const BugReportOptions& options) {
  const Triage shared = for_posting(triage, options);
  const Json document = result_document("triage", shared);

  std::vector<BugReportFile> files;
  if (!shared.scenario.ops.empty()) files = reproducers(shared.scenario);
  if (const auto errata = errata_for(shared.replay, shared.verdict))
    files.push_back(
        {errata_file_name, "bans " + errata->engines + ", for `CUDNN_ERRATA_JSON_FILE`", errata->text});
  files.push_back({"environment.txt", "the GPU, the driver and the libraries", both_environments(shared)});
  files.push_back({"result.json", "every attempt and its result: `gpurepro report result.json`",
                   json_text(document) + "\n"});
  files.push_back({"report.html", "this report as a web page", as_html(triage_report(shared))});
  files.insert(files.begin(), {"report.md", "", as_markdown(issue_report(shared, files))});

  for (const char* name : bug_report_file_names) {
    if (std::ranges::count(files, name, &BugReportFile::name) == 0) files.push_back({.name = name});
  }
  return files;
}

}  // namespace gpurepro::inline report
