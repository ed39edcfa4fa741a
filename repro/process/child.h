// Starts another program, and sees that it ends.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "text/quantities.h"

namespace gpurepro::inline process {

struct Launch {
  std::vector<std::string> command;
  std::filesystem::path executable;              // if empty, the first word is looked up on PATH
  std::map<std::string, std::string> variables;  // on top of our own
  std::map<int, int> descriptors;                // the child's number, and ours
  std::filesystem::path folder;                  // if empty, our own
  std::optional<sigset_t> signal_mask;
  bool own_group = false;         // so that Ctrl-C does not reach it
  bool dies_with_thread = false;  // with the one that starts it
  bool leaves_no_core = false;    // if it crashes
};

// For a caller that does its own waiting. Throws std::system_error if the program cannot be started.
pid_t start_process(const Launch& launch);

// How a process ended: by a signal, or else with a code.
struct ProcessEnd {
  int code = 0;
  int signal = 0;

  static ProcessEnd of_wait_status(int status);
};

// "SIGSEGV"
std::string signal_name(int number);

// A process that does not outlive this object. If it has a group of its own, neither does that.
class Child {
 public:
  explicit Child(const Launch& launch) : pid_(start_process(launch)), has_group_(launch.own_group) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }

  // Nothing if it is still running after so long.
  std::optional<ProcessEnd> wait(Seconds patience) const;

 private:
  pid_t pid_;
  bool has_group_;
};

// The file that a shell would run for this name.
std::optional<std::filesystem::path> find_program(const std::string& name);

}  // namespace gpurepro::inline process
