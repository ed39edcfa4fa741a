// Scenarios from JSON, which is also what a TOML file becomes first.
#include <fmt/format.h>

#include "ops/validation.h"
#include "scenario/field_reader.h"
#include "scenario/fields.h"
#include "scenario/hints.h"
#include "text/json.h"

namespace gpurepro::inline scenario {
namespace {

constexpr size_t most_ops = 100'000;

void read_table(const Json* table, const std::string& path, auto& value) {
  if (table == nullptr) return;
  FieldReader reader(*table, path);
  FieldList fields = fields_of(value);
  reader.read(fields);
  reader.finish();
}

const Problem& blank_problem(std::string_view kind) {
  std::vector<std::string_view> choices;
  for (const Problem& blank : blank_problems()) choices.push_back(blank->kind());
  return blank_problems()[index_of_choice(kind, choices)];
}

// One operation for each `kind`, which may be a list.
void read_ops(const Json& table, const std::string& path, const CallOptions& inherited,
              std::vector<Op>& ops) {
  std::vector<std::string> kinds;
  FieldReader(table, path).read("kind", kinds);
  if (kinds.empty()) throw BadField(path + ".kind", "is required, such as kind = \"conv_forward\"");

  for (const std::string& kind : kinds) {
    Op op;
    try {
      op.problem = blank_problem(kind);
    } catch (const BadInput& error) {
      throw BadField(path + ".kind", error.what());
    }
    FieldReader reader(table, path);
    reader.find("kind");
    FieldList fields = fields_of(op);
    reader.read(fields);
    reader.finish();

    op.problem->complete(fields, op.dtype);

    Op resolved = op;
    resolved.call = merged(op.call, inherited);
    if (const auto flaw = op.as_logged ? find_malformed(resolved) : find_invalid(resolved)) {
      throw BadField(reader.path_of(flaw->field), flaw->cause);
    }
    if (ops.size() == most_ops) throw BadField(path, "more operations than the limit of 100,000");
    ops.push_back(std::move(op));
  }
}

// An [[op]] with `columns` and `rows` stands for one [[op]] a row.
void read_entry(const Json& entry, const std::string& path, Scenario& scenario) {
  FieldReader reader(entry, path);
  std::vector<std::string> columns;
  reader.read("columns", columns);
  const Json* rows = reader.find("rows");
  if (rows == nullptr && columns.empty()) return read_ops(entry, path, scenario.call, scenario.ops);
  if (columns.empty()) throw BadField(path + ".columns", "is required with rows");
  if (rows == nullptr || !rows->is_array()) throw BadField(path + ".rows", "must be a list of rows");

  Json table;
  for (const auto& [key, value] : entry.items()) table[lower_case(key)] = value;
  table.erase("columns");
  table.erase("rows");
  for (size_t index = 0; index < rows->size(); ++index) {
    const Json& row = (*rows)[index];
    const std::string row_path = fmt::format("{}.rows[{}]", path, index);
    if (!row.is_array() || row.size() != columns.size()) {
      throw BadField(row_path, fmt::format("must list {}: {}", counted(std::ssize(columns), "value"),
                                           fmt::join(columns, ", ")));
    }
    for (size_t column = 0; column < columns.size(); ++column)
      table[lower_case(columns[column])] = row[column];
    read_ops(table, row_path, scenario.call, scenario.ops);
  }
}

void require_known_schema(FieldReader& reader) {
  std::optional<int64_t> schema;
  reader.read("schema", schema);
  if (!schema) throw BadField("schema", fmt::format("is required; start with schema = {}", scenario_schema));
  if (*schema > scenario_schema) {
    throw BadField("schema", fmt::format("{} is newer than this gpurepro, which reads up to {}; upgrade it",
                                         *schema, scenario_schema));
  }
  if (*schema < 1) throw BadField("schema", "must be at least 1");
}

}  // namespace

void from_json(const Json& json, Op& value) {
  std::vector<Op> ops;
  read_ops(json, "op", {}, ops);
  value = ops.front();
}

void from_json(const Json& json, MemoryLimits& value) {
  value = {};
  read_table(&json, "memory", value);
}

void from_json(const Json& json, Scenario& value) {
  value = {};
  FieldReader reader(json, "");
  require_known_schema(reader);
  reader.read("name", value.name);
  reader.read("description", value.description);
  reader.read("assumed", value.assumed);
  read_table(reader.find("call"), "call", value.call);
  read_table(reader.find("memory"), "memory", value.memory);
  read_table(reader.find("origin"), "origin", value.origin);
  if (const Json* table = reader.find("expect")) {
    FieldReader expect(*table, "expect");
    FieldList fields;
    fields.required("outcome", value.expected);
    expect.read(fields);
    expect.finish();
    if (value.expected == Outcome::unverified)
      throw BadField("expect.outcome", "unverified cannot be expected, since that would make it a pass");
  }
  const Json* entries = reader.find("op");
  reader.finish();

  if (entries != nullptr && !entries->is_array()) throw BadField("op", "write [[op]], with two brackets");
  for (size_t index = 0; entries != nullptr && index < entries->size(); ++index) {
    read_entry((*entries)[index], fmt::format("op[{}]", index), value);
  }
  if (value.ops.empty()) throw BadField("op", "a scenario needs at least one [[op]]");
}

}  // namespace gpurepro::inline scenario
