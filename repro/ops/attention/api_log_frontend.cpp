// Attention in the JSON that cudnn-frontend logs for each graph that it validates. Unlike cuDNN's own log, it
// has the scale and the window.
#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cmath>

#include "ops/attention/api_log.h"
#include "text/bad_input.h"
#include "text/json.h"

namespace gpurepro::api_log {
namespace {

// A float is the eight hexadecimal digits of its bits. The shortest decimal that gives it is taken.
std::optional<double> frontend_float(const Json& value) {
  if (value.is_null()) return std::nullopt;
  const auto digits = value.get<std::string>();
  uint32_t bits = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), bits, 16);
  return std::strtod(fmt::format("{}", std::bit_cast<float>(bits)).c_str(), nullptr);
}

class FrontendGraph {
 public:
  explicit FrontendGraph(const Json& graph) : graph_(graph), node_(graph.at("nodes").at(0)) {}

  Reading read() const {
    const std::string tag = node_.at("tag");
    if (graph_.at("nodes").size() > 1 || !tag.starts_with("SDPA") || contains(tag, "MXFP8"))
      return {.remark =
                  fmt::format("its graph, which starts with {}, is read only from cuDNN's own log", tag)};
    LoggedAttention logged{.sizes = options(tag.ends_with("BWD"))};
    const auto type = type_of(required("Q"));
    if (!type) return {.remark = "cuDNN's attention takes only 16-bit and FP8 types"};
    logged.type = *type;
    for (const char* port : {"Q", "K", "V", "O", "dO", "dQ", "dK", "dV"}) {
      if (port[0] != 'd' || logged.sizes.is_backward()) logged.parts.push_back(shape_of(required(port)));
    }
    if (const Json* bias = tensor("Bias")) logged.bias = shape_of(*bias);
    if (logged.sizes.is_backward() && type_of(required("dO")) != type)
      logged.sizes.gradient_dtype = type_of(required("dO"));
    if (tensor("Page_table_K") != nullptr || tensor("Page_table_V") != nullptr)
      return {.remark = "its attention has a paged cache, which is read only from cuDNN's own log"};
    const double usual =
        Attention{.head_size = logged.parts[0].dims.empty() ? 1 : logged.parts[0].dims.back()}.logit_scale();
    if (std::abs((logged.sizes.scale.value_or(usual) / usual) - 1) < 1e-6) logged.sizes.scale.reset();

    Reading reading = attention_reading(logged);
    if (!reading.op) return reading;
    note_differences(logged, reading);
    return reading;
  }

 private:
  static bool is_replayed(std::string_view port, const Attention& sizes) {
    constexpr auto always = name_list("Q", "K", "V", "O", "dO", "dQ", "dK", "dV", "Stats", "Attn_scale",
                                      "Bias", "dBias", "Seed", "Offset");
    if (port.starts_with("SEQ_LEN_")) return sizes.padded;
    return std::ranges::count(always, port) > 0 || port.starts_with("Descale_") ||
           port.starts_with("Scale_") || port.starts_with("Amax_");
  }

  void note_differences(const LoggedAttention& logged, Reading& reading) const {
    if (option("alibi_mask") == true) reading.differs("ALiBi is left out");
    for (const char* key : {"stats_use_log2", "unfuse_fma"}) {
      if (option(key) == true) reading.differs(fmt::format("its {} is left out", key));
    }
    for (const char* side : {"inputs", "outputs"}) {
      for (const auto& port : node_.at(side).items()) {
        if (!is_replayed(port.key(), logged.sizes) && reading.remark.size() < 400)
          reading.differs(fmt::format("its {:.40} is left out", port.key()));
      }
    }
    if (std::ranges::any_of(graph_.at("tensors"),
                            [](const Json& one) { return one.contains("ragged_offset_uid"); }))
      reading.differs("ragged sequences are padded");
    for (const char* port : {"K", "V", "O", "Bias"}) {
      if (const Json* found = tensor(port); found != nullptr && type_of(*found) != logged.type)
        reading.differs(fmt::format("its {} has the type of its queries", port));
    }
    // The frontend holds one as a function, and writes nothing of it.
    reading.differs(
        "any score modifier, such as a soft cap, is left out, since only cuDNN's own log shows one");
  }

  // Format 1.0 has a table of tensors by id, or by name where none is assigned; 2.0 has a list.
  const Json* tensor(const char* port) const {
    const Json& ports = node_.at(node_.at("inputs").contains(port) ? "inputs" : "outputs");
    if (!ports.contains(port)) return nullptr;
    const Json& id = ports.at(port);
    const Json& all = graph_.at("tensors");
    if (all.is_object()) return &all.at(id.is_string() ? id.get<std::string>() : id.dump());
    const auto found = std::ranges::find_if(all, [&](const Json& one) { return one.at("uid") == id; });
    if (found == all.end()) throw BadInput(fmt::format("it lists no tensor for {}", port));
    return &*found;
  }

  const Json& required(const char* port) const {
    if (const Json* found = tensor(port)) return *found;
    throw BadInput(fmt::format("its attention has no {}", port));
  }

  static TensorShape shape_of(const Json& tensor) { return {tensor.at("dim"), tensor.at("stride")}; }

  std::optional<DataType> type_of(const Json& tensor) const {
    const Json& own = tensor.at("data_type");
    const Json& name = own.is_null() ? graph_.at("context").at("io_data_type") : own;
    for (const auto& [spelling, type] : {std::pair{"HALF", DataType::f16},
                                         {"BFLOAT16", DataType::bf16},
                                         {"FP8_E4M3", DataType::e4m3},
                                         {"FP8_E5M2", DataType::e5m2}}) {
      if (name == spelling) return type;
    }
    return std::nullopt;
  }

  Json option(const char* key) const { return node_.value(key, Json()); }

  Attention options(bool is_backward) const {
    Attention sizes{.pass = is_backward ? Attention::Pass::backward : Attention::Pass::forward,
                    .scale = frontend_float(option("attn_scale_value")),
                    .lookahead = option("right_bound").get<std::optional<int64_t>>(),
                    // Releases before the bounds had a switch for each mask.
                    .window = option(node_.contains("left_bound") ? "left_bound" : "sliding_window_length")
                                  .get<std::optional<int64_t>>(),
                    .padded = option("padding_mask") == true,
                    .bias_gradient = tensor("dBias") != nullptr,
                    .dropout = frontend_float(option("dropout_probability")).value_or(0),
                    .inference = !is_backward && tensor("Stats") == nullptr,
                    .deterministic = option("is_deterministic_algorithm") == true};
    if (!sizes.scale && tensor("Attn_scale") == nullptr) sizes.scale = 1;
    const bool from_corner = option("causal_mask_bottom_right") == true;
    sizes.causal = sizes.lookahead == 0 || option("causal_mask") == true || from_corner;
    if (sizes.causal) sizes.lookahead.reset();
    sizes.bottom_right = from_corner || (option("diagonal_alignment") == "BOTTOM_RIGHT" &&
                                         (sizes.keys_ahead() || sizes.window));
    sizes.composite = option("implementation") == "COMPOSITE" && option("mma_core_mode") == "HALF" &&
                      !sizes.keys_ahead() && !sizes.window && sizes.dropout == 0 && tensor("Bias") == nullptr;
    return sizes;
  }

  const Json& graph_;
  const Json& node_;
};

// A graph nests five deep. The parser's own stack is on the heap, but comparing and copying recurse.
bool is_shallow(int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
  if (depth > 32) throw BadInput("it nests too deeply");
  return true;
}

}  // namespace

Reading read_frontend_graph(const Record& record) try {
  const Json graph = Json::parse(record.message, is_shallow);
  const std::string format = graph.value("json_version", "1.0");
  if (format != "1.0" && format != "2.0")
    return {.remark = fmt::format("line {}: its graph is in format {:?}, and gpurepro reads 1.0 and 2.0",
                                  record.line, format.substr(0, 20))};
  return FrontendGraph(graph).read();
} catch (const Json::parse_error& error) {
  return {.remark = fmt::format("line {}: its graph is cut or damaged at byte {}", record.line, error.byte)};
} catch (const Json::exception& error) {
  return {.remark = fmt::format("line {}: its graph is not as expected: {}", record.line, error.what())};
} catch (const BadInput& error) {
  return {.remark = fmt::format("line {}: its graph is not as expected: {}", record.line, error.what())};
}

}  // namespace gpurepro::api_log
