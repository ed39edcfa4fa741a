#include "ops/attention/problem.h"

#include <cmath>
#include <ranges>

#include "ops/field_list.h"
#include "ops/layer_use.h"
#include "ops/shrinking.h"
#include "ops/strides.h"
#include "ops/validation.h"
#include "text/words.h"

namespace gpurepro::inline attention {
namespace {

constexpr std::array stride_keys = {"q_strides",  "k_strides",  "v_strides",  "o_strides",
                                    "do_strides", "dq_strides", "dk_strides", "dv_strides"};

class AttentionProblem final : public ProblemOf<Attention> {
 public:
  using ProblemOf::ProblemOf;

  const Family& family() const override {
    // Each new shape costs seconds of compiling, so none is drawn at random.
    static constexpr Family family{.name = "attention",
                                   .noun = "attention",
                                   .plural = "attention",
                                   .library = CalledLibrary::cudnn,
                                   .has_algorithms = true,
                                   .graph_api_only = true};
    return family;
  }
  std::string_view kind() const override {
    return is_backward() ? "attention_backward" : "attention_forward";
  }
  std::string_view graph_tag() const override { return "Attention"; }
  bool takes(DataType type) const override { return is_half(type) || is_fp8(type); }

  void list_fields(FieldList& fields) override {
    fields.usual("batch", batch);
    fields.usual("heads", heads);
    fields.optional("key_heads", key_heads);
    fields.required("queries", queries);
    fields.optional("keys", keys);
    fields.required("head_size", head_size);
    fields.optional("value_size", value_size);
    fields.usual("layout", layout);
    for (size_t part = 0; part < part_count(); ++part)
      fields.optional(stride_keys.at(part), strides.at(part));
    fields.optional("scale", scale);
    fields.optional("causal", causal);
    fields.optional("lookahead", lookahead);
    fields.optional("window", window);
    fields.optional("bottom_right", bottom_right);
    fields.optional("padded", padded);
    fields.optional("query_lengths", query_lengths);
    fields.optional("key_lengths", key_lengths);
    fields.optional("bias", bias);
    fields.optional("dropout", dropout);
    if (is_backward()) {
      fields.optional("bias_gradient", bias_gradient);
      fields.optional("deterministic", deterministic);
      fields.optional("gradient_dtype", gradient_dtype);
    } else {
      fields.optional("inference", inference);
      fields.optional("composite", composite);
    }
  }

  void complete(const FieldList& /*fields*/, DataType /*type*/) override {
    padded |= !query_lengths.empty() || !key_lengths.empty();
  }

  void inspect(Inspection& check, const Op& op) const override {
    check.size("batch", batch);
    check.size("heads", heads);
    check.size("key_heads", key_head_count());
    check.size("queries", queries);
    check.size("keys", key_count());
    check.size("head_size", head_size);
    check.size("value_size", value_width());
    if (check.flaw()) return;
    check.require(key_head_count() > 0, "key_heads", "must be at least 1");
    check.expect(heads % std::max<int64_t>(key_head_count(), 1) == 0, "key_heads", "must divide heads");
    for (size_t part = 0; part < part_count(); ++part) {
      const Dims& given = strides.at(part);
      check.require(given.empty() || (given.size() == 3 && std::ranges::min(given) >= 0),
                    stride_keys.at(part),
                    "must be three numbers that are not negative: the strides of batch, head and token");
      check.require(given.empty() || !overlaps_itself(shape_of(*this, static_cast<Part>(part))),
                    stride_keys.at(part), "make elements overlap");
    }
    check.require(std::isfinite(logit_scale()) && logit_scale() > 0, "scale", "must be a positive float");
    check.require(dropout >= 0 && dropout < 1, "dropout", "must be at least 0 and less than 1");
    inspect_masks(check);
    check.require(!gradient_dtype || (is_fp8(op.dtype) && is_fp8(*gradient_dtype)), "gradient_dtype",
                  "is e4m3 or e5m2, and only for attention in FP8");
    check.require(!bias_gradient || !is_fp8(op.dtype), "bias_gradient", "does not exist in FP8");
    check.require(op.math() != Math::fma, "math", "cannot be fma: attention runs on tensor cores");
    check.require(op.misalign * bytes_per_element(op.dtype) % 16 == 0, "misalign",
                  "must keep attention's tensors aligned to 16 bytes");
  }

  // The queries' gradient is summed atomically.
  bool is_nondeterministic(std::string_view /*algorithm*/) const override {
    return is_backward() && !deterministic;
  }

  std::string words(DataType type) const override {
    std::string text =
        fmt::format("{} {} [{},{},{},{}]", name_of(type), name_of(layout), batch, heads, queries, head_size);
    if (key_heads || keys || value_size)
      text += fmt::format(" values [{}]", fmt::join(shape_of(*this, v).dims, ","));
    const auto add = [&](bool holds, std::string_view word) {
      text += holds ? fmt::format(" {}", word) : "";
    };
    add(std::ranges::count(strides, Dims{}) < std::ssize(strides), "strided");
    add(causal, "causal");
    add(lookahead.has_value(), fmt::format("lookahead {}", lookahead.value_or(0)));
    add(window.has_value(), fmt::format("window {}", window.value_or(0)));
    add(bottom_right, "bottom-right");
    add(padded, "padded");
    add(!bias.empty(), "bias " + bias);
    add(dropout > 0, fmt::format("dropout {}", dropout));
    add(inference, "inference");
    return text;
  }

  std::vector<Tensor> tensors(DataType type) const override {
    using enum Tensor::Role;
    std::vector<Tensor> all;
    const auto add = [&](const char* name, Tensor::Role role, DataType of, const TensorShape& shape) {
      all.push_back({name, role, of, shape, span_of(shape)});
    };
    const Tensor::Role forward_result = is_backward() ? input : output;
    add("q", input, type, shape_of(*this, q));
    add("k", input, type, shape_of(*this, k));
    add("v", input, type, shape_of(*this, v));
    add("o", forward_result, type, shape_of(*this, o));
    if (is_backward()) {
      const DataType gradients = gradient_dtype.value_or(type);
      add("do", input, gradients, shape_of(*this, d_o));
      add("dq", output, gradients, shape_of(*this, d_q));
      add("dk", output, gradients, shape_of(*this, d_k));
      add("dv", output, gradients, shape_of(*this, d_v));
    }
    if (!inference) add("stats", forward_result, DataType::f32, row_major_shape({batch, heads, queries, 1}));
    if (!bias.empty()) add("bias", input, type, bias_shape(*this));
    if (bias_gradient) add("dbias", output, type, bias_shape(*this));

    const TensorShape one = row_major_shape({1, 1, 1, 1});
    const auto add_each = [&](std::initializer_list<const char*> names, Tensor::Role role, DataType of,
                              const TensorShape& shape) {
      for (const char* name : names) add(name, role, of, shape);
    };
    if (padded)
      add_each({"seq_len_q", "seq_len_kv"}, input, DataType::i32, row_major_shape({batch, 1, 1, 1}));
    if (dropout > 0) add_each({"seed", "offset"}, input, DataType::i64, one);
    if (!is_fp8(type)) return all;
    add_each({"descale_q", "descale_k", "descale_v", "descale_s", "scale_s"}, input, DataType::f32, one);
    if (is_backward()) {
      add_each({"descale_o", "descale_do", "descale_dp", "scale_dq", "scale_dk", "scale_dv", "scale_dp"},
               input, DataType::f32, one);
      add_each({"amax_dq", "amax_dk", "amax_dv", "amax_dp"}, output, DataType::f32, one);
    } else {
      add("scale_o", input, DataType::f32, one);
      add_each({"amax_s", "amax_o"}, output, DataType::f32, one);
    }
    return all;
  }

  // As FlashAttention counts: only the keys that a query sees, and five products backward to two forward.
  double flops() const override {
    const auto all = static_cast<double>(key_count());
    const auto rows = static_cast<double>(queries);
    double seen = all;
    if (causal) seen = bottom_right || rows > all ? all - (std::min(rows, all) / 2) : rows / 2;
    if (window && keys_ahead()) seen = std::min(seen, static_cast<double>(*window + *keys_ahead()));
    const int64_t widths = is_backward() ? (3 * head_size) + (2 * value_width()) : head_size + value_width();
    return 2 * seen * static_cast<double>(product({batch, heads, queries, widths}));
  }

  std::vector<Feature> features(DataType /*type*/) const override {
    return {{"one_query", queries == 1},
            {"unpadded", !padded},
            {"dropout", dropout > 0},
            {"unmasked_half_tile", !causal && !padded && key_count() % 128 == 64},
            {"partial_key_tile", key_count() % 128 != 0},
            {"long_window_not_causal", window && !keys_ahead() && key_count() > 1024},
            {"large_unequal_heads", head_size > 128 && head_size != value_width()}};
  }

  std::vector<Dimension> dimensions() override {
    const int64_t step = 8;  // cuDNN takes no other head sizes
    std::vector<Dimension> all = {{"batch", &batch}};
    if (key_heads) all.push_back({"key_heads", &*key_heads});
    all.insert(all.end(),
               {{"heads", &heads, std::max<int64_t>(key_heads.value_or(1), 1)}, {"queries", &queries}});
    if (keys) all.push_back({"keys", &*keys});
    all.push_back({"head_size", &head_size, step});
    if (value_size) all.push_back({"value_size", &*value_size, step});
    if (window) all.push_back({"window", &*window});
    return all;
  }

  std::vector<SimplerProblem> simpler() const override {
    const auto plain = [&](const char* description, void (*change)(Attention&)) {
      return changed(description, sizes(), change);
    };
    return {
        plain("no dropout", [](Attention& one) { one.dropout = 0; }),
        plain("no bias gradient", [](Attention& one) { one.bias_gradient = false; }),
        plain("no bias", [](Attention& one) { one.bias.clear(); }),
        plain("the usual lengths", [](Attention& one) { one.query_lengths = one.key_lengths = {}; }),
        plain("no padding",
              [](Attention& one) { one.padded = !one.query_lengths.empty() || !one.key_lengths.empty(); }),
        plain("bottom_right = false", [](Attention& one) { one.bottom_right = false; }),
        plain("no window", [](Attention& one) { one.window = one.lookahead = std::nullopt; }),
        plain("causal = false", [](Attention& one) { one.causal = false; }),
        plain("packed tensors", [](Attention& one) { one.strides = {}; }),
        plain("layout = bhsd", [](Attention& one) { one.layout = Order::bhsd; }),
        plain("the usual scale", [](Attention& one) { one.scale.reset(); })};
  }

  int64_t* batch_size() override { return &batch; }

  LayerUse layer_use() const override {
    LayerUse use{.identity = with_pass(Pass::forward),
                 .pass = static_cast<int>(pass),
                 .input = {batch, sum({product({heads, queries, head_size}),
                                       product({key_head_count(), key_count(), head_size + value_width()})})},
                 .output = {batch, product({heads, value_width()}), queries},
                 .shows_purpose = is_backward() || inference};
    if (is_backward()) use.activation_gradients = use.input_and_output();
    return use;
  }

  std::vector<Op> training_passes(const Op& op, const std::vector<Op>& job) const override {
    return is_backward() ? std::vector<Op>{} : unlisted_passes({with_pass(Pass::backward)}, op, job);
  }

 private:
  size_t part_count() const { return is_backward() ? strides.size() : size_t{d_o}; }

  // Without what only one of the passes has.
  Attention with_pass(Pass other) const {
    Attention same = sizes();
    same.pass = other;
    same.inference = same.composite = same.deterministic = same.bias_gradient = false;
    same.gradient_dtype.reset();
    std::fill(same.strides.begin() + d_o, same.strides.end(), Dims{});
    return same;
  }

  void inspect_masks(Inspection& check) const {
    check.require(!causal || !lookahead, "lookahead", "cannot go with causal, which is a lookahead of 0");
    if (lookahead) check.size("lookahead", *lookahead);
    if (window) check.size("window", *window);
    check.require(!bottom_right || keys_ahead() || window, "bottom_right",
                  "needs causal, lookahead or window");
    const auto lengths = [&](const char* key, const Dims& given, int64_t most) {
      check.require(given.size() <= most_lengths, key,
                    fmt::format("takes up to {} numbers, which repeat over the batch", most_lengths));
      for (const int64_t length : given)
        check.require(length >= 0 && length <= most, key, fmt::format("must be from 0 to {}", most));
    };
    lengths("query_lengths", query_lengths, queries);
    lengths("key_lengths", key_lengths, key_count());
    // Nothing in padding is compared, so such a batch would pass whatever the library did.
    const auto used = query_lengths | std::views::take(batch);
    check.expect(used.empty() || std::ranges::max(used) > 0, "query_lengths", "must leave some item a query");
    std::string known;
    for (const char axis : {'b', 'h', 'q', 'k'}) {
      if (bias.find(axis) != std::string::npos) known += axis;
    }
    check.require(bias == known, "bias",
                  R"(lists the axes along which it varies, in the order of "bhqk": batch, head, query, key)");
    check.require(!bias_gradient || !bias.empty(), "bias_gradient", "needs a bias");
  }
};

}  // namespace

std::unique_ptr<ProblemBase> make_problem(const Attention& sizes) {
  return std::make_unique<AttentionProblem>(sizes);
}

std::vector<Problem> blanks() { return {Attention{}, Attention{.pass = Attention::Pass::backward}}; }

}  // namespace gpurepro::inline attention
