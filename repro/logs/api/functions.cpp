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
    {"cublasDestroy*", {}},
    {"cublasLogger*", {}},
    {"cublas*", {Purpose::computes}},
});

}  // namespace

Function function_named(std::string_view name) {
  const std::string text(name);
#define ROWS_OF(kind) kind##_functions(),
  static const std::vector<std::vector<FunctionRow>> tables = {
      GPUREPRO_KINDS(ROWS_OF){function_rows.begin(), function_rows.end()}};
  for (const auto& [pattern, function] : std::views::join(tables)) {
    if (fnmatch(pattern, text.c_str(), 0) == 0) return function;
  }
  return {};
}

}  // namespace gpurepro::api_log
