#include "report/fleet/fleet_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/format/csv.h"
#include "report/verdict_report.h"
#include "results/standing.h"

namespace gpurepro::inline report {
namespace {

constexpr size_t most_in_a_terminal = 8;

Tone fleet_tone(const Fleet& fleet) {
  const Standing standing = standing_of(fleet);
  if (standing == Standing::fault) return Tone::bad;
  return standing == Standing::well && fleet.warned_nodes == 0 ? Tone::good : Tone::warning;
}

std::string first_few(const std::vector<std::string>& all) {
  const size_t shown = std::min(all.size(), most_in_a_terminal);
  return fmt::format(
      "{}{}", fmt::join(std::span(all).first(shown), ", "),
      shown < all.size()
          ? fmt::format(" and {} more", with_commas(std::ssize(all) - static_cast<int64_t>(shown)))
          : "");
}

std::string fleet_headline(const Fleet& fleet) {
  std::vector<std::string> parts;
  const auto add = [&](int64_t count, std::string_view words) {
    if (count > 0) parts.push_back(fmt::format("{} {}", with_commas(count), words));
  };
  add(fleet.faulty_nodes, "with a fault");
  add(fleet.passed_nodes, "passed");
  add(fleet.untested_nodes, "not fully tested");
  add(silent_nodes(fleet), "sent no result");
  std::string line =
      fmt::format("{}: {}", counted(fleet.nodes + silent_nodes(fleet), "node"), fmt::join(parts, ", "));
  if (!fleet.warned_gpus.empty()) {
    line += "; warnings about " + first_few(fleet.warned_gpus);
  } else if (fleet.warned_nodes > 0) {
    line += "; warnings on " + counted(fleet.warned_nodes, "node");
  }
  if (!fleet.slow.empty()) line += "; " + counted(std::ssize(fleet.slow), "slow GPU");
  if (!fleet.other_faults.empty())
    line += "; a fault in " + counted(std::ssize(fleet.other_faults), "other result");
  return line;
}

std::vector<std::string> blame_sentences(const Fleet& fleet) {
  constexpr size_t most_named = 3;
  std::vector<std::string> sentences;
  for (const FleetFinding& finding :
       std::span(fleet.findings).first(std::min(most_named, fleet.findings.size())))
    sentences.push_back(
        fmt::format("{}: {}.", first_few(finding.places), layer_words(finding.layer, finding.confidence)));
  return sentences;
}

Section finding_section(const FleetFinding& finding) {
  std::vector<std::string> suspects;
  suspects.reserve(finding.suspects.size());
  for (const Suspect& suspect : finding.suspects)
    suspects.push_back(fmt::format("{}: {}", name_of(suspect.layer), suspect.test));
  Labelled facts;
  facts.add("where", first_few(finding.places))
      .add_all("fault", finding.faults, 3)
      .add("example", finding.example)
      .add("replay", fmt::format("for {}, `{}`", finding.places.at(0), finding.replay))
      .add_all("to confirm", suspects);
  return {{layer_words(finding.layer, finding.confidence), Tone::bad}, {Paragraph{finding.summary}, facts}};
}

Blocks findings_blocks(const std::vector<FleetFinding>& findings) {
  constexpr size_t most_findings = 20;
  Blocks shown;
  Blocks rest;
  for (const FleetFinding& finding : findings)
    (shown.size() < most_findings ? shown : rest).emplace_back(finding_section(finding));
  const std::string more = counted(std::ssize(rest), "more finding");
  if (!rest.empty()) shown.emplace_back(Folded{more, rest, more + ": `--html` and `--json` have them all."});
  return shown;
}

// What is no fault, and no pass either.
Blocks gaps_blocks(const Fleet& fleet) {
  std::vector<std::string> slow;
  slow.reserve(fleet.slow.size());
  for (const SlowGpu& gpu : fleet.slow) {
    slow.push_back(fmt::format("{} takes {:.2f} times as long as {} like it, in {}", gpu.place,
                               gpu.times_slower, counted(gpu.peers, "GPU"), gpu.test));
  }
  std::vector<std::string> untested;
  untested.reserve(fleet.untested.size());
  for (const UntestedPlaces& group : fleet.untested)
    untested.push_back(fmt::format("{}: {}", first_few(group.places), group.reason));
  std::vector<std::string> warnings;
  warnings.reserve(fleet.warnings.size());
  for (const FleetWarning& warning : fleet.warnings)
    warnings.push_back(fmt::format("{}: {} {}", first_few(warning.places), warning.summary, warning.fix));
  const auto section = [](const char* heading, const std::vector<std::string>& items) {
    return Section{{heading, Tone::warning}, {Listing{.items = items, .most_shown = most_in_a_terminal}}};
  };
  return {section("Faults in other results", fleet.other_faults),
          section("Warnings", warnings),
          section("Slow", slow),
          section("Fewer GPUs", fleet.short_of_gpus),
          section("Not tested", untested),
          section("Unreadable", fleet.unreadable)};
}

std::vector<std::string> fleet_next_steps(const Fleet& fleet) {
  std::vector<std::string> suspect_places;
  for (const FleetFinding& finding : fleet.findings) {
    if (finding.layer != Layer::hardware) continue;
    suspect_places.insert(suspect_places.end(), finding.places.begin(), finding.places.end());
  }
  std::vector<std::string> steps;
  if (!fleet.findings.empty()) {
    const FleetFinding& first = fleet.findings.front();
    steps.push_back(
        fmt::format("Replay the fault on {}: `{}`{}", first.places.at(0), first.replay,
                    fleet.findings.size() > 1 ? ". Each finding below has its own command." : ""));
  }
  if (!fleet.other_faults.empty())
    steps.emplace_back("Open each other result that shows a fault: `gpurepro report FILE`.");
  if (!suspect_places.empty())
    steps.push_back(
        fmt::format("If it fails again on {}, take that out of service.", first_few(suspect_places)));
  if (fleet.untested_nodes > 0 || silent_nodes(fleet) > 0 || !fleet.unreadable.empty())
    steps.emplace_back("Test again the nodes that have no whole result: nothing shows that they are sound.");
  if (!fleet.short_of_gpus.empty())
    steps.emplace_back(
        "Test the nodes with fewer GPUs again with --expect-gpus, which says how many they should have.");
  return steps;
}

Table setups_table(const Fleet& fleet) {
  Table made{{"GPUs", "faulty", "setup"}, "rrl"};
  for (const FleetSetup& setup : fleet.setups)
    made.rows.push_back({with_commas(setup.places), with_commas(setup.faulty), describe(setup.setup)});
  return made;
}

Table places_table(const Fleet& fleet) {
  constexpr std::array tones = {Tone::good, Tone::warning, Tone::bad};
  std::vector<FleetPlace> places = fleet.places;
  std::ranges::stable_sort(places, std::greater{}, &FleetPlace::status);
  Table made{{"node", "GPU", "result", "setup", "detail"}, "lrlll"};
  for (const FleetPlace& place : places) {
    made.rows.push_back({place.host, place.device ? std::to_string(*place.device) : "",
                         Phrase(name_of(place.status), tones.at(static_cast<size_t>(place.status))),
                         describe(place.setup), place.detail});
  }
  return made;
}

}  // namespace

int64_t silent_nodes(const Fleet& fleet) {
  return std::max<int64_t>(0, fleet.expected_nodes.value_or(0) - fleet.nodes);
}

Report fleet_report(const Fleet& fleet) {
  return {"report: " + counted(fleet.nodes + silent_nodes(fleet), "node"),
          Blocks{Headline{fleet_tone(fleet), fleet_headline(fleet), blame_sentences(fleet)},
                 next_section(fleet_next_steps(fleet))} +
              findings_blocks(fleet.findings) + gaps_blocks(fleet) +
              Blocks{Section{"Setups", {setups_table(fleet)}}, Folded{"Every GPU", {places_table(fleet)}}}};
}

std::string fleet_csv(const Fleet& fleet) {
  std::vector<CsvRow> rows = {
      {"host", "device", "uuid", "gpu", "driver", "cudnn", "cublas", "status", "launches", "detail"}};
  for (const FleetPlace& place : fleet.places) {
    rows.push_back({place.host, place.device, place.uuid, place.setup.gpu, place.setup.driver,
                    place.setup.cudnn, place.setup.cublas, name_of(place.status), place.launches,
                    place.detail});
  }
  const auto add_gap = [&](const char* status, const std::string& detail) {
    rows.push_back({{}, {}, {}, {}, {}, {}, {}, status, {}, detail});
  };
  for (const std::string& file : fleet.other_faults) add_gap("fault", file);
  for (const std::string& file : fleet.unreadable) add_gap("unreadable", file);
  if (silent_nodes(fleet) > 0) add_gap("silent", counted(silent_nodes(fleet), "node") + " sent no result");
  return csv_text(rows);
}

}  // namespace gpurepro::inline report
