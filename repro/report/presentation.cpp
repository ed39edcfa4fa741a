#include "report/presentation.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/capture_report.h"
#include "report/check_report.h"
#include "report/compare/compare_report.h"
#include "report/doctor_report.h"
#include "report/fleet/fleet_report.h"
#include "report/fleet/gpu_tables.h"
#include "report/fleet/prometheus.h"
#include "report/minimize_report.h"
#include "report/result_file.h"
#include "report/run_report.h"
#include "report/stress/stress_report.h"
#include "report/sweep/parts.h"
#include "report/sweep/sweep_report.h"
#include "report/triage/bug_report.h"
#include "report/triage/triage_report.h"
#include "text/bad_input.h"
#include "text/json.h"

namespace gpurepro::inline report {
namespace {

template <class Result>
Presentation presented(const char* command, const Result& result, Report (*report)(const Result&),
                       Standing standing) {
  return {command, standing, [&result, report] { return report(result); },
          [&result, command] { return result_text(command, result); }};
}

template <class Result>
Presentation presented_node(const char* command, const Result& result, Report (*report)(const Result&)) {
  Presentation made = presented(command, result, report, standing_of(result));
  made.tests = [&result] { return fleet_tests({}, gpu_records_of(result)); };
  made.csv = [&result] { return gpu_records_csv(gpu_records_of(result)); };
  made.prometheus = [&result] { return prometheus_text(gpu_records_of(result)); };
  return made;
}

template <class Sweep>
Presentation presented_sweep(const char* command, const Sweep& sweep) {
  return {.command = command,
          .standing = standing_of(sweep),
          .report = [&sweep, command] { return sweep_report(command, sweep, sweep_evidence(sweep)); },
          .json = [&sweep, command] { return result_text(command, sweep); },
          .csv = [&sweep] { return csv_text(csv_rows(sweep)); }};
}

// A whole report as one test, with its headline for a message.
JunitCase report_as_test(std::string name, const Report& report, bool passed) {
  const auto* headline = report.blocks.empty() ? nullptr : std::get_if<Headline>(&report.blocks.front().kind);
  return {std::move(name), passed ? JunitCase::State::passed : JunitCase::State::failed,
          headline != nullptr ? headline->line : report.title, as_text(report, {})};
}

// A dashboard shows what is skipped or absent as green, so whatever is not well must have a test that fails.
std::string junit_of(const Presentation& result) {
  std::vector<JunitSuite> suites = result.tests ? result.tests() : std::vector<JunitSuite>();
  const bool fails = std::ranges::any_of(suites, [](const JunitSuite& suite) {
    return std::ranges::count(suite.cases, JunitCase::State::failed, &JunitCase::state) > 0;
  });
  const bool is_well = result.standing == Standing::well;
  if (suites.empty() || (!is_well && !fails))
    suites.push_back({result.command, {report_as_test("result", result.report(), is_well)}});
  // Nodes, which alone have gauges, go by one name whichever command tested them.
  return junit_xml(result.prometheus ? "gpurepro" : "gpurepro " + result.command, suites);
}

// The comment tells a later run that the file is ours, and shows nowhere.
std::string markdown_of(const Report& report) {
  std::string text = as_markdown(report);
  return text.insert(text.find('\n') + 1, "<!-- gpurepro -->\n");
}

std::string in_form(const Presentation& result, ResultForm form, const Terminal& terminal) {
  const auto& page = result.page ? result.page : result.report;
  switch (form) {
    case ResultForm::text: return result.text ? result.text() : as_text(result.report(), terminal);
    case ResultForm::json: return result.json();
    case ResultForm::save: return result.save ? result.save() : result.json();
    case ResultForm::html: return as_html(page());
    case ResultForm::markdown: return markdown_of(page());
    case ResultForm::junit: return junit_of(result);
    case ResultForm::csv:
    case ResultForm::prometheus: break;
  }
  if (const auto& make = form == ResultForm::csv ? result.csv : result.prometheus) return make();
  throw BadInput(
      fmt::format("a result of {:?} has no --{} form; leave that flag out", result.command, name_of(form)));
}

template <class Result>
Presentation read_and_present(const Json& document) {
  auto result = std::make_shared<Result>();
  from_json(document, *result);
  Presentation made = present(*result);
  made.saved_result = std::move(result);
  return made;
}

Presentation read_and_present_logs(const Json& document) {
  auto triages = std::make_shared<std::vector<Triage>>(document.is_array() ? document.size() : 1);
  for (size_t i = 0; i < triages->size(); ++i)
    from_json(document.is_array() ? document[i] : document, (*triages)[i]);
  Presentation made = present(*triages, document.is_array());
  made.saved_result = std::move(triages);
  return made;
}

Presentation read_and_present_workspace(const Json& document) {
  return document.contains("plan") ? read_and_present<PlannedSweep>(document)
                                   : read_and_present<WorkspaceSweep>(document);
}

constexpr std::pair<std::string_view, Presentation (*)(const Json&)> saved_commands[] = {
    {"triage", read_and_present_logs},
    {"import", read_and_present<ImportResult>},
    {"check", read_and_present<CheckResult>},
    {"run", read_and_present<RunResult>},
    {"doctor", read_and_present<Health>},
    {"sweep workspace", read_and_present_workspace},
    {"sweep memory", read_and_present<MemorySweep>},
    {"sweep batch", read_and_present<BatchSweep>},
    {"capture", read_and_present<CaptureResult>},
    {"compare", read_and_present<Comparison>},
    {"stress", read_and_present<StressResult>},
    {"minimize", read_and_present<MinimizeResult>},
    {"report", read_and_present<Fleet>},
};

}  // namespace

Presentation present(const std::vector<Triage>& triages, bool many, bool keep_names) {
  const auto json = [&triages, many] {
    Json documents = Json::array();
    for (const Triage& triage : triages) documents.push_back(result_document("triage", triage));
    return json_text(many ? documents : documents.front()) + "\n";
  };
  const auto report = [many](const std::vector<Triage>& all) {
    return many ? triage_report(all) : triage_report(all.front());
  };
  // Pages and test reports get passed around, so they hold no more than a bug report does.
  const auto posted = [&triages, many, keep_names] {
    return triages_for_posting(triages, many, {keep_names});
  };
  const auto tests = [posted] {
    JunitSuite logs{"triage"};
    for (const Triage& log : posted()) {
      logs.cases.push_back(report_as_test(log.source.file, triage_report(log),
                                          !log.failure && log.verdict.layer == Layer::none));
    }
    return std::vector{logs};
  };
  Standing standing = Standing::well;
  for (const Triage& triage : triages) standing = std::max(standing, standing_of(triage));
  return {.command = "triage",
          .standing = standing,
          .report = [&triages, report] { return report(triages); },
          .json = json,
          .tests = tests,
          .page = [posted, report] { return report(posted()); }};
}

Presentation present(const CaptureResult& result) {
  Presentation made = presented("capture", result, capture_report, standing_of(result));
  made.tests = [&result] {
    JunitCase test = report_as_test("result", capture_report(result), standing_of(result) == Standing::well);
    if (result.died || result.write_error) test.message = result.write_error.value_or("The program failed");
    return std::vector<JunitSuite>{{"capture", {test}}};
  };
  return made;
}

Presentation present(const Comparison& comparison) {
  Presentation made = presented<Comparison>(
      "compare", comparison, [](const Comparison& it) { return compare_report(it); },
      standing_of(comparison));
  made.tests = [&comparison] { return compare_tests(comparison); };
  return made;
}

Presentation present(const Fleet& fleet) {
  Presentation made = presented("report", fleet, fleet_report, standing_of(fleet));
  made.csv = [&fleet] { return fleet_csv(fleet); };
  return made;
}

Presentation present(const Fleet& fleet, const std::vector<GpuRecord>& records) {
  Presentation made = present(fleet);
  made.tests = [&] { return fleet_tests(fleet, records); };
  made.prometheus = [&] { return fleet_prometheus(fleet, records); };
  return made;
}

Presentation present(const ImportResult& result) {
  return presented("import", result, import_report, Standing::well);
}
Presentation present(const CheckResult& result) {
  return presented("check", result, check_report, standing_of(result));
}
Presentation present(const MinimizeResult& result) {
  return presented("minimize", result, minimize_report, standing_of(result));
}
Presentation present(const RunResult& result) { return presented_node("run", result, run_report); }
Presentation present(const Health& health) { return presented_node("doctor", health, doctor_report); }
Presentation present(const StressResult& result) { return presented_node("stress", result, stress_report); }
Presentation present(const WorkspaceSweep& sweep) { return presented_sweep("sweep workspace", sweep); }
Presentation present(const PlannedSweep& sweep) { return presented_sweep("sweep workspace", sweep); }
Presentation present(const MemorySweep& sweep) { return presented_sweep("sweep memory", sweep); }
Presentation present(const BatchSweep& sweep) { return presented_sweep("sweep batch", sweep); }

Presentation present_saved(const Json& document) try {
  const std::string command = command_of(document);
  for (const auto& [name, read] : saved_commands) {
    if (name == command) return read(document);
  }
  throw BadInput(
      fmt::format("a result of {:?} has no report; run that command again without --json", command));
} catch (const BadInput&) {
  throw;
} catch (const std::exception& error) {
  throw BadInput(describe_damage(error));
}

std::string render(const Presentation& result, ResultForm form, const Terminal& terminal) try {
  return in_form(result, form, terminal);
} catch (const BadInput&) {
  throw;
} catch (const std::exception& error) {
  if (!result.saved_result) throw;
  throw BadInput(describe_damage(error));
}

}  // namespace gpurepro::inline report
