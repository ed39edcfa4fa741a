#include "fake/cublas/fusion.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>

#include "fake/cublas/library.h"
#include "fake/model/refusal.h"

namespace gpurepro::fake {
namespace {

constexpr std::array fp4_sizes{0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0};
constexpr uint32_t gradient_of_bias = 16;

int64_t blocks_in(int64_t count, int64_t each) { return (count + each - 1) / each; }

double load_fp4(const void* data, int64_t index) {
  const unsigned code = (static_cast<const uint8_t*>(data)[index / 2] >> (4U * (index % 2))) & 15U;
  return (code < 8 ? 1 : -1) * fp4_sizes.at(code % 8);
}

void store_fp4(void* data, int64_t index, double value) {
  unsigned code = 0;
  for (unsigned next = 1; next < fp4_sizes.size(); ++next) {
    const double middle = (fp4_sizes.at(next - 1) + fp4_sizes.at(next)) / 2;
    if (std::abs(value) > middle || (std::abs(value) == middle && next % 2 == 0)) code = next;
  }
  uint8_t& byte = static_cast<uint8_t*>(data)[index / 2];
  const unsigned shift = 4 * (index % 2);
  byte = (byte & ~(15U << shift)) | ((code + (std::signbit(value) ? 8 : 0)) << shift);
}

double tanh_of_gelu(double x) {
  return std::tanh(std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * x * x * x)));
}
double gelu_of(double x) { return 0.5 * x * (1 + tanh_of_gelu(x)); }

Element given_or(int32_t given, Element usual) {
  return given < 0 ? usual : element_of(static_cast<cudaDataType>(given));
}

Element bias_type_of(const Matmul& product) {
  const Element c = product.c.matrix.type;
  return given_or(product.fusion.bias_type,
                  is_narrow(product.a.matrix.type) && c == Element::f32 ? Element::bf16 : c);
}

int64_t bias_length(const Matmul& product) {
  return product.d.matrix.dims[product.fusion.has(CUBLASLT_EPILOGUE_BGRADB) ? 1 : 0];
}

double activate(const Matmul& product, int64_t place, double x) {
  const Fusion& fusion = product.fusion;
  const Element aux_type = given_or(fusion.aux_type, product.d.matrix.type);
  if (fusion.has_mask()) {
    uint8_t& byte = static_cast<uint8_t*>(fusion.aux)[place / 8];
    const unsigned bit = 1U << (place % 8);
    if (fusion.has(CUBLASLT_EPILOGUE_DRELU)) return (byte & bit) != 0 ? x : 0;
    byte = x >= 0 ? byte | bit : byte & ~bit;
  }
  if (fusion.has(CUBLASLT_EPILOGUE_RELU)) return std::max(x, 0.0);
  if (fusion.has(CUBLASLT_EPILOGUE_DGELU)) {
    const double input = kernels::load(fusion.aux, aux_type, place);
    return x * (gelu_of(input + 1e-5) - gelu_of(input - 1e-5)) / 2e-5;
  }
  if (fusion.has(CUBLASLT_EPILOGUE_GELU_AUX)) kernels::store(fusion.aux, aux_type, place, x);
  return fusion.has(CUBLASLT_EPILOGUE_GELU) ? gelu_of(x) : x;
}

// `values` has the terms of every element of the gradient.
template <class Real>
void store_sums(const Matmul& product, int64_t item, const std::vector<Real>& values, bool terms_are_near) {
  const int64_t length = bias_length(product);
  const int64_t terms = std::ssize(values) / length;
  for (int64_t i = 0; i < length; ++i) {
    double sum = 0;
    for (int64_t j = 0; j < terms; ++j) sum += values[terms_are_near ? (i * terms) + j : (j * length) + i];
    kernels::store(product.fusion.bias, bias_type_of(product), (item * product.fusion.bias_stride) + i, sum);
  }
}

// Divides each block of a column by the scale that it stores for it.
template <class Real>
void quantize(const Matmul& product, std::vector<Real>& values) {
  const Scale& scales = product.fusion.d_out;
  const Array& d = product.d.matrix;
  const bool fp4 = d.type == Element::e2m1;
  const int64_t block = fp4 ? 16 : 32;
  auto* stored = static_cast<uint8_t*>(const_cast<void*>(scales.data));
  std::fill_n(stored, scales.bytes(d.dims[1], d.dims[0]), 0);
  for (int64_t column = 0; column < d.dims[1]; ++column) {
    for (int64_t row = 0; row < d.dims[0]; row += block) {
      const auto part =
          std::span(values).subspan((column * d.dims[0]) + row, std::min(block, d.dims[0] - row));
      float most = 0;
      for (const Real value : part) most = std::max(most, static_cast<float>(std::abs(value)));
      const int64_t place = scales.offset(column, row, d.dims[1], d.dims[0]);
      if (fp4) {
        kernels::store(stored, Element::e4m3, place, most * (1.0F / 6));
      } else {
        const auto bits = kernels::bits_as<uint32_t>(most / (d.type == Element::e4m3 ? 448.0F : 57344.0F));
        stored[place] = (bits + 0x7FFFFFU) >> 23U;
      }
      const auto scale = static_cast<float>(scales.at(column, row, d.dims[1], d.dims[0]));
      for (Real& value : part) value *= scale > 0 ? 1 / scale : 0;
    }
  }
}

}  // namespace

int64_t Scale::offset(int64_t line, int64_t term, int64_t lines, int64_t terms) const {
  switch (mode) {
    case CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F: return 0;
    case CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F: return line;
    case CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F: return (term / 128 * lines) + line;
    case CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F:
      return (line / 128 * 4 * blocks_in(terms, 512)) + (term / 128);
    default: break;
  }
  const int64_t block = mode == CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3 ? 16 : 32;
  const int64_t inner = term / block;
  const int64_t tile = (line / 128 * blocks_in(terms, 4 * block)) + (inner / 4);
  return (tile * 512) + (line % 32 * 16) + (line % 128 / 32 * 4) + (inner % 4);
}

int64_t Scale::bytes(int64_t lines, int64_t terms) const {
  if (data == nullptr) return 0;
  const int64_t last = offset(lines - 1, terms - 1, lines, terms);
  const bool tiled =
      mode == CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3 || mode == CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0;
  return tiled ? 512 * blocks_in(last + 1, 512) : 4 * (last + 1);
}

double Scale::at(int64_t line, int64_t term, int64_t lines, int64_t terms) const {
  if (data == nullptr) return 1;
  const int64_t place = offset(line, term, lines, terms);
  if (mode == CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0)
    return std::ldexp(1, static_cast<const uint8_t*>(data)[place] - 127);
  return kernels::load(data, mode == CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3 ? Element::e4m3 : Element::f32,
                       place);
}

void require_fusion(const Matmul& product) {
  const Fusion& fusion = product.fusion;
  const Array& d = product.d.matrix;
  const int capability = find_gpu()->compute_capability();
  REQUIRE(NOT_SUPPORTED, fusion.epilogue == CUBLASLT_EPILOGUE_DEFAULT || d.strides[0] == 1);
  if (fusion.has_aux()) {
    const int64_t step = fusion.has_mask() ? 128 : 8;
    REQUIRE(INVALID_VALUE, fusion.aux_leading >= d.dims[0] && fusion.aux_leading % step == 0);
  }
  if (!is_narrow(product.a.matrix.type)) {
    for (const Scale& scale : {fusion.a, fusion.b, fusion.c, fusion.d})
      REQUIRE(INVALID_VALUE, scale.data == nullptr);
    return;
  }
  const bool along_k = product.a.matrix.strides[1] == 1 && product.b.matrix.strides[0] == 1;
  REQUIRE(NOT_SUPPORTED, capability >= 89 && (along_k || capability / 10 == 10));
  REQUIRE(NOT_SUPPORTED, product.a.matrix.dims[1] % 16 == 0 || !along_k);
  REQUIRE(INVALID_VALUE, fusion.d.data == nullptr || is_narrow(d.type));
  const bool fp4 = product.a.matrix.type == Element::e2m1;
  for (const int32_t mode : {fusion.a.mode, fusion.b.mode}) {
    REQUIRE(NOT_SUPPORTED, (mode == CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3) == fp4);
    if (mode == CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F) continue;
    const bool tiled = mode <= CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0;
    REQUIRE(NOT_SUPPORTED, tiled ? capability >= 100 : capability == 90);
    REQUIRE(INVALID_VALUE, !is_narrow(d.type) || fusion.d_out.mode == mode);
  }
}

void add_fusion_extents(const Matmul& product, std::vector<Extent>& extents) {
  const Fusion& fusion = product.fusion;
  const int64_t m = product.d.matrix.dims[0];
  const int64_t n = product.d.matrix.dims[1];
  const int64_t k = product.a.matrix.dims[1];
  extents.insert(extents.end(), {{fusion.a.data, fusion.a.bytes(m, k)},
                                 {fusion.b.data, fusion.b.bytes(n, k)},
                                 {fusion.c.data, fusion.c.bytes(1, 1)},
                                 {fusion.d.data, fusion.d.bytes(1, 1)},
                                 {fusion.d_out.data, fusion.d_out.bytes(n, m)}});
  if ((fusion.epilogue & (CUBLASLT_EPILOGUE_BIAS | gradient_of_bias | CUBLASLT_EPILOGUE_BGRADA |
                          CUBLASLT_EPILOGUE_BGRADB)) != 0) {
    REQUIRE(INVALID_VALUE, fusion.bias != nullptr);
    const int64_t count = ((product.batch - 1) * fusion.bias_stride) + bias_length(product);
    extents.push_back({fusion.bias, count * element_bytes(bias_type_of(product))});
  }
  if (!fusion.has_aux()) return;
  REQUIRE(INVALID_VALUE, fusion.aux != nullptr);
  const int64_t count = ((product.batch - 1) * fusion.aux_stride) + (n * fusion.aux_leading);
  extents.push_back({fusion.aux, fusion.has_mask() ? count / 8
                                                   : count * element_bytes(given_or(fusion.aux_type,
                                                                                    product.d.matrix.type))});
}

Fusion as_planted(Fusion fusion) {
  for (const auto& [name, scale] : {std::pair("scale_A", &fusion.a),
                                    {"scale_B", &fusion.b},
                                    {"scale_C", &fusion.c},
                                    {"scale_D", &fusion.d}}) {
    if (scale->data != nullptr && traits({name}).amount(Fault::wrong_element)) scale->data = nullptr;
  }
  return fusion;
}

template <class Real>
std::vector<Real> scaled_factor(const Matmul& product, bool is_a, const void* data) {
  const Array& stored = is_a ? product.a.matrix : product.b.matrix;
  const Array turned{stored.type, {stored.dims[1], stored.dims[0]}, {stored.strides[1], stored.strides[0]}};
  const Scale& scale = is_a ? product.fusion.a : product.fusion.b;
  const bool fp4 = stored.type == Element::e2m1;
  std::vector<Real> values = fp4 ? std::vector<Real>(stored.count()) : gather<Real>(turned, data);
  if (scale.data == nullptr && !fp4) return values;
  const int64_t rows = stored.dims[0];
  const int64_t columns = stored.dims[1];
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const int64_t row = i % rows;
    const int64_t column = i / rows;
    if (fp4)
      values[i] = static_cast<Real>(load_fp4(data, (row * stored.strides[0]) + (column * stored.strides[1])));
    values[i] *=
        static_cast<Real>(is_a ? scale.at(row, column, rows, columns) : scale.at(column, row, columns, rows));
  }
  return values;
}

template <class Real>
void finish_item(const Matmul& product, int64_t item, std::vector<Real> values, void* out) {
  const Fusion& fusion = product.fusion;
  const Array& d = product.d.matrix;
  const int64_t m = d.dims[0];
  for (int64_t i = 0; fusion.epilogue != CUBLASLT_EPILOGUE_DEFAULT && i < std::ssize(values); ++i) {
    double x = values[i];
    if (fusion.has(CUBLASLT_EPILOGUE_BIAS))
      x += kernels::load(fusion.bias, bias_type_of(product), (item * fusion.bias_stride) + (i % m));
    values[i] = static_cast<Real>(
        activate(product, (item * fusion.aux_stride) + (i / m * fusion.aux_leading) + (i % m), x));
  }
  if (fusion.has(gradient_of_bias)) store_sums(product, item, values, false);
  if (fusion.has(CUBLASLT_EPILOGUE_BGRADA))
    store_sums(product, item, scaled_factor<Real>(product, true, item_of(product.a, item)), false);
  if (fusion.has(CUBLASLT_EPILOGUE_BGRADB))
    store_sums(product, item, scaled_factor<Real>(product, false, item_of(product.b, item)), true);
  if (fusion.d.data != nullptr) {
    for (Real& value : values) value *= static_cast<Real>(fusion.d.at(0, 0, 1, 1));
  }
  if (fusion.d_out.data != nullptr) quantize(product, values);
  if (d.type != Element::e2m1)
    return scatter(values, {d.type, {d.dims[1], m}, {d.strides[1], d.strides[0]}}, out);
  for (int64_t i = 0; i < std::ssize(values); ++i)
    store_fp4(out, (i / m * d.strides[1]) + (i % m), values[i]);
}

template std::vector<float> scaled_factor(const Matmul&, bool, const void*);
template std::vector<double> scaled_factor(const Matmul&, bool, const void*);
template void finish_item(const Matmul&, int64_t, std::vector<float>, void*);
template void finish_item(const Matmul&, int64_t, std::vector<double>, void*);

}  // namespace gpurepro::fake
