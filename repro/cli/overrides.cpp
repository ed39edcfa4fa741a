#include "cli/overrides.h"

#include <fmt/format.h>

#include <algorithm>

#include "attempt/replay_line.h"
#include "ops/validation.h"
#include "scenario/catalog.h"
#include "scenario/hints.h"
#include "text/bad_input.h"

namespace gpurepro::inline cli {
namespace {

using Limit = std::optional<int64_t> MemoryLimits::*;
constexpr std::array<std::pair<std::string_view, Limit>, 4> memory_flags = {
    {{"--workspace-limit", &MemoryLimits::workspace_limit},
     {"--scratch-available", &MemoryLimits::scratch_available},
     {"--free", &MemoryLimits::free},
     {"--free-before-handles", &MemoryLimits::free_before_handles}}};

std::string field_of(std::string_view flag) {
  return fmt::format("{}", fmt::join(split(flag.substr(2), '-'), "_"));
}

void keep_only_op(Scenario& scenario, const std::string& wanted) {
  const std::vector<size_t> found = ops_called(scenario, wanted);
  if (found.size() > 1) {
    throw BadInput(fmt::format("--op {}: operations {} of {} have this name; give one of the numbers", wanted,
                               fmt::join(found, ", "), scenario.name));
  }
  const size_t index = found.front();
  scenario.ops = {scenario.ops[index]};
  scenario.invocation += fmt::format(" --op {}", index);
  const std::string kept = fmt::format("op[{}]", index);
  std::erase_if(scenario.assumed, [&](const std::string& field) {
    return field.starts_with("op[") && !field.starts_with(kept);
  });
  for (std::string& field : scenario.assumed) {
    if (field.starts_with(kept)) field.replace(0, kept.size(), "op[0]");
  }
}

void override_call(Scenario& scenario, const CallOptions& flags) {
  for (size_t index = 0; index < scenario.ops.size(); ++index) {
    const Op before = scenario.resolved_op(index);
    CallOptions& own = scenario.ops[index].call;
    own = merged(flags, own);
    // A policy would choose for itself, and so ignore the algorithm that was asked for.
    if (flags.algorithm && !flags.policy && before.call.policy) own.policy = Policy::all;
    if (flags.policy && !flags.algorithm && before.call.algorithm) own.algorithm = "all";

    // An algorithm's name means nothing to another interface.
    const Op after = scenario.resolved_op(index);
    const bool moved = before.interface() != after.interface();
    if (moved && !flags.algorithm && after.named_algorithm()) own.algorithm = default_algorithm;
    if (const auto flaw = find_malformed(scenario.resolved_op(index))) {
      throw BadInput(scenario.name, 0, fmt::format("op[{}].{}: {}", index, flaw->field, flaw->cause));
    }
  }
}

void apply(const Overrides& overrides, Scenario& scenario) {
  const Scenario original = scenario;
  if (overrides.only_op) keep_only_op(scenario, *overrides.only_op);
  override_call(scenario, overrides.call);
  for (const auto& [flag, limit] : memory_flags) {
    if (!(overrides.memory.*limit)) continue;
    scenario.memory.*limit = overrides.memory.*limit;
    std::erase(scenario.assumed, "memory." + field_of(flag));
  }
  const bool only_the_guard = overrides.call == CallOptions{.guard = overrides.call.guard} &&
                              overrides.memory == MemoryLimits{} &&
                              scenario.ops.size() == original.ops.size();
  if (scenario != original && !only_the_guard) scenario.expected.reset();
  scenario.invocation += overrides.flags();
}

}  // namespace

void Overrides::declare(Arguments& arguments) {
  arguments.add("--op", "N|NAME", "Only this operation, by its number from 0 or its name",
                [this](const std::string& op) { only_op = op; });
  declare_call(arguments);
  arguments.choice("--policy", call.policy, "Whose choice of algorithm to follow");
  arguments.choice("--guard", call.guard, "What lies past each output and workspace");
  declare_workspace_limit(arguments);
  arguments.bytes("--scratch-available", memory.scratch_available,
                  "The workspace that a call can get when it runs");
  arguments.bytes("--free", memory.free, "The GPU memory left free once the handles exist");
  arguments.bytes("--free-before-handles", memory.free_before_handles,
                  "The GPU memory left free before they do");
}

void Overrides::declare_call(Arguments& arguments) {
  arguments.add("--algorithm", "NAME", "Only this one: 1, winograd_nonfused, eng23{k2=1}; or default, or all",
                [this](const std::string& name) {
                  require_algorithm_name(name);
                  call.algorithm = name;
                });
  arguments.choice("--api", call.api, "The cuDNN interface for convolutions");
  arguments.choice("--blas-api", call.blas_api, "The cuBLAS interface");
  arguments.choice("--math", call.math, "The arithmetic allowed");
  arguments.number("--multiprocessors", call.multiprocessors, "Use only so many of the GPU's multiprocessors",
                   1, 65536);
}

void Overrides::declare_workspace_limit(Arguments& arguments) {
  arguments.bytes("--workspace-limit", memory.workspace_limit,
                  "The cap on workspace while choosing an algorithm");
}

std::string Overrides::flags() const {
  std::string text;
  const auto add = [&](std::string_view flag, const auto& value) {
    if (value) text += fmt::format(" {} {}", flag, name_of(*value));
  };
  add("--api", call.api);
  add("--blas-api", call.blas_api);
  add("--math", call.math);
  add("--policy", call.policy);
  add("--guard", call.guard);
  if (call.multiprocessors) text += fmt::format(" --multiprocessors {}", *call.multiprocessors);
  if (call.algorithm) text += " --algorithm " + shell_quoted(*call.algorithm);
  for (const auto& [flag, limit] : memory_flags) {
    if (const auto bytes = memory.*limit)
      text += fmt::format(" {} {}", flag, fmt::join(split(exact_bytes(*bytes), ' '), ""));
  }
  return text;
}

std::vector<Scenario> Overrides::load(const std::vector<std::string>& arguments) const {
  std::vector<Scenario> scenarios = load_scenarios(arguments);
  for (Scenario& scenario : scenarios) apply(*this, scenario);
  return scenarios;
}

Scenario Overrides::applied_to(Scenario scenario) const {
  apply(*this, scenario);
  return scenario;
}

Scenario Overrides::load_one(const std::string& argument, std::string_view command) const {
  std::vector<Scenario> all = load({argument});
  if (all.size() == 1) return std::move(all.front());
  throw BadInput(argument, 0,
                 fmt::format("holds {} scenarios, and this takes one; name it, as in `{}`", all.size(),
                             line_for(command, all.front())));
}

std::vector<size_t> ops_called(const Scenario& scenario, const std::string& wanted) {
  const auto number = parse_integer(wanted);
  if (number && *number >= 0 && *number < std::ssize(scenario.ops)) return {static_cast<size_t>(*number)};
  std::vector<size_t> found;
  std::vector<std::string_view> names;
  for (size_t index = 0; index < scenario.ops.size(); ++index) {
    const std::string& name = scenario.ops[index].name;
    if (name.empty()) continue;
    names.push_back(name);
    if (equal_ignoring_case(name, wanted)) found.push_back(index);
  }
  if (!found.empty()) return found;
  const auto guess = number ? std::nullopt : nearest(wanted, names);
  throw BadInput(fmt::format("--op {}: {} has {}, numbered from 0; {}", wanted, scenario.name,
                             counted(std::ssize(scenario.ops), "operation"),
                             guess ? fmt::format("did you mean {}?", shell_quoted(*guess))
                                   : fmt::format("`{}` prints them", line_for("list", scenario))));
}

Argument& declare_scenarios(Arguments& arguments, std::vector<std::string>& target) {
  return arguments.list("SCENARIO", "SCENARIO", target,
                        "A file, a folder, or a built-in name (see `gpurepro list`)");
}

void declare_scenario(Arguments& arguments, std::string& target) {
  arguments.text("SCENARIO", "SCENARIO", target, "A file, or a built-in name (see `gpurepro list`)")
      .required = true;
}

}  // namespace gpurepro::inline cli
