#include "capture/capture.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>

#include "attempt/gpu_share.h"
#include "capture/log_folder.h"
#include "capture/program.h"
#include "logs/redaction.h"
#include "scenario/scenario_file.h"
#include "text/bad_input.h"
#include "text/text_file.h"

namespace gpurepro::inline capture {
namespace {

using CaptureClock = std::chrono::steady_clock;

constexpr Seconds poll_interval{0.05};
constexpr Seconds save_interval{10};
constexpr size_t crash_calls_of_each_library = 4;

// A job may run for hours, so whatever would keep its scenarios from being saved is found first.
void prepare_folder(const std::filesystem::path& folder) {
  std::vector<std::string> own = api_log::workload_scenario_names();
  own.emplace_back("crash");
  for (std::string& name : own) name += ".toml";
  own.emplace_back("api-logs");
  for (const std::string& name : own) {
    std::error_code error;
    if (!std::filesystem::exists(folder / name, error)) continue;
    throw BadInput(
        folder.string(), 0,
        fmt::format("holds an earlier capture ({}); name another folder with --out, or remove it", name));
  }
  std::filesystem::create_directories(folder);
  if (access(folder.c_str(), W_OK | X_OK) != 0) {
    throw BadInput(folder.string(), 0, fmt::format("cannot write there: {}", std::strerror(errno)));
  }
}

CapturedFile save_scenario(Scenario scenario, CaptureResult& result) {
  scenario.origin.mps_percentage = mps_percentage_in(result.mps_variables);
  CapturedFile file{.path = std::filesystem::path(result.folder) / (scenario.name + ".toml"),
                    .operations = std::ssize(scenario.ops)};
  for (const Op& op : scenario.ops) file.calls += op.count;
  try {
    write_text_file(file.path, scenario_toml(scenario));
  } catch (const BadInput& error) {
    // A full disk must not cost the user the running job.
    result.write_error = error.what();
  }
  return file;
}

void save_workload(LogFolder& logs, bool finish, CaptureResult& result) {
  const api_log::ApiLog log = logs.merged(finish);
  result.write_error.reset();
  result.mps_variables = logs.setting().mps_variables;
  result.scenarios.clear();
  for (const Scenario& scenario : api_log::workload_scenarios(log))
    result.scenarios.push_back(save_scenario(scenario, result));
  result.processes = logs.processes();
  result.calls = log.calls;
  result.log_bytes = logs.bytes_read();
  result.lost_log_bytes = logs.bytes_lost();
  result.cudnn = log.cudnn;
  result.cublas = log.cublas;
  result.skipped = log.skipped;
  result.simplified = log.simplified;
}

void save_crash(LogFolder& logs, CaptureResult& result) {
  const api_log::ApiLog end = logs.last_moments(crash_calls_of_each_library);
  if (end.error)
    result.library_error = logs::redacted(fmt::format("{}: {}", end.error->function, end.error->text));
  if (!end.error) result.dropped_last = end.dropped_last;
  if (const auto scenario = api_log::crash_scenario(end)) result.crash = save_scenario(*scenario, result);
}

// Until the program ends or the duration is over.
std::optional<Ending> record_calls(Program& program, LogFolder& logs, const std::optional<Seconds>& duration,
                                   CaptureResult& result) {
  const auto start = CaptureClock::now();
  auto last_save = start;
  std::optional<Ending> ending;
  while (!ending && (!duration || CaptureClock::now() - start < *duration)) {
    ending = program.wait(logs.read() ? Seconds(0) : poll_interval);
    if (CaptureClock::now() - last_save < save_interval) continue;
    save_workload(logs, false, result);
    last_save = CaptureClock::now();
  }
  result.recorded_seconds = Seconds(CaptureClock::now() - start).count();
  logs.catch_up();
  save_workload(logs, ending.has_value(), result);
  return ending;
}

}  // namespace

CaptureResult capture_calls(const CaptureOptions& options,
                            const std::function<void(const CaptureResult&)>& recording_over) {
  prepare_folder(options.folder);
  LogFolder logs(options.keep_logs ? std::optional(options.folder / "api-logs") : std::nullopt);
  const JobGuard guard(logs.scratch());
  Launch launch{.command = options.command};
  for (LogSwitch& one : logs.switches()) launch.variables.merge(one.variables);
  if (options.output_to_error_stream) launch.descriptors[STDOUT_FILENO] = STDERR_FILENO;
  Program program(std::move(launch), guard);
  CaptureResult result{.program = logs::redacted_command(options.command), .folder = options.folder.string()};

  std::optional<Ending> ending = record_calls(program, logs, options.duration, result);
  const bool recorded_the_end = ending.has_value();
  if (!ending && options.stop) {
    ending = program.stop();
    result.stopped = true;
  }
  if (!ending) recording_over(result);
  // Logging cannot be switched off in a running process, so its logs are thrown away as they come.
  for (; !ending; logs.discard()) ending = program.wait(4 * poll_interval);

  result.exit_status = ending->exit_status;
  result.signal = ending->signal;
  result.died = ending->exit_status != 0 && !ending->requested;
  if (result.died && recorded_the_end) save_crash(logs, result);
  return result;
}

}  // namespace gpurepro::inline capture
