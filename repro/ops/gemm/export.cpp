#include <fmt/format.h>

#include <algorithm>

#include "ops/gemm/export_fused.h"
#include "ops/gemm/problem.h"
#include "report/export/export_data.h"
#include "scenario/tuned_name.h"
#include "text/bad_input.h"
#include "text/json.h"

namespace gpurepro::inline gemm {
namespace {

Json exported_lt_algorithm(const std::string& algorithm) {
  // In the order of the template's lt_settings.
  constexpr auto keys =
      name_list("tile", "splitk", "reduction", "swizzle", "custom", "stages", "inner", "cluster");
  Dims values = {0, 1, 0, 0, 0, 0, 0, 0};
  const auto name = parse_tuned_name("algo", algorithm);
  if (!name)
    throw BadInput(fmt::format("the algorithm {:?} is not cuBLASLt's, such as algo21{{tile=15}}", algorithm));
  for (const auto& [key, value] : name->settings) {
    const auto* const known = std::ranges::find(keys, key);
    if (known == keys.end()) reject_choice(key, keys);
    values[known - keys.begin()] = value;
  }
  return {{"id", name->number}, {"settings", values}, {"bare", name->settings.empty()}};
}

bool is_plain_product(const Op& op) {
  if (!op.problem.is<Gemm>() || !is_wide_float(op.dtype)) return false;
  const auto& all = op.problem.as<Gemm>();
  return all == Gemm{all.m,        all.n,   all.k,   all.batch, all.transpose_a, all.transpose_b,
                     all.batching, all.lda, all.ldb, all.ldc,   all.bias};
}

}  // namespace

Json export_data(const Op& op) {
  const Gemm gemm = as_batch(op.problem);
  const auto [a, b, c] = shapes_of(gemm);
  const BlasApi api = op.blas_api();
  const bool lt = api == BlasApi::lt;
  const bool arrays = gemm.batching == Gemm::Batching::pointer_array;
  const bool plain = is_plain_product(op);
  const auto algorithm = op.named_algorithm();
  Json data = {{"folder", "gemm"},
               {"needs", {"tensors", "cublas", "math", "tf_graph"}},
               {"sizes", {{"m", gemm.m}, {"n", gemm.n}, {"k", gemm.k}, {"batch", gemm.batch}}},
               {"keywords",
                {{"transpose_a", gemm.transpose_a}, {"transpose_b", gemm.transpose_b}, {"bias", gemm.bias}}},
               {"strided", gemm.lda || gemm.ldb || gemm.ldc > 0 || gemm.ldd ||
                               (op.problem.is<Gemm>() &&
                                std::max({gemm.stride_a, gemm.stride_b, gemm.stride_c, gemm.stride_d}) > 0)},
               {"api", api},
               {"batching", gemm.batch == 1 && !arrays ? Json("single") : Json(gemm.batching)},
               {"alignment", operand_alignment(op, 256)}};
  data["keywords"].update(data["sizes"]);
  data["sizes"].update({{"lda", a.leading}, {"ldb", b.leading}, {"ldc", c.leading}});
  add_needs(data, {{"cublas_lt", lt},
                   {"choice", lt && !algorithm},
                   {"recent_libraries", api != BlasApi::classic},
                   {"gaps", plain && c.leading > c.columns},
                   {"fill", arrays || op.problem.is<GroupedGemm>()},
                   {"fused_gemm", !plain}});
  const DataType out = types_of(gemm, op.dtype).out;
  data["lt_scale_type"] = out == DataType::f64 ? "CUDA_R_64F" : "CUDA_R_32F";
  if (out == DataType::i32) data["lt_scale_type"] = "CUDA_R_32I";
  data["lt"] = {
      {"first", "b"},
      {"second", "a"},
      {"types", "type, type, type, type"},
      {"layouts", "b_desc, a_desc, c_desc, c_desc"},
      {"operands", "&one, b.data(), b_desc, a.data(), a_desc, &zero, c.data(), c_desc, c.data(), c_desc"}};
  if (!plain) add_fused_data(op, data);
  try {
    if (arrays && operand_alignment(op, 16) < 16 && !op.as_logged &&
        (api == BlasApi::ex || op.math() != Math::fma)) {
      throw BadInput(
          "cuBLAS needs these pointer arrays aligned to 16 bytes; as_logged = true sends them all the same");
    }
    if (lt && algorithm) data["algorithm"] = exported_lt_algorithm(*algorithm);
  } catch (const BadInput& error) {
    data["cpp_objection"] = error.what();
  }
  return data;
}

}  // namespace gpurepro::inline gemm
