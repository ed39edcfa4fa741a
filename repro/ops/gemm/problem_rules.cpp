// Which products make sense. The types and alignments are those of cuBLAS's manual, under cublasLtMatmul.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ops/gemm/problem_parts.h"
#include "ops/validation.h"

namespace gpurepro::inline gemm {
namespace {

// Outside this range a result could overflow or vanish in 16 bits, and so look wrong.
void inspect_factor(Inspection& check, std::string_view field, double value) {
  check.require(value == 0 || (std::abs(value) >= 0x1p-8 && std::abs(value) <= 8), field,
                "must be 0, or from 1/256 to 8 in size");
}

void inspect_storage(Inspection& check, const Gemm& gemm) {
  const auto [a, b, out] = shapes_of(gemm);
  check.size("lda", a.leading, a.columns);
  check.size("ldb", b.leading, b.columns);
  if (!gemm.out_of_place || gemm.ldc != 0) check.size("ldc", addend_shape(gemm).leading, gemm.n);
  check.size("ldd", gemm.ldd.value_or(gemm.n), gemm.n);
  for (const auto& [field, stride] : {std::pair("stride_a", gemm.stride_a),
                                      {"stride_b", gemm.stride_b},
                                      {"stride_c", gemm.stride_c},
                                      {"stride_d", gemm.stride_d}})
    check.require(stride.value_or(0) >= 0, field, "must not be negative");
  check.require(gemm.out_of_place || !(gemm.ldd || gemm.stride_d), gemm.ldd ? "ldd" : "stride_d",
                "needs out_of_place = true");
  check.require(!out.overlaps(gemm.batch), gemm.out_of_place ? "stride_d" : "stride_c",
                "makes the items of the output overlap, which leaves their values undefined");
}

void inspect_types(Inspection& check, const Gemm& gemm, const GemmTypes& types) {
  using enum DataType;
  check.require(types.b == types.a || (is_fp8(types.a) && is_fp8(types.b)), "b_type",
                "can differ from dtype only if both are FP8");
  check.expect(types.a != e5m2 || types.b != e5m2, "b_type",
               "must be e4m3, since only one factor may be e5m2");
  const DataType out = types.out;
  bool fits = out == types.a || (out == f32 && types.a != f64) || (out == i32 && types.a == i8);
  if (is_narrow_float(types.a)) fits = fits || is_half(out) || out == types.b;
  check.require(fits, "out_type",
                fmt::format("a product in {} cannot give {}", name_of(types.a), name_of(out)));
  check.require(!gemm.c_type || (is_narrow_float(out) && is_half(types.c)), "c_type",
                "is f16 or bf16, and only for an output in FP8 or FP4");
  check.require(gemm.out_of_place || !is_narrow_float(out), "out_of_place", "must be true for this out_type");
  check.require(out != i32 || (gemm.alpha == std::rint(gemm.alpha) && gemm.beta == std::rint(gemm.beta)),
                gemm.alpha == std::rint(gemm.alpha) ? "beta" : "alpha", "must be a whole number for i32");
}

void inspect_scales(Inspection& check, const Gemm& gemm, const GemmTypes& types) {
  using enum Gemm::Scaling;
  const Gemm::Scaling a = scaling_of_a(gemm);
  const Gemm::Scaling b = scaling_of_b(gemm);
  const bool narrow = is_narrow_float(types.a);
  check.require(narrow || !(gemm.a_scaling || gemm.b_scaling), gemm.a_scaling ? "a_scaling" : "b_scaling",
                "is for FP8 and FP4");
  check.require((a == block16) == (types.a == DataType::e2m1), "a_scaling",
                "is block16 for e2m1, and only for that");
  const auto by_128 = [](Gemm::Scaling one) { return one == block128 || one == block128x128; };
  check.require(a == b || std::max(a, b) == tensor || (by_128(a) && by_128(b)), "b_scaling",
                fmt::format("does not go with an a_scaling of {}", name_of(a)));
  check.expect(a != block128x128 || b != a, "b_scaling",
               "must be block128, since only one factor may have 128x128");
  check.expect(!by_128(a) || gemm.m % 4 == 0, "m", "must be a multiple of 4 with these scales");
  check.require(!is_narrow_float(types.out) || (a != row && !by_128(a)), "out_type",
                "is f16, bf16 or f32 with these scales");
  check.require(!has_output_scales(gemm, types.a) || gemm.batch == 1, "batch",
                "must be 1 where the output has scales for its blocks");
  check.require(!gemm.c_scale || (is_fp8(types.a) && a <= row && gemm.beta != 0), "c_scale",
                "is for FP8 without blocks, and needs a beta");
  check.require(!gemm.d_scale || (is_narrow_float(types.out) && a != block32), "d_scale",
                "is for an output in FP4, or in FP8 without blocks");
  check.require(gemm.d_scale.value_or(1) > 0, "d_scale", "must be above 0");
  inspect_factor(check, "c_scale", gemm.c_scale.value_or(0));
  inspect_factor(check, "d_scale", gemm.d_scale.value_or(0));
  check.require(!gemm.fast_accumulation || is_fp8(types.a), "fast_accumulation", "is for FP8");
}

void inspect_narrow_rows(Inspection& check, const Gemm& gemm, const GemmTypes& types) {
  const auto rows_of = [&](const MatrixShape& shape, DataType type, std::array<const char*, 3> fields) {
    const int64_t step = type == DataType::e2m1 ? 32 : 16 / bytes_per_element(type);
    const std::array sizes{shape.columns, shape.leading, gemm.batch > 1 ? shape.stride.value_or(0) : 0};
    for (size_t i = 0; i < sizes.size(); ++i) {
      const std::string cause =
          fmt::format("must be a multiple of {} in a product of {}", step, name_of(types.a));
      check.require(type != DataType::e2m1 || sizes.at(i) % 2 == 0, fields.at(i), cause);
      check.expect(sizes.at(i) % step == 0, fields.at(i), cause);
    }
  };
  const auto [a, b, out] = shapes_of(gemm);
  rows_of(a, types.a, {gemm.transpose_a ? "m" : "k", "lda", "stride_a"});
  rows_of(b, types.b, {gemm.transpose_b ? "k" : "n", "ldb", "stride_b"});
  rows_of(addend_shape(gemm), types.c, {"n", "ldc", "stride_c"});
  rows_of(out, types.out, {"n", "ldd", "stride_d"});
}

void inspect_interface(Inspection& check, const Gemm& gemm, const Op& op) {
  const BlasApi api = op.blas_api();
  check.require(api == BlasApi::lt || field_for_lt(gemm).empty(), field_for_lt(gemm),
                "needs blas_api = \"lt\"");
  check.require(api == BlasApi::lt || !is_narrow_float(op.dtype), "dtype", "needs blas_api = \"lt\"");
  check.require(gemm.batching == Gemm::Batching::strided || api != BlasApi::lt, "batching",
                "cuBLASLt takes strided batches only");
  check.require(
      gemm.batching == Gemm::Batching::strided || !(gemm.stride_a || gemm.stride_b || gemm.stride_c),
      "batching", "a pointer array has no strides");
  check.require(
      (op.dtype != DataType::bf16 && op.dtype != DataType::i8) || api != BlasApi::classic, "dtype",
      fmt::format("cuBLAS has no classic routine for {}; use blas_api = \"ex\"", name_of(op.dtype)));
  check.require(api != BlasApi::classic || gemm.out_type.value_or(op.dtype) == op.dtype, "out_type",
                "needs blas_api = \"ex\" or \"lt\"");
  const bool has_epilogue = gemm.bias || gemm.epilogue != Gemm::Epilogue::none;
  check.require(!has_epilogue || !(gemm.row_major || op.dtype == DataType::i8),
                gemm.bias ? "bias" : "epilogue", "cuBLASLt has no epilogue for i8 or for row_major");
  check.require(!gemm.bias || gemm.epilogue <= Gemm::Epilogue::gelu_aux, "bias",
                "does not go with a gradient");
  check.require(!gemm.row_major || !has_output_scales(gemm, op.dtype), "row_major",
                "does not go with an output that has scales for its blocks");
}

}  // namespace

std::string_view field_for_lt(const Gemm& gemm) {
  for (const auto& [field, is_used] : {std::pair("bias", gemm.bias),
                                       {"epilogue", gemm.epilogue != Gemm::Epilogue::none},
                                       {"out_of_place", gemm.out_of_place},
                                       {"out_type", gemm.out_type == DataType::i8},
                                       {"row_major", gemm.row_major}}) {
    if (is_used) return field;
  }
  return {};
}

void inspect_gemm(Inspection& check, const Gemm& gemm, const Op& op) {
  check.size("m", gemm.m);
  check.size("n", gemm.n);
  check.size("k", gemm.k);
  check.size("batch", gemm.batch);
  inspect_storage(check, gemm);
  inspect_factor(check, "alpha", gemm.alpha);
  inspect_factor(check, "beta", gemm.beta);
  const GemmTypes types = types_of(gemm, op.dtype);
  inspect_interface(check, gemm, op);
  inspect_types(check, gemm, types);
  inspect_scales(check, gemm, types);
  if (!is_narrow_float(op.dtype)) return;
  inspect_narrow_rows(check, gemm, types);
  check.expect(op.misalign % 16 == 0, "misalign", "must be a multiple of 16 for FP8 and FP4");
}

std::string_view unpromised_part(const Problem& problem, DataType type) {
  const Gemm gemm = as_batch(problem);
  const bool narrow = is_narrow_float(type);
  const bool along_k = !gemm.transpose_a && gemm.transpose_b;
  const auto [a, b, c] = shapes_of(gemm);
  const bool in_fours = (gemm.n | gemm.k | a.leading | b.leading | c.leading) % 4 == 0;
  const bool is_plain_sum = (gemm.alpha == 0 || gemm.alpha == 1) && (gemm.beta == 0 || gemm.beta == 1);
  for (const auto& [part, is_used] :
       {std::pair("these groups", problem.is<GroupedGemm>()),
        {"this epilogue", gemm.epilogue != Gemm::Epilogue::none},
        {"these transposes; use transpose_b alone", (narrow || type == DataType::i8) && !along_k},
        {"i8 in rows that are no multiple of 4", type == DataType::i8 && !in_fours},
        {"i8 with an alpha or a beta other than 0 and 1", type == DataType::i8 && !is_plain_sum},
        {"these scales", scaling_of_a(gemm) > Gemm::Scaling::tensor || gemm.c_scale},
        {"row_major", gemm.row_major},
        {"a C that is one row", gemm.out_of_place && gemm.ldc == 0},
        {"this batch", narrow && gemm.batch > 1},
        {"this out_type", gemm.out_type && !is_half(*gemm.out_type)}}) {
    if (is_used) return part;
  }
  return {};
}

}  // namespace gpurepro::inline gemm
