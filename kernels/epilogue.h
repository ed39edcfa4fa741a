// What cuBLASLt makes of a product: activations and their gradients, sums for a bias, and narrow outputs.
#pragma once

#include "kernels/gemm.h"

namespace gpurepro::kernels {

enum class Activation : int32_t { none, relu, gelu, drelu, dgelu };

// By the approximation with tanh, as cuBLASLt's manual has it.
HOST_DEVICE inline double gelu(double x, bool slope) {
  constexpr double root = 0.7978845608028654;  // of 2 / pi
  constexpr double cubic = 0.044715;
  const double t = tanh(root * x * (1 + (cubic * x * x)));
  return slope ? (1 + t + (x * (1 - (t * t)) * root * (1 + (3 * cubic * x * x)))) / 2 : x * (1 + t) / 2;
}

struct ActivatedProduct {
  MatrixProduct product;
  Activation activation = Activation::none;
  Source aux;          // a gradient's: GELU's input, or ReLU's mask with the first bit of a byte lowest
  int64_t ld_aux = 0;  // in values or bits
  double scale = 1;

  // `x` is the product's own value there.
  HOST_DEVICE double value(const Cell& at, double x) const {
    const int64_t place = (((at.item * product.m) + at.row) * ld_aux) + at.column;
    switch (activation) {
      case Activation::relu: return scale * fmax(x, 0.0);
      case Activation::gelu: return scale * gelu(x, false);
      case Activation::drelu:
        return ((static_cast<int>(aux[place / 8]) >> (place % 8)) & 1) != 0 ? scale * x : 0;
      case Activation::dgelu: return scale * x * gelu(aux[place], true);
      default: return scale * x;
    }
  }
};

// One of the outputs of such a product.
struct EpilogueOutput {
  enum class Which : int32_t { result, block_scales, gelu_input, relu_mask, column_sums, a_sums, b_sums };

  ActivatedProduct activated;
  Which which = Which::result;
  Element type = Element::f32;  // the result's
  double largest = HUGE_VAL;    // at which it saturates
  bool rounds = false;          // give the result as it is stored
  int64_t block = 0;            // the values that share a scale of the result's, if it has such
  ScaleLayout scale_layout;
  double doubt = 0;  // the relative error that may tip a rounding either way

  // MXFP8 takes the next power of two, and NVFP4 the nearest e4m3.
  HOST_DEVICE double scale_for(double magnitude) const {
    if (type == Element::e2m1) return rounded(Element::e4m3, magnitude / largest);
    return magnitude > 0 ? exp2(ceil(log2(magnitude / largest))) : 0;
  }

  // The values of the product that one element of this output depends on: along a row, or down a column.
  struct Run {
    Cell first;
    int64_t count = 1;
    int64_t own = 0;  // the result's own place in it
  };

  struct Summary {
    double own = 0;
    double next = 0;
    double sum = 0;
    double magnitude = 0;
    int positives = 0;  // a bit for each of the first eight
    bool has_zero = false;
  };

  HOST_DEVICE bool is_aux() const { return which == Which::gelu_input || which == Which::relu_mask; }

  // Empty for padding, and for a gap.
  HOST_DEVICE Run run_of(int64_t index) const {
    const MatrixProduct& product = activated.product;
    if (which == Which::column_sums) return {{index / product.n, 0, index % product.n}, product.m};
    if (is_aux()) {
      const int64_t width = which == Which::relu_mask ? 8 : 1;
      const int64_t line = index * width / activated.ld_aux;
      const int64_t column = index * width % activated.ld_aux;
      return {{line / product.m, line % product.m, column}, column + width > product.n ? 0 : width};
    }
    Cell at = product.cell(type == Element::e2m1 ? 2 * index : index);
    if (which == Which::block_scales) {
      const ScaleLayout::Block place = scale_layout.block(index);
      at = {0, place.outer, place.inner * block};
    }
    if (!product.holds(at)) return {at, 0};
    if (block == 0) return {at};
    const int64_t first = at.column / block * block;
    return {{at.item, at.row, first}, lesser(block, product.n - first), at.column - first};
  }

  // The product's code is long, so it stands here alone.
  HOST_DEVICE Summary summary_of(const Run& run) const {
    Summary found;
    Cell at = run.first;
    ROLLED
    for (int64_t i = 0; i < run.count; ++i) {
      const double x = activated.product.value(at);
      const double value = is_aux() ? x : activated.value(at, x);
      if (i == run.own) found.own = value;
      if (i == run.own + 1) found.next = value;
      if (i < 8 && value > 0) found.positives += 1 << i;
      found.sum += value;
      found.magnitude = fmax(found.magnitude, fabs(value));
      found.has_zero |= value == 0;
      at.row += which == Which::column_sums ? 1 : 0;
      at.column += which == Which::column_sums ? 0 : 1;
    }
    return found;
  }

  // Negative if it is in doubt.
  HOST_DEVICE int sure_fp4_code(double value) const {
    const int code = fp4_code(value - (largest * doubt));
    return code == fp4_code(value + (largest * doubt)) ? code : -1;
  }

  HOST_DEVICE double stored(const Summary& found) const {
    const double scale = block > 0 ? scale_for(found.magnitude * (1 - doubt)) : 1;
    if (block > 0 && (scale == 0 || scale != scale_for(found.magnitude * (1 + doubt)))) return unspecified;
    if (which == Which::block_scales) return type == Element::e2m1 ? scale : e8m0_of_one + rint(log2(scale));
    if (type == Element::e2m1) {
      const int low = sure_fp4_code(found.own / scale);
      const int high = sure_fp4_code(found.next / scale);
      return low < 0 || high < 0 ? unspecified : low + (16 * high);
    }
    const double value = fmin(fmax(found.own / scale, -largest - (type == Element::i8 ? 1 : 0)), largest);
    return rounds ? rounded(type, value) : value;
  }

  HOST_DEVICE double sum_of_factor(int64_t index) const {
    const MatrixProduct& product = activated.product;
    const bool of_a = which == Which::a_sums;
    const int64_t length = of_a ? product.m : product.n;
    double sum = 0;
    ROLLED
    for (int64_t i = 0; i < product.k; ++i)
      sum += of_a ? product.a.at(index / length, index % length, i)
                  : product.b.at(index / length, i, index % length);
    return sum;
  }

  // The manual does not say what becomes of padding, nor which bit of ReLU's mask a zero gets.
  HOST_DEVICE double operator()(int64_t index) const {
    if (which == Which::a_sums || which == Which::b_sums) return sum_of_factor(index);
    const Run run = run_of(index);
    if (run.count == 0) return which == Which::result ? activated.product.gap(index) : unspecified;
    const Summary found = summary_of(run);
    if (which == Which::relu_mask) return found.has_zero ? unspecified : found.positives;
    return which == Which::column_sums || which == Which::gelu_input ? found.sum : stored(found);
  }
};

GPUREPRO_FORMULA(EpilogueOutput)

}  // namespace gpurepro::kernels
