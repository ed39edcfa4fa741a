#include "diagnosis/log/suspect_calls.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "text/words.h"

namespace gpurepro::inline diagnosis {
namespace {

constexpr size_t most_suspect_calls = 16;

bool is_owned_by(const logs::Culprit& kernel, CalledLibrary library) {
  return kernel.owner != nullptr &&
         contains(kernel.owner->title, library == CalledLibrary::cudnn ? "cuDNN" : "cuBLAS");
}

// The last calls, the latest first, and then all others.
std::vector<Op> calls_by_recency(const api_log::ApiLog& log) {
  std::vector<Op> calls;
  for (const api_log::LoggedCall& call : std::views::reverse(log.last_calls)) calls.push_back(call.op);
  calls.insert(calls.end(), log.ops.rbegin(), log.ops.rend());
  return calls;
}

// The kind that the kernel's name suggests comes first.
std::vector<Op> calls_that_launch(const logs::Culprit& kernel, const std::vector<Op>& calls) {
  std::vector<Op> fitting;
  const auto take = [&](const auto& fits) { std::ranges::copy_if(calls, std::back_inserter(fitting), fits); };
  if (const knowledge::KernelUse* use = use_of_kernel(kernel)) {
    for (const std::string_view kind : use->kinds)
      take([&](const Op& op) { return op.problem->kind() == kind; });
    return fitting;
  }
  take([&](const Op& op) { return is_owned_by(kernel, op.library()); });
  // cuDNN launches cuBLAS's kernels too.
  if (fitting.empty() && is_owned_by(kernel, CalledLibrary::cublas)) return calls;
  return fitting;
}

// At most one more than `most`, which shows that there are more.
std::vector<Op> distinct_calls(const std::vector<Op>& calls, size_t most) {
  std::vector<Op> distinct;
  for (const Op& op : calls) {
    const auto is_the_same = [&](const Op& other) {
      auto call = op.call;  // of an inner call of cuBLAS's, only the last record keeps the limit
      if (!call.multiprocessors) call.multiprocessors = other.call.multiprocessors;
      return other.problem == op.problem && other.dtype == op.dtype && other.call == call;
    };
    if (distinct.size() > most) break;
    if (std::ranges::any_of(distinct, is_the_same)) continue;
    distinct.emplace_back(op).count = 1;
  }
  return distinct;
}

void replace_operations(std::vector<Op> ops, logs::Facts& facts, Scenario& scenario) {
  facts.ops.clear();
  scenario = {.name = scenario.name, .ops = std::move(ops), .origin = scenario.origin};
}

void tell_choice(const logs::Culprit& kernel, const api_log::ApiLog& log, const std::vector<Op>& suspects,
                 Verdict& told) {
  const auto tell = [&](std::string text) {
    told.evidence.push_back({.line = kernel.where.line, .text = std::move(text)});
  };
  if (suspects.empty()) {
    tell("no call that was logged and can be replayed fits that kernel");
    for (const api_log::SkippedCalls& calls : log.skipped | std::views::take(4))
      tell(fmt::format("left out: {} ({})", calls.function, calls.reason));
    return;
  }
  tell(suspects.size() == 1
           ? "the one logged call that fits that kernel: " + describe(suspects.front())
           : fmt::format("{} different calls that were logged fit that kernel{}",
                         std::min(suspects.size(), most_suspect_calls),
                         suspects.size() > most_suspect_calls ? ", and earlier ones that are left out" : ""));
  if (!log.last_calls.empty() &&
      std::ranges::count(suspects, log.last_calls.back().op.problem, &Op::problem) == 0)
    tell(fmt::format("the last call that was logged, {}, is a bystander: launches do not wait for the GPU",
                     describe(log.last_calls.back().op)));
}

// The library's own record of the call that failed is better than the stand-ins of a message without sizes.
void prefer_logged_call(logs::Facts& facts, Scenario& scenario) {
  if (!facts.watch || facts.ops.empty() || std::ranges::any_of(facts.ops, &logs::LoggedOp::has_sizes)) return;
  if (const auto recorded = api_log::crash_scenario(*facts.api)) {
    replace_operations(recorded->ops, facts, scenario);
    scenario.assumed = recorded->assumed;
  }
}

void tell_simplifications(const api_log::ApiLog& log, const Scenario& scenario, Verdict& told) {
  for (const api_log::LoggedCall& call : log.last_calls) {
    const auto is_suspected = [&](const Op& op) {
      return op.role != Role::bystander && op.problem == call.op.problem && op.dtype == call.op.dtype;
    };
    if (call.remark.empty() || std::ranges::none_of(scenario.ops, is_suspected)) continue;
    told.evidence.push_back({.line = call.line, .text = "the replay simplifies this call: " + call.remark});
  }
}

}  // namespace

bool is_of_a_replayed_library(const logs::Culprit& kernel) {
  return is_owned_by(kernel, CalledLibrary::cudnn) || is_owned_by(kernel, CalledLibrary::cublas);
}

const knowledge::KernelUse* use_of_kernel(const logs::Culprit& kernel) {
  if (!is_owned_by(kernel, CalledLibrary::cudnn)) return nullptr;
  // A template's arguments, which the name leaves out, may be all that tells.
  for (const std::string& text : {kernel.name, kernel.where.text}) {
    for (const knowledge::KernelUse& use : knowledge::kernel_uses()) {
      if (std::ranges::any_of(use.parts, [&](std::string_view part) { return contains(text, part); }))
        return &use;
    }
  }
  return nullptr;
}

Verdict choose_suspect_calls(logs::Facts& facts, const logs::Occurrence& failure, Scenario& scenario) {
  Verdict told;
  if (!facts.api) return told;
  const api_log::ApiLog& log = *facts.api;
  const logs::Watch watch = facts.watch.value_or(logs::Watch{.knows_process = true});
  const logs::Culprit* kernel =
      facts.culprit() != nullptr && facts.culprit()->is_kernel ? facts.culprit() : nullptr;
  const bool is_on_host = failure.kind == FailureKind::crash;
  const bool is_on_gpu =
      failure.kind == FailureKind::device_fault || (failure.kind == FailureKind::launch && kernel != nullptr);
  if (failure.kind == FailureKind::launch && !is_on_gpu) prefer_logged_call(facts, scenario);
  if (!is_on_gpu && !is_on_host) {
    tell_simplifications(log, scenario, told);
    return told;
  }
  if (is_on_gpu && kernel != nullptr && !is_of_a_replayed_library(*kernel)) {
    replace_operations({}, facts, scenario);
    return told;
  }

  std::vector<Op> calls = calls_by_recency(log);
  // On the host, and where launches wait, nothing is logged after the call that failed.
  if (is_on_host || watch.launches_block) calls.resize(log.last_calls.empty() || log.dropped_last ? 0 : 1);
  const bool is_named = is_on_gpu && kernel != nullptr;
  std::vector<Op> suspects =
      distinct_calls(is_named ? calls_that_launch(*kernel, calls) : calls, most_suspect_calls);
  if (is_named) tell_choice(*kernel, log, suspects, told);
  if (suspects.size() > most_suspect_calls) suspects.pop_back();
  replace_operations(std::move(suspects), facts, scenario);
  if (scenario.ops.empty()) return told;
  tell_simplifications(log, scenario, told);

  if (!watch.knows_process)
    told.assumptions.emplace_back("The calls are those of the process that failed first, of several.");
  const bool is_certain = is_named && scenario.ops.size() == 1 && watch.knows_process &&
                          log.skipped.empty() && log.simplified.empty();
  if (is_certain) {
    scenario.ops.front().role = Role::failed;
  } else {
    scenario.assumed = {"op[0].role"};
  }
  return told;
}

bool holds_suspects(const Scenario& scenario) {
  return !scenario.ops.empty() && !scenario.ops.front().role &&
         std::ranges::count(scenario.assumed, "op[0].role") > 0;
}

}  // namespace gpurepro::inline diagnosis
