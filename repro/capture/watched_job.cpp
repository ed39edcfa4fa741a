#include "capture/watched_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "capture/core_dumps.h"
#include "capture/log_folder.h"
#include "capture/output_relay.h"
#include "capture/program.h"
#include "logs/course.h"
#include "logs/read_log.h"
#include "logs/redaction.h"
#include "process/process_table.h"
#include "text/encoding.h"

namespace gpurepro::inline capture {
namespace {

using Tell = std::function<void(std::string_view)>;

constexpr Seconds watch_interval{0.05};
constexpr Seconds time_for_last_words{
    2};  // of the processes that a dead job leaves, which may be dumping core
constexpr size_t watched_calls_of_each_library = 8;

class JobWatch {
 public:
  JobWatch(bool output_to_error_stream, const Tell& tell) : relay_(output_to_error_stream), tell_(tell) {}

  WatchedJob run(const std::vector<std::string>& command) {
    const Ending ending = run_to_its_end(command);
    const OutputExcerpt& excerpt = relay_.finish();
    logs_.catch_up();
    dumps_.sweep();

    const JobSetting setting = logs_.setting();
    WatchedJob job{.run = {.program = logs::redacted_command(command),
                           .exit_status = ending.exit_status,
                           .signal = ending.signal,
                           .interrupted = ending.requested,
                           .processes = logs_.processes(),
                           .calls = logs_.merged(true).calls,
                           .output_lines_left_out = excerpt.lines_left_out(),
                           .mps_variables = setting.mps_variables},
                   .output = as_log_text(excerpt.text()) + closing_line(ending),
                   .python_environment = setting.python_environment};
    job.facts = logs::read_log_text(job.output);
    if (const auto share = mps_percentage_in(setting.mps_variables)) job.facts.setting.mps_percentage = share;
    add_calls(setting, job.facts);
    if (!ending.requested) (ending.exit_status == 0 ? excuse_complaints : add_unprinted_failure)(job.facts);
    return job;
  }

 private:
  Launch launch_of(const std::vector<std::string>& command) {
    Launch launch{.command = command, .descriptors = relay_.descriptors()};
    for (LogSwitch& one : logs_.switches()) {
      if (std::getenv(one.destination.c_str()) == nullptr) {
        launch.variables.merge(one.variables);
      } else {
        tell_(fmt::format("{} is set, so {} logs where that says; unset it for triage to see those calls",
                          one.destination, one.library));
      }
    }
    dumps_core_ = dumps_.switch_on(launch);
    if (!dumps_core_)
      tell_("your settings of the driver's core dump keep it from naming a kernel that faults");
    return launch;
  }

  std::optional<Ending> keep_up_with(Program& program) {
    dumps_.sweep();
    return program.wait(logs_.read() ? Seconds(0) : watch_interval);
  }

  Ending run_to_its_end(const std::vector<std::string>& command) {
    Program program(launch_of(command), guard_);
    relay_.start();
    std::optional<Ending> ending;
    while (!ending) ending = keep_up_with(program);
    see_off_the_rest(program, *ending);
    return *ending;
  }

  // A process that writes to us still does the job's work. Any other is a service that the job has started.
  void see_off_the_rest(Program& program, Ending& ending) {
    const std::string scratch = logs_.scratch();
    const Program::Choice works = [&](pid_t pid) {
      return std::ranges::any_of(open_files_of(pid), [&](const std::string& file) {
        return relay_.reads_from(file) || file.starts_with(scratch);
      });
    };
    const auto how_many = [&](const Program::Choice& chosen) {
      return counted(std::ssize(program.processes(chosen)), "process", "processes");
    };
    const auto deadline = std::chrono::steady_clock::now() + time_for_last_words;
    for (bool is_told = false; !program.processes(works).empty(); keep_up_with(program)) {
      if (std::chrono::steady_clock::now() < deadline) continue;
      if (ending.exit_status != 0 || program.is_asked_to_end()) {
        tell_(fmt::format("ending {} that the job left behind", how_many(works)));
        program.stop(works);
        break;
      }
      if (!std::exchange(is_told, true))
        tell_(fmt::format("waiting for {} that the job left at work; Ctrl-C ends the wait", how_many(works)));
    }
    if (ending.exit_status == 0 && program.is_asked_to_end()) ending.requested = true;
    if (!program.processes().empty()) tell_(fmt::format("the job leaves {} running", how_many({})));
  }

  static std::string as_log_text(std::string bytes) {
    std::erase(bytes, '\0');
    return decode_text(bytes);
  }

  // In words that the readers of endings know.
  static std::string closing_line(const Ending& ending) {
    if (ending.requested) return "gpurepro: the job was interrupted\n";
    if (!ending.signal) return fmt::format("gpurepro: the job exited with code {}\n", ending.exit_status);
    const int number = ending.exit_status - 128;
    return fmt::format("gpurepro: the job exited on signal {}, {}\n", number, strsignal(number));
  }

  void add_calls(const JobSetting& setting, logs::Facts& facts) {
    const std::vector<pid_t>& dumped = dumps_.processes();
    api_log::ApiLog end = logs_.last_moments(watched_calls_of_each_library,
                                             dumped.empty() ? std::nullopt : std::optional(dumped.front()));
    facts.watch = {
        .dumps_core = dumps_core_,
        .launches_block = setting.launches_block,
        .knows_process = dumped.size() == 1 || (dumped.empty() && (logs_.processes() <= 1 || end.error))};
    if (end.records == 0) return;
    // What the process loaded outweighs any version that the job printed.
    if (end.cudnn) facts.setting.cudnn = {*end.cudnn, {}};
    if (end.cublas && !facts.setting.cublas) facts.setting.cublas = {*end.cublas, {}};
    facts.api = std::move(end);
  }

  // A job that succeeds got over what it complained of, unless a process died and a script or a pipe hid
  // that. After a fault on the GPU its results cannot be trusted either way.
  static void excuse_complaints(logs::Facts& facts) {
    if (std::ranges::count(facts.endings, logs::EndingKind::finished, &logs::Ending::kind) <
        std::ssize(facts.endings))
      return;
    for (logs::Occurrence& complaint : facts.occurrences) {
      if (complaint.is_complaint() && complaint.kind != FailureKind::device_fault &&
          complaint.kind != FailureKind::wrong_result)
        complaint.tone = logs::Tone::handled;
    }
  }

  // A job may die without a word of the error that a library logged, or inside a library's call.
  static void add_unprinted_failure(logs::Facts& facts) {
    const logs::Course course = logs::trace_course(facts);
    if (course.failure || !facts.api || !course.ending || course.ending->kind == logs::EndingKind::exception)
      return;
    logs::Occurrence failure{.sign = logs::Sign::crashed,
                             .weight = logs::Weight::weak,
                             .kind = FailureKind::crash,
                             .where = course.ending->where};
    if (const auto& error = facts.api->error) {
      const bool at_start = contains(error->function, "Create");
      failure.sign = at_start ? logs::Sign::handle_failed : logs::Sign::call_failed;
      failure.kind = at_start ? FailureKind::handle : FailureKind::launch;
      failure.where.text = fmt::format("the library's own log says, of {}: {}", error->function, error->text);
      if (!error->status.empty()) failure.status = error->status;
      facts.named_calls.push_back({error->function, failure.where});
    } else if (course.ending->kind != logs::EndingKind::crash) {
      return;
    }
    facts.occurrences.push_back(std::move(failure));
    std::ranges::stable_sort(facts.occurrences, std::less{});
  }

  LogFolder logs_{std::nullopt};
  JobGuard guard_{logs_.scratch()};  // before the relay, whose pipes it must not inherit
  CoreDumps dumps_{logs_.scratch()};
  OutputRelay relay_;
  const Tell& tell_;
  bool dumps_core_ = false;
};

}  // namespace

WatchedJob watch_job(const std::vector<std::string>& command, bool output_to_error_stream, const Tell& tell) {
  return JobWatch(output_to_error_stream, tell).run(command);
}

}  // namespace gpurepro::inline capture
