// Attention with every option, in sizes that the host works out at once.
#pragma once

#include "support/inline_op.h"

namespace gpurepro::testing {

inline Op attention_op(std::string_view pass, const std::string& fields) {
  return inline_op("kind='attention_" + std::string(pass) + "', " + fields);
}

// Each is valid in both passes and both 16-bit types.
inline const std::vector<std::string> attention_options = {
    "batch=2, heads=2, queries=21, head_size=16, scale=0.4",
    "batch=2, heads=6, key_heads=2, queries=7, keys=33, head_size=24, value_size=8, layout='sbhd'",
    "heads=2, queries=1, keys=128, head_size=64",
    "heads=2, queries=33, head_size=8, layout='bshd', causal=true",
    "heads=2, queries=10, keys=30, head_size=16, causal=true, bottom_right=true, window=7",
    "heads=2, queries=30, head_size=16, window=5, lookahead=3",
    "heads=1, queries=30, head_size=16, causal=true, window=1",
    "batch=5, heads=2, queries=24, head_size=16, padded=true, causal=true, bottom_right=true",
    "batch=3, heads=2, queries=12, head_size=16, query_lengths=[12, 5], key_lengths=[3, 0, 12]",
    "batch=2, heads=2, queries=23, keys=9, head_size=16, bias='bhqk'",
    "batch=2, heads=2, queries=9, head_size=16, bias='bk', o_strides=[1024, 24, 64], k_strides=[512, 16, 48]",
    // More heads than get inputs of their own.
    "batch=11, heads=36, key_heads=3, queries=6, head_size=8, padded=true, bias='hqk'"};

}  // namespace gpurepro::testing
