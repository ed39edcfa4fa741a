// gpurepro triage: from a crash log, or from the job itself, to a verdict.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "capture/watched_job.h"
#include "cli/card_flag.h"
#include "cli/framework_flag.h"
#include "cli/log_arguments.h"
#include "cli/machine_flags.h"
#include "cli/messages.h"
#include "cli/output_files.h"
#include "cli/output_flags.h"
#include "experiments/triage_logs.h"
#include "logs/course.h"
#include "logs/redaction.h"
#include "process/child.h"
#include "report/triage/bug_report.h"
#include "text/bad_input.h"

namespace gpurepro::inline cli {
namespace {

constexpr const char* log_help =
    "A log, a folder of logs, or - for standard input; also nvidia-smi or dmesg output";

// "NAME", or else "NAME-2" and so on.
std::filesystem::path unused_path(const std::filesystem::path& wanted) {
  std::filesystem::path path = wanted;
  for (int number = 2; std::filesystem::exists(std::filesystem::symlink_status(path)); ++number)
    path.replace_filename(
        fmt::format("{}-{}{}", wanted.stem().string(), number, wanted.extension().string()));
  return path;
}

struct TriageCommand {
  std::vector<std::string> paths;
  std::vector<std::string> command;
  bool no_replay = false;
  TriageOptions options;
  ResultFlags outputs;
  MachineFlags machine;
  FrameworkFlag framework;

  void declare(Arguments& arguments) {
    arguments.list("LOG", "FILE", paths, log_help);
    // The words after -- never reach the parser, which allows only one list.
    arguments
        .list("COMMAND", "COMMAND", command,
              "In place of a log, the job itself, after --. With --json, its output goes to standard error")
        .repeats = false;
    arguments.flag("--no-replay", no_replay, "Only read the log; leave the GPU alone");
    declare_out_folder(arguments, options.folder,
                       "Keep the scenario, the report and standalone reproducers in this folder");
    outputs.declare(arguments);
    arguments.flag("--keep-names", options.keep_names,
                   "Keep the log's user names, paths and host names in the output");
    machine.declare(arguments);
    declare_card(arguments, options.card);
    framework.declare(arguments);
  }

  void keep(const Triage& triage) const {
    std::vector<FolderFile> files;
    for (BugReportFile& file : bug_report_files(triage, {options.keep_names}))
      files.push_back({std::move(file.name), std::move(file.text)});
    if (!write_outputs(options.folder, files)) return;
    if (triage.failure && triage.scenario.ops.empty())
      note(
          "there is no scenario.toml and no reproducer, since the log names no operation that can be "
          "replayed");
    const auto written =
        std::ranges::count_if(files, [](const FolderFile& file) { return !file.text.empty(); });
    note(fmt::format("wrote {} to {}; start with report.md", counted(written, "file"), options.folder));
  }

  void require_usable_arguments() const {
    if (no_replay && !framework.python.empty())
      throw BadInput("--framework-python is a rung of the replay; leave out --no-replay");
    if (!paths.empty() && !command.empty()) throw BadInput("give a log or a command, not both");
    if (paths.empty() && command.empty()) {
      throw BadInput(
          fmt::format("LOG is missing. {}. For example, `gpurepro triage job.log`, or to run the job, "
                      "`gpurepro triage -- python train.py`",
                      log_help));
    }
    if (paths.size() > 1 && !std::filesystem::exists(paths.front()) && find_program(paths.front()))
      throw BadInput(paths.front(), 0, "no such log; to run a job, put -- before it");
  }

  void begin() const {
    if (!options.folder.empty()) outputs.keep_clear_of(options.folder, bug_report_file_names);
    outputs.begin("triage");
  }

  // A job may run for hours, so what could be wrong with the other flags is found first.
  Exit run_job() {
    begin();
    if (machine.stack_is_given) find_stack(machine.stack);
    WatchedJob job = watch_job(command, outputs.prints_json(), note);
    if (job.python_environment && !machine.stack_is_given) {
      machine.stack = *job.python_environment;
      machine.stack_is_given = true;
    }
    // Nothing else holds the job's calls, and to see them again would take another crash.
    const bool has_failure = logs::trace_course(job.facts).failure.has_value();
    if (has_failure && options.folder.empty()) options.folder = unused_path("triage-report");
    std::string log = "the job's output";
    if (!options.folder.empty()) {
      log = unused_path(std::filesystem::path(options.folder) / "job.log");
      write_output(log, logs::redacted(std::move(job.output), options.keep_names));
    }
    no_replay = no_replay || job.run.interrupted;
    judge({{log, std::move(job.facts), job.run}}, false);
    return job.run.exit_status == 0 && has_failure ? Exit::fault : static_cast<Exit>(job.run.exit_status);
  }

  Exit run() {
    require_usable_arguments();
    if (!command.empty()) return run_job();
    const std::vector<NamedLog> named_logs = read_log_arguments(paths);
    begin();
    judge(named_logs, named_logs.size() > 1 || std::filesystem::is_directory(paths.front()));
    return Exit::ok;
  }

  void judge(const std::vector<NamedLog>& named_logs, bool many) {
    options.grouped = many;
    options.replays = !no_replay;
    options.seed = machine.seed;
    options.device_is_given = machine.device_is_given;
    if (machine.stack_is_given) options.stack = machine.stack;
    options.machine = std::bind_front(&MachineFlags::runner_options, &machine);
    options.climb_framework = std::bind_front(&FrameworkFlag::climb, &framework);
    const std::vector<Triage> triages = triage_logs(named_logs, options);
    outputs.emit(present(triages, many, options.keep_names));
    if (!options.folder.empty()) keep(triages[leading_triage(triages)]);
  }
};

const Registered<TriageCommand> triage_command({
    .name = "triage",
    .position = 1,
    .summary = "Read a crash log or run the job, replay its calls, and name the layer at fault",
    .examples = {"gpurepro triage job.log", "gpurepro triage -- python train.py",
                 "gpurepro triage job.log smi.txt xid.txt --no-replay",
                 "gpurepro triage job.log --stack .venv --out report", "gpurepro triage rank-logs/ --json"},
});

}  // namespace
}  // namespace gpurepro::inline cli
