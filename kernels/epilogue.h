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

  HOST_DEVICE double value(const Cell& at) const {
    const double x = product.value(at);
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

  // That of the cell's block; 0 if it is in doubt.
  HOST_DEVICE double block_scale(Cell at) const {
    double magnitude = 0;
    const int64_t first = at.column / block * block;
    for (at.column = first; at.column < lesser(first + block, activated.product.n); ++at.column)
      magnitude = fmax(magnitude, fabs(activated.value(at)));
    const double scale = scale_for(magnitude * (1 - doubt));
    return scale == scale_for(magnitude * (1 + doubt)) ? scale : 0;
  }

  HOST_DEVICE double fp4_pair(Cell at, double scale) const {
    double pair = 0;
    for (int half = 0; half < 2; ++half, ++at.column) {
      const double value = activated.value(at) / scale;
      const int code = fp4_code(value - (largest * doubt));
      if (code != fp4_code(value + (largest * doubt))) return unspecified;
      pair += code << (4 * half);
    }
    return pair;
  }

  HOST_DEVICE double result(int64_t index) const {
    const Cell at = activated.product.cell(type == Element::e2m1 ? 2 * index : index);
    if (!activated.product.holds(at)) return activated.product.gap(index);
    const double scale = block > 0 ? block_scale(at) : 1;
    if (scale == 0) return unspecified;
    if (type == Element::e2m1) return fp4_pair(at, scale);
    const double value =
        fmin(fmax(activated.value(at) / scale, -largest - (type == Element::i8 ? 1 : 0)), largest);
    return rounds ? rounded(type, value) : value;
  }

  HOST_DEVICE double stored_scale(int64_t index) const {
    const ScaleLayout::Block place = scale_layout.block(index);
    const double scale = place.exists ? block_scale({0, place.outer, place.inner * block}) : 0;
    if (scale == 0) return unspecified;
    return type == Element::e2m1 ? scale : e8m0_of_one + rint(log2(scale));
  }

  // The manual does not say which bit a zero gets, nor what becomes of the padding.
  HOST_DEVICE double aux(int64_t index) const {
    const int width = which == Which::relu_mask ? 8 : 1;
    const int64_t line = index * width / activated.ld_aux;
    Cell at{line / activated.product.m, line % activated.product.m, index * width % activated.ld_aux};
    if (at.column + width > activated.product.n) return unspecified;
    int mask = 0;
    for (int bit = 0; bit < width; ++bit, ++at.column) {
      const double value = activated.product.value(at);
      if (which == Which::gelu_input) return value;
      if (value == 0) return unspecified;
      mask += value > 0 ? 1 << bit : 0;
    }
    return mask;
  }

  HOST_DEVICE double bias_gradient(int64_t index) const {
    const MatrixProduct& product = activated.product;
    const int64_t length = which == Which::a_sums ? product.m : product.n;
    const int64_t item = index / length;
    const int64_t line = index % length;
    double sum = 0;
    if (which == Which::column_sums) {
      for (int64_t row = 0; row < product.m; ++row) sum += activated.value({item, row, line});
      return sum;
    }
    for (int64_t i = 0; i < product.k; ++i)
      sum += which == Which::a_sums ? product.a.at(item, line, i) : product.b.at(item, i, line);
    return sum;
  }

  HOST_DEVICE double operator()(int64_t index) const {
    if (which == Which::result) return result(index);
    if (which == Which::block_scales) return stored_scale(index);
    return which == Which::gelu_input || which == Which::relu_mask ? aux(index) : bias_gradient(index);
  }
};

GPUREPRO_FORMULA(EpilogueOutput)

}  // namespace gpurepro::kernels
