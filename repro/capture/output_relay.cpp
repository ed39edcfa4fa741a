#include "capture/output_relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <system_error>

#include "process/process_table.h"
#include "text/quantities.h"

namespace gpurepro::inline capture {
namespace {

constexpr size_t relayed_block_bytes = 64 * KiB;
constexpr int64_t most_in_a_pipe = MiB;

bool go_to_one_place(int first, int second) {
  struct stat a{};
  struct stat b{};
  return fstat(first, &a) == 0 && fstat(second, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

// Our end and the job's, which is invalid if the system has no terminal to spare.
std::pair<Descriptor, Descriptor> terminal_like(int ours) {
  Descriptor master(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (!master || grantpt(master.get()) != 0 || unlockpt(master.get()) != 0) return {};
  Descriptor slave(open(ptsname(master.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
  termios mode{};
  cfmakeraw(&mode);  // the real terminal turns line ends into its own
  cfsetspeed(&mode, B38400);
  tcsetattr(slave.get(), TCSANOW, &mode);
  if (winsize size{}; ioctl(ours, TIOCGWINSZ, &size) == 0) ioctl(slave.get(), TIOCSWINSZ, &size);
  return {std::move(master), std::move(slave)};
}

// False if nobody reads there any more. A full disk loses the bytes, and must not cost the user the job.
bool pass_on(std::string_view bytes, int destination) {
  while (!bytes.empty()) {
    const ssize_t count = write(destination, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) return errno != EPIPE;
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
    if (pollfd room{destination, POLLOUT, 0}; !bytes.empty()) poll(&room, 1, -1);
  }
  return true;
}

}  // namespace

OutputRelay::OutputRelay(bool all_to_error_stream) {
  if (!all_to_error_stream && !go_to_one_place(STDOUT_FILENO, STDERR_FILENO))
    channels_.push_back(open_channel(STDOUT_FILENO));
  channels_.push_back(open_channel(STDERR_FILENO));
}

OutputRelay::Channel OutputRelay::open_channel(int destination) {
  Channel channel{destination};
  if (isatty(destination) != 0) std::tie(channel.ours, channel.jobs) = terminal_like(destination);
  if (std::array<int, 2> ends{}; !channel.jobs) {
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
    channel.ours = Descriptor(ends[0]);
    channel.jobs = Descriptor(ends[1]);
  }
  channel.name = open_file_of(getpid(), channel.jobs.get());
  return channel;
}

std::map<int, int> OutputRelay::descriptors() const {
  return {{STDOUT_FILENO, channels_.front().jobs.get()}, {STDERR_FILENO, channels_.back().jobs.get()}};
}

void OutputRelay::start() {
  for (Channel& channel : channels_) {
    channel.jobs = Descriptor();
    threads_.emplace_back([this, &channel] { pump(channel); });
  }
}

bool OutputRelay::reads_from(const std::string& file) const {
  return !file.empty() && std::ranges::count(channels_, file, &Channel::name) > 0;
}

const OutputExcerpt& OutputRelay::finish() {
  finishing_ = true;
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
  return excerpt_;
}

void OutputRelay::pump(Channel& channel) {
  constexpr int poll_milliseconds = 50;
  std::string block(relayed_block_bytes, '\0');
  std::string unfinished;
  // Some process that is not the job's descendant may hold the other end, and write for ever.
  for (int64_t since_finish = 0; since_finish <= most_in_a_pipe;) {
    const bool is_finishing = finishing_;
    if (pollfd waiting{channel.ours.get(), POLLIN, 0}; poll(&waiting, 1, poll_milliseconds) <= 0) {
      if (is_finishing) break;
      continue;
    }
    const ssize_t count = TEMP_FAILURE_RETRY(read(channel.ours.get(), block.data(), block.size()));
    if (count <= 0) break;
    const std::string_view bytes(block.data(), static_cast<size_t>(count));
    keep(bytes, unfinished);
    if (!pass_on(bytes, channel.destination)) break;
    if (is_finishing) since_finish += count;
  }
  if (!unfinished.empty()) keep("\n", unfinished);
  // As after `| head`: the job's next write fails, as it would without us.
  channel.ours = Descriptor();
}

// Only whole lines, so that the two streams do not cut into each other. A progress bar may never end its
// line.
void OutputRelay::keep(std::string_view bytes, std::string& unfinished) {
  unfinished += bytes;
  if (bytes.rfind('\n') == std::string_view::npos) {
    if (unfinished.size() < relayed_block_bytes) return;
    unfinished += '\n';
  }
  const size_t whole = unfinished.rfind('\n') + 1;
  const std::scoped_lock lock(mutex_);
  excerpt_.add(std::string_view(unfinished).substr(0, whole));
  unfinished.erase(0, whole);
}

}  // namespace gpurepro::inline capture
