#include "ops/gemm/lt.h"

#include "ops/gemm/arguments.h"
#include "ops/gemm/lt_algorithm.h"
#include "ops/gemm/reference.h"
#include "text/quantities.h"
#include "text/words.h"
#include "worker/calls/scalars.h"
#include "worker/memory/region.h"

namespace gpurepro::inline gemm {
namespace {

// The heuristic returns only its best few, so it is asked under each of these caps in turn.
struct WorkspaceCap {
  const char* heuristic;
  uint64_t bytes;
};
constexpr std::array<WorkspaceCap, 3> workspace_caps{
    {{"ample_workspace", 256 * MiB}, {"small_workspace", MiB}, {"no_workspace", 0}}};
constexpr int results_per_cap = 16;

// CUBLASLT_MATMUL_PREF_MATH_MODE_MASK, which is how cuBLAS 10 is kept off the tensor cores.
constexpr auto math_mode_mask_of_cublas_10 = static_cast<cublasLtMatmulPreferenceAttributes_t>(2);

class LtGemm : public LibraryCall {
 public:
  LtGemm(const Op& op, const Handles& handles)
      : op_(op), gemm_(op.problem.as<Gemm>()), sizes_(column_major(gemm_)), handles_(handles) {}

  MaybeFailure describe() override {
    const auto type = cublas_data_type(op_.dtype);
    if (!type) return type.failure();
    if (gemm_.bias && cublas_version() < Version{10, 2})
      return failure_here(Outcome::skipped, "a bias needs cuBLAS 10.2");
    if (gemm_.bias && op_.dtype == DataType::f16 && cublas_version().major < 11)
      return failure_here(Outcome::skipped, "an f16 bias needs cuBLAS 11");
    RETURN_IF_FAILED(describe_product());
    RETURN_IF_FAILED(describe_matrix(first_, sizes_.first, *type));
    RETURN_IF_FAILED(describe_matrix(second_, sizes_.second, *type));
    return describe_matrix(result_, sizes_.result, *type);
  }

  std::string needs_gpu_for() const override {
    return "which algorithms accept it, their workspaces and their results";
  }

  // Before 13, cuBLASLt follows a null handle, so only its descriptors can be witnessed.
  void call_without_handle() override {
    if (cublas_version().major >= 13) multiply(nullptr, placeholder_binding(4));
  }

  Fallible<std::vector<Algorithm>> algorithms() override {
    RETURN_IF_FAILED(ask_heuristics());
    std::vector<Algorithm> all;
    all.reserve(offers_.size());
    for (const Offer& offer : offers_) all.push_back(offer.algorithm);
    return all;
  }

  Fallible<std::unique_ptr<Plan>> plan(const std::string& name) override {
    const auto parsed = parse_lt_name(name);
    if (!parsed) return unknown_algorithm(name, "cuBLASLt's, named like algo21{tile=15,stages=12}");
    // The heuristic's own is preferred, since it may hold settings that no attribute shows.
    ask_heuristics();
    const Offer* offered = find_offer(lt_name(*parsed));
    // A captured call names only the number, and most algorithms cannot run without a tile.
    if (offered == nullptr && parsed->settings.empty()) offered = best_offer_of(*parsed);
    const Fallible<Offer> offer = offered != nullptr ? *offered : build(*parsed);
    if (!offer) {
      Failure refusal = offer.failure();
      if (contains(refusal.status, "INVALID_VALUE")) refusal.outcome = Outcome::declined;
      return refusal;
    }
    return {std::make_unique<DirectPlan>(
        offer->algorithm,
        [this, chosen = offer->chosen](const Binding& binding) { return multiply(&chosen, binding); })};
  }

  Fallible<Reference> reference(Values values, uint64_t seed) override {
    return gemm_reference(gemm_, op_.dtype, values, seed);
  }

 private:
  struct Offer {
    Algorithm algorithm;
    cublasLtMatmulAlgo_t chosen;
  };

  MaybeFailure set_product(cublasLtMatmulDescAttributes_t attribute, const auto& value) const {
    return CUBLAS_LT_CALL(cublasLtMatmulDescSetAttribute, product_.get(), attribute, &value, sizeof value);
  }

  MaybeFailure describe_product() {
    const cudaDataType scale = cublas_scale_type(op_.dtype);
    const auto create = [&](cublasLtMatmulDesc_t* made) {
      using InCublas10 = cublasStatus_t(cublasLtMatmulDesc_t*, cudaDataType);
      if (cublas_version().major < 11)
        return cublas_lt_library().call<InCublas10>("cublasLtMatmulDescCreate", made, scale);
      return CUBLAS_LT_CALL(cublasLtMatmulDescCreate, made, cublas_compute_type(op_.dtype, op_.math()),
                            scale);
    };
    RETURN_IF_FAILED(product_.create(create, LIBRARY_FIND(cublas_lt_library(), cublasLtMatmulDescDestroy)));
    RETURN_IF_FAILED(set_product(CUBLASLT_MATMUL_DESC_TRANSA, sizes_.first.operation));
    RETURN_IF_FAILED(set_product(CUBLASLT_MATMUL_DESC_TRANSB, sizes_.second.operation));
    RETURN_IF_FAILED(set_count_target(product_.get()));
    if (!gemm_.bias) return {};
    RETURN_IF_FAILED(set_product(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS));
    // The heuristic looks at the bias's address before there is one. This stands in until a launch.
    return set_product(CUBLASLT_MATMUL_DESC_BIAS_POINTER, uintptr_t{alignment_bytes});
  }

  MaybeFailure describe_matrix(Owned<cublasLtMatrixLayout_t>& layout, const ColumnMajorGemm::Matrix& matrix,
                               cudaDataType type) const {
    RETURN_IF_FAILED(CREATE_OWNED(layout, cublas_lt_library(), cublasLtMatrixLayoutCreate,
                                  cublasLtMatrixLayoutDestroy, type, static_cast<uint64_t>(matrix.rows),
                                  static_cast<uint64_t>(matrix.columns), int64_t{matrix.leading}));
    if (sizes_.batch == 1) return {};
    const auto set = [&](cublasLtMatrixLayoutAttribute_t attribute, auto value) {
      return CUBLAS_LT_CALL(cublasLtMatrixLayoutSetAttribute, layout.get(), attribute, &value, sizeof value);
    };
    RETURN_IF_FAILED(set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, int32_t{sizes_.batch}));
    return set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t{matrix.batch_stride});
  }

  uint32_t alignment() const {
    return static_cast<uint32_t>(alignment_at(op_.misalign * bytes_per_element(op_.dtype), alignment_bytes));
  }

  Fallible<std::vector<cublasLtMatmulHeuristicResult_t>> best_within(uint64_t workspace_bytes) const {
    Owned<cublasLtMatmulPreference_t> preference;
    RETURN_IF_FAILED(CREATE_OWNED(preference, cublas_lt_library(), cublasLtMatmulPreferenceCreate,
                                  cublasLtMatmulPreferenceDestroy));
    const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
      return CUBLAS_LT_CALL(cublasLtMatmulPreferenceSetAttribute, preference.get(), attribute, &value,
                            sizeof value);
    };
    RETURN_IF_FAILED(prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes));
    for (const auto matrix :
         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES})
      RETURN_IF_FAILED(prefer(matrix, alignment()));
    if (cublas_version().major < 11)
      RETURN_IF_FAILED(prefer(math_mode_mask_of_cublas_10, cublas_math_mode(op_.dtype, op_.math())));

    std::vector<cublasLtMatmulHeuristicResult_t> results(results_per_cap);
    int count = 0;
    RETURN_IF_FAILED(CUBLAS_LT_CALL(cublasLtMatmulAlgoGetHeuristic, handles_.cublas_lt(), product_.get(),
                                    first_.get(), second_.get(), result_.get(), result_.get(),
                                    preference.get(), results_per_cap, results.data(), &count));
    results.resize(std::clamp(count, 0, results_per_cap));
    std::erase_if(results, [](const auto& result) { return result.state != CUBLAS_STATUS_SUCCESS; });
    return results;
  }

  MaybeFailure ask_heuristics() {
    if (!offers_.empty()) return {};
    MaybeFailure first_failure;
    for (const auto& [heuristic, bytes] : workspace_caps) {
      const auto results = best_within(bytes);
      if (!results) {
        if (!first_failure) first_failure = results.failure();
        continue;
      }
      for (const auto& result : *results) RETURN_IF_FAILED(add_offer(result, heuristic));
    }
    if (!offers_.empty()) return {};
    return first_failure.value_or(
        failure_here(Outcome::declined, "cuBLASLt's heuristic offers no algorithm"));
  }

  MaybeFailure add_offer(const cublasLtMatmulHeuristicResult_t& result, const char* heuristic) {
    auto offer = offer_of(result.algo, result.workspaceSize);
    if (!offer) return offer.failure();
    Offer* known = find_offer(offer->algorithm.name);
    if (known == nullptr) {
      known = &offers_.emplace_back(*offer);
    } else if (offer->algorithm.workspace_bytes < known->algorithm.workspace_bytes) {
      // A name stands for one algorithm: the form of it that needs least.
      known->chosen = offer->chosen;
      known->algorithm.workspace_bytes = offer->algorithm.workspace_bytes;
    }
    auto& heuristics = known->algorithm.heuristics;
    if (heuristics.empty() || heuristics.back() != heuristic) heuristics.emplace_back(heuristic);
    return {};
  }

  Offer* find_offer(const std::string& name) {
    const auto found =
        std::ranges::find_if(offers_, [&](const Offer& offer) { return offer.algorithm.name == name; });
    return found != offers_.end() ? &*found : nullptr;
  }

  const Offer* best_offer_of(const TunedName& bare) const {
    const std::string start = lt_name(bare) + "{";
    const auto found = std::ranges::find_if(
        offers_, [&](const Offer& offer) { return offer.algorithm.name.starts_with(start); });
    return found != offers_.end() ? &*found : nullptr;
  }

  Fallible<Offer> offer_of(const cublasLtMatmulAlgo_t& chosen, size_t workspace_bytes) const {
    auto algorithm = describe_lt_algorithm(chosen, op_.dtype, op_.math());
    if (!algorithm) return algorithm.failure();
    algorithm->workspace_bytes = as_byte_count(workspace_bytes);
    return Offer{std::move(*algorithm), chosen};
  }

  Fallible<Offer> build(const TunedName& name) const {
    const auto chosen = build_lt_algorithm(handles_.cublas_lt(), name, op_.dtype, op_.math());
    if (!chosen) return chosen.failure();
    cublasLtMatmulHeuristicResult_t checked{};
    RETURN_IF_FAILED(CUBLAS_LT_CALL(cublasLtMatmulAlgoCheck, handles_.cublas_lt(), product_.get(),
                                    first_.get(), second_.get(), result_.get(), result_.get(), &*chosen,
                                    &checked));
    return offer_of(*chosen, checked.workspaceSize);
  }

  MaybeFailure multiply(const cublasLtMatmulAlgo_t* chosen, const Binding& binding) const {
    const std::vector<void*>& at = binding.operands;
    if (gemm_.bias) RETURN_IF_FAILED(set_product(CUBLASLT_MATMUL_DESC_BIAS_POINTER, at[3]));
    return CUBLAS_LT_CALL(cublasLtMatmul, handles_.cublas_lt(), product_.get(), one(op_.dtype), at[1],
                          first_.get(), at[0], second_.get(), zero(op_.dtype), at[2], result_.get(), at[2],
                          result_.get(), chosen, binding.workspace, binding.workspace_bytes,
                          handles_.stream());
  }

  Op op_;
  Gemm gemm_;
  ColumnMajorGemm sizes_;
  const Handles& handles_;
  Owned<cublasLtMatmulDesc_t> product_;
  Owned<cublasLtMatrixLayout_t> first_;
  Owned<cublasLtMatrixLayout_t> second_;
  Owned<cublasLtMatrixLayout_t> result_;
  std::vector<Offer> offers_;
};

}  // namespace

std::unique_ptr<LibraryCall> make_lt_gemm(const Op& op, const Handles& handles) {
  return std::make_unique<LtGemm>(op, handles);
}

}  // namespace gpurepro::inline gemm
