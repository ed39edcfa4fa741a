#include "worker/checking/reference.h"

#include <algorithm>
#include <cmath>

namespace gpurepro::inline worker {
namespace {

// Copies up to three numbers to the end of an array of three.
void right_align(std::span<const int64_t> from, int64_t* to) {
  std::ranges::copy(from, to + (3 - from.size()));
}

kernels::Pattern pattern_for(DataType type, Values values, uint64_t seed, int64_t terms) {
  kernels::Pattern pattern;
  pattern.type = element_of(type);
  pattern.seed = seed;
  const double root_terms = std::sqrt(static_cast<double>(std::max<int64_t>(terms, 1)));
  if (values == Values::reals) {
    pattern.kind = kernels::Pattern::Kind::reals;
    // Keeps a long sum far from the largest f16.
    if (type == DataType::f16)
      pattern.scale = std::min(1.0, std::exp2(std::floor(std::log2(1024 / root_terms) / 2)));
  } else {
    pattern.density = density_for(largest_exact_integer(type), terms);
  }
  return pattern;
}

}  // namespace

double largest_exact_integer(DataType type) {
  if (type == DataType::bf16) return 0x1p8;
  return type == DataType::f16 ? 0x1p11 : 0x1p24;
}

// A sum of n products has a deviation of 2.5 * density * sqrt(n). Ten deviations must fit.
float density_for(double largest, int64_t terms) {
  const double root_terms = std::sqrt(static_cast<double>(std::max<int64_t>(terms, 1)));
  return static_cast<float>(std::min(1.0, largest / (25 * root_terms)));
}

std::vector<Operand> operands_of(const Problem& problem, DataType type, Values values, uint64_t seed,
                                 int64_t terms) {
  std::vector<Operand> operands;
  seed = kernels::scramble(seed, 0);
  for (const Tensor& tensor : problem->tensors(type)) {
    seed = kernels::scramble(seed, 1);
    const bool is_input = tensor.role == Tensor::Role::input;
    operands.push_back({.name = tensor.name,
                        .use = is_input ? Operand::Use::input : Operand::Use::output,
                        .type = tensor.type,
                        .elements = tensor.span,
                        .pattern = pattern_for(tensor.type, values, seed, terms),
                        .terms = is_input ? 1 : std::max<int64_t>(terms, 1)});
  }
  return operands;
}

kernels::Element element_of(DataType type) {
  switch (type) {
    case DataType::f16: return kernels::Element::f16;
    case DataType::bf16: return kernels::Element::bf16;
    case DataType::f64: return kernels::Element::f64;
    case DataType::e4m3: return kernels::Element::e4m3;
    case DataType::e5m2: return kernels::Element::e5m2;
    case DataType::i8: return kernels::Element::i8;
    case DataType::i32: return kernels::Element::i32;
    case DataType::i64: return kernels::Element::i64;
    case DataType::e2m1: return kernels::Element::e2m1;
    case DataType::e8m0:
    case DataType::u8: return kernels::Element::u8;
    case DataType::f32: break;
  }
  return kernels::Element::f32;
}

kernels::Tensor kernel_tensor(const TensorShape& shape, Layout layout) {
  kernels::Tensor tensor{
      .batch = shape.dims[0], .channels = shape.dims[1], .channels_last = layout == Layout::nhwc};
  right_align(std::span(shape.dims).subspan(2), tensor.size);
  return tensor;
}

kernels::WindowMap kernel_window_map(const Window& window) {
  kernels::WindowMap map;
  right_align(window.stride, map.stride);
  right_align(window.dilation, map.dilation);
  right_align(window.padding, map.padding);
  return map;
}

}  // namespace gpurepro::inline worker
