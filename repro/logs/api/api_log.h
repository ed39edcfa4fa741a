// Reads the API logs of cuDNN 7, 8 and 9, cuBLAS and cuBLASLt as they stream, and makes scenarios of them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "logs/api/call_tally.h"
#include "scenario/scenario.h"

namespace gpurepro::api_log {

// Whether a record starts on this line, after any prefix.
bool is_api_log_line(std::string_view line);

struct LoggedCall {
  int64_t line = 0;
  Op op;
  std::string remark;  // how the operation differs from the call
};

// A library's own report that a call failed. Queries, which decline all the time, do not count.
struct ApiError {
  int64_t line = 0;
  std::string function;
  std::string status;  // empty if the record names none
  std::string text;
  std::optional<Op> op;
};

struct ApiLog {
  std::vector<Op> ops;                 // merged and counted, in the order of first use
  std::vector<LoggedCall> last_calls;  // oldest first; with an error, those that led up to it
  std::optional<std::string>
      dropped_last;                      // the very last call and why it is in no operation, if it is in none
  std::optional<ApiError> error;         // the first one that the job did not recover from
  std::vector<SkippedCalls> skipped;     // calls that are in no operation
  std::vector<SkippedCalls> simplified;  // calls whose operation differs from them
  int64_t records = 0;
  int64_t calls = 0;  // those that compute, replayable or not
  std::optional<std::string> cudnn;
  std::optional<std::string> cublas;
  std::optional<std::string> gpu;
};

class ApiLogReader {
 public:
  // cuBLASLt also logs the calls that cuBLAS makes of it. They count only for want of cuBLAS's own records,
  // which may be in another file.
  explicit ApiLogReader(bool is_beside_cublas_log = false);
  ApiLogReader(ApiLogReader&&) noexcept;
  ~ApiLogReader();

  // Takes every line, without its end. Lines from elsewhere may come between a record's own.
  void add_line(std::string_view line, int64_t number);

  // Grows with each record of a computation, a plan or an error.
  int64_t activity() const;

  // What the whole records so far amount to.
  ApiLog so_far() const;

  // The same, with a last record that was cut short.
  ApiLog finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

// The logs of several libraries and processes as one. The last calls and the error are left empty.
ApiLog merge_logs(const std::vector<ApiLog>& logs);

// One scenario for each family of operations that the log has: "convolutions", "gemms" and so on.
std::vector<Scenario> workload_scenarios(const ApiLog& log);
std::vector<std::string> workload_scenario_names();

// The last calls in order. The one that failed, or else the very last, has the role `failed`; none has if
// that call is in no operation.
std::optional<Scenario> crash_scenario(const ApiLog& log);

}  // namespace gpurepro::api_log
