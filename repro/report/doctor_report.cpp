#include "report/doctor_report.h"

#include <fmt/format.h>

#include "diagnosis/shortage.h"
#include "report/defect_report.h"
#include "text/quantities.h"

namespace gpurepro::inline report {
namespace {

Tone health_tone(HealthStatus status) {
  return std::array{Tone::warning, Tone::good, Tone::bad}.at(static_cast<size_t>(status));
}

Labelled problems_and_fixes(const HealthProblems& problems) {
  Labelled made;
  for (const HealthProblem& problem : problems) {
    std::string where = problem.device ? fmt::format("GPU {}", *problem.device) : "";
    if (problem.layer != Layer::unknown)
      where += fmt::format("{}{}", where.empty() ? "" : ", ", name_of(problem.layer));
    made.add(
        problem.severity == Severity::fault ? Phrase("fault", Tone::bad) : Phrase("warning", Tone::warning),
        (where.empty() ? "" : where + ": ") + problem.summary);
    made.add("fix", problem.fix);
  }
  return made;
}

std::string driver_line(const Health& health) {
  if (!health.driver) return "";
  return fmt::format("{}, for CUDA up to {}: {}", health.driver->version.value_or("unknown release"),
                     health.driver->cuda_version.value_or("?"), health.driver->path);
}

std::string memory_holders(const Gpu& gpu) {
  std::vector<std::string> holders;
  holders.reserve(gpu.processes.size());
  for (const GpuProcess& process : gpu.processes) {
    holders.push_back(fmt::format("process {}{}{}", process.pid,
                                  process.name.empty() ? "" : " (" + process.name + ")",
                                  process.used_bytes ? " holds " + format_bytes(*process.used_bytes) : ""));
  }
  if (const auto hidden = holders.empty() ? visible_job(gpu) : std::nullopt) holders.push_back(*hidden);
  if (gpu.display_bytes.value_or(0) > 0)
    holders.push_back("the desktop holds " + format_bytes(*gpu.display_bytes));
  return fmt::format("{}", fmt::join(holders, "; "));
}

std::string ecc_state(const Sensors& sensors) {
  if (!sensors.ecc_enabled.value_or(false)) return sensors.ecc_enabled ? "ECC off" : "no ECC reported";
  return fmt::format("ECC errors: {} corrected, {} uncorrected", sensors.ecc_corrected.value_or(0),
                     sensors.ecc_uncorrected.value_or(0));
}

std::string gpu_state(const Gpu& gpu) {
  if (!gpu.free_bytes)
    return format_bytes(gpu.total_bytes) + "; free memory and ECC state are unknown without NVML";
  const auto celsius = gpu.sensors.temperature_celsius;
  return fmt::format("{} free of {}; {}{}", format_bytes(*gpu.free_bytes), format_bytes(gpu.total_bytes),
                     ecc_state(gpu.sensors), celsius ? fmt::format("; {} °C", *celsius) : "");
}

Labelled::Entry gpu_health_entry(const GpuHealth& gpu) {
  constexpr std::array marks = {"not tested", "ok", "fault"};
  return {{marks.at(static_cast<size_t>(gpu.status)), health_tone(gpu.status)},
          {fmt::format("GPU {}: {}, compute capability {}", gpu.index, gpu.name, gpu.compute_capability),
           gpu_state(gpu), memory_holders(gpu)}};
}

Table::Row library_row(const char* name, const std::optional<ProbedLibrary>& library) {
  if (!library) return {name, "none", "", ""};
  return {name, library->version.value_or(library->error ? "does not load" : "?"),
          library->cuda_version ? "CUDA " + *library->cuda_version : "",
          library->path + (library->borrowed ? " (from the loader path)" : "")};
}

std::string stack_title(const StackHealth& stack) {
  std::string flag = "--stack " + shell_quoted(stack.stack);
  switch (stack.source) {
    case StackSource::loader: return "the loader's choice, used without --stack";
    case StackSource::loader_path:
      return flag + (stack.shadowed_by ? " (shadowed)" : " (on the loader path)");
    case StackSource::toolkit: return flag + " (not on the loader path)";
    default: return flag;
  }
}

Table code_table(const std::vector<GpuCode>& code) {
  Table table{.headings = {"library", "has code for"}, .alignment = "ll", .most_shown = 20};
  for (const GpuCode& file : code)
    table.rows.push_back({std::filesystem::path(file.path).filename().string(), file.architectures()});
  return table;
}

Section stack_section(const StackHealth& stack) {
  const Table libraries{.alignment = "llll",
                        .rows = {library_row("cuDNN", stack.cudnn), library_row("cuBLAS", stack.cublas)}};
  return {stack_title(stack),
          {libraries, code_table(stack.code),
           stack.is_chosen() ? Labelled() : problems_and_fixes(stack.problems)}};
}

// Each problem comes with its fix, but the lack of a GPU is none.
std::vector<std::string> doctor_next_steps(const Health& health) {
  if (health.status != HealthStatus::not_tested || !health.gpus.empty()) return {};
  return {fmt::format(
      "Run this on the GPU machine.{}",
      health.card ? ""
                  : " Without one, `--card NAME` checks the libraries for a card of `gpurepro list cards`.")};
}

}  // namespace

Report doctor_report(const Health& health) {
  constexpr std::array answers = {"Not tested: ", "Sound: ", "Fault: "};
  Labelled gpus;
  for (const GpuHealth& gpu : health.gpus) gpus.entries.push_back(gpu_health_entry(gpu));
  Blocks stacks = {Paragraph{health.stacks.empty() ? "none found" : ""}};
  for (const StackHealth& stack : health.stacks) stacks.emplace_back(stack_section(stack));
  return {
      "doctor: " + health.host,
      {Headline{health_tone(health.status), answers.at(static_cast<size_t>(health.status)) + health.summary},
       next_section(doctor_next_steps(health)), Section{"Problems", {problems_and_fixes(health.problems)}},
       Section{"Driver", {Paragraph{driver_line(health)}}}, Section{"GPUs", {gpus}},
       Section{"Stacks", stacks}, exposure_section(health.defects, health.card ? health.card->name : "")}};
}

}  // namespace gpurepro::inline report
