#include "logs/api/api_log.h"

#include <algorithm>
#include <map>

#include "logs/api/functions.h"
#include "ops/validation.h"

namespace gpurepro::api_log {

namespace {

constexpr size_t most_last_calls = 8;
constexpr size_t most_remembered = 1024;  // threads, handles and function names

// After a fatal error every call fails, or none follows. Autotuners meet errors and carry on.
constexpr int64_t calls_that_show_recovery = 8;

template <class Map>
typename Map::mapped_type& remembered(Map& map, const std::string& key) {
  if (map.size() >= most_remembered && !map.contains(key)) map.clear();
  return map[key];
}

// Invalid sizes are evidence, and go to the library as they came; malformed ones cannot.
Reading checked(Reading reading) {
  if (!reading.op || !find_invalid(*reading.op)) return reading;
  if (find_malformed(*reading.op)) return unreadable();
  reading.op->as_logged = true;
  return reading;
}

std::string status_in(std::string_view message) {
  const size_t middle = message.find("_STATUS_");
  if (middle == std::string_view::npos) return "";
  const size_t start = message.find_last_of(" =:", middle) + 1;
  return std::string(message.substr(start, message.find_first_of(" ;(", middle) - start));
}

}  // namespace

class ApiLogReader::State {
 public:
  explicit State(bool is_beside_cublas_log) : has_cublas_log_(is_beside_cublas_log) {}

  void add_line(std::string_view line, int64_t number) {
    const bool in_body = line.starts_with("i!");
    bool is_heading = false;
    auto heading = in_body ? std::nullopt : read_heading(line, is_heading);
    if (is_heading) {
      close_record();
      open_ = std::move(heading);
      if (open_) open_->line = number;
      has_cublas_log_ |= open_ && open_->source == Source::cublas;
      if (open_) open_function_ = function_of(*open_);
    } else if (auto record = in_body ? std::nullopt : read_lt_line(line)) {
      record->line = number;
      take(*record, function_of(*record));
    } else if (open_) {
      read_body_line(line, *open_, open_function_.purpose != Purpose::none);
      if (open_->whole) close_record();
    }
  }

  void close_record() {
    if (open_) take(*open_, open_function_);
    open_.reset();
  }

  int64_t activity() const { return activity_; }

  ApiLog result() const {
    ApiLog log = log_;
    int64_t trials = 0;
    log.ops = tally_.ops_in_use(trials);
    if (trials > 0)
      add_calls(log.skipped, {"autotuning", "the job tried these algorithms and chose another", trials});
    if (unexplained_ > 0)
      add_calls(log.skipped, {"cudnnBackendExecute", "the log does not show its graph", unexplained_});
    if (recovered()) log.error.reset();
    if (log.error) log.last_calls = calls_before_error_;
    return log;
  }

 private:
  struct Thread {
    std::string function;  // of its last call
    std::optional<Op> op;
    bool awaits_graph = false;  // the call did not show its graph, which an internal record still may
  };

  Function function_of(const Record& record) {
    auto& known = remembered(functions_, record.function);
    if (!known) known = function_named(record.function);
    if (known->purpose != Purpose::inner) return *known;
    return has_cublas_log_ ? Function{} : Function{Purpose::computes, known->read};
  }

  bool recovered() const { return calls_since_error_ > calls_that_show_recovery; }

  void take(Record& record, const Function& function) {
    ++log_.records;
    if (record.source == Source::cudnn) log_.cudnn = record.version;
    if (record.source == Source::cublas) log_.cublas = record.version;
    if (function.purpose == Purpose::none) return;
    if (const auto* name = log_.gpu ? nullptr : record.arguments().find("deviceName")) log_.gpu = name->value;
    Thread& thread = remembered(threads_, record.thread);

    // The graph API follows each call with a second record that gives its status.
    const bool is_status = !record.fields.empty() && record.fields.front().name == "status";
    if (is_status) record.message = record.arguments().word("status");
    if (record.is_error || is_status) {
      const bool matters = function.purpose == Purpose::computes || function.purpose == Purpose::setup;
      if (matters && record.message != "CUDNN_STATUS_SUCCESS") take_error(record, thread);
    } else if (record.function == "cublasSetMathMode") {
      math_mode_of(record) = record.arguments().word("mode");
    } else if (record.function == "cublasSetSmCountTarget") {
      count_target_of(record) = record.arguments().number("smCountTarget").value_or(0);
    } else if (function.purpose == Purpose::internal) {
      take_internal(record, function, thread);
    } else if (function.purpose == Purpose::plans) {
      take_plan(record, function, thread);
    } else if (function.purpose == Purpose::computes) {
      take_call(record, function, thread);
    }
  }

  std::string& math_mode_of(const Record& record) {
    const auto* handle = record.arguments().find("handle");
    return remembered(math_modes_, handle == nullptr ? "" : handle->value);
  }

  int64_t& count_target_of(const Record& record) {
    const auto* handle = record.arguments().find("handle");
    return remembered(count_targets_, handle == nullptr ? "" : handle->value);
  }

  void take_call(Record& record, const Function& function, Thread& thread) {
    // cuBLASLt's most talkative level repeats each call with pointers alone.
    if (record.source == Source::cublas_lt && record.fields.empty()) return;
    if (record.source == Source::cublas && record.math_mode.empty()) record.math_mode = math_mode_of(record);
    ++log_.calls;
    ++calls_since_error_;
    seen_public_call_ = true;
    thread = {.function = record.function};
    Reading reading =
        function.read == nullptr ? Reading{.remark = "no operation replays it"} : function.read(record);
    if (reading.op && record.source == Source::cublas && !count_targets_.empty() &&
        count_target_of(record) > 0)
      reading.op->call.multiprocessors = count_target_of(record);
    thread.awaits_graph =
        record.function == "cudnnBackendExecute" && !reading.op && reading.remark == unreadable().remark;
    if (thread.awaits_graph) {
      ++unexplained_;
      drop(record.function, "the log does not show its graph");
    } else {
      count(checked(reading), record.line, thread);
    }
  }

  void take_plan(const Record& record, const Function& function, Thread& thread) {
    // Of all that is finalized, only an operation graph names a new problem.
    seen_public_call_ = true;
    thread.awaits_graph = false;
    if (record.function == "cudnnBackendFinalize" &&
        (record.fields.empty() || record.fields.front().type != "CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR")) {
      return;
    }
    plan(checked(function.read(record)), record);
  }

  // Legacy calls and autotuning leave these too, so they count only for want of a public record.
  void take_internal(const Record& record, const Function& function, Thread& thread) {
    const bool as_json = record.function.ends_with("Visualize");
    if (contains(record.function, "Finalize")) {
      if (!seen_public_call_) plan(checked(function.read(record)), record);
      return;
    }
    if (!thread.awaits_graph && (seen_public_call_ || !as_json)) return add_workspace(record, thread);
    Reading reading = function.read(record);
    if (reading.op && !as_json) {
      reading.op->call = {.api = Api::graph};
      if (reading.remark.empty()) read_engine(record.arguments(), *reading.op);
    }
    if (thread.awaits_graph) {
      --unexplained_;
    } else {
      ++log_.calls;
    }
    thread = {.function = "cudnnBackendExecute"};
    count(checked(reading), record.line, thread);
  }

  // cudnnBackendExecute takes no workspace size, so only an internal record can give it.
  void add_workspace(const Record& record, const Thread& thread) {
    const auto bytes = record.arguments().number("workSpaceSizeInBytes");
    if (bytes < 0 || !thread.op || thread.function != "cudnnBackendExecute") return;
    Op op = *thread.op;
    op.count = 0;
    op.logged_workspace_bytes = bytes;
    tally_.add(op);
  }

  void plan(Reading reading, const Record& record) {
    if (!reading.op && reading.remark != unreadable().remark) drop(record.function, reading.remark);
    if (!reading.op) return;
    reading.op->logged_workspace_bytes.reset();
    tally_.add_planned(*reading.op);
    remember(reading, record.line);
  }

  void count(const Reading& reading, int64_t line, Thread& thread) {
    thread.op = reading.op;
    if (!reading.op) {
      drop(thread.function, reading.remark);
      return add_calls(log_.skipped, {thread.function, reading.remark, 1});
    }
    remember(reading, line);
    if (!tally_.add(*reading.op)) {
      add_calls(log_.skipped, {thread.function, "past the limit of 20,000 different operations", 1});
    } else if (!reading.remark.empty()) {
      add_calls(log_.simplified, {thread.function, reading.remark, 1});
    }
  }

  void drop(const std::string& function, const std::string& reason) {
    ++activity_;
    log_.dropped_last = function + ": " + reason;
  }

  void remember(const Reading& reading, int64_t line) {
    ++activity_;
    log_.dropped_last.reset();
    const Op& op = *reading.op;
    std::vector<LoggedCall>& calls = log_.last_calls;
    // A call takes the place of its own plan, and of its own last trial or repeat.
    const bool repeats =
        !calls.empty() && calls.back().op.problem == op.problem && calls.back().op.dtype == op.dtype;
    if (repeats) calls.pop_back();
    if (calls.size() == most_last_calls) calls.erase(calls.begin());
    calls.push_back({line, op, reading.remark});
  }

  void take_error(const Record& record, const Thread& thread) {
    ++activity_;
    if (!log_.error || recovered()) {
      log_.error = {.line = record.line,
                    .function = record.function,
                    .status = status_in(record.message),
                    .text = record.message,
                    .op = thread.function == record.function ? thread.op : std::nullopt};
      calls_before_error_ = log_.last_calls;
    }
    calls_since_error_ = 0;
  }

  ApiLog log_;
  CallTally tally_;
  std::optional<Record> open_;
  Function open_function_;
  std::map<std::string, std::optional<Function>> functions_;
  std::map<std::string, Thread> threads_;
  std::map<std::string, std::string> math_modes_;  // by handle
  std::map<std::string, int64_t> count_targets_;   // the same
  std::vector<LoggedCall> calls_before_error_;
  int64_t calls_since_error_ = 0;
  int64_t unexplained_ = 0;
  int64_t activity_ = 0;
  bool seen_public_call_ = false;
  bool has_cublas_log_;
};

ApiLogReader::ApiLogReader(bool is_beside_cublas_log)
    : state_(std::make_unique<State>(is_beside_cublas_log)) {}
ApiLogReader::ApiLogReader(ApiLogReader&&) noexcept = default;
ApiLogReader::~ApiLogReader() = default;

void ApiLogReader::add_line(std::string_view line, int64_t number) { state_->add_line(line, number); }

int64_t ApiLogReader::activity() const { return state_->activity(); }

ApiLog ApiLogReader::so_far() const { return state_->result(); }

ApiLog ApiLogReader::finish() {
  state_->close_record();
  return so_far();
}

bool is_api_log_line(std::string_view line) {
  bool is_heading = false;
  read_heading(line, is_heading);
  return is_heading || read_lt_line(line);
}

}  // namespace gpurepro::api_log
