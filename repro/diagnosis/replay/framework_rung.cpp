#include "diagnosis/replay/framework_rung.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "logs/course.h"
#include "logs/read_log.h"

namespace gpurepro::inline diagnosis {
namespace {

void classify_framework_failure(std::string_view output, FrameworkTrial& trial) {
  trial.state = RungState::failed;
  if (trial.detail.starts_with("WrongResult")) {
    trial.failure = FailureKind::wrong_result;
    return;
  }
  const logs::Facts facts = logs::read_log_text(output);
  if (const auto first = logs::trace_course(facts).failure) {
    trial.failure = first->kind;
    trial.status = first->status;
  }
}

RungState state_of_rung(const Replay& replay, int number) {
  const auto rung = std::ranges::find(replay.ladder, number, &Rung::number);
  return rung == replay.ladder.end() ? RungState::not_reached : rung->state;
}

bool policy_gave_up(const Replay& replay) {
  return std::ranges::any_of(replay.ops, [](const OpTrial& trial) {
    return trial.policy && trial.policy->outcome == Outcome::policy_gives_up;
  });
}

bool direct_calls_passed(const Scenario& scenario, const Replay& replay) {
  if (state_of_rung(replay, 5) == RungState::failed && !policy_gave_up(replay)) return false;
  return replay.ran && !replay.interrupted && replay.launches > 0 &&
         state_of_rung(replay, 1) == RungState::passed && state_of_rung(replay, 3) == RungState::passed &&
         (!scenario.memory.any() || state_of_rung(replay, 4) == RungState::passed);
}

bool trial_fits_log(const FrameworkTrial& trial, const Origin& origin) {
  return trial.failure && trial.failure == origin.failure &&
         (!trial.status || !origin.status || trial.status == origin.status);
}

bool used_same_libraries(const FrameworkTrial& trial, const Replay& replay) {
  const Environment environment = replay.environment.value_or(Environment{});
  return std::ranges::all_of(std::array{environment.cudnn, environment.cublas}, [&](const auto& library) {
    return !library || std::ranges::count(trial.libraries, library->path) > 0;
  });
}

// The framework may make calls that the replay did not, so this alone proves nothing about the library.
void blame_framework(const FrameworkTrial& trial, ReplayedVerdict& judged) {
  Verdict& verdict = judged.verdict;
  const bool same_libraries = used_same_libraries(trial, judged.replay);
  const bool mechanism_shown = policy_gave_up(judged.replay);
  if (!same_libraries) {
    verdict.next_steps.insert(
        verdict.next_steps.begin(),
        fmt::format("The framework loaded other libraries than the direct calls did, which may be "
                    "the difference. Run this again with `--stack {}`.",
                    shell_quoted(trial.python)));
    return;
  }
  if (verdict.layer != Layer::framework) {
    verdict.summary =
        fmt::format("The job's failure shows in {}, and not when the same libraries are called directly.",
                    trial.framework);
    verdict.suspects = {{Layer::library,
                         "`gpurepro capture` on the exported script records the calls that the "
                         "framework really makes; `gpurepro run` then replays them"}};
    verdict.next_steps = {
        "Try a later release of the framework.",
        "Send its maintainers the script and the C++ that `gpurepro triage --out DIR` writes."};
    verdict.confidence = Confidence::likely;
  }
  verdict.layer = Layer::framework;
  verdict.basis = Basis::replay;
  verdict.confidence =
      std::max(verdict.confidence, mechanism_shown ? Confidence::proven : Confidence::likely);
  std::erase(verdict.ruled_out, Layer::framework);
  std::erase(verdict.ruled_out, Layer::library);
}

}  // namespace

FrameworkTrial read_framework_output(std::string_view output, std::optional<int> exit_code) {
  FrameworkTrial trial;
  std::string_view result;
  std::string_view last_line;
  for (const std::string_view line : split(output, '\n')) {
    if (line.starts_with("loaded /")) trial.libraries.emplace_back(line.substr(line.find('/')));
    if (trial.framework.empty() && (line.starts_with("PyTorch ") || line.starts_with("TensorFlow "))) {
      trial.framework = line.substr(0, line.find(','));
    }
    if (line == "PASS" || line.starts_with("FAULT: ") || line.starts_with("NOT TESTED: ")) result = line;
    if (!trim(line).empty()) last_line = trim(line);
  }
  constexpr size_t longest_detail = 300;
  if (contains(result, ": ")) trial.detail = result.substr(result.find(": ") + 2, longest_detail);

  if (exit_code == 0 && result == "PASS") {
    trial.state = RungState::passed;
  } else if (exit_code == 1 && result.starts_with("FAULT")) {
    classify_framework_failure(output, trial);
  } else if (!exit_code || exit_code == -SIGKILL) {
    trial.state = RungState::inconclusive;
    trial.detail = exit_code ? "it was killed, perhaps for lack of host memory"
                             : "it missed its deadline; see --timeout";
  } else if (*exit_code < 0 && !trial.framework.empty()) {
    trial.detail =
        fmt::format("it died of signal {} after: {}", -*exit_code, last_line.substr(0, longest_detail));
    classify_framework_failure(output, trial);
  } else if (!result.starts_with("NOT TESTED")) {
    trial.detail =
        fmt::format("the script did not run: {}",
                    last_line.empty() ? "it printed nothing" : last_line.substr(0, longest_detail));
  }
  return trial;
}

void add_framework_rung(const Scenario& scenario, const FrameworkTrial& trial, ReplayedVerdict& judged) {
  const std::string name = trial.framework.empty() ? "the framework" : trial.framework;
  std::string finding = fmt::format("not tested in {}: {}", name, trial.detail);
  if (trial.state == RungState::passed) {
    finding = fmt::format("the same operations pass in {}, away from the rest of the job", name);
  } else if (trial.state == RungState::failed && !trial_fits_log(trial, scenario.origin)) {
    finding = fmt::format("{} fails too, but not as the job did: {}", name, trial.detail);
  } else if (trial.state == RungState::failed) {
    const bool passed_without = direct_calls_passed(scenario, judged.replay);
    finding = fmt::format("{} fails as the job did{}: {}", name,
                          passed_without ? ", while the direct calls pass" : "", trial.detail);
    // Running out of memory is what the script's own limits bring about, and a proof is not undone by a hint.
    const Verdict& verdict = judged.verdict;
    const bool settled = verdict.reported_by_driver ||
                         (verdict.confidence == Confidence::proven && verdict.layer != Layer::framework);
    if (passed_without && !settled && trial.failure != FailureKind::out_of_memory)
      blame_framework(trial, judged);
  }
  judged.replay.ladder.push_back({framework_rung_number, "in the framework", trial.state, {finding}});
  judged.verdict.evidence.push_back({.text = finding, .rung = framework_rung_number});
}

}  // namespace gpurepro::inline diagnosis
