// What `capture` and `import` made of a job's calls.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "logs/api/call_tally.h"
#include "scenario/scenario.h"

namespace gpurepro::inline results {

struct CapturedFile {
  std::string path;
  int64_t operations = 0;
  int64_t calls = 0;
};

struct CaptureResult {
  std::vector<std::string> program;  // without credentials, hosts and private paths
  std::string folder;
  std::optional<int64_t> exit_status;  // the program's; absent while it runs
  std::optional<std::string> signal;
  bool stopped = false;  // by --stop
  bool died = false;     // it failed, and nobody had asked it to end
  double recorded_seconds = 0;
  int64_t processes = 0;  // those that logged
  int64_t calls = 0;
  int64_t log_bytes = 0;
  int64_t lost_log_bytes = 0;
  std::optional<std::string> cudnn;
  std::optional<std::string> cublas;
  std::vector<std::string> mps_variables;
  std::vector<CapturedFile> scenarios;
  std::optional<CapturedFile> crash;
  std::optional<std::string> library_error;  // what a library said of the call that failed
  std::optional<std::string> dropped_last;   // the program's last call and why it cannot be replayed
  std::vector<api_log::SkippedCalls> skipped;
  std::vector<api_log::SkippedCalls> simplified;
  std::optional<std::string> write_error;  // why the scenarios could not be saved
};
GPUREPRO_DECLARE_JSON(CaptureResult);

struct ImportResult {
  std::vector<Scenario> scenarios;
  std::vector<std::string> files;  // empty if the scenarios were only printed
};
GPUREPRO_DECLARE_JSON(ImportResult);

}  // namespace gpurepro::inline results
