// A product in cuBLASLt's descriptors.
#pragma once

#include "ops/gemm/arguments.h"
#include "ops/gemm/plan.h"

namespace gpurepro::inline gemm {

class LtDescriptors {
 public:
  // Both must outlive it.
  LtDescriptors(const Op& op, const Handles& handles);

  MaybeFailure build();

  // Makes `preference` for the best algorithms that need no more than this.
  MaybeFailure prefer(Owned<cublasLtMatmulPreference_t>& preference, uint64_t workspace_bytes) const;

  Fallible<cublasLtMatmulAlgo_t> blank_algorithm(int id) const;
  MaybeFailure ask_heuristic(cublasLtMatmulPreference_t preference,
                             std::vector<cublasLtMatmulHeuristicResult_t>& results) const;
  Fallible<size_t> workspace_of(const cublasLtMatmulAlgo_t& algorithm) const;
  MaybeFailure multiply(const cublasLtMatmulAlgo_t* algorithm, const GemmAddresses& at) const;

 private:
  using Pointer = std::pair<cublasLtMatmulDescAttributes_t, const char*>;

  // In place, C has D's.
  cublasLtMatrixLayout_t layout(size_t place) const {
    return layouts_.at(place == 2 && !gemm_.out_of_place ? 3 : place).get();
  }
  MaybeFailure set(cublasLtMatmulDescAttributes_t attribute, const auto& value) const;
  MaybeFailure describe_product();
  MaybeFailure describe_epilogue();
  MaybeFailure describe_scales();
  MaybeFailure point_at(const GemmAddresses& at) const;
  MaybeFailure describe_matrix(size_t place);
  MaybeFailure describe_groups();

  const Op& op_;
  const Handles& handles_;
  Gemm gemm_;
  std::array<ColumnMajorGemm::Matrix, 4> matrices_;  // the library's A, B, C and D
  Scalar alpha_;
  Scalar beta_;
  std::vector<Pointer> pointers_;  // each attribute with the name of its tensor
  Owned<cublasLtMatmulDesc_t> product_;
  std::array<Owned<cublasLtMatrixLayout_t>, 4> layouts_;
  DeviceBuffer group_sizes_;
};

}  // namespace gpurepro::inline gemm
