// Norms, channel statistics and pooling, as operations of a graph.
#include <algorithm>

#include "fake/cudnn/since_8/operations.h"
#include "ops/graph/fake/arithmetic.h"

#define NORM(name) CUDNN_ATTR_OPERATION_NORM_FWD_##name
#define STATS(name) CUDNN_ATTR_OPERATION_GENSTATS_##name
#define POOL(name) CUDNN_ATTR_OPERATION_RESAMPLE_FWD_##name

namespace gpurepro::fake {
namespace {

struct Moments {
  Values sums;
  Values squares;
};

Moments moments_of(const Values& x, const Sizes& places) {
  const int64_t count = std::ranges::max(places) + 1;
  Moments moments{Values(count), Values(count)};
  for (size_t i = 0; i < x.size(); ++i) {
    moments.sums[places[i]] += x[i];
    moments.squares[places[i]] += x[i] * x[i];
  }
  return moments;
}

void compute_statistics(Ports& ports) {
  auto [sums, squares] = moments_of(
      ports.read(STATS(XDESC)), places_in(ports.array(STATS(SUMDESC)).dims, ports.array(STATS(XDESC)).dims));
  ports.write(STATS(SUMDESC), sums);
  ports.write(STATS(SQSUMDESC), squares);
}

void check_norm(const Node& operation) {
  REQUIRE(NOT_SUPPORTED, operation.number(NORM(PHASE)) == CUDNN_NORM_FWD_TRAINING);
  operation.child(NORM(INV_VARIANCE_DESC));
}

void compute_norm(Ports& ports) {
  const Sizes dims = ports.array(NORM(XDESC)).dims;
  const Sizes places = places_in(ports.array(NORM(INV_VARIANCE_DESC)).dims, dims);
  Values y = ports.read(NORM(XDESC));
  auto [mean, variance] = moments_of(y, places);
  const double count = static_cast<double>(y.size()) / static_cast<double>(mean.size());
  Values inverse(mean.size());
  for (size_t i = 0; i < mean.size(); ++i) {
    mean[i] = ports.operation().number(NORM(MODE)) == CUDNN_RMS_NORM ? 0 : mean[i] / count;
    variance[i] = (variance[i] / count) - (mean[i] * mean[i]);
    inverse[i] = 1 / std::sqrt(variance[i] + ports.read(NORM(EPSILON_DESC))[0]);
  }
  const Sizes channels = places_in(ports.array(NORM(SCALE_DESC)).dims, dims);
  for (size_t i = 0; i < y.size(); ++i) {
    y[i] = (y[i] - mean[places[i]]) * inverse[places[i]] * ports.read(NORM(SCALE_DESC))[channels[i]];
    if (ports.has(NORM(BIAS_DESC))) y[i] += ports.read(NORM(BIAS_DESC))[channels[i]];
  }
  const auto write_running = [&](Name after, Name before, Values now, double factor) {
    if (!ports.has(after)) return;
    for (size_t i = 0; i < now.size(); ++i)
      now[i] = std::lerp(ports.read(before)[i], factor * now[i], ports.read(NORM(EXP_AVG_FACTOR_DESC))[0]);
    ports.write(after, now);
  };
  write_running(NORM(OUTPUT_RUNNING_MEAN_DESC), NORM(INPUT_RUNNING_MEAN_DESC), mean, 1);
  write_running(NORM(OUTPUT_RUNNING_VAR_DESC), NORM(INPUT_RUNNING_VAR_DESC), variance, count / (count - 1));
  ports.write(NORM(YDESC), y);
  ports.write(NORM(INV_VARIANCE_DESC), inverse);
  if (ports.has(NORM(MEAN_DESC))) ports.write(NORM(MEAN_DESC), mean);
}

void compute_pooling(Ports& ports) {
  const Node& settings = ports.operation().child(POOL(DESC));
  const auto numerators = [&](Name name) {
    Sizes whole;
    for (size_t at = 0; at < settings[name].numbers.size(); at += 2)
      whole.push_back(settings[name].numbers[at]);
    return whole;
  };
  Window window{numerators(CUDNN_ATTR_RESAMPLE_WINDOW_DIMS),
                numerators(CUDNN_ATTR_RESAMPLE_STRIDES),
                {},
                numerators(CUDNN_ATTR_RESAMPLE_PRE_PADDINGS),
                numerators(CUDNN_ATTR_RESAMPLE_POST_PADDINGS)};
  window.dilation.assign(window.size.size(), 1);
  const Array x = Array::packed(Element::f64, ports.array(POOL(XDESC)).dims);
  const Array y = Array::packed(Element::f64, ports.array(POOL(YDESC)).dims);
  const int64_t mode = settings.number(CUDNN_ATTR_RESAMPLE_MODE);
  Values values;
  Sizes taps;
  for (int64_t i = 0; i < y.count(); ++i) {
    window.cover(x.dims, y.dims, i % y.strides[1], taps);
    Values under;
    for (const int64_t tap : taps) {
      if (tap >= 0) under.push_back(ports.read(POOL(XDESC))[(i / y.strides[1] * x.strides[1]) + tap]);
    }
    if (mode == CUDNN_RESAMPLE_AVGPOOL_INCLUDE_PADDING) under.resize(taps.size());
    values.push_back(
        reduce(mode == CUDNN_RESAMPLE_MAXPOOL ? CUDNN_REDUCE_TENSOR_MAX : CUDNN_REDUCE_TENSOR_AVG, under));
  }
  ports.write(POOL(YDESC), values);
}

const bool has_statistics =
    register_operation({CUDNN_BACKEND_OPERATION_GEN_STATS_DESCRIPTOR,
                        {STATS(XDESC)},
                        {STATS(SUMDESC), STATS(SQSUMDESC)},
                        compute_statistics}) &&
    register_operation(
        {CUDNN_BACKEND_OPERATION_NORM_FORWARD_DESCRIPTOR,
         {NORM(XDESC), NORM(SCALE_DESC), NORM(BIAS_DESC), NORM(EPSILON_DESC), NORM(EXP_AVG_FACTOR_DESC),
          NORM(INPUT_RUNNING_MEAN_DESC), NORM(INPUT_RUNNING_VAR_DESC)},
         {NORM(YDESC), NORM(MEAN_DESC), NORM(INV_VARIANCE_DESC), NORM(OUTPUT_RUNNING_MEAN_DESC),
          NORM(OUTPUT_RUNNING_VAR_DESC)},
         compute_norm,
         check_norm}) &&
    register_operation(
        {CUDNN_BACKEND_OPERATION_RESAMPLE_FWD_DESCRIPTOR,
         {POOL(XDESC)},
         {POOL(YDESC)},
         compute_pooling,
         [](const Node& operation) { REQUIRE(NOT_SUPPORTED, !operation.has(POOL(IDXDESC))); }});

}  // namespace
}  // namespace gpurepro::fake

#undef POOL
#undef STATS
#undef NORM
