// This worker's limit on multiprocessors: applies it, and tells what held.
#pragma once

#include "attempt/gpu_share.h"
#include "attempt/protocol.h"
#include "ops/op.h"

namespace gpurepro::inline worker {

// Before any context or handle exists.
void adopt_limit(WorkerLimit limit);

// With the primary context current. Unless MPS has applied the limit, a green context takes its place if the
// driver will make one. Gives the multiprocessors that kernels can then use.
Fallible<int64_t> confine_context();

// Such a context can be current to only one thread at a time.
bool is_in_green_context();

// What the libraries are to plan for; 0 if they see the right number themselves.
int32_t multiprocessor_target();

// Once the operation's library is open. Nothing if it has no limit, and `skipped` if no means holds it.
Fallible<std::optional<MultiprocessorGrant>> grant_for(const Op& op);

// All that grant_for has answered.
const std::vector<MultiprocessorGrant>& grants_so_far();

}  // namespace gpurepro::inline worker
