#include "report/capture_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "scenario/scenario_file.h"
#include "text/quantities.h"
#include "text/words.h"

namespace gpurepro::inline report {
namespace {

Table left_out_table(std::vector<api_log::SkippedCalls> list) {
  std::ranges::stable_sort(list, std::greater(), &api_log::SkippedCalls::count);
  Table made{.alignment = "rll", .most_shown = 8};
  for (const auto& [function, reason, count] : list)
    made.rows.push_back({with_commas(count), function, reason});
  return made;
}

Headline recorded_headline(const CaptureResult& result) {
  if (result.scenarios.empty()) {
    return {Tone::warning,
            "Captured nothing",
            {result.log_bytes > 0
                 ? "The program loaded cuDNN or cuBLAS, but made no call that can be replayed."
                 : "The program made no call to cuDNN or cuBLAS. Check that it uses the GPU, and that it "
                   "does not clear its environment or start its work in another container."}};
  }
  int64_t listed_calls = 0;  // also those that were only planned
  for (const auto& file : result.scenarios) listed_calls += file.calls;
  return {Tone::good,
          fmt::format("Captured {} of {} in {}", counted(std::max(result.calls, listed_calls), "call"),
                      counted(result.processes, "process", "processes"),
                      format_microseconds(result.recorded_seconds * 1e6))};
}

std::string program_end_sentence(const CaptureResult& result) {
  if (!result.exit_status) return "The recording is over. The program goes on, and its logs are thrown away.";
  if (!result.died) return "";
  std::string text = result.signal
                         ? fmt::format("The program was killed by {}.", *result.signal)
                         : fmt::format("The program failed with exit status {}.", *result.exit_status);
  if (result.library_error) text += fmt::format(" The library reported {}.", *result.library_error);
  if (result.dropped_last)
    text += fmt::format(" Its very last call cannot be replayed ({}).", *result.dropped_last);
  if (result.crash)
    text += fmt::format(" {} are in {}.", result.dropped_last ? "The calls before it" : "Its last calls",
                        result.crash->path);
  return text;
}

std::vector<std::string> capture_next_steps(const CaptureResult& result) {
  if (result.crash)
    return {
        fmt::format("Replay the last calls: `gpurepro run --isolate {}`", shell_quoted(result.crash->path))};
  if (result.scenarios.empty()) return {};
  return {fmt::format("Test an upgrade: `gpurepro compare --stack OLD --stack NEW {}`",
                      shell_quoted(result.folder))};
}

}  // namespace

Report capture_report(const CaptureResult& result) {
  Headline headline = recorded_headline(result);
  if (result.lost_log_bytes > 0) {
    headline.sentences.push_back(
        fmt::format("The counts are too low: {} of log came faster than it could be read.",
                    format_bytes(result.lost_log_bytes)));
  }
  headline.sentences.push_back(program_end_sentence(result));
  if (result.write_error)
    headline.sentences.push_back("The scenarios were not saved: " + *result.write_error);
  if (result.died || result.write_error) headline.tone = Tone::bad;
  Table files{.alignment = "lrr"};
  for (const auto& file : result.scenarios)
    files.rows.push_back({file.path, counted(file.operations, "operation"), counted(file.calls, "call")});
  return {"capture: " + result.folder,
          {headline, next_section(capture_next_steps(result)), Section{"Scenarios", {files}},
           Section{"Left out", {left_out_table(result.skipped)}},
           Section{"Simplified", {left_out_table(result.simplified)}}}};
}

Report import_report(const ImportResult& result) {
  Blocks blocks = {Headline{Tone::good, "Imported " + counted(std::ssize(result.scenarios), "scenario")},
                   Listing{.items = result.files}};
  for (const Scenario& scenario : result.scenarios)
    blocks.emplace_back(Section{scenario.name, {Verbatim{scenario_toml(scenario), "toml"}}});
  return {"import", std::move(blocks)};
}

}  // namespace gpurepro::inline report
