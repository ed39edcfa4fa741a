// Scenarios to JSON, and from that to TOML.
#include <fmt/format.h>

#include <algorithm>
#include <type_traits>

#include "scenario/fields.h"
#include "scenario/scenario_file.h"
#include "text/json.h"
#include "text/json_walk.h"
#include "text/quantities.h"

namespace gpurepro::inline scenario {
namespace {

Json json_of(const auto* value) { return *value; }
Json json_of(Field::Axes axes) { return *axes.sizes; }
Json json_of(const Field::Choice& choice) { return choice.names[choice.chosen]; }
Json json_of(Field::Bytes value) {
  return value.written_with_unit ? Json(exact_bytes(*value.count)) : Json(*value.count);
}

Json json_of(Field::ByteList list) {
  Json json;
  for (const int64_t count : *list.counts) json.push_back(exact_bytes(count));
  return json;
}

Json json_of(Field::Pads pads) {
  const auto& [rule, before, after] = *pads.padding;
  if (rule != Padding::Rule::given) return rule == Padding::Rule::same ? "same" : "valid";
  if (before == after) return before;
  Json pairs;
  for (size_t axis = 0; axis < std::min(before.size(), after.size()); ++axis)
    pairs.push_back(Dims{before[axis], after[axis]});
  return pairs;
}

Json json_of(const Field::Tables& tables);

Json json_of_fields(FieldList fields) {
  Json json = Json::object();
  for (const Field& field : fields) {
    if (field.is_written)
      json[field.key] = std::visit([](const auto& place) { return json_of(place); }, field.place());
  }
  return json;
}

Json json_of(const Field::Tables& tables) {
  Json json = Json::array();
  for (size_t index = 0; index < tables.count; ++index) json.push_back(json_of_fields(tables.row(index)));
  return json;
}

Json written(auto value) { return json_of_fields(fields_of(value)); }

// JSON's strings, numbers and booleans are TOML's too, but for DEL. toml++ would sort the keys.
std::string toml_value(const Json& value) {
  if (value.is_primitive()) return fmt::format("{}", fmt::join(split(json_text(value), '\x7F'), "\\u007F"));
  std::vector<std::string> items;
  if (value.is_object()) {
    for (const auto& [key, item] : value.items()) items.push_back(key + " = " + toml_value(item));
    return fmt::format("{{ {} }}", fmt::join(items, ", "));
  }
  for (const Json& item : value) items.push_back(toml_value(item));
  const std::string one_line = fmt::format("[{}]", fmt::join(items, ", "));
  return one_line.size() <= 90 ? one_line : fmt::format("[\n  {},\n]", fmt::join(items, ",\n  "));
}

std::string toml_table(const Json& table) {
  std::string text;
  for (const auto& [key, value] : table.items()) {
    if (value.is_object()) {
      text += fmt::format("\n[{}]\n{}", key, toml_table(value));
    } else if (key == "op") {
      for (const Json& op : value) text += "\n[[op]]\n" + toml_table(op);
    } else if (key != "assumed" || !value.empty()) {
      text += fmt::format("{} = {}\n", key, toml_value(value));
    }
  }
  return text;
}

}  // namespace

void to_json(Json& json, const Op& value) {
  json = {{"kind", std::string(value.problem->kind())}};
  json.update(written(value));
}

void to_json(Json& json, const MemoryLimits& value) { json = written(value); }

void to_json(Json& json, const Scenario& value) {
  json = {{"schema", scenario_schema}, {"name", value.name}};
  if (!value.description.empty()) json["description"] = value.description;
  json["assumed"] = value.assumed;
  json["op"] = value.ops;
  const auto add_table = [&](const char* key, Json table) {
    if (!table.empty()) json[key] = std::move(table);
  };
  add_table("call", written(value.call));
  add_table("memory", written(value.memory));
  add_table("origin", written(value.origin));
  if (value.expected) json["expect"]["outcome"] = *value.expected;
}

void walk_json(const JsonPlace& place, Scenario& value) {
  walk_converted(place, value, "scenario.schema.json");
}
void walk_json(const JsonPlace& place, Op& value) {
  walk_converted(place, value, "scenario.schema.json#/definitions/op");
}
void walk_json(const JsonPlace& place, MemoryLimits& value) {
  walk_converted(place, value, "scenario.schema.json#/definitions/memory");
}

std::string scenario_toml(const Scenario& scenario) { return toml_table(scenario); }

}  // namespace gpurepro::inline scenario
