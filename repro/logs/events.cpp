#include "logs/events.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "logs/exceptions.h"
#include "logs/input/progress.h"
#include "text/words.h"

namespace gpurepro::logs {
namespace {

constexpr int several_steps = 5 * one_step;

Trouble trouble_of(const Occurrence& complaint) {
  if (complaint.sign == Sign::host_memory) return Trouble::host_memory;
  if (complaint.sign == Sign::cpu_build) return Trouble::start_up;
  if (complaint.sign == Sign::hardware_error) return Trouble::fault;
  switch (complaint.kind) {
    case FailureKind::library_load:
    case FailureKind::driver_init: return Trouble::start_up;
    case FailureKind::out_of_memory: return Trouble::memory;
    case FailureKind::device_fault: return Trouble::fault;
    case FailureKind::collective: return Trouble::collective;
    default: return Trouble::call;
  }
}

bool are_different_writers(const Citation& a, const Citation& b) {
  return !a.writer.empty() && !b.writer.empty() && a.writer != b.writer;
}

// Whether one writer's work between the lines reaches what `needed` asks of that writer.
template <class Needed>
bool has_work(const Facts& facts, int64_t after_line, int64_t before_line, Needed needed) {
  std::map<std::string_view, int> sums;
  for (auto work = std::ranges::upper_bound(facts.work, after_line, {}, &Work::line);
       work != facts.work.end() && work->line <= before_line; ++work) {
    // An error may be glued to hours of a progress bar, or to the report of the step that failed.
    if (work->line == before_line && work->weight < several_steps) continue;
    int& sum = sums[work->writer];
    sum += work->weight;
    if (sum >= needed(work->writer)) return true;
  }
  return false;
}

bool has_own_work(const Facts& facts, const Event& event, int64_t line) {
  return has_work(facts, event.where().line, line, [&](const std::string& writer) {
    return event.where().writer.empty() || writer == event.where().writer ? one_step : INT32_MAX;
  });
}

template <class Predicate>
bool any_on_line(const Facts& facts, int64_t line, Predicate fits) {
  return std::ranges::any_of(facts.occurrences, [&](const Occurrence& other) {
    return other.where.line == line && !other.where.file && fits(other);
  });
}

// Jobs of other frameworks import TensorFlow for TensorBoard, and it looks for a GPU and libraries of its
// own.
bool is_from_an_idle_tensorflow(const Facts& facts, const Occurrence& complaint) {
  const Framework framework = facts.framework();
  return framework != Framework::tensorflow && framework != Framework::jax &&
         framework != Framework::unknown && trouble_of(complaint) == Trouble::start_up &&
         any_on_line(facts, complaint.where.line,
                     [](const Occurrence& other) { return other.speaker == Framework::tensorflow; });
}

// A message may run on for many lines after the exception's own.
const Ending* exception_that_carries(const Facts& facts, const Occurrence& complaint) {
  const int64_t line = complaint.where.line;
  auto ending =
      std::ranges::upper_bound(facts.endings, line, {}, [](const Ending& one) { return one.where.line; });
  while (ending != facts.endings.begin() && are_different_writers(std::prev(ending)->where, complaint.where))
    --ending;
  if (ending == facts.endings.begin()) return nullptr;
  --ending;
  if (ending->kind != EndingKind::exception) return nullptr;
  if (ending->where.line == line) return &*ending;
  const auto is_of_loading = [](const Occurrence& one) { return one.kind == FailureKind::library_load; };
  // What could not be loaded has not run.
  const bool is_over = ending->caught_line > 0 ? line > ending->caught_line
                                               : trouble_of(complaint) != Trouble::start_up &&
                                                     complaint.kind != FailureKind::compile &&
                                                     any_on_line(facts, ending->where.line, is_of_loading);
  const bool is_apart = is_over || complaint.tone != Tone::plain || is_programs_own(*ending) ||
                        worked_after(facts, {.ending = &*ending}, line);
  return is_apart ? nullptr : &*ending;
}

Tone tone_in_course(const Facts& facts, const Occurrence& complaint, const Ending* exception) {
  if (exception != nullptr) {
    if (exception->caught_line > 0 && trouble_of(complaint) != Trouble::fault) return Tone::warning;
    // A logger prints the traceback of what it warns of.
    const bool is_logged = any_on_line(facts, exception->first_line - 1, [&](const Occurrence& other) {
      return other.sign == complaint.sign && (other.tone == Tone::warning || other.tone == Tone::handled);
    });
    return is_logged && exception->first_line < exception->where.line ? Tone::warning : Tone::plain;
  }
  // nvidia-smi and NVML are asked on the side, and about every GPU of the machine.
  const bool is_on_the_side =
      complaint.sign == Sign::cpu_build || is_from_an_idle_tensorflow(facts, complaint) || complaint.is_nvmls;
  return is_on_the_side && complaint.tone == Tone::plain ? Tone::warning : complaint.tone;
}

bool is_same_message(const Event& a, const Event& b) {
  return a.where().line == b.where().line ||
         (a.ending != nullptr && a.ending == b.ending && a.complaint != nullptr && b.complaint != nullptr);
}

// "During handling of the above exception", however many links long.
bool is_one_chain(const Facts& facts, const Event& earlier, const Event& later) {
  if (earlier.ending == nullptr || later.ending == nullptr || later.ending <= earlier.ending ||
      are_different_writers(earlier.where(), later.where()))
    return false;
  return std::ranges::all_of(facts.endings, [&](const Ending& link) {
    return &link <= earlier.ending || &link > later.ending || link.is_chained ||
           are_different_writers(link.where, later.where());
  });
}

// TensorRT and its like log an error and return None, which the program then tries to use.
bool is_result_missed(const Event& earlier, const Ending& exception) {
  return !earlier.is_raised() && earlier.is_strong() && earlier.tone == Tone::plain &&
         exception.where.text.find("NoneType") != std::string::npos &&
         exception.first_line - earlier.where().line <= 10;
}

// The words that show a failed load to be of a package beside the job's framework, or nothing.
std::string add_on_named_by(const Facts& facts, const Occurrence& complaint) {
  // What misses a symbol of PyTorch's is an extension.
  static const RE2 add_on("(onnxruntime|bitsandbytes|_ZNK?(?:3c10|2at|5torch))", RE2::Latin1);
  std::string words;
  any_on_line(facts, complaint.where.line,
              [&](const Occurrence& one) { return RE2::PartialMatch(one.where.text, add_on, &words); });
  const bool is_of_cuda = words.starts_with('_') && contains(complaint.where.text, "libcu");
  return complaint.kind == FailureKind::library_load && !is_of_cuda ? words : "";
}

// A process that lacks what it needs ends by itself, so one that had to be stopped had gone on without it.
bool outlasts(const Event& death, const Event& earlier) {
  return death.ending->kind == EndingKind::stopped && !earlier.is_raised();
}

bool start_up_leads_to(const Facts& facts, const Event& earlier, const Event& later) {
  const bool is_optional = earlier.tone != Tone::plain;
  const Occurrence& complaint = *earlier.complaint;
  switch (later.trouble) {
    case Trouble::start_up:
      return !is_optional || complaint.kind != FailureKind::library_load || later.tone != Tone::plain ||
             complaint.sign == Sign::cpu_build;
    case Trouble::call:
      return !is_optional && contains(lower_case(later.where().text), add_on_named_by(facts, complaint));
    // NCCL needs NVML to start, but a job that gets as far as a timeout has started.
    case Trouble::collective:
      return (earlier.is_raised() && !is_optional) ||
             (complaint.is_nvmls && later.where().text.find("NCCL error") != std::string::npos);
    case Trouble::exception:
      if (is_from_an_idle_tensorflow(facts, complaint)) return false;
      if (is_result_missed(earlier, *later.ending)) return true;
      if (may_be_the_gpus(*later.ending)) return !is_optional || complaint.kind != FailureKind::library_load;
      return earlier.is_raised() && !is_optional && !is_programs_own(*later.ending);
    case Trouble::death:
      if (!earlier.is_raised() && contains(later.where().text, "Segmentation fault"))
        return !is_optional && add_on_named_by(facts, complaint).empty();
      return !is_optional && !outlasts(later, earlier);
    case Trouble::finish: return earlier.is_raised() && !is_optional;
    default: return false;  // a GPU that fills up or faults has started
  }
}

// A process that raises anew has caught what came before, so only its words can tie the two.
bool may_end_in(const Event& earlier, const Ending& exception) {
  if (are_different_writers(earlier.where(), exception.where)) return true;
  // torch.compile quotes what its backend raised on the next line.
  if (earlier.where().text.ends_with("raised:") && exception.where.line == earlier.where().line + 1)
    return true;
  if (is_programs_own(exception))
    return is_result_missed(earlier, exception) || (!earlier.is_raised() && reports_a_failed_part(exception));
  return earlier.where().writer != exception.where.writer || exception.is_chained ||
         may_be_the_gpus(exception) || is_about_a_peer(exception) || reports_a_failed_part(exception);
}

bool is_fatal_in_form(const Occurrence& complaint) {
  static const RE2 words(R"((?i)check failed|fatal|abort|gpuassert|(?:training|job) failed)", RE2::Latin1);
  return RE2::PartialMatch(complaint.where.text, words);
}

bool shortage_leads_to(const Facts& facts, const Event& earlier, const Event& later) {
  const bool is_plain = earlier.tone == Tone::plain;
  const bool is_elsewhere = are_different_writers(earlier.where(), later.where());
  switch (later.trouble) {
    case Trouble::fault:
      // A kernel of TensorFlow's may run without the buffer that was refused, and a dead rank's peers fault.
      return later.complaint->sign == Sign::bad_access && is_plain &&
             (earlier.is_raised() ? is_elsewhere : earlier.complaint->speaker == Framework::tensorflow);
    case Trouble::call:
    case Trouble::collective: return true;
    case Trouble::exception: return is_plain && may_end_in(earlier, *later.ending);
    case Trouble::finish:
      return is_plain && (earlier.is_raised() || is_fatal_in_form(*earlier.complaint) ||
                          (is_a_formality(*later.ending) && !is_asked_again(facts, *earlier.complaint)));
    default: return is_plain;
  }
}

bool call_leads_to(const Event& earlier, const Event& later) {
  const bool is_plain = earlier.tone == Tone::plain;
  const bool is_only_noticed = earlier.complaint->kind == FailureKind::wrong_result;
  switch (later.trouble) {
    case Trouble::memory:
    case Trouble::host_memory:
    case Trouble::finish: return is_plain && !is_only_noticed;
    case Trouble::fault: return is_plain || earlier.complaint->sign == Sign::unsupported_card;
    case Trouble::exception:
      if (may_be_the_gpus(*later.ending)) return true;
      return is_plain && may_end_in(earlier, *later.ending);
    default: return true;
  }
}

// Programs often have a way round a kernel that does not build, and that kernel never runs.
bool failed_build_leads_to(const Event& earlier, const Event& later) {
  switch (later.trouble) {
    case Trouble::memory:
    case Trouble::fault: return false;
    case Trouble::call: {
      const std::string status = later.complaint->status.value_or("");
      return !status.starts_with("CUBLAS") && !status.starts_with("CUDNN");
    }
    case Trouble::collective: return earlier.is_raised();
    case Trouble::death: return !outlasts(later, earlier);
    default: return call_leads_to(earlier, later);
  }
}

// A rank that died of its own program leaves the others waiting.
bool exception_leads_to(const Event& earlier, const Event& later) {
  if (later.trouble == Trouble::death || later.trouble == Trouble::finish) return true;
  const bool is_echo = later.trouble == Trouble::collective ||
                       (later.trouble == Trouble::exception && is_about_a_peer(*later.ending));
  const bool is_same_writer =
      !earlier.where().writer.empty() && earlier.where().writer == later.where().writer;
  return is_echo && !is_same_writer && !is_about_a_peer(*earlier.ending);
}

bool has_worked_between(const Facts& facts, const Event& earlier, const Event& later) {
  const Ending* raised = earlier.ending;
  if (raised == nullptr || earlier.tone != Tone::plain)
    return worked_after(facts, earlier, later.first_line());
  // Python flushes its standard output after the traceback, and then exits with a status.
  if (later.trouble == Trouble::death && later.ending->kind == EndingKind::exit_status)
    return earlier.trouble == Trouble::start_up &&
           job_went_on(facts, earlier.where().line, later.first_line());
  const bool is_echo = later.trouble == Trouble::death || later.trouble == Trouble::collective;
  return raised->is_uncaught && is_echo ? has_own_work(facts, earlier, later.first_line())
                                        : worked_after(facts, earlier, later.first_line());
}

const Moment& moment_of(const Event& event) {
  return event.complaint != nullptr ? event.complaint->moment : event.ending->moment;
}

// Where the log shows no progress, its clock may. A collective or a scheduler waits long before it gives up.
bool is_long_before(const Event& earlier, const Event& later) {
  constexpr double half_an_hour = 1800;
  constexpr double clock_slack = 120;
  constexpr double a_day = 86'400;
  const bool has_waited = later.trouble == Trouble::collective || later.trouble == Trouble::death ||
                          (later.trouble == Trouble::exception && is_about_a_peer(*later.ending)) ||
                          (later.trouble == Trouble::finish && is_a_formality(*later.ending));
  const Moment& from = moment_of(earlier);
  const auto& to = moment_of(later).earliest;
  if (has_waited || !to) return false;
  // Runs that append to one file may print the time only as they start.
  if (earlier.ending != nullptr && later.ending != nullptr && from.earliest &&
      seconds_between(*from.earliest, *to) > a_day)
    return true;
  if (!from.latest) return false;
  const double gap = seconds_between(*from.latest, *to);
  // The libraries of one process may print the time in different zones.
  const bool may_be_a_zone = earlier.trouble != Trouble::memory && gap < a_day &&
                             std::abs(std::remainder(gap, half_an_hour)) <= clock_slack;
  return gap > half_an_hour && !may_be_a_zone;
}

}  // namespace

std::vector<Event> events_of(const Facts& facts) {
  std::vector<Event> events;
  std::vector<bool> is_explained(facts.endings.size());
  for (const Occurrence& occurrence : facts.occurrences) {
    if (!occurrence.is_complaint() || occurrence.is_machines()) continue;
    const Ending* exception = exception_that_carries(facts, occurrence);
    if (exception != nullptr) is_explained[static_cast<size_t>(exception - facts.endings.data())] = true;
    events.push_back(
        {trouble_of(occurrence), &occurrence, exception, tone_in_course(facts, occurrence, exception)});
  }
  for (size_t index = 0; index < facts.endings.size(); ++index) {
    const Ending& ending = facts.endings[index];
    if (is_explained[index]) continue;
    events.push_back({.trouble = ending.kind == EndingKind::exception  ? Trouble::exception
                                 : ending.kind == EndingKind::finished ? Trouble::finish
                                                                       : Trouble::death,
                      .ending = &ending});
  }
  std::ranges::stable_sort(events, {}, [](const Event& event) { return event.where().line; });
  return events;
}

bool worked_after(const Facts& facts, const Event& event, int64_t line) {
  const std::string& own = event.where().writer;
  return has_work(facts, event.where().line, line, [&](const std::string& writer) {
    // A rank's standard output often has no prefix, but neither has that of the others.
    const bool is_own = own.empty() || writer == own || (writer.empty() && event.ending == nullptr);
    return is_own ? one_step : several_steps;
  });
}

bool job_went_on(const Facts& facts, int64_t after_line, int64_t before_line) {
  return has_work(facts, after_line, before_line,
                  [](const std::string& /*writer*/) { return several_steps; });
}

bool can_lead_to(const Facts& facts, const Event& earlier, const Event& later) {
  const bool is_hardwares = later.complaint != nullptr && later.complaint->sign == Sign::hardware_error;
  if (earlier.trouble == Trouble::finish || (earlier.trouble == Trouble::memory && is_hardwares))
    return false;
  // A handler that tries again with less is in the chain too, and a refused allocation makes no kernel fault.
  const bool is_retry = earlier.trouble == Trouble::memory && later.trouble == Trouble::fault;
  if (earlier.complaint != nullptr &&
      (is_same_message(earlier, later) || (is_one_chain(facts, earlier, later) && !is_retry)))
    return true;
  if (is_long_before(earlier, later) || is_rumour_of_a_broken_gpu(earlier)) return false;
  const bool has_worked = has_worked_between(facts, earlier, later);
  if (earlier.tone == Tone::hearsay)
    return !has_worked && (later.trouble == Trouble::death || later.trouble == earlier.trouble);
  if (earlier.trouble == Trouble::fault && !earlier.complaint->is_nvmls) {
    const bool shows_a_sound_context =
        later.trouble == Trouble::memory || later.trouble == Trouble::start_up ||
        (later.trouble == Trouble::exception && is_programs_own(*later.ending));
    // No process works on after it has raised a sticky error, so the work is another run's.
    return !has_worked || (!shows_a_sound_context && !earlier.is_raised());
  }
  if (has_worked || earlier.tone == Tone::handled) return false;
  if (earlier.complaint != nullptr && !later.is_strong()) return true;
  switch (earlier.trouble) {
    case Trouble::start_up: return start_up_leads_to(facts, earlier, later);
    case Trouble::memory:
    case Trouble::host_memory: return shortage_leads_to(facts, earlier, later);
    case Trouble::exception: return exception_leads_to(earlier, later);
    case Trouble::death: return true;
    default:
      return earlier.complaint->kind == FailureKind::compile ? failed_build_leads_to(earlier, later)
                                                             : call_leads_to(earlier, later);
  }
}

bool is_asked_again(const Facts& facts, const Occurrence& refusal) {
  return std::ranges::any_of(facts.occurrences, [&](const Occurrence& other) {
    return other.sign == Sign::pool_shrunk && std::abs(other.where.line - refusal.where.line) <= 1;
  });
}

bool is_rumour_of_a_broken_gpu(const Event& event) {
  return event.tone == Tone::hearsay && event.complaint->sign == Sign::hardware_error;
}

bool loses_the_gpu(const Facts& facts, const Occurrence& complaint) {
  if (trouble_of(complaint) != Trouble::start_up || complaint.is_nvmls ||
      is_from_an_idle_tensorflow(facts, complaint))
    return false;
  const auto is_a_frameworks = [](const Occurrence& other) {
    return other.speaker != Framework::unknown || other.sign == Sign::gpu_busy ||
           other.sign == Sign::cpu_build;
  };
  return any_on_line(facts, complaint.where.line, is_a_frameworks);
}

}  // namespace gpurepro::logs
