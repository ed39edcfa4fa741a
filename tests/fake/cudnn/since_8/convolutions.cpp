#include "fake/cudnn/since_8/convolutions.h"

#include <algorithm>
#include <set>

namespace gpurepro::fake {
namespace {

struct PassAttributes {
  cudnnBackendDescriptorType_t type;
  std::array<Name, 3> tensors;  // x, w and y
  size_t output;
  Name slide;
  Name alpha;
  Name beta;
};

#define NAME(pass, name) CUDNN_ATTR_OPERATION_CONVOLUTION_##pass##_##name
#define PASS(type, pass, x, w, y, output)                                                                   \
  PassAttributes {                                                                                          \
    CUDNN_BACKEND_OPERATION_CONVOLUTION_##type##_DESCRIPTOR, {NAME(pass, x), NAME(pass, w), NAME(pass, y)}, \
        output, NAME(pass, CONV_DESC), NAME(pass, ALPHA), NAME(pass, BETA)                                  \
  }
constexpr std::array pass_attributes = {PASS(FORWARD, FORWARD, X, W, Y, 2),
                                        PASS(BACKWARD_DATA, BWD_DATA, DX, W, DY, 0),
                                        PASS(BACKWARD_FILTER, BWD_FILTER, X, DW, DY, 1)};
#undef PASS
#undef NAME

Convolution in_doubles(Convolution conv) {
  for (Array* array : {&conv.x, &conv.w, &conv.y}) *array = Array::packed(Element::f64, array->dims);
  return conv;
}

void compute_convolution(Ports& ports) {
  const GraphConvolution found = *convolution_in(ports.operation());
  const size_t output = pass_attributes.at(static_cast<size_t>(found.conv.pass)).output;
  std::array<Values, 3> values;
  for (size_t which = 0; which < 3; ++which) {
    const Name port = found.ports.at(which);
    values.at(which) = which == output ? Values(ports.array(port).count()) : ports.read(port);
  }
  convolve(in_doubles(found.conv), {values[0].data(), values[1].data(), values[2].data()}, false,
           found.blend);
  ports.write(found.ports.at(output), values.at(output));
}

const bool has_convolutions = std::ranges::all_of(pass_attributes, [](const PassAttributes& pass) {
  return register_operation({pass.type,
                             {pass.tensors.at((pass.output + 1) % 3), pass.tensors.at((pass.output + 2) % 3)},
                             {pass.tensors.at(pass.output)},
                             compute_convolution,
                             [](const Node& operation) { convolution_in(operation); }});
});

}  // namespace

Window window_in(const Node& slide) {
  Window window{{},
                slide[CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES].numbers,
                slide[CUDNN_ATTR_CONVOLUTION_DILATIONS].numbers,
                slide[CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS].numbers,
                slide[CUDNN_ATTR_CONVOLUTION_POST_PADDINGS].numbers};
  const int64_t axes = slide.number(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS);
  slide.number(CUDNN_ATTR_CONVOLUTION_COMP_TYPE);
  slide.number(CUDNN_ATTR_CONVOLUTION_CONV_MODE);
  for (const Sizes* sizes : {&window.stride, &window.dilation, &window.padding_before, &window.padding_after})
    REQUIRE(BAD_PARAM, axes > 0 && std::ssize(*sizes) == axes && std::ranges::min(*sizes) >= 0);
  REQUIRE(BAD_PARAM, std::ranges::min(window.stride) > 0 && std::ranges::min(window.dilation) > 0);
  return window;
}

std::optional<GraphConvolution> convolution_in(const Node& operation) {
  const auto* names = std::ranges::find(pass_attributes, operation.type, &PassAttributes::type);
  if (names == pass_attributes.end()) return std::nullopt;
  const Node& slide = operation.child(names->slide);
  const auto array = [&](int which) { return tensor_in(operation.child(names->tensors.at(which))); };
  Convolution conv{static_cast<Pass>(names - pass_attributes.begin()), array(0), array(1), array(2),
                   window_in(slide)};
  REQUIRE(BAD_PARAM, conv.x.dims.size() > 2 && conv.w.dims.size() == conv.window.stride.size() + 2);
  conv.window.size.assign(conv.w.dims.begin() + 2, conv.w.dims.end());
  conv.groups = std::max<int64_t>(1, conv.x.dims[1] / conv.w.dims[1]);
  conv.flips_filter = slide.number(CUDNN_ATTR_CONVOLUTION_CONV_MODE) == CUDNN_CONVOLUTION;
  require_consistent(in_doubles(conv));
  std::set<int64_t> ids;
  for (const Name port : names->tensors)
    ids.insert(operation.child(port).number(CUDNN_ATTR_TENSOR_UNIQUE_ID));
  REQUIRE(BAD_PARAM, ids.size() == 3);
  return GraphConvolution{conv,
                          names->tensors,
                          static_cast<cudnnDataType_t>(slide.number(CUDNN_ATTR_CONVOLUTION_COMP_TYPE)),
                          {operation.real_or(names->alpha, 1), operation.real_or(names->beta, 0)}};
}

}  // namespace gpurepro::fake
