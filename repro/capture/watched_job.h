// Runs a job for `triage`, with the libraries' logs and the driver's core dump on, and reads what it left.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "results/triage_result.h"

namespace gpurepro::inline capture {

struct WatchedJob {
  JobRun run;
  std::string output;                             // an excerpt, with a last line that says how the job ended
  logs::Facts facts;                              // of that text, with the calls of the process that failed
  std::optional<std::string> python_environment;  // whose libraries it loaded
};

// Returns when the job has ended. `tell` gets remarks for the user. Throws BadInput, but only before the job
// starts.
WatchedJob watch_job(const std::vector<std::string>& command, bool output_to_error_stream,
                     const std::function<void(std::string_view)>& tell);

}  // namespace gpurepro::inline capture
