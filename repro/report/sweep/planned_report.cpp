// A sweep for a described card: workspaces and numerical classes, and no times.
#include <fmt/format.h>

#include <algorithm>

#include "report/format/svg_plot.h"
#include "report/sweep/parts.h"
#include "scenario/description.h"

namespace gpurepro::inline report {
namespace {

std::string joined_words(const std::vector<std::string>& words) {
  return fmt::format("{}", fmt::join(words, " "));
}

std::string planned_state(const PlannedOp& planned, const Algorithm& algorithm) {
  if (algorithm.refusal) return "refused";
  if (!algorithm.workspace_bytes) return "compiles at run time";
  return planned.workspace_cap && algorithm.workspace_bytes > planned.workspace_cap ? "over the limit" : "";
}

Table offers_table(const PlannedOp& planned) {
  Table table{{"rank", "workspace", "bytes", "class", "offered by", "", "configuration"}, "rrrllll"};
  for (const Algorithm& one : planned.offers.configurations) {
    const auto& bytes = one.workspace_bytes;
    table.rows.push_back({std::to_string(table.rows.size() + 1), bytes ? format_bytes(*bytes) : "",
                          bytes ? with_commas(*bytes) : "", name_of(one.numerical_class),
                          joined_words(one.heuristics), Phrase(planned_state(planned, one), Tone::warning),
                          one.name});
  }
  return table.without_empty_columns();
}

Html planned_plot(Plot plot, const std::vector<std::pair<NumericalClass, PlotPoint>>& points,
                  std::optional<int64_t> cap) {
  plot.y = {"workspace", Axis::Unit::bytes, true};
  for (const auto each_class : {NumericalClass::direct, NumericalClass::transform, NumericalClass::reduced}) {
    Series series{.name = std::string(name_of(each_class)),
                  .colour = std::to_string(static_cast<int>(each_class))};
    for (const auto& [its_class, point] : points) {
      if (its_class == each_class) series.points.push_back(point);
    }
    if (!series.points.empty()) plot.series.push_back(std::move(series));
  }
  if (cap) plot.markers.push_back({static_cast<double>(*cap), "limit " + format_bytes(*cap), true});
  return svg_plot(std::move(plot));
}

Blocks one_op_blocks(const PlannedOp& planned) {
  std::vector<std::pair<NumericalClass, PlotPoint>> points;
  for (double rank = 0; const Algorithm& one : planned.offers.configurations) {
    ++rank;
    if (!one.workspace_bytes) continue;
    points.emplace_back(one.numerical_class,
                        PlotPoint{rank, static_cast<double>(*one.workspace_bytes),
                                  std::string(split(one.name, '{').front()), with_workspace(one)});
  }
  const Plot plot{
      .caption =
          "Each dot is one configuration. The rank is cuDNN's own guess at speed: 1 is its first choice.",
      .x = {.title = "rank"}};
  return {Figure{planned_plot(plot, points, planned.workspace_cap)}, offers_table(planned)};
}

Blocks many_ops_blocks(const std::vector<PlannedOp>& ops) {
  Table table{{"op", "operation", "offered", "least", "first choice", "class", ""}, "rlrrrll"};
  std::vector<std::pair<NumericalClass, PlotPoint>> points;
  Folded every{.summary = "Every configuration",
               .hint = "`--op N` lists one operation's configurations, and `--csv -` all"};
  for (const PlannedOp& planned : ops) {
    const std::string operation = describe(planned.op);
    const std::vector<Algorithm> fitting = planned.fitting();
    Table::Row& row = table.rows.emplace_back(
        Table::Row{std::to_string(planned.index), operation, std::to_string(planned.usable().size())});
    every.body.emplace_back(
        Folded{fmt::format("op {}: {}", planned.index, operation), {offers_table(planned)}});
    if (fitting.empty()) {
      row.insert(row.end(), {"", "", "", Phrase(offers_in_words(planned), Tone::warning)});
      continue;
    }
    const Algorithm& first = fitting.front();
    row.insert(row.end(),
               {format_bytes(*std::ranges::min(fitting, {}, &Algorithm::workspace_bytes).workspace_bytes),
                format_bytes(*first.workspace_bytes), name_of(first.numerical_class), ""});
    points.emplace_back(first.numerical_class, PlotPoint{static_cast<double>(planned.index),
                                                         static_cast<double>(*first.workspace_bytes), "",
                                                         operation + ": " + with_workspace(first)});
  }
  const Plot plot{.caption = "Each dot is one operation's first choice.", .x = {.title = "operation"}};
  return {
      Section{"Workspaces",
              {Figure{planned_plot(plot, points, ops.front().workspace_cap)}, table.without_empty_columns()}},
      every};
}

}  // namespace

Blocks sweep_evidence(const PlannedSweep& sweep) {
  const std::vector<PlannedOp>& ops = sweep.plan.ops;
  if (sweep.not_run || ops.empty()) return {};
  return ops.size() == 1 ? Blocks{Section{describe(ops[0].op), one_op_blocks(ops[0])}} : many_ops_blocks(ops);
}

std::vector<CsvRow> csv_rows(const PlannedSweep& sweep) {
  std::vector<CsvRow> rows = {{"card", "op", "operation", "rank", "configuration", "numerical_class",
                               "workspace_bytes", "heuristics", "notes", "state"}};
  for (const PlannedOp& planned : sweep.plan.ops) {
    for (int64_t rank = 0; const Algorithm& one : planned.offers.configurations) {
      rows.push_back({sweep.plan.card.name, planned.index, describe(planned.op), ++rank, one.name,
                      name_of(one.numerical_class), one.workspace_bytes, joined_words(one.heuristics),
                      joined_words(one.notes), planned_state(planned, one)});
    }
  }
  return rows;
}

}  // namespace gpurepro::inline report
