#include "worker/stress/lane.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ops/op.h"
#include "text/quantities.h"
#include "worker/libraries/multiprocessor_limit.h"

namespace gpurepro::inline worker {
namespace {

constexpr int64_t spare_workspace_bytes = 32 * MiB;

// Beyond this a GEMM takes the GPU longer than its launch takes the host, so a graph gains nothing.
constexpr double most_flops_for_graph = 1e8;

}  // namespace

MaybeFailure Lane::switch_to(const LaneOrder& order) {
  const auto known = std::ranges::find_if(prepared_, [&](const Prepared& one) {
    return one.workload->op() == order.op && one.workload->seed() == order.seed;
  });
  if (known != prepared_.begin() || reals_ != order.reals) stop();
  reals_ = order.reals;
  if (known != prepared_.end()) {
    prepared_.splice(prepared_.begin(), prepared_, known);
    return {};
  }
  stop();
  std::erase_if(prepared_, [](const Prepared& one) { return !one.returns; });
  // Each round visits all in turn, so the one that will be needed last is the one that was used last.
  size_t free = 0;
  size_t total = 0;
  while (!prepared_.empty() && (CUDA_CALL(cuMemGetInfo, &free, &total) || free < total / 2))
    prepared_.pop_front();

  const Libraries libraries = libraries_for({order.op});
  RETURN_IF_FAILED(worker_.load(libraries));
  if (const auto grant = grant_for(order.op); !grant) return grant.failure();
  RETURN_IF_FAILED(handles_.create(libraries));
  auto workload = Workload::describe(order.op, order.seed, handles_, worker_.checker());
  if (!workload) return workload.failure();
  prepared_.push_front({.workload = std::move(*workload), .returns = order.returns});
  return {};
}

bool Lane::forget_others() {
  if (prepared_.size() <= 1) return false;
  prepared_.resize(1);
  return true;
}

MaybeFailure Lane::prepare(const LaneOrder& order) {
  RETURN_IF_FAILED(switch_to(order));
  MaybeFailure failure = take_memory(order);
  if (failure && failure->outcome <= Outcome::out_of_memory && forget_others()) failure = take_memory(order);
  if (failure) {
    stop();
    prepared_.pop_front();
  }
  return failure;
}

MaybeFailure Lane::take_memory(const LaneOrder& order) {
  BufferPlacement placement(order.op.guard());
  RETURN_IF_FAILED(workload().allocate(placement));
  RETURN_IF_FAILED(workload().load(order.reals ? Values::reals : Values::integers));
  for (Owned<CUevent>* event : {&burst_start_, &burst_end_}) {
    if (!*event) RETURN_IF_FAILED(CREATE_OWNED((*event), cuda_driver(), cuEventCreate, cuEventDestroy, 0U));
  }
  enter(Stage::allocate);
  if (order.turns.size() > 1 && spare_.bytes == 0) {
    if (auto spare = BufferPlacement().place(spare_workspace_bytes)) spare_ = *spare;
  }
  const bool repeats = std::ranges::any_of(order.turns, [](const Turn& turn) { return turn.launches > 1; });
  return repeats && worker_.kernels().is_loaded() ? watch_.reserve(outputs()) : MaybeFailure();
}

std::vector<WatchedOutput> Lane::outputs() const {
  std::vector<WatchedOutput> outputs;
  const std::vector<Operand>& operands = workload().answer().reference().operands;
  for (size_t index = 0; index < operands.size(); ++index) {
    const Operand& operand = operands[index];
    if (!is_output(operand)) continue;
    const GuardedBuffer& buffer = workload().buffers()[index];
    outputs.push_back({buffer.address, buffer.bytes, element_of(operand.type), starting_byte(operand)});
  }
  return outputs;
}

MaybeFailure Lane::place_workspace(int64_t bytes) {
  enter(Stage::workspace);
  const Guard guard = workload().op().guard();
  if (bytes == 0 || bytes > spare_.bytes || guard != Guard::red_zone) {
    auto placed = BufferPlacement(guard).place(bytes);
    if (!placed && forget_others()) placed = BufferPlacement(guard).place(bytes);
    if (!placed) return placed.failure();
    workspace_ = *placed;
    return {};
  }
  workspace_ = spare_;
  workspace_.bytes = bytes;
  workspace_.region.bytes -= spare_.bytes - round_up(bytes, alignment_bytes);
  return set_bytes(workspace_.region.address, kernels::poison_byte, workspace_.region.bytes);
}

MaybeFailure Lane::begin(const Turn& turn, std::optional<int64_t> workspace_limit) {
  stop();
  enter(Stage::plan);
  std::unique_ptr<Plan>& plan = prepared_.front().plans[turn.algorithm];
  if (!plan) {
    auto made = workload().operation().plan(turn.algorithm);
    if (!made) return made.failure();
    plan = std::move(*made);
  }
  plan_ = plan.get();
  const int64_t bytes = plan->algorithm().workspace_bytes.value_or(0);
  if (bytes > workspace_limit.value_or(bytes)) {
    return failure_here(Outcome::skipped, fmt::format("needs {} of workspace, and the limit is {}",
                                                      format_bytes(bytes), format_bytes(*workspace_limit)));
  }
  RETURN_IF_FAILED(place_workspace(bytes));
  enter(Stage::launch);
  RETURN_IF_FAILED(plan->bind(workload().binding(workspace_)));
  RETURN_IF_FAILED(launch_and_verify());
  if (turn.launches == 1) return {};
  if (worker_.kernels().is_loaded()) RETURN_IF_FAILED(arm());
  running_ = turn.algorithm;
  return {};
}

void Lane::stop() {
  running_.reset();
  graph_ = {};
  workspace_ = {};
  varies_ = false;
  queued_ = queued_directly_ = 0;
}

MaybeFailure Lane::launch_and_verify() {
  enter(Stage::launch);
  RETURN_IF_FAILED(workload().poison(workspace_));
  RETURN_IF_FAILED(plan_->launch());
  RETURN_IF_FAILED(workload().finish(workspace_));
  return verify();
}

// Launches without a reference can still crash, stray or change, so they go on.
MaybeFailure Lane::verify() {
  latest_ = workload().verify(plan_->algorithm());
  return latest_.failure && latest_.failure->outcome == Outcome::unverified ? std::nullopt : latest_.failure;
}

std::optional<std::string> Lane::why_unverified() const {
  const std::string& why = workload().answer().reference().unverified;
  return why.empty() ? std::nullopt : std::optional(why);
}

// The outputs hold a result that has just been verified.
MaybeFailure Lane::arm() {
  std::vector<WatchedOutput> watched = outputs();
  for (size_t index = 0; index < watched.size(); ++index) {
    const double rounding = latest_.rounding.at(index);
    watched[index].bound = varies_ ? rounding : 0;
    if (varies_ || !latest_.check.exact || !workload().answer().reference().exact)
      watched[index].gross = 16 * rounding;
  }
  std::vector<GuardedBuffer::Zone> zones;
  for (const GuardedBuffer& buffer : workload().buffers()) {
    std::ranges::copy(buffer.zones(), std::back_inserter(zones));
  }
  std::ranges::copy(workspace_.zones(), std::back_inserter(zones));
  collected_ = 0;
  RETURN_IF_FAILED(watch_.arm(std::move(watched), zones));
  return workload().poison(workspace_);
}

MaybeFailure Lane::launch_and_follow() {
  RETURN_IF_FAILED(plan_->launch());
  return watch_.follow(worker_.kernels(), handles_.stream());
}

bool Lane::suits_graph() const {
  const Op& op = workload().op();
  // cuBLAS may copy arrays of sizes from the host, and a recorded copy could outlive its source.
  if (handles_.stream() == nullptr || has_feature(op, "size_arrays")) return false;
  return worker_.kernels().is_loaded() && op.library() == CalledLibrary::cublas &&
         op.problem->flops() <= most_flops_for_graph;
}

bool Lane::has_graph() {
  if (graph_refused_ || !suits_graph()) return false;
  if (graph_.is_recorded()) return true;
  const MaybeFailure refusal = graph_.record(handles_.stream(), [this]() -> MaybeFailure {
    for (int64_t launch = 0; launch < launches_in_graph; ++launch) RETURN_IF_FAILED(launch_and_follow());
    return {};
  });
  graph_refused_ = refusal.has_value();
  return !graph_refused_;
}

MaybeFailure Lane::queue(int64_t most, bool graphs) {
  enter(Stage::launch);
  if (queued_ == 0) RETURN_IF_FAILED(CUDA_CALL(cuEventRecord, burst_start_.get(), handles_.stream()));
  // A replay leaves out the library's host code, so every burst starts with direct launches.
  const bool may_replay =
      graphs && queued_ >= launches_in_graph && most >= launches_in_graph && most % launches_in_graph == 0;
  if (may_replay && has_graph()) {
    RETURN_IF_FAILED(graph_.replay(handles_.stream()));
    queued_ += launches_in_graph;
    return {};
  }
  RETURN_IF_FAILED(worker_.kernels().is_loaded() ? launch_and_follow() : launch_and_verify());
  queued_directly_ = ++queued_;
  return {};
}

MaybeFailure Lane::end_burst() { return CUDA_CALL(cuEventRecord, burst_end_.get(), handles_.stream()); }

void Lane::collect(TurnReport& report) {
  enter(Stage::check);
  const int64_t queued = std::exchange(queued_, 0);
  const int64_t direct = std::exchange(queued_directly_, 0);
  const auto log = worker_.kernels().is_loaded() ? watch_.log() : kernels::WatchLog{};
  if (!log) {
    report.failure = log.failure();
    return;
  }
  int64_t good = std::min(queued, log->first_bad_launch - collected_);
  collected_ += queued;
  if (good < queued) {
    // This launch came before any whose call failed. Those after it were not compared, so do not count.
    if (auto failure = judge_difference(*log)) {
      report.failure = std::move(failure);
    } else {
      ++good;
    }
  }
  float milliseconds = 0;
  if (good == queued && worker_.kernels().is_loaded() &&
      !CUDA_CALL(cuEventElapsedTime, &milliseconds, burst_start_.get(), burst_end_.get())) {
    report.timed += good;
    report.seconds += milliseconds / 1e3;
  }
  report.verified += good;
  report.replayed += std::max<int64_t>(good - direct, 0);
}

// Elements that change after many identical launches of a reproducible algorithm are a fault, however small
// the change; sooner, they may be one. Many at once may be another order of summing, and so may any in a
// replay from a CUDA graph.
MaybeFailure Lane::as_flipped_bits(const kernels::WatchLog& log, const Check& check) const {
  if (varies_ || graph_.is_recorded() || check.elements < 4096 || log.differing > 64 ||
      !workload().answer().reference().exact || is_nondeterministic(workload().op(), plan_->algorithm()))
    return {};
  const auto place = reinterpret_cast<CUdeviceptr>(log.place);
  for (const WatchedOutput& output : outputs()) {
    if (place < output.address || place >= output.address + output.bytes) continue;
    const auto index = static_cast<int64_t>(place - output.address) / kernels::element_bytes(output.type);
    return failure_here(log.first_bad_launch >= 16 ? Outcome::wrong_result : Outcome::inconclusive,
                        fmt::format("{} changed after {} with identical bits; {}",
                                    counted(static_cast<int64_t>(log.differing), "element"),
                                    counted(log.first_bad_launch + 1, "launch", "launches"),
                                    wrong_element_text(index, log.value, log.wanted, output.type)));
  }
  return {};
}

MaybeFailure Lane::judge_difference(const kernels::WatchLog& log) {
  RETURN_IF_FAILED(watch_.restore());
  RETURN_IF_FAILED(workload().finish(workspace_));
  const bool was_exact = latest_.check.exact;
  RETURN_IF_FAILED(verify());
  const Check& check = latest_.check;
  RETURN_IF_FAILED(as_flipped_bits(log, check));
  // A reference that covers only a sample can miss the very elements that changed.
  const bool began_to_round = was_exact && !check.exact;
  if (log.gross != 0 && check.compared < check.elements && !began_to_round && !why_unverified()) {
    return failure_here(
        Outcome::wrong_result,
        "the output differs by far more than rounding from that of an earlier, verified launch");
  }
  varies_ = true;
  return arm();
}

}  // namespace gpurepro::inline worker
