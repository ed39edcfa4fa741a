// A workspace sweep: the frontiers of one operation, or the totals of many.
#include <algorithm>
#include <map>
#include <set>

#include "report/format/svg_plot.h"
#include "report/sweep/parts.h"
#include "report/sweep/workspace_tables.h"
#include "report/verdict_report.h"
#include "scenario/description.h"

namespace gpurepro::inline report {
namespace {

std::string class_colour(NumericalClass numerical_class) {
  return std::to_string(static_cast<int>(numerical_class));
}

PlotPoint point_at(int64_t workspace_bytes, double time_us, const std::string& name, bool labelled) {
  constexpr size_t longest_label = 34;
  // An engine's knobs can run to a whole line; the tooltip has them.
  const size_t open = name.find('{');
  const size_t close = name.find('}');
  const bool shorten = name.size() > longest_label && open < close && close != std::string::npos;
  const std::string label = shorten ? name.substr(0, open) + "{…" + name.substr(close) : name;
  return {static_cast<double>(workspace_bytes), time_us, labelled ? label : "",
          fmt::format("{}: {}, {}", name, format_microseconds(time_us), format_bytes(workspace_bytes))};
}

// As the first series, so that its label has the first choice of place.
void circle_recommended(Plot& plot, PlotPoint point) {
  point.label.insert(0, "recommended: ");
  plot.series.insert(
      plot.series.begin(),
      {.name = "recommended", .shape = Series::Shape::circled, .colour = "3", .points = {std::move(point)}});
}

// `op` is null for totals.
Plot frontier_plot(const std::vector<Frontier>& frontiers, const OpSweep* op, std::optional<int64_t> limit) {
  Plot plot{.x = {op != nullptr ? "workspace" : "workspace limit", Axis::Unit::bytes, true},
            .y = {op != nullptr ? "time of a call" : "time of all calls", Axis::Unit::microseconds, true}};
  for (const Frontier& frontier : frontiers) {
    Series series{frontier_title(frontier, op == nullptr), Series::Shape::steps,
                  class_colour(frontier.numerical_class), frontier.deep};
    for (const FrontierPoint& point : frontier.points) {
      const Configuration* each =
          op != nullptr && point.configuration ? &op->configurations.at(*point.configuration) : nullptr;
      series.points.push_back(point_at(
          point.workspace_bytes, point.time_us, each != nullptr ? each->label() : series.name,
          each != nullptr && each->deep.empty() != frontier.deep && point.configuration != op->recommended));
    }
    plot.series.push_back(std::move(series));
  }
  if (limit) plot.markers.push_back({static_cast<double>(*limit), "limit " + format_bytes(*limit)});
  return plot;
}

Html op_plot(const OpSweep& op, std::optional<int64_t> limit) {
  Plot plot = frontier_plot(op.frontiers, &op, limit);
  plot.caption =
      "A line is the best time of one numerical class within a workspace; rings are the slower "
      "configurations.";
  for (const auto each_class : {NumericalClass::direct, NumericalClass::transform, NumericalClass::reduced}) {
    Series rings{.shape = Series::Shape::rings, .colour = class_colour(each_class)};
    for (const Configuration& each : op.configurations) {
      if (!each.is_ranked() || each.numerical_class != each_class || !each.deep.empty()) continue;
      rings.points.push_back(point_at(*each.workspace_bytes, each.timing->median_us, each.label(), false));
    }
    plot.series.push_back(std::move(rings));
  }
  if (const Configuration* chosen = ranked_at(op, op.recommended))
    circle_recommended(plot,
                       point_at(*chosen->workspace_bytes, chosen->timing->median_us, chosen->label(), true));
  return svg_plot(plot);
}

// One table for all classes, so that their columns line up. It also has all that the answer names, which a
// faster configuration that the job cannot reach may keep off the frontier.
Section frontiers_section(const OpSweep& op, bool deep, const std::vector<std::string>& answer) {
  std::vector<size_t> indices;
  for (size_t index = 0; index < op.configurations.size(); ++index) {
    const Configuration& each = op.configurations[index];
    const auto names_it = [&](const std::string& sentence) {
      return contains(sentence, "`" + each.label() + "`");
    };
    if (each.is_ranked() && each.deep.empty() != deep &&
        (op.recommended == index || op.best == index || std::ranges::any_of(answer, names_it)))
      indices.push_back(index);
  }
  for (const Frontier& frontier : op.frontiers) {
    if (frontier.deep != deep) continue;
    for (const FrontierPoint& point : frontier.points) {
      const size_t index = point.configuration.value_or(op.configurations.size());
      if (op.configurations.at(index).deep.empty() != deep) indices.push_back(index);
    }
  }
  std::ranges::sort(indices, {}, [&](size_t index) {
    const Configuration& each = op.configurations[index];
    return std::tuple(each.numerical_class, each.workspace_bytes, index);
  });
  indices.erase(std::ranges::unique(indices).begin(), indices.end());
  return {deep ? "Found by --deep; no framework picks these by itself" : "What more workspace buys",
          {configuration_table(op, indices)}};
}

Blocks every_configuration(const OpSweep& op) {
  std::vector<size_t> ranked;
  Table others{.alignment = "lll"};
  for (size_t index = 0; index < op.configurations.size(); ++index) {
    const Configuration& each = op.configurations[index];
    if (each.is_ranked()) {
      ranked.push_back(index);
    } else {
      others.rows.push_back(
          {each.label(), outcome_phrase(each.outcome), each.failure ? describe(*each.failure) : ""});
    }
  }
  std::ranges::sort(ranked, {}, [&](size_t index) {
    const Configuration& each = op.configurations[index];
    return std::tuple(!each.deep.empty(), each.numerical_class, each.timing->median_us);
  });
  return {Folded{fmt::format(
                     "All {} that were verified; ~ marks one that was plainly slow, and not timed further",
                     ranked.size()),
                 {configuration_table(op, ranked)}},
          Folded{fmt::format("The {} that did not pass", others.rows.size()), {others}}};
}

std::string op_title(const OpSweep& op) {
  return fmt::format("op {}{}: {}", op.index, op.op.name.empty() ? "" : " (" + op.op.name + ")",
                     describe(op.op));
}

Blocks op_sweep_blocks(const OpSweep& op, const WorkspaceSweep& sweep, bool in_full) {
  Labelled replay;
  if (op.recommended) replay.add("replay", code_phrase(op.configurations.at(*op.recommended).replay));
  return Blocks{Figure{op_plot(op, sweep.limit_bytes)}, frontiers_section(op, false, sweep.answer),
                frontiers_section(op, true, sweep.answer), replay} +
         (in_full ? every_configuration(op) : Blocks());
}

Blocks many_ops_blocks(const WorkspaceSweep& sweep) {
  Plot totals = frontier_plot(sweep.totals, nullptr, sweep.limit_bytes);
  totals.caption = "Every call, weighed by its count, with the fastest configuration that fits the limit.";
  if (const auto& chosen = sweep.recommended) {
    const int64_t limit = sweep.limit_bytes.value_or(chosen->workspace_bytes);
    circle_recommended(totals, point_at(limit, chosen->time_us, format_bytes(limit), true));
  }
  // A whole suite's configurations would make a page of many megabytes; the CSV has them.
  const bool in_full = sweep.ops.size() <= 64;
  Folded each_op{"Each operation's frontiers"};
  for (const OpSweep& op : sweep.ops)
    each_op.body.emplace_back(Folded{op_title(op), op_sweep_blocks(op, sweep, in_full)});
  return {Section{"Total time under one limit, by the least precise class allowed",
                  {Figure{svg_plot(totals)}, totals_table(sweep)}},
          Section{"The operations that lose most to the limit", {ops_table(sweep)}}, std::move(each_op)};
}

Blocks tally_blocks(const WorkspaceSweep& sweep) {
  std::map<Outcome, int64_t> outcomes;
  std::set<std::string> gaps;
  int64_t deep_candidates = 0;
  for (const OpSweep& op : sweep.ops) {
    for (const Configuration& each : op.configurations) {
      if (each.deep.empty()) ++outcomes[each.outcome];
      const bool unexplained = each.failure && !is_fault(each.outcome) && each.outcome != Outcome::declined;
      if (unexplained || (each.failure && op.configurations.size() == 1)) {
        gaps.insert(each.label() + ": " + describe(*each.failure));
      }
    }
    gaps.insert(op.unlisted.begin(), op.unlisted.end());
    deep_candidates += op.deep_candidates;
  }
  std::string tally = counted(outcomes[Outcome::pass], "configuration") + " verified";
  for (const auto& [outcome, count] : outcomes) {
    if (outcome != Outcome::pass) tally += fmt::format(", {} {}", count, name_of(outcome));
  }
  if (sweep.deep_budget_seconds) tally += fmt::format("; --deep tried {} more", deep_candidates);
  return {
      Paragraph{tally + ". `--csv` lists them all."},
      Section{"Not measured", {Listing{.items = std::vector(gaps.begin(), gaps.end()), .most_shown = 5}}}};
}

}  // namespace

Blocks sweep_evidence(const WorkspaceSweep& sweep) {
  if (sweep.ops.empty()) return {};
  if (sweep.ops.size() > 1) return many_ops_blocks(sweep) + tally_blocks(sweep);
  const OpSweep& op = sweep.ops.front();
  return Blocks{Section{op_title(op), op_sweep_blocks(op, sweep, true)}} + tally_blocks(sweep);
}

}  // namespace gpurepro::inline report
