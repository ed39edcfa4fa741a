#include "report/minimize_report.h"

#include <fmt/format.h>

#include "report/machine_report.h"
#include "scenario/description.h"
#include "text/quantities.h"
#include "text/words.h"

namespace gpurepro::inline report {
namespace {

std::vector<std::string> contents_of(const Scenario& scenario) {
  constexpr size_t most_listed = 4;
  if (scenario.ops.size() > most_listed) return {counted(std::ssize(scenario.ops), "operation")};
  std::vector<std::string> lines;
  for (size_t index = 0; index < scenario.ops.size(); ++index) {
    const Op op = scenario.resolved_op(index);
    lines.push_back(describe(op) + (op.call.algorithm ? ", algorithm " + *op.call.algorithm : ""));
  }
  if (scenario.memory.any()) lines.push_back("with " + describe(scenario.memory));
  return lines;
}

Blocks no_failure_blocks(const MinimizeResult& result) {
  if (result.machine_fault)
    return {Headline{Tone::bad, "Fault: " + *result.machine_fault},
            next_section({"Run `gpurepro doctor` for the cause and its fix."})};
  if (result.not_run) {
    return {Headline{Tone::warning, "Not tested: " + *result.not_run},
            next_section(
                {"Run this on the machine where the scenario fails, or name its libraries with `--stack`."})};
  }
  return {Headline{Tone::good,
                   fmt::format("Nothing to shrink: {} did not fail in {}, the last of {} for each algorithm",
                               result.original.name, counted(result.trials, "trial"),
                               counted(result.launches, "launch", "launches")),
                   machine_sentences(result.environment)},
          next_section(
              {"For a rare fault, raise `--launches` and `--repeats`, or hunt it with `gpurepro stress`."})};
}

std::vector<std::string> minimize_warnings(const MinimizeResult& result) {
  std::vector<std::string> warnings;
  if (result.machine_fault)
    warnings.push_back("The machine itself is at fault: " + *result.machine_fault + ".");
  if (result.intermittent) {
    warnings.push_back(
        fmt::format("The failure comes and goes: \"works\" means that it did not show in {} of {}.",
                    counted(result.repeats + 2, "trial"), counted(result.launches, "launch", "launches")));
  }
  if (result.descriptors_only)
    warnings.emplace_back("There is no GPU here: \"works\" means that the library accepts the descriptors.");
  if (!result.complete) {
    warnings.emplace_back("The search was cut short, so a smaller scenario may fail too.");
  } else if (!result.confirmed) {
    warnings.emplace_back(
        "The smallest scenario did not fail again in a fresh worker; try a higher `--repeats`.");
  }
  return warnings;
}

std::vector<std::string> minimize_next_steps(const MinimizeResult& result) {
  if (!result.file || !result.replay) return {};
  // The program makes one launch unless it is told otherwise.
  const std::string how =
      result.intermittent ? fmt::format(", to be run as `./repro {}`", result.launches * result.repeats) : "";
  return {
      fmt::format("Replay it: `{}`", *result.replay),
      fmt::format("Send it: `gpurepro export {} --to cpp -o repro.cpp`{}", shell_quoted(*result.file), how)};
}

}  // namespace

std::string boundary_text(const Boundary& boundary) {
  const auto number = [&](int64_t value) {
    if (!boundary.bytes) return with_commas(value);
    return value % MiB == 0 ? exact_bytes(value) : with_commas(value) + " B";
  };
  const char* direction = boundary.neighbour < boundary.fails ? "from" : "up to";
  const std::string other = boundary.neighbour_outcome == Outcome::pass
                                ? "works"
                                : fmt::format("ends otherwise ({})", name_of(boundary.neighbour_outcome));
  return fmt::format("fails {} {} {}; {} {}", boundary.fails_beyond ? direction : "at", boundary.field,
                     number(boundary.fails), number(boundary.neighbour), other);
}

Report minimize_report(const MinimizeResult& result) {
  const std::string title = "minimize: " + result.original.name;
  if (!result.failure || !result.smallest) return {title, no_failure_blocks(result)};
  const Headline headline{
      Tone::bad,
      fmt::format("Fault: it still shows after {} in {}", counted(std::ssize(result.steps), "simplification"),
                  counted(result.trials, "trial")),
      machine_sentences(result.environment)};
  Labelled evidence;
  evidence.add_all("smallest", contents_of(*result.smallest))
      .add_all("original", contents_of(result.original))
      .add("failure", fmt::format("{}: {}", name_of(result.failure->outcome), describe(*result.failure)));
  Listing boundaries;
  for (const Boundary& boundary : result.boundaries) boundaries.items.push_back(boundary_text(boundary));
  return {
      title,
      {headline, next_section(minimize_next_steps(result)), warnings_section(minimize_warnings(result)),
       Section{"Evidence", {evidence}}, Section{"Boundary, with all else as in the smallest", {boundaries}},
       Folded{"Each simplification", {Listing{.items = result.steps, .numbered = true}}},
       machine_details(result.environment)}};
}

}  // namespace gpurepro::inline report
