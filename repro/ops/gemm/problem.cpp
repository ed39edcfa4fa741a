#include "ops/gemm/problem.h"

#include <cmath>
#include <set>
#include <utility>

#include "ops/field_list.h"
#include "ops/gemm/problem_parts.h"
#include "ops/layer_use.h"
#include "ops/shrinking.h"
#include "ops/validation.h"

namespace gpurepro::inline gemm {
namespace {

// The rows and columns of B, where that is a layer's weights.
std::optional<std::pair<int64_t, int64_t>> applied_weights(const Gemm& gemm) {
  const MatrixShape b = shapes_of(gemm).b;
  // A product in a narrow type has gradients in other types and layouts, which a job lists itself.
  if (gemm.batch > 1 || gemm.transpose_a || gemm.a_scaling || b.batch_stride() == 0) return std::nullopt;
  return std::pair(b.rows, b.columns);
}

// The most outputs of a transposed matrix-vector product that cuBLAS 13.6.0 gets right.
constexpr int64_t longest_sound_vector = 3'145'680;

class GemmProblem final : public ProblemOf<Gemm> {
 public:
  using ProblemOf::ProblemOf;

  const Family& family() const override { return gemm_family; }

  void list_fields(FieldList& fields) override {
    fields.required("m", m);
    fields.required("n", n);
    fields.required("k", k);
    fields.usual("batch", batch);
    fields.usual("transpose_a", transpose_a);
    fields.usual("transpose_b", transpose_b);
    fields.optional("batching", batching);
    fields.optional("lda", lda);
    fields.optional("ldb", ldb);
    fields.optional("ldc", ldc);
    fields.optional("bias", bias);
    fields.optional("stride_a", stride_a);
    fields.optional("stride_b", stride_b);
    fields.optional("stride_c", stride_c);
    fields.optional("alpha", alpha, 1);
    fields.optional("beta", beta);
    fields.optional("out_of_place", out_of_place);
    fields.optional("ldd", ldd);
    fields.optional("stride_d", stride_d);
    fields.optional("b_type", b_type);
    fields.optional("c_type", c_type);
    fields.optional("out_type", out_type);
    fields.optional("a_scaling", a_scaling);
    fields.optional("b_scaling", b_scaling);
    fields.optional("c_scale", c_scale);
    fields.optional("d_scale", d_scale);
    fields.optional("fast_accumulation", fast_accumulation);
    fields.optional("epilogue", epilogue);
    fields.optional("row_major", row_major);
  }

  void complete(const FieldList& /*fields*/, DataType type) override {
    if (!a_scaling && is_narrow_float(type)) a_scaling = is_fp8(type) ? Scaling::tensor : Scaling::block16;
    out_of_place = out_of_place || (out_type && is_narrow_float(*out_type));
  }

  bool takes(DataType type) const override { return is_factor_type(type); }

  void inspect(Inspection& check, const Op& op) const override { inspect_gemm(check, *this, op); }

  std::string words(DataType type) const override {
    return fmt::format("{6} [{0}{1},{2}]{4} x [{0}{2},{3}]{5}{7}",
                       batch == 1 ? "" : fmt::format("{},", batch), m, k, n, transpose_a ? "t" : "",
                       transpose_b ? "t" : "", name_of(type), option_words(*this));
  }

  std::vector<Tensor> tensors(DataType type) const override { return tensors_of(*this, type); }

  double flops() const override { return 2 * static_cast<double>(product({batch, m, n, k})); }

  std::vector<Feature> features(DataType type) const override {
    constexpr int64_t huge = int64_t{1} << 31;
    const auto [a, b, c] = shapes_of(*this);
    const std::array spans{product({a.rows, a.leading}), product({b.rows, b.leading}),
                           product({c.rows, c.leading})};
    const std::array shapes{a, b, c};
    const bool strided = batch > 1 && batching == Batching::strided;
    const auto is_odd = [](const MatrixShape& one) { return one.batch_stride() % 8 != 0; };
    const auto is_shared = [&](const MatrixShape& one) { return one.overlaps(batch); };
    const GemmTypes types = types_of(*this, type);
    return {{"one_row_or_column", m == 1 || n == 1},
            {"bias", bias, "bias"},
            {"huge_stride",
             product({std::max({a.leading, b.leading, c.leading}), bytes_per_element(type)}) >= huge},
            {"huge_matrix", std::ranges::max(spans) >= huge},
            {"odd_batch_stride", strided && std::ranges::any_of(shapes, is_odd)},
            {"shared_operand", strided && (is_shared(a) || is_shared(b)), "batch"},
            {"beta", beta != 0, "beta"},
            {"long_transposed_vector", (m == 1 && transpose_b && n > longest_sound_vector) ||
                                           (n == 1 && !transpose_a && m > longest_sound_vector)},
            {"broadcast_c", out_of_place && beta != 0 && ldc == 0, "beta"},
            {"zero_c_scale", beta != 0 && c_scale == 0.0, "beta"},
            {"scaled_fp4_output", types.out == DataType::e2m1 && d_scale, "out_type"},
            {"columns_off_64", n % 64 != 0},
            {"mixed_row_major", row_major && types.a != types.b},
            {"activation_and_bias_gradient",
             epilogue == Epilogue::drelu_bgrad || epilogue == Epilogue::dgelu_bgrad},
            {"batched_or_tall_i32", types.out == DataType::i32 && (batch > 1 || m > 65536)}};
  }

  bool needs_cublas_lt() const override { return !field_for_lt(*this).empty(); }

  // A product with scales is in a narrow type, whose rows are whole multiples of 16 bytes.
  std::vector<Dimension> dimensions() override {
    if (!a_scaling) return {{"batch", &batch}, {"m", &m}, {"n", &n}, {"k", &k}};
    const int64_t step = a_scaling == Scaling::block16 ? 32 : 16;
    const bool by_128 = a_scaling == Scaling::block128 || a_scaling == Scaling::block128x128;
    return {{"batch", &batch}, {"m", &m, transpose_a || by_128 ? step : 1}, {"n", &n, step}, {"k", &k, step}};
  }

  std::vector<SimplerProblem> simpler() const override {
    const auto with = [&](const char* description, void (*change)(Gemm&)) {
      return changed(description, sizes(), change);
    };
    return {
        with("no epilogue", [](Gemm& gemm) { gemm.epilogue = Epilogue::none; }),
        with("no bias", [](Gemm& gemm) { gemm.bias = false; }),
        with("alpha = 1", [](Gemm& gemm) { gemm.alpha = 1; }),
        with("no c_scale", [](Gemm& gemm) { gemm.c_scale.reset(); }),
        with("no d_scale", [](Gemm& gemm) { gemm.d_scale.reset(); }),
        with("beta = 0", [](Gemm& gemm) { gemm.beta = 0; }),
        with("the usual types", [](Gemm& gemm) { gemm.b_type = gemm.c_type = gemm.out_type = std::nullopt; }),
        with("in place",
             [](Gemm& gemm) {
               if (!std::exchange(gemm.out_of_place, false)) return;
               gemm.ldc = std::exchange(gemm.ldd, std::nullopt);
               gemm.stride_c = std::exchange(gemm.stride_d, std::nullopt);
             }),
        with("tensor scales",
             [](Gemm& gemm) {
               if (scaling_of_a(gemm) != Scaling::none) gemm.a_scaling = Scaling::tensor;
               gemm.b_scaling.reset();
             }),
        with("no fast accumulation", [](Gemm& gemm) { gemm.fast_accumulation = false; }),
        with("row_major = false", [](Gemm& gemm) { gemm.row_major = false; }),
        with(
            "packed batches",
            [](Gemm& gemm) { gemm.stride_a = gemm.stride_b = gemm.stride_c = gemm.stride_d = std::nullopt; }),
        with("packed rows", [](Gemm& gemm) { gemm.lda = gemm.ldb = gemm.ldc = gemm.ldd = std::nullopt; }),
        with("batching = strided", [](Gemm& gemm) { gemm.batching = Batching::strided; }),
        with("transpose_a = false", [](Gemm& gemm) { gemm.transpose_a = false; }),
        with("transpose_b = false", [](Gemm& gemm) { gemm.transpose_b = false; })};
  }

  void draw(Random& random, Op& op) const override { draw_gemm(random, op); }

  // A single product has its batch in m, or in k if A is transposed, as in a weight gradient.
  int64_t* batch_size() override {
    if (batch > 1) return &batch;
    return transpose_a ? &k : &m;
  }

  // A layer's three products all have its weights in one stored shape: as B in the forward pass, as B the
  // other way round for the input's gradient, and as C for their own gradient.
  LayerUse layer_use() const override {
    auto [a, b, c] = shapes_of(*this);
    a.stride = b.stride = c.stride = std::nullopt;
    LayerUse use{.identity = sizes(),
                 .input = {product({batch, a.batch_stride()})},
                 .output = {product({batch, c.batch_stride()})}};
    if (batch > 1) {
      use.passing = product({batch, b.batch_stride()});
    } else if (transpose_a) {
      use = {.identity = Gemm{.m = k, .n = n, .k = m},
             .pass = 2,
             .input = {b.batch_stride()},
             .output = {a.batch_stride()},
             .weights = c.batch_stride(),
             .has_input = false,
             .has_output = false,
             .has_weight_gradient = true,
             .shared_weights = std::pair(n, m),
             .turned = Gemm{.m = k, .n = m, .k = n}};
      use.activation_gradients = use.input_and_output();
    } else {
      use.identity = Gemm{.m = m, .n = b.columns, .k = b.rows};
      use.pass = transpose_b ? 1 : 0;
      use.weights = b.batch_stride();
      use.shared_weights = std::pair(b.columns, b.rows);
    }
    return use;
  }

  // Batched products have no weights. One and its two gradients have the same three sizes in some order, and
  // of the three only one gradient has A transposed. So those count the forward calls among their kin.
  void discount_gradients(LayerUse& use, const std::vector<Op>& job) const override {
    if (batch <= 1) return;
    const auto sides = [](const Gemm& one) {
      return std::pair(one.batch, std::multiset{one.m, one.n, one.k});
    };
    double transposed = 0;
    double plain = 0;
    for (const Op& op : job) {
      if (!op.problem.is<Gemm>() || op.dtype != use.type) continue;
      const auto& kin = op.problem.as<Gemm>();
      if (sides(kin) == sides(*this)) (kin.transpose_a ? transposed : plain) += static_cast<double>(op.count);
    }
    if (transposed == 0 || plain == 0) return;
    if (transpose_a) {
      use.has_input = use.has_output = false;
      use.activation_gradients = use.input_and_output();
    } else if (transposed < plain) {
      use.count = static_cast<int64_t>(
          std::min(std::ceil(static_cast<double>(use.count) * transposed / plain), 0x1p60));
    }
  }

  // Each set of weights gets the passes that it lacks once, for the most rows that it is applied to.
  std::vector<Op> training_passes(const Op& op, const std::vector<Op>& job) const override {
    const auto weights = applied_weights(*this);
    if (!weights) return {};
    std::array<int64_t, 2> calls{};  // by whether B is transposed
    for (const Op& other : job) {
      if (!other.problem.is<Gemm>() || other.dtype != op.dtype) continue;
      const auto& kin = other.problem.as<Gemm>();
      if (applied_weights(kin) != weights || kin.m < m) continue;
      if (kin.m > m || &other < &op) return {};
      calls.at(kin.transpose_b ? 1 : 0) += other.count;
    }
    std::vector<Op> added;
    const auto add = [&](const Gemm& gradient) {
      added.emplace_back(op).problem = gradient;
      added.back().count = std::ranges::max(calls);
    };
    if (std::ranges::min(calls) == 0) add({.m = m, .n = k, .k = n, .transpose_b = !transpose_b});
    add({.m = weights->first, .n = weights->second, .k = m, .transpose_a = true});
    return added;
  }
};

}  // namespace

std::string option_words(const Gemm& gemm) {
  std::string words;
  const auto add = [&](bool applies, std::string_view text) { words += applies ? text : ""; };
  add(gemm.b_type.has_value(), fmt::format(" in {}", name_of(gemm.b_type.value_or(DataType{}))));
  add(gemm.alpha != 1, fmt::format(" * {:g}", gemm.alpha));
  add(gemm.beta != 0, gemm.beta == 1 ? " + C" : fmt::format(" + {:g} C", gemm.beta));
  add(gemm.bias, " + bias");
  add(gemm.epilogue != Gemm::Epilogue::none, fmt::format(" {}", name_of(gemm.epilogue)));
  add(gemm.out_type.has_value(), fmt::format(" to {}", name_of(gemm.out_type.value_or(DataType{}))));
  const Gemm::Scaling a = scaling_of_a(gemm);
  const Gemm::Scaling b = scaling_of_b(gemm);
  add(a != b, fmt::format(", {} and {} scales", name_of(a), name_of(b)));
  add(a == b && a != Gemm::Scaling::none, fmt::format(", {} scales", name_of(a)));
  add(gemm.fast_accumulation, ", fast accumulation");
  return words;
}

std::unique_ptr<ProblemBase> make_problem(const Gemm& sizes) { return std::make_unique<GemmProblem>(sizes); }

std::vector<Problem> blanks() { return {Gemm{}, GroupedGemm{}}; }

}  // namespace gpurepro::inline gemm
