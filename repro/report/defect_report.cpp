#include "report/defect_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/compare/decision.h"

namespace gpurepro::inline report {
namespace {

Paragraph only_named(std::string_view lead, const std::vector<std::string>& ids) {
  return {ids.empty()
              ? ""
              : fmt::format("{}: {}. `gpurepro list defects` describes each.", lead, fmt::join(ids, ", "))};
}

std::string remedy_in_a_line(const KnownDefect& defect) {
  const std::string fix = defect.fix.value_or("No release is known to fix it.");
  return defect.workaround.empty() ? fix
                                   : fmt::format("{} Workaround: {}", fix, fmt::join(defect.workaround, " "));
}

Section changes_section(const std::vector<DefectChange>& changes, bool entered, bool verbose) {
  Blocks body;
  std::vector<std::string> unmet;
  for (const auto& [defect, is_entered, meets, may_meet] : changes) {
    if (is_entered != entered) continue;
    if (!verbose && meets.empty() && may_meet.empty()) {
      unmet.push_back(defect.id);
      continue;
    }
    Labelled facts;
    facts.add("affects", some_places(meets)).add("may affect", some_places(may_meet));
    if (entered) facts.add("fix", remedy_in_a_line(defect));
    if (!entered && defect.fixed_in.empty())
      facts.add("unsure", "No source says that it is fixed. It is known only in " + defect.affects + ".");
    body.emplace_back(Section{defect.id, {Paragraph{defect.summary}, facts}});
  }
  body.emplace_back(only_named("Not affecting these operations", unmet));
  return {{entered ? "Known defects that the upgrade brings" : "Known defects that the upgrade removes",
           entered ? Tone::warning : Tone::good},
          std::move(body)};
}

}  // namespace

Section fitting_defects_section(const std::vector<KnownDefect>& defects,
                                const std::vector<std::string>& said) {
  const auto unless_said = [&](const std::string& words) {
    return std::ranges::any_of(said, [&](const std::string& text) { return contains(text, words); }) ? ""
                                                                                                     : words;
  };
  Blocks body;
  std::vector<std::string> exposed;
  for (const KnownDefect& defect : defects) {
    if (defect.fit < DefectFit::possible) {
      exposed.push_back(defect.id);
      continue;
    }
    Labelled facts;
    facts.add("in", defect.affects).add("fix", unless_said(defect.fix.value_or("")));
    for (const std::string& step : defect.workaround) facts.add("workaround", unless_said(step));
    facts.add_all("source", defect.sources, 1);
    body.emplace_back(Section{fmt::format("{} ({})", defect.id, name_of(*defect.fit)),
                              {Paragraph{unless_said(defect.summary)}, facts}});
  }
  body.emplace_back(
      only_named("Also known in this release and on this card, with no sign of them here", exposed));
  return {"Known defects", std::move(body)};
}

Section exposure_section(const std::vector<KnownDefect>& defects, const std::string& card) {
  Blocks body;
  std::vector<std::string> elsewhere;
  for (const KnownDefect& defect : defects) {
    if (defect.fit == DefectFit::exposed) {
      body.emplace_back(Section{defect.id, {Paragraph{defect.summary + " " + remedy_in_a_line(defect)}}});
    } else {
      elsewhere.push_back(defect.id);
    }
  }
  body.emplace_back(only_named("Known only on some cards", elsewhere));
  return {"Known defects that could affect a job" + (card.empty() ? "" : " on the " + card), std::move(body)};
}

Blocks defect_change_blocks(const std::vector<DefectChange>& changes, bool verbose) {
  return {changes_section(changes, true, verbose), changes_section(changes, false, verbose)};
}

Section defect_section(const KnownDefect& defect, bool has_scenario) {
  Labelled facts;
  facts.add("in", defect.affects)
      .add("fix", defect.fix.value_or(""))
      .add_all("workaround", defect.workaround)
      .add("try", has_scenario ? code_phrase("gpurepro run " + defect.id) : "")
      .add_all("source", defect.sources);
  return {defect.id, {Paragraph{defect.summary}, facts}};
}

}  // namespace gpurepro::inline report
