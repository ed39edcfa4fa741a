#include "logs/api/functions.h"

#include <fnmatch.h>

#include <array>
#include <ranges>

#include "ops/kinds.h"

namespace gpurepro::api_log {

#define DECLARE_ROWS(kind) std::vector<FunctionRow> kind##_functions();
GPUREPRO_KINDS(DECLARE_ROWS)

namespace {

// The first match counts, after those of the kinds. The names are those that cuDNN 7.6.5, 8.9.7 and 9.19 and
// cuBLAS 10.2 and 13.1 log.
constexpr auto function_rows = std::to_array<FunctionRow>({
    {"cudnnCreate", {Purpose::setup}},
    {"cudnnBackendExecute", {Purpose::computes, nullptr, GraphForm::tree}},
    {"cudnnBackendFinalize", {Purpose::plans, nullptr, GraphForm::tree}},
    {"cudnnBackendExecuteGraphVisualize", {Purpose::internal, nullptr, GraphForm::json}},
    {"cudnnBackendFinalizeGraphVisualize", {Purpose::internal, nullptr, GraphForm::json}},
    {"cudnn[GS]et*", {}},
    {"cudnnFind*", {}},
    {"cudnn*Descriptor*", {}},
    {"cudnn*ward*", {Purpose::computes}},
    {"cudnn*Tensor", {Purpose::computes}},
    {"cudnnCTCLoss*", {Purpose::computes}},
    {"cudnnFusedOpsExecute", {Purpose::computes}},

    {"cublasLtMatrixTransform", {Purpose::computes}},
    {"cublasLt*", {}},
    {"cublasCreate*", {Purpose::setup}},
    {"cublasSetMathMode", {Purpose::setup}},
    {"cublasSetSmCountTarget", {Purpose::setup}},
    {"cublas[GS]et*", {}},
    {"cublasDestroy*", {Purpose::setup}},
    {"cublasLogger*", {}},
    {"cublas*", {Purpose::computes}},
});

auto all_rows() {
#define ROWS_OF(kind) kind##_functions(),
  static const std::vector<std::vector<FunctionRow>> tables = {
      GPUREPRO_KINDS(ROWS_OF){function_rows.begin(), function_rows.end()}};
  return std::views::join(tables);
}

// The first claimed start in the text, and its row.
std::pair<const char*, const FunctionRow*> find_claimed_start(std::string_view text) {
  static const auto rows = [] {
    std::vector<FunctionRow> claiming;
    for (const FunctionRow& row : all_rows()) {
      if (row.line_start != nullptr) claiming.push_back(row);
    }
    return claiming;
  }();
  for (const FunctionRow& row : rows) {
    if (const size_t at = text.find(row.line_start); at != std::string_view::npos) return {&text[at], &row};
  }
  return {};
}

}  // namespace

Function function_named(std::string_view name) {
  const std::string text(name);
  for (const FunctionRow& row : all_rows()) {
    if (fnmatch(row.pattern, text.c_str(), 0) == 0) return row.function;
  }
  return {};
}

Reading claim_graph(const LoggedGraph& graph) {
  for (const FunctionRow& row : all_rows()) {
    if (auto reading = row.claim != nullptr ? row.claim(graph) : std::nullopt) return std::move(*reading);
  }
  return {.remark = "no operation replays its graph"};
}

std::optional<Record> read_claimed_line(std::string_view line) {
  const auto [start, row] = find_claimed_start(line);
  if (row == nullptr) return std::nullopt;
  return Record{.source = Source::other,
                .function = row->pattern,
                .message = std::string(trim(line.substr(static_cast<size_t>(start - line.data())))),
                .whole = true};
}

bool may_hold_claimed_line(std::string_view text) { return find_claimed_start(text).second != nullptr; }

}  // namespace gpurepro::api_log
