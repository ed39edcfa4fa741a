// A graph's operands, and its calculation as formulas.
#pragma once

#include "worker/checking/reference.h"

namespace gpurepro::inline graph {

Reference graph_reference(const Op& op, Values values, uint64_t seed);

}  // namespace gpurepro::inline graph
