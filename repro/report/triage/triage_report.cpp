#include "report/triage/triage_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "report/machine_report.h"
#include "report/triage/pool_figure.h"
#include "report/verdict_report.h"
#include "scenario/scenario_file.h"

namespace gpurepro::inline report {
namespace {

std::string_view failure_words(FailureKind kind) {
  constexpr std::array words = {
      "a call failed",          "no algorithm worked",      "no library handle",   "out of memory",
      "a library did not load", "CUDA did not start",       "a fault on the GPU",  "results differ",
      "a collective failed",    "a kernel did not compile", "a crash in a library"};
  static_assert(words.size() == names(FailureKind{}).size());
  return words.at(static_cast<size_t>(kind));
}

std::string failure_phrase(const LogFailure& failure) {
  return fmt::format("{}{}", failure_words(failure.kind), failure.status ? " (" + *failure.status + ")" : "");
}

Rung rung_of_log(const Triage& triage) {
  Rung rung{.number = 0,
            .title = "log",
            .state = triage.verdict.layer == Layer::none ? RungState::passed : RungState::inconclusive};
  if (const auto& failure = triage.failure) {
    rung.state = RungState::failed;
    rung.findings.push_back(
        fmt::format("{}line {}{}: {}", failure->file ? *failure->file + ", " : "", failure->line,
                    failure->rank ? fmt::format(", rank {}", *failure->rank) : "", failure_phrase(*failure)));
    if (failure->operation) rung.findings.push_back(*failure->operation);
  } else {
    rung.findings.push_back(
        triage.ending ? fmt::format("no GPU failure led to the end, on line {}", triage.ending->line)
                      : "no GPU failure in " + counted(triage.source.lines, "line"));
  }
  const LogSource& source = triage.source;
  const std::string setting = origin_text({.framework = source.framework,
                                           .version = source.version,
                                           .gpu = source.gpu,
                                           .driver = source.driver,
                                           .cuda = source.cuda,
                                           .cudnn = source.cudnn});
  if (!setting.empty()) rung.findings.push_back(setting);
  return rung;
}

std::string time_words(const LogFailure& failure) {
  if (failure.time) return *failure.time;
  if (failure.not_before && failure.not_after)
    return fmt::format("{} to {}", *failure.not_before, *failure.not_after);
  if (failure.not_before) return "after " + *failure.not_before;
  return failure.not_after ? "before " + *failure.not_after : "";
}

Section pool_section(const MemoryDiagnosis& memory) {
  const std::string shortage = fmt::format(": {}", fmt::join(split(name_of(memory.diagnosis), '_'), " "));
  return {"Memory" + (memory.diagnosis == Shortage::unknown ? "" : shortage), {pool_figure(memory)}};
}

Section group_section(const std::vector<const Triage*>& members) {
  const Triage& first = *members.front();
  Table logs{.alignment = "lllll"};
  for (const Triage* triage : members) {
    const LogFailure failure = triage->failure.value_or(LogFailure{});
    logs.rows.push_back({triage->source.file, triage->failure ? fmt::format("line {}", failure.line) : "",
                         failure.rank ? fmt::format("rank {}", *failure.rank) : "", time_words(failure),
                         Phrase(triage->first_to_fail ? "failed first" : "", Tone::bad)});
  }
  const std::string count = counted(std::ssize(members), "log");
  if (!first.failure) return {count + ": no GPU failure", {Paragraph{first.verdict.summary}, logs}};
  return {fmt::format("{}: {}; {}", count, failure_phrase(*first.failure),
                      layer_words(first.verdict.layer, first.verdict.confidence)),
          {Paragraph{first.failure->operation.value_or("")}, logs}};
}

std::string layers_tally(const std::vector<Triage>& triages) {
  std::vector<std::string> counts;
  for (const std::string_view layer : names(Layer{})) {
    const auto count = std::ranges::count_if(triages, [&](const Triage& triage) {
      return triage.failure && name_of(triage.verdict.layer) == layer;
    });
    if (count > 0)
      counts.push_back(fmt::format("{} {}", count, layer == name_of(Layer::unknown) ? "undecided" : layer));
  }
  return fmt::format("By layer: {}.", fmt::join(counts, ", "));
}

Headline many_logs_headline(const std::vector<Triage>& triages, int64_t ways, const Triage& leader) {
  const auto failed =
      std::ranges::count_if(triages, [](const Triage& triage) { return triage.failure.has_value(); });
  std::string line = fmt::format("{} of {} show a GPU failure", failed, counted(std::ssize(triages), "log"));
  if (failed == 0) return {Tone::plain, line};
  if (failed > 1) line += ways == 1 ? ", all alike" : fmt::format(", in {} ways", ways);
  return {Tone::bad,
          line,
          {ways > 1 ? layers_tally(triages) : "",
           fmt::format("{} {}:",
                       leader.first_to_fail ? "The first to fail is"
                                            : "The timestamps do not tell which was first. This is",
                       leader.source.file)}};
}

}  // namespace

Blocks triage_blocks(const Triage& triage) {
  Headline headline = verdict_headline(triage.verdict);
  if (triage.replay.interrupted) headline.sentences.emplace_back("The replay was cut short.");
  Blocks blocks =
      Blocks{headline} + advice_blocks(triage.verdict) + ladder_blocks(triage.replay, rung_of_log(triage));
  if (triage.memory) blocks.emplace_back(pool_section(*triage.memory));
  return std::move(blocks) + argument_blocks(triage.verdict);
}

Report triage_report(const Triage& triage) {
  const Blocks details = {
      Folded{"The failure in the log's words", {Verbatim{triage.failure ? triage.failure->message : ""}}},
      Folded{"Scenario",
             {Verbatim{triage.scenario.ops.empty() ? "" : scenario_toml(triage.scenario), "toml"}}},
      machine_details(triage.replay.environment.value_or(Environment{}))};
  return {"triage: " + triage.source.file, triage_blocks(triage) + details};
}

Report triage_report(const std::vector<Triage>& triages) {
  std::map<std::optional<int>, std::vector<const Triage*>> groups;
  for (const Triage& triage : triages) groups[triage.group].push_back(&triage);
  const Triage& leader = triages.at(leading_triage(triages));
  const auto ways = std::ranges::count_if(
      groups, [](const auto& group) { return group.second.front()->failure.has_value(); });

  Blocks blocks = Blocks{many_logs_headline(triages, ways, leader)} + triage_report(leader).blocks;
  for (auto& [number, members] : groups) {
    std::ranges::stable_sort(members, failed_earlier);
    blocks.emplace_back(group_section(members));
  }
  Folded others{"The other logs' own reports"};
  for (const Triage& triage : triages) {
    if (&triage != &leader)
      others.body.emplace_back(Folded{triage.source.file, triage_report(triage).blocks});
  }
  blocks.emplace_back(std::move(others));
  return {"triage: " + counted(std::ssize(triages), "log"), std::move(blocks)};
}

}  // namespace gpurepro::inline report
