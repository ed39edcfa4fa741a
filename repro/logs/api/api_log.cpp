#include "logs/api/api_log.h"

#include <algorithm>
#include <map>
#include <utility>

#include "logs/api/digests.h"

namespace gpurepro::api_log {

namespace {

constexpr size_t most_last_calls = 8;
constexpr size_t most_remembered = 1024;  // threads, handles and function names

// After a fatal error every call fails, or none follows. Autotuners meet errors and carry on.
constexpr int64_t calls_that_show_recovery = 8;

template <class Value>
using ByText = std::map<std::string, Value, std::less<>>;

template <class Value>
Value& remembered(ByText<Value>& map, std::string_view key) {
  key = key.substr(0, 1024);
  if (const auto found = map.find(key); found != map.end()) return found->second;
  if (map.size() >= most_remembered) map.clear();
  return map[std::string(key)];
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
    if (line.empty()) return;
    if (headings_.empty() && contains(line, "\"operationGraph\":")) return take_lone_graph(line, number);
    if (!line.starts_with("i!")) {
      if (const std::string_view heading = find_heading(line); !heading.empty())
        return open_record(heading, number);
      auto record = read_lt_line(line);
      if (!record) record = read_claimed_line(line);
      if (record) {
        record->line = record->body_line = number;
        ++log_.records;
        return take(*record, function_of(record->function));
      }
    }
    if (!is_open_) return;
    read_body_line(line, number, open_);
    if (open_.whole) close_record();
  }

  void close_record() {
    if (std::exchange(is_open_, false)) take(open_, open_function_);
  }

  // A job that dies while a graph is finalized leaves its tree, and none or a part of its JSON.
  void end() {
    const bool is_json_cut = is_open_ && open_function_.graph == GraphForm::json;
    for (auto& [name, thread] : threads_) {
      const Call unplanned = std::exchange(thread.unplanned, {});
      if (unplanned.digest && !is_json_cut) plan(unplanned, "cudnnBackendFinalize");
    }
    close_record();
  }

  int64_t activity() const { return activity_; }

  ApiLog result() const {
    ApiLog log = log_;
    int64_t trials = 0;
    log.ops = tally_.ops_in_use(trials);
    add_intentions(log);
    if (trials > 0)
      add_calls(log.skipped, {"autotuning", "the job tried these algorithms and chose another", trials});
    std::erase_if(log.skipped, [](const SkippedCalls& calls) { return calls.count == 0; });
    if (recovered()) log.error.reset();
    for (const SkippedCalls& plans : simplified_plans_) {
      if (std::ranges::count(log_.simplified, plans.reason, &SkippedCalls::reason) == 0)
        add_calls(log.simplified, plans);
    }
    for (const Call& call : log.error ? calls_before_error_ : last_calls_) {
      log.last_calls.push_back({call.line, *call.digest->reading.op, call.digest->reading.remark});
      if (call.is_plan) log.last_calls.back().op.logged_workspace_bytes.reset();
    }
    return log;
  }

 private:
  using Known = std::shared_ptr<Digest>;

  struct Call {
    int64_t line = 0;
    Known digest;
    bool is_plan = false;
    bool is_intention = false;
  };

  // What a layer above cuDNN, such as its frontend, says that it will build.
  struct Intentions {
    CallTally tally;
    std::vector<SkippedCalls> skipped;
    std::vector<SkippedCalls> simplified;
  };

  struct HandleSettings {
    std::string math_mode;
    int64_t count_target = 0;
  };

  struct Thread {
    std::string function;  // of its last call
    Known call;
    size_t signature = 0;       // of the tree in its last record, whose JSON may follow
    Call unplanned;             // a graph that is finalized, and is better read from that JSON
    bool awaits_graph = false;  // the call did not show its graph, which an internal record still may
  };

  struct Heading {
    bool is_read = false;
    std::optional<Record> record;
    Function function;
  };

  // A report often quotes only the line with the graph.
  void take_lone_graph(std::string_view line, int64_t number) {
    Record record{.line = number, .function = "cudnnBackendFinalizeGraphVisualize", .whole = true};
    read_body_line(line, number, record);
    if (record.body.empty()) return;
    ++log_.records;
    take(record, function_of(record.function));
  }

  void open_record(std::string_view text, int64_t number) {
    close_record();
    Heading& heading = remembered(headings_, text);
    if (!std::exchange(heading.is_read, true)) {
      heading.record = read_heading(text);
      if (heading.record) heading.function = function_of(heading.record->function);
    }
    if (!heading.record) return;
    ++log_.records;
    const bool is_cublas = heading.record->source == Source::cublas;
    has_cublas_log_ |= is_cublas;
    (is_cublas ? log_.cublas : log_.cudnn) = heading.record->version;
    is_open_ = heading.function.purpose != Purpose::none;
    if (!is_open_) return;
    open_ = *heading.record;
    open_.line = open_.body_line = number;
    open_function_ = heading.function;
  }

  Function function_of(const std::string& name) {
    auto& known = remembered(functions_, name);
    if (!known) known = function_named(name);
    if (known->purpose != Purpose::inner) return *known;
    return has_cublas_log_ ? Function{} : Function{Purpose::computes, known->read};
  }

  bool recovered() const { return calls_since_error_ > calls_that_show_recovery; }

  void take(Record& record, const Function& function) {
    if (function.purpose == Purpose::none) return;
    // cuDNN cuts a record off at about 64 KiB, and with it the line that names its thread.
    if (record.thread.empty()) record.thread = last_thread_;
    last_thread_ = record.thread;
    Thread& thread = remembered(threads_, record.thread);
    const Call unplanned = std::exchange(thread.unplanned, {});
    const size_t signature = std::exchange(thread.signature, 0);
    if (unplanned.digest && function.graph != GraphForm::json) plan(unplanned, "cudnnBackendFinalize");
    const bool matters = function.purpose == Purpose::computes || function.purpose == Purpose::setup;
    if (record.is_error) return matters ? take_error(record, thread) : void();
    if (record.source == Source::cublas) follow_handle(record);

    const Known digest = digests_.of(record, function);
    has_own_graphs_ |= digest->is_operation_graph || function.graph == GraphForm::json;
    if (!log_.gpu) log_.gpu = digest->gpu;
    if (digest->status) {
      record.message = *digest->status;
      if (matters && record.message != "CUDNN_STATUS_SUCCESS") take_error(record, thread);
    } else if (function.purpose == Purpose::computes) {
      take_call(record, digest, thread);
    } else if (function.purpose == Purpose::plans) {
      take_plan(record, function, digest, thread);
    } else if (function.graph == GraphForm::json && contains(record.function, "Finalize")) {
      digests_.learn(signature, record);
      // Legacy calls and autotuning leave these too, so they count only for want of a public record.
      if (unplanned.digest || !seen_public_call_ || !record.whole)
        plan({record.line, digest}, record.function);
    } else if (function.purpose == Purpose::internal) {
      take_internal(record, function, digest, thread);
    }
  }

  void follow_handle(Record& record) {
    HandleSettings& handle = remembered(handles_, argument_line(record, "handle:"));
    if (record.function.starts_with("cublasDestroy")) handle = {};  // the next one may get its address
    if (record.function.starts_with("cublasSet")) parse_fields(record);
    if (record.function == "cublasSetMathMode") handle.math_mode = record.arguments().word("mode");
    if (record.function == "cublasSetSmCountTarget")
      handle.count_target = record.arguments().number("smCountTarget").value_or(0);
    if (record.math_mode.empty()) record.math_mode = handle.math_mode;
    record.count_target = handle.count_target;
  }

  void take_call(const Record& record, const Known& digest, Thread& thread) {
    // cuBLASLt's most talkative level repeats each call with pointers alone.
    if (record.source == Source::cublas_lt && !digest->has_fields) return;
    ++log_.calls;
    ++calls_since_error_;
    seen_public_call_ = true;
    thread.function = record.function;
    thread.awaits_graph = digest->lacks_graph;
    if (record.source == Source::cublas_lt && record.function != "cublasLtMatmul")
      enter_without_limit(*digest, record.function);
    count({record.line, digest}, thread);
  }

  // cuBLAS tells cuBLASLt how many multiprocessors it sees, which as a rule is all of them. Only the last
  // calls keep that, for a replay to weigh against its GPU.
  void enter_without_limit(Digest& digest, const std::string& function) {
    if (!digest.reading.op || !digest.reading.op->call.multiprocessors) return;
    Op op = *digest.reading.op;
    const std::string seen = std::to_string(*std::exchange(op.call.multiprocessors, std::nullopt));
    if (!digest.tally_entry) digest.tally_entry = tally_.entry_for(op);
    add_calls(
        log_.simplified,
        {function,
         "if its " + seen + " multiprocessors were not the whole GPU, add --multiprocessors " + seen, 1});
  }

  void take_plan(const Record& record, const Function& function, const Known& digest, Thread& thread) {
    if (record.source == Source::other) return intend({record.line, digest, true, true}, record.function);
    seen_public_call_ = true;
    thread.awaits_graph = false;
    // Of all that is finalized, only an operation graph names a new problem.
    if (function.graph == GraphForm::tree && !digest->is_operation_graph) return;
    thread.signature = digest->signature;
    if (digest->signature != 0 && !record.version.starts_with("8.")) {
      thread.unplanned = {record.line, digest};
    } else {
      plan({record.line, digest}, record.function);
    }
  }

  void take_internal(const Record& record, const Function& function, const Known& digest, Thread& thread) {
    if (thread.awaits_graph) {
      add_calls(log_.skipped, {thread.function, thread.call->reading.remark, -1});
    } else if (!seen_public_call_ && function.graph == GraphForm::json) {
      ++log_.calls;
    } else {
      // cudnnBackendExecute takes no workspace size, so only an internal record can give it.
      if (digest->workspace_bytes >= 0 && thread.function == "cudnnBackendExecute" &&
          thread.call->tally_entry)
        tally_.add(*thread.call->tally_entry, 0, digest->workspace_bytes);
      return;
    }
    thread.function = "cudnnBackendExecute";
    thread.awaits_graph = false;
    count({record.line, digest}, thread);
  }

  void intend(const Call& call, const std::string& function) {
    const Reading& reading = call.digest->reading;
    if (!reading.op) return leave_out(function, reading.remark, intentions_.skipped);
    intentions_.tally.entry_for(*reading.op);
    remember(call);
    if (!reading.remark.empty()) add_calls(intentions_.simplified, {function, reading.remark, 1});
  }

  // cuDNN's own log has every graph that reached it, as it really was.
  void add_intentions(ApiLog& log) const {
    if (has_own_graphs_) return;
    std::ranges::move(intentions_.tally.ops(), std::back_inserter(log.ops));
    for (const SkippedCalls& calls : intentions_.skipped) add_calls(log.skipped, calls);
    for (const SkippedCalls& calls : intentions_.simplified) add_calls(log.simplified, calls);
  }

  void plan(Call call, const std::string& function) {
    const Reading& reading = call.digest->reading;
    call.is_plan = true;
    if (reading.op) {
      enter(*call.digest);
      remember(call);
      if (!reading.remark.empty()) add_calls(simplified_plans_, {function, reading.remark, 1});
    } else if (reading.remark != unreadable().remark) {
      leave_out(function, reading.remark, log_.skipped);
    }
  }

  void count(const Call& call, Thread& thread) {
    thread.call = call.digest;
    const Reading& reading = call.digest->reading;
    if (!reading.op) return leave_out(thread.function, reading.remark, log_.skipped);
    remember(call);
    if (!enter(*call.digest))
      return add_calls(log_.skipped, {thread.function, "past the limit of 20,000 different operations", 1});
    tally_.add(*call.digest->tally_entry, reading.op->count, reading.op->logged_workspace_bytes);
    if (!reading.remark.empty()) add_calls(log_.simplified, {thread.function, reading.remark, 1});
  }

  bool enter(Digest& digest) {
    if (!digest.tally_entry) digest.tally_entry = tally_.entry_for(*digest.reading.op, digest.reading.weight);
    return digest.tally_entry.has_value();
  }

  void leave_out(const std::string& function, const std::string& reason, std::vector<SkippedCalls>& list) {
    ++activity_;
    log_.dropped_last = function + ": " + reason;
    add_calls(list, {function, reason, 1});
  }

  void remember(const Call& call) {
    ++activity_;
    log_.dropped_last.reset();
    // The graph that cuDNN was handed takes the place of the frontend's account of it.
    if (!call.is_intention && !last_calls_.empty() && last_calls_.back().is_intention &&
        call.digest->reading.op->problem->family().graph_api_only)
      last_calls_.pop_back();
    // A call takes the place of its own plan, and of its own last trial or repeat.
    if (!last_calls_.empty()) {
      const Op& last = *last_calls_.back().digest->reading.op;
      const Op& op = *call.digest->reading.op;
      if (&last == &op || (last.problem == op.problem && last.dtype == op.dtype)) last_calls_.pop_back();
    }
    if (last_calls_.size() == most_last_calls) last_calls_.erase(last_calls_.begin());
    last_calls_.push_back(call);
  }

  void take_error(const Record& record, const Thread& thread) {
    ++activity_;
    if (!log_.error || recovered()) {
      log_.error = {
          .line = record.line,
          .function = record.function,
          .status = status_in(record.message),
          .text = record.message,
          .op = thread.call && thread.function == record.function ? thread.call->reading.op : std::nullopt};
      calls_before_error_ = last_calls_;
    }
    calls_since_error_ = 0;
  }

  ApiLog log_;
  CallTally tally_;
  Intentions intentions_;
  std::vector<SkippedCalls> simplified_plans_;
  Digests digests_;
  Record open_;
  Function open_function_;
  bool is_open_ = false;
  ByText<Heading> headings_;
  ByText<std::optional<Function>> functions_;
  ByText<Thread> threads_;
  std::string last_thread_;
  ByText<HandleSettings> handles_;
  std::vector<Call> last_calls_;
  std::vector<Call> calls_before_error_;
  int64_t calls_since_error_ = 0;
  int64_t activity_ = 0;
  bool seen_public_call_ = false;
  bool has_own_graphs_ = false;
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
  state_->end();
  return so_far();
}

bool is_api_log_line(std::string_view line) {
  return !find_heading(line).empty() || read_lt_line(line) || may_hold_claimed_line(line);
}

}  // namespace gpurepro::api_log
