// Rung 3: what fails with ample memory.
#include <fmt/format.h>

#include <algorithm>

#include "attempt/replay_line.h"
#include "diagnosis/odd_card.h"
#include "diagnosis/replay/trial_reader.h"
#include "diagnosis/shortage.h"
#include "ops/validation.h"
#include "results/attempts.h"
#include "results/run_result.h"

namespace gpurepro::inline diagnosis {
namespace {

using enum FailureKind;

class AmpleTrial : TrialReader {
 public:
  explicit AmpleTrial(const TrialReader& reader) : TrialReader(reader) {}

  std::optional<ReplayFinding> finding() const {
    const OpResult summary = summarize_attempts(trial.op, trial.ample);
    const MaybeFailure failure = trial.failure ? trial.failure : summary.failure;
    if (!failure || failure->outcome <= Outcome::unverified) return std::nullopt;
    if (const auto lacking = lacking_failure(*failure)) return lacks_something(*lacking);
    if (const auto flaw = find_invalid(trial.op)) return invalid_arguments(*flaw, *failure);
    const AttemptResult* attempt = deciding_attempt(trial.ample);
    if (failure->outcome == Outcome::out_of_memory) {
      const bool has_room =
          room_beside(attempt != nullptr ? attempt->algorithm : Algorithm{}) >= cold_start_bytes;
      const bool says_library = failure->status.starts_with("CUDNN") || failure->status.starts_with("CUBLAS");
      return has_room && says_library ? short_of_what(*failure) : too_large(*failure);
    }

    const bool one_of_several = trial.ample.size() > 1 && failure->outcome != Outcome::declined;
    const std::string algorithm = one_of_several ? attempt->algorithm.name : "";
    if (attempt != nullptr && starved_unasked(*attempt)) return nearly_full(*failure, algorithm);
    if (failure->outcome == Outcome::declined) return all_decline(*failure);
    if (failure->outcome == Outcome::inconclusive) return unclear_result(*failure, algorithm);
    if (trial.retrials.empty()) return faulty_call(*failure, algorithm, {});
    const auto retrial = std::ranges::find(trial.retrials, attempt->algorithm.name, &Retrial::algorithm);
    if (retrial != trial.retrials.end()) return faulty_call(*failure, algorithm, *retrial);
    // The worst fault is past those that were tried again, so the first of those speaks.
    const Retrial& first = trial.retrials.front();
    return faulty_call(*attempt_named(trial.ample, first.algorithm)->failure, first.algorithm, first);
  }

 private:
  // The GPU was nearly full even at rung 3.
  bool starved_unasked(const AttemptResult& attempt) const {
    const bool refused = attempt.outcome() == Outcome::declined || attempt.outcome() == Outcome::call_failed;
    const auto room = room_beside(attempt.algorithm);
    return refused && attempt.failure->stage == Stage::launch && room &&
           room < library_headroom(ladder.environment);
  }

  // What was free at rung 3 beyond the operands and the workspace, if that is known.
  std::optional<int64_t> room_beside(const Algorithm& algorithm) const {
    if (!ladder.stack || !ladder.stack->free_bytes) return std::nullopt;
    return *ladder.stack->free_bytes - bytes_needed(trial.op, algorithm);
  }

  // Two libraries seldom have a bug at once, in every way that each knows.
  bool both_libraries_fail() const {
    std::vector<Op> failing;
    for (const OpTrial& trial : ladder.ops) {
      if (!passing_algorithms(trial.ample).empty()) return false;
      if (!find_invalid(trial.op) && std::ranges::any_of(trial.ample, is_fault, &AttemptResult::outcome))
        failing.push_back(trial.op);
    }
    const Libraries libraries = libraries_for(failing);
    return libraries.cudnn && libraries.cublas;
  }

  // Where every engine is refused, the deciding refusal need not be the one that names the cause.
  MaybeFailure lacking_failure(const Failure& deciding) const {
    if (lack_behind(deciding) != Lack::nothing) return deciding;
    if (deciding.outcome != Outcome::declined) return std::nullopt;
    for (const AttemptResult& attempt : trial.ample) {
      if (attempt.failure && lack_behind(*attempt.failure) != Lack::nothing) return attempt.failure;
    }
    return std::nullopt;
  }

  ReplayFinding lacks_something(const Failure& failure) const {
    const bool driver = lack_behind(failure) == Lack::newer_driver;
    return {
        replay_verdict(
            driver ? Layer::driver : Layer::library, Confidence::likely,
            fmt::format(
                driver ? fmt::runtime("{} needs a newer driver for {}.")
                       : fmt::runtime(
                             "{}'s installation lacks a part that {} needs, or has one of another version."),
                library, subject),
            3, describe(failure),
            {driver ? "Upgrade the driver, or install a cuDNN that is built for the CUDA which it serves."
                    : "Reinstall cuDNN with all its parts, beside the NVRTC and CUDA runtime of its own CUDA "
                      "version; `gpurepro doctor` shows what shadows what."}),
        {launch, no_algorithm, library_load, driver_init},
        failure.status,
        index};
  }

  ReplayFinding invalid_arguments(const Invalid& flaw, const Failure& failure) const {
    Verdict verdict = replay_verdict(
        Layer::framework, Confidence::likely,
        fmt::format("The arguments are invalid ({} {}), and the framework passed them on to {}.", flaw.field,
                    flaw.cause, library),
        3, describe(failure), {"Find where the model makes this shape, and guard the operation against it."});
    verdict.ruled_out = {Layer::driver, Layer::library, Layer::memory, Layer::hardware};
    return {verdict, {launch, no_algorithm}, failure.status, index};
  }

  ReplayFinding too_large(const Failure& failure) const {
    return {replay_verdict(Layer::memory, Confidence::proven,
                           fmt::format("{} does not fit the memory that is free on this GPU.", subject), 3,
                           describe(failure), {"Use a smaller batch, or a GPU with more memory free."}),
            {out_of_memory},
            failure.status,
            index};
  }

  ReplayFinding short_of_what(const Failure& failure) const {
    Verdict verdict = replay_verdict(
        Layer::unknown, Confidence::unknown,
        fmt::format("{} cannot allocate for {}, although the GPU has room to spare.", library, subject), 3,
        describe(failure),
        {"Check the host's memory with `free -h`, and this job's limits with `ulimit -v -l`."});
    verdict.suspects = {
        {Layer::memory,
         "the same with more of the host's memory free or allowed: the library allocates there too"},
        {Layer::library, fmt::format("`{}` with another version as --stack", line("run"))}};
    return {verdict, {out_of_memory, launch, no_algorithm}, failure.status, index};
  }

  ReplayFinding nearly_full(const Failure& failure, const std::string& algorithm) const {
    ReplayFinding finding = too_large(failure);
    finding.verdict.confidence = Confidence::likely;
    finding.verdict.summary =
        fmt::format("{} fails on {} with so little memory free that it may only have starved.",
                    caller(algorithm), subject);
    return finding;
  }

  ReplayFinding all_decline(const Failure& failure) const {
    Verdict verdict = replay_verdict(
        Layer::library, Confidence::proven,
        fmt::format(
            "{} declines {} in every way that it offers, although the sizes are valid and memory is ample.",
            library, subject),
        3, describe(failure),
        {fmt::format("Find the library's limit with `{}`, and split the batch to stay under it.",
                     line("minimize")),
         "Try a newer library with --stack."});
    if (contains(failure.status, "ARCH_MISMATCH")) {
      verdict.summary =
          fmt::format("{} has no way to do {} on a GPU of this architecture.", library, subject);
      verdict.next_steps = {
          "Use another data type, a release of the library that supports this GPU, or a newer GPU."};
    }
    verdict.ruled_out = {Layer::memory, Layer::hardware};
    const auto other = trial.retrials.empty() ? std::nullopt : trial.retrials.front().other_card;
    if (other && other->same_model && !other->fails_alike) blame_the_card(verdict, other->device);
    if (ladder.survey.gpus.size() > 1 && !trial.failure && !(other && other->fails_alike))
      verdict.confidence = Confidence::likely;
    return {verdict, {launch, no_algorithm}, failure.status, index};
  }

  std::string caller(const std::string& algorithm) const {
    if (algorithm.empty()) return library;
    const auto faulty = std::ranges::count_if(trial.ample, is_fault, &AttemptResult::outcome);
    return fmt::format("{}'s algorithm {}{}", library, algorithm,
                       faulty > 1 ? fmt::format(", one of {} that go wrong,", faulty) : "");
  }

  const Gpu* twin_gpu() const {
    const auto& own = ladder.environment.gpu;
    const auto twin = std::ranges::find_if(ladder.survey.gpus, [&](const Gpu& gpu) {
      return own && gpu.name == own->name && gpu.index != own->index;
    });
    return twin == ladder.survey.gpus.end() ? nullptr : &*twin;
  }

  ReplayFinding unclear_result(const Failure& failure, const std::string& algorithm) const {
    return {undecided(fmt::format("{} is further off on {} than rounding explains, yet not plainly wrong.",
                                  caller(algorithm), subject),
                      3, failure, algorithm),
            {wrong_result},
            "",
            index};
  }

  ReplayFinding faulty_call(const Failure& failure, const std::string& algorithm,
                            const Retrial& retrial) const {
    ReplayFinding finding{.explains = symptoms_of(failure.outcome), .status = failure.status, .op = index};
    const std::string fault = fmt::format("{} {} on {}", caller(algorithm), what_it_does(failure), subject);
    const Evidence repeats{.text = fmt::format("it failed alike in {} of {}", retrial.failures,
                                               counted(retrial.tries, "fresh process", "fresh processes")),
                           .rung = 3};
    if (retrial.failures < retrial.tries) {
      finding.verdict = undecided(
          fault + ", but not every time. That fits a race in the library as well as a failing card.", 3,
          failure, algorithm);
      finding.verdict.evidence.push_back(repeats);
      return finding;
    }

    const auto& other = retrial.other_card;
    if (other && other->same_model && !other->fails_alike) {
      finding.verdict =
          replay_verdict(Layer::library, Confidence::likely, fault + ".", 3, describe(failure), {});
      blame_the_card(finding.verdict, other->device);
      finding.verdict.next_steps.push_back(fmt::format("Replay it with `{}`.", line("run", algorithm)));
      finding.verdict.evidence.push_back(repeats);
      return finding;
    }

    if (both_libraries_fail()) {
      finding.verdict = undecided(fault +
                                      ". No call of cuDNN or of cuBLAS works here, which fits a bad card or "
                                      "driver as well as a bad install.",
                                  3, failure, algorithm);
      std::ranges::rotate(finding.verdict.suspects, finding.verdict.suspects.begin() + 1);
      return finding;
    }

    // A hang may be mere slowness. With no other algorithm to show the card working, a fault on the GPU may
    // be the card's, and a wrong result our reference's.
    const auto others = passing_algorithms(trial.ample);
    const bool on_gpu = failure.stage >= Stage::synchronize || contains(failure.status, "EXECUTION_FAILED");
    const bool doubt = retrial.tries == 0 || failure.outcome == Outcome::timeout ||
                       (on_gpu && others.empty()) ||
                       (ladder.survey.gpus.size() > 1 && !(other && other->fails_alike));
    Verdict& verdict = finding.verdict;
    verdict = replay_verdict(
        Layer::library, doubt ? Confidence::likely : Confidence::proven,
        fault + ", with ample memory and no framework involved.", 3, describe(failure),
        {fmt::format("Replay it with `{}`, and try another {} with --stack.", line("run", algorithm),
                     library),
         fmt::format(
             "For a bug report, `{}` shrinks it, and `{} --to cpp` writes it as a standalone program.",
             line("minimize", algorithm), line_for("export", scenario, index, algorithm))});
    if (retrial.tries > 0) verdict.evidence.push_back(repeats);
    if (!others.empty()) {
      verdict.evidence.push_back({.text = fmt::format("{} verified on the same inputs",
                                                      counted(std::ssize(others), "other algorithm")),
                                  .rung = 3});
    }
    if (failure.stage == Stage::synchronize) {
      verdict.evidence.push_back({.text = "After such a fault every later call in the process fails too, so "
                                          "a log may name an innocent one."});
    }
    if (failure.outcome == Outcome::timeout)
      verdict.assumptions = {"The deadline was long enough; raise it with --timeout."};
    verdict.ruled_out = {Layer::memory, Layer::framework, Layer::application};
    if (other) {
      verdict.evidence.push_back(
          {.text = fmt::format(
               other->fails_alike
                   ? fmt::runtime("it fails alike on GPU {}")
                   : fmt::runtime("it passes on GPU {}, which is another model and runs other code"),
               other->device),
           .rung = 3});
      if (other->fails_alike) return finding;
    }
    verdict.assumptions.emplace_back(
        "This card is sound: a broken one can fail the same call every time too.");
    if (const Gpu* twin = twin_gpu()) {
      verdict.next_steps.push_back(
          fmt::format("Try GPU {}, of the same model: if `{}` passes, the fault is this card's.", twin->index,
                      with_flag(line("run", algorithm), "--device", std::to_string(twin->index))));
    }
    return finding;
  }
};

}  // namespace

std::optional<ReplayFinding> finding_with_ample_memory(const TrialReader& reader) {
  return AmpleTrial(reader).finding();
}

}  // namespace gpurepro::inline diagnosis
