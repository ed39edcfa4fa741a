#include <fmt/format.h>

#include <algorithm>

#include "ops/convolution/problem.h"
#include "report/export/export_data.h"
#include "text/bad_input.h"
#include "text/json.h"

namespace gpurepro::inline convolution {
namespace {

Json exported_conv_algorithm(const Convolution& conv, Api api, const std::string& algorithm) {
  if (contains(algorithm, "/")) {
    throw BadInput(
        "a batch in pieces is not exported; give the batch of one piece, and the algorithm without its /N");
  }
  if (api == Api::graph) return exported_engine(algorithm);
  const auto number = legacy_algorithm_number(conv, algorithm);
  if (!number) reject_choice(algorithm, Problem(conv)->legacy_algorithms());
  return Problem(conv)->legacy_algorithms()[*number];
}

}  // namespace

Json export_data(const Op& op) {
  const auto& conv = op.problem.as<Convolution>();
  const Window window = window_of(conv);
  const bool graph = op.api() == Api::graph;
  const auto named = op.named_algorithm();
  const int64_t groups = std::max<int64_t>(conv.groups, 1);
  constexpr auto directions = name_list("forward", "backward_data", "backward_filter");
  // As in docs/checking.md: where FFT or Winograd may magnify rounding far beyond the type's own.
  const bool large_tiles = op.dtype != DataType::f64 && has_feature(op, "large_tiles");
  const bool coarse = op.dtype != DataType::f64 && (op.dtype != DataType::f32 || op.math() != Math::fma);
  Json data = {{"folder", "convolution"},
               {"needs", {"tensors", "cudnn", "math", "window", "layout", "tf_graph"}},
               {"sizes", {{"N", conv.batch}, {"C", conv.in_channels}, {"K", conv.out_channels}}},
               {"keywords",
                {{"direction", directions.at(static_cast<size_t>(conv.pass))},
                 {"layout", conv.layout},
                 {"x", python_shape(conv.batch, conv.in_channels, conv.size, conv.size)},
                 {"w", python_shape(conv.out_channels, conv.in_channels / groups, conv.filter, conv.size)},
                 {"y", python_shape(conv.batch, conv.out_channels, window.output, conv.size)},
                 {"groups", conv.groups},
                 {"large_tiles", large_tiles}}},
               {"alignment", operand_alignment(op, 32)}};
  add_window_data(data, window, conv.size, conv.padding);
  if (conv.groups != 1) {
    data["sizes"].update({{"groups", conv.groups},
                          {"Cg", conv.in_channels / groups},
                          {"Kg", std::max<int64_t>(conv.out_channels / groups, 1)}});
  }
  if (op.call.api) data["given_api"] = op.api();
  for (const std::string_view name : Problem(conv)->legacy_algorithms())
    data["legacy_names"].push_back(fmt::format("\"{}{}\"", name.size() == 1 ? "algo_" : "", name));
  add_needs(data, {{"choice", !named},
                   {"graph", graph},
                   {"recent_libraries", graph},
                   {"named_engine", graph && named},
                   {"offered_engines", graph && !named}});
  try {
    if (named) data["algorithm"] = exported_conv_algorithm(conv, op.api(), *named);
  } catch (const BadInput& error) {
    data["cpp_objection"] = error.what();
  }
  const bool may_transform =
      graph || !named || contains_any(data.value("algorithm", ""), {"fft", "winograd"});
  add_needs(data, {{"magnified", may_transform && (large_tiles || (coarse && !graph))}});
  return data;
}

}  // namespace gpurepro::inline convolution
