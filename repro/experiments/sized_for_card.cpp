#include "experiments/sized_for_card.h"

#include <algorithm>
#include <cmath>

namespace gpurepro::inline experiments {
namespace {

constexpr double multiprocessors_as_written = 128;

// cuDNN's graph API came with 8, and the attention that we build with 8.9.3.
constexpr Version first_cudnn_for_graphs{8, 9, 3};

bool machine_has(const Op& op, const Gpu& gpu, std::optional<Version> cudnn) {
  const Version capability = parse_version(gpu.compute_capability).value_or(Version{});
  const bool is_graph = op.problem->family().graph_api_only;
  if (is_graph && cudnn.value_or(first_cudnn_for_graphs) < first_cudnn_for_graphs) return false;
  if (op.dtype == DataType::e2m1) return capability.major >= 10;
  if (is_fp8(op.dtype)) return capability >= Version{8, 9};
  return capability.major >= 8 || !(is_graph || op.dtype == DataType::bf16 || op.math() == Math::tf32);
}

void scale(const Dimension& dimension, double share) {
  int64_t& size = *dimension.value;
  const auto scaled = [&](double by, int64_t step) {
    return step * static_cast<int64_t>(std::ceil(static_cast<double>(size) * by / static_cast<double>(step)));
  };
  const bool is_side =
      dimension.name == "m" || dimension.name == "n" || dimension.name == "k" || dimension.name == "queries";
  if (is_side && size >= 1024) size = scaled(std::sqrt(share), 256);
  if (dimension.name == "batch" && size >= 128) size = scaled(share, 1);
}

}  // namespace

Scenario sized_for_card(Scenario scenario, const Gpu& gpu, std::optional<Version> cudnn) {
  std::vector<Op> ops;
  for (size_t index = 0; index < scenario.ops.size(); ++index) {
    if (!machine_has(scenario.resolved_op(index), gpu, cudnn)) continue;
    for (const Dimension& dimension : ops.emplace_back(scenario.ops[index]).problem->dimensions())
      scale(dimension,
            static_cast<double>(std::max<int64_t>(gpu.multiprocessors, 1)) / multiprocessors_as_written);
  }
  scenario.ops = std::move(ops);
  return scenario;
}

}  // namespace gpurepro::inline experiments
