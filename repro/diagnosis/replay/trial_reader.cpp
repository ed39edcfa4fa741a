#include "diagnosis/replay/trial_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "attempt/replay_line.h"
#include "scenario/description.h"

namespace gpurepro::inline diagnosis {

TrialReader::TrialReader(const Scenario& whole, const Ladder& climbed, size_t op_index)
    : scenario(whole),
      ladder(climbed),
      index(op_index),
      trial(climbed.ops[op_index]),
      subject(describe(trial.op)),
      library(trial.op.library() == CalledLibrary::cublas ? "cuBLAS" : "cuDNN") {}

std::string TrialReader::line(std::string_view command, std::string_view algorithm) const {
  const std::string text = line_for(command, scenario, index, algorithm);
  return placed(command == "run" || command == "minimize" ? with_launches(text, ladder.launches) : text,
                placement_of(ladder.environment, ladder.seed));
}

Verdict TrialReader::undecided(std::string summary, int rung, const Failure& failure,
                               const std::string& algorithm) const {
  Verdict verdict = replay_verdict(
      Layer::unknown, Confidence::unknown, std::move(summary), rung, describe(failure),
      {fmt::format("Measure how often it happens: `{} --duration 10m`.", line("stress", algorithm))});
  verdict.suspects = {
      {Layer::library, fmt::format("`{}` with another version as --stack: a fault of the library goes away",
                                   line("run", algorithm))},
      {Layer::hardware, "the same on another GPU of this model: a fault of the card stays with the card"},
      {Layer::driver, "the same under another driver release"}};
  return verdict;
}

std::string_view what_it_does(const Failure& failure) {
  switch (failure.outcome) {
    case Outcome::wrong_result: return "computes a wrong result";
    case Outcome::stray_write: return "writes outside its buffers";
    case Outcome::crash: return "crashes the process";
    case Outcome::timeout: return "hangs";
    default: return failure.stage == Stage::synchronize ? "faults on the GPU" : "fails";
  }
}

std::vector<FailureKind> symptoms_of(Outcome outcome) {
  using enum FailureKind;
  if (outcome == Outcome::wrong_result) return {wrong_result};
  if (outcome == Outcome::stray_write) return {wrong_result, device_fault, launch};
  if (outcome == Outcome::crash) return {launch, no_algorithm, device_fault, crash};
  return {launch, no_algorithm, device_fault};
}

std::vector<std::string> passing_algorithms(const std::vector<AttemptResult>& attempts) {
  std::vector<std::string> passing;
  for (const AttemptResult& attempt : attempts) {
    if (!attempt.failure) passing.push_back(attempt.algorithm.name);
  }
  return passing;
}

bool could_be_logged_as(const ReplayFinding& finding, FailureKind kind) {
  // A call that a library merely refuses launches no kernel that could fault.
  const bool is_refusal =
      contains(finding.status, "_STATUS_") && !contains(finding.status, "EXECUTION_FAILED");
  if (kind == FailureKind::device_fault && finding.op && is_refusal) return false;
  return std::ranges::count(finding.explains, kind) > 0;
}

std::vector<ReplayFinding> findings_of_operations(const Scenario& scenario, const Ladder& ladder) {
  std::vector<ReplayFinding> findings;
  for (const auto rung : {finding_with_ample_memory, finding_on_fewer_multiprocessors, finding_under_limits,
                          finding_with_policy}) {
    for (size_t index = 0; index < ladder.ops.size(); ++index) {
      if (auto finding = rung(TrialReader(scenario, ladder, index))) findings.push_back(std::move(*finding));
    }
  }
  std::ranges::stable_partition(
      findings, [](const ReplayFinding& finding) { return finding.verdict.layer != Layer::unknown; });
  return findings;
}

}  // namespace gpurepro::inline diagnosis
