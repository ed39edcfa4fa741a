#include "capture/job_guard.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <random>
#include <thread>

#include "process/process_table.h"
#include "text/words.h"

namespace gpurepro::inline capture {
namespace {

std::set<pid_t> processes_of_job(std::set<pid_t> known, const std::string& marked) {
  for (const auto& [pid, parent] : living_processes()) {
    if (std::ranges::count(variables_of(pid), marked) > 0) known.insert(pid);
  }
  return families_of(known);
}

void end_orphaned_job(pid_t job, const std::string& marked) {
  std::set<pid_t> left = processes_of_job({job}, marked);
  if (left.empty()) return;
  for (const pid_t pid : left) kill(pid, SIGTERM);
  Descriptor(dup(STDERR_FILENO))
      .write_all(fmt::format("gpurepro: gpurepro was killed, so its job is being ended too ({})\n",
                             counted(std::ssize(left), "process", "processes")));
  const auto deadline = std::chrono::steady_clock::now() + grace_before_kill;
  while (!left.empty() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    left = processes_of_job(left, marked);
  }
  for (const pid_t pid : left) kill(pid, SIGKILL);
}

[[noreturn]] void stand_guard(int lifeline, const std::string& marked, const std::filesystem::path& scratch) {
  // In a session and under a name of its own, it survives a kill of gpurepro's group or of all by that name.
  setsid();
  prctl(PR_SET_NAME, "job-guard");
  for (const int number : {SIGPIPE, SIGINT, SIGTERM, SIGHUP}) std::signal(number, SIG_IGN);
  pid_t job = 0;
  while (TEMP_FAILURE_RETRY(read(lifeline, &job, sizeof job)) > 0) {
  }
  end_orphaned_job(job, marked);
  std::error_code error;
  if (!scratch.empty()) std::filesystem::remove_all(scratch, error);
  _exit(0);
}

}  // namespace

JobGuard::JobGuard(const std::filesystem::path& scratch)
    : mark_(fmt::format("{}-{:08x}", getpid(), std::random_device()())) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  const Descriptor guards_end(ends[0]);
  lifeline_ = Descriptor(ends[1]);
  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (pid_ > 0) return;
  lifeline_ = Descriptor();
  stand_guard(guards_end.get(), fmt::format("{}={}", variable, mark_), scratch);
}

JobGuard::~JobGuard() {
  // If something else has ended it, the number may be another process's by now.
  if (waitpid(pid_, nullptr, WNOHANG) != 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void JobGuard::follow(pid_t job) const {
  lifeline_.write_all({reinterpret_cast<const char*>(&job), sizeof job});
}

}  // namespace gpurepro::inline capture
