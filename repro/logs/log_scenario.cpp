#include "logs/log_scenario.h"

#include <fmt/format.h>

#include <algorithm>

#include "ops/allocate/problem.h"
#include "ops/kinds.h"
#include "text/quantities.h"

namespace gpurepro::logs {
namespace {

// Logs round sizes to two decimals.
bool about_equal(int64_t a, int64_t b) { return std::abs(a - b) <= (std::max(a, b) / 100) + 256; }

bool is_about_a_call(FailureKind kind) {
  return kind == FailureKind::launch || kind == FailureKind::no_algorithm ||
         kind == FailureKind::wrong_result || kind == FailureKind::device_fault;
}

Origin origin_of(const Facts& facts, const std::optional<Occurrence>& failure) {
  const auto value = [](const std::optional<Cited<std::string>>& cited) {
    return cited ? std::optional(cited->value) : std::nullopt;
  };
  const Setting& setting = facts.setting;
  return {facts.framework(),
          facts.version(),
          value(setting.gpu),
          value(setting.capability),
          value(setting.driver),
          value(setting.cuda),
          value(setting.cudnn),
          failure ? std::optional(failure->kind) : std::nullopt,
          failure ? failure->status : std::nullopt,
          setting.mps_percentage};
}

// TensorFlow's wheels use the graph API from 2.12, PyTorch from 2.0, and XLA with a search of its own.
void choose_calls(const Facts& facts, Scenario& scenario) {
  const auto releases = facts.releases();
  const auto is_from = [&](Version version) { return releases && releases->first >= version; };
  CallOptions& call = scenario.call;
  call.api = Api::legacy;
  if (facts.framework() == Framework::tensorflow) {
    // The error with no text is the mark of that release's fault, where the date leaves a doubt.
    constexpr Version faulty{1, 10};
    const bool is_1_10 = releases && releases->first <= faulty && faulty <= releases->last &&
                         (releases->first == releases->last || facts.find(Sign::silent_error) != nullptr);
    call.policy = is_1_10 ? Policy::tensorflow_1_10 : Policy::tensorflow_legacy;
    if (is_from({2, 12})) call = {.api = Api::graph, .policy = Policy::tensorflow_graph};
    if (is_from({2, 4})) call.math = Math::tf32;
  } else if (facts.framework() == Framework::pytorch) {
    call.policy = facts.policy.value_or(Policy::pytorch);
    if (is_from({2, 0})) call.api = Api::graph;
  } else if (facts.framework() == Framework::jax) {
    // XLA allows TF32 unless a convolution asks for the highest precision (conv_algorithm_picker.cc).
    call = {.api = Api::graph, .math = Math::tf32};
    scenario.assumed.emplace_back("call.math");
  }
  if (!releases) scenario.assumed.emplace_back("call.api");
  const auto is_single = [](const Op& op) { return op.dtype == DataType::f32; };
  if (!std::ranges::all_of(scenario.ops, is_single)) {
    call.math.reset();
  } else if (!call.math) {
    call.math = Math::fma;
  }
}

// The first error may be of a call without sizes, and the first operation with sizes only its victim.
bool fits_first_error(const Problem& problem, const Facts& facts, const Occurrence& failure) {
  const bool is_cublas = problem->family().library == CalledLibrary::cublas;
  if (failure.status && failure.status->starts_with(is_cublas ? "CUDNN" : "CUBLAS")) return false;
  const bool names_convolution =
      failure.kind == FailureKind::no_algorithm ||
      (facts.named_call() != nullptr && facts.named_call()->where.line <= failure.where.line + 1 &&
       contains(lower_case(facts.named_call()->value), "convolution"));
  return !names_convolution || problem->family().has_policies;
}

void add_library_ops(const Facts& facts, const Occurrence& failure, Scenario& scenario) {
  if (facts.ops.empty()) return;
  // What fails after a fault on the device, or without a handle, fails because of that.
  const bool an_op_failed =
      is_about_a_call(failure.kind) && failure.kind != FailureKind::device_fault &&
      (!facts.unreplayable_call || facts.unreplayable_call->where.line > facts.ops.front().line) &&
      fits_first_error(facts.ops.front().op.problem, facts, failure);
  for (const LoggedOp& logged : facts.ops) {
    for (const std::string& field : logged.assumed)
      scenario.assumed.push_back(fmt::format("op[{}].{}", scenario.ops.size(), field));
    scenario.ops.push_back(logged.op);
    const LoggedOp& first = facts.ops.front();
    const bool is_first =
        logged.line == first.line && family_number(logged.op.problem) == family_number(first.op.problem);
    scenario.ops.back().role = an_op_failed && is_first ? Role::failed : Role::bystander;
  }
}

void add_allocations(const Facts& facts, const Occurrence& failure, Scenario& scenario) {
  const auto request = failed_request(facts, failure);
  if (!request || failure.kind != FailureKind::out_of_memory) return;
  const auto add = [&](const Refusal& refusal, Role role) {
    scenario.ops.push_back({.problem = Allocation{refusal.bytes, refusal.shape, refusal.host},
                            .dtype = refusal.dtype,
                            .role = role});
  };
  add(*request, Role::failed);
  // The tensor that the exception names may be another than the first to be refused.
  const auto& refusals = facts.memory.refusals;
  const auto named =
      std::ranges::find_if(refusals, [](const Refusal& refusal) { return refusal.shape.has_value(); });
  if (named != refusals.end() && named->shape != request->shape) add(*named, Role::bystander);
}

void limit_memory(const Facts& facts, const Occurrence& failure, Scenario& scenario) {
  MemoryLimits& limits = scenario.memory;
  const auto request = failed_request(facts, failure);
  const auto scratch = scratch_refused_before(facts, failure);
  if (failure.kind == FailureKind::handle && facts.memory.at_handle) {
    limits.free_before_handles = facts.memory.at_handle->value.free_bytes;
    limits.pooled = true;
  } else if (failure.kind == FailureKind::out_of_memory && request && !request->host) {
    if (has_whole_dump(facts.memory)) limits.holes = facts.memory.dump().pool.largest_holes();
    if (limits.holes.empty() && request->free < request->bytes) limits.free = request->free;
  } else if (!scratch.empty() && scratch.back().value > 0 && !scenario.ops.empty() &&
             scenario.ops.front().problem->family().has_policies) {
    // The log says only that less than this was to be had.
    limits.refused_scratch = scratch.back().value;
    limits.scratch_available = (scratch.back().value - 1) / MiB * MiB;
    scenario.assumed.emplace_back("memory.scratch_available");
  }
}

}  // namespace

Scenario log_scenario(const Facts& facts, const std::optional<Occurrence>& failure, std::string name) {
  Scenario scenario{.name = std::move(name), .origin = origin_of(facts, failure)};
  if (!failure) return scenario;
  add_allocations(facts, *failure, scenario);
  add_library_ops(facts, *failure, scenario);
  const auto follows_policies = [](const Op& op) { return op.problem->family().has_policies; };
  if (std::ranges::any_of(scenario.ops, follows_policies)) choose_calls(facts, scenario);
  if (const auto recorded =
          facts.api && scenario.ops.empty() && !facts.unreplayable_call && is_about_a_call(failure->kind)
              ? api_log::crash_scenario(*facts.api)
              : std::nullopt) {
    scenario.ops = recorded->ops;
    scenario.call = recorded->call;
    scenario.assumed = recorded->assumed;
  }
  limit_memory(facts, *failure, scenario);
  return scenario;
}

std::optional<Refusal> failed_request(const Facts& facts, const Occurrence& failure) {
  std::optional<Refusal> request;
  for (const Refusal& refusal : facts.memory.refusals) {
    if (refusal.where.line < failure.where.line || refusal.bytes <= 0) continue;
    if (!request) {
      request = refusal;
    } else if (!request->shape && refusal.shape && about_equal(request->bytes, refusal.bytes)) {
      const Citation first = request->where;
      request = refusal;
      request->where = first;
    }
  }
  // TensorFlow's allocator deals in multiples of 256 bytes.
  if (request && request->shape) request->bytes = round_up(request->bytes, 256);
  return request;
}

std::vector<Cited<int64_t>> scratch_refused_before(const Facts& facts, const Occurrence& failure) {
  constexpr int64_t just_before = 24;  // lines; two warnings may be wrapped over many
  std::vector<Cited<int64_t>> refused;
  for (const auto& scratch : facts.memory.refused_scratch) {
    const int64_t distance = failure.where.line - scratch.where.line;
    if (distance >= 0 && distance <= just_before) refused.push_back(scratch);
  }
  return refused;
}

bool has_whole_dump(const MemoryFacts& memory) {
  return memory.dump().pool.chunk_count() > 0 && memory.dump().in_use == memory.dump().pool.used_bytes();
}

}  // namespace gpurepro::logs
