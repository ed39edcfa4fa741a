#include "diagnosis/log/log_verdict.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "diagnosis/log/causes.h"
#include "scenario/description.h"

namespace gpurepro::inline diagnosis {
namespace {

using logs::Sign;

// The rules that weigh figures and versions. The more specific a rule's evidence, the earlier it stands.
constexpr std::array log_rules = {
    explain_collective,   explain_refusal,     blame_scratch_fallback, blame_invalid_sizes,
    blame_starved_search, blame_defect,        blame_driver_for_cuda,  blame_driver_start,
    blame_starved_handle, blame_cuda_for_card, blame_cudnn_for_card,   blame_culprit,
};

Verdict find_verdict(const LogCase& log) {
  if (auto verdict = blame_xid(log)) return *verdict;
  const Explained rows = find_causes(log);
  std::optional<Verdict> found;
  for (const auto rule : log_rules) {
    if (!found && !rows.verdict.decides()) found = rule(log);
  }
  Verdict verdict = found ? *found : verdict_of(rows.verdict, log);
  if (rows.fix) lead_with(steps_of(*rows.fix, log), verdict);
  return verdict;
}

void tell_consequences(const LogCase& log, Verdict& verdict) {
  for (const logs::LoggedOp& logged : log.facts.ops) {
    const auto op = std::ranges::find(log.scenario.ops, logged.op.problem, &Op::problem);
    if (op == log.scenario.ops.end() || !logged.has_sizes) continue;
    const bool bystander = op->role == Role::bystander;
    const bool pass_is_known = std::ranges::count(logged.assumed, "kind") == 0;
    cite_once(verdict, {.line = logged.line,
                        .text = bystander ? fmt::format("{} is a bystander: it failed only after line {}",
                                                        describe(*op), log.failure.where.line)
                                          : (pass_is_known ? "the call that failed: "
                                                           : "this or another pass of it failed: ") +
                                                describe(*op)});
    if (bystander && log.scenario.ops.front().role == Role::failed &&
        !contains(verdict.summary, "bystander")) {
      verdict.summary += fmt::format(" The {} on line {} is a bystander: {} failed first, on line {}.",
                                     op->name.empty() ? op->problem->kind() : op->name, logged.line,
                                     fmt::join(split(log.scenario.ops.front().problem->kind(), '_'), " "),
                                     log.failure.where.line);
    }
  }
  if (const auto& call = log.facts.unreplayable_call) {
    cite_once(verdict, quoted(call->where));
    verdict.summary += fmt::format(
        " The call on line {} is a {}. gpurepro cannot replay that type, and another would show nothing "
        "about it.",
        call->where.line, call->value);
  }
  if (const logs::Occurrence* attention = log.facts.find(Sign::attention)) {
    cite_once(verdict, read_from(attention->where, "the job was in an attention kernel"));
  }
}

void tell_assumptions(const LogCase& log, Verdict& verdict) {
  for (const logs::LoggedOp& logged : log.facts.ops) {
    const std::string_view kind = logged.op.problem->kind();
    if (!logged.has_sizes) {
      verdict.assumptions.push_back(
          fmt::format("The log gives no sizes for the {}; the scenario's are stand-ins.",
                      fmt::join(split(kind, '_'), " ")));
    } else if (!logged.assumed.empty() && &logged == &log.facts.ops.front()) {
      std::vector<std::string> fields = logged.assumed;
      std::ranges::replace(fields, std::string("kind"), std::string("pass (the scenario tries each)"));
      verdict.assumptions.push_back(
          fmt::format("The log does not give the operation's {}.", fmt::join(fields, ", ")));
    }
  }
}

}  // namespace

Verdict judge_log(const LogCase& log) {
  Verdict verdict = find_verdict(log);
  cite_once(verdict, quoted(log.failure.where));
  mention_defects(log, verdict);
  tell_consequences(log, verdict);
  mention_gpu_faults(log, verdict);
  tell_assumptions(log, verdict);
  return verdict;
}

}  // namespace gpurepro::inline diagnosis
