#include "worker/calls/graph/engines.h"

#include <fmt/format.h>

#include <set>
#include <thread>

#include "process/cpu_quota.h"
#include "text/words.h"
#include "worker/libraries/driver.h"
#include "worker/libraries/multiprocessor_limit.h"

namespace gpurepro::inline worker {
namespace {

bool has_note(const std::vector<std::string>& notes, std::string_view start) {
  return std::ranges::any_of(notes, [&](const std::string& note) { return note.starts_with(start); });
}

NumericalClass class_of_engine(const std::vector<std::string>& notes, DataType type) {
  const bool rounds_to_tf32 = type == DataType::f32 && has_note(notes, "tensor_core");
  if (rounds_to_tf32 || has_note(notes, "down_convert_inputs") ||
      has_note(notes, "reduced_precision_reduction"))
    return NumericalClass::reduced;
  return has_note(notes, "fft") || has_note(notes, "winograd") ? NumericalClass::transform
                                                               : NumericalClass::direct;
}

struct Heuristic {
  const char* name;
  cudnnBackendHeurMode_t mode;
};

// Mode A is the later name of INSTANT. A release that lacks another mode refuses it.
std::array<Heuristic, 3> heuristic_modes() {
  return {{{"a", cudnn_version() < Version{8, 6} ? CUDNN_HEUR_MODE_INSTANT : CUDNN_HEUR_MODE_A},
           {"b", CUDNN_HEUR_MODE_B},
           {"fallback", CUDNN_HEUR_MODE_FALLBACK}}};
}

// cuDNN calls a knob that does not suit the problem a bad parameter, and the frameworks move on.
// So they do from one engine that needs NVRTC or a newer driver.
Failure as_refusal(Failure failure) {
  for (const char* status : {"BAD_PARAM", "NOT_SUPPORTED", "RUNTIME_PREREQUISITE_MISSING"}) {
    if (contains(failure.status, status)) failure.outcome = Outcome::declined;
  }
  return failure;
}

// After a heuristic has offered nothing, cuDNN 9's last error has a line of JSON for each engine that it
// tried, and under that "Warning: STATUS; Reason: WHY at: CODE", with the innermost cause first.
std::vector<Failure> engines_dropped() {
  std::string text(size_t{1} << 18U, '\0');
  if (auto* get = cudnn_library().find<void(char*, size_t)>("cudnnGetLastErrorString"))
    get(text.data(), text.size() - 1);
  const auto between = [](std::string_view line, std::string_view before, std::string_view after) {
    line.remove_prefix(contains(line, before) ? line.find(before) + before.size() : line.size());
    return line.substr(0, line.find(after));
  };
  std::vector<Failure> refusals;
  std::string_view engine;
  for (const std::string_view line : split(split(text, '\0').front(), '\n')) {
    if (!engine.empty() && contains(line, "Reason: ")) {
      refusals.push_back(failure_here(Outcome::call_failed,
                                      fmt::format("eng{}: {}", engine, between(line, "Reason: ", "\n")),
                                      "cudnnBackendFinalize", std::string(between(line, ": ", ";"))));
    }
    engine = between(line, "{\"engineId\":", ",");
  }
  return refusals;
}

class EnginePlan : public Plan {
 public:
  EnginePlan(Algorithm algorithm, BackendDescriptor plan, std::vector<int64_t> tensor_ids,
             const HostScalars& scalars, cudnnHandle_t handle)
      : Plan(std::move(algorithm)),
        plan_(std::move(plan)),
        tensor_ids_(std::move(tensor_ids)),
        handle_(handle) {
    for (const auto& [id, bits] : scalars) {
      tensor_ids_.push_back(id);
      scalars_.push_back({bits});
    }
  }

  MaybeFailure bind(const Binding& binding) override {
    if (as_byte_count(binding.workspace_bytes) < *algorithm().workspace_bytes) {
      return failure_here(
          Outcome::skipped,
          fmt::format("the graph API is never told a workspace's size, so it would overrun one of "
                      "less than {} bytes",
                      with_commas(*algorithm().workspace_bytes)));
    }
    std::vector<void*> pointers = binding.operands;
    for (Scalar& scalar : scalars_) pointers.push_back(&scalar);
    addresses_ = BackendDescriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
                     .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, tensor_ids_)
                     .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, pointers)
                     .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, binding.workspace)
                     .finalize();
    return addresses_->failure();
  }

  MaybeFailure launch() override {
    return CUDNN_CALL(cudnnBackendExecute, handle_, plan_.raw(), addresses_->raw());
  }

 private:
  // As aligned as any tensor is declared to be.
  struct alignas(256) Scalar {
    uint64_t bits;
  };

  BackendDescriptor plan_;
  std::vector<Scalar> scalars_;
  std::vector<int64_t> tensor_ids_;
  cudnnHandle_t handle_;
  std::optional<BackendDescriptor> addresses_;
};

}  // namespace

Fallible<OperationGraph> planned_for(const BackendDescriptor& descriptor, const Handles& handles) {
  OperationGraph graph{descriptor};
  if (const auto& properties = handles.described_card()) {
    graph.card = BackendDescriptor(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR)
                     .set(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, *properties)
                     .finalize();
    if (const auto& failure = graph.card->failure()) {
      return Failure{Outcome::skipped, Stage::load, "", "",
                     "this cuDNN rejects the card's description, and may want a key that it lacks: " +
                         describe(*failure)};
    }
  }
  if (const MaybeFailure& failure = descriptor.failure()) return *failure;
  return graph;
}

Fallible<OperationGraph> graph_of(const std::vector<BackendDescriptor>& operations, const Handles& handles) {
  BackendDescriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  graph.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operations);
  if (handles.cudnn() != nullptr) graph.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, handles.cudnn());
  return planned_for(graph.finalize(), handles);
}

Fallible<std::vector<Algorithm>> Engines::offered() {
  RETURN_IF_FAILED(ask_heuristics());
  std::vector<Algorithm> algorithms;
  deferred_.clear();
  for (Candidate* candidate : ranked_) {
    if (!suits_math(candidate->algorithm.notes)) continue;
    if (has_note(candidate->algorithm.notes, "runtime_compiled") && !graph_.card) {
      deferred_.push_back(candidate);
    } else {
      build_plan(*candidate);
    }
    algorithms.push_back(candidate->algorithm);
  }
  // If no engine is left, one that lacks a part or a driver says more about the machine than the problem.
  const auto lacks = [](const Algorithm& one) { return lack_behind(*one.refusal) != Lack::nothing; };
  if (std::ranges::all_of(algorithms, [](const Algorithm& one) { return one.refusal.has_value(); })) {
    if (const auto lacking = std::ranges::find_if(algorithms, lacks); lacking != algorithms.end()) {
      lacking->refusal->outcome = Outcome::call_failed;
      return *lacking->refusal;
    }
  }
  if (!algorithms.empty()) return algorithms;
  if (ranked_.empty()) return why_none_is_offered();
  return failure_here(Outcome::declined, "cuDNN's heuristics offer no engine for math = \"fma\"");
}

Failure Engines::why_none_is_offered() const {
  constexpr size_t most_reasons = 4;
  std::set<std::string> seen;
  std::vector<std::string> reasons;
  for (const Failure& refusal : dropped_) {
    if (graph_.card && contains(refusal.detail, "libcuda")) {
      // That stage tells that it is about this graph alone, so that others are still planned.
      return Failure{Outcome::skipped, Stage::describe, "", "",
                     "cuDNN offers engines that compile at run time only where libcuda.so.1 loads, and "
                     "has no other for this graph; the toolkit's stub of it will do"};
    }
    if (lack_behind(refusal) != Lack::nothing) return refusal;
    if (seen.insert(refusal.detail.substr(refusal.detail.find(':'))).second)
      reasons.push_back(refusal.detail);
  }
  const size_t shown = std::min(reasons.size(), most_reasons);
  return failure_here(Outcome::declined,
                      fmt::format("cuDNN's heuristics offer no engine{}{}{}", reasons.empty() ? "" : ": ",
                                  fmt::join(std::span(reasons).first(shown), "; "),
                                  shown < reasons.size() ? "; and others" : ""));
}

Fallible<std::vector<Algorithm>> Engines::unoffered(uint64_t seed, int64_t count) {
  ask_heuristics();  // if they fail, they offer nothing
  auto spaces = knob_spaces(graph_);
  if (!spaces) return spaces.failure();
  std::erase_if(*spaces, [&](const KnobSpace& space) {
    return has_note(space.notes, "runtime_compiled") || !suits_math(space.notes);
  });

  // The engines take turns. Most random settings are illegal, so each turn is a number of draws, and an
  // engine that yields nothing in a turn drops out.
  constexpr int draws_a_turn = 200;
  std::set<std::string> seen;
  for (const Candidate* candidate : ranked_) seen.insert(candidate->algorithm.name);
  std::vector<Algorithm> found;
  int64_t draw = 0;
  const auto take_turn = [&](const KnobSpace& space) {
    for (const int64_t last = draw + draws_a_turn; draw < last && std::ssize(found) < count;) {
      const EngineChoice choice = space.random_choice(kernels::scramble(seed, draw++));
      if (!seen.insert(engine_name(choice)).second) continue;
      const auto config = chosen_config(graph_, choice);
      if (!config) continue;
      Candidate& candidate = remember(*config);
      build_plan(candidate);
      if (candidate.plan) {
        found.push_back(candidate.algorithm);
        return true;
      }
      candidates_.erase(config->name);
    }
    return false;
  };
  while (!spaces->empty()) {
    std::vector<KnobSpace> fruitful;
    for (KnobSpace& space : *spaces) {
      if (take_turn(space)) fruitful.push_back(std::move(space));
    }
    *spaces = std::move(fruitful);
  }
  return found;
}

Fallible<std::unique_ptr<Plan>> Engines::plan(const std::string& name) {
  const auto choice = parse_engine_name(name);
  if (!choice) return unknown_algorithm(name, "engines, named like eng23 or eng23{k2=1,k13=0}");
  ask_heuristics();  // an engine can be named even if they fail
  if (!candidates_.contains(engine_name(*choice))) {
    const auto config = chosen_config(graph_, *choice);
    if (!config) return as_refusal(config.failure());
    remember(*config);
  }
  Candidate& candidate = candidates_.at(engine_name(*choice));
  if (std::erase(deferred_, &candidate) > 0 && cudnn_version().major >= 9) {
    build_with_next_deferred(candidate);
  } else {
    build_plan(candidate);
  }
  if (candidate.algorithm.refusal) return *candidate.algorithm.refusal;
  return {std::make_unique<EnginePlan>(candidate.algorithm, *candidate.plan, tensor_ids_, scalars_,
                                       handles_.cudnn())};
}

MaybeFailure Engines::ask_heuristics() {
  if (!ranked_.empty()) return {};
  MaybeFailure first_failure;
  dropped_.clear();
  for (const auto& [name, mode] : heuristic_modes()) {
    const auto configs = heuristic_configs(graph_, mode);
    if (!configs) {
      if (mode != CUDNN_HEUR_MODE_B && mode != CUDNN_HEUR_MODE_FALLBACK) first_failure = configs.failure();
      continue;
    }
    if (configs->empty()) std::ranges::copy(engines_dropped(), std::back_inserter(dropped_));
    for (const EngineConfig& config : *configs) {
      Candidate& candidate = remember(config);
      auto& heuristics = candidate.algorithm.heuristics;
      if (heuristics.empty()) ranked_.push_back(&candidate);
      if (heuristics.empty() || heuristics.back() != name) heuristics.emplace_back(name);
    }
  }
  return ranked_.empty() ? first_failure : std::nullopt;
}

Engines::Candidate& Engines::remember(const EngineConfig& config) {
  const Algorithm algorithm{
      .name = config.name, .numerical_class = class_of_engine(config.notes, type_), .notes = config.notes};
  return candidates_.try_emplace(config.name, Candidate{algorithm, config.descriptor}).first->second;
}

// The graph API has no math type. The frameworks get its effect by passing over engines.
bool Engines::suits_math(const std::vector<std::string>& notes) const {
  if (math_ != Math::fma) return true;
  return !has_note(notes, "down_convert_inputs") &&
         (type_ == DataType::f64 || !has_note(notes, "tensor_core"));
}

void Engines::build_plan(Candidate& candidate) const {
  if (candidate.plan) return;
  BackendDescriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
  if (!graph_.card) plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, handles_.cudnn());
  plan.set(CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP, graph_.card)
      .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, candidate.config);
  // Such a plan ends by loading its kernel, which needs a driver. On a described card none is ever launched.
  const bool needs_driver = graph_.card && has_note(candidate.algorithm.notes, "runtime_compiled");
  int64_t bytes = 0;
  if (const auto failure = needs_driver
                               ? candidate.config.get(CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE, bytes)
                               : plan.finalize().get(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, bytes)) {
    candidate.algorithm.refusal = as_refusal(*failure);
    return;
  }
  candidate.algorithm.refusal.reset();
  candidate.algorithm.workspace_bytes = as_byte_count(bytes);
  candidate.plan = plan;
}

// Whoever listed the engines and now wants one is likely to want the others next. One for each CPU takes no
// longer than one alone, so the request keeps to its deadline.
//
// Plans may be built side by side on one handle, as NVIDIA's parallel compilation sample does. Nothing
// else uses the handle meanwhile, since all threads end before this returns.
void Engines::build_with_next_deferred(Candidate& candidate) {
  CUcontext context = nullptr;
  const int spare_cpus =
      is_in_green_context() || CUDA_CALL(cuCtxGetCurrent, &context) ? 0 : usable_cpus() - 1;
  std::vector<std::jthread> threads;
  while (std::ssize(threads) < spare_cpus && !deferred_.empty()) {
    threads.emplace_back([this, context, next = deferred_.front()] {
      enter(Stage::plan);
      if (!CUDA_CALL(cuCtxSetCurrent, context)) build_plan(*next);
    });
    deferred_.erase(deferred_.begin());
  }
  build_plan(candidate);
}

}  // namespace gpurepro::inline worker
