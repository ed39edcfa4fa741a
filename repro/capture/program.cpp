#include "capture/program.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

#include "process/process_table.h"
#include "text/bad_input.h"

namespace gpurepro::inline capture {

Program::Program(Launch launch, const JobGuard& guard) : guard_(guard) {
  sigemptyset(&watched_);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2})
    sigaddset(&watched_, number);
  sigprocmask(SIG_BLOCK, &watched_, &former_mask_);
  std::signal(SIGCHLD, SIG_DFL);
  // Orphans become our children, so that `stop` finds them.
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  launch.signal_mask = former_mask_;
  launch.variables[JobGuard::variable] = guard.mark();
  try {
    pid_ = start_process(launch);
  } catch (const std::system_error& error) {
    sigprocmask(SIG_SETMASK, &former_mask_, nullptr);
    throw BadInput(launch.command[0], 0, "cannot start it: " + error.code().message());
  }
  guard.follow(pid_);
}

Program::~Program() {
  // A signal that came too late for the program must not end us in its place.
  const timespec at_once{};
  while (sigtimedwait(&watched_, nullptr, &at_once) > 0) {
  }
  sigprocmask(SIG_SETMASK, &former_mask_, nullptr);
}

void Program::reap() {
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
    if (ended != pid_) continue;
    guard_.follow(0);
    const auto [code, signal] = ProcessEnd::of_wait_status(status);
    ending_ = signal == 0 ? Ending{.exit_status = code, .requested = asked_to_end_}
                          : Ending{128 + signal, signal_name(signal),
                                   asked_to_end_ || signal == SIGINT || signal == SIGPIPE};
  }
}

std::optional<Ending> Program::wait(Seconds patience) {
  const int64_t nanoseconds = std::chrono::duration_cast<std::chrono::nanoseconds>(patience).count();
  timespec limit{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  siginfo_t received{};
  for (; sigtimedwait(&watched_, &received, &limit) > 0; limit = {}) {
    const int number = received.si_signo;
    if (number == SIGCHLD) continue;
    // A launcher whose worker died may signal its whole group, which is no wish of the user's.
    const bool from_terminal = received.si_code == SI_KERNEL;
    if (!from_terminal && received.si_pid == pid_) continue;
    asked_to_end_ = asked_to_end_ || (number != SIGUSR1 && number != SIGUSR2);
    // The terminal sends its keys' signals to the program too, and a second Ctrl-C often means "at once".
    if (!ending_ && (!from_terminal || number == SIGHUP)) kill(pid_, number);
  }
  reap();
  return ending_;
}

std::set<pid_t> Program::processes(const Choice& chosen) const {
  std::set<pid_t> found = families_of({getpid()});
  std::erase_if(
      found, [&](pid_t pid) { return pid == getpid() || pid == guard_.pid() || (chosen && !chosen(pid)); });
  return found;
}

Ending Program::stop(const Choice& chosen) {
  asked_to_end_ = true;
  for (const pid_t pid : processes(chosen)) kill(pid, SIGTERM);
  const auto deadline = std::chrono::steady_clock::now() + grace_before_kill;
  while (!ending_ || !processes(chosen).empty()) {
    const auto now = std::chrono::steady_clock::now();
    if (now > deadline) {
      for (const pid_t pid : processes(chosen)) kill(pid, SIGKILL);
    }
    // A process that is stuck in the driver outlives even SIGKILL.
    if (now > deadline + grace_before_kill) break;
    wait(Seconds(0.02));
  }
  reap();
  return ending_.value_or(Ending{128 + SIGKILL, signal_name(SIGKILL), true});
}

}  // namespace gpurepro::inline capture
