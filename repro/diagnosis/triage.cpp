#include "diagnosis/triage.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "diagnosis/compatibility.h"
#include "diagnosis/log/log_verdict.h"
#include "diagnosis/log/rerun.h"
#include "diagnosis/log/suspect_calls.h"
#include "logs/failed_gpu.h"
#include "logs/log_scenario.h"
#include "logs/read_log.h"
#include "logs/redaction.h"
#include "scenario/description.h"
#include "text/json.h"

namespace gpurepro::inline diagnosis {

namespace {

// "logs/rank 3.log.gz" gives "rank-3".
std::string scenario_name_for(const std::string& file) {
  std::filesystem::path path = std::filesystem::path(file).filename();
  for (const char* packing : {".gz", ".zst", ".xz", ".bz2"}) {
    if (path.extension() == packing) path = path.stem();
  }
  std::string name = file == "-" ? "log" : path.stem().string();
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_' && c != '.'; }, '-');
  return name;
}

std::optional<std::string> failed_operation(const logs::Facts& facts, const Scenario& scenario) {
  if (const auto op = std::ranges::find(scenario.ops, Role::failed, &Op::role); op != scenario.ops.end()) {
    const auto logged =
        std::ranges::find(facts.ops, op->problem, [](const logs::LoggedOp& one) { return one.op.problem; });
    if (logged == facts.ops.end() || logged->has_sizes) return describe(*op);
  }
  if (facts.unreplayable_call) return facts.unreplayable_call->value;
  if (facts.named_call() != nullptr) return facts.named_call()->value;
  return facts.find(logs::Sign::attention) != nullptr ? std::optional("attention") : std::nullopt;
}

template <class Part>
void change_text(Part& part, const std::function<std::string(std::string)>& change) {
  Json document = part;
  logs::change_strings(document, change);
  part = document.get<Part>();
}

// Of cards of several generations, the first that a log names need not be the one that failed.
void forget_ambiguous_gpu(logs::Setting& setting) {
  const auto first = setting.gpu ? capability_of_gpu(setting.gpu->value) : std::nullopt;
  const auto differs = [&](const std::string& name) {
    const auto capability = capability_of_gpu(name);
    return first && capability && capability != first;
  };
  if (std::ranges::none_of(setting.other_gpus, differs)) return;
  setting.gpu.reset();
  setting.capability.reset();
}

// Files keep their names, by which the user tells them apart.
void redact_triage(Triage& triage, bool keep_names) {
  const auto clean = [&](auto& part) {
    change_text(part, [&](std::string text) { return logs::redacted(std::move(text), keep_names); });
  };
  // Steps and tests are our own words, in which a package's name may look like a host's.
  const Verdict own = triage.verdict;
  clean(triage.verdict);
  triage.verdict.next_steps = own.next_steps;
  triage.verdict.suspects = own.suspects;
  for (size_t i = 0; i < own.evidence.size(); ++i) triage.verdict.evidence[i].file = own.evidence[i].file;
  if (triage.failure) {
    clean(triage.failure->message);
    clean(triage.failure->operation);
  }
  clean(triage.source.gpu);
  triage.scenario.origin.gpu = triage.source.gpu;
  if (keep_names) return;
  triage.source.file = logs::without_home(triage.source.file);
  if (triage.failure && triage.failure->file)
    triage.failure->file = logs::without_home(*triage.failure->file);
  for (Evidence& evidence : triage.verdict.evidence) {
    if (evidence.file) evidence.file = logs::without_home(*evidence.file);
  }
}

LogFailure failure_document(const logs::Facts& facts, const logs::Occurrence& failure,
                            const Scenario& scenario) {
  const auto text = [](const std::optional<logs::Timestamp>& time) {
    return time ? std::optional(time->text()) : std::nullopt;
  };
  const logs::Moment& moment = failure.moment;
  const logs::JobDevice gpu = logs::failed_gpu(facts, failure);
  return {.kind = failure.kind,
          .line = failure.where.line,
          .status = failure.status,
          .message = failure.where.text,
          .operation = failed_operation(facts, scenario),
          .time = moment.is_exact() ? text(moment.earliest) : std::nullopt,
          .rank = failure.rank,
          .file = failure.where.file,
          .device = gpu.number,
          .pci_bus_id = gpu.pci_bus_id,
          .not_before = text(moment.earliest),
          .not_after = text(moment.latest)};
}

// Text with no failure, or with a lack of memory and no figure, is often a question, and the commonest is how
// large a batch can be. A server or an application has its own settings for that.
bool may_ask_about_batch(const Triage& triage, const logs::Facts& facts) {
  if (triage.ending || !facts.setting.programs.empty()) return false;
  if (!triage.failure) return triage.verdict.layer == Layer::unknown && triage.verdict.evidence.empty();
  return triage.verdict.layer == Layer::memory && triage.failure->kind == FailureKind::out_of_memory &&
         facts.memory.refusals.empty();
}

// Our own sentences name a line as in "on line 7", or start with "Line 7".
std::string renumbered(std::string_view sentence, const logs::LineMap& map) {
  static const RE2 mention(R"((?s)(.*?(?:\b(?:on|[Aa]fter) line|^Line) )(\d{1,15})\b)", RE2::Latin1);
  re2::StringPiece rest(sentence.data(), sentence.size());
  std::string text;
  std::string before;
  for (int64_t line = 0; RE2::Consume(&rest, mention, &before, &line);)
    text += before + std::to_string(map.in_file(line));
  return text.append(rest.data(), rest.size());
}

void number_as_in_file(Triage& triage, const logs::LineMap& map) {
  if (map.is_identity()) return;
  if (triage.failure && !triage.failure->file) triage.failure->line = map.in_file(triage.failure->line);
  if (triage.ending) triage.ending->line = map.in_file(triage.ending->line);
  for (Evidence& evidence : triage.verdict.evidence) {
    if (evidence.line && !evidence.file) evidence.line = map.in_file(*evidence.line);
  }
  change_text(triage.verdict, [&](const std::string& text) { return renumbered(text, map); });
}

}  // namespace

Triage triage_log(const logs::Facts& all, const std::string& file, bool keep_names) {
  logs::Course course = logs::trace_course(all);
  forget_ambiguous_gpu(course.evidence.setting);
  const logs::Facts& facts = course.evidence;
  const auto& failure = course.failure;
  Triage triage{.memory = diagnose_memory(facts, failure),
                .scenario = logs::log_scenario(facts, failure, scenario_name_for(file))};
  const Origin& origin = triage.scenario.origin;
  triage.source = {file,           facts.lines, origin.framework,
                   origin.version, origin.gpu,  origin.compute_capability,
                   origin.driver,  origin.cuda, origin.cudnn};
  if (const auto& ending = course.ending) {
    triage.ending = {ending->kind, ending->where.line};
    triage.moment = ending->moment;
  }
  if (failure) {
    const Verdict choice = choose_suspect_calls(course.evidence, *failure, triage.scenario);
    triage.failure = failure_document(facts, *failure, triage.scenario);
    triage.moment = failure->moment;
    triage.may_be_an_echo = logs::may_be_an_echo(*failure);
    triage.is_machines_log = logs::is_companion(all) && !failure->where.file;
    triage.verdict = judge_log({facts, *failure, triage.scenario, triage.memory});
    std::ranges::copy(choice.evidence, std::back_inserter(triage.verdict.evidence));
    std::ranges::copy(choice.assumptions, std::back_inserter(triage.verdict.assumptions));
    if (const logs::Culprit* culprit = facts.culprit();
        facts.watch && culprit != nullptr && culprit->is_kernel) {
      triage.job = {.kernel = culprit->name};
      if (culprit->owner != nullptr) triage.job->kernel_owner = culprit->owner->title;
    }
    const auto report = std::ranges::find_if(facts.occurrences, [](const logs::Occurrence& occurrence) {
      return occurrence.pci_bus_id && reports_a_broken_gpu(occurrence);
    });
    if (triage.verdict.reported_by_driver && !triage.failure->pci_bus_id && report != facts.occurrences.end())
      triage.failure->pci_bus_id = report->pci_bus_id;
  } else {
    triage.verdict = judge_quiet_log(course);
  }
  settle_rerun_steps(course, triage.scenario, triage.verdict);
  tell_course(course, triage.verdict);
  if (may_ask_about_batch(triage, facts)) {
    triage.verdict.next_steps.emplace_back(
        "To learn what batch size fits, no log is needed: `gpurepro sweep batch resnet50 --free 8GiB`. In "
        "place "
        "of resnet50, name a network of `gpurepro list`, or a scenario that `gpurepro capture` made of your "
        "job.");
  }
  number_as_in_file(triage, all.line_map);
  if (facts.cut_short)
    triage.verdict.assumptions.push_back(
        fmt::format("The packed data breaks off after line {}; the rest is unread.", facts.lines));
  redact_triage(triage, keep_names);
  return triage;
}

void redact_replay(Triage& triage, bool keep_names) {
  const auto clean = [&](std::string text) {
    text = logs::redacted(std::move(text), true);
    return keep_names ? text : logs::without_home(std::move(text));
  };
  change_text(triage.replay, clean);
  change_text(triage.verdict, clean);
}

}  // namespace gpurepro::inline diagnosis
