// What `triage` found in one log.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "logs/facts.h"
#include "results/card_plan.h"
#include "results/replay.h"

namespace gpurepro::inline results {

enum class Shortage { unknown, fragmented, exhausted, held_by_others, host };
constexpr auto names(Shortage) {
  return name_list("unknown", "fragmented", "exhausted", "held_by_others", "host");
}

struct PoolMap {
  bool complete = false;  // the chunks add up to what the allocator says is in use
  int64_t chunk_count = 0;
  std::vector<logs::PoolSpan> spans;
};

struct MemoryDiagnosis {
  std::optional<int64_t> request_bytes;
  std::optional<int64_t> limit_bytes;  // the most that the job could have
  std::optional<int64_t> in_use_bytes;
  std::optional<int64_t> free_bytes;  // unused, in one piece or not
  std::optional<int64_t> largest_hole_bytes;
  std::optional<int64_t> total_bytes;   // the GPU's
  std::optional<int64_t> others_bytes;  // held outside the framework's pool
  Shortage diagnosis = Shortage::unknown;
  std::optional<PoolMap> pool;
};

struct LogSource {
  std::string file;
  int64_t lines = 0;
  Framework framework = Framework::unknown;
  std::optional<std::string> version;
  std::optional<std::string> gpu;
  std::optional<std::string> compute_capability;
  std::optional<std::string> driver;
  std::optional<std::string> cuda;
  std::optional<std::string> cudnn;
};

struct LogFailure {
  FailureKind kind = FailureKind::launch;
  int64_t line = 0;
  std::optional<std::string> status;
  std::string message;
  std::optional<std::string> operation;  // in words
  std::optional<std::string> time;       // "11-20 23:42:59.741553", if its own line has one
  std::optional<int> rank;
  std::optional<std::string> file;        // if it is in another file than the log
  std::optional<int> device;              // CUDA's number for the GPU in the job, or else the local rank
  std::optional<std::string> pci_bus_id;  // "0000:3b:00.0"
  std::optional<std::string> not_before;  // the bounds on its time that other lines set
  std::optional<std::string> not_after;
};

struct LogEnding {
  logs::EndingKind kind = logs::EndingKind::exception;
  int64_t line = 0;
};

// The job that `triage -- COMMAND` ran.
struct JobRun {
  std::vector<std::string> program;  // without credentials, hosts and private paths
  int64_t exit_status = 0;           // as a shell gives it
  std::optional<std::string> signal;
  bool interrupted = false;
  std::optional<std::string> kernel;  // that faulted
  std::optional<std::string> kernel_owner;
  int64_t processes = 0;  // that logged calls
  int64_t calls = 0;
  int64_t output_lines_left_out = 0;  // of the log that was judged; the user saw them
  std::vector<std::string> mps_variables;
};

struct Triage {
  LogSource source;
  std::optional<JobRun> job;
  std::optional<LogFailure> failure;
  std::optional<LogEnding> ending;
  std::optional<MemoryDiagnosis> memory;
  Scenario scenario;  // null in JSON if it has no operations
  Replay replay;
  std::optional<CardPlan> plan;
  Verdict verdict;
  std::optional<int> group;  // among many logs: those of one group failed alike
  bool first_to_fail = false;

  // For the grouping; not in the document.
  logs::Moment moment;  // of the failure, or else of the ending
  bool may_be_an_echo = false;
  bool is_machines_log = false;
};
GPUREPRO_DECLARE_JSON(Triage);

// By group, and then by time.
bool failed_earlier(const Triage* a, const Triage* b);

// The log whose report stands for all.
size_t leading_triage(const std::vector<Triage>& triages);

}  // namespace gpurepro::inline results
