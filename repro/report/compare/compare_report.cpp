#include "report/compare/compare_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/compare/comparison.h"
#include "report/compare/compare_words.h"
#include "report/defect_report.h"
#include "report/format/svg_plot.h"
#include "report/machine_report.h"
#include "report/verdict_report.h"

namespace gpurepro::inline report {
namespace {

Headline decision_headline(const Comparison& comparison) {
  const auto decision = static_cast<size_t>(comparison.decision);
  return {std::array{Tone::good, Tone::bad, Tone::warning}.at(decision),
          std::array{"GO: ", "NO-GO: ", "UNDECIDED: "}.at(decision) + comparison.summary};
}

std::string side_name(const ComparedSide& side) {
  return side.label.empty() ? "the loader's choice" : side.label;
}

std::string side_words(const ComparedSide& side) {
  std::string environment = environment_text(side.environment);
  for (const MultiprocessorGrant& grant : side.environment.multiprocessor_limits)
    environment += "; " + describe(grant);
  return side_name(side) + (environment.empty() ? "" : ": " + environment);
}

// In the order of Speed. A time that is not judged to have changed may still differ, so it is not called
// equal.
constexpr auto speed_words = name_list("within the threshold", "slower", "faster", "too noisy to say");

// A total can pass its share and still not count, and then the reader is told why.
std::string total_judgement(const TimingChange& total, const Thresholds& thresholds) {
  if (total.speed != Speed::same) return std::string(speed_words.at(static_cast<size_t>(total.speed)));
  if (std::max(total.ratio(), 1 / total.ratio()) <= 1 + thresholds.total_time)
    return fmt::format("within the threshold of {:g}%", 100 * thresholds.total_time);
  return fmt::format("not counted, since that is under {:g} µs a call (`--least-us`)", thresholds.least_us);
}

// The weighted total, and how many operations have each speed. Empty with no timings.
std::string total_words(const Comparison& comparison) {
  if (!comparison.total) return "";
  std::vector<std::string> counts;
  for (const Speed speed : {Speed::slower, Speed::faster, Speed::same, Speed::too_noisy}) {
    const auto count = std::ranges::count_if(
        comparison.ops, [&](const ComparedOp& op) { return op.time && op.time->speed == speed; });
    if (count > 0) counts.push_back(fmt::format("{} {}", count, speed_words.at(static_cast<size_t>(speed))));
  }
  return fmt::format("{} weighted by call counts{}: {}. Operations: {}.", describe(*comparison.total),
                     comparison.gpus > 1 ? ", on the GPU that does worst" : "",
                     total_judgement(*comparison.total, comparison.thresholds), fmt::join(counts, ", "));
}

Html change_plot(const Comparison& comparison) {
  // In the order of Speed.
  std::vector<Series> series = {
      {.name = "within the threshold", .colour = "0"},
      {.name = "slower", .colour = "bad"},
      {.name = "faster", .colour = "good"},
      {.name = "too noisy to say", .shape = Series::Shape::rings, .colour = "faint"}};
  for (const ComparedOp& op : comparison.ops) {
    if (!op.time) continue;
    series.at(static_cast<size_t>(op.time->speed))
        .points.push_back(
            {.x = op.time->before_us,
             .y = 100 * (op.time->ratio() - 1),
             .label = op.time->speed == Speed::slower ? fmt::format("{} op {}", op.scenario, op.op) : "",
             .tooltip = fmt::format("{}: {}", op.operation, describe(*op.time))});
  }
  std::erase_if(series, [](const Series& one) { return one.points.empty(); });
  const double threshold = comparison.thresholds.time;
  return svg_plot(
      {.caption =
           "Each dot is one operation, with the algorithm that a framework would get. Higher is slower.",
       .x = {.title = "time before", .unit = Axis::Unit::microseconds, .logarithmic = true},
       .y = {.title = "change in time, %"},
       .series = std::move(series),
       .markers = {{.at = 100 * threshold, .label = "slower", .horizontal = true},
                   {.at = 100 * ((1 / (1 + threshold)) - 1), .label = "faster", .horizontal = true}}});
}

// The findings are of one kind, and all regressions or none.
Section findings_section(std::span<const Change> findings, bool verbose) {
  constexpr auto headings =
      name_list("The machine", "Newly failing", "Newly wrong", "Untested now", "Failing on both sides",
                "Larger error", "Lost determinism", "Algorithm gone", "Default choice changed",
                "Workspace grown", "Slower", "Faster", "Fixed");
  static_assert(headings.size() == names(ChangeKind{}).size());
  const Change& first = findings.front();
  const bool harmless = !first.regression && first.kind < ChangeKind::faster;
  const Tone mild = harmless ? Tone::warning : Tone::good;

  Table changes{.headings = {"where", "change", "replay"}, .alignment = "lll", .stacked = true};
  if (!verbose) changes.most_shown = first.regression ? 10 : 3;
  for (const Change& change : findings) {
    const std::string place =
        change.op ? fmt::format("{} op {}", change.scenario, *change.op) : change.scenario;
    changes.rows.push_back({place.empty() ? change.operation : place + ", " + change.operation,
                            change_words(change), code_phrase(change.command)});
  }
  return {{fmt::format("{} ({}{})", headings.at(static_cast<size_t>(first.kind)), findings.size(),
                       harmless ? ", no regression" : ""),
           first.regression ? Tone::bad : mild},
          {changes, Folded{.hint = findings.size() > changes.most_shown ? "`--verbose` shows all" : ""}}};
}

Table compared_ops_table(const Comparison& comparison) {
  const auto outcome = [](std::optional<Outcome> known) { return known ? outcome_phrase(*known) : "absent"; };
  Table made{{"where", "operation", "calls", "before", "with", "after", "with", "time"}, "llrllllr"};
  for (const ComparedOp& op : comparison.ops) {
    made.rows.push_back({fmt::format("{} op {}", op.scenario, op.op), op.operation, with_commas(op.count),
                         outcome(op.before), op.chosen_before.value_or(""), outcome(op.after),
                         op.chosen_after.value_or(""), op.time ? describe(*op.time) : ""});
  }
  return made;
}

Table nodes_table(const Comparison& comparison, bool cleared, bool verbose) {
  Table made{.headings = {"node", "decision"}, .alignment = "ll", .stacked = true};
  if (!verbose) made.most_shown = 10;
  for (const ComparedNode& node : comparison.nodes) {
    if ((node.decision == Decision::go) != cleared) continue;
    const Headline decision = decision_headline({.decision = node.decision, .summary = node.summary});
    made.rows.push_back({node.host, Phrase(decision.line, decision.tone)});
  }
  return made;
}

std::vector<std::string> compare_next_steps(const Comparison& comparison) {
  if (comparison.decision == Decision::go) return {};
  std::vector<std::string> steps;
  if (comparison.decision == Decision::no_go) steps.emplace_back("Hold the upgrade.");
  const auto worst = std::ranges::find_if(comparison.findings, [](const Change& change) {
    return !change.command.empty() && (change.regression || change.kind == ChangeKind::machine_fault ||
                                       change.kind == ChangeKind::still_failing);
  });
  if (worst != comparison.findings.end()) {
    steps.push_back(fmt::format("Confirm the first finding{}: `{}`",
                                worst->places.empty() ? "" : " on " + worst->places.front(), worst->command));
  }
  if (!steps.empty()) return steps;
  if (comparison.card) return {"Run this on the card, without `--card`."};
  if (!comparison.complete) return {"Run this again, to the end. With `--save FILE`, it can be resumed."};
  if (comparison.compared == 0)
    return {"Run `gpurepro doctor --stack PATH` for each side, on the GPU machine."};
  if (comparison.nodes.empty() &&
      has_same_software(comparison.before.environment, comparison.after.environment))
    return {"Check that the later side loads the new driver or libraries: `gpurepro doctor --stack PATH`."};
  return {"Test on both sides what the warnings below say is missing, and compare again."};
}

}  // namespace

Report compare_report(const Comparison& comparison, bool verbose) {
  Labelled sides;
  sides.add("before", side_words(comparison.before))
      .add("after", side_words(comparison.after))
      .add("time", total_words(comparison));
  Blocks blocks = {decision_headline(comparison),
                   next_section(compare_next_steps(comparison)),
                   Section{"Compared", {sides}},
                   Section{"Nodes that are not cleared", {nodes_table(comparison, false, verbose)}},
                   Folded{"Nodes that are cleared", {nodes_table(comparison, true, verbose)}},
                   warnings_section(caveats_of(comparison))};
  const std::vector<Change>& findings = comparison.findings;
  for (auto first = findings.begin(); first != findings.end();) {
    const auto last = std::find_if(first, findings.end(), [&](const Change& change) {
      return change.kind != first->kind || change.regression != first->regression;
    });
    blocks.emplace_back(findings_section({first, last}, verbose));
    first = last;
  }
  blocks += defect_change_blocks(comparison.defects, verbose);
  blocks += {Section{"Time", {Figure{change_plot(comparison)}}},
             Folded{"Machines and libraries",
                    {Section{"Before", {machine_facts(comparison.before.environment)}},
                     Section{"After", {machine_facts(comparison.after.environment)}}}},
             Folded{"Every operation", {compared_ops_table(comparison)}}};
  return {fmt::format("compare: from {} to {}", side_name(comparison.before), side_name(comparison.after)),
          std::move(blocks)};
}

}  // namespace gpurepro::inline report
