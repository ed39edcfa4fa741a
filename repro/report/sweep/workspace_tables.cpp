#include "report/sweep/workspace_tables.h"

#include <algorithm>
#include <set>
#include <utility>

#include "report/sweep/parts.h"
#include "results/frontier.h"
#include "scenario/description.h"

namespace gpurepro::inline report {
namespace {

Phrase recommended_mark(bool is_recommended) { return {is_recommended ? "recommended" : "", Tone::good}; }

double time_lost_us(const OpSweep& op) {
  const Configuration* chosen = ranked_at(op, op.recommended);
  const Configuration* best = ranked_at(op, op.best);
  if (chosen == nullptr || best == nullptr) return 0;
  return static_cast<double>(op.op.count) * (chosen->timing->median_us - best->timing->median_us);
}

bool is_on_a_frontier(const OpSweep& op, size_t index) {
  return std::ranges::any_of(op.frontiers, [&](const Frontier& frontier) {
    return std::ranges::count(frontier.points, std::optional(index), &FrontierPoint::configuration) > 0;
  });
}

CsvRow configuration_row(const WorkspaceSweep& sweep, const OpSweep& op, size_t index) {
  const Configuration& each = op.configurations[index];
  std::vector<std::string_view> deep;
  std::ranges::transform(each.deep, std::back_inserter(deep), name_of<Technique>);
  const auto timing = [&](auto field) { return each.timing ? CsvCell(*each.timing.*field) : CsvCell(); };
  const auto precision = [&](auto field) {
    return each.precision ? CsvCell(*each.precision.*field) : CsvCell();
  };
  return {sweep.scenario,
          op.index,
          op.op.name,
          describe(op.op),
          op.op.count,
          each.api,
          each.algorithm,
          name_of(each.math),
          each.other_layout ? name_of(*each.other_layout) : "",
          fmt::format("{}", fmt::join(deep, " ")),
          name_of(each.numerical_class),
          name_of(each.outcome),
          each.workspace_bytes,
          timing(&Timing::median_us),
          timing(&Timing::noise),
          timing(&Timing::count),
          each.tflops,
          precision(&Precision::relative_error),
          precision(&Precision::deterministic),
          is_on_a_frontier(op, index),
          each.failure ? describe(*each.failure) : "",
          each.replay};
}

}  // namespace

const Configuration* ranked_at(const OpSweep& op, std::optional<size_t> index) {
  return index && op.configurations.at(*index).is_ranked() ? &op.configurations[*index] : nullptr;
}

Table configuration_table(const OpSweep& op, const std::vector<size_t>& indices) {
  Table made{{"class", "configuration", "", "workspace", "time", "noise", "runs", "TFLOP/s", "error",
              "deterministic"},
             "lllrrrrrrl"};
  std::string last_class;
  for (const size_t index : indices) {
    const Configuration* each = ranked_at(op, index);
    if (each == nullptr) continue;
    const Timing& timing = *each->timing;
    const auto& precision = each->precision;
    const std::string its_class = frontier_title({each->numerical_class, !each->deep.empty()}, false);
    made.rows.push_back({its_class == std::exchange(last_class, its_class) ? "" : its_class, each->label(),
                         recommended_mark(op.recommended == index), format_bytes(*each->workspace_bytes),
                         (timing.cut_short ? "~" : "") + format_microseconds(timing.median_us),
                         timing.cut_short ? "-" : fmt::format("{:.1f}%", 100 * timing.noise),
                         std::to_string(timing.count),
                         each->tflops ? fmt::format("{:.3g}", *each->tflops) : "-",
                         precision ? fmt::format("{:.1e}", precision->relative_error) : "-",
                         precision && precision->deterministic ? "yes" : "no"});
  }
  return made;
}

Table totals_table(const WorkspaceSweep& sweep) {
  // The answer is about the scenario's own interface and math, and each class's total about all.
  const Curve as_written = total_curve(sweep.ops, &Configuration::as_written);
  std::optional<int64_t> chosen = sweep.limit_bytes;
  if (!chosen && sweep.recommended) chosen = sweep.recommended->workspace_bytes;
  Table made{{"limit", "", "scenario as written"}, "rlr"};
  std::set<int64_t> limits = {0};
  int64_t most = 0;
  for (const Frontier& total : sweep.totals) {
    made.headings.push_back(frontier_title(total, true));
    made.alignment += 'r';
    if (!total.points.empty()) most = std::max(most, total.points.back().workspace_bytes);
  }
  for (int64_t limit = MiB; limit < std::min(most, 1024 * GiB); limit *= 4) limits.insert(limit);
  limits.insert(most);
  if (chosen) limits.insert(*chosen);
  if (sweep.best) limits.insert(sweep.best->workspace_bytes);
  for (const int64_t limit : sweep.totals.empty() ? std::set<int64_t>() : limits) {
    const auto time_on = [&](const Curve& curve) {
      const auto point = fastest_within(curve, limit);
      return point ? format_microseconds(point->time_us) : "-";
    };
    Table::Row row = {format_bytes(limit), recommended_mark(sweep.recommended && chosen == limit),
                      time_on(as_written)};
    for (const Frontier& total : sweep.totals) row.emplace_back(time_on(total.points));
    made.rows.push_back(std::move(row));
  }
  return made;
}

Table ops_table(const WorkspaceSweep& sweep) {
  std::vector<const OpSweep*> ops;
  ops.reserve(sweep.ops.size());
  for (const OpSweep& op : sweep.ops) ops.push_back(&op);
  std::ranges::stable_sort(ops, std::greater(), [](const OpSweep* op) { return time_lost_us(*op); });
  Table made{{"op", "calls", "time", "best", "best needs", "use", "operation"}, "rrrrrll"};
  made.most_shown = 10;
  for (const OpSweep* op : ops) {
    const Configuration* chosen = ranked_at(*op, op->recommended);
    const Configuration* best = ranked_at(*op, op->best);
    made.rows.push_back({std::to_string(op->index), std::to_string(op->op.count),
                         chosen != nullptr ? format_microseconds(chosen->timing->median_us) : "-",
                         best != nullptr ? format_microseconds(best->timing->median_us) : "-",
                         best != nullptr ? format_bytes(*best->workspace_bytes) : "-",
                         chosen != nullptr ? chosen->label() : "-", describe(op->op)});
  }
  return made;
}

std::string frontier_title(const Frontier& frontier, bool total) {
  const bool admits_more = total && frontier.numerical_class != NumericalClass::direct;
  return fmt::format("{}{}{}", admits_more ? "up to " : "", name_of(frontier.numerical_class),
                     frontier.deep ? ", --deep" : "");
}

std::vector<CsvRow> csv_rows(const WorkspaceSweep& sweep) {
  std::vector<CsvRow> rows = {
      {"scenario",        "op",          "name",         "operation", "count",           "api",
       "algorithm",       "math",        "other_layout", "deep",      "numerical_class", "outcome",
       "workspace_bytes", "median_us",   "noise",        "samples",   "tflops",          "relative_error",
       "deterministic",   "on_frontier", "failure",      "replay"}};
  for (const OpSweep& op : sweep.ops) {
    for (size_t index = 0; index < op.configurations.size(); ++index) {
      rows.push_back(configuration_row(sweep, op, index));
    }
  }
  return rows;
}

}  // namespace gpurepro::inline report
