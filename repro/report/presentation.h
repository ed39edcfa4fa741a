// Any command's result, fresh or saved, in each of the forms that it has.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "report/format/junit.h"
#include "report/format/report.h"
#include "results/standing.h"
#include "text/json_fwd.h"

namespace gpurepro::inline results {
struct BatchSweep;
struct CaptureResult;
struct CheckResult;
struct GpuRecord;
struct ImportResult;
struct MemorySweep;
struct PlannedSweep;
struct Triage;
struct WorkspaceSweep;
}  // namespace gpurepro::inline results

namespace gpurepro::inline report {

enum class ResultForm { text, json, save, html, markdown, junit, csv, prometheus };
constexpr auto names(ResultForm) {
  return name_list("text", "json", "save", "html", "markdown", "junit", "csv", "prometheus");
}

// A form is made only when it is asked for, so the result must outlive this.
struct Presentation {
  std::string command;
  Standing standing = Standing::well;
  std::function<Report()> report;
  std::function<std::string()> json;

  // The rest may be absent.
  std::function<std::vector<JunitSuite>()> tests;  // otherwise the result is one test
  std::function<Report()> page;                    // in place of `report`, in HTML and Markdown
  std::function<std::string()> text;               // in place of the report's
  std::function<std::string()> save;               // in place of `json`, in a file
  std::function<std::string()> csv;
  std::function<std::string()> prometheus;
  std::shared_ptr<const void> saved_result;  // what was read from a document
};

Presentation present(const std::vector<Triage>& triages, bool many, bool keep_names = false);
Presentation present(const ImportResult& result);
Presentation present(const CheckResult& result);
Presentation present(const RunResult& result);
Presentation present(const Health& health);
Presentation present(const WorkspaceSweep& sweep);
Presentation present(const PlannedSweep& sweep);
Presentation present(const MemorySweep& sweep);
Presentation present(const BatchSweep& sweep);
Presentation present(const CaptureResult& result);
Presentation present(const Comparison& comparison);
Presentation present(const StressResult& result);
Presentation present(const MinimizeResult& result);
Presentation present(const Fleet& fleet);
Presentation present(const Fleet& fleet, const std::vector<GpuRecord>& records);

// The document is from read_result_file. Throws BadInput if it is damaged, or has no report.
Presentation present_saved(const Json& document);

// Throws BadInput if the result has no such form, or was saved and is damaged.
std::string render(const Presentation& result, ResultForm form, const Terminal& terminal = {});

}  // namespace gpurepro::inline report
