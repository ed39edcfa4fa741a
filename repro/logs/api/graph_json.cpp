// The JSON that cuDNN 9 logs of an operation graph. NVIDIA does not document it; this is what 9.10, 9.19 and
// 9.29 write.
#include <fmt/format.h>

#include "logs/api/logged_graph.h"
#include "text/bad_input.h"
#include "text/json.h"
#include "text/json_reading.h"
#include "text/words.h"

namespace gpurepro::api_log {
namespace {

constexpr int64_t latest_graph_schema = 6;
constexpr size_t most_graph_parts = 1024;  // tensors, and nodes

void read_key(const Json& table, const char* key, auto& value, bool is_required = false) {
  const auto found = table.find(key);
  if (found == table.end() && is_required) throw BadInput(fmt::format("\"{}\" is missing", key));
  try {
    if (found != table.end()) found->get_to(value);
  } catch (const Json::type_error&) {
    throw BadInput(fmt::format("\"{}\" is {:.40}", key, json_text(*found, -1)));
  }
}

const Json& list_at(const Json& graph, const char* key) {
  const auto found = graph.find(key);
  if (found == graph.end() || !found->is_array() || found->empty())
    throw BadInput(fmt::format("it has no list of \"{}\"", key));
  if (found->size() > most_graph_parts)
    throw BadInput(fmt::format("it has more than {} {}", with_commas(most_graph_parts), key));
  return *found;
}

GraphTensor tensor_of_json(const Json& json) {
  constexpr auto known = name_list("name", "dataType", "dim", "stride", "ptrAlignment", "isVirtual",
                                   "isByValue", "vectCount", "vectDim", "reordering", "isRagged");
  GraphTensor tensor{.is_ragged = json.contains("isRagged")};
  std::string name;
  read_key(json, "name", name, true);
  if (!parse_integer(name)) throw BadInput(fmt::format("a tensor is named {:.40?}", name));
  tensor.uid = *parse_integer(name);
  read_key(json, "dataType", tensor.type, true);
  read_key(json, "dim", tensor.dims, true);
  read_key(json, "stride", tensor.strides, true);
  read_key(json, "ptrAlignment", tensor.alignment);
  read_key(json, "isVirtual", tensor.is_virtual);
  read_key(json, "isByValue", tensor.by_value);
  read_key(json, "vectCount", tensor.vector_count);
  read_key(json, "vectDim", tensor.vector_axis);
  read_key(json, "reordering", tensor.reordering);
  if (tensor.dims.empty() || tensor.dims.size() != tensor.strides.size())
    throw BadInput(fmt::format("tensor {} has not one stride for each size", tensor.uid));
  for (const auto& item : json.items()) {
    if (std::ranges::count(known, item.key()) == 0) tensor.unread_keys.push_back(item.key());
  }
  return tensor;
}

void add_setting(GraphNode& node, const std::string& key, const Json& value, const LoggedGraph& graph) {
  if (value.is_array()) {
    for (const Json& item : value) add_setting(node, key, item, graph);
  } else if (value.is_number() || value.is_boolean()) {
    node.numbers[key].push_back(value.is_boolean() ? double(value.get<bool>()) : value.get<double>());
  } else if (!value.is_string()) {
    node.words[key] = json_text(value, -1);
  } else if (const auto uid = parse_integer(value.get<std::string>())) {
    if (!graph.tensors.contains(*uid))
      throw BadInput(fmt::format("a node names tensor {}, which is not listed", *uid));
    node.ports[key].push_back(*uid);
  } else {
    node.words[key] = value.get<std::string>();
  }
}

GraphNode node_of_json(const Json& json, const LoggedGraph& graph) {
  std::string operation;
  read_key(json, "operation", operation, true);
  GraphNode node{.type = std::string(operation_in(operation).value_or(operation).substr(0, 64))};
  for (const auto& [key, value] : json.items()) {
    if (key == "pad") {
      for (const char* side : {"pad_lower", "pad_upper"}) add_setting(node, side, value, graph);
    } else if (key != "operation") {
      add_setting(node, node.type == "RNG" && key == "yDesc" ? "Y" : key, value, graph);
    }
  }
  return node;
}

std::optional<LoggedEngine> engine_of_json(const Json& document) {
  Json engine = Json::object();
  read_key(document, "engine", engine);
  if (!engine.contains("engineId")) return std::nullopt;
  std::vector<Field> fields = {{.name = "engine_id", .value = json_text(engine["engineId"], -1)}};
  for (const auto& [knob, value] : engine["knobChoices"].items())
    fields.push_back({.name = knob, .value = json_text(value, -1)});
  return read_engine(Fields(fields));
}

}  // namespace

GraphReading read_graph_json(std::string_view text) {
  GraphReading reading;
  try {
    const Json document = parse_json(text);
    int64_t schema = 0;
    read_key(document, "schemaVersion", schema);
    if (schema > latest_graph_schema) {
      reading.newer_format = fmt::format("its graph is in format {}, and this gpurepro knows up to {}",
                                         schema, latest_graph_schema);
    }
    if (!document.contains("operationGraph")) throw BadInput("\"operationGraph\" is missing");
    LoggedGraph graph;
    for (const Json& json : list_at(document["operationGraph"], "tensors")) {
      GraphTensor tensor = tensor_of_json(json);
      graph.tensors.emplace(tensor.uid, std::move(tensor));
    }
    for (const Json& json : list_at(document["operationGraph"], "nodes"))
      graph.nodes.push_back(node_of_json(json, graph));
    reading.engine = engine_of_json(document);
    reading.graph = std::move(graph);
  } catch (const Json::parse_error& error) {
    reading.flaw = error.byte > text.size() ? fmt::format("its graph is cut short after {}",
                                                          counted(std::ssize(text), "character"))
                                            : fmt::format("its graph is damaged at character {}", error.byte);
  } catch (const Json::exception&) {
    reading.flaw = "its graph has a number that is out of range";
  } catch (const std::length_error& error) {
    reading.flaw = fmt::format("its graph cannot be read: {}", error.what());
  } catch (const BadInput& error) {
    reading.flaw = fmt::format("its graph cannot be read: {}", error.what());
  }
  return reading;
}

}  // namespace gpurepro::api_log
