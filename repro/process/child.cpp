#include "process/child.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>
#include <thread>

#include "text/descriptor.h"
#include "text/words.h"

namespace gpurepro::inline process {
namespace {

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains(std::string(split(*entry, '=').front()))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

[[noreturn]] void cannot_start(int error) {
  throw std::system_error(error, std::generic_category(), "cannot start a process");
}

// A copy above all the numbers that the child gets, so that setting one of those cannot close it.
Descriptor out_of_the_way(int descriptor, const Launch& launch) {
  const int lowest = launch.descriptors.empty() ? 0 : launch.descriptors.rbegin()->first + 1;
  Descriptor copy(fcntl(descriptor, F_DUPFD_CLOEXEC, lowest));
  if (!copy) cannot_start(errno);
  return copy;
}

// Runs between fork and exec, where a program with threads may not allocate. False, with errno set, on
// failure.
bool prepare_child(const Launch& launch, const std::map<int, Descriptor>& descriptors) {
  if (launch.own_group) setpgid(0, 0);
  if (launch.dies_with_thread) prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (rlimit core{}; launch.leaves_no_core && getrlimit(RLIMIT_CORE, &core) == 0) {
    core.rlim_cur = 0;
    setrlimit(RLIMIT_CORE, &core);
  }
  if (launch.signal_mask) sigprocmask(SIG_SETMASK, &*launch.signal_mask, nullptr);
  for (const auto& [number, source] : descriptors) {
    if (dup2(source.get(), number) < 0) return false;
  }
  return launch.folder.empty() || chdir(launch.folder.c_str()) == 0;
}

}  // namespace

// Not posix_spawn, which can neither tie a child's life to ours nor, in the oldest glibc we run on, change
// its folder or report a failed exec.
pid_t start_process(const Launch& launch) {
  std::vector<std::string> words = launch.command;
  std::vector<std::string> environment = environment_with(launch.variables);
  const std::vector<char*> argv = null_terminated(words);
  const std::vector<char*> envp = null_terminated(environment);
  const char* file = launch.executable.empty() ? argv.at(0) : launch.executable.c_str();
  std::map<int, Descriptor> descriptors;
  for (const auto& [number, source] : launch.descriptors)
    descriptors[number] = out_of_the_way(source, launch);

  // The child writes errno here if it fails; a successful exec closes it.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) cannot_start(errno);
  const Descriptor errors(ends[0]);
  Descriptor childs_end = out_of_the_way(Descriptor(ends[1]).get(), launch);

  const pid_t pid = fork();
  if (pid < 0) cannot_start(errno);
  if (pid == 0) {
    if (prepare_child(launch, descriptors)) execvpe(file, argv.data(), envp.data());
    const int error = errno;
    childs_end.write_all({reinterpret_cast<const char*>(&error), sizeof error});
    _exit(127);
  }
  childs_end = Descriptor();
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(errors.get(), &error, sizeof error)) <= 0) return pid;
  waitpid(pid, nullptr, 0);
  cannot_start(error);
}

ProcessEnd ProcessEnd::of_wait_status(int status) {
  return WIFSIGNALED(status) ? ProcessEnd{.signal = WTERMSIG(status)}
                             : ProcessEnd{.code = WEXITSTATUS(status)};
}

std::string signal_name(int number) {
  static const std::map<int, std::string> known = {
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
      {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGKILL, "SIGKILL"},
      {SIGSEGV, "SIGSEGV"}, {SIGPIPE, "SIGPIPE"}, {SIGTERM, "SIGTERM"}};
  return known.contains(number) ? known.at(number) : fmt::format("signal {}", number);
}

std::optional<ProcessEnd> Child::wait(Seconds patience) const {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  siginfo_t info{};
  // Left unreaped, the child keeps its group's number from being reused until the group is killed.
  while (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == 0) {
    if (std::chrono::steady_clock::now() > deadline) return std::nullopt;
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  return info.si_code == CLD_EXITED ? ProcessEnd{.code = info.si_status}
                                    : ProcessEnd{.signal = info.si_status};
}

Child::~Child() {
  kill(has_group_ ? -pid_ : pid_, SIGKILL);
  // A process that is stuck inside a dead driver never ends, and must not hold us up as well.
  wait(Seconds(10));
  waitpid(pid_, nullptr, WNOHANG);
}

std::optional<std::filesystem::path> find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  if (path == nullptr) return std::nullopt;
  for (const std::string_view folder : split(path, ':')) {
    std::error_code error;
    auto file = std::filesystem::absolute(std::filesystem::path(folder) / name, error);
    if (std::filesystem::is_regular_file(file, error) && access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

}  // namespace gpurepro::inline process
