#include "fake/cudnn/since_8/engines.h"

#include <algorithm>

namespace gpurepro::fake {
namespace {

// On the GAN layer, engines 0, 1 and 47 give the frontier that an H200 showed, and 17 and 18 its errors.
std::vector<Engine> all_engines(const Convolution& conv) {
  const auto engine = [](int64_t index, Scratch scratch, double gan_us, Sizes notes, std::string_view modes,
                         double error = 0) {
    return Engine{index, {std::to_string(index), scratch, gan_us, false, error}, std::move(notes), modes};
  };
  const auto tunable = [](Engine plain) {
    plain.has_knobs = true;
    return plain;
  };
  const Sizes atomic = conv.pass == Pass::forward ? Sizes{} : Sizes{CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC};
  const Sizes tensor_core = {CUDNN_NUMERICAL_NOTE_TENSOR_CORE};
  Engine compiled = engine(60, Scratch::transposes, 240, tensor_core, "AB");
  compiled.compiles_at_run_time = true;
  return {
      engine(0, Scratch::none, 1821, atomic, "ABF"),
      tunable(engine(1, Scratch::indices, 558, {}, "ABF")),
      engine(2, Scratch::filter, 786, atomic, "A"),
      engine(5, Scratch::none, 1520, {}, ""),
      engine(17, Scratch::winograd, 335, {}, "AB", conv.window.size == Sizes{5, 5} ? 4e-4 : 2.5e-6),
      engine(18, Scratch::fft, 2640, {CUDNN_NUMERICAL_NOTE_FFT}, "A", 1.3e-7),
      engine(19, Scratch::winograd_fused, 640, {CUDNN_NUMERICAL_NOTE_WINOGRAD}, "B", 7e-7),
      engine(23, Scratch::transposes, 577, {}, "A"),
      tunable(engine(47, Scratch::transposes, 195, tensor_core, "AB")),
      compiled,
  };
}

std::vector<Engine> fusion_engines() {
  return {{0, {"0", Scratch::none, 400}, {}, "ABF"},
          {1, {"1", Scratch::indices, 150}, {CUDNN_NUMERICAL_NOTE_TENSOR_CORE}, "AB", true, true},
          {2, {"2", Scratch::transposes, 100}, {}, "A", false, true}};
}

}  // namespace

GraphProblem::GraphProblem(const Node& graph) {
  const auto& operations = graph[CUDNN_ATTR_OPERATIONGRAPH_OPS].nodes;
  if (operations.size() == 1) lone = convolution_in(*operations[0]);
  if (!lone) {
    alignment = fused.emplace(graph).least_alignment();
    return;
  }
  require_consistent(lone->conv);
  require_sum_type(lone->conv, lone->sum_type);
  for (const Name port : lone->ports)
    alignment = std::min(alignment, operations[0]->child(port).number(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT));
}

// For a convolution, as cuDNN 9.19 has for each pass.
int64_t GraphProblem::engine_count() const {
  return lone ? std::array{81, 85, 75}.at(static_cast<size_t>(lone->conv.pass)) : 4;
}

std::vector<Engine> engines_for(const GraphProblem& problem) {
  std::vector<Engine> able;
  const Element type = problem.lone ? problem.lone->conv.x.type : tensor_in(problem.fused->result()).type;
  for (Engine& engine : problem.lone ? all_engines(problem.lone->conv) : fusion_engines()) {
    const auto noted = [&](int64_t note) { return std::ranges::count(engine.notes, note) > 0; };
    engine.method.deterministic = !noted(CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC);
    if (noted(CUDNN_NUMERICAL_NOTE_TENSOR_CORE)) {
      engine.method.tf32 = allows_tf32(type, CUDNN_DEFAULT_MATH);
      if (problem.alignment < 16 || !(engine.method.tf32 || element_bytes(type) <= 2)) continue;
    }
    if (offer_for(problem, engine, usual_knobs).supported) able.push_back(engine);
  }
  return able;
}

// The best setting, tile 2 and split 2, is one that no heuristic offers; the last is refused.
Offer offer_for(const GraphProblem& problem, const Engine& engine, const Knobs& knobs) {
  const auto [tile, split] = knobs;
  Method method = engine.method;
  method.gan_us *=
      std::array{1.25, 1.0, 0.93, 1.1}.at(tile) * std::array{1.0, 0.932, 1.05, 1.2}.at(split - 1);
  method.scratch_share = tile == 2 ? 0.5 : 1;
  if (tile == 3 && split == 4) method.scratch = Scratch::refused;
  return problem.fused ? problem.fused->offer(method)
                       : offer_for(problem.lone->conv, method, "cudnnBackendExecute");
}

std::vector<Configuration> heuristic_configurations(const GraphProblem& problem, char mode) {
  std::vector<std::pair<Offer, Configuration>> ranked;
  for (const Engine& engine : engines_for(problem)) {
    const auto add = [&](const Knobs& knobs) {
      ranked.emplace_back(offer_for(problem, engine, knobs), Configuration{engine, knobs});
    };
    const bool planted = mode != 'F' && offer_for(problem, engine, usual_knobs).ranked_first;
    if (engine.modes.find(mode) == std::string_view::npos && !planted) continue;
    add(usual_knobs);
    if (engine.has_knobs && mode == 'B') add({0, 1});
  }
  std::ranges::stable_sort(ranked, ranks_before, &std::pair<Offer, Configuration>::first);
  std::vector<Configuration> configurations;
  configurations.reserve(ranked.size());
  for (const auto& [offer, configuration] : ranked) configurations.push_back(configuration);
  return configurations;
}

}  // namespace gpurepro::fake
