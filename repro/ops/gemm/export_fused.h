// The export of a product that has more to it than one type and a bias, or of a group.
#pragma once

#include "ops/op.h"
#include "text/json_fwd.h"

namespace gpurepro::inline gemm {

// Adds to the data of a plain product what export_fused.cpp.in and the Python templates take.
void add_fused_data(const Op& op, Json& data);

}  // namespace gpurepro::inline gemm
