#include "report/run_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "report/defect_report.h"
#include "report/format/svg_plot.h"
#include "report/machine_report.h"
#include "report/verdict_report.h"
#include "results/gpu_record.h"
#include "results/memory_fault.h"
#include "results/standing.h"
#include "scenario/description.h"
#include "text/quantities.h"

namespace gpurepro::inline report {
namespace {

// Beyond this many operations in a run, each gets one line unless it failed.
constexpr size_t most_ops_in_detail = 3;

bool is_isolated(const ScenarioResult& result) { return result.verdict && result.replay; }

bool is_troubled(const OpResult& op, const ScenarioResult& scenario) {
  return op.outcome > Outcome::pass && scenario.expectation_met != true;
}

std::string check_in_words(const AttemptResult& attempt) {
  if (attempt.algorithm.refusal) return attempt.algorithm.refusal->status;
  if (attempt.failure) return describe(*attempt.failure);
  if (!attempt.check) return "";
  const Check& check = *attempt.check;
  std::string text = check.exact ? "exact" : fmt::format("rounding, {:.1e}", check.relative_error);
  if (check.compared < check.elements) text += fmt::format(" on a sample of {}", with_commas(check.compared));
  if (attempt.precision && !attempt.precision->deterministic) text += ", not deterministic";
  return text;
}

std::string time_of(const AttemptResult& attempt) {
  return attempt.timing ? format_microseconds(attempt.timing->median_us) : "";
}

Table attempts_table(const OpResult& op) {
  Table made{{"algorithm", "outcome", "workspace", "time", "error", "check"}, "llrrrl"};
  for (const AttemptResult& attempt : op.attempts) {
    const Algorithm& algorithm = attempt.algorithm;
    const bool chosen = op.attempts.size() > 1 && op.chosen == algorithm.name;
    made.rows.push_back({algorithm.name + (chosen ? " (chosen)" : ""), outcome_phrase(attempt.outcome()),
                         algorithm.workspace_bytes ? format_bytes(*algorithm.workspace_bytes) : "",
                         time_of(attempt),
                         attempt.precision ? fmt::format("{:.1e}", attempt.precision->relative_error) : "",
                         check_in_words(attempt)});
  }
  return made;
}

Figure attempts_plot(const OpResult& op, const MemoryLimits& memory) {
  Plot plot{.caption = "The verified algorithms, by numerical class.",
            .x = {"workspace", Axis::Unit::bytes, true},
            .y = {"time of a call", Axis::Unit::microseconds, true},
            .height = 300};
  for (const std::string_view name : names(NumericalClass{})) {
    plot.series.push_back({.name = std::string(name), .colour = std::to_string(plot.series.size())});
  }
  int timed = 0;
  for (const AttemptResult& attempt : op.attempts) {
    const Algorithm& algorithm = attempt.algorithm;
    if (attempt.failure || !attempt.timing || !algorithm.workspace_bytes) continue;
    plot.series[static_cast<size_t>(algorithm.numerical_class)].points.push_back(
        {static_cast<double>(*algorithm.workspace_bytes), attempt.timing->median_us, algorithm.name});
    ++timed;
  }
  for (const auto& [limit, name] :
       {std::pair{memory.workspace_limit, "limit "}, {memory.scratch_available, "scratch "}}) {
    if (limit) plot.markers.push_back({static_cast<double>(*limit), name + format_bytes(*limit)});
  }
  return {timed > 1 ? svg_plot(plot) : Html()};
}

std::string op_words(const Op& op) { return (op.name.empty() ? "" : op.name + ": ") + describe(op); }

// A refusal is a fault once every algorithm has refused, and no failure is one that the scenario expects.
Phrase op_outcome(const OpResult& op, const ScenarioResult& scenario) {
  Phrase outcome = outcome_phrase(op.outcome);
  if (op.outcome > Outcome::inconclusive) outcome.tone = Tone::bad;
  if (op.outcome > Outcome::unverified && !is_troubled(op, scenario)) outcome.tone = Tone::good;
  return outcome;
}

Section op_section(const OpResult& op, const ScenarioResult& scenario) {
  const bool tried = op.outcome != Outcome::skipped && !op.attempts.empty();
  Labelled facts;
  if (op.policy) {
    facts.add_all(name_of(op.policy->policy), op.policy->steps);
  } else if (op.failure && !tried) {
    facts.add("reason", describe(*op.failure));
  }
  if (is_troubled(op, scenario)) facts.add("replay", code_phrase(op.command));
  return {op_words(op.op),
          {tried ? attempts_table(op) : Table(), facts, fitting_defects_section(op.defects)},
          op_outcome(op, scenario)};
}

Table::Row op_row(size_t index, const OpResult& op, const ScenarioResult& scenario) {
  const auto chosen = std::ranges::find_if(
      op.attempts, [&](const AttemptResult& attempt) { return op.chosen == attempt.algorithm.name; });
  return {std::to_string(index), op_outcome(op, scenario),
          chosen != op.attempts.end() ? time_of(*chosen) : "",
          op_words(op.op) + (op.failure ? ": " + describe(*op.failure) : "")};
}

Blocks ops_blocks(const ScenarioResult& result, bool in_detail) {
  Blocks shown;
  Blocks folded;
  Table others{{"op", "outcome", "time", "operation"}, "rlrl"};
  for (size_t index = 0; index < result.ops.size(); ++index) {
    const OpResult& op = result.ops[index];
    Section section = op_section(op, result);
    if (in_detail) section.body.emplace_back(attempts_plot(op, result.scenario.memory));
    if (in_detail || is_troubled(op, result) || (op.outcome == Outcome::pass && !op.defects.empty())) {
      shown.emplace_back(std::move(section));
    } else {
      others.rows.push_back(op_row(index, op, result));
      folded.emplace_back(std::move(section));
    }
  }
  return std::move(shown) + Blocks{others, Folded{"Every algorithm of these", std::move(folded)}};
}

std::string expectation_sentence(const ScenarioResult& result) {
  if (!result.expectation_met) return "";
  if (*result.expectation_met) return fmt::format("It ends in {}, as expected.", name_of(result.outcome));
  return fmt::format("It ends in {}, where {} was expected.", name_of(result.outcome),
                     name_of(result.scenario.expected.value_or(Outcome::pass)));
}

Blocks isolated_blocks(const ScenarioResult& result, const std::vector<std::string>& more_sentences) {
  Headline headline = verdict_headline(*result.verdict);
  headline.sentences.push_back(expectation_sentence(result));
  headline.sentences.insert(headline.sentences.end(), more_sentences.begin(), more_sentences.end());
  return Blocks{headline} + advice_blocks(*result.verdict) + ladder_blocks(*result.replay) +
         argument_blocks(*result.verdict) +
         Blocks{Folded{"Every attempt", ops_blocks(result, result.ops.size() <= most_ops_in_detail)}};
}

Section scenario_section(const ScenarioResult& result, bool in_detail) {
  const Scenario& scenario = result.scenario;
  const std::string heading =
      scenario.name + (scenario.memory.any() ? ", with " + describe(scenario.memory) : "");
  if (is_isolated(result)) return {heading, isolated_blocks(result, {})};
  const Paragraph expectation{{expectation_sentence(result), shows_fault(result) ? Tone::bad : Tone::plain}};
  return {heading, Blocks{expectation} + ops_blocks(result, in_detail)};
}

std::string gpu_tally(const GpuResult& result) {
  int64_t verified = 0;
  int64_t skipped = 0;
  int64_t unclear = 0;
  int64_t unverified = 0;
  int64_t faulty = 0;
  int64_t known = 0;
  for (const ScenarioResult& scenario : result.scenarios) {
    for (const OpResult& op : scenario.ops) {
      if (op.outcome == Outcome::inconclusive) {
        ++unclear;
      } else if (op.outcome == Outcome::unverified) {
        ++unverified;
      } else if (why_untested(op) && (op.outcome <= Outcome::pass || scenario.expectation_met != true)) {
        ++skipped;
      } else if (op.outcome == Outcome::pass) {
        ++verified;
      }
    }
    if (shows_fault(scenario)) ++faulty;
    if (scenario.expectation_met == true && scenario.outcome != Outcome::pass) ++known;
  }
  std::vector<std::string> parts;
  if (const auto fault = memory_fault(result.environment)) parts.push_back(*fault);
  if (faulty > 0)
    parts.push_back(
        fmt::format("{} of {} failed", faulty, counted(std::ssize(result.scenarios), "scenario")));
  if (known > 0) parts.push_back(counted(known, "known failure") + " reproduced");
  if (verified > 0 || parts.empty()) parts.push_back(counted(verified, "operation") + " verified");
  if (unverified > 0) parts.push_back(fmt::format("{} ran, not verified", unverified));
  if (unclear > 0) parts.push_back(fmt::format("{} inconclusive", unclear));
  if (skipped > 0) parts.push_back(fmt::format("{} skipped", skipped));
  return fmt::format("{}", fmt::join(parts, ", "));
}

// GPUs on which every operation ended alike. The first stands for all.
struct LikeGpus {
  const GpuResult* first;
  Standing standing;
  std::vector<int> devices;

  std::string names() const {
    return fmt::format("GPU{} {}", devices.size() > 1 ? "s" : "", fmt::join(devices, ", "));
  }
};

// The worst first.
std::vector<LikeGpus> like_gpus(const RunResult& result) {
  const auto endings = [](const GpuResult& gpu) {
    std::vector<Outcome> outcomes;
    for (const ScenarioResult& scenario : gpu.scenarios) {
      for (const OpResult& op : scenario.ops) outcomes.push_back(op.outcome);
    }
    return std::pair(gpu_tally(gpu), outcomes);
  };
  std::vector<LikeGpus> groups;
  for (const GpuResult& gpu : result.gpus) {
    auto group =
        std::ranges::find(groups, endings(gpu), [&](const LikeGpus& one) { return endings(*one.first); });
    if (group == groups.end())
      group = groups.insert(group, {&gpu, standing_from(shows_fault(gpu), !why_untested(gpu))});
    group->devices.push_back(gpu.environment.gpu ? gpu.environment.gpu->index : 0);
  }
  std::ranges::stable_sort(groups, std::greater{}, &LikeGpus::standing);
  return groups;
}

// Empty on a machine with one GPU.
std::string where_in_words(const LikeGpus& group, const RunResult& result) {
  if (result.gpu_count < 2) return "";
  if (std::ssize(group.devices) == result.gpu_count)
    return fmt::format("on each of {} GPUs", result.gpu_count);
  return fmt::format("on {} of {}", group.names(), result.gpu_count);
}

std::vector<std::string> other_gpus_sentences(const std::vector<LikeGpus>& groups) {
  std::vector<std::string> sentences;
  for (const LikeGpus& group : std::span(groups).subspan(1))
    sentences.push_back(fmt::format("{}: {}.", group.names(), gpu_tally(*group.first)));
  if (const auto reason = why_untested(*groups.front().first))
    sentences.push_back(fmt::format("Untested, {}.", *reason));
  return sentences;
}

// What failed, or its verdict, so that the headline's count need not be looked up in the tables.
std::vector<std::string> fault_sentences(const GpuResult& gpu) {
  constexpr size_t most_named = 3;
  std::vector<std::string> sentences;
  for (const ScenarioResult& result : gpu.scenarios) {
    if (!shows_fault(result) || sentences.size() == most_named) continue;
    const auto worst = std::ranges::max_element(result.ops, {}, &OpResult::outcome);
    std::string words = expectation_sentence(result);
    if (is_isolated(result)) {
      words = fmt::format("{}. {}", layer_words(result.verdict->layer, result.verdict->confidence),
                          result.verdict->summary);
    } else if (words.empty() && worst != result.ops.end()) {
      words = fmt::format("{} in {}.", name_of(worst->outcome), op_words(worst->op));
    }
    sentences.push_back(result.scenario.name + ": " + words);
  }
  return sentences;
}

Headline run_headline(const RunResult& result, const std::vector<LikeGpus>& groups) {
  const GpuResult& worst = *groups.front().first;
  std::string words = result.not_run.value_or(gpu_tally(worst));
  if (const std::string where = where_in_words(groups.front(), result); !where.empty()) words += " " + where;
  if (!result.not_run && result.gpu_count < result.expected_gpus.value_or(0))
    words = fmt::format("{} of {} expected GPUs found, {}", result.gpu_count, *result.expected_gpus, words);
  if (!result.complete) words += ", interrupted";
  std::vector<std::string> sentences = fault_sentences(worst);
  if (!result.not_run) std::ranges::move(other_gpus_sentences(groups), std::back_inserter(sentences));
  std::ranges::move(machine_sentences(worst.environment), std::back_inserter(sentences));

  const Standing standing = standing_of(result);
  if (standing == Standing::fault) return {Tone::bad, "Fault: " + words, sentences};
  if (standing == Standing::well) return {Tone::good, "OK: " + words, sentences};
  const bool some =
      std::ranges::any_of(gpu_records_of(result), [](const GpuRecord& one) { return one.launches > 0; });
  return {Tone::warning, (some ? "Not fully tested: " : "Not tested: ") + words, sentences};
}

std::vector<std::string> untested_steps(const GpuResult& gpu) {
  bool skipped = false;
  bool unverified = false;
  for (const ScenarioResult& scenario : gpu.scenarios) {
    for (const OpResult& op : scenario.ops) {
      if (why_untested(op) && op.outcome != scenario.scenario.expected)
        (op.outcome == Outcome::unverified ? unverified : skipped) = true;
    }
  }
  std::vector<std::string> steps;
  if (skipped) {
    steps.emplace_back(
        "Run what was skipped where its reason does not hold: `--stack PATH` names other libraries, and "
        "`--device N` another GPU. `gpurepro doctor` lists both.");
  }
  if (unverified)
    steps.emplace_back(
        "What has no reference cannot be verified; `gpurepro stress` repeats it, to find a crash.");
  return steps;
}

std::vector<std::string> run_next_steps(const RunResult& result, const GpuResult& worst) {
  if (result.not_run && result.driver_state != DriverState::ready && standing_of(result) != Standing::fault)
    return {"Run this on the GPU machine. Without a GPU, `gpurepro check` validates scenarios."};
  if (result.not_run || memory_fault(worst.environment) ||
      result.gpu_count < result.expected_gpus.value_or(0))
    return {"Run `gpurepro doctor` for the cause and its fix."};
  for (const ScenarioResult& scenario : worst.scenarios) {
    if (!shows_fault(scenario)) continue;
    if (is_isolated(scenario)) return scenario.verdict->next_steps;
    if (scenario.outcome == Outcome::pass)
      return {
          "Every result was right. If the scenario is no longer the failure that it was, delete its "
          "`[expect]`."};
    return {"Add `--isolate` to learn which layer is at fault.",
            fmt::format("`gpurepro minimize{}` finds the smallest scenario that fails alike.",
                        result.gpu_count > 1 && worst.environment.gpu
                            ? fmt::format(" --device {}", worst.environment.gpu->index)
                            : "")};
  }
  if (!result.complete) return {"Run this again, to the end. With `--save FILE`, it can be resumed."};
  if (std::ranges::count(worst.scenarios, Outcome::inconclusive, &ScenarioResult::outcome) > 0)
    return {
        "Run this again with another release of the libraries as `--stack`, to see whether the error stays."};
  return untested_steps(worst);
}

Blocks gpu_blocks(const GpuResult& gpu) {
  size_t ops = 0;
  for (const ScenarioResult& scenario : gpu.scenarios) ops += scenario.ops.size();
  Blocks blocks;
  for (const ScenarioResult& scenario : gpu.scenarios)
    blocks.emplace_back(scenario_section(scenario, ops <= most_ops_in_detail));
  return blocks;
}

// The verdict can lead the report only if it speaks for all that is wrong.
bool verdict_leads(const RunResult& result, const std::vector<LikeGpus>& groups) {
  const GpuResult& worst = *groups.front().first;
  if (worst.scenarios.size() != 1 || !is_isolated(worst.scenarios[0]) || result.expected_gpus) return false;
  return (groups.size() == 1 || groups[1].standing != Standing::fault) &&
         (!memory_fault(worst.environment) || worst.scenarios[0].verdict->layer == Layer::hardware);
}

}  // namespace

Report run_report(const RunResult& result) {
  const std::vector<LikeGpus> groups = like_gpus(result);
  const GpuResult& worst = *groups.front().first;
  Report report{"run: " + (worst.scenarios.size() == 1 ? worst.scenarios[0].scenario.name : result.host)};
  if (verdict_leads(result, groups)) {
    std::vector<std::string> sentences =
        result.not_run ? std::vector<std::string>() : other_gpus_sentences(groups);
    if (const std::string where = where_in_words(groups.front(), result); !where.empty())
      sentences.insert(sentences.begin(), fmt::format("That is so {}.", where));
    if (!result.complete) sentences.emplace_back("The run was cut short.");
    report.blocks = isolated_blocks(worst.scenarios[0], sentences);
  } else {
    report.blocks = {run_headline(result, groups), next_section(run_next_steps(result, worst))};
    for (const LikeGpus& group : groups) {
      if (result.not_run) break;
      const std::string heading = fmt::format(
          "GPU {}{}", group.devices.front(),
          group.devices.size() > 1 ? ", like " + counted(std::ssize(group.devices) - 1, "other") : "");
      if (result.gpus.size() == 1) {
        report.blocks += gpu_blocks(*group.first);
      } else if (group.standing == Standing::well && group.first != &worst) {
        report.blocks.emplace_back(Folded{heading, gpu_blocks(*group.first)});
      } else {
        report.blocks.emplace_back(Section{heading, gpu_blocks(*group.first)});
      }
    }
  }
  report.blocks.emplace_back(machine_details(worst.environment));
  return report;
}

}  // namespace gpurepro::inline report
