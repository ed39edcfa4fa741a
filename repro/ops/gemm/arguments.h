// A GEMM's sizes, types and math in cuBLAS's terms, for the release that is open.
#pragma once

#include "ops/gemm/problem.h"
#include "ops/op.h"
#include "worker/libraries/cublas.h"

namespace gpurepro::inline gemm {

// cuBLAS is column-major, so row-major C = A B is issued as C' = B' A', as the frameworks do: the
// first matrix is the scenario's B, and m and n change places.
struct ColumnMajorGemm {
  struct Matrix {
    cublasOperation_t operation = CUBLAS_OP_N;
    int rows = 0;  // as stored
    int columns = 0;
    int leading = 0;
    long long batch_stride = 0;
    cudaDataType type = CUDA_R_32F;
  };

  int m = 0;
  int n = 0;
  int k = 0;
  int batch = 1;
  Matrix first;
  Matrix second;
  Matrix addend;
  Matrix result;
};
ColumnMajorGemm column_major(const Gemm& gemm, DataType type);

// One for each group, or else the product alone.
std::vector<ColumnMajorGemm> column_major_groups(const Op& op);

cudaDataType cublas_data_type(DataType type);

// The type of alpha and beta, outside the classic routines.
DataType scalar_type(const Op& op);

// alpha or beta, in any type.
class Scalar {
 public:
  Scalar(double value, DataType type);
  template <class Value = void>
  const Value* address() const {
    return reinterpret_cast<const Value*>(bytes_.data());
  }

 private:
  alignas(double) std::array<std::byte, sizeof(double)> bytes_{};
};

// cuBLAS 10 takes a cudaDataType in this place, so for it the result holds one.
cublasComputeType_t cublas_compute_type(const Op& op);

cublasMath_t cublas_math_mode(DataType type, Math math);

// Whether the library may round f32 inputs to TF32 or f16.
bool cublas_may_round_inputs(DataType type, Math math);

}  // namespace gpurepro::inline gemm
