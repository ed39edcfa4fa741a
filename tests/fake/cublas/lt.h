// The descriptors of cuBLASLt.
#pragma once

#include <cstring>

#include "fake/cublas/library.h"
#include "fake/model/registry.h"

namespace gpurepro::fake {

struct LtLayout {
  Element type = Element::f32;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t leading = 0;
  int32_t order = CUBLASLT_ORDER_COL;
  int32_t batch = 1;
  int64_t stride = 0;
  const int32_t* group_sizes[3] = {};  // rows, columns and leading dimensions, if `batch` counts groups
};

struct LtOperation {
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
  Element scale_type = Element::f32;
  cublasOperation_t transpose_a = CUBLAS_OP_N;
  cublasOperation_t transpose_b = CUBLAS_OP_N;
  int8_t fast_accumulation = 0;
  Fusion fusion;
  int32_t count_target = 0;
};

struct LtPreference {
  uint64_t workspace_bytes = 0;
  uint32_t reductions = CUBLASLT_REDUCTION_SCHEME_MASK;
  uint32_t alignments[4] = {256, 256, 256, 256};
  int64_t group_averages[3] = {};
};

template <class Object>
Object& lt_object(const void* descriptor) {
  return Registry<Object>::get(descriptor, "INVALID_VALUE");
}

// An attribute's buffer must have exactly its size.
template <class Value>
void assign(Value& field, const void* buffer, size_t bytes) {
  REQUIRE(INVALID_VALUE, buffer != nullptr && bytes == sizeof(Value));
  std::memcpy(static_cast<void*>(&field), buffer, sizeof(Value));
}

}  // namespace gpurepro::fake
