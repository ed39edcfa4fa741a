#include "ops/gemm/arguments.h"

namespace gpurepro::inline gemm {
namespace {

bool is_cublas_10() { return cublas_version().major < 11; }

ColumnMajorGemm::Matrix seen_by_columns(const MatrixShape& shape, bool transposed) {
  return {transposed ? CUBLAS_OP_T : CUBLAS_OP_N, static_cast<int>(shape.columns),
          static_cast<int>(shape.rows), static_cast<int>(shape.leading), shape.batch_stride()};
}

}  // namespace

ColumnMajorGemm column_major(const Gemm& gemm) {
  const auto [a, b, c] = shapes_of(gemm);
  return {.m = static_cast<int>(gemm.n),
          .n = static_cast<int>(gemm.m),
          .k = static_cast<int>(gemm.k),
          .batch = static_cast<int>(gemm.batch),
          .first = seen_by_columns(b, gemm.transpose_b),
          .second = seen_by_columns(a, gemm.transpose_a),
          .result = seen_by_columns(c, false)};
}

Fallible<cudaDataType> cublas_data_type(DataType type) {
  if (type == DataType::e4m3) return failure_here(Outcome::skipped, "gpurepro cannot replay FP8");
  if (type == DataType::f16) return CUDA_R_16F;
  if (type != DataType::bf16) return cublas_scale_type(type);
  if (is_cublas_10()) return failure_here(Outcome::skipped, "bf16 needs cuBLAS 11");
  return CUDA_R_16BF;
}

cublasComputeType_t cublas_compute_type(DataType type, Math math) {
  if (is_cublas_10()) return static_cast<cublasComputeType_t>(cublas_scale_type(type));
  if (type == DataType::f64) return CUBLAS_COMPUTE_64F;
  if (type != DataType::f32) return math == Math::fma ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_32F;
  if (math == Math::fma) return CUBLAS_COMPUTE_32F;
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
