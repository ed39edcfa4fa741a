// The engines of the graph API, their knobs, and what the heuristics make of them.
#pragma once

#include <array>

#include "fake/cudnn/since_8/convolutions.h"

namespace gpurepro::fake {

// A graph is one convolution, which has engines of its own, or any other.
struct GraphProblem {
  explicit GraphProblem(const Node& graph);

  std::optional<GraphConvolution> lone;
  std::optional<FusedGraph> fused;
  int64_t alignment = 256;  // the least of its tensors

  int64_t engine_count() const;
};

struct KnobRange {
  cudnnBackendKnobType_t type;
  int64_t least;
  int64_t most;
};

// An engine has both knobs or neither.
constexpr std::array<KnobRange, 2> knob_ranges = {
    {{CUDNN_KNOB_TYPE_TILE_SIZE, 0, 3}, {CUDNN_KNOB_TYPE_SPLIT_K_SLC, 1, 4}}};
using Knobs = std::array<int64_t, 2>;
constexpr Knobs usual_knobs = {1, 1};

struct Engine {
  int64_t index = 0;
  Method method;
  Sizes notes;             // numerical
  std::string_view modes;  // the heuristics that offer it: A, B, and F for fallback
  bool has_knobs = false;
  bool compiles_at_run_time = false;
};

// Those that can do the problem.
std::vector<Engine> engines_for(const GraphProblem& problem);

Offer offer_for(const GraphProblem& problem, const Engine& engine, const Knobs& knobs);

struct Configuration {
  Engine engine;
  Knobs knobs;
};
std::vector<Configuration> heuristic_configurations(const GraphProblem& problem, char mode);

}  // namespace gpurepro::fake
