#include "report/check_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "report/machine_report.h"
#include "scenario/description.h"

namespace gpurepro::inline report {
namespace {

Labelled::Entry checked_entry(const CheckedScenario& one, bool in_library) {
  const auto built = std::ranges::count_if(one.ops, [](const Description& op) { return !op.failure; });
  Labelled::Entry entry{one.refused() ? Phrase("refused", Tone::bad) : Phrase("valid", Tone::good)};
  if (!one.refused() && one.lacks_engine()) entry.label = {"unclear", Tone::warning};
  entry.lines.emplace_back(fmt::format("{}: {}{}", one.scenario.name,
                                       counted(std::ssize(one.scenario.ops), "operation"),
                                       in_library ? fmt::format(", {} built", built) : ""));
  // A size in a scenario can mean more than one thing, so each operation is read back. Refusals always are.
  constexpr size_t most_read_back = 10;
  size_t left_out = 0;
  for (size_t index = 0; index < one.scenario.ops.size(); ++index) {
    std::string line = fmt::format("op {}: {}", index, describe(one.scenario.ops[index]));
    const auto planned = std::ranges::find(one.planned, static_cast<int64_t>(index), &PlannedOp::index);
    if (planned != one.planned.end()) line += ": " + offers_in_words(*planned);
    const bool lacks_engine = planned != one.planned.end() &&
                              (planned->fitting().empty() || planned->refused_own_engine() != nullptr);
    if (index < one.ops.size() && one.ops[index].failure) {
      const Failure& failure = *one.ops[index].failure;
      line += fmt::format(": {}{}: {}", name_of(failure.outcome),
                          failure.outcome == one.scenario.expected ? ", as expected" : "", describe(failure));
    } else if (index >= most_read_back && !lacks_engine) {
      ++left_out;
      continue;
    }
    entry.lines.emplace_back(std::move(line));
  }
  if (left_out > 0) entry.lines.emplace_back(fmt::format("and {} more", left_out));
  return entry;
}

Headline card_headline(const std::vector<CheckedScenario>& checked, const CardPlan& plan,
                       std::vector<std::string> sentences) {
  if (!plan.without_code.empty())
    return {Tone::bad, "Refused: " + missing_code_in_words(plan), std::move(sentences)};
  if (is_planned_whole(checked))
    return {Tone::good, fmt::format("Valid: every cuDNN graph was planned for the {}", plan.card.name),
            std::move(sentences)};
  const bool any = std::ranges::any_of(checked, &CheckedScenario::lacks_engine);
  return {Tone::warning,
          "Not decided: " +
              plan.not_planned.value_or(any ? "an operation showed no engine that fits, or not its own"
                                            : "there is no convolution, attention or graph to plan"),
          std::move(sentences)};
}

}  // namespace

Report check_report(const CheckResult& result) {
  const auto& [checked, environment, plan] = result;
  Labelled scenarios;
  std::set<std::string> unchecked;
  for (const CheckedScenario& one : checked) {
    scenarios.entries.push_back(checked_entry(one, environment.has_value()));
    for (const Description& op : one.ops) {
      if (!op.failure && !op.unchecked.empty()) unchecked.insert(op.unchecked);
    }
  }
  const auto refused = std::ranges::count_if(checked, &CheckedScenario::refused);
  const std::string all = counted(std::ssize(checked), "scenario");
  Headline headline{Tone::good, "Valid: " + all, machine_sentences(environment.value_or(Environment{}))};
  if (standing_of(result) == Standing::untested)
    headline = {Tone::warning, fmt::format("Not fully checked: {}, valid but with skipped operations", all),
                headline.sentences};
  if (refused > 0) headline = {Tone::bad, fmt::format("Refused: {} of {}", refused, all), headline.sentences};
  if (plan && refused == 0) headline = card_headline(checked, *plan, headline.sentences);
  if (plan)
    return {"check",
            {headline, warnings_section(planning_caveats(*plan)), Section{"Scenarios", {scenarios}}}};
  std::vector<std::string> steps;
  if (refused > 0)
    steps.emplace_back(
        "Correct the operations that are refused below, or try another library with `--stack PATH`.");
  if (standing_of(result) == Standing::untested)
    steps.emplace_back("Check what was skipped in a library that has it, with `--stack PATH`.");
  if (!environment) steps.emplace_back("No library was asked; `--stack PATH` builds the descriptors in one.");
  return {"check",
          {headline, next_section(std::move(steps)), Section{"Scenarios", {scenarios}},
           Section{"Unchecked without a GPU",
                   {Listing{.items = std::vector(unchecked.begin(), unchecked.end())}}}}};
}

}  // namespace gpurepro::inline report
