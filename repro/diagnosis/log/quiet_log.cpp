// The verdict on a log in which no NVIDIA GPU call ended the job.
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "diagnosis/log/log_verdict.h"
#include "logs/events.h"
#include "logs/exceptions.h"

namespace gpurepro::inline diagnosis {
namespace {

std::optional<Verdict> explain_rocm(const logs::Facts& facts) {
  const logs::Occurrence* rocm = facts.find(logs::Sign::rocm);
  if (rocm == nullptr) return std::nullopt;
  return Verdict{
      .summary =
          "This log is from AMD's ROCm, which is out of scope. Where it says \"cuda\" or \"cudnn\", it "
          "means HIP and MIOpen.",
      .evidence = {quoted(rocm->where)},
      .next_steps = {"Use ROCm's own tools: `MIOPEN_ENABLE_LOGGING_CMD=1` prints a MIOpenDriver command for "
                     "each call."}};
}

std::optional<Verdict> explain_host_memory(const logs::Facts& facts) {
  const logs::Occurrence* host = facts.find(logs::Sign::host_memory);
  if (host == nullptr) return std::nullopt;
  Verdict verdict =
      says(*host, "shared memory")
          ? likely(
                Layer::none,
                "Nothing failed on the GPU. The data loader's workers ran out of shared memory (/dev/shm).",
                {"Give a container more, as with `docker run --shm-size=8g`, or use fewer workers."})
          : likely(Layer::none,
                   "Nothing failed on the GPU. It is the host's memory (RAM) that ran out, so a larger GPU "
                   "would "
                   "not help.",
                   {advice(Remedy::use_less_ram, facts)});
  verdict.evidence.push_back(quoted(host->where));
  return verdict;
}

std::optional<Verdict> explain_cpu_build(const logs::Facts& facts) {
  const logs::Occurrence* build = facts.find(logs::Sign::cpu_build);
  if (build == nullptr) return std::nullopt;
  Verdict verdict =
      likely(Layer::library,
             "The framework cannot use any GPU: its build has no CUDA in it, or in JAX the CUDA plugin did "
             "not load.",
             {"Install the CUDA build in its place, as the framework's installation page describes."});
  verdict.evidence.push_back(quoted(build->where));
  return verdict;
}

std::optional<Verdict> explain_cudnn_complaint(const logs::Facts& facts) {
  const auto rejected = std::ranges::find_if(facts.occurrences, [](const logs::Occurrence& occurrence) {
    return says(occurrence, "Error: CUDNN_STATUS_") && says(occurrence, "Reason:") &&
           !says(occurrence, "NOT_SUPPORTED");
  });
  if (rejected == facts.occurrences.end()) return std::nullopt;
  return Verdict{.summary =
                     "cuDNN logged an error of its own, but the log does not show whether the job failed or "
                     "recovered, as it does while it searches for an algorithm.",
                 .evidence = {quoted(rejected->where)},
                 .next_steps = {advice(Remedy::whole_log, facts)}};
}

// One of each wording, in the order of the log.
std::vector<Evidence> harmless_warnings(const logs::Facts& facts) {
  std::map<std::string, Evidence> by_opening;
  for (const logs::Occurrence& occurrence : facts.occurrences) {
    if (occurrence.weight == logs::Weight::harmless)
      by_opening.emplace(occurrence.where.text.substr(0, 16),
                         read_from(occurrence.where, "harmless: " + occurrence.where.text));
  }
  std::vector<Evidence> warnings;
  warnings.reserve(by_opening.size());
  for (const auto& [opening, evidence] : by_opening) warnings.push_back(evidence);
  std::ranges::sort(warnings, {}, &Evidence::line);
  return warnings;
}

// The process that raised it cannot have done the work that then finished.
bool is_of_an_earlier_run(const logs::Course& course, const logs::Occurrence& fault) {
  const auto& ending = course.ending;
  return ending && ending->kind == logs::EndingKind::finished && !logs::is_a_formality(*ending) &&
         std::ranges::any_of(course.evidence.endings,
                             [&](const logs::Ending& one) { return one.where.line == fault.where.line; }) &&
         logs::job_went_on(course.evidence, fault.where.line, ending->where.line);
}

// A job may go on after these, but not with results that can be trusted.
const logs::Occurrence* grave_complaint(const logs::Course& course) {
  const auto found = std::ranges::find_if(course.survived, [&](const logs::Occurrence& complaint) {
    if (complaint.sign == logs::Sign::hardware_error && is_of_an_earlier_run(course, complaint)) return false;
    return complaint.kind == FailureKind::device_fault || complaint.kind == FailureKind::wrong_result;
  });
  return found == course.survived.end() ? nullptr : &*found;
}

// Why the ending does not clear the GPU, or nothing if it does.
std::optional<std::string> doubt_about(const logs::Ending& ending) {
  using enum logs::EndingKind;
  const int64_t line = ending.where.line;
  if (ending.kind == stopped) {
    return fmt::format(
        "The job was stopped from outside on line {}, and no GPU failure led to that. A time limit, a "
        "lack of RAM and a hang all end so.",
        line);
  }
  if (ending.kind == finished || (ending.kind == exception && !logs::may_be_the_gpus(ending)))
    return std::nullopt;
  return fmt::format("The job died on line {}, in a way that gpurepro does not know, so there is no verdict.",
                     line);
}

// Warnings that are known to be harmless say nothing of an error after them that is not known.
bool stops_at_an_unknown_error(const logs::Course& course) {
  const int64_t line = course.evidence.last_error_line;
  const auto is_not_earlier = [&](const logs::Occurrence& known) { return known.where.line >= line; };
  return line > 0 && !course.ending && std::ranges::none_of(course.evidence.occurrences, is_not_earlier) &&
         std::ranges::none_of(course.survived, is_not_earlier) &&
         std::ranges::none_of(course.evidence.work, [&](const logs::Work& work) { return work.line > line; });
}

// With no ending, only work after the warnings clears a job, or a log that has nothing after them.
bool stops_in_the_dark(const logs::Course& course) {
  static const RE2 alarm(
      R"((?i)error|fail|fatal|abort|died|dead|crash|kill|signal|exit|exception|invalid|corrupt|trap\b)",
      RE2::Latin1);
  const logs::Facts& facts = course.evidence;
  int64_t warned = 0;
  for (const auto* known : {&facts.occurrences, &course.survived}) {
    for (const logs::Occurrence& one : *known) {
      if (!one.where.file) warned = std::max(warned, one.where.line);
    }
  }
  const int64_t worked = facts.work.empty() ? 0 : facts.work.back().line;
  return !course.ending && facts.last_words.line > std::max(warned, worked) &&
         (worked == 0 || RE2::PartialMatch(facts.last_words.text, alarm));
}

Verdict weigh_warnings_and_ending(const logs::Course& course) {
  const auto& ending = course.ending;
  Verdict verdict{.evidence = harmless_warnings(course.evidence)};
  const bool has_warnings = !verdict.evidence.empty() || !course.survived.empty();
  const bool has_finished = ending && ending->kind == logs::EndingKind::finished;
  if (ending) verdict.evidence.push_back(quoted(ending->where));
  if (const auto doubt = ending ? doubt_about(*ending) : std::nullopt) {
    verdict.summary = *doubt;
  } else if (const logs::Occurrence* grave = grave_complaint(course)) {
    verdict.summary = fmt::format(
        "The GPU failure on line {} did not end the job, but it does not happen on a sound "
        "machine and program. Triage that part of the log by itself.",
        grave->where.line);
  } else if (course.in_doubt) {
    verdict.summary = fmt::format(
        "The last exception, on line {}, does not mention the GPU. The log shows no work since "
        "the GPU failure on line {}, so it does not tell whether the job got over that.",
        ending->where.line, course.in_doubt->line);
  } else if (has_warnings && stops_at_an_unknown_error(course)) {
    verdict.summary = fmt::format(
        "The log stops after an error on line {} that gpurepro does not know, so there is no verdict.",
        course.evidence.last_error_line);
  } else if (has_warnings && stops_in_the_dark(course)) {
    verdict.summary =
        "The complaints below do not stop a job, but the log does not show how this one ended, so there is "
        "no verdict.";
  } else if (broken_gpu_in_doubt(course) != nullptr ||
             (!has_warnings && !has_finished && !(ending && logs::is_programs_own(*ending)))) {
    verdict.summary = "There is no evidence of a GPU failure in the job's output, so there is no verdict.";
  } else {
    verdict.layer = Layer::none;
    verdict.confidence = Confidence::likely;
    verdict.summary = !ending ? "This log shows no failed GPU call that stopped the job."
                      : has_finished
                          ? fmt::format("The job finished on line {}.", ending->where.line)
                          : fmt::format("The job died of an exception on line {} that is not the GPU's.",
                                        ending->where.line);
    if (has_warnings) verdict.summary += " The complaints below look alarming, but they did not stop it.";
  }
  if (ending && !has_finished && !doubt_about(*ending)) {
    verdict.next_steps.push_back(fmt::format(
        "Start from the exception on line {}, which does not mention the GPU.", ending->where.line));
  }
  return verdict;
}

}  // namespace

Verdict judge_quiet_log(const logs::Course& course) {
  const logs::Facts& facts = course.evidence;
  for (const auto explain : {explain_rocm, explain_host_memory, explain_cpu_build}) {
    if (const auto verdict = explain(facts)) return *verdict;
  }
  if (const auto verdict = course.ending ? std::nullopt : explain_cudnn_complaint(facts)) return *verdict;
  Verdict verdict = weigh_warnings_and_ending(course);
  if (course.lost_gpu) {
    verdict.next_steps.push_back(
        fmt::format("After line {}, the framework may have run without the GPU. If it should "
                    "have used one, triage the log up to there.",
                    course.lost_gpu->line));
  }
  if (facts.find(logs::Sign::scratch_refused) != nullptr) {
    verdict.next_steps.emplace_back(
        "Refused scratch memory only costs speed: a slower algorithm runs. A smaller batch would avoid it.");
  }
  if (facts.api) {
    verdict.next_steps.emplace_back(
        "The libraries logged their calls here: `gpurepro import LOG -o calls` makes scenarios of them.");
  }
  if (course.ending && verdict.layer == Layer::none) return verdict;
  verdict.next_steps.push_back((course.ending ? "" : "Does the job fail? ") +
                               advice(Remedy::whole_log, facts));
  verdict.next_steps.push_back(advice(Remedy::machine_log, facts));
  return verdict;
}

}  // namespace gpurepro::inline diagnosis
