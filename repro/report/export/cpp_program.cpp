#include "report/export/cpp_program.h"

#include <fmt/format.h>

#include <map>

#include "report/export/render.h"
#include "report/export/source_lines.h"
#include "report/export/subject.h"
#include "text/bad_input.h"
#include "text/json.h"

namespace gpurepro::inline report {
namespace {

// `pattern` takes a size's type, name and value.
std::string spelled_sizes(const Json& op, std::string_view pattern) {
  std::vector<std::string> sizes;
  for (const auto& [name, value] : op["sizes"].items()) {
    const std::string type = op.value("size_type", "int");
    sizes.push_back(fmt::format(fmt::runtime(pattern), type, name, value.dump()));
  }
  return fmt::format("{}", fmt::join(sizes, ", "));
}

// Types and options are written into a function and sizes are its arguments, so operations can share one.
Json cpp_functions(Json& ops) {
  Json functions = Json::array();
  std::map<std::string, std::string> name_of_text;
  std::map<std::string, int> count_of_kind;
  for (Json& op : ops) {
    const std::string kind = op["op"]["kind"];
    const std::string parameters = spelled_sizes(op, "{0} {1}");
    std::string& name = name_of_text[parameters + op["body"].get<std::string>()];
    if (name.empty()) {
      const int number = ++count_of_kind[kind];
      name = number == 1 ? kind : fmt::format("{}_{}", kind, number);
      functions.push_back({{"name", name}, {"parameters", parameters}, {"body", op["body"]}});
    }
    op["call"] = fmt::format("{}({})", name, spelled_sizes(op, "/*{1}=*/{2}"));
  }
  return functions;
}

}  // namespace

std::string cpp_program(const Scenario& scenario, std::string_view file_name) {
  Json program = program_data(scenario);
  const Json spellings = Json::parse(render_template("export/cpp/types.json", Json::object()));
  const bool several = program["ops"].size() > 1;
  for (Json& op : program["ops"]) {
    if (op.contains("cpp_objection")) {
      throw BadInput(scenario.name, 0,
                     op["description"].get<std::string>() + ": " + op["cpp_objection"].get<std::string>());
    }
    const std::string dtype = op["op"]["dtype"];
    op["type"] = spellings.value(dtype, Json());
    op["scalar"] = spellings[dtype == "f64" ? "f64" : "f32"];
    op["shift"] = op["op"]["misalign"] == 0 ? "" : ", /*misalign=*/" + op["op"]["misalign"].dump();
    op["body"] = render_template(op["folder"].get<std::string>() + "/export.cpp.in", op);
    op["constants"] = spelled_sizes(op, "{1} = {2}");
    const std::string remark = op["remark"];
    op["remark"] = remark.empty() ? "" : comment_lines("  //", remark);
  }
  program["functions"] = several ? cpp_functions(program["ops"]) : Json::array();

  std::string file = plain_file_name(file_name, "repro.cpp");
  if (!file.ends_with(".cpp") && !file.ends_with(".cc") && !file.ends_with(".cu")) file = "repro.cpp";
  program["file"] = file;
  program["executable"] = file.substr(0, file.rfind('.'));
  program["about"] = about_comment("//", scenario, {});
  program["definitions"] = render_kinds("export_definitions.cpp.in", program);
  return wrapped_code(render_template("export/cpp/program.cpp.in", program));
}

}  // namespace gpurepro::inline report
