#include "experiments/sweep/footprint.h"

#include <gmock/gmock.h>

#include "experiments/bisection.h"
#include "ops/convolution/problem.h"
#include "ops/gemm/problem.h"
#include "scenario/catalog.h"
#include "text/quantities.h"

namespace gpurepro {
namespace {

// A 3x3 layer on 8x8 images, written for a batch of 4.
Op small_layer(int64_t in, int64_t out, Convolution::Pass pass = Convolution::Pass::forward) {
  return {.problem = Convolution{.pass = pass,
                                 .batch = 4,
                                 .in_channels = in,
                                 .out_channels = out,
                                 .size = {8, 8},
                                 .filter = {3, 3},
                                 .padding = Padding::same()}};
}
constexpr int64_t plane_bytes = int64_t{8} * 8 * 4;
constexpr int64_t tap_bytes = int64_t{3} * 3 * 4;

TEST(Footprint, OneBackwardFilterCallHasItsInputItsGradientsAndTheWeights) {
  const Footprint one = footprint_at({small_layer(2, 5, Convolution::Pass::backward_filter)}, 4, 10);
  EXPECT_EQ(one.activation_bytes, plane_bytes * 10 * 2);
  EXPECT_EQ(one.gradient_bytes, plane_bytes * 10 * 5 + tap_bytes * 2 * 5);
  EXPECT_EQ(one.weight_bytes, tap_bytes * 2 * 5);
}

TEST(Footprint, TrainingKeepsEachActivationOnceAndOneLayersGradients) {
  const Footprint net = footprint_at(with_backward_passes({small_layer(2, 5), small_layer(5, 7)}), 4, 1);
  EXPECT_EQ(net.activation_bytes, (2 + 5 + 7) * plane_bytes);
  EXPECT_EQ(net.weight_bytes, (2 * 5 + 5 * 7) * tap_bytes);
  EXPECT_EQ(net.gradient_bytes, (5 + 7) * plane_bytes + net.weight_bytes);
}

TEST(Footprint, InferenceKeepsOnlyOneLayersActivationsEvenThroughATransposedConvolution) {
  const Footprint net =
      footprint_at({small_layer(2, 5), small_layer(7, 5, Convolution::Pass::backward_data)}, 4, 1);
  EXPECT_EQ(net.activation_bytes, (5 + 7) * plane_bytes);
  EXPECT_EQ(net.gradient_bytes, 0);
}

TEST(Footprint, ARepeatedLayerIsAChainWhetherCountedOrListed) {
  Op counted = small_layer(3, 3);
  counted.count = 2;
  for (const auto& ops : {std::vector{counted}, std::vector{small_layer(3, 3), small_layer(3, 3)}}) {
    const Footprint net = footprint_at(with_backward_passes(ops), 4, 1);
    EXPECT_EQ(net.activation_bytes, plane_bytes * 3 * 3);
    EXPECT_EQ(net.weight_bytes, tap_bytes * 2 * 3 * 3);
  }
}

TEST(Footprint, AMatrixProductGrowsAlongTheAxisThatHoldsItsSamples) {
  const auto doubled = [](const Gemm& gemm) {
    return with_batch({.problem = gemm}, 4, 8).problem.as<Gemm>();
  };
  EXPECT_EQ(doubled({.m = 12, .n = 5, .k = 7}), (Gemm{.m = 24, .n = 5, .k = 7}));
  EXPECT_EQ(doubled({.m = 5, .n = 7, .k = 12, .transpose_a = true}).k, 24);
  EXPECT_EQ(doubled({.m = 3, .n = 3, .k = 3, .batch = 32}).batch, 64);
}

TEST(Footprint, TheThreeProductsOfALinearLayerAreOneLayerHoweverItStoresItsWeights) {
  const std::vector<Op> out_by_in = {{Gemm{.m = 4, .n = 5, .k = 7, .transpose_b = true, .bias = true}},
                                     {Gemm{.m = 4, .n = 7, .k = 5}},
                                     {Gemm{.m = 5, .n = 7, .k = 4, .transpose_a = true}}};
  const std::vector<Op> in_by_out = {{Gemm{.m = 4, .n = 5, .k = 7}},
                                     {Gemm{.m = 4, .n = 7, .k = 5, .transpose_b = true}},
                                     {Gemm{.m = 7, .n = 5, .k = 4, .transpose_a = true}}};
  for (const auto& ops : {out_by_in, in_by_out, with_backward_passes({in_by_out[0]})}) {
    const Footprint layer = footprint_at(ops, 4, 10);
    EXPECT_EQ(layer.weight_bytes, 5 * 7 * 4);
    EXPECT_EQ(layer.activation_bytes, 10 * (5 + 7) * 4);
    EXPECT_EQ(layer.gradient_bytes, layer.weight_bytes + layer.activation_bytes);
  }
}

TEST(Footprint, WeightsCountOnceHoweverTheirProductsAreListed) {
  const Op forward{Gemm{.m = 4, .n = 5, .k = 7, .transpose_b = true, .bias = true}};
  const Op decoding{Gemm{.m = 1, .n = 5, .k = 7, .transpose_b = true}};
  const Op input_gradient{Gemm{.m = 4, .n = 7, .k = 5}};
  const Op weight_gradient{Gemm{.m = 5, .n = 7, .k = 4, .transpose_a = true}};
  const Op turned_gradient{Gemm{.m = 7, .n = 5, .k = 4, .transpose_a = true}};
  for (const auto& ops : {std::vector{forward, decoding},
                          {forward, decoding, input_gradient, weight_gradient},
                          {forward, input_gradient, turned_gradient},
                          with_backward_passes({forward, input_gradient}),
                          with_backward_passes({decoding, forward})}) {
    EXPECT_EQ(footprint_at(ops, 1, 3).weight_bytes, 5 * 7 * 4);
  }
  EXPECT_EQ(footprint_at(with_backward_passes({forward, forward}), 1, 3).weight_bytes, 2 * 5 * 7 * 4);
}

TEST(Footprint, TheBuiltInTransformerHasTheWeightsOfItsModel) {
  const int64_t parameters = (int64_t{24} * 12 * 1024 * 1024) + (int64_t{50257} * 1024);
  const int64_t fp8_copies = int64_t{24} * 3 * 4096 * 1024;  // of both MLP matrices, and of one transposed
  EXPECT_EQ(footprint_at(load_scenarios({"transformer"}).at(0).ops, 8, 8).weight_bytes,
            (2 * parameters) + fp8_copies);
}

TEST(Footprint, TheGradientsOfABatchedProductKeepNoActivations) {
  const std::vector<Op> forward = {{Gemm{.m = 2, .n = 2, .k = 2, .transpose_a = true}},
                                   {.problem = Gemm{.m = 8, .n = 8, .k = 3, .batch = 2, .transpose_b = true}},
                                   {.problem = Gemm{.m = 8, .n = 3, .k = 8, .batch = 2}}};
  std::vector<Op> trained = forward;
  trained[1].count = trained[2].count = 2;
  trained.push_back({.problem = Gemm{.m = 8, .n = 3, .k = 8, .batch = 2, .transpose_a = true}, .count = 2});
  EXPECT_EQ(footprint_at(trained, 2, 2).activation_bytes, footprint_at(forward, 2, 2).activation_bytes);
}

TEST(Footprint, TheBoundFitsAndOneMoreDoesNot) {
  const std::vector<Op> ops = with_backward_passes({small_layer(2, 5), small_layer(5, 7)});
  for (const int64_t free : {int64_t{0}, 10 * KiB, MiB + 1, 6 * GiB}) {
    const int64_t bound = arithmetic_bound(ops, 4, free);
    EXPECT_TRUE(bound == 0 || footprint_at(ops, 4, bound).total_bytes() <= free);
    EXPECT_GT(footprint_at(ops, 4, bound + 1).total_bytes(), free);
  }
}

TEST(Bisection, FindsTheEdgeFromEitherSide) {
  for (int64_t edge = 1; edge < 40; ++edge) {
    EXPECT_EQ(bisect_edge(0, 40, 1, [&](int64_t value) { return value <= edge; }), edge);
    EXPECT_EQ(bisect_edge(40, 0, 4, [&](int64_t value) { return value >= edge; }), round_up(edge, 4));
  }
}

}  // namespace
}  // namespace gpurepro
