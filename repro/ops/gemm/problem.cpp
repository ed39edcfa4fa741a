#include "ops/gemm/problem.h"

#include <cmath>
#include <set>

#include "ops/field_list.h"
#include "ops/layer_use.h"
#include "ops/random.h"
#include "ops/shrinking.h"
#include "ops/validation.h"

namespace gpurepro::inline gemm {
namespace {

// The rows and columns of B, where that is a layer's weights.
std::optional<std::pair<int64_t, int64_t>> applied_weights(const Gemm& gemm) {
  const MatrixShape b = shapes_of(gemm).b;
  if (gemm.batch > 1 || gemm.transpose_a || b.batch_stride() == 0) return std::nullopt;
  return std::pair(b.rows, b.columns);
}

class GemmProblem final : public ProblemOf<Gemm> {
 public:
  using ProblemOf::ProblemOf;

  const Family& family() const override {
    static constexpr Family family{.name = "gemm",
                                   .noun = "matrix product",
                                   .plural = "gemms",
                                   .library = CalledLibrary::cublas,
                                   .has_algorithms = true,
                                   .random_share = 3};
    return family;
  }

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
  }

  bool takes(DataType type) const override { return is_wide_float(type) || type == DataType::e4m3; }

  void inspect(Inspection& check, const Op& op) const override {
    check.size("m", m);
    check.size("n", n);
    check.size("k", k);
    check.size("batch", batch);
    const auto [a, b, c] = shapes_of(*this);
    check.size("lda", a.leading, a.columns);
    check.size("ldb", b.leading, b.columns);
    check.size("ldc", c.leading, c.columns);
    check.require(!bias || op.blas_api() == BlasApi::lt, "bias", "needs blas_api = \"lt\"");
    check.require(batching == Batching::strided || op.blas_api() != BlasApi::lt, "batching",
                  "cuBLASLt takes strided batches only");
    check.require(op.dtype != DataType::bf16 || op.blas_api() != BlasApi::classic, "dtype",
                  "cuBLAS has no classic routine for bf16; use blas_api = \"ex\"");
  }

  std::string words(DataType type) const override {
    return fmt::format("{7} [{0}{1},{2}]{4} x [{0}{2},{3}]{5}{6}",
                       batch == 1 ? "" : fmt::format("{},", batch), m, k, n, transpose_a ? "t" : "",
                       transpose_b ? "t" : "", bias ? " + bias" : "", name_of(type));
  }

  std::vector<Tensor> tensors(DataType type) const override {
    using enum Tensor::Role;
    const auto matrices = [&](std::string_view name, Tensor::Role role, const MatrixShape& one) {
      return Tensor{std::string(name),
                    role,
                    type,
                    {{batch, one.rows, one.columns}, {one.batch_stride(), one.leading, 1}},
                    product({batch, one.batch_stride()})};
    };
    const auto [a, b, c] = shapes_of(*this);
    std::vector all{matrices("a", input, a), matrices("b", input, b), matrices("c", output, c)};
    if (bias) all.push_back({"bias", input, type, row_major_shape({n})});
    return all;
  }

  double flops() const override { return 2 * static_cast<double>(product({batch, m, n, k})); }

  std::vector<Feature> features(DataType type) const override {
    constexpr int64_t huge = int64_t{1} << 31;
    const auto [a, b, c] = shapes_of(*this);
    const std::array spans{a.batch_stride(), b.batch_stride(), c.batch_stride()};
    const bool odd = std::ranges::any_of(spans, [](int64_t span) { return span % 8 != 0; });
    return {{"one_row_or_column", m == 1 || n == 1},
            {"bias", bias},
            {"huge_stride",
             product({std::max({a.leading, b.leading, c.leading}), bytes_per_element(type)}) >= huge},
            {"huge_matrix", std::ranges::max(spans) >= huge},
            {"odd_batch_stride", batch > 1 && batching == Batching::strided && odd}};
  }

  bool needs_cublas_lt() const override { return bias; }

  std::vector<Dimension> dimensions() override {
    return {{"batch", &batch}, {"m", &m}, {"n", &n}, {"k", &k}};
  }

  std::vector<SimplerProblem> simpler() const override {
    return {
        changed("no bias", sizes(), [](Gemm& gemm) { gemm.bias = false; }),
        changed("packed rows", sizes(), [](Gemm& gemm) { gemm.lda = gemm.ldb = gemm.ldc = std::nullopt; }),
        changed("batching = strided", sizes(), [](Gemm& gemm) { gemm.batching = Batching::strided; }),
        changed("transpose_a = false", sizes(), [](Gemm& gemm) { gemm.transpose_a = false; }),
        changed("transpose_b = false", sizes(), [](Gemm& gemm) { gemm.transpose_b = false; })};
  }

  void draw(Random& random, Op& op) const override {
    Gemm gemm{.m = random.edgy_size(1025),
              .n = random.edgy_size(1025),
              .k = random.edgy_size(2049),
              .batch = random.one_in(3) ? random.edgy_size(129) : 1,
              .transpose_a = random.one_in(2),
              .transpose_b = random.one_in(2)};
    if (random.one_in(4)) {
      const auto [a, b, c] = shapes_of(gemm);
      gemm.lda = a.columns + random.edgy_size(16);
      gemm.ldb = b.columns + random.edgy_size(16);
      gemm.ldc = c.columns + random.edgy_size(16);
    }
    op.call.blas_api = random.pick({BlasApi::classic, BlasApi::ex, BlasApi::lt});
    gemm.bias = op.call.blas_api == BlasApi::lt && random.one_in(4);
    // Only the classic routines promise to take any element's address, and not through an array of pointers.
    if (op.call.blas_api == BlasApi::classic && !is_half(op.dtype) && random.one_in(4)) op.misalign = 1;
    op.problem = gemm;
  }

  // A single product has its batch in m, or in k if A is transposed, as in a weight gradient.
  int64_t* batch_size() override {
    if (batch > 1) return &batch;
    return transpose_a ? &k : &m;
  }

  // A layer's three products all have its weights in one stored shape: as B in the forward pass, as B the
  // other way round for the input's gradient, and as C for their own gradient.
  LayerUse layer_use() const override {
    const auto [a, b, c] = shapes_of(*this);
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

GemmShapes shapes_of(const Gemm& gemm) {
  const auto stored = [](int64_t rows, int64_t columns, bool transposed, std::optional<int64_t> leading) {
    if (transposed) std::swap(rows, columns);
    return MatrixShape{rows, columns, leading.value_or(columns)};
  };
  return {stored(gemm.m, gemm.k, gemm.transpose_a, gemm.lda),
          stored(gemm.k, gemm.n, gemm.transpose_b, gemm.ldb), stored(gemm.m, gemm.n, false, gemm.ldc)};
}

std::unique_ptr<ProblemBase> make_problem(const Gemm& sizes) { return std::make_unique<GemmProblem>(sizes); }

std::vector<Problem> blanks() { return {Gemm{}}; }

}  // namespace gpurepro::inline gemm
