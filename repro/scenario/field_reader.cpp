#include "scenario/field_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "scenario/hints.h"
#include "text/json.h"
#include "text/overloaded.h"
#include "text/quantities.h"

namespace gpurepro::inline scenario {
namespace {

[[noreturn]] void reject(std::string_view wanted, const Json& found) {
  throw BadInput(fmt::format("must be {}, not {:.60}", wanted, json_text(found, -1)));
}

int64_t read_bytes(const Json& json) {
  if (json.is_string()) return parse_bytes(json.get<std::string>());
  if (!json.is_number_integer() || json.get<int64_t>() < 0) reject("a size such as \"512 MiB\"", json);
  return parse_bytes(json.dump());
}

void convert(const Json& json, bool* value) {
  if (!json.is_boolean()) reject("true or false", json);
  *value = json.get<bool>();
}

void convert(const Json& json, int64_t* value) {
  if (!json.is_number_integer()) reject("a whole number", json);
  *value = json.get<int64_t>();
}

void convert(const Json& json, double* value) {
  if (!json.is_number()) reject("a number", json);
  *value = json.get<double>();
}

void convert(const Json& json, std::string* value) {
  // A whole number reads as text, for `algorithm = 1`. `version = 1.10` would lose its 0.
  if (!json.is_string() && !json.is_number_integer()) reject("text in quotes", json);
  *value = json.is_string() ? json.get<std::string>() : json.dump();
}

template <class Item>
void convert(const Json& json, std::vector<Item>* values) {
  if (!json.is_array()) return convert(json, &values->emplace_back());
  for (const Json& item : json) convert(item, &values->emplace_back());
}

void convert(const Json& json, Field::Bytes value) { *value.count = read_bytes(json); }

void convert(const Json& json, Field::ByteList list) {
  if (!json.is_array()) reject("a list of sizes", json);
  for (const Json& item : json) list.counts->push_back(read_bytes(item));
}

void convert(const Json& json, Field::Axes axes) {
  convert(json, axes.sizes);
  if (!json.is_array()) axes.sizes->resize(std::max<size_t>(axes.like->size(), 1), axes.sizes->front());
}

void convert(const Json& json, Field::Pads pads) {
  Padding& padding = *pads.padding;
  if (json.is_string()) {
    const std::string rule = lower_case(json.get<std::string>());
    if (rule != "same" && rule != "valid") reject(R"("same", "valid" or numbers)", json);
    padding.rule = rule == "same" ? Padding::Rule::same : Padding::Rule::valid;
    return;
  }
  padding.rule = Padding::Rule::given;
  for (const Json& axis : json.is_array() ? json : Json(std::vector<Json>(pads.like->size(), json))) {
    Dims sides;
    convert(axis, &sides);
    if (sides.empty() || sides.size() > 2) reject("a number or a pair [before, after] for each axis", axis);
    padding.before.push_back(sides.front());
    padding.after.push_back(sides.back());
  }
}

void convert(const Json& json, const Field::Choice& choice) {
  std::string name;
  convert(json, &name);
  choice.choose(index_of_choice(name, choice.names));
}

void read_rows(const Json& json, const Field::Tables& tables, const std::string& path) {
  if (!json.is_array()) reject("a list of tables", json);
  for (size_t index = 0; index < json.size(); ++index) {
    FieldReader reader(json[index], fmt::format("{}[{}]", path, index));
    FieldList fields = tables.row(index);
    reader.read(fields);
    reader.finish();
  }
}

}  // namespace

FieldReader::FieldReader(const Json& table, std::string path) : table_(table), path_(std::move(path)) {
  if (!table.is_object())
    throw BadField(path_, fmt::format("must be a table, not {:.60}", json_text(table, -1)));
}

const Json* FieldReader::find(const char* key) {
  known_.emplace_back(key);
  const Json* found = nullptr;
  for (const auto& [name, value] : table_.get_ref<const Json::object_t&>()) {
    if (!equal_ignoring_case(name, key) || value.is_null()) continue;
    if (found != nullptr) throw BadField(path_of(key), "is given twice");
    found = &value;
  }
  return found;
}

void FieldReader::finish() const {
  for (const auto& entry : table_.get_ref<const Json::object_t&>()) {
    const std::string key = lower_case(entry.first);
    if (std::ranges::find(known_, key) != known_.end()) continue;
    throw BadField(path_of(key), unknown_key_text(key, known_));
  }
  if (!missing_.empty()) throw BadField(path_of(missing_.front()), "is required");
}

std::string FieldReader::path_of(std::string_view key) const {
  return path_.empty() ? std::string(key) : fmt::format("{}.{}", path_, key);
}

void FieldReader::read(FieldList& fields) {
  for (Field& field : fields) {
    if (const Json* json = find(field.key)) {
      try {
        std::visit(
            Overloaded{[&](const Field::Tables& tables) { read_rows(*json, tables, path_of(field.key)); },
                       [&](const auto& place) { convert(*json, place); }},
            field.place());
      } catch (const BadField&) {
        throw;
      } catch (const BadInput& error) {
        throw BadField(path_of(field.key), error.what());
      }
      field.was_given = true;
    }
    if (field.is_required && !field.was_given) missing_.emplace_back(field.key);
  }
}

}  // namespace gpurepro::inline scenario
