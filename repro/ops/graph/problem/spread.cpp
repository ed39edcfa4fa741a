#include "ops/graph/problem/spread.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace gpurepro::inline graph {
namespace {

struct TypeLimits {
  double whole;  // it holds every whole number up to this
  double largest;
  double smallest;  // below this it loses digits
};

// By GraphType.
constexpr auto type_limits = std::to_array<TypeLimits>({{0x1p24, 3e38, 1e-30},
                                                        {0x1p11, 65504, 0x1p-13},
                                                        {0x1p8, 3e38, 1e-30},
                                                        {0x1p24, 3e38, 1e-30},
                                                        {16, 448, 0x1p-5},
                                                        {8, 57344, 0x1p-13},
                                                        {0, 0, 0},
                                                        {0, 0, 0},
                                                        {127, 127, 0},
                                                        {255, 255, 0},
                                                        {0x1p24, 2e9, 0},
                                                        {0x1p24, 2e9, 0},
                                                        {1, 1, 0}});

const TypeLimits& limits_of(GraphType type) { return type_limits.at(static_cast<size_t>(type)); }

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

bool is_whole_number(double value) { return value == std::floor(value); }

Spread spread_of_input(const GraphStep& step, const Calculation& calculation, DataType type) {
  using enum InputValues::Kind;
  const auto [kind, value] = step.values;
  if (kind == constant)
    return {value, value, std::abs(value), value == 0, is_whole_number(value), is_whole_number(value)};
  const bool is_real = calculation.has_reals && kind != nonzero && !is_integral(step.tensor->type_in(type));
  const double thinning = kind == thinned ? calculation.thinning : 1;
  if (kind == positive)
    return is_real ? Spread{1, 3, 2, false, false, true} : Spread{1, 5, 3.4, false, true, true};
  if (is_real) return {-thinning, thinning, thinning / std::sqrt(3.0), true, false, true};
  return {-2, 2, std::sqrt(2.5 * thinning), true, true, true};
}

Spread product_of(const Spread& a, const Spread& b, bool is_square) {
  const auto [least, most] =
      std::minmax({a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most});
  if (is_square) return {std::max(least, 0.0), most, 1.7 * a.typical * a.typical, false, a.is_whole};
  return {least, most, a.typical * b.typical, a.is_centred || b.is_centred, a.is_whole && b.is_whole};
}

Spread sum_of(const Spread& term, double count) {
  const double root = std::sqrt(count);
  const double bound =
      (10 * root * term.typical) + (2 * term.magnitude()) + (term.is_centred ? 0 : count * term.typical);
  const double most = std::min(count * term.most, bound);
  return {std::clamp(count * term.least, std::min(-bound, most), most), most,
          term.typical * (term.is_centred ? root : count), term.is_centred, term.is_whole};
}

Spread negated(Spread spread) {
  spread.least = -std::exchange(spread.most, -spread.least);
  return spread;
}

Spread hull_of(const Spread& a, const Spread& b) {
  // A mask's filler is far from typical.
  const auto typical = [](const Spread& one) { return one.most < -1e4 ? 0 : one.typical; };
  return {std::min(a.least, b.least), std::max(a.most, b.most), std::max(typical(a), typical(b)), false,
          a.is_whole && b.is_whole};
}

Spread rising(const Spread& x, double (*function)(double)) {
  return {function(x.least), function(x.most), std::abs(function(x.typical))};
}

Spread reciprocal_of(const Spread& x) { return {1 / x.most, 1 / x.least, 1 / x.typical}; }

class Spreading {
 public:
  Spreading(const Calculation& calculation, DataType type) : steps_(calculation.steps), type_(type) {
    for (const GraphStep& step : steps_) {
      Spread spread =
          step.kind == GraphStep::Kind::input ? spread_of_input(step, calculation, type) : computed(step);
      if (step.tensor != nullptr) hold(*step.tensor, step, spread);
      spreads_.push_back(std::move(spread));
    }
  }

  std::vector<Spread> take() { return std::move(spreads_); }

 private:
  const Spread& operand(const GraphStep& step, size_t place) const { return spreads_[step.from.at(place)]; }

  Spread arithmetic(const GraphStep& step) const {
    const Spread& x = operand(step, 0);
    const Spread& b = operand(step, 1);
    const std::string& function = step.function;
    if (function == "mul") return product_of(x, b, step.from[0] == step.from[1]);
    if (function == "div") return product_of(x, reciprocal_of(b), false);
    if (function == "relu_backward") return hull_of(b, {.is_whole = true});
    if (is_among(function, {"max", "min", "select"})) return hull_of(x, b);
    const Spread other = function == "sub" ? negated(b) : b;
    Spread both{x.least + other.least, x.most + other.most, std::hypot(x.typical, b.typical),
                x.is_centred && b.is_centred, x.is_whole && b.is_whole};
    const GraphStep& subtracted = steps_[step.from[1]];
    if (function == "sub" && subtracted.kind == GraphStep::Kind::reduce && subtracted.function == "max" &&
        subtracted.from[0] == step.from[0]) {
      both.peak = both.most = 0;
      both.peak_dims = subtracted.dims;
    }
    return both;
  }

  static Spread activation(const GraphStep& step, const Spread& x) {
    const std::string& function = step.function;
    const auto [lower, upper, slope] = step.parameters;
    if (function == "relu") {
      const double below = lower + (slope * (std::min(x.least, lower) - lower));
      return {std::min({below, lower, upper}), std::max({below, lower, std::min(x.most, upper)}),
              std::min(std::hypot(x.typical, lower), std::abs(upper)), false,
              x.is_whole && std::ranges::all_of(step.parameters, is_whole_number)};
    }
    if (is_among(function, {"tanh", "erf", "sin", "cos"})) return {-1, 1, std::min(x.typical, 1.0)};
    if (function == "sigmoid") return {0, 1, 0.5};
    // The rest lie near max(x, 0).
    const double slack = function == "elu" ? std::abs(lower) : lower == 0 ? 1 : 1 / std::abs(lower);
    return {-slack - x.magnitude(), x.magnitude() + slack, x.typical};
  }

  static Spread function_of(const GraphStep& step, const Spread& x) {
    const std::string& function = step.function;
    if (function == "identity") return {x.least, x.most, x.typical, x.is_centred, x.is_whole};
    if (function == "neg") return negated({x.least, x.most, x.typical, x.is_centred, x.is_whole});
    if (function == "abs") return {std::max(x.least, 0.0), x.magnitude(), x.typical, false, x.is_whole};
    if (function == "ceil" || function == "floor")
      return {std::floor(x.least), std::ceil(x.most), x.typical + 1, false, true};
    if (function == "reciprocal") return reciprocal_of(x);
    if (function == "log")
      return {std::log(x.least), std::log(x.most), std::max(std::abs(std::log(x.typical)), 1.0)};
    if (function.ends_with("sqrt")) {
      const Spread root = rising(x, [](double value) { return std::sqrt(value); });
      return function == "sqrt" ? root : reciprocal_of(root);
    }
    if (function != "exp") return activation(step, x);
    Spread power = rising(x, [](double value) { return std::exp(value); });
    if (x.peak) {
      power.typical = 0.3;
      power.peak = std::exp(*x.peak);
      power.peak_dims = x.peak_dims;
    }
    return power;
  }

  static bool is_logical(std::string_view function) {
    return contains_any(function, {"equal", "greater", "less"}) || is_among(function, {"and", "or", "not"});
  }

  Spread guess_for(const GraphStep& step) const {
    double bound = 16;
    int64_t elements = product(step.dims);
    if (step.function == "rng" || step.function == "block_dequantize")
      return {-8, 8, 1, step.function != "rng"};
    for (const size_t from : step.from) {
      const bool counts = steps_[from].tensor != nullptr && is_integral(steps_[from].tensor->type_in(type_));
      if (!counts) bound *= std::max(spreads_[from].magnitude(), 1.0);
      elements = std::max(elements, product(steps_[from].dims));
    }
    bound *= std::sqrt(static_cast<double>(elements) / static_cast<double>(product(step.dims)));
    return {-bound, bound, bound / 16};
  }

  Spread bounds_of(const GraphStep& step) const {
    using enum GraphStep::Kind;
    const auto terms = static_cast<double>(terms_of(step, steps_));
    if (step.normalized_over)
      return {-std::sqrt(*step.normalized_over), std::sqrt(*step.normalized_over), 1, true};
    if (step.kind == unknown) return guess_for(step);
    if (step.kind == index) {
      const auto size = static_cast<double>(step.dims[step.axis]);
      return {0, size - 1, size / 2, false, true};
    }
    const Spread& x = operand(step, 0);
    if (step.kind == pointwise) {
      if (is_logical(step.function)) return {0, 1, 0.7, false, true};
      return step.from.size() > 1 ? arithmetic(step) : function_of(step, x);
    }
    if (step.kind == matmul)
      return sum_of(product_of(x, operand(step, 1), step.from[0] == step.from[1]), terms);
    if (step.kind == convolution) {
      Spread all = sum_of(product_of(x, operand(step, 1), false), terms);
      all.least = std::min(all.least, 0.0);  // in the padding
      all.most = std::max(all.most, 0.0);
      return all;
    }
    if (step.function == "add") {
      Spread all = sum_of(x, terms);
      if (x.peak && x.least >= 0 && x.peak_dims == step.dims) all.least = std::max(all.least, *x.peak);
      return all;
    }
    if (step.function.starts_with("average"))
      return {std::min(x.least, 0.0), std::max(x.most, 0.0), x.typical};
    return {x.least, x.most, x.typical, step.kind == view && x.is_centred, x.is_whole};
  }

  // Where a little rounding before a function makes a large difference after it.
  void weigh_function(const GraphStep& step, Spread& spread) const {
    const std::string& function = step.function;
    const std::string node = "its " + function;
    const auto is_certain = [&](size_t place) {
      return operand(step, place).is_exact && !operand(step, place).may_transform;
    };
    const Spread& x = operand(step, function == "div" ? 1 : 0);
    const bool has_step = is_logical(function) || is_among(function, {"ceil", "floor", "relu_backward"});
    const bool compares_two = is_logical(function) && step.from.size() == 2;
    if ((has_step && !is_certain(0)) || (compares_two && !is_certain(1)) ||
        (function == "select" && !is_certain(2)))
      spread.lower(Trust::finite, node + " has a step, which rounding may cross");
    if (function == "relu_backward" && steps_[step.from[0]].values.kind != InputValues::Kind::nonzero)
      spread.lower(Trust::finite, node + " is not defined at zero");
    if (function == "sqrt" && x.least == 0 && !is_certain(0) &&
        steps_[step.from[0]].kind != GraphStep::Kind::reduce)
      spread.lower(Trust::finite, node + " magnifies rounding near zero");
    const bool needs_positive = is_among(function, {"div", "reciprocal", "log", "rsqrt"});
    const bool is_nonzero_constant =
        x.least == x.most && x.least != 0 && is_among(function, {"div", "reciprocal"});
    if ((needs_positive && x.least <= 0 && !is_nonzero_constant) || (function == "sqrt" && x.least < 0) ||
        (function == "softplus" && x.magnitude() * std::abs(step.parameters[0]) > 60))
      spread.lower(Trust::nothing, node + " may get a value that it has no finite result for");
    const bool is_periodic = function == "sin" || function == "cos";
    if (x.typical > 4 &&
        (is_periodic || (!is_certain(0) && is_among(function, {"exp", "tanh", "sigmoid", "erf"}))))
      spread.lower(Trust::finite, node + " magnifies the rounding of large values");
  }

  Spread computed(const GraphStep& step) const {
    Spread spread = bounds_of(step);
    const bool multiplies = step.kind == GraphStep::Kind::matmul || step.kind == GraphStep::Kind::convolution;
    const bool is_boolean = step.compute == GraphType::boolean;
    spread.is_exact = spread.is_whole && (is_boolean || spread.magnitude() <= limits_of(step.compute).whole);
    spread.may_transform = step.kind == GraphStep::Kind::convolution;
    for (const size_t from : step.from) {
      const Spread& earlier = spreads_[from];
      // An engine may round what it multiplies to as little as bf16.
      spread.is_exact = spread.is_exact && earlier.is_exact && (!multiplies || earlier.magnitude() <= 256);
      spread.may_transform |= earlier.may_transform;
      spread.lower(earlier.trust, earlier.doubt);
      if (is_integral(step.compute) && !is_boolean && !earlier.is_whole)
        spread.lower(Trust::finite, "it computes in whole numbers on values that are not");
    }
    spread.lower(step.trust, step.doubt);
    if (step.kind == GraphStep::Kind::pointwise) weigh_function(step, spread);
    if (!is_boolean && !(spread.magnitude() <= limits_of(step.compute).largest))
      spread.lower(Trust::nothing, fmt::format("its values may outgrow {}", name_of(step.compute)));
    return spread;
  }

  void hold(const Graph::Tensor& tensor, const GraphStep& step, Spread& spread) const {
    const GraphType type = tensor.type_in(type_);
    const TypeLimits& limits = limits_of(type);
    const bool is_input = step.kind == GraphStep::Kind::input;
    const bool is_packed =
        limits.largest == 0 ||
        (!tensor.is_virtual && (type == GraphType::boolean || tensor.reordering != Reordering::none));
    if (is_packed) {
      return spread.lower(is_input ? Trust::finite : Trust::nothing,
                          tensor.name + " is stored in an order of cuDNN's own");
    }
    if (is_input) return;
    const bool is_unsigned = type == GraphType::u8 || type == GraphType::boolean;
    spread.is_exact =
        spread.is_exact && spread.magnitude() <= limits.whole && (!is_unsigned || spread.least >= 0);
    if (spread.is_exact) return;
    if (is_integral(type)) {
      spread.lower(Trust::finite, tensor.name + " is rounded to whole numbers");
    } else if (spread.magnitude() > limits.largest) {
      spread.lower(Trust::nothing, fmt::format("{} may outgrow {}", tensor.name, name_of(type)));
    } else if (spread.typical < limits.smallest) {
      spread.lower(Trust::finite, fmt::format("{} may be too small for {}", tensor.name, name_of(type)));
    }
  }

  const std::vector<GraphStep>& steps_;
  DataType type_;
  std::vector<Spread> spreads_;
};

}  // namespace

std::vector<Spread> spreads_of(const Calculation& calculation, DataType type) {
  return Spreading(calculation, type).take();
}

}  // namespace gpurepro::inline graph
