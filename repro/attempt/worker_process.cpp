#include "attempt/worker_process.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <csignal>
#include <system_error>

#include "attempt/interrupt.h"
#include "process/activity.h"
#include "process/memory_file.h"
#include "text/json.h"

namespace gpurepro::inline attempt {
namespace {

using Clock = std::chrono::steady_clock;

// A library opened by its full path may still look for its own parts on the loader path.
std::map<std::string, std::string> worker_variables(const RunnerOptions& options) {
  std::map<std::string, std::string> variables = options.variables;
  const char* inherited = std::getenv("LD_LIBRARY_PATH");
  std::string& path =
      variables.try_emplace("LD_LIBRARY_PATH", inherited == nullptr ? "" : inherited).first->second;
  std::vector<std::string> folders(options.stack.folders.begin(), options.stack.folders.end());
  if (!path.empty()) folders.push_back(path);
  path = fmt::format("{}", fmt::join(folders, ":"));
  return variables;
}

// Tells a slow start from a hang. Loading a library from a network disk reads, and compiling PTX allocates,
// while a hang sleeps or spins.
bool has_progressed(const Activity& before, const Activity& now, Stage stage) {
  return stage <= Stage::launch && now.touched_bytes - before.touched_bytes >= 64 * KiB;
}

// A compiler may also work in the memory that it has, so that earns a while longer before anything is
// launched.
bool may_be_compiling(const Activity& before, const Activity& now, Stage stage, Seconds interval) {
  return stage >= Stage::load && stage <= Stage::plan && now.cpu - before.cpu > interval / 10;
}

}  // namespace

WorkerProcess::WorkerProcess(const RunnerOptions& options, WorkerLimit limit)
    : breadcrumb_(memory_file(std::string(sizeof(Breadcrumb), '\0'))), output_(memory_file()) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start a worker");
  }
  channel_ = Descriptor(ends[0]);
  const Descriptor workers_end(ends[1]);
  const Descriptor no_input = memory_file();
  // In a group of its own, Ctrl-C does not reach it and cannot be mistaken for a crash.
  child_.emplace(Launch{.command = {"gpurepro", "worker"},
                        .executable = options.executable,
                        .variables = worker_variables(options),
                        .descriptors = {{STDIN_FILENO, no_input.get()},
                                        {STDOUT_FILENO, output_.get()},
                                        {STDERR_FILENO, output_.get()},
                                        {channel_descriptor, workers_end.get()},
                                        {breadcrumb_descriptor, breadcrumb_.get()}},
                        .own_group = true});

  const Stack& stack = options.stack;
  send(json_text(WorkerSetup{options.device, stack.cudnn, stack.cublas, stack.cublas_lt, limit}, -1) + "\n");
}

WorkerProcess::~WorkerProcess() {
  channel_ = Descriptor();
  if (child_) child_->wait(Seconds(2));
}

Fallible<std::string> WorkerProcess::exchange(const std::string& line, Seconds timeout) {
  constexpr int poll_milliseconds = 50;
  constexpr int most_timeouts = 10;  // for a worker that keeps making progress
  const Seconds interval = std::clamp(timeout / 4, Seconds(0.1), Seconds(5));
  const auto start = Clock::now();
  auto last_look = start;
  auto last_progress = start;
  std::optional<Activity> activity;
  if (!send(line + "\n")) return death();

  std::string answer;
  std::array<char, 64 * KiB> block;
  while (!answer.ends_with('\n')) {
    pollfd waiting{channel_.get(), POLLIN, 0};
    if (poll(&waiting, 1, poll_milliseconds) > 0) {
      const ssize_t count = read(channel_.get(), block.data(), block.size());
      if (count <= 0) return death();
      answer.append(block.data(), static_cast<size_t>(count));
    } else if (interrupted()) {
      child_.reset();
      return Failure{.outcome = Outcome::skipped, .detail = "interrupted"};
    } else if (const auto now = Clock::now(); now - last_look >= interval) {
      const auto before = std::exchange(activity, activity_of(child_->pid()));
      const Stage stage = breadcrumb().stage;
      if (before && has_progressed(*before, *activity, stage)) last_progress = now;
      const Seconds patience =
          timeout * (before && may_be_compiling(*before, *activity, stage, interval) ? 3 : 1);
      last_look = now;
      if (now - last_progress > patience) {
        child_.reset();
        return last_seen(Outcome::timeout, "", fmt::format("no answer within {:g} s", patience.count()));
      }
      if (last_progress == now && now - start > most_timeouts * timeout) {
        child_.reset();
        return last_seen(Outcome::skipped, "",
                         fmt::format("still loading or compiling after {:g} s; allow more with --timeout",
                                     most_timeouts * timeout.count()));
      }
    }
  }
  return answer;
}

bool WorkerProcess::send(std::string_view line) const {
  while (!line.empty()) {
    const ssize_t count = ::send(channel_.get(), line.data(), line.size(), MSG_NOSIGNAL);
    if (count < 0) return false;
    line.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

Breadcrumb WorkerProcess::breadcrumb() const {
  Breadcrumb crumb;
  if (pread(breadcrumb_.get(), &crumb, sizeof crumb, 0) != sizeof crumb || crumb.stage < Stage::driver ||
      crumb.stage > Stage::check) {
    crumb = {};
  }
  crumb.call.back() = '\0';
  return crumb;
}

Failure WorkerProcess::last_seen(Outcome outcome, std::string status, std::string detail) const {
  const Breadcrumb crumb = breadcrumb();
  return {outcome, crumb.stage, crumb.call.data(), std::move(status), std::move(detail)};
}

Failure WorkerProcess::death() {
  const auto [code, signal] = child_->wait(Seconds(10)).value_or(ProcessEnd{});
  child_.reset();
  // No library sends these to itself: it was the host's OOM killer, a scheduler or a person.
  if (interrupted() || signal == SIGKILL || signal == SIGTERM || signal == SIGINT) {
    return last_seen(
        Outcome::skipped, "",
        interrupted() ? "interrupted"
                      : fmt::format("the worker was ended from outside by {}; the host may be out of memory",
                                    signal_name(signal)));
  }
  const std::string tail = tail_of(output_, 400);
  const std::string printed = fmt::format("{}", fmt::join(split(trim(tail), '\n'), " "));
  return last_seen(Outcome::crash, signal != 0 ? signal_name(signal) : fmt::format("exit {}", code),
                   printed.empty() ? "the worker died" : "the worker died, printing: " + printed);
}

}  // namespace gpurepro::inline attempt
