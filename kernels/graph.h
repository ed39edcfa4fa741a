// The steps of a graph's reference, one element at a time, in fp64. Each gives a tensor in row-major order.
#pragma once

#include "kernels/evaluate.h"

namespace gpurepro::kernels {

struct GraphShape {
  int rank = 0;
  int64_t dims[8] = {};
};

// An input in its own memory, or an earlier step.
struct GraphView {
  Source source;
  GraphShape shape;
  int64_t strides[8] = {};
  int64_t start = 0;

  // Its element under one of a tensor whose sizes are multiples of its own. A view of no axes is one number.
  HOST_DEVICE int64_t under(const GraphShape& whole, int64_t index) const {
    int64_t offset = start;
    for (int axis = shape.rank - 1; axis >= 0; --axis) {
      offset += index % whole.dims[axis] / (whole.dims[axis] / shape.dims[axis]) * strides[axis];
      index /= whole.dims[axis];
    }
    return offset;
  }
};

enum class GraphFunction : int32_t {
  identity,
  add,
  sub,
  mul,
  div,
  max,
  min,
  abs,
  neg,
  ceil,
  floor,
  cos,
  sin,
  exp,
  log,
  erf,
  sqrt,
  rsqrt,
  reciprocal,
  relu,
  relu_backward,
  tanh,
  sigmoid,
  elu,
  gelu,
  gelu_tanh,
  softplus,
  swish,
  equal,
  not_equal,
  greater,
  greater_equal,
  less,
  less_equal,
  both,
  either,
  negation,
  select,
};

struct GraphPointwise {
  GraphFunction function = GraphFunction::identity;
  GraphShape shape;
  GraphView operands[3];
  int operand_count = 1;
  double parameters[3] = {};

  HOST_DEVICE double operator()(int64_t index) const {
    double values[3] = {};
    for (int i = 0; i < operand_count; ++i) values[i] = operands[i].source[operands[i].under(shape, index)];
    if (function >= GraphFunction::equal && function != GraphFunction::select)
      return holds(values[0], values[1]) ? 1 : 0;
    return of(values[0], values[1], values[2]);
  }

  HOST_DEVICE bool holds(double x, double b) const {
    switch (function) {
      case GraphFunction::equal: return x == b;
      case GraphFunction::not_equal: return x != b;
      case GraphFunction::greater: return x > b;
      case GraphFunction::greater_equal: return x >= b;
      case GraphFunction::less: return x < b;
      case GraphFunction::less_equal: return x <= b;
      case GraphFunction::both: return x != 0 && b != 0;
      case GraphFunction::either: return x != 0 || b != 0;
      default: return x == 0;
    }
  }

  HOST_DEVICE double of(double x, double b, double t) const {
    const double p = parameters[0];
    switch (function) {
      case GraphFunction::add: return x + b;
      case GraphFunction::sub: return x - b;
      case GraphFunction::mul: return x * b;
      case GraphFunction::div: return x / b;
      case GraphFunction::max: return fmax(x, b);
      case GraphFunction::min: return fmin(x, b);
      case GraphFunction::abs: return fabs(x);
      case GraphFunction::neg: return -x;
      case GraphFunction::ceil: return ceil(x);
      case GraphFunction::floor: return floor(x);
      case GraphFunction::cos: return cos(x);
      case GraphFunction::sin: return sin(x);
      case GraphFunction::exp: return exp(x);
      case GraphFunction::log: return log(x);
      case GraphFunction::erf: return erf(x);
      case GraphFunction::sqrt: return sqrt(x);
      case GraphFunction::rsqrt: return 1 / sqrt(x);
      case GraphFunction::reciprocal: return 1 / x;
      case GraphFunction::relu: return x < p ? p + (parameters[2] * (x - p)) : fmin(x, parameters[1]);
      case GraphFunction::relu_backward: return x > 0 ? b : 0;
      case GraphFunction::tanh: return tanh(x);
      case GraphFunction::sigmoid: return 1 / (1 + exp(-x));
      case GraphFunction::elu: return x > 0 ? x : p * (exp(x) - 1);
      case GraphFunction::gelu: return 0.5 * x * (1 + erf(x / sqrt(2.0)));
      case GraphFunction::gelu_tanh:
        return 0.5 * x * (1 + tanh(0.7978845608028654 * x * (1 + (0.044715 * x * x))));
      case GraphFunction::softplus: return log1p(exp(p * x)) / p;
      case GraphFunction::swish: return x / (1 + exp(-p * x));
      case GraphFunction::select: return t != 0 ? x : b;
      default: return x;
    }
  }
};

struct GraphIndex {
  int64_t inner = 1;  // the elements of the axes after it
  int64_t size = 1;

  HOST_DEVICE double operator()(int64_t index) const { return static_cast<double>(index / inner % size); }
};

// Of a packed tensor [outer, size, inner], along the middle.
struct GraphReduction {
  GraphFunction function = GraphFunction::add;  // or max or min
  Source x;
  int64_t size = 1;
  int64_t inner = 1;

  HOST_DEVICE double operator()(int64_t index) const {
    const int64_t first = (index / inner * size * inner) + (index % inner);
    double all = x[first];
    for (int64_t i = 1; i < size; ++i) {
      const double one = x[first + (i * inner)];
      all = function == GraphFunction::add
                ? all + one
                : (function == GraphFunction::max ? fmax(all, one) : fmin(all, one));
    }
    return all;
  }
};

// The two views have 1 in place of k, along which they go by the two strides.
struct GraphMatmul {
  GraphShape shape;
  GraphView a;
  GraphView b;
  int64_t a_stride = 1;
  int64_t b_stride = 1;
  int64_t k = 1;

  HOST_DEVICE double operator()(int64_t index, Part part = {}) const {
    return dot(a.source, a.under(shape, index), a_stride, b.source, b.under(shape, index), b_stride, k, part);
  }
};

// A step as it lies in an output's memory, with NaN in the gaps. The view's axes are in the memory's order.
struct GraphOutput {
  GraphView view;
  int64_t strides[8] = {};

  HOST_DEVICE double operator()(int64_t index) const {
    int64_t offset = view.start;
    for (int axis = 0; axis < view.shape.rank; ++axis) {
      if (index / strides[axis] >= view.shape.dims[axis]) return not_a_number();
      offset += index / strides[axis] * view.strides[axis];
      index %= strides[axis];
    }
    return index == 0 ? view.source[offset] : not_a_number();
  }
};

GPUREPRO_FORMULA(GraphPointwise)
GPUREPRO_FORMULA(GraphIndex)
GPUREPRO_FORMULA(GraphReduction)
GPUREPRO_FORMULA(GraphMatmul)
GPUREPRO_FORMULA(GraphOutput)

}  // namespace gpurepro::kernels
