// Convolutions in cuDNN's API log, through the legacy and the graph API.
#include "logs/api/cudnn_tensors.h"
#include "logs/api/functions.h"
#include "ops/convolution/problem.h"
#include "ops/validation.h"

namespace gpurepro::api_log {
namespace {

Padding logged_padding(const Fields& conv_desc) {
  Padding padding = Padding::even(conv_desc.numbers("padA"));
  if (padding.before.empty()) {
    padding.before = conv_desc.numbers("lowerPadA");
    padding.after = conv_desc.numbers("upperPadA");
  }
  return padding;
}

// A filter's strides show its order even where the input's cannot, as with one channel.
Layout filter_layout(const LoggedTensor& x, const LoggedTensor& w) {
  if (w.strides.empty()) return w.channels_last ? Layout::nhwc : Layout::nchw;
  const bool last = x.strides.size() > 2 && x.strides[1] == 1 && x.strides[2] > 1;
  return w.layout(last ? Layout::nhwc : Layout::nchw).value_or(Layout::nchw);
}

// What either API says of a convolution.
struct LoggedConvolution {
  Convolution::Pass pass;
  LoggedTensor x;
  LoggedTensor w;
  LoggedTensor y;
  Dims stride;
  Dims dilation;
  Padding padding;
  std::optional<int64_t> groups;
  std::string_view mode;
  std::string_view sum_type;
};

Reading convolution_reading(const LoggedConvolution& logged) {
  const auto& [pass, x, w, y, stride, dilation, padding, groups, mode, sum_type] = logged;
  Reading reading = start_reading(x);
  if (!reading.op) return reading;
  if (w.dims.size() != x.dims.size()) return unreadable();
  if (w.type != x.type || (y.usable() && y.type != x.type)) return {.remark = "its tensors differ in type"};

  const bool divides = x.dims[1] > 0 && w.dims[1] > 0 && x.dims[1] % w.dims[1] == 0;
  const Convolution conv{.pass = pass,
                         .layout = layout_for(x, reading, filter_layout(x, w)),
                         .batch = x.dims[0],
                         .in_channels = x.dims[1],
                         .out_channels = w.dims[0],
                         .size = x.spatial(),
                         .filter = w.spatial(),
                         .stride = stride,
                         .dilation = dilation,
                         .padding = padding,
                         .groups = groups.value_or(divides ? x.dims[1] / w.dims[1] : 1)};
  if (conv.stride.empty() || conv.padding.before.empty()) return unreadable();
  reading.op->problem = conv;

  if (mode == "CUDNN_CONVOLUTION") reading.differs("a flipped filter is replayed unflipped");
  if (cudnn_type(sum_type) == DataType::f16) reading.differs("sums in f16 are replayed in f32");
  if (y.usable() && conv.size.size() > 1 && !find_invalid(*reading.op)) {
    const ConvolutionShapes shapes = shapes_of(conv);
    if (shapes.y.dims != y.dims || shapes.w.dims != w.dims) {
      reading.differs("its tensors' sizes disagree, and the replay follows the input's");
    }
  }
  return reading;
}

Reading read_convolution_descriptors(const Fields& descriptors, Convolution::Pass pass) {
  const bool to_filter = pass == Convolution::Pass::backward_filter;
  const Fields conv_desc = descriptors.inside({"convDesc"});
  return convolution_reading(
      {.pass = pass,
       .x = read_tensor(descriptors.inside({"xDesc", "dxDesc", "srcDesc", "gradDesc"})),
       .w = read_tensor(
           descriptors.inside({"wDesc", "dwDesc", "filterDesc", to_filter ? "gradDesc" : "wDesc"})),
       .y = read_tensor(descriptors.inside({"yDesc", "dyDesc", "destDesc", "diffDesc"})),
       .stride = conv_desc.numbers("strideA"),
       .dilation = conv_desc.numbers("dilationA"),
       .padding = logged_padding(conv_desc),
       .groups = conv_desc.number("groupCount"),
       .mode = conv_desc.word("mode"),
       .sum_type = conv_desc.word(conv_desc.find("computeType") != nullptr ? "computeType" : "dataType")});
}

Convolution::Pass legacy_pass(const Record& record) {
  const std::string_view operation = record.arguments().word("operation");
  if (contains(record.function, "BackwardData") || operation == "CONV_BWD_DATA") {
    return Convolution::Pass::backward_data;
  }
  const bool to_filter = contains(record.function, "BackwardFilter") || operation == "CONV_BWD_FILTER";
  return to_filter ? Convolution::Pass::backward_filter : Convolution::Pass::forward;
}

// It also serves the queries, and cudnnBackendExecuteInternal.
Reading read_convolution(const Record& record) {
  const Fields arguments = record.arguments();
  const Convolution::Pass pass = legacy_pass(record);
  Reading reading = read_convolution_descriptors(arguments, pass);
  if (!reading.op) return reading;
  Op& op = *reading.op;
  op.call.api = Api::legacy;
  op.call.math = legacy_math(arguments.inside({"convDesc"}).word("mathType"), record, reading);
  if (const auto number = legacy_algorithm_number(op.problem, arguments.word("algo"))) {
    op.call.algorithm = op.problem->legacy_algorithms()[*number];
  }
  if (const auto bytes = arguments.number("workSpaceSizeInBytes"); bytes >= 0)
    op.logged_workspace_bytes = bytes;
  for (const char* pointer : {"xData", "dxData", "wData", "dwData", "yData", "dyData"}) {
    if (op.misalign == 0) op.misalign = arguments.misalignment(pointer) / bytes_per_element(op.dtype);
  }
  if (arguments.find("activationDesc") != nullptr)
    reading.differs("replayed without its bias and activation");
  return reading;
}

Reading read_executed_convolution(const Record& record) {
  Reading reading = read_convolution(record);
  if (!reading.op) return reading;
  reading.op->call = {.api = Api::graph};
  // Engines are numbered for each kind of graph, so a fused graph's means nothing to the convolution alone.
  const auto engine = read_engine(record.arguments());
  if (engine && reading.remark.empty()) use_engine(*engine, *reading.op);
  return reading;
}

// One that this kind could replay only in part, as with mixed types or gaps, is left to be rebuilt whole.
std::optional<Reading> claim_lone_convolution(const LoggedGraph& graph) {
  if (!graph.is_lone_convolution()) return std::nullopt;
  const GraphNode& node = graph.nodes[0];
  const auto tensor = [&](const char* port, const char* gradient) {
    const GraphTensor* found = graph.tensor_at(node, node.port(port) ? port : gradient);
    if (found == nullptr || found->vector_count != 1) return LoggedTensor{};
    return LoggedTensor{found->type, cudnn_type(found->type), found->dims, found->strides};
  };
  const Convolution::Pass pass = node.type.ends_with("DATA")     ? Convolution::Pass::backward_data
                                 : node.type.ends_with("FILTER") ? Convolution::Pass::backward_filter
                                                                 : Convolution::Pass::forward;
  Reading reading = convolution_reading(
      {.pass = pass,
       .x = tensor("X", "dX"),
       .w = tensor("W", "dW"),
       .y = tensor("Y", "dY"),
       .stride = node.integers("stride"),
       .dilation = node.integers("dilation"),
       .padding = {Padding::Rule::given, node.integers("pad_lower"), node.integers("pad_upper")},
       .mode = node.word("mode"),
       .sum_type = node.word("mathPrec")});
  if (!reading.op || !reading.remark.empty()) return std::nullopt;
  Op& op = *reading.op;
  op.call.api = Api::graph;
  for (const auto& [uid, each] : graph.tensors) {
    if (op.misalign == 0 && each.alignment > 0 && each.alignment < 16)
      op.misalign = each.alignment / bytes_per_element(op.dtype);
  }
  return reading;
}

}  // namespace

std::vector<FunctionRow> convolution_functions() {
  return {
      {"cudnnConvolutionForward", {Purpose::computes, read_convolution}},
      {"cudnnConvolutionBackwardData", {Purpose::computes, read_convolution}},
      {"cudnnConvolutionBackwardFilter", {Purpose::computes, read_convolution}},
      {"cudnnConvolutionBiasActivationForward", {Purpose::computes, read_convolution}},
      {"cudnnFindConvolution*", {Purpose::plans, read_convolution}},
      {"cudnnBackendExecuteInternal", {Purpose::internal, read_executed_convolution}},
      graph_row(claim_lone_convolution),
  };
}

}  // namespace gpurepro::api_log
