// GEMM through cuBLASLt, with its heuristic's algorithms, a workspace, scales and epilogues.
#pragma once

#include "worker/calls/library_call.h"

namespace gpurepro::inline gemm {

std::unique_ptr<LibraryCall> make_lt_gemm(const Op& op, const Handles& handles);

}  // namespace gpurepro::inline gemm
