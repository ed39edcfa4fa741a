// How a GEMM is checked.
#pragma once

#include "ops/gemm/problem.h"
#include "worker/checking/reference.h"

namespace gpurepro::inline gemm {

// The operands are the problem's tensors.
Reference gemm_reference(const Problem& problem, DataType type, Values values, uint64_t seed);

}  // namespace gpurepro::inline gemm
