#include "fake/cublas/library.h"

#include <array>
#include <stdexcept>

#include "fake/model/refusal.h"

namespace gpurepro::fake {
namespace {

#define STATUS(name) \
  std::pair<cublasStatus_t, const char*> { CUBLAS_STATUS_##name, "CUBLAS_STATUS_" #name }
constexpr std::array cublas_statuses = {
    STATUS(SUCCESS),          STATUS(NOT_INITIALIZED), STATUS(ALLOC_FAILED),
    STATUS(INVALID_VALUE),    STATUS(ARCH_MISMATCH),   STATUS(MAPPING_ERROR),
    STATUS(EXECUTION_FAILED), STATUS(INTERNAL_ERROR),  STATUS(NOT_SUPPORTED)};
#undef STATUS

}  // namespace

const LibraryVersion& cublas_version() {
  static const LibraryVersion version = parse_version(settings().cublas);
  return version;
}

int cublas_cuda() {
  return settings().library_cuda != 0 ? settings().library_cuda : cublas_version().major * 1000;
}

const char* cublas_status_name(cublasStatus_t status) {
  for (const auto& [number, name] : cublas_statuses) {
    if (number == status) return name;
  }
  return "<unknown>";
}

cublasStatus_t cublas_property(libraryPropertyType type, int* value) {
  if (value == nullptr || type > PATCH_LEVEL) return CUBLAS_STATUS_INVALID_VALUE;
  *value = std::array{cublas_version().major, cublas_version().minor, cublas_version().patch}.at(type);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublas_call(const std::function<void()>& body) {
  try {
    body();
    return CUBLAS_STATUS_SUCCESS;
  } catch (const Refusal& refusal) {
    const std::string wanted =
        "CUBLAS_STATUS_" + (refusal.status.empty() ? "EXECUTION_FAILED" : refusal.status);
    for (const auto& [number, name] : cublas_statuses) {
      if (name == wanted) return number;
    }
    throw std::invalid_argument("the fake cuBLAS has no status " + wanted);
  }
}

cublasStatus_t cublas_call(const char* function, const std::function<void()>& body) {
  return cublas_call([&] {
    strike({function});
    body();
  });
}

Element element_of(cudaDataType type) {
  if (type == CUDA_R_32F) return Element::f32;
  if (type == CUDA_R_64F) return Element::f64;
  if (type == CUDA_R_16F) return Element::f16;
  if (type == CUDA_R_8I) return Element::i8;
  if (type == CUDA_R_32I) return Element::i32;
  if (type == CUDA_R_8F_E4M3) return Element::e4m3;
  if (type == CUDA_R_8F_E5M2) return Element::e5m2;
  if (type == CUDA_R_4F_E2M1) return Element::e2m1;
  REQUIRE(NOT_SUPPORTED, type == CUDA_R_16BF && cublas_version().major >= 11);
  return Element::bf16;
}

Element require_types(cublasComputeType_t compute, Element a, Element b, Element c) {
  if (is_narrow(a)) {
    REQUIRE(NOT_SUPPORTED, compute == CUBLAS_COMPUTE_32F && is_narrow(b) && (a != Element::e5m2 || b != a));
    return Element::f32;
  }
  REQUIRE(NOT_SUPPORTED, a == b);
  switch (compute) {
    case CUBLAS_COMPUTE_32I:
      REQUIRE(NOT_SUPPORTED, a == Element::i8 && (c == a || c == Element::i32));
      return c == a ? Element::f32 : c;
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC: REQUIRE(NOT_SUPPORTED, a == Element::f16 && c == a); return a;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC: REQUIRE(NOT_SUPPORTED, a == Element::f64 && c == a); return a;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
      REQUIRE(NOT_SUPPORTED, a != Element::f64 && c != Element::i8 && (c == a || c == Element::f32));
      break;
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32: REQUIRE(NOT_SUPPORTED, a == Element::f32 && c == a); break;
    default: throw Refusal{"NOT_SUPPORTED", "no such compute type"};
  }
  return Element::f32;
}

bool rounds_to_tf32(cublasComputeType_t compute, Element type) {
  const bool fast = compute == CUBLAS_COMPUTE_32F_FAST_TF32 || compute == CUBLAS_COMPUTE_32F_FAST_16F ||
                    compute == CUBLAS_COMPUTE_32F_FAST_16BF;
  return fast && type == Element::f32 && find_gpu()->compute_capability() >= 80;
}

Array column_major(Element type, int64_t rows, int64_t columns, int64_t leading, cublasOperation_t op) {
  REQUIRE(INVALID_VALUE, op == CUBLAS_OP_N || op == CUBLAS_OP_T || op == CUBLAS_OP_C);
  REQUIRE(INVALID_VALUE, rows >= 0 && columns >= 0);
  REQUIRE(INVALID_VALUE, leading >= std::max<int64_t>(1, op == CUBLAS_OP_N ? rows : columns));
  return {type, {rows, columns}, op == CUBLAS_OP_N ? Sizes{1, leading} : Sizes{leading, 1}};
}

}  // namespace gpurepro::fake
