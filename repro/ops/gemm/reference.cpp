#include "ops/gemm/reference.h"

#include <cmath>

#include "kernels/epilogue.h"

namespace gpurepro::inline gemm {
namespace {

using Which = kernels::EpilogueOutput::Which;

// Leaving out either or both shows, as does taking one twice, and whole numbers stay whole.
constexpr double scale_of_whole_a = 0.5;
constexpr double scale_of_whole_b = 4;

kernels::Pattern constant(double value, kernels::Element type) {
  return {.type = type, .density = 0, .shift = value};
}

double saturation_of(DataType type) {
  switch (type) {
    case DataType::e4m3: return 448;
    case DataType::e5m2: return 57344;
    case DataType::e2m1: return 6;
    case DataType::i8: return 127;
    default: return HUGE_VAL;
  }
}

// The largest power of two that divides a number.
double lowest_bit(double value) {
  double bit = 0x1p20;
  while (value != 0 && std::fmod(value, bit) != 0) bit /= 2;
  return bit;
}

kernels::ScaleLayout scale_layout(Gemm::Scaling scaling, int64_t lines, int64_t terms) {
  using enum kernels::ScaleLayout::Order;
  const auto [block_lines, block_terms] = scale_block(scaling, terms);
  const auto order = scaling == Gemm::Scaling::block128x128 ? inner_first : outer_first;
  return {scaling >= Gemm::Scaling::block32 ? tiled : order, kernels::groups_of(lines, block_lines),
          kernels::groups_of(terms, block_terms)};
}

// Chooses the inputs, and says what may be asked of each output.
class GemmCheck {
 public:
  GemmCheck(const Problem& problem, DataType type, Values values, uint64_t seed)
      : gemm_(as_batch(problem)),
        shapes_(shapes_of(gemm_)),
        types_(types_of(gemm_, type)),
        epilogue_(epilogue_of(gemm_)),
        reals_(values == Values::reals),
        operands_(operands_of(problem, type, values, seed, gemm_.k)) {
    if (problem.is<GroupedGemm>()) grouped_ = problem.as<GroupedGemm>();
    if (scaling_of_a(gemm_) == Gemm::Scaling::tensor) alpha_ *= scale_of_whole_a;
    if (scaling_of_b(gemm_) == Gemm::Scaling::tensor) alpha_ *= scale_of_whole_b;
    choose_factors();
    choose_other_inputs();
    describe_result();
    describe_other_outputs();
  }

  Reference reference() const {
    Reference made{
        .operands = operands_, .longest_sum = gemm_.k, .scratch_count = grouped_ ? 3 * gemm_.batch : 0};
    if (has_unknown_gradient()) made.unverified = "cuBLASLt's manual does not say how dbias is scaled";
    if (has_long_gradient()) made.unverified = "each element of dbias is too long a sum for the reference";
    made.recipe = [*this](const std::vector<kernels::Source>& in, const double* scratch) {
      return recipe(in, scratch);
    };
    return made;
  }

 private:
  // Past the end if there is none.
  size_t place_of(std::string_view name) const {
    return std::ranges::find(operands_, name, &Operand::name) - operands_.begin();
  }
  void adjust(std::string_view name, const auto& change) {
    if (place_of(name) < operands_.size()) change(operands_[place_of(name)]);
  }
  std::string_view addend_name() const { return gemm_.out_of_place ? "c" : "initial c"; }
  bool has_block_scales() const { return scaling_of_a(gemm_) > Gemm::Scaling::tensor; }
  bool starts_as_c() const { return !gemm_.out_of_place && gemm_.beta != 0; }
  bool has_long_gradient() const {
    return epilogue_.bias_gradient && epilogue_.reads_aux && product({gemm_.m, gemm_.k}) > 10'000'000;
  }
  bool has_unknown_gradient() const {
    const bool is_scaled =
        gemm_.alpha != 1 || std::max(scaling_of_a(gemm_), scaling_of_b(gemm_)) != Gemm::Scaling::none;
    return epilogue_.bias_gradient && (epilogue_.reads_aux ? gemm_.d_scale.has_value() : is_scaled);
  }

  // On integers, every term of a result is a multiple of this.
  double unit() const { return std::min({lowest_bit(alpha_), lowest_bit(beta_), gemm_.bias ? 1 : HUGE_VAL}); }
  bool is_exact() const { return std::max(std::abs(alpha_), std::abs(beta_)) <= 16 * unit(); }

  // By how much an output may exceed one sum. A bias's gradient adds up those of a whole column.
  double growth() const {
    const int64_t rows = epilogue_.reads_aux && epilogue_.bias_gradient ? gemm_.m : 1;
    return std::max(std::abs(alpha_), 1.0) * std::sqrt(static_cast<double>(std::max<int64_t>(rows, 1)));
  }

  // A split sum may be rounded to the output's type on the way. FP8 is summed in about 14 bits on Ada and
  // Hopper.
  double largest_sum() const {
    double largest = types_.out == DataType::i8 ? 127 : largest_exact_integer(types_.c);
    if (is_narrow_float(types_.a)) largest = std::min(largest, 0x1p11);
    if (is_exact()) largest /= std::max(std::abs(alpha_) / unit(), 1.0);
    if (types_.c == DataType::f16) largest = std::min(largest, 0x1p15 / growth());
    if (has_block_scales()) largest /= 2;
    // GELU differs from ReLU only near zero.
    return epilogue_.gelu && !epilogue_.reads_aux ? std::min(largest, 24.0) : largest;
  }

  void choose_factors() {
    for (Operand& factor : std::span(operands_).first(2)) {
      kernels::Pattern& pattern = factor.pattern;
      pattern.density = density_for(largest_sum(), gemm_.k);
      if (types_.out == DataType::i8)
        pattern.kind = kernels::Pattern::Kind::integers;  // others would saturate it
      if (pattern.kind == kernels::Pattern::Kind::reals && types_.a == DataType::i8) pattern.scale = 127;
      if (reals_ && types_.c == DataType::f16 && growth() > 8) pattern.scale *= std::sqrt(8 / growth());
      if (types_.a != DataType::e2m1) continue;
      factor.use = Operand::Use::derived;
      pattern.type = kernels::Element::f32;
      if (reals_) pattern.scale = types_.c == DataType::f16 ? 2 : 6;
    }
  }

  void choose_other_inputs() {
    // Only the matrices follow `misalign`: the heuristics are asked with aligned stand-ins for the rest.
    for (Operand& operand : std::span(operands_).subspan(3)) {
      operand.pattern.density = 1;
      operand.may_misalign = operand.name == addend_name();
      if (operand.type == DataType::i32 || operand.type == DataType::i8)
        operand.pattern.kind = kernels::Pattern::Kind::integers;
    }
    for (const auto& [name, value] : {std::pair("a scale", scale_of_whole_a),
                                      {"b scale", scale_of_whole_b},
                                      {"c scale", gemm_.c_scale.value_or(1)},
                                      {"d scale", gemm_.d_scale.value_or(1)}}) {
      const bool in_blocks = has_block_scales() && name[0] <= 'b';
      adjust(name, [&, whole = value](Operand& scale) {
        if (in_blocks) scale.use = Operand::Use::derived;
        if (!in_blocks) scale.pattern = constant(whole, kernels::Element::f32);
      });
    }
    if (gemm_.epilogue != Gemm::Epilogue::drelu && gemm_.epilogue != Gemm::Epilogue::drelu_bgrad) return;
    adjust("aux", [](Operand& mask) {
      mask.pattern.kind = kernels::Pattern::Kind::reals;
      mask.pattern.shift = mask.pattern.scale = 127.5;
    });
  }

  // For an output that is the product times `scale`, or near that.
  void set_tolerances(Operand& output, double scale) const {
    const double size = std::abs(alpha_ * scale) * (has_block_scales() ? 2.5 : 1);
    output.pattern.scale = std::sqrt(size * operands_[0].pattern.scale * operands_[1].pattern.scale);
    if (size > 0) output.least_scale = std::min(size, 1.0);
    output.exact = is_exact();
    output.precision = output.type;
    if (!reals_ || !is_fp8(types_.a)) return;
    if (!is_fp8(output.type)) output.precision = DataType::bf16;
    // Each step of such a sum cuts bits off.
    if (gemm_.fast_accumulation) output.sum_error = static_cast<double>(gemm_.k) * 0x1p-18;
  }

  // The library's tanh is good to about 11 bits.
  static void allow_for_gelu(Operand& output) {
    output.exact = false;
    if (bytes_per_element(*output.precision) > 2) output.precision = DataType::f16;
  }

  bool has_gaps() const {
    return grouped_ || shapes_.c.span(gemm_.batch) > product({gemm_.batch, gemm_.m, gemm_.n});
  }

  void describe_result() {
    Operand& result = operands_[2];
    set_tolerances(result, gemm_.d_scale.value_or(1));
    if (epilogue_.gelu) allow_for_gelu(result);
    result.has_gaps = has_gaps() && !starts_as_c();
    // Their references are what is stored, so no error is rounding.
    if (result.type == DataType::e2m1 || (rounds_result() && is_narrow_float(types_.a)))
      result.precision = DataType::f32;
    if (has_output_scales(gemm_, types_.a)) {
      result.terms *= output_block();
      result.least_scale = result.pattern.scale = 1;
    }
    // Sizes sent as logged may define no product, and the formula would then read outside its operands.
    const auto is_cramped = [](const MatrixShape& shape) { return shape.leading < shape.columns; };
    const bool has_no_addend = gemm_.out_of_place && gemm_.ldc != 0 && is_cramped(addend_shape(gemm_));
    is_defined_ = gemm_.k >= 0 && result.elements > 0 && !has_no_addend &&
                  std::ranges::none_of(std::array{shapes_.a, shapes_.b, shapes_.c}, is_cramped);
    if (is_defined_) return;
    for (Operand& operand : operands_) {
      if (operand.use != Operand::Use::input) operand.use = Operand::Use::opaque;
    }
  }

  bool rounds_result() const {
    return types_.out == DataType::i8 || (!reals_ && is_exact() && !epilogue_.gelu);
  }
  int64_t output_block() const { return scale_block(scaling_of_a(gemm_), gemm_.n).second; }

  void describe_other_outputs() {
    adjust("aux", [&](Operand& aux) {
      if (!epilogue_.writes_aux) return;
      if (epilogue_.gelu) return set_tolerances(aux, 1);
      aux.precision = DataType::f32;
      aux.terms *= 8;
      aux.only_finite = reals_ || !is_exact();  // rounding may tip a sum near zero either way
    });
    adjust("dbias", [&](Operand& gradient) {
      const int64_t rows = epilogue_.reads_aux ? gemm_.m : 1;
      set_tolerances(gradient, std::sqrt(static_cast<double>(rows)));
      // The inputs are not thinned for so long a sum, whose parts may be rounded.
      allow_for_gelu(gradient);
      gradient.least_scale = std::sqrt(static_cast<double>(std::max<int64_t>(rows, 1)));
      gradient.terms = has_long_gradient() ? 1 : product({rows, gradient.terms});
      gradient.only_finite = has_unknown_gradient() || has_long_gradient();
    });
    adjust("d block scale", [&](Operand& scales) {
      scales.precision = DataType::f32;
      scales.terms *= output_block();
      scales.least_scale = scales.pattern.scale = 0x1p-8;
    });
  }

  static kernels::Matrix matrix(const kernels::Source& values, const MatrixShape& shape, bool transposed) {
    return {values, shape.batch_stride(), transposed ? 1 : shape.leading, transposed ? shape.leading : 1};
  }

  kernels::BlockScales block_scales(std::string_view name, Gemm::Scaling scaling) const {
    if (!has_block_scales()) return {};
    const auto [lines, terms] = scale_block(scaling, gemm_.k);
    return {operands_[place_of(name)].pattern.seed, lines, terms};
  }

  kernels::ActivatedProduct activated(const std::vector<kernels::Source>& in, const double* scratch) const {
    const auto source = [&](std::string_view name) {
      return place_of(name) < in.size() ? in[place_of(name)] : kernels::Source{};
    };
    kernels::MatrixProduct product{.a = matrix(in[0], shapes_.a, gemm_.transpose_a),
                                   .b = matrix(in[1], shapes_.b, gemm_.transpose_b),
                                   .bias = source("bias"),
                                   .has_bias = gemm_.bias,
                                   .m = gemm_.m,
                                   .n = gemm_.n,
                                   .k = gemm_.k,
                                   .ldc = shapes_.c.leading,
                                   .item_step = gemm_.batch > 1 ? shapes_.c.batch_stride() : 0,
                                   .items = gemm_.batch,
                                   .alpha = alpha_,
                                   .beta = beta_,
                                   .c = matrix(source(addend_name()), addend_shape(gemm_), false),
                                   .starts_as_c = starts_as_c(),
                                   .a_scales = block_scales("a scale", scaling_of_a(gemm_)),
                                   .b_scales = block_scales("b scale", scaling_of_b(gemm_)),
                                   .groups = grouped_ ? scratch : nullptr};
    for (kernels::Matrix* factor : {&product.a, &product.b}) {
      factor->is_fp4 = types_.a == DataType::e2m1;
      if (factor->is_fp4) factor->values.data = nullptr;
    }
    using enum kernels::Activation;
    kernels::Activation activation = none;
    if (epilogue_.relu) activation = epilogue_.reads_aux ? drelu : relu;
    if (epilogue_.gelu) activation = epilogue_.reads_aux ? dgelu : gelu;
    return {product, activation, source("aux"), epilogue_.ld_aux,
            static_cast<float>(gemm_.d_scale.value_or(1))};
  }

  Which gradient_sums() const {
    if (epilogue_.reads_aux) return Which::column_sums;
    return gemm_.epilogue == Gemm::Epilogue::bgrad_a ? Which::a_sums : Which::b_sums;
  }

  Recipe recipe(const std::vector<kernels::Source>& in, const double* scratch) const {
    Recipe made{.formulas = std::vector<Formula>(in.size())};
    if (!is_defined_) return made;
    const auto give = [&](std::string_view name, const Formula& formula) {
      if (place_of(name) < in.size()) made.formulas[place_of(name)] = formula;
    };
    for (int64_t i = 0; grouped_ && i < 3 * gemm_.batch; ++i) {
      const auto size = static_cast<double>(grouped_->sizes_of(i / 3).at(i % 3));
      made.steps.push_back({constant(size, kernels::Element::f64), i, 1});
    }

    const bool in_blocks = has_output_scales(gemm_, types_.a);
    kernels::EpilogueOutput output{.activated = activated(in, scratch),
                                   .type = element_of(types_.out),
                                   .largest = saturation_of(types_.out),
                                   .rounds = rounds_result(),
                                   .block = in_blocks ? output_block() : 0,
                                   .scale_layout = scale_layout(scaling_of_a(gemm_), gemm_.m, gemm_.n),
                                   .doubt = epilogue_.gelu ? 0x1p-7 : 0x1p-10};
    const kernels::MatrixProduct& product = output.activated.product;
    const bool is_linear =
        output.activated.activation == kernels::Activation::none && output.largest == HUGE_VAL;
    made.formulas[2] = is_linear ? Formula(product) : Formula(output);
    if (is_linear) made.product = fast_form(product);
    for (const auto& [name, which] : {std::pair("d block scale", Which::block_scales),
                                      {"dbias", gradient_sums()},
                                      {"aux", epilogue_.relu ? Which::relu_mask : Which::gelu_input}}) {
      output.which = which;
      give(name, output);
    }
    if (has_long_gradient()) give("dbias", kernels::Pattern{});

    if (types_.a == DataType::e2m1) {
      give("a", kernels::PackedFp4{in[0].pattern});
      give("b", kernels::PackedFp4{in[1].pattern});
    }
    const bool as_exponents = scaling_of_a(gemm_) == Gemm::Scaling::block32;
    give("a scale", kernels::StoredScales{product.a_scales,
                                          scale_layout(scaling_of_a(gemm_), gemm_.m, gemm_.k), as_exponents});
    give("b scale", kernels::StoredScales{product.b_scales,
                                          scale_layout(scaling_of_b(gemm_), gemm_.n, gemm_.k), as_exponents});
    return made;
  }

  // The tiles take one type, but the whole numbers of both FP8 types look alike to them.
  std::optional<ProductOutput> fast_form(kernels::MatrixProduct product) const {
    if (grouped_ || has_block_scales() || (reals_ && types_.a != types_.b)) return std::nullopt;
    ProductOutput fast{2, kernels::product_of(product, gemm_.batch)};
    product.k = 0;  // which leaves C, the bias and the gaps
    if (gemm_.bias || gemm_.beta != 0 || has_gaps()) fast.start = product;
    return fast;
  }

  // As the library gets it.
  double scalar(double value) const { return types_.a == DataType::f64 ? value : static_cast<float>(value); }

  Gemm gemm_;
  GemmShapes shapes_;
  GemmTypes types_;
  EpilogueParts epilogue_;
  bool reals_;
  std::vector<Operand> operands_;
  std::optional<GroupedGemm> grouped_;
  double alpha_ = scalar(gemm_.alpha);
  double beta_ = scalar(gemm_.beta) * scalar(gemm_.c_scale.value_or(1));
  bool is_defined_ = true;
};

}  // namespace

Reference gemm_reference(const Problem& problem, DataType type, Values values, uint64_t seed) {
  return GemmCheck(problem, type, values, seed).reference();
}

}  // namespace gpurepro::inline gemm
