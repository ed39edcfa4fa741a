// The controller's only way to the GPU. A runner starts a worker when it needs one, reuses it while
// it is clean, and turns a crash or a missed deadline into a result.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "attempt/protocol.h"
#include "attempt/requests.h"
#include "cards/card.h"
#include "stack/stack.h"
#include "text/quantities.h"

namespace gpurepro::inline attempt {

class WorkerProcess;

struct RunnerOptions {
  Stack stack;
  int device = 0;
  Seconds timeout{60};  // for each request
  bool force = false;   // take free memory away even if another job uses the GPU
  std::filesystem::path executable = "/proc/self/exe";
  std::map<std::string, std::string> variables;  // added to each worker's environment
};

// One thread at a time may use a runner. Several runners can work side by side.
class Runner {
 public:
  explicit Runner(RunnerOptions options);
  Runner(Runner&&) noexcept;
  ~Runner();

  const RunnerOptions& options() const { return options_; }

  // Taken once. Throws BadInput if there are GPUs, but not the one that the options name.
  const Survey& survey();

  // Why free memory must not be taken away on this GPU; nothing if it may.
  std::optional<std::string> why_not_take_memory();

  DriverCheck check_driver();
  StackCheck check_stack(const StackRequest& request);
  Description describe(const DescribeRequest& request);

  // The GPU at hand, as --card takes it.
  Fallible<Card> describe_card();

  // Needs no GPU. The operation must be a convolution.
  Offers plan_on(const Card& card, const Op& op);

  // In the library's order of preference, those that it refuses included.
  Fallible<std::vector<Algorithm>> algorithms(const Op& op);

  // Up to `count` seeded knob settings that no heuristic offers, each of which could be planned.
  Fallible<std::vector<Algorithm>> unoffered_algorithms(const Op& op, uint64_t seed, int64_t count);

  // One that takes free memory away gets a cold worker, or is skipped if another job uses the GPU.
  AttemptResult attempt(const Attempt& attempt);

  // A fresh reading of NVML.
  Sensors sensors();

  // Any request that worker/request_table.cpp knows. After Ctrl-C the failure's outcome is `skipped`.
  Fallible<Json> ask(std::string_view request, const Json& arguments, std::optional<Seconds> timeout = {});

  // Sees that the next request meets a worker under this operation's limit on multiprocessors. The requests
  // above do so themselves.
  void limit_for(const Op& op);

  // The next request goes to a new process.
  void retire_worker();

  // All that the workers have reported so far.
  const Environment& environment() const { return environment_; }
  int64_t workers_started() const { return workers_started_; }

 private:
  template <class Reply>
  Reply ask_for(std::string_view request, const Json& arguments);
  Fallible<std::vector<Algorithm>> ask_for_algorithms(std::string_view request, const Op& op, Json arguments);
  void remember(const Environment& reported);
  RunnerOptions options_with_mps_share() const;

  RunnerOptions options_;
  std::unique_ptr<WorkerProcess> worker_;
  WorkerLimit limit_;
  bool worker_is_cold_ = true;
  int64_t workers_started_ = 0;
  std::optional<Survey> survey_;
  Environment environment_;
};

}  // namespace gpurepro::inline attempt
