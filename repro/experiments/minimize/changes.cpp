#include "experiments/minimize/changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "ops/validation.h"
#include "text/quantities.h"

namespace gpurepro::inline experiments {
namespace {

struct LimitField {
  const char* name;
  std::optional<int64_t> MemoryLimits::* member;
};
constexpr std::array<LimitField, 4> limit_fields = {
    {{"free_before_handles", &MemoryLimits::free_before_handles},
     {"free", &MemoryLimits::free},
     {"scratch_available", &MemoryLimits::scratch_available},
     {"workspace_limit", &MemoryLimits::workspace_limit}}};

std::string prefix_of(const Scenario& scenario, size_t op) {
  return scenario.ops.size() > 1 ? fmt::format("op[{}].", op) : "";
}

void offer_plain_call(const auto& offer) {
  offer("no policy", [](Op& op) { op.call.policy.reset(); });
  offer("no misalignment", [](Op& op) { op.misalign = 0; });
  offer("the usual guard", [](Op& op) { op.call.guard.reset(); });
  offer("no limit on multiprocessors", [](Op& op) { op.call.multiprocessors.reset(); });
  offer("the usual math", [](Op& op) { op.call.math.reset(); });
  offer("dtype = f32", [](Op& op) { op.dtype = DataType::f32; });
  // An algorithm's name means nothing to another interface.
  offer("the usual interface", [](Op& op) {
    const Op before = op;
    op.call.api.reset();
    op.call.blas_api.reset();
    if (op.api() != before.api() || op.blas_api() != before.blas_api()) op.call.algorithm.reset();
  });
}

std::string invalid_fields(const Scenario& scenario) {
  std::string fields;
  for (size_t index = 0; index < scenario.ops.size(); ++index) {
    const Op op = scenario.resolved_op(index);
    if (find_malformed(op)) return "malformed";
    if (const auto flaw = find_invalid(op)) fields += flaw->field + " ";
  }
  return fields;
}

}  // namespace

std::vector<Simplification> simplifications(const Scenario& scenario) {
  std::vector<Simplification> all;
  const auto offer = [&](std::string description, const auto& change) {
    Scenario plain = scenario;
    change(plain);
    if (plain != scenario) all.push_back({std::move(description), std::move(plain)});
  };
  offer("no memory limits", [](Scenario& plain) { plain.memory = {}; });
  for (const LimitField& limit : limit_fields) {
    offer(fmt::format("no memory.{}", limit.name),
          [&](Scenario& plain) { (plain.memory.*limit.member).reset(); });
  }
  offer("no memory.refused_scratch", [](Scenario& plain) { plain.memory.refused_scratch.reset(); });
  offer("no memory.holes", [](Scenario& plain) { plain.memory.holes.clear(); });
  offer("only the largest hole", [](Scenario& plain) {
    if (!plain.memory.holes.empty()) plain.memory.holes.assign(1, std::ranges::max(plain.memory.holes));
  });

  for (size_t index = 0; index < scenario.ops.size(); ++index) {
    const auto offer_op = [&](const std::string& description, const auto& change) {
      offer(prefix_of(scenario, index) + description, [&](Scenario& plain) { change(plain.ops[index]); });
    };
    offer_plain_call(offer_op);
    for (const SimplerProblem& simpler : scenario.ops[index].problem->simpler())
      offer_op(simpler.description, [&](Op& op) { op.problem = simpler.problem; });
  }
  return all;
}

std::vector<Dial> dials(const Scenario& scenario) {
  std::vector<Dial> all;
  for (size_t index = 0; index < scenario.ops.size(); ++index) {
    Problem problem = scenario.ops[index].problem;
    size_t place = 0;
    for (const auto& [name, value, least] : problem->dimensions()) {
      const auto set = [index, at = place++](Scenario& changed, int64_t to) {
        *changed.ops[index].problem->dimensions().at(at).value = to;
      };
      all.push_back(
          {prefix_of(scenario, index) + name, *value, std::min(least, *value), least, name == "bytes", set});
    }
  }
  for (const LimitField& limit : limit_fields) {
    const auto& bytes = scenario.memory.*limit.member;
    if (!bytes) continue;
    // Free memory comes in the driver's pages.
    const int64_t step = std::string_view(limit.name).starts_with("free") ? 2 * MiB : 1;
    all.push_back({fmt::format("memory.{}", limit.name), *bytes, std::max(*bytes, 256 * GiB), step, true,
                   [limit](Scenario& changed, int64_t to) { changed.memory.*limit.member = to; }});
  }
  return all;
}

bool is_as_valid(const Scenario& candidate, const Scenario& original) {
  const std::string fields = invalid_fields(candidate);
  return fields.empty() || fields == invalid_fields(original);
}

}  // namespace gpurepro::inline experiments
