// Scenarios from what an API log amounts to.
#include <fmt/format.h>

#include <algorithm>

#include "logs/api/api_log.h"
#include "ops/kinds.h"

namespace gpurepro::api_log {
namespace {

Origin origin_in_api_log(const ApiLog& log) { return {.gpu = log.gpu, .cudnn = log.cudnn}; }

}  // namespace

ApiLog merge_logs(const std::vector<ApiLog>& logs) {
  ApiLog all;
  CallTally tally;
  for (const ApiLog& log : logs) {
    for (const Op& op : log.ops) {
      if (const auto entry = tally.entry_for(op)) {
        tally.add(*entry, op.count, op.logged_workspace_bytes);
      } else {
        add_calls(all.skipped, {"others", "past the limit of 20,000 different operations", op.count});
      }
    }
    for (const SkippedCalls& calls : log.skipped) add_calls(all.skipped, calls);
    for (const SkippedCalls& calls : log.simplified) add_calls(all.simplified, calls);
    all.records += log.records;
    all.calls += log.calls;
    for (const auto fact : {&ApiLog::cudnn, &ApiLog::cublas, &ApiLog::gpu}) {
      if (log.*fact) all.*fact = log.*fact;
    }
  }
  all.ops = tally.ops();
  return all;
}

std::vector<std::string> workload_scenario_names() {
  std::vector<std::string> plurals;
  for (const Problem& first : one_of_each_family()) {
    if (first->family().library != CalledLibrary::none) plurals.emplace_back(first->family().plural);
  }
  return plurals;
}

std::vector<Scenario> workload_scenarios(const ApiLog& log) {
  std::vector<Scenario> scenarios;
  for (const std::string& plural : workload_scenario_names()) {
    Scenario scenario{.name = plural, .origin = origin_in_api_log(log)};
    int64_t calls = 0;
    for (Op op : log.ops) {
      if (op.problem->family().plural != plural) continue;
      const bool has_choice =
          op.call.api || op.call.blas_api == BlasApi::lt || op.problem->family().graph_api_only;
      if (has_choice && !op.call.algorithm) op.call.algorithm = default_algorithm;
      calls += op.count;
      scenario.ops.push_back(std::move(op));
    }
    scenario.description = fmt::format("{} from an API log", counted(calls, "call"));
    if (!scenario.ops.empty()) scenarios.push_back(std::move(scenario));
  }
  return scenarios;
}

std::optional<Scenario> crash_scenario(const ApiLog& log) {
  Scenario scenario{.name = "crash", .origin = origin_in_api_log(log)};
  for (const LoggedCall& call : log.last_calls) scenario.ops.push_back(call.op);
  const bool named = log.error && log.error->op;
  if (named) {
    // Another thread's calls may have come between the call and its error.
    std::erase(scenario.ops, *log.error->op);
    scenario.ops.push_back(*log.error->op);
  }
  if (scenario.ops.empty()) return std::nullopt;
  for (Op& op : scenario.ops) op.role = Role::bystander;
  if (named || (!log.error && !log.dropped_last)) scenario.ops.back().role = Role::failed;

  if (log.error) {
    scenario.description = fmt::format("The last calls before {} failed", log.error->function);
    if (!log.error->status.empty()) scenario.origin.status = log.error->status;
    scenario.origin.failure =
        contains(log.error->function, "Create") ? FailureKind::handle : FailureKind::launch;
  } else if (log.dropped_last) {
    scenario.description = fmt::format(
        "The calls before the very last in an API log, which cannot be replayed ({})", *log.dropped_last);
  } else {
    scenario.description =
        "The last calls in an API log. None reported an error, so the very last is only a suspect";
    scenario.assumed = {fmt::format("op[{}].role", scenario.ops.size() - 1)};
  }
  for (const LoggedCall& call : log.last_calls) {
    Op failed = call.op;
    failed.role = Role::failed;
    if (failed != scenario.ops.back() || call.remark.empty()) continue;
    scenario.description += ". That call is simplified: " + call.remark;
    scenario.assumed.push_back(fmt::format("op[{}]", scenario.ops.size() - 1));
    break;
  }
  return scenario;
}

}  // namespace gpurepro::api_log
