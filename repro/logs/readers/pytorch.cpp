// Reads the operations in PyTorch's messages (cudnn/ConvShared.cpp, Conv_v7.cpp and CUDABlas.cpp).
#include <fmt/format.h>

#include "logs/readers/reader.h"
#include "ops/convolution/problem.h"
#include "ops/gemm/problem.h"
#include "text/words.h"

namespace gpurepro::logs {
namespace {

constexpr size_t snippet_reach = 1500;

// PyTorch prints its arrays at a fixed length, with zeros at the end.
Dims leading(const std::optional<Dims>& values, size_t axes) {
  Dims kept = values.value_or(Dims{});
  if (kept.size() > axes) kept.resize(axes);
  return kept;
}

std::optional<Dims> list_after(const Hit& hit, const Pattern& pattern, size_t reach) {
  const auto found = hit.next(pattern, reach);
  return found ? found->dims(1) : std::nullopt;
}

// The snippet has a backward call of its own, whichever pass failed.
bool is_in_backward_pass(std::string_view traceback) {
  const size_t call = traceback.find(".backward(");
  return contains(traceback, "run_backward") ||
         (call != std::string_view::npos &&
          !traceback.substr(call).starts_with(".backward(torch.randn_like"));
}

// The message does not say which pass failed. Its last line or the traceback may; else all are tried.
void add_passes(const Hit& hit, Facts& facts, Convolution conv, LoggedOp logged) {
  using Pass = Convolution::Pass;
  const std::string_view before = hit.text_before(snippet_reach);
  const std::string_view after = hit.text_after(snippet_reach);
  std::vector passes = {Pass::forward, Pass::backward_data, Pass::backward_filter};
  if (contains(after, "forwardalgorithm:") || contains(before, "f.conv")) {
    passes = {Pass::forward};
  } else if (contains(after, "backwarddataalgorithm:")) {
    passes = {Pass::backward_data};
  } else if (contains(after, "backwardfilteralgorithm:")) {
    passes = {Pass::backward_filter};
  } else if (is_in_backward_pass(before)) {
    passes = {Pass::backward_data, Pass::backward_filter};
  }
  if (passes.size() > 1) logged.assumed.emplace_back("kind");
  const bool tf32 = contains(before, "cudnn.allow_tf32=true") || contains(after, "allow_tf32=true");
  if (tf32 && logged.op.dtype == DataType::f32) logged.op.call.math = Math::tf32;
  if (contains(before, "cudnn.benchmark=true")) facts.policy = Policy::pytorch_benchmark;
  if (contains(before, "channels_last") || contains(after, "channels_last") ||
      contains(after, "channelslast"))
    conv.layout = Layout::nhwc;
  for (const Pass pass : passes) {
    conv.pass = pass;
    logged.op.problem = conv;
    add_op(facts, hit, logged);
  }
}

// The snippet's shapes are NCHW whatever the memory format.
void read_snippet(const Hit& hit, Facts& facts) {
  static const Pattern layer("torch.nn.Conv",
                             R"(\dd\((\d+),(\d+), kernel_size=\[DIMS\], padding=\[DIMS\], stride=\[DIMS\],)"
                             R"(dilation=\[DIMS\], groups=(\d+))");
  const Dims input = hit.dims(1).value_or(Dims{});
  const auto net = hit.next(layer, 160);
  if (!net || input.size() < 3) return;
  const size_t axes = input.size() - 2;
  const Convolution conv{.batch = input[0],
                         .in_channels = input[1],
                         .out_channels = net->number(2).value_or(0),
                         .size = Dims(input.begin() + 2, input.end()),
                         .filter = leading(net->dims(3), axes),
                         .stride = leading(net->dims(5), axes),
                         .dilation = leading(net->dims(6), axes),
                         .padding = Padding::even(leading(net->dims(4), axes)),
                         .groups = net->number(7).value_or(1)};
  // "unsupported" is how the snippet spells bfloat16.
  add_passes(hit, facts, conv, {.op = {.dtype = data_type_named(hit.groups[2]).value_or(DataType::bf16)}});
}

// For a paste that lacks the snippet.
void read_parameters(const Hit& hit, Facts& facts) {
  static const Pattern snippet("torch.nn.Conv");
  static const Pattern input_sizes("input: TensorDescriptor", R"([\w~]*=\w*=\d dimA=DIMS)");
  static const Pattern weight_sizes("weight: FilterDescriptor", R"([\w~]*=\w*=\w*=\d dimA=DIMS)");
  const Dims input = list_after(hit, input_sizes, 200).value_or(Dims{});
  const Dims weight = list_after(hit, weight_sizes, 700).value_or(Dims{});
  if (hit.previous(snippet, 400) || input.size() < 3 || weight.size() != input.size()) return;
  const size_t axes = input.size() - 2;
  const Convolution conv{.batch = input[0],
                         .in_channels = input[1],
                         .out_channels = weight[0],
                         .size = Dims(input.begin() + 2, input.end()),
                         .filter = Dims(weight.begin() + 2, weight.end()),
                         .stride = leading(hit.dims(3), axes),
                         .dilation = leading(hit.dims(4), axes),
                         .padding = Padding::even(leading(hit.dims(2), axes)),
                         .groups = hit.number(5).value_or(1)};
  add_passes(hit, facts, conv, {.op = {.dtype = data_type_named(hit.groups[1]).value_or(DataType::f32)}});
}

std::optional<DataType> cuda_data_type(std::optional<int64_t> number) {
  if (number == 0) return DataType::f32;
  if (number == 1) return DataType::f64;
  if (number == 2) return DataType::f16;
  if (number == 3) return DataType::i8;
  return number == 14 ? std::optional(DataType::bf16) : std::nullopt;
}

// The message has cuBLAS's column-major arguments, so the operands change places.
void read_lt_matmul(const Hit& hit, Facts& facts) {
  const auto is_set = [&](size_t group) { return hit.groups[group] == "1" || hit.groups[group] == "t"; };
  Gemm gemm{.m = hit.number(4).value_or(0),
            .n = hit.number(3).value_or(0),
            .k = hit.number(5).value_or(0),
            .transpose_a = is_set(2),
            .transpose_b = is_set(1),
            .lda = hit.number(8),
            .ldb = hit.number(7),
            .ldc = hit.number(9),
            .bias = hit.groups[6] == "mat1_ld" && hit.groups[10] == "abctype"};
  const auto dtype = cuda_data_type(hit.number(11));
  // Only scaled_gemm prints letters with these names, and it alone prints no type.
  const bool is_scaled =
      hit.groups[10].empty() && (hit.text_after(11) == "computetype" ||
                                 (hit.groups[6] != "lda" && (hit.groups[1] == "t" || hit.groups[1] == "n")));
  if (!dtype && !hit.groups[10].empty()) {
    auto& known = facts.unreplayable_call;
    if (!known || known->where.writer == hit.writer())
      known = {fmt::format("cublasLtMatmul in CUDA data type {}, m {} n {} k {}", hit.groups[11],
                           hit.groups[3], hit.groups[4], hit.groups[5]),
               hit.cite()};
    return;
  }
  if (is_scaled) gemm.a_scaling = Gemm::Scaling::tensor;
  LoggedOp logged{{.problem = gemm,
                   .dtype = is_scaled ? DataType::e4m3 : dtype.value_or(DataType::f16),
                   .call = {.blas_api = BlasApi::lt}}};
  // The same message serves both FP8 types and FP4, with any scales.
  if (is_scaled) logged.assumed = {"dtype", "a_scaling", "out_type", "bias", "fast_accumulation"};
  if (!dtype && !is_scaled) logged.assumed.emplace_back("dtype");
  if (hit.groups[6] == "lda") logged.assumed.emplace_back("batch");
  add_op(facts, hit, std::move(logged));
}

// The last frame of a traceback names the layer.
Reader last_frame(Pattern pattern, std::string_view call) {
  return {std::move(pattern),
          [=](const Hit& hit, Facts& facts) {
            static const Pattern error("RuntimeError:", "cuDNN error|CUDNN_STATUS");
            if (const auto failed = hit.next(error, 260)) add_stand_in(facts, *failed, call);
          },
          Search::near_others};
}

}  // namespace

std::vector<Reader> pytorch_readers() {
  constexpr Search near = Search::near_others;
  return {
      {{"data = torch.randn([", R"(DIMS\], dtype=(?:torch\.)?(\w+))"}, read_snippet, near},
      {{"data_type = CUDNN_DATA_",
        R"((\w+?) padding=\[DIMS\] stride=\[DIMS\] dilation=\[DIMS\] groups=(\d+))"},
       read_parameters,
       near},
      {{"with transpose_mat",
        R"(1~?([01tn]) transpose_mat2~?([01tn]) m(\d+) n(\d+) k(\d+))"
        R"((?:(mat1_ld|lda)(\d+) (?:mat2_ld|ldb)(\d+) (?:result_ld|ldc)(\d+))?(?:(abc?Type)(\d+))?)"},
       read_lt_matmul,
       near},
      last_frame("torch.batch_norm(", "batchnorm"),
      last_frame(", in batch_norm", "batchnorm"),
      last_frame({"_VF.", R"((?:lstm|gru)\()"}, "rnn"),
  };
}

}  // namespace gpurepro::logs
