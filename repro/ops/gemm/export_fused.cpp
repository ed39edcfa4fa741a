#include "ops/gemm/export_fused.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "ops/gemm/problem.h"
#include "text/json.h"

namespace gpurepro::inline gemm {
namespace {

// Both are in the order of their enumerators.
constexpr auto cuda_type_names =
    name_list("32F", "16F", "16BF", "64F", "8F_E4M3", "8F_E5M2", "4F_E2M1", "8F_UE8M0", "8I", "8U", "32I");
constexpr auto scale_mode_names =
    name_list("", "", "OUTER_VEC_32F", "VEC128_32F", "BLK128x128_32F", "VEC32_UE8M0", "VEC16_UE4M3");

std::string spelled_type(DataType type) {
  return fmt::format("CUDA_R_{}", cuda_type_names.at(static_cast<size_t>(type)));
}

// Where the scale of line i and term j lies, by cuBLASLt's manual. Empty for that of a whole tensor.
std::string spelled_place(Gemm::Scaling scaling, std::string_view lines, std::string_view terms) {
  using enum Gemm::Scaling;
  if (scaling <= tensor) return "";
  if (scaling == row) return "i";
  if (scaling == block128) return fmt::format("j / 128 * {} + i", lines);
  if (scaling == block128x128) return fmt::format("i / 128 * (({} + 511) / 512 * 4) + j / 128", terms);
  const int64_t run = scale_block(scaling, 0).second;
  return fmt::format(
      "(i / 128 * (({0} + {1}) / {2}) + j / {2}) * 512 + i % 32 * 16 + i % 128 / 32 * 4 + j / {3} % 4", terms,
      (4 * run) - 1, 4 * run, run);
}

void add_scale_data(const Op& op, const Gemm& gemm, Json& data) {
  data["scales"] = Json::array();
  data["times"] = {{"a", ""}, {"b", ""}, {"c", ""}, {"d", ""}};
  for (const Tensor& tensor : op.problem->tensors(op.dtype)) {
    if (!tensor.name.ends_with(" scale")) continue;
    const bool is_output = tensor.role == Tensor::Role::output;
    const std::string name = is_output ? "block" : tensor.name.substr(0, 1);
    Gemm::Scaling scaling = name == "b" ? scaling_of_b(gemm) : scaling_of_a(gemm);
    if (name == "c" || name == "d") scaling = Gemm::Scaling::tensor;
    const char* lines = name == "b" ? "n" : "m";
    const std::string place = spelled_place(scaling, lines, is_output ? "n" : "k");
    const Json values = {
        {"a", 0.5}, {"b", 4}, {"c", gemm.c_scale.value_or(1)}, {"d", gemm.d_scale.value_or(1)}};
    data["scales"].push_back({{"name", name},
                              {"type", tensor.type},
                              {"count", tensor.span},
                              {"value", values.value(name, 1.0)},
                              {"lines", lines},
                              {"run", scale_block(scaling, gemm.k).second},
                              {"place", place}});
    const std::string at = fmt::format("{}_place({}, j)", name, name == "a" ? "row" : "column");
    data["times"][name] = fmt::format(" * {}_scale.get({})", name, place.empty() ? "0" : at);

    std::string letter = is_output ? "D_OUT" : std::string(1, static_cast<char>(std::toupper(name[0])));
    if (letter < "C" && !gemm.row_major) letter = name == "a" ? "B" : "A";
    data["attributes"].push_back(fmt::format("{}_SCALE_POINTER, {}_scale.data()", letter, name));
    if (place.empty()) continue;
    data["attributes"].push_back(fmt::format("{}_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_{}", letter,
                                             scale_mode_names.at(static_cast<size_t>(scaling))));
  }
  data["output_block"] = has_output_scales(gemm, op.dtype) ? scale_block(scaling_of_a(gemm), 0).second : 0;
}

void add_epilogue_data(const Gemm& gemm, const GemmTypes& types, Json& data) {
  const EpilogueParts parts = epilogue_of(gemm);
  const bool of_a = gemm.epilogue == Gemm::Epilogue::bgrad_a;
  const bool has_aux = parts.writes_aux || parts.reads_aux;
  const char* term = of_a ? "a_at(item, i, j)" : "b_at(item, j, i)";
  // The manual does not say how a scale or alpha bears on these sums.
  if (gemm.alpha != 1 || std::max(scaling_of_a(gemm), scaling_of_b(gemm)) != Gemm::Scaling::none)
    term = "NAN";
  if (parts.reads_aux) term = gemm.d_scale ? "NAN" : "result(item, j, i)";
  data["epilogue"] = {{"relu", parts.relu},
                      {"gelu", parts.gelu},
                      {"aux", has_aux},
                      {"reads_aux", parts.reads_aux},
                      {"aux_step", parts.relu ? 128 : 8},
                      {"length", of_a ? "m" : "n"},
                      {"gradient", parts.bias_gradient ? term : ""}};
  std::string name = gemm.epilogue == Gemm::Epilogue::none ? "" : fmt::format("_{}", name_of(gemm.epilogue));
  if (parts.bias_gradient && !parts.reads_aux) name = of_a ? "_bgradb" : "_bgrada";
  if (gemm.bias) name += "_bias";
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
  const bool has_bias = gemm.bias || parts.bias_gradient;
  for (const auto& [applies, attribute] : std::vector<std::pair<bool, std::string>>{
           {gemm.fast_accumulation, "FAST_ACCUM, int8_t(1)"},
           {!name.empty(), "EPILOGUE, CUBLASLT_EPILOGUE" + name},
           {has_bias, "BIAS_POINTER, bias.data()"},
           {has_bias && is_narrow_float(types.a), "BIAS_DATA_TYPE, " + spelled_type(types.bias)},
           {parts.bias_gradient && gemm.batch > 1, "BIAS_BATCH_STRIDE, length"},
           {has_aux, "EPILOGUE_AUX_POINTER, aux.data()"},
           {has_aux, "EPILOGUE_AUX_LD, ld_aux"},
           {has_aux && gemm.batch > 1, "EPILOGUE_AUX_BATCH_STRIDE, m * ld_aux"},
           {has_aux && parts.gelu && types.c != types.out,
            "EPILOGUE_AUX_DATA_TYPE, " + spelled_type(types.c)}}) {
    if (applies) data["attributes"].push_back(attribute);
  }
}

void add_group_data(const GroupedGemm& grouped, Json& data) {
  std::array<Dims, 3> lists;
  for (int64_t group = 0; group < grouped.groups; ++group) {
    for (size_t axis = 0; axis < lists.size(); ++axis)
      lists.at(axis).push_back(grouped.sizes_of(group).at(axis));
  }
  const auto average = [&](const Dims& sizes) { return (sum(sizes) + grouped.groups - 1) / grouped.groups; };
  data["groups"] = {{"m", lists[0]}, {"n", lists[1]}, {"k", lists[2]}};
  data["averages"] = {average(lists[2]), average(lists[1]), average(lists[0])};
  data["keywords"].update(data["groups"]);
  data["batching"] = "pointer_array";
}

// The arguments of cuBLASLt's calls, as the program spells them.
void add_lt_spellings(const Gemm& gemm, bool grouped, Json& data) {
  const char* first = gemm.row_major ? "a" : "b";
  const char* second = gemm.row_major ? "b" : "a";
  const Json& cuda = data["cuda"];
  const auto type = [&](const char* name) { return cuda[name].get<std::string>(); };
  data["lt"] = {{"first", first},
                {"second", second},
                {"types", fmt::format("{}, {}, {}, {}", type(first), type(second), type("c"), type("d"))},
                {"layouts", fmt::format("{}_desc, {}_desc, c_desc, d_desc", first, second)},
                {"operands", fmt::format("&alpha, {0}{2}.data(), {0}_desc, {1}{2}.data(), {1}_desc, &beta, "
                                         "{3}.data(), c_desc, d{2}.data(), d_desc",
                                         first, second, grouped ? "_list" : "", grouped ? "d_list" : "c")}};
}

// As the worker's are; see support.cpp.
void add_guards(const Op& op, const Gemm& gemm, Json& data) {
  const bool lt_groups = op.problem.is<GroupedGemm>() && op.blas_api() == BlasApi::lt;
  int capability = op.dtype == DataType::i8 ? 61 : 0;
  if (is_fp8(op.dtype)) capability = 89;
  if (lt_groups || scaling_of_a(gemm) > Gemm::Scaling::tensor) capability = 90;
  if (scaling_of_a(gemm) >= Gemm::Scaling::block32) capability = 100;
  const char* hangs_in = gemm.c_scale == 0.0 ? "cublas_release() < 130202" : "";
  if (lt_groups) hangs_in = "cublas_release() >= 130400 && cublas_release() < 130601";
  data.update({{"least_capability", capability},
               {"hangs_in", op.as_logged ? "" : hangs_in},
               {"unpromised", !unpromised_part(op.problem, op.dtype).empty()}});
}

// What no call of PyTorch's hands to cuBLAS; empty if one does.
std::string_view beyond_pytorch(const Op& op, const Gemm& gemm, const Json& data) {
  using enum Gemm::Epilogue;
  const bool grouped = op.problem.is<GroupedGemm>();
  const bool wide = is_wide_float(op.dtype);
  const bool has_scalars = gemm.alpha != 1 || gemm.beta != 0;
  const auto varies = [&](const char* size) {
    return grouped && std::ranges::count(data["groups"][size], data["groups"][size][0]) < gemm.batch;
  };
  const bool by_128 =
      scaling_of_a(gemm) == Gemm::Scaling::block128 || scaling_of_b(gemm) == Gemm::Scaling::block128;
  for (const auto& [part, is_used] :
       {std::pair("this epilogue",
                  gemm.epilogue > gelu ||
                      (gemm.epilogue != none && (!wide || !gemm.bias || gemm.batch > 1 || has_scalars))),
        {"both a bias and a beta", gemm.bias && gemm.beta != 0},
        {"these groups",
         grouped && (!wide || has_scalars || gemm.out_type || varies("n") || (varies("m") && varies("k")))},
        {"a batch, alpha or beta in this type", !wide && (gemm.batch > 1 || has_scalars)},
        {"this out_type", gemm.out_type && (!is_wide_float(*gemm.out_type) || op.dtype == DataType::i8)},
        {"blocks of 128 where k is no multiple of 512", by_128 && gemm.k % 512 != 0},
        {"row_major", gemm.row_major}}) {
    if (is_used) return part;
  }
  return {};
}

}  // namespace

void add_fused_data(const Op& op, Json& data) {
  const Gemm gemm = as_batch(op.problem);
  const auto [a, b, d] = shapes_of(gemm);
  const MatrixShape c = addend_shape(gemm);
  const GemmTypes types = types_of(gemm, op.dtype);
  const bool grouped = op.problem.is<GroupedGemm>();
  const char* scalar = types.out == DataType::i32 ? "int" : "float";
  if (types.out == DataType::f64) scalar = "double";
  if (types.out == DataType::f16 && op.blas_api() == BlasApi::classic) scalar = "__half";
  data["sizes"].update({{"ldc", c.leading},
                        {"ldd", d.leading},
                        {"stride_a", a.batch_stride()},
                        {"stride_b", b.batch_stride()},
                        {"stride_c", c.batch_stride()},
                        {"stride_d", d.batch_stride()}});
  data.update(
      {{"size_type", "long"},
       {"grouped", grouped},
       {"out_of_place", gemm.out_of_place},
       {"row_major", gemm.row_major},
       {"alpha", gemm.alpha},
       {"beta", gemm.beta},
       {"scalar_type", scalar},
       {"attributes", Json::array()},
       {"t", {{"a", types.a}, {"b", types.b}, {"c", types.c}, {"out", types.out}, {"bias", types.bias}}},
       {"cuda",
        {{"a", spelled_type(types.a)},
         {"b", spelled_type(types.b)},
         {"c", spelled_type(types.c)},
         {"d", spelled_type(types.out)}}}});
  data["keywords"].update({{"alpha", gemm.alpha},
                           {"beta", gemm.beta},
                           {"b_type", types.b},
                           {"out_type", types.out},
                           {"scaling", {scaling_of_a(gemm), scaling_of_b(gemm)}},
                           {"fast", gemm.fast_accumulation},
                           {"epilogue", gemm.epilogue},
                           {"shared", {gemm.stride_a == 0, gemm.stride_b == 0}},
                           {"c_rows", c.leading == 0 ? 1 : gemm.m}});
  if (grouped) add_group_data(op.problem.as<GroupedGemm>(), data);
  add_epilogue_data(gemm, types, data);
  add_scale_data(op, gemm, data);
  add_lt_spellings(gemm, grouped, data);
  add_guards(op, gemm, data);
  data["tensorflow_objection"] =
      "a TensorFlow script can hold only a product of one wide type, with a bias at most";
  if (const std::string_view part = beyond_pytorch(op, gemm, data); !part.empty())
    data["pytorch_objection"] = fmt::format("PyTorch has no call that gives cuBLAS {}", part);
}

}  // namespace gpurepro::inline gemm
