#include "ops/attention/inputs.h"

#include <cmath>
#include <numbers>

namespace gpurepro::inline attention {
namespace {

constexpr double logit_deviation = 1.7;
constexpr double low_logit = -140;  // exp(-x) overflows a float from -88.7 down

// The largest sum that the usual inputs can give becomes the largest e4m3, so that nothing saturates.
double descale_for(double largest) { return std::exp2(std::ceil(std::log2(largest / 448))); }

// Each differs from the others and from 1, so that one which is ignored or exchanged shows.
void store_in_fp8(AttentionInputs& inputs, const Attention& attention) {
  const double amplitude = inputs.patterns["q"].scale;
  for (const auto& [name, stored] : {std::pair{"q", 64}, {"k", 32}, {"v", 16}, {"do", 8}}) {
    kernels::Pattern& pattern = inputs.patterns[name];
    inputs.descales[name] = static_cast<float>(pattern.scale / stored);
    pattern.scale = stored;
  }
  const double kept = 1 - attention.dropout;
  const double score_gradient = 2 * std::sqrt(attention.value_width()) * attention.logit_scale() / kept;
  const double queries_a_key =
      std::sqrt(product({attention.queries, attention.heads / attention.key_head_count()}));
  inputs.descales.insert({{"s", descale_for(1 / kept)},
                          {"o", descale_for(2 / kept)},
                          {"dp", descale_for(score_gradient)},
                          {"dq", descale_for(2 * score_gradient * amplitude)},
                          {"dk", descale_for(score_gradient * amplitude * queries_a_key)},
                          {"dv", descale_for(4 * queries_a_key / kept)}});
}

}  // namespace

AttentionInputs attention_inputs(const Attention& attention, DataType type, Values values, uint64_t seed) {
  AttentionInputs inputs;
  for (const char* name : {"q", "k", "v", "do", "bias"}) {
    seed = kernels::scramble(seed, 1);
    inputs.patterns[name] = {.kind = kernels::Pattern::Kind::reals, .type = element_of(type), .seed = seed};
  }
  inputs.patterns["do"].type = element_of(attention.gradient_dtype.value_or(type));
  inputs.patterns["bias"].scale = 2;

  // A uniform value's deviation is its amplitude over the root of 3.
  const double root_width = std::sqrt(std::max<int64_t>(attention.head_size, 1));
  const double deviation = std::sqrt(logit_deviation / (attention.logit_scale() * root_width));
  kernels::Pattern& q = inputs.patterns["q"];
  kernels::Pattern& k = inputs.patterns["k"];
  q.scale = k.scale = deviation * std::numbers::sqrt3;
  if (is_fp8(type)) {
    store_in_fp8(inputs, attention);
  } else if (values == Values::integers) {
    const double lean = 1.4 * deviation;
    q.shift = q.swing = lean / 2;
    q.run = std::max<int64_t>(attention.head_size, 1);
    k.shift = low_logit / (attention.logit_scale() * root_width * root_width * lean);
    inputs.logit_size = -low_logit;
    inputs.key_offset = -k.shift / deviation;
  }
  return inputs;
}

}  // namespace gpurepro::inline attention
