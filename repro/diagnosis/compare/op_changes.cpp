#include "diagnosis/compare/op_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "attempt/replay_line.h"
#include "diagnosis/shortage.h"
#include "results/attempts.h"
#include "scenario/description.h"
#include "text/quantities.h"

namespace gpurepro::inline diagnosis {
namespace {

// A workspace has grown only by both of these.
constexpr double least_growth_factor = 1.1;
constexpr int64_t least_growth_bytes = 1 * MiB;

// Half a unit in the last place. An error below a quarter of it counts as that much.
double unit_roundoff(DataType type) {
  if (!is_wide_float(type)) type = DataType::bf16;  // which the results of narrower types usually have
  constexpr std::array bits = {24, 11, 8, 53};
  return std::ldexp(1, -bits.at(static_cast<size_t>(type)));
}

// Such an algorithm can give the same bits a few times by luck.
bool is_repeat_of(const Repeat& repeat, const Counterparts& both) {
  return repeat.before.algorithm.name == both.before->algorithm.name &&
         repeat.after.algorithm.name == both.after->algorithm.name;
}

bool is_wrong(Outcome outcome) { return outcome == Outcome::wrong_result || outcome == Outcome::stray_write; }

std::string failure_words(Outcome outcome, const MaybeFailure& failure) {
  std::string name(name_of(outcome));
  std::ranges::replace(name, '_', ' ');
  return failure ? fmt::format("{}: {}", name, describe(*failure)) : name;
}

class OpJudge {
 public:
  OpJudge(const OpPair& pair, const PairedRuns& runs, const Thresholds& thresholds)
      : pair_(pair),
        before_(*pair.before),
        after_(*pair.after),
        runs_(runs),
        thresholds_(thresholds),
        same_names_(names_carry_over(after_.op, runs)) {}

  std::vector<Change> changes() {
    judge_faults();
    judge_outcome();
    judge_lasting_fault();
    for (const AttemptResult& attempt : before_.attempts) {
      if (!attempt.failure) judge_availability(attempt);
    }
    for (const Counterparts& both : counterparts(pair_, runs_)) {
      if (both.chosen) judge_choice(both);
      judge_precision(both);
      judge_workspace(*both.before, *both.after);
      judge_speed(both);
    }
    return std::move(changes_);
  }

 private:
  void add(ChangeKind kind, bool regression, const std::string& algorithm, std::string summary,
           double weight = 0) {
    const bool named = !algorithm.empty() && algorithm != default_algorithm;
    // A change of choice shows only if the library is left to choose.
    const bool pin = named && kind != ChangeKind::default_changed;
    changes_.push_back({.kind = kind,
                        .regression = regression || (thresholds_.strict && kind < ChangeKind::faster),
                        .scenario = pair_.scenario,
                        .op = pair_.index,
                        .operation = title_of(after_.op),
                        .algorithm = named ? std::optional(algorithm) : std::nullopt,
                        .summary = std::move(summary),
                        .command = command_for(after_.command, pin ? algorithm : "", runs_.after),
                        .weight = weight});
  }

  // Without names to go by, a fault is old if the other side has one of its kind.
  bool has_like_fault(const OpResult& side, const AttemptResult& fault) const {
    return std::ranges::any_of(side.attempts, [&](const AttemptResult& other) {
      const bool same_algorithm = !same_names_ || other.algorithm.name == fault.algorithm.name;
      return same_algorithm && is_fault(other.outcome()) &&
             is_wrong(other.outcome()) == is_wrong(fault.outcome());
    });
  }

  void judge_faults() {
    for (const AttemptResult& attempt : after_.attempts) {
      if (!is_fault(attempt.outcome()) || has_like_fault(before_, attempt)) continue;
      add(is_wrong(attempt.outcome()) ? ChangeKind::newly_wrong : ChangeKind::newly_failing, true,
          attempt.algorithm.name, failure_words(attempt.outcome(), attempt.failure));
    }
    if (!changes_.empty() || !same_names_ || after_.outcome == Outcome::pass) return;
    for (const AttemptResult& attempt : before_.attempts) {
      const AttemptResult* now = attempt_named(after_.attempts, attempt.algorithm.name);
      if (!is_fault(attempt.outcome()) || now == nullptr || now->failure) continue;
      add(ChangeKind::fixed, false, attempt.algorithm.name,
          "was " + failure_words(attempt.outcome(), attempt.failure));
    }
  }

  // What the attempts do not show by themselves: all decline, none fits, a policy gives up.
  void judge_outcome() {
    if (!changes_.empty() || before_.outcome == after_.outcome || after_.outcome == Outcome::unverified)
      return;
    const std::string now = failure_words(after_.outcome, after_.failure);
    if (after_.outcome == Outcome::pass) {
      if (before_.outcome == Outcome::inconclusive) return;
      add(ChangeKind::fixed, false, "", "was " + failure_words(before_.outcome, before_.failure));
    } else if (after_.outcome == Outcome::inconclusive) {
      if (before_.outcome == Outcome::pass)
        add(ChangeKind::larger_error, true, "", "the result is now " + now);
    } else if (after_.outcome == Outcome::declined && before_.outcome == Outcome::pass &&
               after_.op.named_algorithm()) {
      add(ChangeKind::algorithm_gone, true, *after_.op.named_algorithm(),
          same_names_ ? now : now + ". Its number belongs to the older release: leave out `--algorithm`");
    } else if (before_.outcome <= Outcome::inconclusive ||
               (is_fault(after_.outcome) && !is_fault(before_.outcome))) {
      add(ChangeKind::newly_failing, true, "", now);
    }
  }

  // No regression, and yet no GO may hide it.
  void judge_lasting_fault() {
    if (!shows_fault(after_) || pair_.failure_expected) return;
    if (std::ranges::any_of(changes_,
                            [](const Change& change) { return change.kind <= ChangeKind::newly_wrong; }))
      return;
    add(ChangeKind::still_failing, false, algorithm_at_fault(after_).value_or(""),
        failure_words(after_.outcome, after_.failure));
  }

  void judge_availability(const AttemptResult& before) {
    const std::string& name = before.algorithm.name;
    const AttemptResult* after = attempt_named(after_.attempts, name);
    if (after != nullptr && same_names_ && after->failure) judge_workspace(before, *after);
    if (after_.outcome != Outcome::pass) return;
    const bool tried_all = asks_for_every_algorithm(after_.op);
    if (after == nullptr ? !(tried_all && same_names_) : after->outcome() != Outcome::declined) return;
    const std::string how =
        after == nullptr ? "no longer offered" : failure_words(after->outcome(), after->failure);
    if (same_names_) {
      add(ChangeKind::algorithm_gone, true, name,
          name == before_.chosen ? "was the default; now " + how : how);
    } else if (!tried_all) {
      add(ChangeKind::algorithm_gone, false, name,
          "the job's own choice, by a number that releases change; now " + how);
    }
  }

  void judge_choice(const Counterparts& both) {
    const Algorithm& before = both.before->algorithm;
    const Algorithm& after = both.after->algorithm;
    const bool same_class = before.numerical_class == after.numerical_class;
    // Passing over an algorithm at fault is our doing, and no choice of the library's.
    if (before_.outcome != Outcome::pass || after_.outcome != Outcome::pass) return;
    if (same_class && (!same_names_ || before.name == after.name)) return;
    const auto words = [&](const Algorithm& algorithm) {
      return same_class ? algorithm.name
                        : fmt::format("{} ({})", algorithm.name, name_of(algorithm.numerical_class));
    };
    add(ChangeKind::default_changed, false, "", fmt::format("from {} to {}", words(before), words(after)));
  }

  void judge_precision(const Counterparts& both) {
    if (!both.before->precision || !both.after->precision) return;
    const std::string& name = both.after->algorithm.name;
    const bool moved = name != both.before->algorithm.name;
    // An autotuner's choice between two close algorithms is a toss-up, on either stack.
    const AttemptResult* earlier = attempt_named(before_.attempts, name);
    if (moved && same_names_ && after_.policy && earlier != nullptr && !earlier->failure) return;
    const std::string against = moved ? fmt::format(", against {} before", both.before->algorithm.name) : "";

    const double before = both.before->precision->relative_error;
    const double after = both.after->precision->relative_error;
    const double base = std::max(before, unit_roundoff(after_.op.dtype) / 4);
    if (after > thresholds_.error_factor * base) {
      add(ChangeKind::larger_error, true, name,
          fmt::format("relative error from {:.1e} to {:.1e}{}", before, after, against), after / base);
    }
    if (lost_determinism(both, pair_)) {
      add(ChangeKind::lost_determinism, true, name,
          "repeats of one call no longer give identical results" + against);
    }
  }

  void judge_workspace(const AttemptResult& earlier, const AttemptResult& later) {
    if (!earlier.algorithm.workspace_bytes || !later.algorithm.workspace_bytes) return;
    const int64_t before = *earlier.algorithm.workspace_bytes;
    const int64_t after = *later.algorithm.workspace_bytes;
    const std::optional<int64_t> limit = workspace_cap(pair_.memory);
    const bool outgrown = limit && before <= *limit && after > *limit;
    const auto growth = static_cast<double>(after) - static_cast<double>(before);
    if (!outgrown &&
        (growth < least_growth_bytes || growth < (least_growth_factor - 1) * static_cast<double>(before)))
      return;
    std::string fit = "; no limit is set";
    if (limit) {
      fit = fmt::format("; it {} the limit of {}", after > *limit ? "no longer fits" : "still fits",
                        format_bytes(*limit));
    }
    add(ChangeKind::workspace_grown, outgrown, later.algorithm.name,
        fmt::format("from {} to {}{}", format_bytes(before), format_bytes(after), fit), growth);
  }

  // An autotuner would have taken it.
  bool was_fastest(const AttemptResult& attempt) const {
    return std::ranges::none_of(before_.attempts, [&](const AttemptResult& other) {
      return !other.failure && other.timing && other.timing->median_us < attempt.timing->median_us;
    });
  }

  void judge_speed(const Counterparts& both) {
    const auto time = timing_of(both, pair_, thresholds_);
    if (!time || (time->speed != Speed::slower && (time->speed != Speed::faster || !both.chosen))) return;
    const bool slower = time->speed == Speed::slower;
    const int64_t count = after_.op.count;
    std::string summary = describe(*time);
    if (count > 1) summary += fmt::format(", called {} times", with_commas(count));
    if (time->measurements > 1) summary += fmt::format(", measured {} times", time->measurements);
    const bool matters = both.chosen || was_fastest(*both.before);
    if (!both.chosen) summary += matters ? "; it was the fastest" : "; neither the default nor the fastest";
    add(slower ? ChangeKind::slower : ChangeKind::faster, slower && matters, both.after->algorithm.name,
        summary, static_cast<double>(count) * std::abs(time->after_us - time->before_us));
  }

  const OpPair& pair_;
  const OpResult& before_;
  const OpResult& after_;
  const PairedRuns& runs_;
  const Thresholds& thresholds_;
  bool same_names_;
  std::vector<Change> changes_;
};

}  // namespace

bool names_carry_over(const Op& op, const PairedRuns& runs) {
  const auto library = op.library() == CalledLibrary::cublas ? &Environment::cublas : &Environment::cudnn;
  const auto& before = runs.before.environment.*library;
  const auto& after = runs.after.environment.*library;
  return has_stable_algorithm_names(op) || (before && after && before->version == after->version);
}

std::vector<Counterparts> counterparts(const OpPair& pair, const PairedRuns& runs) {
  std::vector<Counterparts> all;
  const auto add = [&](const AttemptResult* before, const AttemptResult* after, bool chosen) {
    if (before == nullptr || after == nullptr || before->failure || after->failure) return;
    if (all.empty() || all.front().before != before || all.front().after != after)
      all.push_back({before, after, chosen});
  };
  const OpResult& before = *pair.before;
  const OpResult& after = *pair.after;
  // Next to a fault, `chosen` may be only the first algorithm that is sound.
  const bool faultless = !is_fault(before.outcome) && !is_fault(after.outcome);
  if (before.chosen && after.chosen && (faultless || before.chosen == after.chosen)) {
    add(attempt_named(before.attempts, *before.chosen), attempt_named(after.attempts, *after.chosen), true);
  }
  if (names_carry_over(after.op, runs)) {
    for (const AttemptResult& attempt : before.attempts)
      add(&attempt, attempt_named(after.attempts, attempt.algorithm.name), false);
  }
  return all;
}

std::optional<TimingChange> timing_of(const Counterparts& both, const OpPair& pair,
                                      const Thresholds& thresholds) {
  std::vector<TimingChange> measurements;
  const auto add = [&](const AttemptResult& before, const AttemptResult& after) {
    if (!before.timing || !after.timing) return;
    const auto change = judge_timing(*before.timing, *after.timing, {thresholds.time, thresholds.least_us});
    if (change) measurements.push_back(*change);
  };
  add(*both.before, *both.after);
  for (const Repeat& repeat : pair.repeats) {
    if (is_repeat_of(repeat, both)) add(repeat.before, repeat.after);
  }
  if (measurements.empty()) return std::nullopt;
  return settle_timing(std::move(measurements));
}

bool lost_determinism(const Counterparts& both, const OpPair& pair) {
  const auto varies = [](const AttemptResult& attempt) {
    return attempt.precision && !attempt.precision->deterministic;
  };
  if (!both.before->precision || varies(*both.before) || !varies(*both.after)) return false;
  return !is_nondeterministic(pair.before->op, both.before->algorithm) &&
         std::ranges::none_of(pair.repeats, [&](const Repeat& repeat) {
           return is_repeat_of(repeat, both) && varies(repeat.before);
         });
}

std::vector<Change> changes_in(const OpPair& pair, const PairedRuns& runs, const Thresholds& thresholds) {
  return OpJudge(pair, runs, thresholds).changes();
}

std::string command_for(const std::string& command, std::string_view algorithm, const ComparedSide& side) {
  if (command.empty()) return command;
  return placed(algorithm.empty() ? command : with_flag(command, "--algorithm", algorithm),
                placement_of(side.environment, side.seed));
}

std::string title_of(const Op& op) { return op.name.empty() ? describe(op) : op.name + ": " + describe(op); }

}  // namespace gpurepro::inline diagnosis
