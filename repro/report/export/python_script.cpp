#include "report/export/python_script.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/export/render.h"
#include "report/export/source_lines.h"
#include "report/export/subject.h"
#include "text/bad_input.h"
#include "text/json.h"
#include "text/quantities.h"

namespace gpurepro::inline report {
namespace {

std::string python_literal(const Json& value) {
  if (value.is_boolean()) return value.get<bool>() ? "True" : "False";
  if (!value.is_array()) return value.dump();
  std::vector<std::string> items;
  for (const Json& item : value) items.push_back(python_literal(item));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string python_entry(const Json& op) {
  std::vector<std::string> keywords;
  for (const auto& [name, value] : op["keywords"].items())
    keywords.push_back(name + "=" + python_literal(value));
  const std::string remark = op["remark"];
  return (remark.empty() ? "" : comment_lines("        #", remark)) +
         wrapped_code(fmt::format("        ({},\n         lambda: {}({})),", op["description"].dump(),
                                  op["folder"].get<std::string>(), fmt::join(keywords, ", ")));
}

// What the scenario fixes and a framework decides for itself.
std::vector<std::string> python_notes(const Scenario& scenario, const Json& ops) {
  std::vector<std::string> notes;
  const auto note_if = [&](const char* note, const auto& holds) {
    if (std::ranges::any_of(ops, holds)) notes.emplace_back(note);
  };
  note_if("The framework chooses its own algorithm, not the scenario's.",
          [](const Json& op) { return op["op"].value("algorithm", "default") != default_algorithm; });
  note_if("The framework packs and aligns its own tensors, so the scenario's offsets are left out.",
          [](const Json& op) { return op["op"]["misalign"] != 0 || op.value("strided", false); });
  if (scenario.memory.any()) {
    notes.emplace_back("The framework has a pool of its own, so the memory limits are approximate.");
  }
  return notes;
}

}  // namespace

std::string python_script(const Scenario& scenario, Framework framework, std::string_view file_name) {
  Json program = program_data(scenario);
  std::string entries;
  std::string api;
  bool benchmark = false;
  for (const Json& op : program["ops"]) {
    if (op.contains("flaw")) {
      throw BadInput(
          scenario.name, 0,
          fmt::format("{}: {}. Such sizes have no result to check; `--to cpp` sends them as they are",
                      op["description"].get<std::string>(), op["flaw"].get<std::string>()));
    }
    if (const auto objection = op.find(fmt::format("{}_objection", name_of(framework)));
        objection != op.end()) {
      throw BadInput(scenario.name, 0,
                     fmt::format("{}: {}; use `--to cpp`", op["description"].get<std::string>(),
                                 objection->get<std::string>()));
    }
    entries += python_entry(op);
    if (api.empty()) api = op.value("given_api", "");
    benchmark |= op["op"]["policy"] == Json(Policy::pytorch_benchmark);
  }
  const MemoryLimits& memory = scenario.memory;
  const bool limits_pool = memory.scratch_available || !memory.holes.empty();
  program.update({{"entries", entries},
                  {"api", api},
                  {"benchmark", python_literal(benchmark)},
                  {"limits_pool", limits_pool},
                  {"limits", limits_pool || memory.takes_free_memory()},
                  {"workspace_limit_mib", memory.workspace_limit.value_or(0) / MiB},
                  {"framework", framework},
                  {"file", plain_file_name(file_name, "repro.py")},
                  {"about", about_comment("#", scenario, python_notes(scenario, program["ops"]))}});
  program["calls"] = render_kinds(fmt::format("export_{}.py.in", name_of(framework)), program, "\n\n");
  program["references"] = render_kinds("export.py.in", program, "\n\n");
  return render_template("export/python/script.py.in", program);
}

}  // namespace gpurepro::inline report
