// The folder into which every process of a job writes its API logs, one for each library.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "capture/job_setting.h"
#include "capture/log_tail.h"

namespace gpurepro::inline capture {

// What makes one library log into the folder.
struct LogSwitch {
  std::string library;
  std::string destination;  // the one of the variables that names the file
  std::map<std::string, std::string> variables;
};

class LogFolder {
 public:
  // With no place to keep the logs, a temporary folder that goes away. Throws BadInput.
  explicit LogFolder(const std::optional<std::filesystem::path>& kept);
  LogFolder(const LogFolder&) = delete;
  LogFolder& operator=(const LogFolder&) = delete;
  ~LogFolder();

  // Empty if the folder is kept.
  std::filesystem::path scratch() const { return keep_ ? std::filesystem::path() : path_; }

  std::vector<LogSwitch> switches() const;

  // Reads a share of each log. True if more is waiting.
  bool read();

  // Reads what has been written by now, and no more, however fast the writers go on.
  void catch_up();

  void discard();

  // All logs as one. `finish` includes records that were cut short.
  api_log::ApiLog merged(bool finish);

  // The logs of one process, with its last few calls to each library. Unless `process` names it, that is the
  // one that reported an error, or else the one that wrote last.
  api_log::ApiLog last_moments(size_t calls_of_each_library, std::optional<pid_t> process = {});

  JobSetting setting() const { return setting_ ? *setting_ : inherited_setting(); }
  int64_t processes() const;
  int64_t bytes_read() const;
  int64_t bytes_lost() const;

 private:
  void find_new_logs();
  void read_frontend(int64_t most_bytes);

  std::filesystem::path path_;
  bool keep_;
  std::map<std::filesystem::path, LogTail> tails_;
  std::optional<LogTail> frontend_;  // until a second process logs
  std::optional<JobSetting> setting_;
};

}  // namespace gpurepro::inline capture
