// The values that attention is tried on.
#pragma once

#include <map>

#include "ops/attention/problem.h"
#include "worker/checking/reference.h"

namespace gpurepro::inline attention {

// No inputs make attention exact, so `Values::integers` are the hard ones here: in 16 bits, every other query
// has all its logits near -140. Both sets give a softmax that is sharp enough for one wrong key to show.
struct AttentionInputs {
  std::map<std::string, kernels::Pattern> patterns;  // of the stored values of q, k, v, do and bias
  // A value is its stored one times this, by the FP8 tensors' names: also o, s, dp, dq, dk and dv.
  std::map<std::string, double> descales;
  double logit_size = 4;
  double key_offset = 0;  // the keys' mean over their deviation, which magnifies the rounding of dq

  double descale(const std::string& name) const { return descales.contains(name) ? descales.at(name) : 1; }
};

// The finite mask of a whole row of the bias.
constexpr double row_mask = -1000;

AttentionInputs attention_inputs(const Attention& attention, DataType type, Values values, uint64_t seed);

}  // namespace gpurepro::inline attention
