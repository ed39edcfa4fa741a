// A batched row-major matrix product, one output element at a time, in fp64.
#pragma once

#include "kernels/product.h"
#include "kernels/scales.h"

namespace gpurepro::kernels {

// Steps in elements. A transposed matrix has its row and column steps exchanged.
struct Matrix {
  Source values;
  int64_t batch_step = 0;
  int64_t row_step = 0;
  int64_t column_step = 0;
  bool is_fp4 = false;  // `values` are then those from before rounding and packing

  HOST_DEVICE int64_t index(int64_t item, int64_t row, int64_t column) const {
    return (item * batch_step) + (row * row_step) + (column * column_step);
  }
  HOST_DEVICE double at(int64_t item, int64_t row, int64_t column) const {
    const double value = values[index(item, row, column)];
    return is_fp4 ? fp4_value(fp4_code(value)) : value;
  }
};

struct Cell {
  int64_t item = 0;
  int64_t row = 0;
  int64_t column = 0;
};

// alpha A B + beta C + bias.
struct MatrixProduct {
  Matrix a;
  Matrix b;
  Source bias;
  bool has_bias = false;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  int64_t ldc = 0;        // of the output
  int64_t item_step = 0;  // of the output, unless its items are packed. Their rows may interleave
  int64_t items = INT64_MAX;
  double alpha = 1;  // with the scales of whole tensors, as `beta` is
  double beta = 0;
  Matrix c;
  bool starts_as_c = false;  // the output does, gaps and all
  BlockScales a_scales;
  BlockScales b_scales;
  const double* groups = nullptr;  // each item's own m, n and k, if they differ

  HOST_DEVICE int64_t output_step() const { return item_step > 0 ? item_step : m * ldc; }

  HOST_DEVICE Cell cell(int64_t index) const {
    const int64_t step = output_step();
    if (step < ((m - 1) * ldc) + n) return {index % ldc / step, index / ldc, index % ldc % step};
    return {index / step, index % step / ldc, index % step % ldc};
  }

  HOST_DEVICE int64_t size(int64_t item, int axis, int64_t usual) const {
    return groups != nullptr ? static_cast<int64_t>(groups[(3 * item) + axis]) : usual;
  }

  HOST_DEVICE bool holds(const Cell& at) const {
    return at.item < items && at.row < size(at.item, 0, m) && at.column < size(at.item, 1, n);
  }

  HOST_DEVICE double gap(int64_t index) const { return starts_as_c ? c.values[index] : not_a_number(); }

  HOST_DEVICE double sum(const Cell& at, Part part) const {
    const int64_t terms = size(at.item, 2, k);
    if (a_scales.lines == 0) {
      return dot(a.values, a.index(at.item, at.row, 0), a.column_step, b.values,
                 b.index(at.item, 0, at.column), b.row_step, terms, part);
    }
    double total = 0;
    double scale = 0;
    int64_t block_end = 0;
    ROLLED
    for (int64_t i = part.number; i < terms; i += part.of) {
      if (i >= block_end) {
        scale = a_scales.at(at.row, i) * b_scales.at(at.column, i);
        block_end = groups_of(i + 1, a_scales.terms) * a_scales.terms;
      }
      total += scale * a.at(at.item, at.row, i) * b.at(at.item, i, at.column);
    }
    return total;
  }

  HOST_DEVICE double value(const Cell& at, Part part = {}) const {
    const double product = alpha * sum(at, part);
    if (part.number != 0) return product;
    return product + (beta != 0 ? beta * c.at(at.item, at.row, at.column) : 0) +
           (has_bias ? bias[at.column] : 0);
  }

  HOST_DEVICE double operator()(int64_t index, Part part = {}) const {
    const Cell at = cell(index);
    if (holds(at)) return value(at, part);
    return part.number == 0 ? gap(index) : 0;
  }
};

GPUREPRO_FORMULA(MatrixProduct)

// The sums alone, of a product with no block scales and no groups.
inline Product product_of(const MatrixProduct& gemm, int64_t batch) {
  const auto side = [&](const Matrix& matrix, int64_t lines, int64_t line_step, int64_t term_step,
                        int64_t out_step) {
    Side made;
    made.data = matrix.values.data;
    made.item_step = matrix.batch_step;
    made.line = plain_walk(lines, line_step);
    made.term = plain_walk(gemm.k, term_step);
    made.out = plain_walk(lines, out_step);
    made.lines_are_near = line_step < term_step;
    return made;
  };
  return {gemm.a.values.pattern.type,
          side(gemm.a, gemm.m, gemm.a.row_step, gemm.a.column_step, gemm.ldc),
          side(gemm.b, gemm.n, gemm.b.column_step, gemm.b.row_step, 1),
          batch,
          gemm.output_step(),
          gemm.alpha};
}

}  // namespace gpurepro::kernels
