// The sizes of a scaled dot-product attention, forward or backward.
#pragma once

#include <array>

#include "ops/problem.h"

namespace gpurepro::inline attention {

struct Attention {
  enum class Pass { forward, backward };
  // The order of batch, heads and sequence in memory. A head's own values always come last.
  enum class Order { bhsd, bshd, sbhd };
  // The tensors that have a vector for each token and head.
  enum Part : uint8_t { q, k, v, o, d_o, d_q, d_k, d_v };
  static constexpr size_t most_lengths = 16;

  Pass pass = Pass::forward;
  int64_t batch = 1;
  int64_t heads = 1;
  std::optional<int64_t> key_heads;  // fewer than `heads` in grouped-query attention
  int64_t queries = 0;
  std::optional<int64_t> keys;
  int64_t head_size = 0;
  std::optional<int64_t> value_size;
  Order layout = Order::bhsd;
  std::array<Dims, 8> strides;  // by Part: of batch, head and token, where `layout` does not give them
  std::optional<double> scale;

  // Query i sees key j if i - window < j <= i + lookahead. `causal` is a lookahead of 0, and `bottom_right`
  // counts i so that the last query meets the last key.
  bool causal = false;
  std::optional<int64_t> lookahead;
  std::optional<int64_t> window;
  bool bottom_right = false;

  bool padded = false;
  Dims query_lengths;  // of a padded batch's items, repeated as often as it takes
  Dims key_lengths;

  std::string bias;  // the axes along which it varies, out of "bhqk"
  bool bias_gradient = false;
  double dropout = 0;
  bool inference = false;      // the forward pass keeps no statistics
  bool deterministic = false;  // asked of the backward pass
  bool composite = false;  // lowered to products and pointwise nodes, even where cuDNN has one node for it
  std::optional<DataType> gradient_dtype;  // in FP8

  bool is_backward() const { return pass == Pass::backward; }
  int64_t key_head_count() const { return key_heads.value_or(heads); }
  int64_t key_count() const { return keys.value_or(queries); }
  int64_t value_width() const { return value_size.value_or(head_size); }
  std::optional<int64_t> keys_ahead() const { return causal ? 0 : lookahead; }
  double logit_scale() const;

  bool operator==(const Attention&) const = default;
};
constexpr auto names(Attention::Order) { return name_list("bhsd", "bshd", "sbhd"); }

// [batch, heads, tokens, width]
TensorShape shape_of(const Attention& attention, Attention::Part part);
TensorShape bias_shape(const Attention& attention);

// The lengths of a padded batch: those given, or else a mixture of full and short ones.
Dims query_lengths_of(const Attention& attention);
Dims key_lengths_of(const Attention& attention);

// Sets the sizes, the layout and any strides that it does not explain. `shapes` is by Part, and
// holds the first four for the forward pass.
void take_shapes(Attention& attention, const std::vector<TensorShape>& shapes);

std::unique_ptr<ProblemBase> make_problem(const Attention& sizes);

}  // namespace gpurepro::inline attention
