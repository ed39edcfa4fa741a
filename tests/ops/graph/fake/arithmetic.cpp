#include "ops/graph/fake/arithmetic.h"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace gpurepro::fake {
namespace {

// Of an activation, whose backward mode is numbered 100 higher.
double activation(const Pointwise& p, int mode, double x) {
  switch (mode) {
    case CUDNN_POINTWISE_RELU_FWD:
      return x <= p.lower_clip ? p.lower_clip + (p.slope * (x - p.lower_clip)) : std::min(x, p.upper_clip);
    case CUDNN_POINTWISE_TANH_FWD: return std::tanh(x);
    case CUDNN_POINTWISE_SIGMOID_FWD: return (1 + std::tanh(x / 2)) / 2;
    case CUDNN_POINTWISE_ELU_FWD: return x > 0 ? x : p.elu_alpha * std::expm1(x);
    case CUDNN_POINTWISE_GELU_FWD: return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case CUDNN_POINTWISE_SOFTPLUS_FWD: return std::log(1 + std::exp(p.softplus_beta * x)) / p.softplus_beta;
    case CUDNN_POINTWISE_SWISH_FWD: return x * (1 + std::tanh(p.swish_beta * x / 2)) / 2;
    default: return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * x * x * x)))) / 2;
  }
}

// By differences, so that it shares no derivative with the product.
double gradient(const Pointwise& p, double x) {
  if (p.mode == CUDNN_POINTWISE_RELU_BWD) return x <= p.lower_clip ? p.slope : double(x < p.upper_clip);
  constexpr double step = 1e-6;
  return (activation(p, p.mode - 100, x + step) - activation(p, p.mode - 100, x - step)) / (2 * step);
}

}  // namespace

bool spreads_over(const Sizes& part, const Sizes& whole) {
  return std::ranges::equal(part, whole, [](int64_t one, int64_t all) { return all % one == 0; }) ||
         std::ranges::max(part) == 1;
}

Sizes places_in(const Sizes& part, const Sizes& whole) {
  Sizes places = {0};
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    const int64_t size = part.size() == whole.size() ? part[axis] : 1;
    Sizes longer;
    longer.reserve(places.size() * whole[axis]);
    for (const int64_t place : places) {
      for (int64_t i = 0; i < whole[axis]; ++i) longer.push_back((place * size) + (i * size / whole[axis]));
    }
    places = std::move(longer);
  }
  return places;
}

double Pointwise::operator()(double x, double b, double t) const {
  switch (mode) {
    case CUDNN_POINTWISE_ADD: return x + b;
    case CUDNN_POINTWISE_ADD_SQUARE: return x + (b * b);
    case CUDNN_POINTWISE_MUL: return x * b;
    // The real engines give zeros for a row of a softmax that is all masked, where these two would give NaN.
    case CUDNN_POINTWISE_SUB: return x == -HUGE_VAL ? x : x - b;
    case CUDNN_POINTWISE_DIV: return x == 0 ? 0 : x / b;
    case CUDNN_POINTWISE_MAX: return std::max(x, b);
    case CUDNN_POINTWISE_MIN: return std::min(x, b);
    case CUDNN_POINTWISE_MOD: return std::fmod(x, b);
    case CUDNN_POINTWISE_POW: return std::pow(x, b);
    case CUDNN_POINTWISE_ATAN2: return std::atan2(x, b);
    case CUDNN_POINTWISE_ABS: return std::abs(x);
    case CUDNN_POINTWISE_CEIL: return std::ceil(x);
    case CUDNN_POINTWISE_FLOOR: return std::floor(x);
    case CUDNN_POINTWISE_COS: return std::cos(x);
    case CUDNN_POINTWISE_SIN: return std::sin(x);
    case CUDNN_POINTWISE_TAN: return std::tan(x);
    case CUDNN_POINTWISE_EXP: return std::exp(x);
    case CUDNN_POINTWISE_LOG: return std::log(x);
    case CUDNN_POINTWISE_NEG: return -x;
    case CUDNN_POINTWISE_SQRT: return std::sqrt(x);
    case CUDNN_POINTWISE_RSQRT: return 1 / std::sqrt(x);
    case CUDNN_POINTWISE_RECIPROCAL: return 1 / x;
    case CUDNN_POINTWISE_ERF: return std::erf(x);
    case CUDNN_POINTWISE_GEN_INDEX:
    case CUDNN_POINTWISE_IDENTITY: return x;
    case CUDNN_POINTWISE_CMP_EQ: return double(x == b);
    case CUDNN_POINTWISE_CMP_NEQ: return double(x != b);
    case CUDNN_POINTWISE_CMP_GT: return double(x > b);
    case CUDNN_POINTWISE_CMP_GE: return double(x >= b);
    case CUDNN_POINTWISE_CMP_LT: return double(x < b);
    case CUDNN_POINTWISE_CMP_LE: return double(x <= b);
    case CUDNN_POINTWISE_LOGICAL_AND: return double(x != 0 && b != 0);
    case CUDNN_POINTWISE_LOGICAL_OR: return double(x != 0 || b != 0);
    case CUDNN_POINTWISE_LOGICAL_NOT: return double(x == 0);
    case CUDNN_POINTWISE_BINARY_SELECT: return t != 0 ? x : b;
    default: return mode >= CUDNN_POINTWISE_RELU_BWD ? b * gradient(*this, x) : activation(*this, mode, x);
  }
}

double reduce(cudnnReduceTensorOp_t how, const Values& terms) {
  const auto fold = [&](double start, auto step) {
    return std::accumulate(terms.begin(), terms.end(), start, step);
  };
  switch (how) {
    case CUDNN_REDUCE_TENSOR_ADD: return fold(0, std::plus());
    case CUDNN_REDUCE_TENSOR_AVG: return fold(0, std::plus()) / static_cast<double>(terms.size());
    case CUDNN_REDUCE_TENSOR_MUL: return fold(1, std::multiplies());
    case CUDNN_REDUCE_TENSOR_MIN: return std::ranges::min(terms);
    case CUDNN_REDUCE_TENSOR_MAX: return std::ranges::max(terms);
    case CUDNN_REDUCE_TENSOR_AMAX: return std::max(std::ranges::max(terms), -std::ranges::min(terms));
    case CUDNN_REDUCE_TENSOR_NORM1:
      return fold(0, [](double all, double one) { return all + std::abs(one); });
    case CUDNN_REDUCE_TENSOR_NORM2:
      return fold(0, [](double all, double one) { return std::hypot(all, one); });
    default: return fold(1, [](double all, double one) { return one == 0 ? all : all * one; });
  }
}

}  // namespace gpurepro::fake
