#include "scenario/json_schema.h"

#include "scenario/fields.h"
#include "text/json.h"
#include "text/overloaded.h"

namespace gpurepro::inline scenario {
namespace {

Json schema_reference(const std::string& name) { return {{"$ref", "#/definitions/" + name}}; }
Json requiring(const char* key) { return {{"required", Json::array({key})}}; }
Json schema_of_list(const Json& item) { return {{"type", "array"}, {"items", item}}; }
Json schema_of_one_or_list(const Json& item) { return {{"anyOf", {item, schema_of_list(item)}}}; }

Json schema_of_rows(const Field::Tables& tables);

Json schema_of(const Field::Place& place) {
  return std::visit(
      Overloaded{[](bool*) { return Json{{"type", "boolean"}}; },
                 [](int64_t*) { return Json{{"type", "integer"}}; },
                 [](double*) { return Json{{"type", "number"}}; },
                 [](std::string*) { return schema_reference("text"); },
                 [](std::vector<std::string>*) { return schema_of_one_or_list({{"type", "string"}}); },
                 [](Dims*) { return schema_reference("axes"); },
                 [](Field::Axes) { return schema_reference("axes"); },
                 [](Field::Pads) { return schema_reference("padding"); },
                 [](Field::Bytes) { return schema_reference("size"); },
                 [](Field::ByteList) { return schema_of_list(schema_reference("size")); },
                 [](const Field::Tables& tables) { return schema_of_rows(tables); },
                 [](const Field::Choice& choice) {
                   return Json{{"enum", std::vector(choice.names.begin(), choice.names.end())}};
                 }},
      place);
}

Json properties_of(FieldList fields) {
  Json properties = Json::object();
  for (const Field& field : fields) properties[field.key] = schema_of(field.place());
  return properties;
}

Json properties_of_table(auto table) { return properties_of(fields_of(table)); }

Json schema_of_table(const Json& properties) {
  return {{"type", "object"}, {"properties", properties}, {"additionalProperties", false}};
}

Json schema_of_rows(const Field::Tables& tables) {
  FieldList fields = tables.row(0);
  Json row = schema_of_table(properties_of(fields));
  for (const Field& field : fields) {
    if (field.is_required) row["required"].push_back(field.key);
  }
  return schema_of_list(row);
}

// The keys that these kinds take, for when `kind` is one of them.
Json schema_of_kinds(Problem problem, const Json& kinds) {
  FieldList fields;
  problem->list_fields(fields);
  Json keys = Json::array();
  Json needed = Json::array();
  for (const Field& field : fields) {
    keys.push_back(field.key);
    if (field.is_required) needed.push_back(field.key);
  }
  Json entry = {{"if", requiring("kind")}};
  entry["if"]["properties"]["kind"] = schema_of_one_or_list({{"enum", kinds}});
  entry["then"]["properties"] = properties_of(fields);
  entry["then"]["propertyNames"]["anyOf"] = {schema_reference("key_of_any_op"), {{"enum", keys}}};
  entry["then"]["anyOf"] = {requiring("rows"), {{"required", needed}}};
  return entry;
}

Json schema_of_op() {
  Json shared = {{"kind", nullptr},
                 {"columns", schema_of_list({{"type", "string"}})},
                 {"rows", schema_of_list({{"type", "array"}})}};
  Op op;
  shared.update(properties_of(fields_of(op)));
  FieldList own;
  op.problem->list_fields(own);
  for (const Field& field : own) shared.erase(field.key);

  Json all_kinds = Json::array();
  Json cases = Json::array();
  // Kinds that take the same keys share a case.
  std::vector<std::pair<Json, Problem>> groups;
  const auto keys_of = [](const Problem& problem) { return schema_of_kinds(problem, Json::array()); };
  for (const Problem& blank : blank_problems()) {
    if (groups.empty() || keys_of(groups.back().second) != keys_of(blank))
      groups.emplace_back(Json::array(), blank);
    groups.back().first.push_back(blank->kind());
    all_kinds.push_back(blank->kind());
  }
  for (const auto& [kinds, first] : groups) cases.push_back(schema_of_kinds(first, kinds));
  shared["kind"] = schema_of_one_or_list({{"enum", all_kinds}});
  return {{"type", "object"},
          {"properties", shared},
          {"anyOf", {requiring("kind"), requiring("rows")}},
          {"allOf", cases}};
}

Json schema_definitions() {
  Json definitions = Json::parse(R"({
    "text": {"type": ["string", "integer"]},
    "size": {"description": "Bytes, or a number with a unit, such as \"301.5 MiB\".",
             "type": ["string", "integer"], "minimum": 0, "pattern": "^\\s*[0-9.]"},
    "axes": {"description": "A number for each axis, or one for all.",
             "type": ["integer", "array"], "items": {"type": "integer"}},
    "padding": {"description": "A rule, one number, or a number or a pair [before, after] for each axis.",
                "anyOf": [{"enum": ["same", "valid"]},
                          {"type": ["integer", "array"], "items": {"$ref": "#/definitions/axes"}}]}
  })");
  const Json op = schema_of_op();
  for (const auto& entry : op.at("properties").items())
    definitions["key_of_any_op"]["enum"].push_back(entry.key());
  definitions["op"] = op;
  definitions["memory"] = schema_of_table(properties_of_table(MemoryLimits{}));
  return definitions;
}

}  // namespace

std::string scenario_json_schema() {
  Json expect = schema_of_table({{"outcome", {{"enum", names(Outcome{})}}}});
  expect["required"] = Json::array({"outcome"});
  Json ops = schema_of_list(schema_reference("op"));
  ops["minItems"] = 1;

  Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"},
                 {"title", "gpurepro scenario"},
                 {"description",
                  "Written by `gpurepro generate scenario-schema`. It checks keys and types; "
                  "`gpurepro check` also checks that the sizes fit together."}};
  schema.update(schema_of_table({{"schema", {{"const", scenario_schema}}},
                                 {"name", schema_reference("text")},
                                 {"description", schema_reference("text")},
                                 {"assumed", schema_of_one_or_list({{"type", "string"}})},
                                 {"op", ops},
                                 {"call", schema_of_table(properties_of_table(CallOptions{}))},
                                 {"memory", schema_reference("memory")},
                                 {"origin", schema_of_table(properties_of_table(Origin{}))},
                                 {"expect", expect}}));
  schema["required"] = Json::array({"schema", "op"});
  schema["definitions"] = schema_definitions();
  return json_text(schema) + "\n";
}

}  // namespace gpurepro::inline scenario
