// What a log says, before anything is concluded from it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "knowledge/message.h"
#include "knowledge/owner.h"
#include "knowledge/program.h"
#include "logs/api/api_log.h"
#include "logs/input/line_map.h"
#include "logs/pool.h"
#include "logs/timestamp.h"
#include "scenario/scenario.h"
#include "text/version.h"

namespace gpurepro::logs {

struct Citation {
  int64_t line = 0;
  std::string text;
  std::optional<std::string> file;  // if not the log itself
  std::string writer;               // the rank or process that the line's prefix names
};

template <class Value>
struct Cited {
  Value value;
  Citation where;
};

using knowledge::Sign;
using knowledge::Weight;

enum class Tone {
  plain,
  warning,
  handled,  // its line says that the job tries again, or that it can be ignored
  hearsay,  // the words stand in a sentence that is about no error
};

struct Occurrence {
  const knowledge::Message* message = nullptr;  // null if figures gave it, and no wording
  Sign sign = Sign::noise;
  Weight weight = Weight::note;
  FailureKind kind = FailureKind::launch;  // if it is a failure
  Citation where;
  size_t position = 0;  // orders occurrences on one line
  std::string detail;   // the pattern's first group: a library's name, an Xid's code
  std::string wording;  // squeezed, from the phrase to the end of its line, however that is wrapped
  std::vector<std::string> groups;  // all of them
  std::optional<std::string> status;
  Moment moment;
  std::optional<int> rank;
  std::optional<int> device;              // as the message numbers it
  std::optional<std::string> pci_bus_id;  // in the kernel's and nvidia-smi's messages
  std::string gpu_model;                  // in nvidia-smi's: the word of the name that tells it, as "t4"
  std::optional<int64_t> pid;
  Framework speaker = Framework::unknown;  // where only one framework has this wording
  Tone tone = Tone::plain;
  bool is_kernels = false;
  bool is_nvmls = false;    // nvidia-smi's, or NVML's
  bool is_state = false;    // nvidia-smi shows it of a GPU, and not when it came about
  bool has_peers = false;   // and shows other GPUs beside that one
  bool is_shared = false;   // it is from a file that came with many jobs' logs
  bool is_matched = false;  // a report of the machine that has the job's time, and its GPU or process

  bool is_complaint() const {
    return weight >= Weight::weak || sign == Sign::host_memory || sign == Sign::cpu_build;
  }
  bool is_machines() const { return is_kernels || is_state || where.file; }

  bool operator<(const Occurrence& other) const {
    return std::pair(where.line, position) < std::pair(other.where.line, other.position);
  }
};

enum class EndingKind {
  exception,
  crash,        // an abort, or a signal that the process caused
  exit_status,  // a launcher reports one that is not 0
  stopped,      // from outside: by the user, the scheduler or the kernel
  finished,
};
constexpr auto names(EndingKind) {
  return name_list("exception", "crash", "exit_status", "stopped", "finished");
}

// How a process ended, or an exception that it printed and may have caught.
struct Ending {
  EndingKind kind = EndingKind::exception;
  Citation where;
  int64_t first_line = 0;  // of its traceback
  Moment moment;
  bool is_chained = false;      // to the exception before it
  bool is_uncaught = false;     // where the log shows that
  int64_t caught_line = 0;      // where the program says that it goes on without what raised it
  bool is_in_gpu_code = false;  // by its innermost frame
};

// Reports of progress by one writer, up to this line and since the last occurrence or ending.
struct Work {
  int64_t line = 0;
  std::string writer;
  int weight = 0;  // as in input/progress.h
};

struct LoggedOp {
  Op op;
  int64_t line = 0;
  std::vector<std::string> assumed;  // fields that the log does not give
  bool has_sizes = true;             // if not, they are stand-ins
  int64_t last_line = 0;             // of its repeats
  std::string writer;
};

// A request for memory that was refused. Figures are in bytes.
struct Refusal {
  Citation where;
  int64_t bytes = 0;
  bool exact = false;
  bool host = false;
  std::optional<Dims> shape;
  DataType dtype = DataType::f32;
  std::optional<int64_t> total;   // the GPU's
  std::optional<int64_t> free;    // the GPU's, outside the framework's pool
  std::optional<int64_t> in_use;  // by this process's tensors
  std::optional<int64_t> cached;  // held by the framework but unused
  std::optional<int64_t> limit;   // a cap on this process
};

struct GpuMemory {
  int64_t free_bytes = 0;
  int64_t total_bytes = 0;
};

// TensorFlow's list of its pool's chunks, and the statistics that end it.
struct Dump {
  Citation where;  // its first chunk, or else its statistics
  Pool pool;
  std::optional<Cited<int64_t>> limit;
  std::optional<int64_t> in_use;
  std::optional<int64_t> largest_free_block;
};

struct MemoryFacts {
  std::vector<Refusal> refusals;
  std::vector<Cited<int64_t>> refused_scratch;  // the latest few
  std::optional<Cited<int64_t>> pool_created;
  std::optional<Cited<GpuMemory>> at_start;
  std::optional<Cited<GpuMemory>> at_handle;
  std::optional<Cited<GpuMemory>> in_nvidia_smi;
  std::vector<Dump> dumps;

  // The first, or an empty one.
  const Dump& dump() const;
};

// The releases that the log's source line numbers allow.
struct ReleaseRange {
  Version first;
  Version last;
};

// A GPU that the job used, with as much as one message tells of it.
struct JobDevice {
  std::optional<int> number;              // CUDA's, or the local rank
  std::optional<int> number_in_messages;  // TensorFlow counts only the GPUs that it uses
  std::optional<int> rank;
  std::optional<std::string> pci_bus_id;
  std::optional<int64_t> pid;

  bool operator==(const JobDevice&) const = default;
};

// A package of one of NVIDIA's libraries, in the output of `pip list` or its like.
struct Wheel {
  std::string library;  // "cudnn"
  std::optional<int64_t> cuda_major;
  Cited<std::string> version;
};

// The kernel that faulted, or the innermost known frame of a crash on the host.
struct Culprit {
  Citation where;
  std::string name;
  const knowledge::Owner* owner = nullptr;  // null if no row knows the name
  bool is_kernel = true;
  // A kernel's is of a sort that no pointer from a caller can cause. A frame has no unknown code inside it.
  bool is_own_fault = false;
  bool is_null_pointer = false;
};

// The lines of Xid 13 or 31 that one fault of one GPU gave.
struct XidBurst {
  Citation where;
  int64_t code = 0;
  std::string pci_bus_id;
  std::optional<Timestamp> time;  // of its last line
  std::optional<int64_t> pid;
  std::string program;
  std::set<std::string> units;  // "GPC 1, TPC 3"
};

// Where a rank stood in a process group when PyTorch gave up waiting.
struct RankPosition {
  Citation where;
  std::string group;  // empty if the line does not say
  int64_t rank = 0;   // in the group
  std::optional<int> job_rank;
  std::optional<int64_t> waits_in;  // a sequence number
  std::optional<int64_t> enqueued;
  std::string operation;
  std::optional<int64_t> elements;
};

struct Setting {
  std::map<Framework, int> mentions;
  std::map<Framework, Cited<std::string>> versions;
  std::optional<Cited<ReleaseRange>> tensorflow_era;
  std::optional<Cited<std::string>> gpu;
  std::set<std::string> other_gpus;  // named after the first
  std::optional<Cited<std::string>> capability;
  std::optional<Cited<std::string>> driver;
  std::optional<Cited<std::string>> cuda;  // the job's toolkit; a major alone where a file name says no more
  std::optional<Cited<std::string>> cudnn;
  std::optional<Cited<std::string>> cublas;
  std::optional<Cited<std::string>> nccl;
  std::optional<double> mps_percentage;  // if less than all
  std::vector<Wheel> wheels;
  std::map<const knowledge::Program*, int64_t> programs;  // with the last line that shows each
  std::optional<Cited<std::string>> typed_cuda;           // it may be any toolkit on the machine
  std::vector<JobDevice> devices;
  // The root of the virtualenv or conda environment in the tracebacks. A private path: not for reports.
  std::optional<std::string> python_environment;
  std::set<std::string> packages;         // of Python, in the tracebacks
  std::set<std::string> visible_devices;  // each value of CUDA_VISIBLE_DEVICES, as in "2,3"
  bool windows = false;
  bool has_nvidia_smi = false;
};

// What is known beyond the text when gpurepro itself ran the job.
struct Watch {
  bool dumps_core = false;      // so the driver could name a kernel that faulted
  bool launches_block = false;  // so the last call that was logged is the last that ran
  bool knows_process = false;   // the API log is that of the process that failed, and not a guess
};

struct Facts {
  int64_t lines = 0;  // in the file as given
  // Every other line number counts the lines of the job's text. Whatever shows one to the user asks this.
  LineMap line_map;
  bool cut_short = false;
  std::vector<Occurrence> occurrences;  // in the order of the log; of repeats, the first and last few
  std::vector<LoggedOp> ops;
  std::vector<Cited<std::string>> named_calls;  // the library calls and graph nodes said to have failed
  std::optional<Cited<std::string>> unreplayable_call;  // one with sizes, in a type that no scenario has
  std::optional<Policy> policy;                         // where the log shows how algorithms were chosen
  std::optional<Cited<int64_t>> refused_descriptor;  // the elements of a tensor that cuDNN would not describe
  std::vector<Culprit> culprits;
  std::vector<XidBurst> xid_bursts;  // of any time
  std::vector<RankPosition> rank_positions;
  std::map<int64_t, std::string> listed_gpus;  // the addresses in nvidia-smi's output, by line
  std::map<int64_t, std::string> listed_models;
  std::map<std::string_view, std::vector<int64_t>> phrase_lines;  // of those that causes ask about
  std::vector<Ending> endings;
  std::vector<Work> work;
  int64_t last_error_line = 0;  // that a logger marks as one, whatever its words
  Citation last_words;          // the last line that has any, unless a harmless warning takes it in
  std::optional<Timestamp> last_time;
  MemoryFacts memory;
  Setting setting;
  std::optional<api_log::ApiLog> api;  // where the libraries logged their own calls
  std::optional<Watch> watch;

  // The first with this sign, or null.
  const Occurrence* find(Sign sign) const;

  // The first, or null.
  const Cited<std::string>* named_call() const {
    return named_calls.empty() ? nullptr : &named_calls.front();
  }

  // The first, or null.
  const Culprit* culprit() const { return culprits.empty() ? nullptr : &culprits.front(); }

  // Drops the operations, refusals and dumps of earlier messages, and of other writers than this.
  void forget_figures_before(int64_t line, const std::string& writer);

  Framework framework() const;

  // By the name of a program in knowledge/, or of the job's framework.
  bool runs(std::string_view program) const;

  // As stated, or else as dated by line numbers: "2.3.1", "1.10", "1.12-1.13".
  std::optional<std::string> version() const;
  std::optional<ReleaseRange> releases() const;
};

}  // namespace gpurepro::logs
