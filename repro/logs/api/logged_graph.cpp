#include "logs/api/logged_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "scenario/tuned_name.h"
#include "text/words.h"

namespace gpurepro::api_log {
namespace {

// cudnnBackendKnobType_t, in the order of cudnn_graph.h of 9.29. A log gives the name, a scenario the number.
constexpr auto knob_names =
    name_list("SPLIT_K", "SWIZZLE", "TILE_SIZE", "USE_TEX", "EDGE", "KBLOCK", "LDGA", "LDGB", "CHUNK_K",
              "SPLIT_H", "WINO_TILE", "MULTIPLY", "SPLIT_K_BUF", "TILEK", "STAGES", "REDUCTION_MODE",
              "CTA_SPLIT_K_MODE", "SPLIT_K_SLC", "IDX_MODE", "SLICED", "SPLIT_RS", "SINGLEBUFFER", "LDGC",
              "SPECFILT", "KERNEL_CFG", "WORKSPACE", "TILE_CGA", "TILE_CGA_M", "TILE_CGA_N", "BLOCK_SIZE",
              "OCCUPANCY", "ARRAY_SIZE_PER_THREAD", "NUM_C_PER_BLOCK", "SPLIT_COLS", "TILE_ROWS", "TILE_COLS",
              "LOAD_SIZE", "CTA_COUNT", "STREAM_K", "SPLIT_P_SLC", "TILE_M", "TILE_N", "WARP_SPEC_CFG",
              "SWAP_AB", "INPUT_TMA_ENABLE", "OUTPUT_TMA_ENABLE", "FULL_PRECISION_MATH");

constexpr std::string_view knob_prefix = "CUDNN_KNOB_TYPE_";

}  // namespace

std::optional<int64_t> GraphNode::port(std::string_view key) const {
  const auto found = ports.find(key);
  return found == ports.end() ? std::nullopt : std::optional(found->second.front());
}

std::string_view GraphNode::word(std::string_view key) const {
  const auto found = words.find(key);
  return found == words.end() ? std::string_view() : found->second;
}

std::optional<double> GraphNode::number(std::string_view key) const {
  const auto found = numbers.find(key);
  return found == numbers.end() || found->second.empty() ? std::nullopt : std::optional(found->second[0]);
}

Dims GraphNode::integers(std::string_view key) const {
  Dims whole;
  if (const auto found = numbers.find(key); found != numbers.end()) {
    for (const double value : found->second)
      whole.push_back(std::llround(std::clamp(value, -0x1p62, 0x1p62)));
  }
  return whole;
}

const GraphTensor* LoggedGraph::tensor_at(const GraphNode& node, std::string_view port) const {
  const auto uid = node.port(port);
  return uid ? &tensors.at(*uid) : nullptr;
}

std::optional<LoggedEngine> read_engine(const Fields& fields) {
  const auto number = fields.number("engine_id");
  if (number < 0) return std::nullopt;
  LoggedEngine engine;
  if (fields.find("numericalNotes") != nullptr) engine.notes.emplace();
  std::map<int64_t, int64_t> knobs;
  for (const Field& field : fields) {
    if (engine.notes && field.name.starts_with("CUDNN_NUMERICAL_NOTE_") && field.value == "true")
      engine.notes->push_back(field.name);
    if (!field.name.starts_with(knob_prefix)) continue;
    const auto* known = std::ranges::find(knob_names, field.name.substr(knob_prefix.size()));
    const auto value = parse_integer(field.value);
    if (known != knob_names.end() && value >= 0) knobs[known - knob_names.begin()] = *value;
  }
  TunedName name{.number = *number};
  for (const auto& [knob, value] : knobs) name.settings.push_back({fmt::format("k{}", knob), value});
  engine.name = format_tuned_name("eng", name);
  return engine;
}

void use_engine(const LoggedEngine& engine, Op& op) {
  op.call.algorithm = engine.name;
  if (op.dtype != DataType::f32) return;
  const auto noted = [&](std::string_view note) { return std::ranges::count(*engine.notes, note) > 0; };
  if (engine.notes && noted("CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS")) {
    op.call.math = Math::tensor_op;
  } else {
    // Where the record has no place for notes, allow what the engine may need.
    op.call.math = !engine.notes || noted("CUDNN_NUMERICAL_NOTE_TENSOR_CORE") ? Math::tf32 : Math::fma;
  }
}

}  // namespace gpurepro::api_log
