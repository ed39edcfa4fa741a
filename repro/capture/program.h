// The user's program, run so that it and the user notice nothing in between.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "capture/job_guard.h"
#include "process/child.h"

namespace gpurepro::inline capture {

struct Ending {
  int exit_status = 0;  // as a shell gives it: 128 plus the signal, if one ended the program
  std::optional<std::string> signal;
  bool requested = false;  // the user or `stop` asked it to end
};

class Program {
 public:
  using Choice = std::function<bool(pid_t)>;

  // `guard` must outlive it. Throws BadInput if it cannot be started.
  Program(Launch launch, const JobGuard& guard);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  // Passes signals on for at most so long. Nothing if the program is still running.
  std::optional<Ending> wait(Seconds patience);

  bool is_asked_to_end() const { return asked_to_end_; }

  // The program and its descendants that are still running, orphans included; all unless `chosen` is given.
  std::set<pid_t> processes(const Choice& chosen = {}) const;

  // SIGTERM for those, and SIGKILL for any that outlast the grace.
  Ending stop(const Choice& chosen = {});

 private:
  void reap();

  const JobGuard& guard_;
  pid_t pid_ = 0;
  sigset_t watched_{};
  sigset_t former_mask_{};
  bool asked_to_end_ = false;
  std::optional<Ending> ending_;
};

}  // namespace gpurepro::inline capture
