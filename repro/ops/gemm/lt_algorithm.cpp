#include "ops/gemm/lt_algorithm.h"

#include <algorithm>
#include <array>
#include <limits>

#include "ops/gemm/arguments.h"

namespace gpurepro::inline gemm {
namespace {

struct LtSetting {
  std::string_view key;
  cublasLtMatmulAlgoConfigAttributes_t attribute;
  size_t bytes;
  int64_t usual;  // left out of names
};

// cuBLAS 10 lacks the last three, and releases before 11.11 the last two.
constexpr std::array<LtSetting, 8> lt_settings{{
    {"tile", CUBLASLT_ALGO_CONFIG_TILE_ID, 4, 0},
    {"splitk", CUBLASLT_ALGO_CONFIG_SPLITK_NUM, 4, 1},
    {"reduction", CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME, 4, 0},
    {"swizzle", CUBLASLT_ALGO_CONFIG_CTA_SWIZZLING, 4, 0},
    {"custom", CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION, 4, 0},
    {"stages", CUBLASLT_ALGO_CONFIG_STAGES_ID, 4, 0},
    {"inner", CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID, 2, 0},
    {"cluster", CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID, 2, 0},
}};

int64_t value_in(const TunedName& name, std::string_view key, int64_t usual) {
  const auto found = std::ranges::find(name.settings, key, &TunedName::Setting::key);
  return found != name.settings.end() ? found->value : usual;
}

// Every host of CUDA is little-endian, so a 16-bit attribute lands in the low bytes.
Fallible<int32_t> configured(const cublasLtMatmulAlgo_t& algorithm,
                             cublasLtMatmulAlgoConfigAttributes_t attribute, size_t bytes) {
  int32_t value = 0;
  size_t written = 0;
  RETURN_IF_FAILED(
      CUBLAS_LT_CALL(cublasLtMatmulAlgoConfigGetAttribute, &algorithm, attribute, &value, bytes, &written));
  return value;
}

// Nothing in cuBLAS 10, which does not say.
std::optional<uint64_t> implementation_flags(const cublasLtMatmulAlgo_t& algorithm) {
  uint64_t flags = 0;
  size_t written = 0;
  if (cublas_version().major < 11 ||
      CUBLAS_LT_CALL(cublasLtMatmulAlgoCapGetAttribute, &algorithm, CUBLASLT_ALGO_CAP_NUMERICAL_IMPL_FLAGS,
                     &flags, sizeof flags, &written))
    return std::nullopt;
  return flags;
}

}  // namespace

Fallible<Algorithm> describe_lt_algorithm(const cublasLtMatmulAlgo_t& algorithm, const Op& op) {
  const auto id = configured(algorithm, CUBLASLT_ALGO_CONFIG_ID, sizeof(int32_t));
  if (!id) return id.failure();
  TunedName name{.number = *id};
  for (const LtSetting& setting : lt_settings) {
    const auto value = configured(algorithm, setting.attribute, setting.bytes);
    if (value && *value != setting.usual) name.settings.push_back({std::string(setting.key), *value});
  }

  Algorithm described{.name = lt_name(name)};
  const std::optional<uint64_t> flags = implementation_flags(algorithm);
  const bool tensor_core = (flags.value_or(0) & CUBLASLT_NUMERICAL_IMPL_FLAGS_TENSOR_OP_MASK) != 0;
  const bool rounds_inputs =
      flags ? tensor_core && op.dtype == DataType::f32 : cublas_may_round_inputs(op.dtype, op.math());
  const int64_t reduction = value_in(name, "reduction", CUBLASLT_REDUCTION_SCHEME_NONE);
  const bool sums_in_16_bits =
      is_half(types_of(as_batch(op.problem), op.dtype).out) &&
      (reduction == CUBLASLT_REDUCTION_SCHEME_INPLACE || reduction == CUBLASLT_REDUCTION_SCHEME_OUTPUT_TYPE);
  if (tensor_core) described.notes.emplace_back("tensor_core");
  if (sums_in_16_bits) described.notes.emplace_back("reduced_precision_reduction");
  if (rounds_inputs || sums_in_16_bits) described.numerical_class = NumericalClass::reduced;
  return described;
}

std::optional<TunedName> parse_lt_name(std::string_view name) {
  const auto given = parse_tuned_name("algo", name);
  constexpr int64_t largest = std::numeric_limits<int32_t>::max();
  if (!given || given->number > largest) return std::nullopt;
  for (const auto& [key, value] : given->settings) {
    const auto* const setting = std::ranges::find(lt_settings, key, &LtSetting::key);
    if (setting == lt_settings.end() || value < -largest || value > (setting->bytes == 2 ? 0xFFFF : largest))
      return std::nullopt;
  }
  TunedName ordered{.number = given->number};
  for (const LtSetting& setting : lt_settings) {
    const int64_t value = value_in(*given, setting.key, setting.usual);
    if (value != setting.usual) ordered.settings.push_back({std::string(setting.key), value});
  }
  return ordered;
}

std::string lt_name(const TunedName& name) { return format_tuned_name("algo", name); }

MaybeFailure configure_lt_algorithm(cublasLtMatmulAlgo_t& algorithm, const TunedName& name) {
  for (const LtSetting& setting : lt_settings) {
    const auto value = static_cast<int32_t>(value_in(name, setting.key, setting.usual));
    const auto failure = CUBLAS_LT_CALL(cublasLtMatmulAlgoConfigSetAttribute, &algorithm, setting.attribute,
                                        &value, setting.bytes);
    if (failure && value != setting.usual) return failure;
  }
  return {};
}

}  // namespace gpurepro::inline gemm
