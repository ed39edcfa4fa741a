#include "report/export/subject.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "logs/redaction.h"
#include "ops/kinds.h"
#include "ops/validation.h"
#include "report/export/export_data.h"
#include "report/export/render.h"
#include "report/export/source_lines.h"
#include "report/machine_report.h"
#include "scenario/description.h"
#include "text/bad_input.h"
#include "text/json.h"
#include "text/version.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DECLARE_EXPORT(kind)        \
  namespace gpurepro::inline kind { \
  Json export_data(const Op& op);   \
  }
// NOLINTEND(bugprone-macro-parentheses)
GPUREPRO_KINDS(DECLARE_EXPORT)

namespace gpurepro::inline report {

namespace {

Json kind_export_data(const Op& op) {
#define EXPORT_OF(kind) &kind::export_data,
  return std::array{GPUREPRO_KINDS(EXPORT_OF)}.at(family_number(op.problem))(op);
}

std::string op_remark(const Op& op) {
  std::string text = logs::redacted(op.name);
  if (!op.role) return text;
  if (!text.empty()) text += ": ";
  return text +
         (op.role == Role::failed ? "the call that failed in the job" : "a call that failed after another");
}

void add_memory_data(Json& data, const MemoryLimits& memory) {
  data["memory"]["holes"] = memory.holes;
  for (const auto& [name, bytes] : {std::pair("workspace_limit", memory.workspace_limit),
                                    {"scratch_available", memory.scratch_available},
                                    {"refused_scratch", memory.refused_scratch},
                                    {"free", memory.free},
                                    {"free_before_handles", memory.free_before_handles}}) {
    data["memory"][name] = bytes.value_or(0);
    add_needs(data, {{name, bytes.has_value()}});
  }
  add_needs(data, {{"ballast", memory.takes_free_memory()},
                   {"holes", !memory.holes.empty()},
                   {"pooled", memory.takes_free_memory() && (memory.pooled || !memory.holes.empty())}});
}

Json op_data(const Op& op, const MemoryLimits& memory) {
  Json data = kind_export_data(op);
  const bool typed = std::ranges::count(data["needs"], Json("tensors")) > 0;
  if (typed) data["keywords"].update({{"dtype", op.dtype}, {"math", op.math()}});
  add_memory_data(data, memory);
  add_needs(data, {{name_of(op.dtype), typed},
                   {"misalign", op.misalign != 0},
                   {"as_logged", op.as_logged},
                   {"unmapped_page", op.guard() == Guard::unmapped_page}});
  data["op"] = op;
  data["op"].update({{"math", op.math()}, {"policy", op.policy()}, {"misalign", op.misalign}});
  data["description"] = describe(op);
  data["remark"] = op_remark(op);
  if (const auto objection = alignment_objection(op)) data["cpp_objection"] = *objection;
  if (const auto flaw = find_invalid(op)) data["flaw"] = fmt::format("{} {}", flaw->field, flaw->cause);
  return data;
}

}  // namespace

Json program_data(const Scenario& scenario) {
  Json program;
  add_memory_data(program, scenario.memory);
  for (size_t index = 0; index < scenario.ops.size(); ++index) {
    const Json op = op_data(scenario.resolved_op(index), scenario.memory);
    if (op.value("on_host", false)) continue;
    program["ops"].push_back(op);
    for (const Json& part : op["needs"]) program["needs"].push_back(part);
  }
  if (!program.contains("ops"))
    throw BadInput(scenario.name, 0, "nothing to export: none of it runs on a GPU");
  return program;
}

std::string render_kinds(std::string_view file, const Json& program, std::string_view gap) {
  std::string text;
  std::set<std::string> seen;
  for (const Json& op : program["ops"]) {
    const std::string path = fmt::format("{}/{}", op["folder"].get<std::string>(), file);
    if (seen.insert(path).second && has_template(path))
      text += render_template(path, program) + std::string(gap);
  }
  return text;
}

std::string about_comment(std::string_view lead, const Scenario& scenario,
                          const std::vector<std::string>& notes) {
  std::vector<std::string> sentences = {
      fmt::format("Scenario {}, exported by gpurepro {}.", scenario.name, product_version()),
      logs::redacted(scenario.description)};
  if (const std::string origin = origin_text(scenario.origin); !origin.empty())
    sentences.push_back(fmt::format("First seen with: {}.", origin));
  if (scenario.memory.any()) sentences.push_back(fmt::format("Memory: {}.", describe(scenario.memory)));
  if (!scenario.assumed.empty()) {
    sentences.push_back(fmt::format("Assumed, not known: {}.", fmt::join(scenario.assumed, ", ")));
  }
  sentences.insert(sentences.end(), notes.begin(), notes.end());
  for (std::string& sentence : sentences) {
    if (!sentence.empty() && !sentence.ends_with('.')) sentence += '.';
  }
  return comment_lines(lead, fmt::format("{}", fmt::join(sentences, " ")));
}

std::string plain_file_name(std::string_view name, std::string_view fallback) {
  const bool plain = std::ranges::all_of(
      name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-'; });
  return std::string(plain && !name.empty() && name[0] != '-' && name[0] != '.' ? name : fallback);
}

}  // namespace gpurepro::inline report
