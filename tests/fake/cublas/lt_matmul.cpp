// cuBLASLt's algorithms, heuristics and product.
#include <algorithm>
#include <array>
#include <bit>

#include "fake/cublas/lt.h"

using namespace gpurepro::fake;

namespace {

// What a cublasLtMatmulAlgo_t holds.
struct LtAlgorithm {
  static constexpr uint64_t initialised = 0xA1607A1607;

  std::array<uint32_t, 10> config{};  // by cublasLtMatmulAlgoConfigAttributes_t
  uint64_t uses_tensor_cores = 0;
  uint64_t mark = initialised;
  uint64_t unused = 0;

  uint32_t id() const { return config[CUBLASLT_ALGO_CONFIG_ID]; }
  uint32_t splits() const { return config[CUBLASLT_ALGO_CONFIG_SPLITK_NUM]; }
  uint32_t reduction() const { return config[CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME]; }
};

struct LtFamily {
  uint32_t id;
  double slowness;
  int64_t alignment;
};
constexpr std::array<LtFamily, 4> lt_families = {{{0, 1.9, 1}, {6, 1.4, 16}, {21, 1.25, 16}, {66, 1.1, 16}}};

// The leading attributes of each configuration that the heuristics know: id, tile, splits, reduction.
constexpr std::array<std::array<uint32_t, 10>, 5> heuristic_configs = {{
    {21, CUBLASLT_MATMUL_TILE_128x128, 4, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE},
    {21, CUBLASLT_MATMUL_TILE_64x64, 2, CUBLASLT_REDUCTION_SCHEME_INPLACE},
    {21, CUBLASLT_MATMUL_TILE_128x128, 1},
    {6, CUBLASLT_MATMUL_TILE_64x64, 1},
    {0, CUBLASLT_MATMUL_TILE_32x32, 1},
}};

LtAlgorithm algorithm_in(const cublasLtMatmulAlgo_t* opaque) {
  REQUIRE(INVALID_VALUE,
          opaque != nullptr && std::bit_cast<LtAlgorithm>(*opaque).mark == LtAlgorithm::initialised);
  return std::bit_cast<LtAlgorithm>(*opaque);
}

const LtFamily& family_of(uint32_t id) {
  const auto* family = std::ranges::find(lt_families, id, &LtFamily::id);
  REQUIRE(NOT_SUPPORTED, family != lt_families.end());
  return *family;
}

LtAlgorithm configured(const std::array<uint32_t, 10>& config, cublasComputeType_t compute, Element type) {
  const bool narrow = element_bytes(type) <= 2 || rounds_to_tf32(compute, type);
  return {config, narrow && config[CUBLASLT_ALGO_CONFIG_ID] != 0 ? 1U : 0U};
}

void require_lt_handle(cublasLtHandle_t handle) {
  REQUIRE(NOT_INITIALIZED,
          handle != nullptr && reinterpret_cast<cublasContext*>(handle)->mark == cublasContext::live_mark);
}

bool is_grouped(cublasLtMatrixLayout_t descriptor) {
  return lt_object<LtLayout>(descriptor).group_sizes[0] != nullptr;
}

Matmul::Operand lt_operand(cublasLtMatrixLayout_t descriptor, cublasOperation_t op, int group) {
  LtLayout layout = lt_object<LtLayout>(descriptor);
  if (is_grouped(descriptor)) {
    for (const int32_t* sizes : layout.group_sizes)
      REQUIRE(INVALID_VALUE, find_gpu()->holds(sizes, 4L * layout.batch));
    layout.rows = layout.group_sizes[0][group];
    layout.columns = layout.group_sizes[1][group];
    layout.leading = layout.group_sizes[2][group];
  }
  REQUIRE(NOT_SUPPORTED, layout.order == CUBLASLT_ORDER_COL || layout.order == CUBLASLT_ORDER_ROW);
  const bool turned = op != CUBLAS_OP_N;
  return {.matrix = column_major(layout.type, turned ? layout.columns : layout.rows,
                                 turned ? layout.rows : layout.columns, layout.leading,
                                 turned == (layout.order == CUBLASLT_ORDER_ROW) ? CUBLAS_OP_N : CUBLAS_OP_T),
          .stride = layout.stride,
          .is_table = is_grouped(descriptor)};
}

// Only a C apart from D may have a leading dimension of 0.
Matmul::Operand lt_addend(cublasLtMatrixLayout_t descriptor, int group) {
  const auto& layout = lt_object<LtLayout>(descriptor);
  if (layout.leading != 0 || is_grouped(descriptor)) return lt_operand(descriptor, CUBLAS_OP_N, group);
  const Sizes strides = layout.order == CUBLASLT_ORDER_ROW ? Sizes{0, 1} : Sizes{1, 0};
  return {.matrix = {layout.type, {layout.rows, layout.columns}, strides}, .stride = layout.stride};
}

Matmul lt_product(cublasLtHandle_t handle, cublasLtMatmulDesc_t descriptor,
                  const std::array<cublasLtMatrixLayout_t, 4>& layouts, int group = 0) {
  require_lt_handle(handle);
  const auto& operation = lt_object<LtOperation>(descriptor);
  Matmul product{lt_operand(layouts[0], operation.transpose_a, group),
                 lt_operand(layouts[1], operation.transpose_b, group), lt_addend(layouts[2], group),
                 lt_operand(layouts[3], CUBLAS_OP_N, group), lt_object<LtLayout>(layouts[3]).batch};
  const Array& a = product.a.matrix;
  const Array& b = product.b.matrix;
  const Array& d = product.d.matrix;
  for (auto* layout : layouts) REQUIRE(INVALID_VALUE, lt_object<LtLayout>(layout).batch == product.batch);
  REQUIRE(INVALID_VALUE,
          a.dims[1] == b.dims[0] && d.dims == Sizes{a.dims[0], b.dims[1]} && product.c.matrix.dims == d.dims);
  REQUIRE(NOT_SUPPORTED, require_types(operation.compute, a.type, b.type, d.type) == operation.scale_type);
  REQUIRE(NOT_SUPPORTED,
          is_narrow(d.type) ? element_bytes(product.c.matrix.type) == 2 : product.c.matrix.type == d.type);
  product.fusion = operation.fusion;
  require_fusion(product);
  if (product.d.is_table) {
    REQUIRE(NOT_SUPPORTED, find_gpu()->compute_capability() >= 90 && element_bytes(a.type) <= 2);
    product.batch = 1;
  }
  return product;
}

struct LtOffer {
  LtAlgorithm algorithm;
  bool supported = false;
  bool ranked_first = false;
  size_t workspace_bytes = 0;

  cublasLtMatmulHeuristicResult_t result() const {
    return {std::bit_cast<cublasLtMatmulAlgo_t>(algorithm), workspace_bytes, CUBLAS_STATUS_SUCCESS, 1};
  }
};

// `alignment` is that of the pointers; the leading dimensions count too.
LtOffer lt_offer(const Matmul& product, const LtAlgorithm& algorithm, int64_t alignment) {
  const Strikes planted = traits(product.call("cublasLtMatmul", std::to_string(algorithm.id())));
  for (const Matmul::Operand* operand : {&product.a, &product.b, &product.d})
    alignment |= std::ranges::max(operand->matrix.strides) * element_bytes(operand->matrix.type);
  const bool split = algorithm.splits() > 1;
  const bool sums_in_bytes =
      algorithm.reduction() == CUBLASLT_REDUCTION_SCHEME_INPLACE && element_bytes(product.d.matrix.type) == 1;
  LtOffer offer{algorithm,
                !sums_in_bytes && alignment % family_of(algorithm.id()).alignment == 0 &&
                    algorithm.config[CUBLASLT_ALGO_CONFIG_TILE_ID] != CUBLASLT_MATMUL_TILE_UNDEFINED &&
                    !planted.amount(Fault::algorithm_gone) &&
                    split == (algorithm.reduction() != CUBLASLT_REDUCTION_SCHEME_NONE),
                planted.amount(Fault::ranked_first).has_value()};
  const int64_t partial_sums = product.batch * product.d.matrix.count() * 4 * algorithm.splits();
  const int64_t bytes = algorithm.reduction() == CUBLASLT_REDUCTION_SCHEME_INPLACE ? 256 : partial_sums;
  if (split)
    offer.workspace_bytes =
        std::llround(static_cast<double>(bytes) * planted.amount(Fault::workspace_grown, 2).value_or(1));
  return offer;
}

std::vector<LtOffer> lt_heuristics(const Matmul& product, cublasComputeType_t compute,
                                   const LtPreference& preference) {
  std::vector<LtOffer> offers;
  for (const auto& config : heuristic_configs) {
    const LtOffer offer = lt_offer(product, configured(config, compute, product.a.matrix.type),
                                   std::ranges::min(preference.alignments));
    const bool allowed = (offer.algorithm.reduction() & ~preference.reductions) == 0;
    if (offer.supported && allowed && offer.workspace_bytes <= preference.workspace_bytes)
      offers.push_back(offer);
  }
  std::ranges::stable_partition(offers, &LtOffer::ranked_first);
  return offers;
}

size_t config_bytes(cublasLtMatmulAlgoConfigAttributes_t attribute) {
  // The last two came with 11.8.
  REQUIRE(INVALID_VALUE, attribute <= (cublas_version().major >= 12 ? CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID
                                                                    : CUBLASLT_ALGO_CONFIG_STAGES_ID));
  return attribute >= CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID ? 2 : 4;
}

// With no room given, it only tells the size.
void give_attribute(uint64_t value, size_t bytes, void* buffer, size_t room, size_t* written) {
  REQUIRE(INVALID_VALUE, room == 0 ? written != nullptr : room == bytes && buffer != nullptr);
  if (written != nullptr) *written = bytes;
  if (room != 0) std::memcpy(buffer, &value, bytes);
}

}  // namespace

cublasStatus_t cublasLtMatmulAlgoInit(cublasLtHandle_t lightHandle, cublasComputeType_t computeType,
                                      cudaDataType_t scaleType, cudaDataType_t Atype, cudaDataType_t Btype,
                                      cudaDataType_t Ctype, cudaDataType_t Dtype, int algoId,
                                      cublasLtMatmulAlgo_t* algo) {
  return cublas_call(__func__, [&] {
    require_lt_handle(lightHandle);
    REQUIRE(INVALID_VALUE, algo != nullptr);
    REQUIRE(NOT_SUPPORTED, (Ctype == Dtype || is_narrow(element_of(Dtype))) &&
                               require_types(computeType, element_of(Atype), element_of(Btype),
                                             element_of(Dtype)) == element_of(scaleType));
    *algo = std::bit_cast<cublasLtMatmulAlgo_t>(
        configured({family_of(algoId).id, 0, 1}, computeType, element_of(Atype)));
  });
}

cublasStatus_t cublasLtMatmulAlgoConfigSetAttribute(cublasLtMatmulAlgo_t* algo,
                                                    cublasLtMatmulAlgoConfigAttributes_t attr,
                                                    const void* buf, size_t sizeInBytes) {
  return cublas_call(__func__, [&] {
    LtAlgorithm algorithm = algorithm_in(algo);
    REQUIRE(INVALID_VALUE,
            attr != CUBLASLT_ALGO_CONFIG_ID && buf != nullptr && sizeInBytes == config_bytes(attr));
    std::memcpy(&algorithm.config.at(attr), buf, sizeInBytes);
    *algo = std::bit_cast<cublasLtMatmulAlgo_t>(algorithm);
  });
}

cublasStatus_t cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t* algo,
                                                    cublasLtMatmulAlgoConfigAttributes_t attr, void* buf,
                                                    size_t sizeInBytes, size_t* sizeWritten) {
  return cublas_call(__func__, [&] {
    const size_t bytes = config_bytes(attr);
    give_attribute(algorithm_in(algo).config.at(attr), bytes, buf, sizeInBytes, sizeWritten);
  });
}

cublasStatus_t cublasLtMatmulAlgoCapGetAttribute(const cublasLtMatmulAlgo_t* algo,
                                                 cublasLtMatmulAlgoCapAttributes_t attr, void* buf,
                                                 size_t sizeInBytes, size_t* sizeWritten) {
  return cublas_call(__func__, [&] {
    REQUIRE(INVALID_VALUE, attr == CUBLASLT_ALGO_CAP_NUMERICAL_IMPL_FLAGS);
    const bool tensor = algorithm_in(algo).uses_tensor_cores != 0;
    give_attribute(tensor ? CUBLASLT_NUMERICAL_IMPL_FLAGS_HMMA : CUBLASLT_NUMERICAL_IMPL_FLAGS_FMA, 8, buf,
                   sizeInBytes, sizeWritten);
  });
}

cublasStatus_t cublasLtMatmulAlgoCheck(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc,
                                       cublasLtMatrixLayout_t Adesc, cublasLtMatrixLayout_t Bdesc,
                                       cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
                                       const cublasLtMatmulAlgo_t* algo,
                                       cublasLtMatmulHeuristicResult_t* result) {
  return cublas_call(__func__, [&] {
    const LtOffer offer = lt_offer(lt_product(lightHandle, operationDesc, {Adesc, Bdesc, Cdesc, Ddesc}),
                                   algorithm_in(algo), 256);
    REQUIRE(INVALID_VALUE, result != nullptr);
    REQUIRE(NOT_SUPPORTED, offer.supported);
    // The result's own `algo` is left as it was.
    *result = {result->algo, offer.workspace_bytes, CUBLAS_STATUS_SUCCESS, 1};
  });
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t lightHandle,
                                              cublasLtMatmulDesc_t operationDesc,
                                              cublasLtMatrixLayout_t Adesc, cublasLtMatrixLayout_t Bdesc,
                                              cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
                                              cublasLtMatmulPreference_t preference, int requestedAlgoCount,
                                              cublasLtMatmulHeuristicResult_t heuristicResultsArray[],
                                              int* returnAlgoCount) {
  return cublas_call(__func__, [&] {
    const Matmul product = lt_product(lightHandle, operationDesc, {Adesc, Bdesc, Cdesc, Ddesc});
    REQUIRE(INVALID_VALUE,
            requestedAlgoCount > 0 && heuristicResultsArray != nullptr && returnAlgoCount != nullptr);
    const auto offers = lt_heuristics(product, lt_object<LtOperation>(operationDesc).compute,
                                      lt_object<LtPreference>(preference));
    *returnAlgoCount = std::min(requestedAlgoCount, static_cast<int>(offers.size()));
    REQUIRE(NOT_SUPPORTED, !offers.empty());
    for (int i = 0; i < *returnAlgoCount; ++i) heuristicResultsArray[i] = offers[i].result();
  });
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc,
                              const void* alpha, const void* A, cublasLtMatrixLayout_t Adesc, const void* B,
                              cublasLtMatrixLayout_t Bdesc, const void* beta, const void* C,
                              cublasLtMatrixLayout_t Cdesc, void* D, cublasLtMatrixLayout_t Ddesc,
                              const cublasLtMatmulAlgo_t* algo, void* workspace, size_t workspaceSizeInBytes,
                              cudaStream_t stream) {
  return cublas_call([&, function = __func__] {
    Matmul product = lt_product(lightHandle, computeDesc, {Adesc, Bdesc, Cdesc, Ddesc});
    const auto& operation = lt_object<LtOperation>(computeDesc);
    const auto address = [](const void* data) { return reinterpret_cast<int64_t>(data); };
    const LtAlgorithm algorithm =
        algo != nullptr ? algorithm_in(algo)
                        : configured(heuristic_configs.back(), operation.compute, product.a.matrix.type);
    const LtOffer offer =
        lt_offer(product, algorithm, product.d.is_table ? 256 : address(A) | address(B) | address(D));
    REQUIRE(NOT_SUPPORTED, offer.supported);
    REQUIRE(INVALID_VALUE, workspaceSizeInBytes >= offer.workspace_bytes && address(workspace) % 256 == 0);
    REQUIRE(INVALID_VALUE, find_gpu()->has_stream(stream));
    std::vector<Matmul> groups;
    for (int group = 0; group < (product.d.is_table ? lt_object<LtLayout>(Ddesc).batch : 1); ++group) {
      Matmul& one =
          groups.emplace_back(lt_product(lightHandle, computeDesc, {Adesc, Bdesc, Cdesc, Ddesc}, group));
      for (const auto& [operand, data] : {std::pair(&one.a, A), {&one.b, B}, {&one.c, C}, {&one.d, D}})
        operand->data = static_cast<const void* const*>(data) + group;
      one.tf32 = algorithm.uses_tensor_cores != 0 && rounds_to_tf32(operation.compute, one.a.matrix.type);
    }
    product = groups.front();
    const std::string number = std::to_string(algorithm.id());
    const double slowness =
        family_of(algorithm.id()).slowness / (1 + (std::log2(std::max(1U, algorithm.splits())) / 8));
    run_groups(
        groups,
        {.call = product.d.is_table ? grouped_call(groups, function, number) : product.call(function, number),
         .stream = stream,
         .workspace = {workspace, static_cast<int64_t>(offer.workspace_bytes)},
         .microseconds = slowness * product.microseconds() * static_cast<double>(groups.size()),
         .deterministic = algorithm.reduction() != CUBLASLT_REDUCTION_SCHEME_INPLACE},
        alpha, beta, operation.scale_type);
  });
}
