// cuBLASLt's algorithms, and names that spell out their configuration: "algo21{tile=15,stages=12}".
#pragma once

#include "attempt/algorithm.h"
#include "scenario/scenario.h"
#include "scenario/tuned_name.h"
#include "worker/libraries/cublas.h"

namespace gpurepro::inline gemm {

// Its name, notes and numerical class.
Fallible<Algorithm> describe_lt_algorithm(const cublasLtMatmulAlgo_t& algorithm, const Op& op);

// The settings come back in their usual order, without those at their defaults.
std::optional<TunedName> parse_lt_name(std::string_view name);
std::string lt_name(const TunedName& name);

// Gives a blank algorithm the name's settings. Whether it then suits a problem is still to be checked.
MaybeFailure configure_lt_algorithm(cublasLtMatmulAlgo_t& algorithm, const TunedName& name);

}  // namespace gpurepro::inline gemm
