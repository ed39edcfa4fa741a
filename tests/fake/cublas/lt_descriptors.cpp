// Creates and fills cuBLASLt's descriptors.
#include "fake/cublas/lt.h"

using namespace gpurepro::fake;

namespace {

template <class Handle>
void hand_out(Handle* handle, auto object) {
  REQUIRE(INVALID_VALUE, handle != nullptr);
  *handle = reinterpret_cast<Handle>(Registry<decltype(object)>::add(object));
}

template <class Object>
cublasStatus_t destroy_lt_object(const char* function, const void* descriptor) {
  return cublas_call(function, [&] { Registry<Object>::remove(descriptor, "INVALID_VALUE"); });
}

}  // namespace

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* matLayout, cudaDataType type, uint64_t rows,
                                          uint64_t cols, int64_t ld) {
  return cublas_call(__func__, [&] {
    hand_out(matLayout,
             LtLayout{element_of(type), static_cast<int64_t>(rows), static_cast<int64_t>(cols), ld});
  });
}

// The header has it from 13.2 on.
extern "C" cublasStatus_t cublasLtGroupedMatrixLayoutCreate(cublasLtMatrixLayout_t* matLayout,
                                                            cudaDataType type, int groupCount,
                                                            const void* rows_array, const void* cols_array,
                                                            const void* ld_array) {
  return cublas_call(__func__, [&] {
    REQUIRE(INVALID_VALUE,
            groupCount > 0 && rows_array != nullptr && cols_array != nullptr && ld_array != nullptr);
    hand_out(matLayout, LtLayout{.type = element_of(type),
                                 .batch = groupCount,
                                 .group_sizes = {static_cast<const int32_t*>(rows_array),
                                                 static_cast<const int32_t*>(cols_array),
                                                 static_cast<const int32_t*>(ld_array)}});
  });
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t matLayout) {
  return destroy_lt_object<LtLayout>(__func__, matLayout);
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t matLayout,
                                                cublasLtMatrixLayoutAttribute_t attr, const void* buf,
                                                size_t sizeInBytes) {
  return cublas_call(__func__, [&] {
    auto& layout = lt_object<LtLayout>(matLayout);
    switch (attr) {
      case CUBLASLT_MATRIX_LAYOUT_ORDER: assign(layout.order, buf, sizeInBytes); break;
      case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT: assign(layout.batch, buf, sizeInBytes); break;
      case CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET: assign(layout.stride, buf, sizeInBytes); break;
      default: throw Refusal{"INVALID_VALUE", "no such attribute"};
    }
  });
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* matmulDesc, cublasComputeType_t computeType,
                                        cudaDataType_t scaleType) {
  return cublas_call(__func__, [&] {
    // Version 10 has other arguments and other attribute numbers.
    REQUIRE(INVALID_VALUE, cublas_version().major >= 11);
    hand_out(matmulDesc, LtOperation{computeType, element_of(scaleType)});
  });
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t matmulDesc) {
  return destroy_lt_object<LtOperation>(__func__, matmulDesc);
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t matmulDesc,
                                              cublasLtMatmulDescAttributes_t attr, const void* buf,
                                              size_t sizeInBytes) {
  return cublas_call(__func__, [&] {
    auto& operation = lt_object<LtOperation>(matmulDesc);
    Fusion& fusion = operation.fusion;
    switch (attr) {
      case CUBLASLT_MATMUL_DESC_TRANSA: assign(operation.transpose_a, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_TRANSB: assign(operation.transpose_b, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET: assign(operation.count_target, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_FAST_ACCUM: assign(operation.fast_accumulation, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_EPILOGUE: assign(fusion.epilogue, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_BIAS_POINTER: assign(fusion.bias, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE: assign(fusion.bias_type, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE: assign(fusion.bias_stride, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER: assign(fusion.aux, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE: assign(fusion.aux_type, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD: assign(fusion.aux_leading, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE: assign(fusion.aux_stride, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_A_SCALE_POINTER: assign(fusion.a.data, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_B_SCALE_POINTER: assign(fusion.b.data, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_C_SCALE_POINTER: assign(fusion.c.data, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_D_SCALE_POINTER: assign(fusion.d.data, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_D_OUT_SCALE_POINTER: assign(fusion.d_out.data, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_A_SCALE_MODE: assign(fusion.a.mode, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_B_SCALE_MODE: assign(fusion.b.mode, buf, sizeInBytes); break;
      case CUBLASLT_MATMUL_DESC_D_OUT_SCALE_MODE: assign(fusion.d_out.mode, buf, sizeInBytes); break;
      default: throw Refusal{"INVALID_VALUE", "no such attribute"};
    }
  });
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* pref) {
  return cublas_call(__func__, [&] { hand_out(pref, LtPreference{}); });
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t pref) {
  return destroy_lt_object<LtPreference>(__func__, pref);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t pref,
                                                    cublasLtMatmulPreferenceAttributes_t attr,
                                                    const void* buf, size_t sizeInBytes) {
  return cublas_call(__func__, [&] {
    auto& preference = lt_object<LtPreference>(pref);
    if (attr == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES) {
      assign(preference.workspace_bytes, buf, sizeInBytes);
    } else if (attr == CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK) {
      assign(preference.reductions, buf, sizeInBytes);
    } else if (const int average = static_cast<int>(attr) - 13; average >= 0 && average < 3) {
      assign(preference.group_averages[average], buf, sizeInBytes);
    } else {
      REQUIRE(INVALID_VALUE, attr >= CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES &&
                                 attr <= CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES);
      assign(preference.alignments[attr - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES], buf, sizeInBytes);
    }
  });
}
