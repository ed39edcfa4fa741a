// cuBLAS's matrix products. Each is cublasGemmEx or a batched form of it, with some arguments fixed.
#include <array>

#include "fake/cublas/library.h"
#include "fake/model/registry.h"

using namespace gpurepro::fake;

namespace {

struct GemmOperand {
  const void* data;
  cudaDataType type;
  int leading;
  int64_t stride = 0;
};

struct GemmForm {
  cublasComputeType_t compute;
  int batch = 1;
  bool has_tables = false;
  cublasGemmAlgo_t algorithm = CUBLAS_GEMM_DEFAULT;
};

cublasStatus_t gemm(const char* function, cublasHandle_t handle, cublasOperation_t transa,
                    cublasOperation_t transb, int m, int n, int k, const void* alpha, const void* beta,
                    const std::array<GemmOperand, 3>& abc, GemmForm form) {
  return cublas_call([&] {
    const unsigned math = Registry<cublasContext>::get(handle, "NOT_INITIALIZED").math & 0xFU;
    const auto operand = [&](const GemmOperand& given, int rows, int columns, cublasOperation_t op) {
      return Matmul::Operand{column_major(element_of(given.type), rows, columns, given.leading, op),
                             given.data, given.stride, form.has_tables};
    };
    const Matmul::Operand c = operand(abc[2], m, n, CUBLAS_OP_N);
    Matmul product{operand(abc[0], m, k, transa), operand(abc[1], k, n, transb), c, c, form.batch};
    const Element type = product.a.matrix.type;
    const Element scale_type = require_types(form.compute, type, product.b.matrix.type, c.matrix.type);
    REQUIRE(NOT_SUPPORTED,
            form.algorithm == CUBLAS_GEMM_DEFAULT || form.algorithm == CUBLAS_GEMM_DEFAULT_TENSOR_OP);
    const bool relaxed = math == CUBLAS_TF32_TENSOR_OP_MATH || math == CUBLAS_TENSOR_OP_MATH;
    product.tf32 = rounds_to_tf32(
        relaxed && form.compute == CUBLAS_COMPUTE_32F ? CUBLAS_COMPUTE_32F_FAST_TF32 : form.compute, type);
    product.run(
        {.call = product.call(function), .stream = handle->stream, .microseconds = product.microseconds()},
        alpha, beta, scale_type);
  });
}

struct GroupedOperand {
  const void* const* pointers;
  cudaDataType type;
  const int* leading;
};

// All groups have the first one's alpha and beta.
cublasStatus_t grouped_gemm(const char* function, cublasHandle_t handle, const cublasOperation_t* transa,
                            const cublasOperation_t* transb, const int* m, const int* n, const int* k,
                            const void* alpha, const void* beta, const std::array<GroupedOperand, 3>& abc,
                            int count, const int* sizes, cublasComputeType_t compute) {
  return cublas_call([&] {
    Registry<cublasContext>::get(handle, "NOT_INITIALIZED");
    REQUIRE(INVALID_VALUE, count > 0);
    const Element scale_type =
        require_types(compute, element_of(abc[0].type), element_of(abc[1].type), element_of(abc[2].type));
    std::vector<Matmul> groups;
    for (int group = 0, first = 0; group < count; first += sizes[group++]) {
      const auto operand = [&](const GroupedOperand& given, int rows, int columns, cublasOperation_t op) {
        return Matmul::Operand{column_major(element_of(given.type), rows, columns, given.leading[group], op),
                               given.pointers + first, 0, true};
      };
      const Matmul::Operand c = operand(abc[2], m[group], n[group], CUBLAS_OP_N);
      groups.push_back({operand(abc[0], m[group], k[group], transa[group]),
                        operand(abc[1], k[group], n[group], transb[group]), c, c, sizes[group]});
    }
    run_groups(groups,
               {.call = grouped_call(groups, function),
                .stream = handle->stream,
                .microseconds = count * groups[0].microseconds()},
               alpha, beta, scale_type);
  });
}

// Before version 11 this argument was a cudaDataType.
cublasComputeType_t compute_type_of(cublasComputeType_t given) {
  if (cublas_version().major >= 11) return given;
  constexpr std::array by_data_type = {CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_16F};
  return given < by_data_type.size() ? by_data_type.at(given) : CUBLAS_COMPUTE_32I_PEDANTIC;  // refused
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): Real is a type.
#define TYPED_GEMMS(plain, prefix, Real, type, compute)                                                     \
  cublasStatus_t plain(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m,    \
                       int n, int k, const Real* alpha, const Real* A, int lda, const Real* B, int ldb,     \
                       const Real* beta, Real* C, int ldc) {                                                \
    return gemm(__func__, handle, transa, transb, m, n, k, alpha, beta,                                     \
                {{{A, type, lda}, {B, type, ldb}, {C, type, ldc}}}, {compute});                             \
  }                                                                                                         \
  cublasStatus_t prefix##Batched(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, \
                                 int m, int n, int k, const Real* alpha, const Real* const Aarray[],        \
                                 int lda, const Real* const Barray[], int ldb, const Real* beta,            \
                                 Real* const Carray[], int ldc, int batchCount) {                           \
    return gemm(__func__, handle, transa, transb, m, n, k, alpha, beta,                                     \
                {{{Aarray, type, lda}, {Barray, type, ldb}, {Carray, type, ldc}}},                          \
                {compute, batchCount, true});                                                               \
  }                                                                                                         \
  cublasStatus_t prefix##StridedBatched(                                                                    \
      cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k,       \
      const Real* alpha, const Real* A, int lda, long long strideA, const Real* B, int ldb,                 \
      long long strideB, const Real* beta, Real* C, int ldc, long long strideC, int batchCount) {           \
    return gemm(__func__, handle, transa, transb, m, n, k, alpha, beta,                                     \
                {{{A, type, lda, strideA}, {B, type, ldb, strideB}, {C, type, ldc, strideC}}},              \
                {compute, batchCount});                                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

TYPED_GEMMS(cublasSgemm_v2, cublasSgemm, float, CUDA_R_32F, CUBLAS_COMPUTE_32F)
TYPED_GEMMS(cublasDgemm_v2, cublasDgemm, double, CUDA_R_64F, CUBLAS_COMPUTE_64F)
TYPED_GEMMS(cublasHgemm, cublasHgemm, __half, CUDA_R_16F, CUBLAS_COMPUTE_16F)

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m,
                            int n, int k, const void* alpha, const void* A, cudaDataType Atype, int lda,
                            const void* B, cudaDataType Btype, int ldb, const void* beta, void* C,
                            cudaDataType Ctype, int ldc, cublasComputeType_t computeType,
                            cublasGemmAlgo_t algo) {
  return gemm(__func__, handle, transa, transb, m, n, k, alpha, beta,
              {{{A, Atype, lda}, {B, Btype, ldb}, {C, Ctype, ldc}}},
              {compute_type_of(computeType), 1, false, algo});
}

cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                                   int m, int n, int k, const void* alpha, const void* const Aarray[],
                                   cudaDataType Atype, int lda, const void* const Barray[],
                                   cudaDataType Btype, int ldb, const void* beta, void* const Carray[],
                                   cudaDataType Ctype, int ldc, int batchCount,
                                   cublasComputeType_t computeType, cublasGemmAlgo_t algo) {
  return gemm(__func__, handle, transa, transb, m, n, k, alpha, beta,
              {{{Aarray, Atype, lda}, {Barray, Btype, ldb}, {Carray, Ctype, ldc}}},
              {compute_type_of(computeType), batchCount, true, algo});
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t transa,
                                          cublasOperation_t transb, int m, int n, int k, const void* alpha,
                                          const void* A, cudaDataType Atype, int lda, long long strideA,
                                          const void* B, cudaDataType Btype, int ldb, long long strideB,
                                          const void* beta, void* C, cudaDataType Ctype, int ldc,
                                          long long strideC, int batchCount, cublasComputeType_t computeType,
                                          cublasGemmAlgo_t algo) {
  return gemm(__func__, handle, transa, transb, m, n, k, alpha, beta,
              {{{A, Atype, lda, strideA}, {B, Btype, ldb, strideB}, {C, Ctype, ldc, strideC}}},
              {compute_type_of(computeType), batchCount, false, algo});
}

// NOLINTBEGIN(bugprone-macro-parentheses): Real is a type.
#define GROUPED_GEMM(name, Real, type, compute)                                                              \
  cublasStatus_t name(cublasHandle_t handle, const cublasOperation_t transa_array[],                         \
                      const cublasOperation_t transb_array[], const int m_array[], const int n_array[],      \
                      const int k_array[], const Real alpha_array[], const Real* const Aarray[],             \
                      const int lda_array[], const Real* const Barray[], const int ldb_array[],              \
                      const Real beta_array[], Real* const Carray[], const int ldc_array[], int group_count, \
                      const int group_size[]) {                                                              \
    const auto untyped = [](const Real* const* pointers) {                                                   \
      return reinterpret_cast<const void* const*>(pointers);                                                 \
    };                                                                                                       \
    return grouped_gemm(__func__, handle, transa_array, transb_array, m_array, n_array, k_array,             \
                        alpha_array, beta_array,                                                             \
                        {{{untyped(Aarray), type, lda_array},                                                \
                          {untyped(Barray), type, ldb_array},                                                \
                          {untyped(Carray), type, ldc_array}}},                                              \
                        group_count, group_size, compute);                                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

GROUPED_GEMM(cublasSgemmGroupedBatched, float, CUDA_R_32F, CUBLAS_COMPUTE_32F)
GROUPED_GEMM(cublasDgemmGroupedBatched, double, CUDA_R_64F, CUBLAS_COMPUTE_64F)

cublasStatus_t cublasGemmGroupedBatchedEx(cublasHandle_t handle, const cublasOperation_t transa_array[],
                                          const cublasOperation_t transb_array[], const int m_array[],
                                          const int n_array[], const int k_array[], const void* alpha_array,
                                          const void* const Aarray[], cudaDataType_t Atype,
                                          const int lda_array[], const void* const Barray[],
                                          cudaDataType_t Btype, const int ldb_array[], const void* beta_array,
                                          void* const Carray[], cudaDataType_t Ctype, const int ldc_array[],
                                          int group_count, const int group_size[],
                                          cublasComputeType_t computeType) {
  return grouped_gemm(__func__, handle, transa_array, transb_array, m_array, n_array, k_array, alpha_array,
                      beta_array,
                      {{{Aarray, Atype, lda_array}, {Barray, Btype, ldb_array}, {Carray, Ctype, ldc_array}}},
                      group_count, group_size, computeType);
}
