// Graphs with one node or one option less.
#pragma once

#include "ops/graph/problem.h"

namespace gpurepro::inline graph {

std::vector<SimplerProblem> simpler_graphs(const Graph& graph);

}  // namespace gpurepro::inline graph
