#include "logs/api/record.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/scramble.h"
#include "text/words.h"

namespace gpurepro::api_log {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr size_t most_fields = 32'768;
constexpr size_t longest_body = 2 << 20;
constexpr size_t longest_lt_line = 16'384;
constexpr size_t longest_name = 128;

// What follows `opening`, up to any of `closers` or the end.
std::string_view piece_after(std::string_view text, std::string_view opening, std::string_view closers) {
  const size_t start = text.find(opening);
  if (start == npos) return {};
  text.remove_prefix(start + opening.size());
  return closers.empty() ? text : text.substr(0, text.find_first_of(closers));
}

// cuDNN writes 8907 for 8.9.7, and from 9 on 91900 for 9.19.0.
std::string dotted_version(std::string_view text) {
  const auto number = parse_integer(text);
  if (!number) return std::string(text.substr(0, longest_name));
  const int64_t unit = *number >= 90'000 ? 10'000 : 1000;
  return fmt::format("{}.{}.{}", *number / unit, *number % unit / 100, *number % 100);
}

// What follows the "i!" or "e!" that marks a record's line.
std::optional<std::string_view> after_mark(std::string_view line, char letter) {
  for (size_t at = line.find('!', 1); at != npos; at = line.find('!', at + 1)) {
    if (line[at - 1] == letter) return line.substr(at + 1);
  }
  return std::nullopt;
}

void add_field(std::string_view body, Record& record) {
  const size_t colon = body.find(": ");
  const size_t depth = body.find_first_not_of(' ');
  if (colon == npos || depth > colon || record.fields.size() == most_fields) return;
  const std::string_view rest = trim(body.substr(colon + 2));
  std::string_view value = piece_after(rest, "val=", "");
  if (value.empty()) value = piece_after(rest, "addr=", "");
  if (value.ends_with(';')) value.remove_suffix(1);
  record.fields.push_back({depth, std::string(body.substr(depth, std::min(colon - depth, longest_name))),
                           std::string(piece_after(rest, "type=", ";:")), std::string(value)});
}

// "A=0X7000 Adesc=[type=R_16F rows=3] beta=0"
void add_lt_fields(std::string_view text, Record& record) {
  size_t depth = 0;
  for (std::string_view item : split(text, ' ')) {
    for (size_t opening = item.find("=["); opening != npos; opening = item.find("=[")) {
      record.fields.push_back({.depth = depth++, .name = std::string(item.substr(0, opening))});
      item.remove_prefix(opening + 2);
    }
    const size_t equals = item.find('=');
    if (equals != npos) {
      record.fields.push_back(
          {depth, std::string(item.substr(0, equals)), "", std::string(piece_after(item, "=", "]"))});
    }
    depth -= std::min<size_t>(depth, std::ranges::count(item, ']'));
  }
}

}  // namespace

const Field* Fields::find(std::string_view name) const {
  const auto found = std::ranges::find(fields_, name, &Field::name);
  return found == fields_.end() ? nullptr : &*found;
}

Fields Fields::inside(const Field& field) const {
  const auto rest = fields_.subspan(static_cast<size_t>(&field - fields_.data()) + 1);
  const auto last = std::ranges::find_if(rest, [&](const Field& next) { return next.depth <= field.depth; });
  return Fields({rest.begin(), last});
}

Fields Fields::inside(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    if (const Field* field = find(name)) return inside(*field);
  }
  return Fields();
}

std::string_view Fields::word(std::string_view name) const {
  const Field* field = find(name);
  return field == nullptr ? std::string_view() : trim(piece_after(field->value, "", "("));
}

std::optional<int64_t> Fields::number(std::string_view name) const { return parse_integer(word(name)); }

Dims Fields::numbers(std::string_view name) const {
  const std::string_view list = word(name);
  if (!list.ends_with(']')) return {};
  Dims numbers;
  for (const std::string_view item : split(piece_after(list, "[", "]"), ',')) {
    const auto number = parse_integer(trim(item));
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

int64_t Fields::misalignment(std::string_view name) const {
  const Field* field = find(name);
  if (field == nullptr || contains(field->value, "nil") || contains(field->value, "NULL")) return 0;
  const size_t last = field->value.find_last_not_of(')');
  if (last == npos) return 0;
  const size_t digit = std::string_view("0123456789abcdef").find(lower_case(field->value.substr(last, 1)));
  return digit == npos ? 0 : static_cast<int64_t>(digit);
}

std::string_view find_heading(std::string_view line) {
  size_t mark = line.find("! CuDNN (v");
  if (mark == npos) mark = line.find("! cuBLAS (v");
  return mark != npos && mark > 0 && contains(line, ") function ") ? line.substr(mark - 1) : "";
}

std::optional<Record> read_heading(std::string_view heading) {
  if (heading[0] != 'I' && heading[0] != 'E') return std::nullopt;
  // cuBLAS prints the whole signature.
  const std::string_view signature = piece_after(heading, ") function ", "(");
  return Record{.source = heading[3] == 'C' ? Source::cudnn : Source::cublas,
                .is_error = heading[0] == 'E',
                .version = dotted_version(piece_after(heading, "(v", " )")),
                .function = std::string(signature.substr(signature.rfind(' ') + 1, longest_name))};
}

void read_body_line(std::string_view line, int64_t number, Record& record) {
  const auto body = after_mark(line, record.is_error ? 'e' : 'i');
  if (!body) return;
  const std::string_view text = body->substr(body->starts_with(' ') ? 1 : 0);
  if (text.starts_with("Process=")) {
    record.thread = text.substr(0, std::min(text.find(';', text.find("Thread=")), longest_name));
    if (record.source == Source::cublas) record.math_mode = trim(piece_after(text, "MathMode=", ";"));
    record.whole = true;
  } else if (record.is_error) {
    // A traceback starts with its innermost cause.
    if (record.message.empty() && contains(text, "_STATUS_")) record.message = trim(text).substr(0, 1024);
  } else if (!text.starts_with("Time:") && record.body.size() < longest_body) {
    if (record.body.empty()) record.body_line = number;
    record.body.append(body->substr(0, longest_body)).push_back('\n');
  }
}

std::optional<Record> read_lt_line(std::string_view line) {
  const size_t mark = line.find("[cublasLt][");
  if (mark == npos) return std::nullopt;
  const auto parts = split(line.substr(mark, 4 * longest_name), ']');  // library, thread, level, function
  if (parts.size() < 5 || !parts[3].starts_with('[')) return std::nullopt;
  const std::string_view rest = trim(line.substr(static_cast<size_t>(parts[4].data() - line.data())));
  Record record{.source = Source::cublas_lt,
                .is_error = parts[2] == "[Error",
                .function = std::string(parts[3].substr(1)),
                .thread = std::string(parts[1]),
                .whole = true};
  if (record.is_error) {
    record.message = rest.substr(0, 1024);
  } else if (contains(rest, "Adesc=[")) {
    record.body = rest.substr(0, longest_lt_line);
  }
  return record;
}

void parse_fields(Record& record) {
  if (!record.fields.empty()) return;
  if (record.source == Source::cublas_lt) return add_lt_fields(record.body, record);
  for (const std::string_view line : split(record.body, '\n')) add_field(line, record);
}

std::string_view argument_line(const Record& record, std::string_view name) {
  const std::string_view rest =
      std::string_view(record.body).substr(std::min(record.body.find(name), record.body.size()));
  return rest.substr(0, rest.find('\n'));
}

// Of an address, a reader may use whether it is null, its alignment, and which others it equals.
size_t call_key(const Record& record) {
  uint64_t key = 0;
  const auto mix = [&](std::string_view text) {
    key = kernels::scramble(key ^ std::hash<std::string_view>()(text), 0);
  };
  for (const auto* text : {&record.function, &record.version, &record.math_mode, &record.message}) mix(*text);
  std::array<std::string_view, 32> addresses;
  size_t count = 0;
  std::string_view rest = record.body;
  const char letter = record.source == Source::cublas_lt ? 'X' : 'x';
  for (size_t at = rest.find(letter, 1); at != npos && count < addresses.size();
       at = rest.find(letter, at + 1)) {
    if (rest[at - 1] != '0') continue;
    size_t end = at + 1;
    while (end < rest.size() && std::isxdigit(static_cast<unsigned char>(rest[end])) != 0) ++end;
    if (end - at <= 8) continue;
    addresses.at(count++) = rest.substr(at, end - at);
    mix(rest.substr(0, at));
    key += static_cast<uint64_t>(std::ranges::find(addresses, addresses.at(count - 1)) - addresses.begin());
    rest.remove_prefix(end - 2);
    at = 0;
  }
  mix(rest);
  return key;
}

}  // namespace gpurepro::api_log
