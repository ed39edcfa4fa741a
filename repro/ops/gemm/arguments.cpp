#include "ops/gemm/arguments.h"

#include "worker/checking/reference.h"

namespace gpurepro::inline gemm {
namespace {

bool is_cublas_10() { return cublas_version().major < 11; }

ColumnMajorGemm::Matrix seen_by_columns(const MatrixShape& shape, bool transposed, DataType type) {
  return {transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
          static_cast<int>(shape.columns),
          static_cast<int>(shape.rows),
          static_cast<int>(shape.leading),
          shape.batch_stride(),
          cublas_data_type(type)};
}

}  // namespace

ColumnMajorGemm column_major(const Gemm& gemm, DataType type) {
  const auto [a, b, c] = shapes_of(gemm);
  const GemmTypes types = types_of(gemm, type);
  return {.m = static_cast<int>(gemm.n),
          .n = static_cast<int>(gemm.m),
          .k = static_cast<int>(gemm.k),
          .batch = static_cast<int>(gemm.batch),
          .first = seen_by_columns(b, gemm.transpose_b, types.b),
          .second = seen_by_columns(a, gemm.transpose_a, types.a),
          .addend = seen_by_columns(addend_shape(gemm), false, types.c),
          .result = seen_by_columns(c, false, types.out)};
}

std::vector<ColumnMajorGemm> column_major_groups(const Op& op) {
  Gemm gemm = as_batch(op.problem);
  if (op.problem.is<Gemm>()) return {column_major(gemm, op.dtype)};
  const auto [a, b, c] = shapes_of(gemm);
  gemm.lda = a.leading;
  gemm.ldb = b.leading;
  gemm.ldc = c.leading;
  std::vector<ColumnMajorGemm> groups;
  for (int64_t group = 0; group < gemm.batch; ++group) {
    const auto [m, n, k] = op.problem.as<GroupedGemm>().sizes_of(group);
    gemm.m = m;
    gemm.n = n;
    gemm.k = k;
    groups.push_back(column_major(gemm, op.dtype));
  }
  return groups;
}

cudaDataType cublas_data_type(DataType type) {
  switch (type) {
    case DataType::f16: return CUDA_R_16F;
    case DataType::bf16: return CUDA_R_16BF;
    case DataType::f64: return CUDA_R_64F;
    case DataType::e4m3: return CUDA_R_8F_E4M3;
    case DataType::e5m2: return CUDA_R_8F_E5M2;
    case DataType::e2m1: return CUDA_R_4F_E2M1;
    case DataType::i8: return CUDA_R_8I;
    case DataType::i32: return CUDA_R_32I;
    default: return CUDA_R_32F;
  }
}

DataType scalar_type(const Op& op) {
  const DataType out = types_of(as_batch(op.problem), op.dtype).out;
  return out == DataType::f64 || out == DataType::i32 ? out : DataType::f32;
}

Scalar::Scalar(double value, DataType type) { kernels::store(bytes_.data(), element_of(type), 0, value); }

cublasComputeType_t cublas_compute_type(const Op& op) {
  if (is_cublas_10()) return static_cast<cublasComputeType_t>(cublas_data_type(scalar_type(op)));
  if (op.dtype == DataType::f64) return CUBLAS_COMPUTE_64F;
  if (op.dtype == DataType::i8 && as_batch(op.problem).out_type != DataType::f32) return CUBLAS_COMPUTE_32I;
  const Math math = op.math();
  if (is_half(op.dtype) && math == Math::fma) return CUBLAS_COMPUTE_32F_PEDANTIC;
  if (op.dtype != DataType::f32 || math == Math::fma) return CUBLAS_COMPUTE_32F;
  return math == Math::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F_FAST_16F;
}

cublasMath_t cublas_math_mode(DataType type, Math math) {
  if (type == DataType::f64) return CUBLAS_DEFAULT_MATH;
  // Tensor cores are opt-in for the 16-bit types in cuBLAS 10, and opt-out from 11.
  if (type != DataType::f32) {
    if (is_cublas_10()) return math == Math::fma ? CUBLAS_DEFAULT_MATH : CUBLAS_TENSOR_OP_MATH;
    return math == Math::fma ? CUBLAS_PEDANTIC_MATH : CUBLAS_DEFAULT_MATH;
  }
  if (math == Math::tensor_op) return CUBLAS_TENSOR_OP_MATH;
  return math == Math::tf32 && !is_cublas_10() ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH;
}

bool cublas_may_round_inputs(DataType type, Math math) {
  return type == DataType::f32 && cublas_math_mode(type, math) != CUBLAS_DEFAULT_MATH;
}

}  // namespace gpurepro::inline gemm
