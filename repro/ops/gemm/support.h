// What a release or a card lacks. That is no fault of the library's, so the product is skipped.
#pragma once

#include "ops/op.h"
#include "worker/libraries/handles.h"

namespace gpurepro::inline gemm {

// By cuBLAS's manual and release notes. With no handle, the card is not asked.
MaybeFailure find_lack(const Op& op, const Handles& handles);

// The same failure, or a skip if it only refuses what the manual does not promise.
Failure excused_if_unpromised(Failure failure, const Op& op);

}  // namespace gpurepro::inline gemm
