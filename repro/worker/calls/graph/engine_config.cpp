#include "worker/calls/graph/engine_config.h"

#include "kernels/scramble.h"
#include "scenario/tuned_name.h"
#include "text/named_enum.h"
#include "text/words.h"
#include "worker/libraries/multiprocessor_limit.h"

namespace gpurepro::inline worker {
namespace {

// By cudnnBackendNumericalNote_t, which has only ever grown at its end.
constexpr auto numerical_note_names =
    name_list("tensor_core", "down_convert_inputs", "reduced_precision_reduction", "fft", "nondeterministic",
              "winograd", "winograd_tile_4x4", "winograd_tile_6x6", "winograd_tile_13x13", "strict_nan_prop");

constexpr int64_t most_knobs = 32;      // of one engine
constexpr int64_t last_knob_type = 63;  // leaves room for a later cuDNN's

Fallible<std::vector<std::string>> notes_of(const BackendDescriptor& engine) {
  const auto numerical = engine.get_up_to<cudnnBackendNumericalNote_t>(CUDNN_NUMERICAL_NOTE_TYPE_COUNT,
                                                                       CUDNN_ATTR_ENGINE_NUMERICAL_NOTE);
  if (!numerical) return numerical.failure();
  std::vector<std::string> notes;
  for (const size_t note : *numerical) {
    notes.push_back(note < numerical_note_names.size() ? std::string(numerical_note_names.at(note))
                                                       : "numerical_note_" + std::to_string(note));
  }
  if (cudnn_version() < Version{8, 2}) return notes;
  const auto behaviour = engine.get_up_to<cudnnBackendBehaviorNote_t>(CUDNN_BEHAVIOR_NOTE_TYPE_COUNT,
                                                                      CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE);
  if (behaviour && std::ranges::count(*behaviour, CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION) > 0)
    notes.emplace_back("runtime_compiled");
  return notes;
}

BackendDescriptor engine_of(const OperationGraph& graph, int64_t index, int32_t count_target = 0) {
  BackendDescriptor engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  if (count_target > 0) engine.set(CUDNN_ATTR_ENGINE_SM_COUNT_TARGET, count_target);
  return engine.set(CUDNN_ATTR_ENGINE_OPERATION_GRAPH, graph.descriptor)
      .set(CUDNN_ATTR_ENGINE_DEVICEPROP, graph.card)
      .set(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, index)
      .finalize();
}

Fallible<EngineConfig> read_config(const BackendDescriptor& config) {
  const auto engine = config.get_parts(1, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  if (!engine) return engine.failure();
  if (engine->empty())
    return failure_here(Outcome::call_failed, "cuDNN offered a configuration with no engine");
  EngineChoice choice;
  RETURN_IF_FAILED(engine->front().get(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, choice.engine));

  const auto knobs =
      config.get_parts(most_knobs, CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR);
  if (!knobs) return knobs.failure();
  for (const BackendDescriptor& knob : *knobs) {
    cudnnBackendKnobType_t type{};
    RETURN_IF_FAILED(knob.get(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, type));
    RETURN_IF_FAILED(knob.get(CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE, choice.knobs[type]));
  }
  auto notes = notes_of(engine->front());
  if (!notes) return notes.failure();
  return EngineConfig{engine_name(choice), std::move(*notes), config};
}

Fallible<KnobSpace> knob_space(const OperationGraph& graph, int64_t index) {
  const BackendDescriptor engine = engine_of(graph, index);
  const auto infos =
      engine.get_parts(most_knobs, CUDNN_ATTR_ENGINE_KNOB_INFO, CUDNN_BACKEND_KNOB_INFO_DESCRIPTOR);
  if (!infos) return infos.failure();
  auto notes = notes_of(engine);
  if (!notes) return notes.failure();
  KnobSpace space{.engine = index, .notes = std::move(*notes)};
  for (const BackendDescriptor& info : *infos) {
    cudnnBackendKnobType_t type{};
    int64_t least = 0;
    int64_t most = 0;
    int64_t stride = 0;
    RETURN_IF_FAILED(info.get(CUDNN_ATTR_KNOB_INFO_TYPE, type));
    RETURN_IF_FAILED(info.get(CUDNN_ATTR_KNOB_INFO_MINIMUM_VALUE, least));
    RETURN_IF_FAILED(info.get(CUDNN_ATTR_KNOB_INFO_MAXIMUM_VALUE, most));
    RETURN_IF_FAILED(info.get(CUDNN_ATTR_KNOB_INFO_STRIDE, stride));
    stride = std::max<int64_t>(stride, 1);
    space.knobs.push_back({type, least, stride, (std::max<int64_t>(most - least, 0) / stride) + 1});
  }
  return space;
}

}  // namespace

Fallible<int64_t> OperationGraph::engine_count() const {
  int64_t count = 0;
  RETURN_IF_FAILED(descriptor.get(CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT, count));
  return count;
}

std::string engine_name(const EngineChoice& choice) {
  TunedName name{.number = choice.engine};
  for (const auto& [type, value] : choice.knobs) name.settings.push_back({"k" + std::to_string(type), value});
  return format_tuned_name("eng", name);
}

std::optional<EngineChoice> parse_engine_name(std::string_view name) {
  const auto parsed = parse_tuned_name("eng", name);
  if (!parsed) return std::nullopt;
  EngineChoice choice{.engine = parsed->number};
  for (const auto& [key, value] : parsed->settings) {
    const auto type = key.starts_with('k') ? parse_integer(std::string_view(key).substr(1)) : std::nullopt;
    if (!type || *type < 0 || *type > last_knob_type) return std::nullopt;
    choice.knobs[*type] = value;
  }
  return choice;
}

Fallible<std::vector<EngineConfig>> heuristic_configs(const OperationGraph& graph,
                                                      cudnnBackendHeurMode_t mode) {
  BackendDescriptor heuristic(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristic.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph.descriptor)
      .set(CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, graph.card)
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, mode)
      .finalize();
  const auto count = heuristic.count_parts(CUDNN_ATTR_ENGINEHEUR_RESULTS);
  if (!count) return count.failure();
  const auto results =
      heuristic.get_parts(*count, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
  if (!results) return results.failure();

  std::vector<EngineConfig> configs;
  for (const BackendDescriptor& result : *results) {
    auto config = read_config(result);
    if (!config) return config.failure();
    // A heuristic that is given the target offers only the few engines that take one, or none.
    if (multiprocessor_target() > 0) {
      if (auto aimed = chosen_config(graph, *parse_engine_name(config->name))) config = std::move(aimed);
    }
    configs.push_back(std::move(*config));
  }
  return configs;
}

Fallible<EngineConfig> chosen_config(const OperationGraph& graph, const EngineChoice& choice) {
  BackendDescriptor engine = engine_of(graph, choice.engine, multiprocessor_target());
  const bool has_target = multiprocessor_target() > 0 && !engine.failure();
  if (multiprocessor_target() > 0 && !has_target) engine = engine_of(graph, choice.engine);
  std::vector<BackendDescriptor> knobs;
  knobs.reserve(choice.knobs.size());
  for (const auto& [type, value] : choice.knobs) {
    knobs.push_back(BackendDescriptor(CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR)
                        .set(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, static_cast<cudnnBackendKnobType_t>(type))
                        .set(CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE, value)
                        .finalize());
  }
  BackendDescriptor config(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
  config.set(CUDNN_ATTR_ENGINECFG_ENGINE, engine);
  if (!knobs.empty()) config.set(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, knobs);
  RETURN_IF_FAILED(config.finalize().failure());
  auto notes = notes_of(engine);
  if (!notes) return notes.failure();
  if (has_target) notes->emplace_back(count_target_note);
  return EngineConfig{engine_name(choice), std::move(*notes), config};
}

EngineChoice KnobSpace::random_choice(uint64_t seed) const {
  EngineChoice choice{.engine = engine};
  for (const Knob& knob : knobs) {
    const auto pick = static_cast<int64_t>(kernels::scramble(seed, knob.type) % knob.values);
    choice.knobs[knob.type] = knob.least + (pick * knob.stride);
  }
  return choice;
}

Fallible<std::vector<KnobSpace>> knob_spaces(const OperationGraph& graph) {
  const auto count = graph.engine_count();
  if (!count) return count.failure();
  std::vector<KnobSpace> spaces;
  for (int64_t index = 0; index < *count; ++index) {
    if (auto space = knob_space(graph, index)) spaces.push_back(std::move(*space));
  }
  return spaces;
}

}  // namespace gpurepro::inline worker
