#include "results/card_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace gpurepro::inline results {

std::vector<Algorithm> PlannedOp::usable() const {
  std::vector<Algorithm> usable = offers.configurations;
  std::erase_if(usable, [](const Algorithm& one) { return one.refusal || !one.workspace_bytes; });
  return usable;
}

std::vector<Algorithm> PlannedOp::fitting() const {
  std::vector<Algorithm> fitting = usable();
  std::erase_if(fitting,
                [&](const Algorithm& one) { return workspace_cap && one.workspace_bytes > workspace_cap; });
  return fitting;
}

const Algorithm* PlannedOp::refused_own_engine() const {
  const auto own = std::ranges::find_if(offers.configurations, [&](const Algorithm& one) {
    return one.refusal && (one.heuristics.empty() || one.name == op.named_algorithm());
  });
  return own == offers.configurations.end() ? nullptr : &*own;
}

bool PlannedOp::is_answered() const {
  return !offers.failure || offers.failure->outcome == Outcome::declined || is_refused();
}

bool PlannedOp::is_refused() const {
  const MaybeFailure& failure = offers.failure;
  return failure && failure->stage == Stage::describe &&
         (failure->outcome == Outcome::declined || contains(failure->status, "BAD_PARAM"));
}

std::string planner_in_words(const CardPlan& plan) {
  const auto& cudnn = plan.environment.cudnn;
  return fmt::format("cuDNN{} for a described {}", cudnn ? " " + cudnn->version : "", plan.card.name);
}

std::string with_workspace(const Algorithm& algorithm) {
  return fmt::format("{} ({} B)", algorithm.name, with_commas(algorithm.workspace_bytes.value_or(0)));
}

std::string offers_in_words(const PlannedOp& planned) {
  if (planned.is_refused()) return "cuDNN refuses it: " + describe(*planned.offers.failure);
  if (!planned.is_answered()) return "not planned: " + describe(*planned.offers.failure);
  const std::vector<Algorithm> usable = planned.usable();
  if (usable.empty()) {
    const MaybeFailure& failure = planned.offers.failure;
    return "no engine showed, which does not prove that the card has none" +
           (failure && contains(failure->detail, ": eng") ? "; " + failure->detail : "");
  }
  if (planned.workspace_cap.value_or(0) < 0) return "its operands alone exceed the card's memory";
  if (const Algorithm* own = planned.refused_own_engine())
    return fmt::format("cuDNN will not plan its own engine, {}, and offers {}", own->name,
                       counted(std::ssize(usable), "other"));
  const auto [least, most] = std::ranges::minmax(usable, {}, &Algorithm::workspace_bytes);
  std::string text = fmt::format("{}, from {} B to {} B", counted(std::ssize(usable), "configuration"),
                                 with_commas(*least.workspace_bytes), with_commas(*most.workspace_bytes));
  const std::vector<Algorithm> fitting = planned.fitting();
  if (planned.workspace_cap)
    text += fmt::format("; {} within {}", fitting.size(), format_bytes(*planned.workspace_cap));
  return fitting.empty() ? text : text + "; the first choice is " + with_workspace(fitting.front());
}

std::string missing_code_in_words(const GpuCode& file, Version capability) {
  return fmt::format("{} has no code for compute capability {}, only for {}",
                     std::filesystem::path(file.path).filename().string(), major_minor(capability),
                     file.architectures());
}

std::string missing_code_in_words(const CardPlan& plan) {
  if (plan.without_code.empty()) return "";
  const GpuCode& part = plan.without_code.back();
  return fmt::format("This {} does not support the {}, whatever is planned: {}.",
                     part.owner == CodeOwner::cublas ? "cuBLAS" : "cuDNN", plan.card.name,
                     missing_code_in_words(part, plan.card.capability));
}

std::vector<std::string> planning_caveats(const CardPlan& plan) {
  std::vector<std::string> caveats = {std::string(planning_caveat)};
  if (plan.other_ops > 0) {
    caveats.push_back(fmt::format(
        "Only convolutions, attention and graphs can be planned without a GPU, which leaves out {}.",
        counted(plan.other_ops, "operation")));
  }
  if (std::ranges::any_of(plan.ops, [](const PlannedOp& one) { return one.op.api() == Api::legacy; }))
    caveats.emplace_back(
        "These are the graph API's engines: the legacy API lists its algorithms only on a GPU.");
  return caveats;
}

}  // namespace gpurepro::inline results
