#include "experiments/stress/ledger.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "experiments/stress/retrial.h"
#include "scenario/description.h"

namespace gpurepro::inline experiments {
namespace {

constexpr size_t most_recent_calls = 8;
constexpr size_t most_fault_groups = 48;
constexpr size_t most_named_algorithms = 48;
constexpr size_t most_notes = 48;
constexpr int64_t most_faults_in_a_row = 10;

// Libraries turn down what they do not support under these names too, and a random problem may be such.
bool is_refusal_of_random(const Failure& failure) {
  const auto says = [&](std::string_view word) { return contains(failure.status, word); };
  return failure.outcome == Outcome::call_failed && failure.stage <= Stage::launch &&
         !failure.call.starts_with("cuLaunch") &&
         (says("BAD_PARAM") || says("ARCH_MISMATCH") || says("_STATUS_INVALID_VALUE"));
}

bool counts_as_fault(const StressJob& job, const Turn& turn, const TurnReport& report) {
  const Failure& failure = *report.failure;
  const bool worked_before = report.verified > 0 || job.verified.contains(turn.algorithm);
  if (report.starved) return false;
  if (failure.outcome == Outcome::declined || failure.outcome == Outcome::out_of_memory) return worked_before;
  return is_fault(failure.outcome) && (worked_before || !job.random || !is_refusal_of_random(failure));
}

LaneOrder only_turn(LaneOrder lane, const Turn& turn) {
  lane.turns = {turn};
  return lane;
}

}  // namespace

void Ledger::note(const std::string& text) {
  std::vector<std::string>& notes = result_.notes;
  if (notes.size() < most_notes && std::ranges::count(notes, text) == 0) notes.push_back(text);
}

StressCounts& Ledger::counts_of(const StressJob& job, const std::string& verified_algorithm) {
  const auto [row, is_new] = work_rows_.try_emplace(job.name, result_.work.size());
  if (is_new) result_.work.push_back({.name = job.name, .required = !job.random});
  StressWork& work = result_.work[row->second];
  if (!verified_algorithm.empty() && work.algorithms.size() < most_named_algorithms &&
      std::ranges::count(work.algorithms, verified_algorithm) == 0) {
    work.algorithms.push_back(verified_algorithm);
  }
  return work.counts;
}

void Ledger::remember_call(const LaneOrder& lane, size_t stream, const Turn& turn, int64_t launches) {
  if (launches == 0) return;
  recent_.push_back(
      {describe(lane.op), turn.algorithm, static_cast<int64_t>(stream), result_.iterations + 1, launches});
  if (recent_.size() > most_recent_calls) recent_.pop_front();
  result_.iterations += launches;
}

void Ledger::enter(const PlannedBatch& planned, const BatchReport& report) {
  for (size_t stream = 0; stream < report.lanes.size(); ++stream) {
    for (size_t index = 0; index < report.lanes[stream].size(); ++index) {
      enter_turn(planned, stream, planned.batch.lanes[stream].turns[index], report.lanes[stream][index]);
    }
  }
  if (report.failure && is_fault(report.failure->outcome)) enter_lost_batch(planned, report);
  file_occurrences();
}

void Ledger::enter_turn(const PlannedBatch& planned, size_t stream, const Turn& turn,
                        const TurnReport& report) {
  StressJob& job = *planned.jobs[stream];
  const LaneOrder& lane = planned.batch.lanes[stream];
  job.has_had_reals = job.has_had_reals || lane.reals;
  const bool faulty = report.failure && counts_as_fault(job, turn, report);
  remember_call(lane, stream, turn, report.verified + (faulty ? 1 + report.uncertain : 0));
  if (report.verified > 0) {
    job.verified.insert(turn.algorithm);
    job.faults_in_a_row.erase(turn.algorithm);
    if (report.unverified) {
      counts_of(job).unverified += report.verified;
      note(fmt::format("{} ran, not verified: {}", job.name, *report.unverified));
    } else {
      counts_of(job, turn.algorithm) +=
          {.launches = report.verified, .replayed = report.replayed, .runs = report.began ? 1 : 0};
    }
  }
  if (report.timed > 0 && report.seconds > 0 && !job.random) {
    StressWork& work = result_.work[work_rows_.at(job.name)];
    const double done = (work.tflops.value_or(0) * work.timed_seconds) +
                        (job.op.problem->flops() * static_cast<double>(report.timed) / 1e12);
    work.timed_seconds += report.seconds;
    if (done > 0) work.tflops = done / work.timed_seconds;
  }
  if (faulty) {
    occurrences_.push_back({job.name + turn.algorithm,
                            {.failure = *report.failure,
                             .iteration = result_.iterations - report.uncertain,
                             .latest_iteration = result_.iterations,
                             .free_bytes = planned.batch.free_bytes,
                             .calls_before = {recent_.begin(), recent_.end()},
                             .reals = lane.reals},
                            {only_turn(lane, turn)}});
    count_fault(job, turn.algorithm);
  } else if (report.failure) {
    enter_excused(job, turn, report, planned.batch.free_bytes.has_value());
  }
}

void Ledger::enter_excused(StressJob& job, const Turn& turn, const TurnReport& report, bool squeezed) {
  const Failure& failure = *report.failure;
  StressCounts& counts = counts_of(job);
  if (report.starved || failure.outcome == Outcome::out_of_memory) {
    ++counts.starved;
  } else if (failure.outcome == Outcome::inconclusive) {
    ++counts.inconclusive;
    note(fmt::format("{} with algorithm {} is neither right nor plainly wrong: {}", describe(job.op),
                     turn.algorithm, failure.detail));
  } else if (failure.outcome != Outcome::skipped) {
    ++counts.declined;
  }
  const bool may_pass_later = report.starved && (squeezed || job.verified.contains(turn.algorithm));
  if (may_pass_later || std::erase(job.algorithms, turn.algorithm) == 0 || !job.algorithms.empty()) return;
  if (job.random || failure.outcome == Outcome::inconclusive) return;
  const bool all_declined = !report.starved && job.verified.empty() && counts.faults + counts.starved == 0;
  enter_refusal(job,
                all_declined ? failure : Failure{.outcome = Outcome::skipped, .detail = describe(failure)},
                {turn});
}

void Ledger::enter_refusal(StressJob& job, const Failure& failure, const std::vector<Turn>& last_tried) {
  const bool all_decline = failure.outcome == Outcome::declined && !job.op.named_algorithm();
  const bool faulty = job.random ? is_fault(failure.outcome) && !is_refusal_of_random(failure)
                                 : is_fault(failure.outcome) || all_decline;
  if (faulty && job.expected != failure.outcome) {
    ++counts_of(job).faults;
    occurrences_.push_back({job.name,
                            {.failure = failure,
                             .iteration = result_.iterations + 1,
                             .latest_iteration = result_.iterations + 1,
                             .calls_before = {recent_.begin(), recent_.end()}},
                            {{job.op, options_.seed, job.workspace_limit, last_tried}}});
  } else if (job.random) {
    ++counts_of(job).declined;
  } else {
    counts_of(job);
    result_.work[work_rows_.at(job.name)].required = job.expected != failure.outcome;
    note(fmt::format("{} is left out{}: {}", job.name,
                     faulty ? ", since it fails as its scenario expects" : "", describe(failure)));
  }
  if (last_tried.empty()) file_occurrences();
}

// After a crash, a missed deadline or a sticky error, every turn that had not finished is a suspect.
void Ledger::enter_lost_batch(const PlannedBatch& planned, const BatchReport& report) {
  Occurrence occurrence{.fault = {.failure = *report.failure,
                                  .iteration = result_.iterations + 1,
                                  .free_bytes = planned.batch.free_bytes}};
  std::vector<StressJob*> jobs;
  for (size_t stream = 0; stream < planned.batch.lanes.size(); ++stream) {
    const LaneOrder& lane = planned.batch.lanes[stream];
    for (size_t index = 0; index < lane.turns.size(); ++index) {
      const Turn& turn = lane.turns[index];
      const TurnReport done =
          index < report.lanes[stream].size() ? report.lanes[stream][index] : TurnReport{};
      if (done.failure || done.verified == turn.launches) continue;
      remember_call(lane, stream, turn, turn.launches - done.verified);
      occurrence.suspects.push_back(only_turn(lane, turn));
      jobs.push_back(planned.jobs[stream]);
    }
  }
  if (jobs.empty()) {
    occurrence.suspects.push_back(
        only_turn(planned.batch.lanes.front(), planned.batch.lanes.front().turns.front()));
    jobs.push_back(planned.jobs.front());
  }
  occurrence.fault.latest_iteration = std::max(result_.iterations, occurrence.fault.iteration);
  occurrence.fault.calls_before = {recent_.begin(), recent_.end()};
  const std::string& algorithm = occurrence.suspects.front().turns.front().algorithm;
  if (jobs.size() == 1) occurrence.subject = jobs.front()->name + algorithm;
  count_fault(*jobs.front(), algorithm);
  occurrences_.push_back(std::move(occurrence));
}

// Every fault costs a new worker, so an algorithm that does nothing but fail would use up the run.
void Ledger::count_fault(StressJob& job, const std::string& algorithm) {
  ++counts_of(job).faults;
  if (++job.faults_in_a_row[algorithm] < most_faults_in_a_row) return;
  std::erase(job.algorithms, algorithm);
  note(fmt::format("{}: algorithm {} was set aside after {} faults in a row", job.name, algorithm,
                   most_faults_in_a_row));
}

void Ledger::file_occurrences() {
  result_.counts = {};
  for (const StressWork& work : result_.work) result_.counts += work.counts;
  for (Occurrence& occurrence : std::exchange(occurrences_, {})) {
    runner_.retire_worker();
    StressFault& fault = occurrence.fault;
    const std::string key = fmt::format("{}|{}|{}|{}", occurrence.subject, name_of(fault.failure.outcome),
                                        fault.failure.call, fault.failure.status);
    if (const auto group = groups_.find(key); group != groups_.end()) {
      ++result_.faults[group->second].count;
    } else if (groups_.size() == most_fault_groups) {
      note(fmt::format("only the first {} kinds of fault are listed; the count has them all",
                       most_fault_groups));
    } else {
      fault.seconds = result_.seconds;
      fault.seed = options_.seed;
      retry_fault(fault, std::move(occurrence.suspects), runner_);
      if (options_.on_new_fault) options_.on_new_fault(result_, fault);
      groups_[key] = result_.faults.size();
      result_.faults.push_back(std::move(fault));
    }
  }
}

}  // namespace gpurepro::inline experiments
