// How attention is checked.
#pragma once

#include "attempt/failure.h"
#include "ops/attention/problem.h"
#include "worker/checking/reference.h"

namespace gpurepro::inline attention {

// The operands are the problem's tensors. `zeroes_empty_rows` is whether the library promises zeros for a
// query that sees no key.
Fallible<Reference> attention_reference(const Attention& attention, DataType type, Values values,
                                        uint64_t seed, bool zeroes_empty_rows = true);

}  // namespace gpurepro::inline attention
