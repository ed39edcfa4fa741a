#include "ops/gemm/support.h"

#include <fmt/format.h>

#include "ops/gemm/problem.h"
#include "ops/validation.h"
#include "worker/libraries/cublas.h"
#include "worker/libraries/driver.h"

namespace gpurepro::inline gemm {
namespace {

struct Need {
  bool applies;
  std::string_view what;
  Version cublas;
  Version capability;
};

Fallible<Version> capability_of_card() {
  const auto capability = compute_capability();
  if (!capability) return capability.failure();
  return Version{*capability / 10, *capability % 10};
}

// A kernel that hangs can keep the GPU until it is reset. See cublas-fp8-hang and cublas-grouped-workspace
// among the known defects.
bool is_known_to_hang(const Op& op, const Gemm& gemm, Version capability) {
  if (capability != Version{9, 0} || op.blas_api() != BlasApi::lt) return false;
  const Version release = cublas_version();
  if (op.problem.is<GroupedGemm>()) return release >= Version{13, 4} && release < Version{13, 6, 1};
  return gemm.c_scale == 0.0 && release < Version{13, 2, 2};
}

}  // namespace

MaybeFailure find_lack(const Op& op, const Handles& handles) {
  using enum Gemm::Scaling;
  const Gemm gemm = as_batch(op.problem);
  const Gemm::Scaling scaling = scaling_of_a(gemm);
  const EpilogueParts epilogue = epilogue_of(gemm);
  const bool grouped = op.problem.is<GroupedGemm>();
  const auto card = handles.cublas() != nullptr ? capability_of_card() : Version{99};
  if (!card) return card.failure();
  const auto needs = std::to_array<Need>({
      {op.dtype == DataType::e2m1, "FP4", {12, 8}, {10, 0}},
      {scaling == block32, "MXFP8", {12, 8}, {10, 0}},
      {scaling > tensor && scaling < block32, "FP8 with scales for rows or blocks of 128", {12, 9}, {9, 0}},
      {is_fp8(op.dtype), "FP8", {11, 11}, {8, 9}},
      {is_fp8(op.dtype) && *card == Version{8, 9}, "FP8 on Ada", {12, 1}, {}},
      {op.dtype == DataType::i8, "i8", {11}, {6, 1}},
      {op.dtype == DataType::bf16, "bf16", {11}, {}},
      {grouped && op.blas_api() == BlasApi::lt, "a group through cuBLASLt", {13, 2}, {9, 0}},
      {grouped, "a group", {12, op.blas_api() == BlasApi::classic ? 4 : 5}, {}},
      {gemm.batch > 1 && (epilogue.writes_aux || epilogue.reads_aux),
       "this epilogue in a batch",
       {11, 7, 3},
       {}},
      {gemm.epilogue != Gemm::Epilogue::none, "this epilogue", {11, 5, 1}, {}},
      {gemm.bias && op.dtype == DataType::f16, "an f16 bias", {11}, {}},
      {gemm.bias, "a bias", {10, 2}, {}},
  });
  for (const auto& [applies, what, cublas, capability] : needs) {
    if (applies && *card < capability) {
      return failure_here(Outcome::skipped, fmt::format("{} needs compute capability {}, and this GPU has {}",
                                                        what, major_minor(capability), major_minor(*card)));
    }
    if (applies && cublas_version() < cublas) {
      return failure_here(Outcome::skipped,
                          fmt::format("{} needs cuBLAS {}{}", what,
                                      cublas.minor == 0 ? std::to_string(cublas.major) : major_minor(cublas),
                                      cublas.patch == 0 ? "" : fmt::format(".{}", cublas.patch)));
    }
  }
  if (op.as_logged || !is_known_to_hang(op, gemm, *card)) return {};
  return failure_here(
      Outcome::skipped,
      "this call may hang a Hopper GPU under this cuBLAS; set as_logged = true to make it all the same");
}

Failure excused_if_unpromised(Failure failure, const Op& op) {
  // cuBLASLt answers some combinations that it lacks with INVALID_VALUE.
  const bool is_refusal = failure.outcome == Outcome::declined ||
                          (contains(failure.status, "INVALID_VALUE") && failure.stage < Stage::launch);
  const std::string_view part = unpromised_part(op.problem, op.dtype);
  if (!is_refusal || part.empty() || find_invalid(op)) return failure;
  failure.outcome = Outcome::skipped;
  failure.detail = fmt::format("on this GPU, this cuBLAS has no kernel in these types for {}", part);
  return failure;
}

}  // namespace gpurepro::inline gemm
