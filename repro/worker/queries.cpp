#include "worker/queries.h"

#include <fmt/format.h>

#include "worker/calls/graph/engine_config.h"
#include "worker/libraries/cudnn.h"
#include "worker/libraries/multiprocessor_limit.h"

namespace gpurepro::inline worker {
namespace {

using Algorithms = Fallible<std::vector<Algorithm>>;

Algorithms ask_operation(const Op& op, WorkerState& worker,
                         const std::function<Algorithms(LibraryCall&)>& ask) {
  Algorithms answer = [&]() -> Algorithms {
    RETURN_IF_FAILED(worker.open(libraries_for({op})));
    if (const auto grant = grant_for(op); !grant) return grant.failure();
    const auto workload = worker.workload(op, std::nullopt);
    if (!workload) return workload.failure();
    enter(Stage::plan);
    return ask((*workload)->operation());
  }();
  if (answer) return answer;
  Failure failure = answer.failure();
  worker.look_for_damage(failure);
  return failure;
}

// With no driver, cuDNN loads and unloads NVRTC for every graph, which takes longer than planning it.
void keep_nvrtc_loaded() {
  static SharedLibrary nvrtc("NVRTC", nullptr);
  const auto cuda = parse_version(identify_cudnn().cuda_version.value_or(""));
  if (cuda) nvrtc.open(fmt::format("libnvrtc.so.{}", cuda->major));
}

}  // namespace

StackCheck check_stack(const StackRequest& request, WorkerState& worker) {
  if (!request.create_handles) return {worker.load(request.libraries)};
  StackCheck check{worker.open_device()};
  if (check.failure) return check;
  if (const auto free = free_memory()) check.free_bytes = *free;
  check.failure = worker.open(request.libraries);
  if (check.failure) worker.look_for_damage(*check.failure);
  return check;
}

Description describe_without_gpu(const DescribeRequest& request, WorkerState& worker) {
  if (request.op.library() == CalledLibrary::none) return {.unchecked = "whether the memory is there"};
  if (auto failure = worker.load(libraries_for({request.op}))) return {failure};
  enter(Stage::describe);
  const Handles none;
  const auto operation = make_library_call(request.op, none);
  Description description{operation->describe(), operation->needs_gpu_for()};
  if (!description.failure && request.call_without_handle) operation->call_without_handle();
  return description;
}

Offers plan_on_card(std::string card_properties, Op op, WorkerState& worker) {
  if (auto failure = worker.load({.cudnn = true})) return {failure};
  if (cudnn_version() < first_deviceless_cudnn) {
    return {failure_here(
        Outcome::skipped,
        fmt::format("cuDNN {} is too old to plan without a GPU, which needs {}.{} or later",
                    identify_cudnn().version, first_deviceless_cudnn.major, first_deviceless_cudnn.minor))};
  }
  keep_nvrtc_loaded();
  op.call.api = Api::graph;  // the legacy API does nothing without a handle
  enter(Stage::describe);
  const Handles handles(std::move(card_properties));
  const auto operation = make_library_call(op, handles);
  if (auto failure = operation->describe()) return {failure};

  enter(Stage::plan);
  Offers offers;
  if (const auto count = operation->engine_count()) offers.engines = *count;
  const Algorithms offered = operation->algorithms();
  if (offered) {
    offers.configurations = *offered;
  } else {
    offers.failure = offered.failure();
  }
  // A captured job's own engine may be one that no heuristic offers.
  const auto choice = parse_engine_name(op.named_algorithm().value_or(""));
  if (choice && std::ranges::count(offers.configurations, engine_name(*choice), &Algorithm::name) == 0) {
    const auto plan = operation->plan(engine_name(*choice));
    offers.configurations.push_back(
        plan ? (*plan)->algorithm() : Algorithm{.name = engine_name(*choice), .refusal = plan.failure()});
  }
  return offers;
}

Algorithms list_algorithms(const Op& op, WorkerState& worker) {
  if (op.library() == CalledLibrary::none) {
    return std::vector{Algorithm{.name = std::string(default_algorithm), .workspace_bytes = 0}};
  }
  return ask_operation(op, worker, [](LibraryCall& operation) { return operation.algorithms(); });
}

Algorithms list_unoffered_algorithms(const Op& op, uint64_t seed, int64_t count, WorkerState& worker) {
  if (op.library() == CalledLibrary::none) return std::vector<Algorithm>{};
  return ask_operation(op, worker,
                       [&](LibraryCall& operation) { return operation.unoffered_algorithms(seed, count); });
}

}  // namespace gpurepro::inline worker
