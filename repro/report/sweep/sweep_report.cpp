#include "report/sweep/sweep_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/machine_report.h"

namespace gpurepro::inline report {
namespace {

Headline sweep_headline(const SweepRecord& record) {
  std::vector<std::string> lines = record.answer;
  if (lines.empty() && record.not_run && record.faults.empty())
    return {Tone::warning, "Not tested: " + *record.not_run};
  Tone tone = record.complete && !lines.empty() ? Tone::strong : Tone::warning;
  if (!record.untested.empty() && !lines.empty()) {
    tone = Tone::warning;
    lines.front().insert(0, "Not fully tested. ");
  }
  if (!record.faults.empty()) {
    tone = Tone::bad;
    lines.insert(lines.begin(), fmt::format("Fault: {} showed during the sweep",
                                            counted(std::ssize(record.faults), "failure")));
  }
  if (!record.complete) lines.emplace_back("The sweep was cut short; this is what it had.");
  if (lines.empty()) lines.emplace_back("Nothing was verified, so there is no advice.");
  std::ranges::copy(machine_sentences(record.environment), std::back_inserter(lines));
  return {tone, lines.front(), std::vector(lines.begin() + 1, lines.end()), true};
}

std::vector<std::string> setting_steps(const SweepRecord& record) {
  std::vector<std::string> steps;
  steps.reserve(record.settings.size());
  for (const FrameworkSetting& each : record.settings) {
    steps.push_back(fmt::format("In {}: `{}`{}", framework_title(each.framework), each.setting,
                                each.remark.empty() ? "" : " (" + each.remark + ")"));
  }
  return steps;
}

// Settings are alternatives, so they are not numbered.
Section sweep_next_section(const SweepRecord& record) {
  std::vector<std::string> steps = setting_steps(record);
  if (!record.faults.empty()) {
    steps.insert(steps.begin(), "Start with the first fault below, before you rely on any figure here.");
  } else if (record.not_run && record.answer.empty()) {
    steps.emplace_back(record.driver_state == DriverState::ready
                           ? "Run `gpurepro doctor` for the cause and its fix."
                           : "Run this on the GPU machine.");
  } else if (record.answer.empty() && record.complete) {
    steps.emplace_back("Give the same scenario to `gpurepro run`, which says why it is not verified.");
  }
  return {"Next", {Listing{.items = std::move(steps)}}};
}

}  // namespace

Report sweep_report(const std::string& command, const SweepRecord& record, Blocks evidence) {
  return {fmt::format("{}: {}", command, record.scenario),
          Blocks{sweep_headline(record), sweep_next_section(record),
                 Section{{"Faults", Tone::bad}, {Listing{.items = record.faults}}},
                 Section{{"Not tested", Tone::warning}, {Listing{.items = record.untested}}},
                 warnings_section(record.caveats)} +
              std::move(evidence) + Blocks{machine_details(record.environment)}};
}

}  // namespace gpurepro::inline report
