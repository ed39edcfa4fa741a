// Attention in the logs of cuDNN and of cudnn-frontend.
#include "ops/attention/api_log.h"

#include <fmt/format.h>

#include "ops/validation.h"

namespace gpurepro::api_log {

Reading attention_reading(LoggedAttention logged) {
  const auto has_four_axes = [](const TensorShape& shape) {
    return shape.dims.size() == 4 && shape.strides.size() == 4;
  };
  if (!std::ranges::all_of(logged.parts, has_four_axes) || (logged.bias && !has_four_axes(*logged.bias)))
    return {.remark = "a tensor of its attention does not have four axes"};
  Reading reading;
  Attention& sizes = logged.sizes;
  take_shapes(sizes, logged.parts);
  for (size_t part = 0; part < logged.parts.size(); ++part) {
    const TensorShape& shape = logged.parts[part];
    if (shape.dims != shape_of(sizes, static_cast<Attention::Part>(part)).dims || shape.strides[3] != 1)
      return {.remark = "the shapes of its attention's tensors do not fit each other"};
  }
  if (logged.bias) {
    for (size_t axis = 0; axis < 4; ++axis) {
      if (logged.bias->dims[axis] != 1 && logged.bias->strides[axis] != 0) sizes.bias += "bhqk"[axis];
    }
    if (sizes.bias.empty()) {
      sizes.bias = "k";
      if (sizes.key_count() > 1) reading.differs("its bias of one value has one for each key");
    }
    const TensorShape packed = bias_shape(sizes);
    for (size_t axis = 0; axis < 4; ++axis) {
      if (logged.bias->dims[axis] == 1 || logged.bias->strides[axis] == packed.strides[axis]) continue;
      reading.differs("its bias is packed");
      break;
    }
  }

  Op op{.problem = sizes, .dtype = logged.type};
  if (const auto flaw = find_malformed(op); flaw && flaw->field.ends_with("_strides")) {
    op.problem.as<Attention>().strides = {};
    reading.differs("tensors whose elements overlap are packed");
  }
  if (const auto flaw = find_malformed(op))
    return {.remark = fmt::format("its attention cannot be replayed: {} {}", flaw->field, flaw->cause)};
  op.as_logged = find_invalid(op).has_value();
  reading.op = std::move(op);
  return reading;
}

std::vector<FunctionRow> attention_functions() {
  return {graph_row(claim_attention),
          line_row("cudnn-frontend", R"({"context":)", {Purpose::plans, read_frontend_graph})};
}

}  // namespace gpurepro::api_log
