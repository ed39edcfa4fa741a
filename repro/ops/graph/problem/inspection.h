// Whether a graph can be built, and whether its sizes fit together.
#pragma once

#include "ops/graph/problem.h"
#include "ops/validation.h"

namespace gpurepro::inline graph {

// Sizes count as invalid only where cuDNN is certain to refuse them, since that blames the framework.
void inspect_graph(const Graph& graph, Inspection& check);

// Whether each size of `part` divides that of `whole`, or it is a single element.
bool spreads_over(const Dims& part, const Dims& whole);

}  // namespace gpurepro::inline graph
