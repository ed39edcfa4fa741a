#include <fmt/format.h>

#include "ops/attention/problem.h"
#include "report/export/export_data.h"
#include "text/bad_input.h"
#include "text/json.h"

namespace gpurepro::inline attention {
namespace {

Json exported_tensors(const Op& op) {
  const std::map<DataType, const char*> spellings = {
      {DataType::f16, "__half"},         {DataType::bf16, "__nv_bfloat16"}, {DataType::e4m3, "__nv_fp8_e4m3"},
      {DataType::e5m2, "__nv_fp8_e5m2"}, {DataType::f32, "float"},          {DataType::i32, "int32_t"},
      {DataType::i64, "int64_t"}};
  Json tensors = Json::object();
  for (const Tensor& tensor : op.problem->tensors(op.dtype)) {
    tensors[tensor.name] =
        fmt::format("Array<{}> {}(\"{}\", {{{}}}, {{{}}})", spellings.at(tensor.type),
                    tensor.name == "do" ? "d_o" : tensor.name, tensor.name,
                    fmt::join(tensor.shape.dims, ", "), fmt::join(tensor.shape.strides, ", "));
  }
  return tensors;
}

}  // namespace

Json export_data(const Op& op) {
  const auto& sizes = op.problem.as<Attention>();
  const auto lengths = [&](const Dims& padded, int64_t whole) { return sizes.padded ? padded : Dims{whole}; };
  Json keywords = {{"backward", sizes.is_backward()},
                   {"q", shape_of(sizes, Attention::q).dims},
                   {"v", shape_of(sizes, Attention::v).dims},
                   {"order", sizes.layout},
                   {"scale", sizes.logit_scale()},
                   {"ahead", sizes.keys_ahead().value_or(-1)},
                   {"window", sizes.window.value_or(-1)},
                   {"bottom_right", sizes.bottom_right},
                   {"query_lengths", lengths(query_lengths_of(sizes), sizes.queries)},
                   {"key_lengths", lengths(key_lengths_of(sizes), sizes.key_count())},
                   {"bias", sizes.bias.empty() ? Dims{} : bias_shape(sizes).dims},
                   {"dropout", sizes.dropout},
                   {"deterministic", sizes.deterministic}};
  Json data = {{"folder", "attention"},
               {"needs", {"tensors", "cudnn", "frontend", "choice", "f16", "bf16"}},
               {"sizes", {{"heads_a_key", sizes.heads / sizes.key_head_count()}}},
               {"keywords", keywords},
               {"tensors", exported_tensors(op)},
               {"fp8", is_fp8(op.dtype)},
               {"first_only", op.call.algorithm == default_algorithm},
               {"strided", std::ranges::count(sizes.strides, Dims{}) < std::ssize(sizes.strides)}};
  add_needs(data, {{"unverified", sizes.dropout > 0}});
  try {
    if (const auto named = op.named_algorithm()) data["algorithm"] = exported_engine(*named);
  } catch (const BadInput& error) {
    data["cpp_objection"] = error.what();
  }
  data["tensorflow_objection"] = "TensorFlow cannot be asked for cuDNN's attention";
  if (is_fp8(op.dtype)) data["pytorch_objection"] = "PyTorch does not give cuDNN attention in FP8";
  if (op.misalign != 0) data["cpp_objection"] = "attention is not exported with misalign";
  return data;
}

}  // namespace gpurepro::inline attention
