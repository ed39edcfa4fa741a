#include "report/stress/stress_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "report/machine_report.h"
#include "report/stress/course_plots.h"
#include "results/memory_fault.h"
#include "results/standing.h"
#include "scenario/description.h"
#include "scenario/scenario_file.h"
#include "text/quantities.h"
#include "text/words.h"

namespace gpurepro::inline report {
namespace {

std::string launch_count(int64_t count) { return counted(count, "launch", "launches"); }

std::string rate_of(int64_t count, double seconds) {
  return seconds > 0
             ? fmt::format(" ({} a second)", with_commas(std::llround(static_cast<double>(count) / seconds)))
             : "";
}

std::string iterations_text(int64_t first, int64_t last) {
  return first == last ? with_commas(first) : fmt::format("{} to {}", with_commas(first), with_commas(last));
}

template <class Value>
void add_range(std::vector<std::string>& parts, const GpuStress& gpu, std::optional<Value> Sensors::* reading,
               std::string_view unit) {
  std::vector<double> values;
  for (const StressSample& sample : gpu.timeline) {
    if (const auto& value = sample.sensors.*reading) values.push_back(static_cast<double>(*value));
  }
  if (values.empty()) return;
  const auto [least, most] = std::ranges::minmax(values);
  parts.push_back(fmt::format("{} {}", iterations_text(std::llround(least), std::llround(most)), unit));
}

std::string sensors_text(const GpuStress& gpu) {
  std::vector<std::string> parts;
  add_range(parts, gpu, &Sensors::temperature_celsius, "°C");
  add_range(parts, gpu, &Sensors::power_watts, "W");
  add_range(parts, gpu, &Sensors::sm_clock_mhz, "MHz");
  if (parts.empty()) return "NVML gave no readings";
  std::set<std::string> reasons;
  for (const StressSample& sample : gpu.timeline) {
    reasons.insert(sample.sensors.throttling.begin(), sample.sensors.throttling.end());
  }
  parts.push_back(reasons.empty() ? "no throttling"
                                  : fmt::format("throttled by {}", fmt::join(reasons, " and ")));
  if (gpu.timeline.front().sensors.ecc_corrected) {
    parts.push_back(fmt::format("{} corrected and {} uncorrected ECC errors during the run",
                                with_commas(gpu.new_ecc_corrected), with_commas(gpu.new_ecc_uncorrected)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string recurrence_text(const StressFault& fault) {
  if (fault.recurrence == Recurrence::untested) return "not tried again";
  const std::string count =
      fmt::format("failed in {} of {}", fault.reproduced, counted(fault.retrials, "fresh worker"));
  if (fault.failing_launch)
    return fmt::format("{}, always at launch {}", count, with_commas(*fault.failing_launch));
  return fault.reproduced > 0 ? count + ", at no fixed launch"
                              : count + ": it is rare, or needs the calls before it or the run's pressures";
}

std::string elsewhere_text(const StressFault& fault, const OtherCardTrial& trial) {
  if (trial.failed)
    return fmt::format("GPU {} fails alike, which points to the library or the driver", trial.device);
  return fmt::format("GPU {} was right in {}{}", trial.device, launch_count(trial.verified),
                     fault.recurrence == Recurrence::repeatable
                         ? ""
                         : ", which may be too few for a fault that comes and goes");
}

bool misses_work(const StressResult& result) {
  return std::ranges::any_of(result.gpus, [](const GpuStress& gpu) { return !unverified_work(gpu).empty(); });
}

// The rule of three: with no event in n trials, a rate above 3/n is ruled out at 95%.
// One GPU may be the only bad one, so the others' launches do not count for it.
std::optional<std::string> bound_text(const StressResult& result) {
  int64_t least = result.gpus.empty() ? 0 : INT64_MAX;
  for (const GpuStress& gpu : result.gpus) least = std::min(least, gpu.counts.launches);
  if (std::ranges::any_of(result.gpus, shows_fault) || least < 30) return std::nullopt;
  return fmt::format(
      "With 95% confidence, a fault that strikes this work at random is rarer than 1 in {}{}. One that needs "
      "other shapes, data or pressures is not ruled out.",
      launch_count(least / 3), result.gpus.size() > 1 ? " on each GPU" : "");
}

void add_gpu_conclusions(std::vector<std::string>& sentences, const GpuStress& gpu) {
  const auto say = [&](const std::string& text) {
    sentences.push_back(fmt::format("GPU {} {}.", gpu.device, text));
  };
  if (gpu.not_run) say("was not tested: " + *gpu.not_run);
  if (gpu.ended_early) say("ended early: " + *gpu.ended_early);
  if (const auto idle = unverified_work(gpu); !idle.empty() && gpu.counts.launches > 0) {
    say(fmt::format("never verified {}{}", idle.front(),
                    idle.size() > 1 ? ", nor " + counted(std::ssize(idle) - 1, "other operation") : ""));
  }
  for (const std::string& gap : gpu.untested) say("was not fully tested: " + gap);
  if (const auto fault = memory_fault(gpu.environment)) say("was at fault before the run: " + *fault);
  if (gpu.memory && gpu.memory->failure) {
    const Failure& failure = *gpu.memory->failure;
    say(failure.outcome == Outcome::wrong_result
            ? "has bad memory, which is a fault of its hardware: " + failure.detail
            : "failed while its memory was tested: " + describe(failure));
  }
  for (const auto& [summary, fix] : speed_warnings(gpu))
    sentences.push_back(fmt::format("GPU {} {}. {}", gpu.device, summary, fix));
  if (gpu.leak) {
    say(fmt::format("leaks {} each time that handles are created, used and destroyed ({} in a row, with {})",
                    format_bytes(gpu.leak->bytes_per_cycle), counted(gpu.leak->cycles, "cycle"),
                    gpu.leak->op));
  }
  if (gpu.new_ecc_uncorrected > 0) {
    say(fmt::format("had {} during the run, which points at its hardware",
                    counted(gpu.new_ecc_uncorrected, "uncorrected ECC error")));
  }
}

Tone stress_tone(const StressResult& result) {
  return std::array{Tone::good, Tone::warning, Tone::bad}.at(static_cast<size_t>(standing_of(result)));
}

std::string stress_headline(const StressResult& result) {
  const bool fault = standing_of(result) == Standing::fault;
  if (result.not_run) return (fault ? "Fault: " : "Not tested: ") + *result.not_run;
  const StressCounts counts = total_counts(result);
  if (counts.launches + counts.faults == 0 && !fault && counts.unverified > 0)
    return fmt::format("Ran, not verified: no fault showed in {}", launch_count(counts.unverified));
  if (counts.launches + counts.faults == 0 && !fault) return "Not tested: nothing was verified";
  std::vector<int64_t> faulty;
  for (const GpuStress& gpu : result.gpus) {
    if (shows_fault(gpu)) faulty.push_back(gpu.device);
  }
  std::string text = faulty.empty() ? ""
                                    : fmt::format("GPU{} {} failed: ", faulty.size() > 1 ? "s" : "",
                                                  fmt::join(faulty, ", "));
  text += fmt::format("{} in {}", counted(counts.faults, "fault"),
                      launch_count(counts.launches + counts.unverified + counts.faults));
  const auto left_alone =
      std::ranges::count_if(result.gpus, [](const GpuStress& gpu) { return gpu.not_run.has_value(); });
  if (result.gpus.size() > 1) text += " on " + counted(std::ssize(result.gpus) - left_alone, "GPU");
  if (result.gpus.size() == 1 && result.gpu_count > 1)
    text += fmt::format(" on GPU {}, one of {}", result.gpus[0].device, result.gpu_count);
  const auto any = [&](auto holds) { return std::ranges::any_of(result.gpus, holds); };
  if (any([](const GpuStress& gpu) { return gpu.leak.has_value(); })) text += "; GPU memory leaks";
  if (any([](const GpuStress& gpu) { return gpu.new_ecc_uncorrected > 0 || memory_fault(gpu.environment); }))
    text += "; uncorrected ECC errors";
  if (any([](const GpuStress& gpu) { return gpu.memory && gpu.memory->failure; }))
    text += "; the memory test failed";
  for (const GpuStress& gpu : result.gpus) {
    for (const SpeedWarning& warning : speed_warnings(gpu))
      text += fmt::format("; GPU {} {}", gpu.device, warning.summary);
  }
  if (result.gpu_count < result.expected_gpus.value_or(0)) text += "; a GPU is missing";
  if (left_alone > 0) text += fmt::format("; {} not tested", counted(left_alone, "GPU"));
  if (misses_work(result)) text += "; some work was never verified";
  if (counts.inconclusive > 0) text += fmt::format("; {} inconclusive", with_commas(counts.inconclusive));
  if (any([](const GpuStress& gpu) { return !gpu.untested.empty(); })) text += "; a test was left out";
  return result.complete ? text : text + " (interrupted)";
}

std::vector<std::string> stress_conclusions(const StressResult& result) {
  std::vector<std::string> sentences;
  if (result.gpu_count < result.expected_gpus.value_or(0)) {
    sentences.push_back(fmt::format("This machine shows {}, and should have {}.",
                                    counted(result.gpu_count, "GPU"), *result.expected_gpus));
  }
  for (const GpuStress& gpu : result.gpus) add_gpu_conclusions(sentences, gpu);
  if (const auto bound = bound_text(result)) sentences.push_back(*bound);
  return sentences;
}

std::string pressures_text(const StressResult& result) {
  const StressSettings& settings = result.settings;
  std::vector<std::string> parts = {counted(settings.streams, "stream")};
  if (settings.memory_pressure) parts.emplace_back("memory pressure");
  if (settings.churn_handles) parts.emplace_back("handles created and destroyed");
  if (settings.rotate_algorithms) parts.emplace_back("algorithms in rotation");
  if (settings.random) parts.emplace_back("random problems");
  return fmt::format("{}; seed {}", fmt::join(parts, ", "), result.seed);
}

Labelled gpu_facts(const GpuStress& gpu, const StressResult& result) {
  const StressCounts& counts = gpu.counts;
  std::string verified = fmt::format("{} in {:.1f} s{}", launch_count(counts.launches), gpu.seconds,
                                     rate_of(counts.launches, gpu.seconds));
  if (counts.replayed > 0)
    verified += fmt::format(", {} of them from a CUDA graph", with_commas(counts.replayed));
  Labelled facts;
  facts.add("machine", environment_text(gpu.environment))
      .add("pressure", pressures_text(result))
      .add("verified", verified);
  for (const MultiprocessorGrant& grant : gpu.environment.multiprocessor_limits)
    facts.add("under", describe(grant));
  if (const auto& memory = gpu.memory; memory && memory->sweeps > 0) {
    facts.add("memory", fmt::format("patterns over {} of the {} free, {}", format_bytes(memory->tested_bytes),
                                    format_bytes(memory->free_bytes), counted(memory->sweeps, "time")));
  }
  if (gpu.random_problems > 0) {
    facts.add("random", fmt::format("{}, {}{}", counted(gpu.random_problems, "problem"),
                                    counted(counts.runs, "run"), rate_of(counts.runs, gpu.seconds)));
  }
  if (counts.declined > 0) facts.add("declined", counted(counts.declined, "run") + ", which is no fault");
  if (counts.starved > 0)
    facts.add("no room", counted(counts.starved, "run") + " short of memory, which is no fault");
  if (gpu.handle_cycles > 0) {
    facts.add("handles", "created and destroyed " + counted(gpu.handle_cycles, "time"));
  }
  facts.add("sensors", sensors_text(gpu));
  facts.add_all("note", gpu.notes);
  return facts;
}

Labelled fault_facts(const StressFault& fault) {
  std::vector<std::string> calls;
  calls.reserve(fault.scenario.ops.size());
  for (const Op& op : fault.scenario.ops)
    calls.push_back(describe(op) + (op.call.algorithm ? ", algorithm " + *op.call.algorithm : ""));
  Labelled facts;
  facts.add("failure", describe(fault.failure)).add_all(calls.size() == 1 ? "call" : "suspects", calls, 4);
  facts.add("first",
            fmt::format("iteration {}, after {:.1f} s{}",
                        iterations_text(fault.iteration, fault.latest_iteration), fault.seconds,
                        fault.free_bytes ? ", with " + format_bytes(*fault.free_bytes) + " left free" : ""));
  facts.add("inputs", fault.failure.outcome != Outcome::wrong_result ? ""
                      : fault.reals                                  ? "real values"
                                                                     : "whole numbers");
  facts.add("retried", recurrence_text(fault));
  if (fault.elsewhere) facts.add("elsewhere", elsewhere_text(fault, *fault.elsewhere));
  facts.add("replay", code_phrase(fault.replay.value_or("")));
  return facts;
}

Section fault_section(const GpuStress& gpu, const StressFault& fault) {
  Table calls{
      .headings = {"iterations", "stream", "algorithm", "call"}, .alignment = "rrll", .most_shown = 4};
  for (const StressCall& call : fault.calls_before) {
    calls.rows.push_back({iterations_text(call.first_iteration, call.first_iteration + call.launches - 1),
                          std::to_string(call.stream), call.algorithm, call.op});
  }
  std::ranges::reverse(calls.rows);
  return {{fmt::format("GPU {}: {}, {}, {}", gpu.device, name_of(fault.failure.outcome),
                       counted(fault.count, "time"), name_of(fault.recurrence)),
           Tone::bad},
          {fault_facts(fault), Section{"The last calls, the latest first", {calls}},
           Folded{"Scenario", {Verbatim{scenario_toml(fault.scenario), "toml"}}}}};
}

Section gpu_section(const GpuStress& gpu, const StressResult& result) {
  Table work{.headings = {"verified", "faults", "algorithms", "TFLOP/s", "work"},
             .alignment = "rrrrl",
             .most_shown = 16};
  for (const StressWork& each : gpu.work) {
    work.rows.push_back({with_commas(each.counts.launches), with_commas(each.counts.faults),
                         std::to_string(each.algorithms.size()),
                         each.tflops ? fmt::format("{:.1f}", *each.tflops) : "", each.name});
  }
  return {fmt::format("GPU {}", gpu.device),
          {gpu_facts(gpu, result), result.gpus.size() == 1 ? Block(work) : Block(Folded{"The work", {work}}),
           machine_details(gpu.environment)}};
}

std::vector<std::string> stress_next_steps(const StressResult& result) {
  std::vector<std::string> steps;
  bool needs_doctor =
      total_counts(result).launches == 0 || result.gpu_count < result.expected_gpus.value_or(0);
  for (const GpuStress& gpu : result.gpus) {
    const MaybeFailure in_memory = gpu.memory ? gpu.memory->failure : std::nullopt;
    if (gpu.new_ecc_uncorrected > 0 || memory_fault(gpu.environment) ||
        (in_memory && in_memory->outcome == Outcome::wrong_result)) {
      steps.push_back(fmt::format(
          "Take GPU {} out of service, and look for Xid lines with `dmesg | grep -i xid`.", gpu.device));
    } else if (in_memory) {
      needs_doctor = true;
    }
    if (gpu.leak)
      steps.push_back(
          fmt::format("Run this again with another release of the libraries as `--stack`, to see whether GPU "
                      "{} still leaks.",
                      gpu.device));
    for (const StressFault& fault : gpu.faults) {
      if (!fault.shrink) continue;
      steps.push_back(fmt::format("Shrink the {} of GPU {}: `{}`", name_of(fault.failure.outcome), gpu.device,
                                  *fault.shrink));
    }
  }
  if (steps.empty() && !needs_doctor && misses_work(result))
    steps.emplace_back(
        "Give the same scenarios to `gpurepro run`, which says why an operation is not verified.");
  if (needs_doctor) steps.emplace_back("`gpurepro doctor` checks the driver, the GPU and the libraries.");
  return steps;
}

}  // namespace

Report stress_report(const StressResult& result) {
  Blocks blocks = {Headline{stress_tone(result), stress_headline(result), stress_conclusions(result)},
                   next_section(stress_next_steps(result))};
  for (const GpuStress& gpu : result.gpus) {
    for (const StressFault& fault : gpu.faults) blocks.emplace_back(fault_section(gpu, fault));
  }
  for (const GpuStress& gpu : result.gpus) {
    if (!gpu.not_run) blocks.emplace_back(gpu_section(gpu, result));
  }
  blocks.emplace_back(Section{"Over time", {Figure{course_plots(result)}}});
  return {"stress: " + result.host, std::move(blocks)};
}

}  // namespace gpurepro::inline report
