// What each logged function means to a replay.
#pragma once

#include "logs/api/calls.h"
#include "logs/api/logged_graph.h"

namespace gpurepro::api_log {

enum class Purpose {
  none,      // descriptors, streams, queries
  setup,     // its failure is the job's, though it computes nothing
  plans,     // names a problem without running it for the job
  computes,  // with no reader, it cannot be replayed
  internal,  // cuDNN's own account of the public call before it
  inner,     // cuBLAS's own call of cuBLASLt
};

// How a record shows an operation graph. Such a record has no reader; a kind claims the graph.
enum class GraphForm { none, tree, json };

struct Function {
  Purpose purpose = Purpose::none;
  // It may tell pointers apart and see their last two digits, but no more: a repeated call is read once.
  Reading (*read)(const Record&) = nullptr;
  GraphForm graph = GraphForm::none;
};

// Nothing if the graph is not of the kind's own pattern. The engine is added afterwards.
using GraphClaim = std::optional<Reading> (*)(const LoggedGraph&);

// Each kind lists its own in KIND_functions(). The first kind in ops/kinds.h that wants something gets it.
struct FunctionRow {
  const char* pattern;  // for fnmatch
  Function function;
  const char* line_start = nullptr;
  GraphClaim claim = nullptr;
};

constexpr FunctionRow graph_row(GraphClaim claim) { return {.pattern = "", .claim = claim}; }

// Lines that are no library's record, but start so after any prefix. Each is read as a record of the function
// `name`, with no fields, whose `message` is the line from that start on and whose `line` is its number.
constexpr FunctionRow line_row(const char* name, const char* start, Function function) {
  return {name, function, start};
}

Function function_named(std::string_view name);
Reading claim_graph(const LoggedGraph& graph);

// The line as a record, if a kind claims it.
std::optional<Record> read_claimed_line(std::string_view line);
bool may_hold_claimed_line(std::string_view text);

}  // namespace gpurepro::api_log
