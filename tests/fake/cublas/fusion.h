// What cuBLASLt adds to a product: scales, epilogues and narrow outputs. Rows and columns are the library's.
#pragma once

#include <cublasLt.h>

#include "fake/model/work.h"

namespace gpurepro::fake {

struct Matmul;

struct Scale {
  const void* data = nullptr;
  int32_t mode = CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F;

  // Of a value in a matrix of `lines` by `terms`.
  double at(int64_t line, int64_t term, int64_t lines, int64_t terms) const;
  int64_t offset(int64_t line, int64_t term, int64_t lines, int64_t terms) const;
  int64_t bytes(int64_t lines, int64_t terms) const;
};

struct Fusion {
  uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  void* bias = nullptr;  // or its gradient
  int32_t bias_type = -1;
  int64_t bias_stride = 0;
  void* aux = nullptr;
  int32_t aux_type = -1;
  int64_t aux_leading = 0;
  int64_t aux_stride = 0;
  Scale a, b, c, d, d_out;

  bool has(uint32_t bits) const { return (epilogue & bits) == bits; }
  bool has_aux() const { return has(128); }
  bool has_mask() const { return has(CUBLASLT_EPILOGUE_RELU_AUX) || has(CUBLASLT_EPILOGUE_DRELU); }
};

// Refuses what the manual rules out on this card.
void require_fusion(const Matmul& product);
void add_fusion_extents(const Matmul& product, std::vector<Extent>& extents);

// The same, without the scales that a plant says to ignore.
Fusion as_planted(Fusion fusion);

// An item of A or of B, by columns and times its scales.
template <class Real>
std::vector<Real> scaled_factor(const Matmul& product, bool is_a, const void* data);

// `values` is alpha A B + beta C of one item, by columns. Stores all that comes of it.
template <class Real>
void finish_item(const Matmul& product, int64_t item, std::vector<Real> values, void* out);

}  // namespace gpurepro::fake
