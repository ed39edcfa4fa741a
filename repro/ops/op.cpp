#include "ops/op.h"

#include <fmt/format.h>

#include <algorithm>

#include "ops/field_list.h"

namespace gpurepro::inline ops {

CallOptions merged(CallOptions preferred, const CallOptions& fallback) {
  const auto inherit = [](auto& option, const auto& inherited) {
    if (!option) option = inherited;
  };
  inherit(preferred.api, fallback.api);
  inherit(preferred.blas_api, fallback.blas_api);
  inherit(preferred.math, fallback.math);
  inherit(preferred.policy, fallback.policy);
  inherit(preferred.algorithm, fallback.algorithm);
  inherit(preferred.guard, fallback.guard);
  inherit(preferred.multiprocessors, fallback.multiprocessors);
  return preferred;
}

BlasApi Op::blas_api() const {
  if (call.blas_api) return *call.blas_api;
  if (problem->needs_cublas_lt() || is_fp8(dtype) || dtype == DataType::e2m1) return BlasApi::lt;
  return bytes_per_element(dtype) < 4 ? BlasApi::ex : BlasApi::classic;
}

Math Op::math() const {
  return call.math.value_or(bytes_per_element(dtype) < 4 ? Math::tensor_op : Math::fma);
}

std::optional<std::string> Op::named_algorithm() const {
  const std::string word = lower_case(call.algorithm.value_or("all"));
  return word == "all" || word == default_algorithm ? std::nullopt : call.algorithm;
}

std::string_view Op::interface() const {
  if (library() == CalledLibrary::cublas) return name_of(blas_api());
  return name_of(has_engines() ? api() : Api::legacy);
}

std::string describe(const Op& op) {
  return fmt::format("{} {}{}", op.problem->kind(), op.problem->words(op.dtype),
                     op.misalign == 0 ? "" : fmt::format(" misaligned by {}", op.misalign));
}

int64_t operand_bytes(const Op& op) {
  int64_t bytes = 0;
  for (const Tensor& tensor : op.problem->tensors(op.dtype))
    bytes = sum({bytes, product({tensor.span, bytes_per_element(tensor.type)})});
  return bytes;
}

std::optional<std::string> alignment_objection(const Op& op) {
  // Only the graph API can be told of the alignment, and so decline.
  const bool declared = op.has_engines() && op.api() == Api::graph;
  if (op.library() != CalledLibrary::cudnn || declared || op.as_logged ||
      op.misalign * bytes_per_element(op.dtype) % 4 == 0)
    return {};
  return "cuDNN needs tensors aligned to 4 bytes; set as_logged = true to send them misaligned all the same";
}

bool is_on_host(const Op& op) { return std::ranges::any_of(op.problem->tensors(op.dtype), &Tensor::on_host); }

std::optional<int64_t> size_named(Problem problem, std::string_view key) {
  FieldList fields;
  problem->list_fields(fields);
  const Field* field = fields.find(key);
  if (field == nullptr) return std::nullopt;
  const Field::Place place = field->place();
  const auto* number = std::get_if<int64_t*>(&place);
  return number == nullptr ? std::nullopt : std::optional(**number);
}

bool has_feature(const Op& op, std::string_view name) {
  return std::ranges::any_of(op.problem->features(op.dtype),
                             [&](const Feature& feature) { return feature.holds && feature.name == name; });
}

std::optional<Layout> tunable_layout_of(Problem problem) {
  const Layout* layout = problem->tunable_layout();
  return layout == nullptr ? std::nullopt : std::optional(*layout);
}

std::optional<int> legacy_algorithm_number(const Problem& problem, std::string_view name) {
  constexpr std::string_view prefix_end = "algo_";
  std::string wanted = lower_case(name);
  if (const size_t at = wanted.find(prefix_end); at != std::string::npos)
    wanted.erase(0, at + prefix_end.size());
  const auto all = problem->legacy_algorithms();
  for (int number = 0; number < std::ssize(all); ++number) {
    if (wanted == all[number] || wanted == std::to_string(number)) return number;
  }
  return std::nullopt;
}

}  // namespace gpurepro::inline ops
