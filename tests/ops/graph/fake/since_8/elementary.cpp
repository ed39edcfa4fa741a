// The operations that fused graphs and lowered attention are made of.
#include <algorithm>

#include "fake/arithmetic/product.h"
#include "fake/cudnn/since_8/operations.h"
#include "ops/graph/fake/arithmetic.h"

#define PORT(name) CUDNN_ATTR_OPERATION_##name

namespace gpurepro::fake {
namespace {

Sizes dims_at(const Node& operation, Name port) { return tensor_in(operation.child(port)).dims; }

Values spread(const Ports& ports, Name port, const Sizes& whole, double absent = 0) {
  if (!ports.has(port)) return Values(Array::packed(Element::f64, whole).count(), absent);
  const Values& part = ports.read(port);
  Values values;
  for (const int64_t place : places_in(ports.array(port).dims, whole)) values.push_back(part[place]);
  return values;
}

Name pointwise_output(const Node& operation) {
  return operation.has(PORT(POINTWISE_DXDESC)) ? PORT(POINTWISE_DXDESC) : PORT(POINTWISE_YDESC);
}

void check_pointwise(const Node& operation) {
  operation.child(PORT(POINTWISE_PW_DESCRIPTOR)).number(CUDNN_ATTR_POINTWISE_MODE);
  operation.child(PORT(POINTWISE_XDESC));
  const Sizes whole = dims_at(operation, pointwise_output(operation));
  for (const Name port : rule_of(operation.type)->inputs)
    REQUIRE(BAD_PARAM, !operation.has(port) || spreads_over(dims_at(operation, port), whole));
}

void compute_pointwise(Ports& ports) {
  const Node& operation = ports.operation();
  const Node& settings = operation.child(PORT(POINTWISE_PW_DESCRIPTOR));
  const Pointwise function{static_cast<cudnnPointwiseMode_t>(settings.number(CUDNN_ATTR_POINTWISE_MODE)),
                           settings.real_or(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP, 0),
                           settings.real_or(CUDNN_ATTR_POINTWISE_RELU_UPPER_CLIP, HUGE_VAL),
                           settings.real_or(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE, 0),
                           settings.real_or(CUDNN_ATTR_POINTWISE_ELU_ALPHA, 1),
                           settings.real_or(CUDNN_ATTR_POINTWISE_SOFTPLUS_BETA, 1),
                           settings.real_or(CUDNN_ATTR_POINTWISE_SWISH_BETA, 1)};
  const Array output = Array::packed(Element::f64, dims_at(operation, pointwise_output(operation)));
  Values x = spread(ports, PORT(POINTWISE_XDESC), output.dims);
  if (function.mode == CUDNN_POINTWISE_GEN_INDEX) {
    const int64_t axis = settings.number(CUDNN_ATTR_POINTWISE_AXIS);
    for (int64_t i = 0; i < std::ssize(x); ++i)
      x[i] = static_cast<double>(i / output.strides.at(axis) % output.dims.at(axis));
  }
  const Values b = spread(
      ports, ports.has(PORT(POINTWISE_DYDESC)) ? PORT(POINTWISE_DYDESC) : PORT(POINTWISE_BDESC), output.dims);
  const Values t = spread(ports, PORT(POINTWISE_TDESC), output.dims);
  const double alpha1 = operation.real_or(PORT(POINTWISE_ALPHA1), 1);
  const double alpha2 = operation.real_or(PORT(POINTWISE_ALPHA2), 1);
  for (size_t i = 0; i < x.size(); ++i) x[i] = function(alpha1 * x[i], alpha2 * b[i], t[i]);
  ports.write(pointwise_output(operation), std::move(x));
}

// With the matrix's two sizes as 1.
Sizes batches_of(Sizes dims) {
  dims[dims.size() - 2] = dims.back() = 1;
  return dims;
}

void check_matmul(const Node& operation) {
  operation.child(PORT(MATMUL_DESC)).number(CUDNN_ATTR_MATMUL_COMP_TYPE);
  const Sizes a = dims_at(operation, PORT(MATMUL_ADESC));
  const Sizes b = dims_at(operation, PORT(MATMUL_BDESC));
  const Sizes c = dims_at(operation, PORT(MATMUL_CDESC));
  const size_t rows = c.size() - 2;
  REQUIRE(BAD_PARAM, c.size() >= 2 && a.size() == c.size() && b.size() == c.size());
  REQUIRE(BAD_PARAM, a[rows] == c[rows] && b.back() == c.back() && a.back() == b[rows]);
  REQUIRE(BAD_PARAM, spreads_over(batches_of(a), c) && spreads_over(batches_of(b), c));
}

// What the overrides leave out gets the padding value.
void compute_matmul(Ports& ports) {
  const Array c = ports.array(PORT(MATMUL_CDESC));
  const Sizes a_dims = ports.array(PORT(MATMUL_ADESC)).dims;
  const int64_t m = c.dims[c.dims.size() - 2];
  const int64_t n = c.dims.back();
  const int64_t k = a_dims.back();
  const Sizes batches = batches_of(c.dims);
  const Sizes in_a = places_in(batches_of(a_dims), batches);
  const Sizes in_b = places_in(batches_of(ports.array(PORT(MATMUL_BDESC)).dims), batches);
  const auto lengths = [&](Name port, int64_t whole) {
    Sizes each;
    for (const double length : spread(ports, port, batches, static_cast<double>(whole)))
      each.push_back(static_cast<int64_t>(length));
    // A real engine would read past the tensor.
    if (std::ranges::min(each) < 0 || std::ranges::max(each) > whole) find_gpu()->fault();
    for (int64_t& length : each) length = std::clamp<int64_t>(length, 0, whole);
    return each;
  };
  const Sizes ms = lengths(PORT(MATMUL_GEMM_M_OVERRIDE_DESC), m);
  const Sizes ns = lengths(PORT(MATMUL_GEMM_N_OVERRIDE_DESC), n);
  const Sizes ks = lengths(PORT(MATMUL_GEMM_K_OVERRIDE_DESC), k);
  Values values(c.count(),
                ports.operation().child(PORT(MATMUL_DESC)).real_or(CUDNN_ATTR_MATMUL_PADDING_VALUE, 0));
  for (int64_t i = 0; i < std::ssize(in_a); ++i) {
    double* const matrix = &values[i * m * n];
    for (int64_t row = 0; row < ms[i]; ++row) std::fill_n(matrix + (row * n), ns[i], 0);
    add_product<double>(ms[i], ns[i], ks[i], {&ports.read(PORT(MATMUL_ADESC))[in_a[i] * m * k], k},
                        {&ports.read(PORT(MATMUL_BDESC))[in_b[i] * k * n], n}, matrix, n);
  }
  ports.write(PORT(MATMUL_CDESC), std::move(values));
}

void check_reduction(const Node& operation) {
  operation.child(PORT(REDUCTION_DESC)).number(CUDNN_ATTR_REDUCTION_OPERATOR);
  REQUIRE(BAD_PARAM,
          spreads_over(dims_at(operation, PORT(REDUCTION_YDESC)), dims_at(operation, PORT(REDUCTION_XDESC))));
}

void compute_reduction(Ports& ports) {
  const Array y = ports.array(PORT(REDUCTION_YDESC));
  const Values& x = ports.read(PORT(REDUCTION_XDESC));
  const Sizes places = places_in(y.dims, ports.array(PORT(REDUCTION_XDESC)).dims);
  std::vector<Values> terms(y.count());
  for (size_t i = 0; i < x.size(); ++i) terms[places[i]].push_back(x[i]);
  const auto how = static_cast<cudnnReduceTensorOp_t>(
      ports.operation().child(PORT(REDUCTION_DESC)).number(CUDNN_ATTR_REDUCTION_OPERATOR));
  Values values;
  for (const Values& each : terms) values.push_back(reduce(how, each));
  ports.write(PORT(REDUCTION_YDESC), std::move(values));
}

// Another view of the same memory, which is how a tensor is transposed.
void compute_reshape(Ports& ports) {
  Array x = ports.array(PORT(RESHAPE_XDESC));
  Array y = ports.array(PORT(RESHAPE_YDESC));
  x.type = y.type = Element::f64;
  Values memory(std::max(x.span(), y.span()));
  scatter(ports.read(PORT(RESHAPE_XDESC)), x, memory.data());
  ports.write(PORT(RESHAPE_YDESC), gather<double>(y, memory.data()));
}

void check_rng(const Node& operation) {
  REQUIRE(NOT_SUPPORTED, operation.child(PORT(RNG_DESC)).number(CUDNN_ATTR_RNG_DISTRIBUTION) ==
                             CUDNN_RNG_DISTRIBUTION_BERNOULLI);
}

// The same seed and offset give the same mask, as a backward pass needs.
void compute_rng(Ports& ports) {
  const auto number = [&](Name port) {
    return ports.has(port) ? static_cast<int64_t>(ports.read(port)[0]) : ports.operation().number_or(port, 0);
  };
  const uint64_t seed = kernels::scramble(number(PORT(RNG_SEED)), number(PORT(RNG_OFFSET_DESC)));
  const double ones =
      ports.operation().child(PORT(RNG_DESC)).real_or(CUDNN_ATTR_RNG_BERNOULLI_DIST_PROBABILITY, 0.5);
  Values values(ports.array(PORT(RNG_YDESC)).count());
  for (int64_t i = 0; i < std::ssize(values); ++i)
    values[i] = double(static_cast<double>(kernels::scramble(seed, i) >> 11U) * 0x1p-53 < ones);
  ports.write(PORT(RNG_YDESC), std::move(values));
}

// The scales are read as they lie, whatever their reordering.
void compute_dequantization(Ports& ports) {
  Values y = ports.read(PORT(BLOCK_SCALE_DEQUANTIZE_XDESC));
  const Values scales = spread(ports, PORT(BLOCK_SCALE_DEQUANTIZE_SCALE_DESC),
                               ports.array(PORT(BLOCK_SCALE_DEQUANTIZE_XDESC)).dims);
  const bool are_powers = ports.array(PORT(BLOCK_SCALE_DEQUANTIZE_SCALE_DESC)).type == Element::u8;
  for (size_t i = 0; i < y.size(); ++i) y[i] *= are_powers ? std::exp2(scales[i] - 127) : scales[i];
  ports.write(PORT(BLOCK_SCALE_DEQUANTIZE_YDESC), std::move(y));
}

const bool has_elementary_operations =
    register_operation({CUDNN_BACKEND_OPERATION_BLOCK_SCALE_DEQUANTIZE_DESCRIPTOR,
                        {PORT(BLOCK_SCALE_DEQUANTIZE_XDESC), PORT(BLOCK_SCALE_DEQUANTIZE_SCALE_DESC)},
                        {PORT(BLOCK_SCALE_DEQUANTIZE_YDESC)},
                        compute_dequantization}) &&
    register_operation(
        {CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR,
         {PORT(POINTWISE_XDESC), PORT(POINTWISE_BDESC), PORT(POINTWISE_TDESC), PORT(POINTWISE_DYDESC)},
         {PORT(POINTWISE_YDESC), PORT(POINTWISE_DXDESC)},
         compute_pointwise,
         check_pointwise}) &&
    register_operation({CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR,
                        {PORT(MATMUL_ADESC), PORT(MATMUL_BDESC), PORT(MATMUL_GEMM_M_OVERRIDE_DESC),
                         PORT(MATMUL_GEMM_N_OVERRIDE_DESC), PORT(MATMUL_GEMM_K_OVERRIDE_DESC)},
                        {PORT(MATMUL_CDESC)},
                        compute_matmul,
                        check_matmul}) &&
    register_operation({CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR,
                        {PORT(REDUCTION_XDESC)},
                        {PORT(REDUCTION_YDESC)},
                        compute_reduction,
                        check_reduction}) &&
    register_operation({CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR,
                        {PORT(RESHAPE_XDESC)},
                        {PORT(RESHAPE_YDESC)},
                        compute_reshape}) &&
    register_operation({CUDNN_BACKEND_OPERATION_RNG_DESCRIPTOR,
                        {PORT(RNG_SEED), PORT(RNG_OFFSET_DESC)},
                        {PORT(RNG_YDESC)},
                        compute_rng,
                        check_rng});

}  // namespace
}  // namespace gpurepro::fake

#undef PORT
