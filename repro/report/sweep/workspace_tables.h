// The tables of a workspace sweep.
#pragma once

#include <string>
#include <vector>

#include "report/format/report.h"
#include "results/workspace_result.h"

namespace gpurepro::inline report {

// Null unless there is an index, and that configuration is ranked.
const Configuration* ranked_at(const OpSweep& op, std::optional<size_t> index);

// Ranked configurations, by their indices. Each class is named where it begins.
Table configuration_table(const OpSweep& op, const std::vector<size_t>& indices);

// A few limits down the side, and each total's time under them. The recommended limit is among them.
Table totals_table(const WorkspaceSweep& sweep);

// The operations that lose most time to the limit first.
Table ops_table(const WorkspaceSweep& sweep);

// "direct", "reduced, --deep"; of a total, "up to transform"
std::string frontier_title(const Frontier& frontier, bool total);

}  // namespace gpurepro::inline report
