// How attempts are read: which of several decides, and when a failure has repeated.
#pragma once

#include <string_view>
#include <vector>

#include "attempt/attempt.h"

namespace gpurepro::inline results {

bool has_note(const Algorithm& algorithm, std::string_view note);

// It names no algorithm, not even the default, and leaves the choice to no policy.
bool asks_for_every_algorithm(const Op& op);

// Legacy algorithms keep their names from one release to the next. Engines and cuBLASLt's algorithms do not.
bool has_stable_algorithm_names(const Op& op);

// Null if that algorithm was not tried.
const AttemptResult* attempt_named(const std::vector<AttemptResult>& attempts, std::string_view algorithm);

// Of one operation's algorithms: the worst fault, or else an inconclusive result, or else the first pass.
// Refusals decide only if nothing was left untried. Null if there are no attempts.
const AttemptResult* deciding_attempt(const std::vector<AttemptResult>& attempts);

// Without the algorithms that fail in `control` too, which say nothing of what sets the two apart.
std::vector<AttemptResult> apart_from(const std::vector<AttemptResult>& control,
                                      std::vector<AttemptResult> attempts);

// How an operation fails when the library's list is empty.
Failure no_algorithm_offered();

// In how many fresh workers a fault is tried again.
int64_t retrials_for(const Failure& fault);

// Whether a retrial showed the first failure again. A worker that cannot even start has not.
bool fails_alike(const Failure& first, const MaybeFailure& again);

}  // namespace gpurepro::inline results
