// The keys of a table in a scenario, each tied to its value. One list serves the reader, the writer and the
// schema.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <variant>

#include "ops/window.h"

namespace gpurepro::inline ops {

class FieldList;

struct Field {
  // One number may stand for every axis of `like`.
  struct Axes {
    Dims* sizes;
    const Dims* like;
  };
  struct Pads {
    Padding* padding;
    const Dims* like;
  };
  // These may be given with a unit.
  struct Bytes {
    int64_t* count;
    bool written_with_unit;
  };
  struct ByteList {
    std::vector<int64_t>* counts;
  };
  struct Choice {
    std::span<const std::string_view> names;
    size_t chosen;
    std::function<void(size_t)> choose;
  };
  // A list of tables, each with the keys that `list_fields(FieldList&, Row&)` gives.
  struct Tables {
    size_t count;
    std::function<FieldList(size_t)> row;  // one past the last adds a row
  };
  using Place = std::variant<bool*, int64_t*, double*, std::string*, Dims*, std::vector<std::string>*, Axes,
                             Pads, Bytes, ByteList, Choice, Tables>;

  const char* key;
  std::function<Place()> place;  // asking for it gives an empty optional a value
  bool is_written = true;
  bool is_required = false;
  bool was_given = false;  // set by the reader
};

class FieldList {
 public:
  // Optional, but always written.
  void usual(const char* key, auto& value) {
    fields_.push_back({key, [&value] { return place_of(value); }});
  }
  void required(const char* key, auto& value) {
    usual(key, value);
    fields_.back().is_required = true;
  }
  // Written only where it differs from the fallback.
  template <class Value>
  void optional(const char* key, Value& value, const std::type_identity_t<Value>& fallback = {}) {
    usual(key, value);
    fields_.back().is_written = value != fallback;
  }

  void axes(const char* key, Dims& value, const Dims& like) {
    fields_.push_back({key, [&] { return Field::Axes{&value, &like}; }, !value.empty()});
  }
  void required_axes(const char* key, Dims& value, const Dims& like) {
    fields_.push_back({key, [&] { return Field::Axes{&value, &like}; }, true, true});
  }
  void padding(const char* key, Padding& value, const Dims& like) {
    fields_.push_back({key, [&] { return Field::Pads{&value, &like}; }});
  }
  void byte_count(const char* key, int64_t& value) {
    fields_.push_back({key, [&] { return Field::Bytes{&value, false}; }});
  }
  void bytes(const char* key, std::optional<int64_t>& value) {
    fields_.push_back({key, [&] { return Field::Bytes{&filled(value), true}; }, value.has_value()});
  }
  void bytes(const char* key, std::vector<int64_t>& values) {
    fields_.push_back({key, [&] { return Field::ByteList{&values}; }, !values.empty()});
  }

  template <class Row>
  void tables(const char* key, std::vector<Row>& rows) {
    const auto row = [&rows](size_t index) {
      FieldList fields;
      list_fields(fields, index < rows.size() ? rows[index] : rows.emplace_back());
      return fields;
    };
    fields_.push_back({key, [&rows, row] { return Field::Tables{rows.size(), row}; }, true, true});
  }

  auto begin() { return fields_.begin(); }
  auto end() { return fields_.end(); }

  const Field* find(std::string_view key) const {
    for (const Field& field : fields_) {
      if (field.key == key) return &field;
    }
    return nullptr;
  }

 private:
  template <class Value>
  static Value& filled(std::optional<Value>& value) {
    return value ? *value : value.emplace();
  }

  template <class Value>
  static Field::Place place_of(Value& value) {
    return &value;
  }
  template <class Value>
  static Field::Place place_of(std::optional<Value>& value) {
    return place_of(filled(value));
  }
  template <class Enum>
    requires NamedEnum<Enum>
  static Field::Place place_of(Enum& value) {
    static constexpr auto choices = names(Enum{});
    return Field::Choice{choices, static_cast<size_t>(value),
                         [&value](size_t index) { value = static_cast<Enum>(index); }};
  }

  std::vector<Field> fields_;
};

}  // namespace gpurepro::inline ops
