#include "ops/gemm/lt.h"

#include "ops/gemm/lt_algorithm.h"
#include "ops/gemm/lt_descriptors.h"
#include "ops/gemm/reference.h"
#include "ops/gemm/support.h"
#include "ops/validation.h"
#include "text/quantities.h"
#include "text/words.h"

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

class LtGemm : public LibraryCall {
 public:
  LtGemm(Op op, const Handles& handles) : op_(std::move(op)), handles_(handles) {}

  MaybeFailure describe() override {
    RETURN_IF_FAILED(find_lack(op_, handles_));
    const MaybeFailure failure = descriptors_.build();
    return failure ? excused_if_unpromised(*failure, op_) : failure;
  }

  std::string needs_gpu_for() const override {
    return "which algorithms accept it, their workspaces and their results";
  }

  // Before 13, cuBLASLt follows a null handle, so only its descriptors can be witnessed.
  void call_without_handle() override {
    if (cublas_version().major < 13) return;
    std::ignore = best_within(workspace_caps.front().bytes);
    descriptors_.multiply(nullptr, placeholder_addresses(op_));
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
    // Most algorithms cannot run without a tile, so a number alone stands for the best form of it.
    if (offered == nullptr && parsed->settings.empty()) offered = best_offer_of(*parsed);
    const Fallible<Offer> offer = offered != nullptr ? *offered : build(*parsed);
    if (!offer) {
      Failure refusal = offer.failure();
      if (contains(refusal.status, "INVALID_VALUE")) refusal.outcome = Outcome::declined;
      return refusal;
    }
    // cublasLtMatmulAlgoCheck does not promise that an algorithm runs, so one that no heuristic offers here
    // may be turned down only by the call.
    const bool may_be_lacking = offered == nullptr && op_.role != Role::failed && !find_invalid(op_);
    const auto multiply = [this, may_be_lacking, chosen = offer->chosen](const GemmAddresses& at) {
      MaybeFailure failure = descriptors_.multiply(&chosen, at);
      if (failure && may_be_lacking && contains(failure->status, "INVALID_VALUE"))
        failure->outcome = Outcome::declined;
      return failure;
    };
    return {std::make_unique<GemmPlan>(offer->algorithm, op_, handles_, multiply)};
  }

  Fallible<Reference> reference(Values values, uint64_t seed) override {
    return gemm_reference(op_.problem, op_.dtype, values, seed);
  }

 private:
  struct Offer {
    Algorithm algorithm;
    cublasLtMatmulAlgo_t chosen;
  };

  Fallible<std::vector<cublasLtMatmulHeuristicResult_t>> best_within(uint64_t workspace_bytes) const {
    Owned<cublasLtMatmulPreference_t> preference;
    RETURN_IF_FAILED(descriptors_.prefer(preference, workspace_bytes));
    std::vector<cublasLtMatmulHeuristicResult_t> results(results_per_cap);
    RETURN_IF_FAILED(descriptors_.ask_heuristic(preference.get(), results));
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
    return excused_if_unpromised(
        first_failure.value_or(failure_here(Outcome::declined, "cuBLASLt's heuristic offers no algorithm")),
        op_);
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
    auto algorithm = describe_lt_algorithm(chosen, op_);
    if (!algorithm) return algorithm.failure();
    algorithm->workspace_bytes = as_byte_count(workspace_bytes);
    return Offer{std::move(*algorithm), chosen};
  }

  Fallible<Offer> build(const TunedName& name) const {
    auto chosen = descriptors_.blank_algorithm(static_cast<int>(name.number));
    if (!chosen) return chosen.failure();
    RETURN_IF_FAILED(configure_lt_algorithm(*chosen, name));
    const auto workspace_bytes = descriptors_.workspace_of(*chosen);
    if (!workspace_bytes) return workspace_bytes.failure();
    return offer_of(*chosen, *workspace_bytes);
  }

  Op op_;
  const Handles& handles_;
  LtDescriptors descriptors_{op_, handles_};
  std::vector<Offer> offers_;
};

}  // namespace

std::unique_ptr<LibraryCall> make_lt_gemm(const Op& op, const Handles& handles) {
  return std::make_unique<LtGemm>(op, handles);
}

}  // namespace gpurepro::inline gemm
