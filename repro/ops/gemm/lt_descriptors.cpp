#include "ops/gemm/lt_descriptors.h"

#include "worker/memory/region.h"

namespace gpurepro::inline gemm {
namespace {

// CUBLASLT_MATMUL_PREF_MATH_MODE_MASK, which is how cuBLAS 10 is kept off the tensor cores.
constexpr auto math_mode_mask_of_cublas_10 = static_cast<cublasLtMatmulPreferenceAttributes_t>(2);

// Groups came with 13.2, whose header the build need not have. The averages are of k, and of D's rows and
// columns.
using GroupedLayoutCreate = cublasStatus_t(cublasLtMatrixLayout_t*, cudaDataType, int, const void*,
                                           const void*, const void*);
constexpr int first_grouped_average = 13;

// In the order of Gemm::Epilogue. The scenario's A is the library's B.
constexpr std::array lt_epilogues{
    CUBLASLT_EPILOGUE_DEFAULT,  CUBLASLT_EPILOGUE_RELU,        CUBLASLT_EPILOGUE_GELU,
    CUBLASLT_EPILOGUE_RELU_AUX, CUBLASLT_EPILOGUE_GELU_AUX,    CUBLASLT_EPILOGUE_DRELU,
    CUBLASLT_EPILOGUE_DGELU,    CUBLASLT_EPILOGUE_DRELU_BGRAD, CUBLASLT_EPILOGUE_DGELU_BGRAD,
    CUBLASLT_EPILOGUE_BGRADB,   CUBLASLT_EPILOGUE_BGRADA};

int32_t lt_scale_mode(Gemm::Scaling scaling) {
  switch (scaling) {
    case Gemm::Scaling::row: return CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F;
    case Gemm::Scaling::block128: return CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F;
    case Gemm::Scaling::block128x128: return CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F;
    case Gemm::Scaling::block32: return CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0;
    case Gemm::Scaling::block16: return CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3;
    default: return CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F;
  }
}

}  // namespace

LtDescriptors::LtDescriptors(const Op& op, const Handles& handles)
    : op_(op),
      handles_(handles),
      gemm_(as_batch(op.problem)),
      alpha_(gemm_.alpha, scalar_type(op)),
      beta_(gemm_.beta, scalar_type(op)) {
  const ColumnMajorGemm sizes = column_major(gemm_, op.dtype);
  matrices_ = {sizes.first, sizes.second, sizes.addend, sizes.result};
  if (!gemm_.row_major) return;
  std::swap(matrices_[0], matrices_[1]);
  for (ColumnMajorGemm::Matrix& matrix : matrices_) std::swap(matrix.rows, matrix.columns);
}

MaybeFailure LtDescriptors::build() {
  RETURN_IF_FAILED(describe_product());
  RETURN_IF_FAILED(describe_epilogue());
  RETURN_IF_FAILED(describe_scales());
  RETURN_IF_FAILED(point_at(placeholder_addresses(op_)));
  if (op_.problem.is<GroupedGemm>()) return describe_groups();
  for (size_t place = 0; place < layouts_.size(); ++place) RETURN_IF_FAILED(describe_matrix(place));
  return {};
}

MaybeFailure LtDescriptors::set(cublasLtMatmulDescAttributes_t attribute, const auto& value) const {
  return CUBLAS_LT_CALL(cublasLtMatmulDescSetAttribute, product_.get(), attribute, &value, sizeof value);
}

MaybeFailure LtDescriptors::describe_product() {
  const cudaDataType scale = cublas_data_type(scalar_type(op_));
  const auto create = [&](cublasLtMatmulDesc_t* made) {
    using InCublas10 = cublasStatus_t(cublasLtMatmulDesc_t*, cudaDataType);
    if (cublas_version().major < 11)
      return cublas_lt_library().call<InCublas10>("cublasLtMatmulDescCreate", made, scale);
    return CUBLAS_LT_CALL(cublasLtMatmulDescCreate, made, cublas_compute_type(op_), scale);
  };
  RETURN_IF_FAILED(product_.create(create, LIBRARY_FIND(cublas_lt_library(), cublasLtMatmulDescDestroy)));
  RETURN_IF_FAILED(set(CUBLASLT_MATMUL_DESC_TRANSA, matrices_[0].operation));
  RETURN_IF_FAILED(set(CUBLASLT_MATMUL_DESC_TRANSB, matrices_[1].operation));
  RETURN_IF_FAILED(set_count_target(product_.get()));
  return gemm_.fast_accumulation ? set(CUBLASLT_MATMUL_DESC_FAST_ACCUM, int8_t{1}) : MaybeFailure();
}

MaybeFailure LtDescriptors::describe_epilogue() {
  const bool is_plain = gemm_.epilogue == Gemm::Epilogue::none;
  if (is_plain && !gemm_.bias) return {};
  const uint32_t activation = is_plain ? 0U : uint32_t{lt_epilogues.at(static_cast<size_t>(gemm_.epilogue))};
  RETURN_IF_FAILED(
      set(CUBLASLT_MATMUL_DESC_EPILOGUE, activation | (gemm_.bias ? uint32_t{CUBLASLT_EPILOGUE_BIAS} : 0U)));
  const EpilogueParts parts = epilogue_of(gemm_);
  const GemmTypes types = types_of(gemm_, op_.dtype);
  if (gemm_.bias || parts.bias_gradient) {
    pointers_.emplace_back(CUBLASLT_MATMUL_DESC_BIAS_POINTER, gemm_.bias ? "bias" : "dbias");
    if (is_narrow_float(types.a))
      RETURN_IF_FAILED(set(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, cublas_data_type(types.bias)));
    if (parts.bias_gradient && gemm_.batch > 1)
      RETURN_IF_FAILED(set(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, parts.bias_length));
  }
  if (!parts.writes_aux && !parts.reads_aux) return {};
  pointers_.emplace_back(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, "aux");
  if (parts.gelu && types.c != types.out)
    RETURN_IF_FAILED(set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, cublas_data_type(types.c)));
  if (gemm_.batch > 1)
    RETURN_IF_FAILED(set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, product({gemm_.m, parts.ld_aux})));
  return set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, parts.ld_aux);
}

MaybeFailure LtDescriptors::describe_scales() {
  std::array factors{std::pair("b scale", scaling_of_b(gemm_)), std::pair("a scale", scaling_of_a(gemm_))};
  if (gemm_.row_major) std::swap(factors[0], factors[1]);
  if (factors[0].second != Gemm::Scaling::none)
    pointers_.emplace_back(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, factors[0].first);
  if (factors[1].second != Gemm::Scaling::none)
    pointers_.emplace_back(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, factors[1].first);
  if (gemm_.c_scale) pointers_.emplace_back(CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, "c scale");
  if (gemm_.d_scale) pointers_.emplace_back(CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, "d scale");
  if (factors[0].second <= Gemm::Scaling::tensor) return {};
  RETURN_IF_FAILED(set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, lt_scale_mode(factors[0].second)));
  RETURN_IF_FAILED(set(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, lt_scale_mode(factors[1].second)));
  if (!has_output_scales(gemm_, op_.dtype)) return {};
  pointers_.emplace_back(CUBLASLT_MATMUL_DESC_D_OUT_SCALE_POINTER, "d block scale");
  return set(CUBLASLT_MATMUL_DESC_D_OUT_SCALE_MODE, lt_scale_mode(factors[0].second));
}

MaybeFailure LtDescriptors::point_at(const GemmAddresses& at) const {
  for (const auto& [attribute, name] : pointers_) RETURN_IF_FAILED(set(attribute, at.of(name)));
  return {};
}

MaybeFailure LtDescriptors::describe_matrix(size_t place) {
  if (place == 2 && !gemm_.out_of_place) return {};
  const ColumnMajorGemm::Matrix& matrix = matrices_.at(place);
  Owned<cublasLtMatrixLayout_t>& layout = layouts_.at(place);
  RETURN_IF_FAILED(CREATE_OWNED(layout, cublas_lt_library(), cublasLtMatrixLayoutCreate,
                                cublasLtMatrixLayoutDestroy, matrix.type, static_cast<uint64_t>(matrix.rows),
                                static_cast<uint64_t>(matrix.columns), int64_t{matrix.leading}));
  const auto give = [&](cublasLtMatrixLayoutAttribute_t attribute, auto value) {
    return CUBLAS_LT_CALL(cublasLtMatrixLayoutSetAttribute, layout.get(), attribute, &value, sizeof value);
  };
  if (gemm_.row_major) RETURN_IF_FAILED(give(CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_ROW));
  if (gemm_.batch == 1) return {};
  RETURN_IF_FAILED(give(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<int32_t>(gemm_.batch)));
  return give(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t{matrix.batch_stride});
}

// The library reads each matrix's rows, columns and leading dimensions from arrays on the GPU.
MaybeFailure LtDescriptors::describe_groups() {
  const std::vector<ColumnMajorGemm> groups = column_major_groups(op_);
  const size_t room = (groups.size() + 3) / 4 * 4;  // so that each array starts on 16 bytes
  std::vector<int32_t> sizes(9 * room);
  for (size_t group = 0; group < groups.size(); ++group) {
    size_t array = 0;
    for (const auto& matrix : {groups[group].first, groups[group].second, groups[group].result}) {
      for (const int size : {matrix.rows, matrix.columns, matrix.leading})
        sizes[(array++ * room) + group] = size;
    }
  }
  if (handles_.cublas() != nullptr) {
    auto copy = DeviceBuffer::copy_of(sizes.data(), static_cast<int64_t>(std::span(sizes).size_bytes()));
    if (!copy) return copy.failure();
    group_sizes_ = std::move(*copy);
  }
  CUdeviceptr next = handles_.cublas() != nullptr ? group_sizes_.address() : alignment_bytes;
  const size_t step = room * sizeof(int32_t);
  for (const size_t place : {0, 1, 3}) {
    const auto create = [&](cublasLtMatrixLayout_t* made) {
      return cublas_lt_library().call<GroupedLayoutCreate>(
          "cublasLtGroupedMatrixLayoutCreate", made, matrices_.at(place).type,
          static_cast<int>(groups.size()), as_pointer(next), as_pointer(next + step),
          as_pointer(next + (2 * step)));
    };
    RETURN_IF_FAILED(
        layouts_.at(place).create(create, LIBRARY_FIND(cublas_lt_library(), cublasLtMatrixLayoutDestroy)));
    next += 3 * step;
  }
  return {};
}

MaybeFailure LtDescriptors::prefer(Owned<cublasLtMatmulPreference_t>& preference,
                                   uint64_t workspace_bytes) const {
  RETURN_IF_FAILED(CREATE_OWNED(preference, cublas_lt_library(), cublasLtMatmulPreferenceCreate,
                                cublasLtMatmulPreferenceDestroy));
  const auto give = [&](int attribute, auto value) {
    return CUBLAS_LT_CALL(cublasLtMatmulPreferenceSetAttribute, preference.get(),
                          static_cast<cublasLtMatmulPreferenceAttributes_t>(attribute), &value, sizeof value);
  };
  RETURN_IF_FAILED(give(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes));
  const GemmTypes types = types_of(gemm_, op_.dtype);
  int attribute = CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES;
  for (const DataType type : {types.a, types.b, types.c, types.out}) {
    const int64_t alignment = alignment_at(op_.misalign * bytes_per_element(type), alignment_bytes);
    RETURN_IF_FAILED(give(attribute++, static_cast<uint32_t>(alignment)));
  }
  if (cublas_version().major < 11)
    RETURN_IF_FAILED(give(math_mode_mask_of_cublas_10, cublas_math_mode(op_.dtype, op_.math())));
  if (!op_.problem.is<GroupedGemm>()) return {};
  attribute = first_grouped_average;
  for (const auto size : {&ColumnMajorGemm::k, &ColumnMajorGemm::m, &ColumnMajorGemm::n}) {
    int64_t total = 0;
    for (const ColumnMajorGemm& group : column_major_groups(op_)) total += group.*size;
    RETURN_IF_FAILED(give(attribute++, (total + gemm_.batch - 1) / gemm_.batch));
  }
  return {};
}

Fallible<cublasLtMatmulAlgo_t> LtDescriptors::blank_algorithm(int id) const {
  cublasLtMatmulAlgo_t algorithm{};
  RETURN_IF_FAILED(CUBLAS_LT_CALL(cublasLtMatmulAlgoInit, handles_.cublas_lt(), cublas_compute_type(op_),
                                  cublas_data_type(scalar_type(op_)), matrices_[0].type, matrices_[1].type,
                                  matrices_[2].type, matrices_[3].type, id, &algorithm));
  return algorithm;
}

MaybeFailure LtDescriptors::ask_heuristic(cublasLtMatmulPreference_t preference,
                                          std::vector<cublasLtMatmulHeuristicResult_t>& results) const {
  const auto room = static_cast<int>(results.size());
  int count = 0;
  RETURN_IF_FAILED(CUBLAS_LT_CALL(cublasLtMatmulAlgoGetHeuristic, handles_.cublas_lt(), product_.get(),
                                  layout(0), layout(1), layout(2), layout(3), preference, room,
                                  results.data(), &count));
  results.resize(std::clamp(count, 0, room));
  return {};
}

Fallible<size_t> LtDescriptors::workspace_of(const cublasLtMatmulAlgo_t& algorithm) const {
  cublasLtMatmulHeuristicResult_t checked{};
  RETURN_IF_FAILED(CUBLAS_LT_CALL(cublasLtMatmulAlgoCheck, handles_.cublas_lt(), product_.get(), layout(0),
                                  layout(1), layout(2), layout(3), &algorithm, &checked));
  return checked.workspaceSize;
}

MaybeFailure LtDescriptors::multiply(const cublasLtMatmulAlgo_t* algorithm, const GemmAddresses& at) const {
  RETURN_IF_FAILED(point_at(at));
  return CUBLAS_LT_CALL(cublasLtMatmul, handles_.cublas_lt(), product_.get(), alpha_.address(),
                        gemm_.row_major ? at.a : at.b, layout(0), gemm_.row_major ? at.b : at.a, layout(1),
                        beta_.address(), at.addend, layout(2), at.result, layout(3), algorithm,
                        at.binding.workspace, at.binding.workspace_bytes, handles_.stream());
}

}  // namespace gpurepro::inline gemm
