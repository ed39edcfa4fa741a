// The records of cuDNN's, cuBLAS's and cuBLASLt's API logs, cut from lines and read as trees of arguments.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ops/tensor.h"

namespace gpurepro::api_log {

// "dimA: type=int; val=[2,4,8,6];". What follows at a greater depth is inside it.
struct Field {
  size_t depth = 0;
  std::string name;
  std::string type;
  std::string value;
};

// A run of fields: a call's arguments, or what is inside one of them. Every search goes to any depth.
class Fields {
 public:
  explicit Fields(std::span<const Field> fields = {}) : fields_(fields) {}

  bool empty() const { return fields_.empty(); }
  auto begin() const { return fields_.begin(); }
  auto end() const { return fields_.end(); }

  // Releases name one argument differently, so these take the first of the names that is there.
  Fields inside(std::initializer_list<std::string_view> names) const;
  Fields inside(const Field& field) const;

  // An enumerator loses its number: "CUDNN_DATA_FLOAT". Empty if the field is absent.
  std::string_view word(std::string_view name) const;
  std::optional<int64_t> number(std::string_view name) const;
  Dims numbers(std::string_view name) const;

  // How many bytes the pointer is past a multiple of 16.
  int64_t misalignment(std::string_view name) const;

  const Field* find(std::string_view name) const;

 private:
  std::span<const Field> fields_;
};

enum class Source { cudnn, cublas, cublas_lt, other };

struct Record {
  Source source = Source::cudnn;
  bool is_error = false;
  int64_t line = 0;
  std::string version;  // "9.19.0"; cuBLASLt gives none
  std::string function;
  std::string thread;        // with its process
  std::string math_mode;     // the cuBLAS handle's, where the record's last line gives it
  int64_t count_target = 0;  // the handle's limit on multiprocessors
  std::string message;       // an error's
  std::vector<Field> fields;
  bool whole = false;     // it reached its last line
  std::string body;       // the lines of its arguments, which parse_fields makes the fields of
  int64_t body_line = 0;  // the first of them

  Fields arguments() const { return Fields(fields); }
};

// The first line of a cuDNN or cuBLAS record without its prefix; empty for any other line.
std::string_view find_heading(std::string_view line);

// Warnings give nothing.
std::optional<Record> read_heading(std::string_view heading);

// Adds a line to a record that a heading began. A line from elsewhere changes nothing.
void read_body_line(std::string_view line, int64_t number, Record& record);

// cuBLASLt writes a whole record on one line.
std::optional<Record> read_lt_line(std::string_view line);

void parse_fields(Record& record);

// The line of an argument, without parsing the others; empty if it is absent.
std::string_view argument_line(const Record& record, std::string_view name);

// Equal for calls that differ at most in where their memory is.
size_t call_key(const Record& record);

}  // namespace gpurepro::api_log
