// Reads the operations in TensorFlow's messages. Which layout each one prints is from conv_ops.cc,
// conv_grad_filter_ops.cc, conv_grad_input_ops.cc, matmul_op.cc and cudnn_rnn_ops.cc.
#include <algorithm>

#include "logs/readers/reader.h"
#include "ops/batch_norm/problem.h"
#include "ops/convolution/problem.h"
#include "ops/gemm/problem.h"
#include "ops/rnn/problem.h"
#include "text/words.h"

namespace gpurepro::logs {
namespace {

// The attributes on the node line that follows a message. TensorFlow prints none from 1.13 on.
class NodeLine {
 public:
  explicit NodeLine(const Hit& message) {
    static const Pattern opening("[[", R"((?:\{\{)?node[^\]=]*=(\w+?)\[?T=(dt_[a-z]+\d*))");
    node_ = message.next(opening, 8);
    if (!node_) return;
    const std::string_view rest = node_->text_after(600);
    reach_ = std::min({rest.find("_device="), rest.find("[[node"), rest.size()});
  }

  bool is(std::string_view type) const { return node_ && node_->groups[1].starts_with(type); }
  bool says(std::string_view text) const { return node_ && contains(node_->text_after(reach_), text); }
  std::string type() const { return node_ ? node_->written(1) : ""; }
  std::optional<DataType> dtype() const { return node_ ? data_type_named(node_->groups[2]) : std::nullopt; }

  std::optional<Layout> layout() const {
    if (says("data_format=nc")) return Layout::nchw;
    return says("data_format=n") ? std::optional(Layout::nhwc) : std::nullopt;
  }

  // The spatial entries of an attribute that has one for every axis.
  std::optional<Dims> spatial(const Pattern& attribute, size_t axes) const {
    const auto hit = node_ ? node_->next(attribute, reach_) : std::nullopt;
    const auto values = hit ? hit->dims(1) : std::nullopt;
    if (!values || values->size() != axes + 2) return std::nullopt;
    const auto first = values->begin() + (layout() == Layout::nchw ? 2 : 1);
    return Dims(first, first + static_cast<std::ptrdiff_t>(axes));
  }

 private:
  std::optional<Hit> node_;
  size_t reach_ = 0;
};

LoggedOp typed_op(const NodeLine& node) {
  LoggedOp logged{.op = {.dtype = node.dtype().value_or(DataType::f32), .name = node.type()}};
  if (!node.dtype()) logged.assumed.emplace_back("dtype");
  return logged;
}

// The filter is HWIO. Its depth tells the input's layout better than the node does, since the
// forward message prints the tensor as cuDNN got it and the backward ones as the graph holds it.
std::optional<Convolution> convolution_of(const Dims& input, const Dims& filter, Layout likelier) {
  if (input.size() != filter.size() || input.size() < 4 || input.size() > 5) return std::nullopt;
  const int64_t depth = filter[filter.size() - 2];
  bool channels_first = likelier == Layout::nchw;
  if ((input[1] == depth) != (input.back() == depth)) channels_first = input[1] == depth;
  Convolution conv{.batch = input[0],
                   .in_channels = channels_first ? input[1] : input.back(),
                   .out_channels = filter.back()};
  conv.size =
      channels_first ? Dims(input.begin() + 2, input.end()) : Dims(input.begin() + 1, input.end() - 1);
  conv.filter = Dims(filter.begin(), filter.end() - 2);
  if (depth > 0 && conv.in_channels > depth && conv.in_channels % depth == 0)
    conv.groups = conv.in_channels / depth;
  return conv;
}

Reader convolution_in(const char* phrase, Convolution::Pass pass) {
  return {{phrase, R"(: input shape\(\[DIMS\]\) filter shape\(\[DIMS\]\))"},
          [=](const Hit& hit, Facts& facts) {
            static const Pattern strides("strides=[", R"(DIMS\])");
            static const Pattern dilations("dilations=[", R"(DIMS\])");
            const NodeLine node(hit);
            const bool forward = pass == Convolution::Pass::forward;
            auto conv = convolution_of(hit.dims(1).value_or(Dims{}), hit.dims(2).value_or(Dims{}),
                                       forward ? Layout::nchw : node.layout().value_or(Layout::nhwc));
            if (!conv) return;
            conv->pass = pass;
            LoggedOp logged = typed_op(node);
            const auto stride = node.spatial(strides, conv->size.size());
            conv->stride = stride.value_or(Dims{});
            if (!stride) logged.assumed.emplace_back("stride");
            const Dims dilation = node.spatial(dilations, conv->size.size()).value_or(Dims{});
            if (std::ranges::any_of(dilation, [](int64_t step) { return step != 1; }))
              conv->dilation = dilation;
            if (!node.says("padding=valid")) conv->padding = Padding::same();
            if (!node.says("padding=valid") && !node.says("padding=same"))
              logged.assumed.emplace_back("padding");
            logged.op.problem = *conv;
            add_op(facts, hit, std::move(logged));
          },
          Search::near_others};
}

// RETURNN prints the tensors of the operation that failed.
void read_op_inputs(const Hit& hit, Facts& facts) {
  static const Pattern input("<tf.Tensor", R"([^>]*>: shape \(DIMS\))");
  static const Pattern filter("<tf.Tensor", R"([^>]*shape=\(DIMS\))");
  static const Pattern failed_in("failed at conv_ops");
  const auto first = hit.next(input, 2);
  const auto second = first ? first->next(filter, 160) : std::nullopt;
  if (!second || !hit.previous(failed_in, 4000)) return;
  auto conv = convolution_of(first->dims(1).value_or(Dims{}), second->dims(1).value_or(Dims{}), Layout::nhwc);
  if (!conv) return;
  conv->padding = Padding::same();
  add_op(facts, hit, {.op = {.problem = *conv}, .assumed = {"dtype", "stride", "padding"}});
}

// The same words as a convolution's, but with no filter.
void read_batch_norm(const Hit& hit, Facts& facts) {
  const Dims shape = hit.dims(1).value_or(Dims{});
  if (shape.size() < 4 || hit.text_after(6) == "filter") return;
  const NodeLine node(hit);
  LoggedOp logged = typed_op(node);
  if (!node.layout()) logged.assumed.emplace_back("layout");
  const bool channels_first = node.layout() == Layout::nchw;
  BatchNorm norm{.batch = shape[0], .channels = channels_first ? shape[1] : shape.back()};
  norm.size =
      channels_first ? Dims(shape.begin() + 2, shape.end()) : Dims(shape.begin() + 1, shape.end() - 1);
  if (node.is("fusedbatchnormgrad") || contains(hit.text_after(200), "fusedbatchnormgrad")) {
    norm.pass = BatchNorm::Pass::backward;
  } else if (node.says("is_training=false")) {
    norm.pass = BatchNorm::Pass::inference;
  } else if (!node.says("is_training=true")) {
    logged.assumed.emplace_back("pass");
  }
  logged.op.problem = norm;
  add_op(facts, hit, std::move(logged));
}

// An operand is transposed if it is stored the other way round from what m, n and k need.
bool is_stored_as(const std::optional<Dims>& shape, int64_t rows, int64_t columns) {
  return shape && shape->size() >= 2 && rows != columns && (*shape)[shape->size() - 2] == rows &&
         shape->back() == columns;
}

void read_gemm(const Hit& hit, Facts& facts) {
  const auto m = hit.number(4);
  const auto n = hit.number(5);
  const auto k = hit.number(6);
  if (!m || !n || !k) return;
  const NodeLine node(hit);
  Gemm gemm{.m = *m, .n = *n, .k = *k, .batch = hit.number(7).value_or(1)};
  // A 1x1 convolution goes to cuBLAS, and its gradients transpose one operand.
  gemm.transpose_a = is_stored_as(hit.dims(2), *k, *m) || node.says("transpose_a=true") ||
                     node.says("adj_x=true") || node.is("conv2dbackpropfilter");
  gemm.transpose_b = is_stored_as(hit.dims(3), *n, *k) || node.says("transpose_b=true") ||
                     node.says("adj_y=true") || node.is("conv2dbackpropinput");
  if (hit.groups[1] == "xgemmbatched") gemm.batching = Gemm::Batching::pointer_array;
  LoggedOp logged = typed_op(node);
  logged.op.problem = gemm;
  add_op(facts, hit, std::move(logged));
}

// Alone among these messages it is in cuBLAS's order: m is A's stored columns, n its stored rows.
void read_old_gemv(const Hit& hit, Facts& facts) {
  const NodeLine node(hit);
  const bool transposed = node.says("transpose_a=true");
  LoggedOp logged = typed_op(node);
  logged.op.problem = Gemm{.m = hit.number(transposed ? 1 : 2).value_or(0),
                           .n = 1,
                           .k = hit.number(transposed ? 2 : 1).value_or(0),
                           .transpose_a = transposed};
  add_op(facts, hit, std::move(logged));
}

void read_rnn(const Hit& hit, Facts& facts) {
  static const Pattern config("rnn_direction_mode]:", R"((\d),\d,\d,\[num_layers,[a-z_,]*\]:\[DIMS\])");
  const bool backward = hit.groups[1] == "backward";
  const auto found = hit.next(config, 80);
  const Dims sizes = found ? found->dims(2).value_or(Dims{}) : Dims{};
  if (sizes.size() < 6) {
    add_stand_in(facts, hit, backward ? "rnnbackward" : "rnn");
    return;
  }
  LoggedOp logged{.assumed = {"dtype"}};
  if (found->number(1) < 2) logged.assumed.emplace_back("cell");  // a plain RNN, which we do not replay
  logged.op.problem = Rnn{.cell = found->number(1) == 3 ? Rnn::Cell::gru : Rnn::Cell::lstm,
                          .pass = backward ? Rnn::Pass::backward : Rnn::Pass::training,
                          .batch = sizes[5],
                          .steps = sizes[4],
                          .input_size = sizes[1],
                          .hidden_size = sizes[2],
                          .layers = sizes[0],
                          .bidirectional = sizes[3] == 2};
  add_op(facts, hit, std::move(logged));
}

// TensorFlow 1.14 prints a stray "%d" before each spatial size.
void read_descriptor(const Hit& hit, Facts& facts) {
  if (facts.refused_descriptor) return;
  std::string spatial(hit.groups[3]);
  std::ranges::replace_if(spatial, [](char c) { return c == '%' || c == 'd'; }, '~');
  int64_t elements = product({hit.number(1).value_or(0), hit.number(2).value_or(0)});
  for (const std::string_view size : split(spatial, '~'))
    elements = product({elements, parse_integer(size).value_or(1)});
  facts.refused_descriptor = {elements, hit.cite()};
}

// The source text of a call, which TensorFlow, ONNX Runtime and PyTorch quote after a status.
void read_quoted_call(const Hit& hit, Facts& facts) {
  name_call(facts, hit.written(1), hit);
  add_stand_in(facts, hit, hit.groups[1]);
}

}  // namespace

std::vector<Reader> tensorflow_readers() {
  using Pass = Convolution::Pass;
  constexpr Search near = Search::near_others;
  constexpr std::string_view call = R"((cu(?:dnn|blas)[a-z_]+\d?)\()";
  return {
      // Where newlines are lost, this order is the operations' order.
      {{"failed to enqueue", "([a-z]+) on stream"}, read_quoted_call, near},
      landmark("launch failed"),
      convolution_in("cuDNN launch failure", Pass::forward),
      convolution_in("DNN Backward Filter function launch failure", Pass::backward_filter),
      convolution_in("DNN Backward Data function launch failure", Pass::backward_data),
      {"Op inputs:", read_op_inputs, near},
      {{"cuDNN launch failure", R"(: input shape \(\[DIMS\]\))"}, read_batch_norm, near},
      {{"Blas",
        R"((\w{0,8}gem[mv]\w*?) launch failed :(?:a\.shape=[(\[]DIMS[)\]], b\.shape=[(\[]DIMS[)\]],)?)"
        R"(m=(\d+), n=(\d+), k=(\d+)(?:, batch_size=(\d+))?)"},
       read_gemm,
       near},
      {{"Blas GEMV launch failed:", R"(m=(\d+), n=(\d+))"}, read_old_gemv, near},
      {{"Failed to call", "(?:Then|Do)Rnn(Forward|Backward)"}, read_rnn, near},

      {{"failed to run cuBLAS routine", R"((cublas\w+):)"}, read_quoted_call, near},
      {{"dnn", "(Pool(?:Forward|Backward)) launch failed"}, read_quoted_call, near},
      {{"):", call}, read_quoted_call, near},
      {{"expr=", call}, read_quoted_call, near},
      {{"when calling", call}, read_quoted_call, near},
      {{"error executing", call}, read_quoted_call, near},
      {{"failed at cudnn_rnn_ops.cc:", R"(\d+:[a-z_]+: CUDNN_STATUS)"},
       [](const Hit& hit, Facts& facts) { add_stand_in(facts, hit, "rnn"); },
       near},
      {{"{count:", R"((\d+) feature_map_count: (\d+) spatial: ([\d~%d]*) value_min)"}, read_descriptor, near},
  };
}

}  // namespace gpurepro::logs
