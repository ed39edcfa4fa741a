// What the problems of a product and of a group share.
#pragma once

#include "ops/gemm/problem.h"

namespace gpurepro::inline gemm {

inline constexpr Family gemm_family{.name = "gemm",
                                    .noun = "matrix product",
                                    .plural = "gemms",
                                    .library = CalledLibrary::cublas,
                                    .has_algorithms = true,
                                    .random_share = 3};

constexpr bool is_factor_type(DataType type) {
  return is_wide_float(type) || is_narrow_float(type) || type == DataType::i8;
}

// "a", "b" and the output, which is "c" or else "d". Then, as far as it has them: "c" or in place "initial
// c", "bias" or "dbias", "aux", and the scales of "a", "b", "c", "d" and "d block", as in "a scale".
std::vector<Tensor> tensors_of(const Gemm& gemm, DataType type);

// " + bias relu to f32"
std::string option_words(const Gemm& gemm);

// The first field that only cuBLASLt can serve, if any.
std::string_view field_for_lt(const Gemm& gemm);
void inspect_gemm(Inspection& check, const Gemm& gemm, const Op& op);

void draw_gemm(Random& random, Op& op);

}  // namespace gpurepro::inline gemm
