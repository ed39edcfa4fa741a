#include "worker/serve.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <cstdio>
#include <thread>
#include <tuple>

#include "text/bad_input.h"
#include "text/descriptor.h"
#include "text/json.h"
#include "worker/libraries/mapped_files.h"
#include "worker/libraries/multiprocessor_limit.h"
#include "worker/request_table.h"

namespace gpurepro::inline worker {
namespace {

// Ends the process once the controller has gone, even if the main thread hangs inside a library.
// PR_SET_PDEATHSIG would not do: it fires when the thread that started the worker ends.
void die_with_controller() {
  std::thread([] {
    pollfd channel{channel_descriptor, POLLRDHUP, 0};
    while (poll(&channel, 1, -1) < 1) {
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    _exit(0);
  }).detach();
}

std::optional<Json> receive(std::string& pending) {
  size_t end = pending.find('\n');
  while (end == std::string::npos) {
    std::array<char, 4096> block;
    const ssize_t count = read(channel_descriptor, block.data(), block.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return std::nullopt;
    pending.append(block.data(), static_cast<size_t>(count));
    end = pending.find('\n', pending.size() - count);
  }
  Json message = Json::parse(pending.substr(0, end));
  pending.erase(0, end + 1);
  return message;
}

Json respond(const Json& message, WorkerState& worker) {
  const auto milestones = [&] {
    return std::tuple(libraries_loaded_so_far(), worker.has_device(), grants_so_far().size());
  };
  const auto before = milestones();
  try {
    Json answer = {{"reply", answer_request(message.at("request"), message.at("arguments"), worker)}};
    answer["clean"] = worker.is_clean();
    if (milestones() != before) answer["environment"] = worker.environment();
    return answer;
  } catch (const std::exception& error) {
    return {{"error", error.what()}};
  }
}

}  // namespace

void serve() {
  int kind = 0;
  socklen_t size = sizeof kind;
  if (getsockopt(channel_descriptor, SOL_SOCKET, SO_TYPE, &kind, &size) != 0) {
    throw BadInput("`gpurepro worker` is started by the other commands; see `gpurepro --help`");
  }
  const Descriptor channel(channel_descriptor);
  prctl(PR_SET_NAME, "gpurepro");
  const rlimit no_core_file{0, 0};  // a crash is a result here, and a core of a GPU process is huge
  setrlimit(RLIMIT_CORE, &no_core_file);
  share_breadcrumb(breadcrumb_descriptor);
  die_with_controller();

  std::string pending;
  const auto setup = receive(pending);
  WorkerState worker(setup ? setup->get<WorkerSetup>() : WorkerSetup{});
  while (const auto message = receive(pending)) {
    const Json answer = respond(*message, worker);
    std::fflush(nullptr);  // the libraries' API logs
    if (!channel.write_all(json_text(answer, -1) + "\n")) break;
  }
  // Taking a context down in order is slow and can hang; the driver frees it all when the process ends.
  if (worker.has_device()) _exit(0);
  std::exit(0);
}

}  // namespace gpurepro::inline worker
