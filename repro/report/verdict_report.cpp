#include "report/verdict_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "report/defect_report.h"

namespace gpurepro::inline report {
namespace {

// A rung as it is drawn. One row stands for all that were not climbed.
struct LadderRow {
  std::string number;
  std::string title;
  Phrase mark;
  std::vector<std::string> findings;
};

LadderRow ladder_row(std::string number, const Rung& rung) {
  constexpr std::array marks = {"-", "skipped", "ok", "FAILED", "unclear", "planned"};
  constexpr std::array tones = {Tone::faint, Tone::warning, Tone::good,
                                Tone::bad,   Tone::warning, Tone::plain};
  const auto state = static_cast<size_t>(rung.state);
  LadderRow row{std::move(number), rung.title, {marks.at(state), tones.at(state)}, rung.findings};
  if (row.findings.empty())
    row.findings.emplace_back(rung.state == RungState::not_reached ? "not reached" : "");
  return row;
}

std::string ladder_text(const std::vector<LadderRow>& rows, const Terminal& terminal) {
  size_t width = 12;
  for (const LadderRow& row : rows) width = std::max(width, row.number.size() + 1 + row.title.size());
  std::string text;
  for (const auto& [number, title, mark, findings] : rows) {
    std::string lead = fmt::format("{:<{}} {} ", number + " " + printable(title), width,
                                   terminal.paint(mark.tone, fmt::format("{:<7}", mark.text)));
    for (const std::string& finding : findings) {
      text += terminal.hang(lead, finding);
      lead.assign(display_width(lead), ' ');
    }
  }
  return text;
}

Html ladder_html(const std::vector<LadderRow>& rows) {
  Html rungs;
  for (const auto& [number, title, mark, findings] : rows) {
    Html lines;
    for (const std::string& finding : findings) lines += html("<p>{}</p>", html_prose(finding));
    rungs += html(
        R"(<li class="{}"><span class="rung">{}</span><b>{}</b><span><span class="badge">{}</span></span>)"
        "<div class=\"findings\">{}</div></li>\n",
        name_of(mark.tone), number, title, mark.text, lines);
  }
  return html("<ol class=\"ladder\">\n{}</ol>\n", rungs);
}

std::string citation(const Evidence& evidence) {
  if (evidence.line && evidence.file) return fmt::format("{}:{}", *evidence.file, *evidence.line);
  if (evidence.line) return fmt::format("line {}", *evidence.line);
  return evidence.rung ? fmt::format("rung {}", *evidence.rung) : "known";
}

}  // namespace

Headline verdict_headline(const Verdict& verdict) {
  if (verdict.layer == Layer::unknown) return {Tone::warning, "Verdict: undecided", {verdict.summary}};
  const bool clean = verdict.layer == Layer::none;
  const std::string confidence =
      verdict.confidence == Confidence::unknown ? "" : fmt::format("{}, ", name_of(verdict.confidence));
  return {clean ? Tone::good : Tone::bad,
          fmt::format("Verdict: {} ({}from the {})", clean ? "no fault" : name_of(verdict.layer), confidence,
                      name_of(verdict.basis)),
          {verdict.summary}};
}

Blocks advice_blocks(const Verdict& verdict) {
  Labelled suspects;
  for (const Suspect& suspect : verdict.suspects)
    suspects.add({name_of(suspect.layer), Tone::warning}, suspect.test);
  return {next_section(verdict.next_steps), Section{"Suspects, and how to test each", {suspects}}};
}

Blocks ladder_blocks(const Replay& replay, const std::optional<Rung>& log_rung) {
  std::vector<LadderRow> rows;
  if (log_rung) rows.push_back(ladder_row("0", *log_rung));
  if (replay.ladder.empty() || replay.ladder.front().number > 5) {
    rows.push_back(ladder_row(
        "1-5", {.title = "replay", .state = RungState::skipped, .findings = {replay.reason.value_or("")}}));
  }
  for (const Rung& rung : replay.ladder) rows.push_back(ladder_row(std::to_string(rung.number), rung));
  Labelled faults;
  for (const Verdict& fault : replay.machine_faults) {
    faults.add({name_of(fault.layer), Tone::bad},
               fault.summary + (fault.next_steps.empty() ? "" : " " + fault.next_steps.front()));
  }
  const Figure ladder{ladder_html(rows),
                      [rows](const Terminal& terminal) { return ladder_text(rows, terminal); }};
  return {Section{"Wrong on this machine, apart from the log's failure", {faults}},
          Section{"Ladder", {ladder}}};
}

Blocks argument_blocks(const Verdict& verdict) {
  Labelled evidence;
  for (const Evidence& item : verdict.evidence) evidence.add(citation(item), item.text);
  std::vector<std::string_view> cleared;
  std::ranges::transform(verdict.ruled_out, std::back_inserter(cleared), name_of<Layer>);
  evidence.add("ruled out", fmt::format("{}", fmt::join(cleared, ", ")));
  for (const std::string& assumption : verdict.assumptions) evidence.add("assumed", assumption);
  std::vector<std::string> said = verdict.next_steps;
  said.push_back(verdict.summary);
  for (const Suspect& suspect : verdict.suspects) said.push_back(suspect.test);
  return {Section{"Evidence", {evidence}}, fitting_defects_section(verdict.defects, said)};
}

std::string layer_words(Layer layer, Confidence confidence) {
  return layer == Layer::unknown ? "undecided" : fmt::format("{} ({})", name_of(layer), name_of(confidence));
}

Phrase outcome_phrase(Outcome outcome) {
  Tone tone = Tone::warning;
  if (outcome == Outcome::pass) tone = Tone::good;
  if (outcome == Outcome::declined || outcome == Outcome::out_of_memory) tone = Tone::faint;
  if (outcome >= Outcome::policy_gives_up) tone = Tone::bad;
  return {name_of(outcome), tone};
}

}  // namespace gpurepro::inline report
