#include "capture/log_folder.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <set>

#include "text/bad_input.h"
#include "text/quantities.h"
#include "text/words.h"

namespace gpurepro::inline capture {
namespace {

namespace fs = std::filesystem;

// Small enough that signals are passed on promptly.
constexpr int64_t share_bytes = 4 * MiB;
constexpr int64_t all_bytes = int64_t{1} << 60;
constexpr const char* frontend_log = "cudnn-frontend.log";

// "cudnn.4711.log" gives 4711.
std::optional<pid_t> process_of(const fs::path& log) {
  const std::string ending = log.stem().extension().string();
  if (ending.empty()) return std::nullopt;
  return static_cast<pid_t>(parse_integer(ending.substr(1)).value_or(0));
}

struct EndedLog {
  pid_t process = 0;
  fs::file_time_type time;
  api_log::ApiLog log;
};

bool shows_an_end(const api_log::ApiLog& log) {
  return log.error || log.dropped_last || !log.last_calls.empty();
}

api_log::ApiLog end_of_process(const EndedLog& culprit, const std::vector<EndedLog>& all,
                               size_t calls_of_each) {
  std::vector<api_log::ApiLog> own;
  for (const EndedLog& ended : all) {
    if (ended.process == culprit.process) own.push_back(ended.log);
  }
  api_log::ApiLog end = api_log::merge_logs(own);
  end.error = culprit.log.error;
  for (const auto& [process, time, log] : all) {
    if (process != culprit.process) continue;
    const auto kept = static_cast<ptrdiff_t>(std::min(log.last_calls.size(), calls_of_each));
    end.last_calls.insert(end.last_calls.end(), log.last_calls.end() - kept, log.last_calls.end());
    if (log.dropped_last && time == culprit.time) end.dropped_last = log.dropped_last;
  }
  return end;
}

}  // namespace

LogFolder::LogFolder(const std::optional<fs::path>& kept) : keep_(kept.has_value()) {
  if (kept) {
    path_ = fs::absolute(*kept);
    fs::create_directories(path_);
    frontend_.emplace(path_ / frontend_log, keep_);
    return;
  }
  std::string pattern = (fs::absolute(fs::temp_directory_path()) / "gpurepro-capture-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) {
    throw BadInput(pattern, 0, std::string("cannot create it: ") + std::strerror(errno) + "; set TMPDIR");
  }
  path_ = fs::canonical(pattern);
  frontend_.emplace(path_ / frontend_log, keep_);
}

LogFolder::~LogFolder() {
  std::error_code error;
  if (!keep_) fs::remove_all(path_, error);
}

std::vector<LogSwitch> LogFolder::switches() const {
  std::vector<LogSwitch> all;
  const auto add = [&](const char* library, const char* destination, const char* file,
                       std::map<std::string, std::string> variables) {
    variables[destination] = path_ / file;
    all.push_back({library, destination, std::move(variables)});
  };
  // Each library puts the process's number in place of %i. The level is for cuDNN 9, the rest for 7 and 8.
  add("cuDNN", "CUDNN_LOGDEST_DBG", "cudnn.%i.log",
      {{"CUDNN_LOGLEVEL_DBG", "3"}, {"CUDNN_LOGINFO_DBG", "1"}, {"CUDNN_LOGERR_DBG", "1"}});
  add("cuBLAS", "CUBLAS_LOGDEST_DBG", "cublas.%i.log", {{"CUBLAS_LOGINFO_DBG", "1"}});
  // Errors, and the calls that launch kernels. The mask says the same, in case the user has set another.
  add("cuBLASLt", "CUBLASLT_LOG_FILE", "cublaslt.%i.log",
      {{"CUBLASLT_LOG_LEVEL", "2"}, {"CUBLASLT_LOG_MASK", "3"}});
  // Below level 10 the frontend also inspects each tensor, which is not safe while a CUDA graph is captured.
  if (std::getenv("CUDNN_FRONTEND_LOG_FILE") == nullptr && std::getenv("CUDNN_FRONTEND_LOG_INFO") == nullptr)
    add("cudnn-frontend", "CUDNN_FRONTEND_LOG_FILE", frontend_log, {{"CUDNN_FRONTEND_LOG_INFO", "10"}});
  return all;
}

void LogFolder::find_new_logs() {
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(path_, error)) {
    const auto process = process_of(entry.path());
    if (!process || !tails_.try_emplace(entry.path(), entry.path(), keep_).second) continue;
    if (!setting_ || !setting_->python_environment) {
      if (auto setting = setting_of_process(*process, path_)) setting_ = std::move(setting);
    }
  }
}

// The frontend has no %i, so several processes overwrite each other in one file, which is then worth nothing.
void LogFolder::read_frontend(int64_t most_bytes) {
  if (processes() > 1) frontend_.reset();
  std::error_code absent;
  if (frontend_) {
    frontend_->read(most_bytes);
  } else if (!keep_) {
    fs::resize_file(path_ / frontend_log, 0, absent);
  }
}

bool LogFolder::read() {
  find_new_logs();
  bool more = false;
  for (auto& [path, tail] : tails_) more = tail.read(share_bytes) || more;
  read_frontend(share_bytes);
  return more;
}

void LogFolder::catch_up() {
  find_new_logs();
  for (auto& [path, tail] : tails_) tail.read(all_bytes);
  read_frontend(all_bytes);
}

void LogFolder::discard() {
  find_new_logs();
  for (auto& [path, tail] : tails_) tail.discard();
  frontend_.reset();
  read_frontend(0);
}

api_log::ApiLog LogFolder::merged(bool finish) {
  std::vector<api_log::ApiLog> logs;
  logs.reserve(tails_.size());
  for (auto& [path, tail] : tails_) logs.push_back(finish ? tail.finish() : tail.so_far());
  return api_log::merge_logs(logs);
}

api_log::ApiLog LogFolder::last_moments(size_t calls_of_each_library, std::optional<pid_t> process) {
  std::vector<EndedLog> all;
  for (auto& [path, tail] : tails_) {
    api_log::ApiLog log = tail.finish();
    if (shows_an_end(log) && process.value_or(*process_of(path)) == process_of(path))
      all.push_back({*process_of(path), tail.last_active(), std::move(log)});
  }
  // cuDNN's own log has every graph that reached it. The frontend's adds one that it refused before that.
  if (api_log::ApiLog log = frontend_ ? frontend_->finish() : api_log::ApiLog{};
      all.empty() ? shows_an_end(log) : log.error.has_value())
    all.push_back({all.empty() ? 0 : all.front().process, frontend_->last_active(), std::move(log)});
  if (all.empty()) return {};
  // cuBLAS stamps its records to the second, so only the files' times order one library against another.
  std::ranges::stable_sort(all, {}, &EndedLog::time);
  const auto failed =
      std::ranges::find_if(all, [](const EndedLog& ended) { return ended.log.error.has_value(); });
  return end_of_process(failed == all.end() ? all.back() : *failed, all, calls_of_each_library);
}

int64_t LogFolder::processes() const {
  std::set<std::optional<pid_t>> seen;
  for (const auto& [path, tail] : tails_) {
    if (tail.bytes_read() > 0) seen.insert(process_of(path));
  }
  return std::ssize(seen);
}

int64_t LogFolder::bytes_read() const {
  int64_t total = 0;
  for (const auto& [path, tail] : tails_) total += tail.bytes_read();
  return total;
}

int64_t LogFolder::bytes_lost() const {
  int64_t total = 0;
  for (const auto& [path, tail] : tails_) total += tail.bytes_lost();
  return total;
}

}  // namespace gpurepro::inline capture
