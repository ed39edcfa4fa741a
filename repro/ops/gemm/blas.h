// GEMM through cuBLAS itself: the classic routines and the Ex ones, plain, batched or grouped.
#pragma once

#include "worker/calls/library_call.h"

namespace gpurepro::inline gemm {

std::unique_ptr<LibraryCall> make_blas_gemm(const Op& op, const Handles& handles);

}  // namespace gpurepro::inline gemm
