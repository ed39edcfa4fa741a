#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ops/graph/problem/calculation.h"
#include "ops/graph/problem/descriptors.h"
#include "report/export/export_data.h"
#include "text/bad_input.h"
#include "text/json.h"
#include "text/overloaded.h"

namespace gpurepro::inline graph {
namespace {

constexpr auto step_kinds =
    name_list("input", "pointwise", "index", "reduce", "matmul", "convolution", "pool", "view", "unknown");
constexpr auto value_kinds = name_list("constant", "data", "thinned", "nonzero", "positive");
constexpr auto trusts = name_list("compared", "finite", "nothing");

// By GraphType.
constexpr auto cpp_types =
    name_list("float", "__half", "__nv_bfloat16", "double", "__nv_fp8_e4m3", "__nv_fp8_e5m2", "uint8_t",
              "uint8_t", "int8_t", "uint8_t", "int32_t", "int64_t", "uint8_t");

std::string listed(const Dims& numbers) { return fmt::format("{}", fmt::join(numbers, ", ")); }

// What follows the descriptor in the exported PUT.
std::string spelled(const DescriptorRecipe::Attribute& attribute,
                    const std::vector<DescriptorRecipe>& recipes) {
  const std::string_view type = attribute.type;
  const std::string values = std::visit(
      Overloaded{[&](const Dims& numbers) {
                   return (type == "BOOLEAN" ? "char, " : (type == "INT32" ? "int, " : "Int, ")) +
                          listed(numbers);
                 },
                 [&](double real) { return fmt::format("{0}, {0}({1})", lower_case(type), json_text(real)); },
                 [](DescriptorRecipe::Enumerator one) { return fmt::format("int, CUDNN_{}", one.name); },
                 [&](DescriptorRecipe::Earlier part) { return "Descriptor, " + recipes[part.place].label; }},
      attribute.value);
  return fmt::format("{}, {}, {}", attribute.name, type, values);
}

Json descriptors_data(const Op& op) {
  const std::vector<DescriptorRecipe> recipes = descriptor_recipes(op);
  Json all = Json::array();
  for (const DescriptorRecipe& recipe : recipes) {
    Json attributes = Json::array();
    for (const auto& attribute : recipe.attributes) attributes.push_back(spelled(attribute, recipes));
    all.push_back({{"label", recipe.label},
                   {"type", recipe.type},
                   {"attributes", attributes},
                   {"is_operation", recipe.is_operation()}});
  }
  return all;
}

Json values_data(const InputValues& values, const Calculation& calculation) {
  return {{"values", value_kinds.at(static_cast<size_t>(values.kind))},
          {"constant", values.constant},
          {"density", values.kind == InputValues::Kind::thinned ? calculation.thinning : 1.0}};
}

Json tensors_data(const Op& op, const Calculation& calculation) {
  const auto& graph = op.problem.as<Graph>();
  const std::vector<ops::Tensor> operands = op.problem->tensors(op.dtype);
  Json all = Json::array();
  for (const Graph::Tensor& tensor : graph.tensors) {
    if (tensor.is_virtual) continue;
    Json data = {
        {"name", tensor.name},
        {"uid", std::to_string(uid_of(graph, tensor))},
        {"cpp", cpp_types.at(static_cast<size_t>(tensor.type_in(op.dtype)))},
        {"dims", listed(tensor.dims)},
        {"strides", listed(tensor.actual_strides())},
        {"span", tensor.by_value ? 1 : std::ranges::find(operands, tensor.name, &ops::Tensor::name)->span},
        {"by_value", tensor.by_value},
        {"shifted", is_shifted(graph, tensor)}};
    if (const auto output = calculation.outputs.find(tensor.name); output != calculation.outputs.end()) {
      data.update({{"trust", trusts.at(static_cast<size_t>(output->second.trust))},
                   {"step", output->second.step},
                   {"starts_at_zero", output->second.starts_at_zero}});
    } else {
      data.update(values_data(input_values(graph, tensor, op.dtype), calculation));
    }
    all.push_back(data);
  }
  return all;
}

// It is a dictionary in Python too, so it has neither booleans nor nulls.
Json step_data(const Op& op, const Calculation& calculation, size_t number) {
  const GraphStep& step = calculation.steps[number];
  Json data = {
      {"number", number}, {"kind", step_kinds.at(static_cast<size_t>(step.kind))}, {"dims", step.dims}};
  if (!step.function.empty()) data["function"] = step.function;
  if (!step.from.empty()) data["operands"] = step.from;
  if (step.parameters != decltype(step.parameters){}) data["parameters"] = step.parameters;
  if (step.kind == GraphStep::Kind::input) data.update(values_data(step.values, calculation));
  if (step.kind == GraphStep::Kind::index) data["axis"] = step.axis;
  if (step.kind == GraphStep::Kind::view) data["order"] = step.order;
  if (!step.window.empty()) {
    data.update({{"window", step.window},
                 {"stride", step.stride},
                 {"dilation", step.dilation},
                 {"padding", step.padding},
                 {"flipped", step.is_flipped ? 1 : 0}});
  }
  if (step.tensor != nullptr) {
    data.update({{"name", step.tensor->name},
                 {"type", step.tensor->type_in(op.dtype)},
                 {"layout", step.tensor->layout}});
    if (calculation.outputs.contains(step.tensor->name)) data["output"] = 1;
    if (step.tensor->by_value) data["by_value"] = 1;
  }
  return data;
}

// As a share of a typical element, for one element.
double rounding_of(const Calculation& calculation) {
  static const std::map<DataType, double> by_type = {
      {DataType::f64, 1e-7}, {DataType::f32, 2e-3}, {DataType::f16, 4e-3}, {DataType::bf16, 3e-2}};
  const double usual = by_type.contains(calculation.precision) ? by_type.at(calculation.precision) : 0.1;
  return calculation.exact ? std::min(usual, 3e-2) : 4 * usual;
}

}  // namespace

Json export_data(const Op& op) {
  const auto& graph = op.problem.as<Graph>();
  const Calculation calculation = calculation_for(graph, op.dtype, false);
  const auto named = op.named_algorithm();
  Json steps = Json::array();
  double terms = 0;
  for (size_t number = 0; const bool is_needed : calculation.needed()) {
    if (is_needed) steps.push_back(step_data(op, calculation, number));
    if (is_needed) terms += static_cast<double>(terms_of(calculation.steps[number], calculation.steps));
    ++number;
  }
  Json data = {{"folder", "graph"},
               {"needs", {"tensors", "cudnn", "math", "graph", "recent_libraries"}},
               {"sizes", {{"seed", 1}}},
               {"keywords", {{"steps", steps}}},
               {"descriptors", descriptors_data(op)},
               {"operands", tensors_data(op, calculation)},
               {"terms", terms},
               {"rounding", rounding_of(calculation)},
               {"unverified", calculation.unverified},
               {"strided", std::ranges::any_of(
                               graph.tensors, [](const Graph::Tensor& one) { return !one.strides.empty(); })},
               {"tensorflow_objection", "TensorFlow cannot be asked for a cuDNN graph"}};
  data["keywords"]["precision"] =
      is_wide_float(calculation.precision) ? calculation.precision : DataType::bf16;
  const auto has_type = [&](GraphType type) {
    return std::ranges::any_of(graph.tensors,
                               [&](const Graph::Tensor& one) { return one.type_in(op.dtype) == type; });
  };
  add_needs(data, {{"choice", !named},
                   {"named_engine", named.has_value()},
                   {"offered_engines", !named},
                   {"unverified", !calculation.unverified.empty()},
                   {"f16", has_type(GraphType::f16)},
                   {"bf16", has_type(GraphType::bf16)},
                   {"graph_fp8", has_type(GraphType::e4m3) || has_type(GraphType::e5m2)}});
  if (!calculation.unverified.empty())
    data["pytorch_objection"] = "PyTorch could not be checked on it, since " + calculation.unverified;
  try {
    if (named) data["algorithm"] = exported_engine(*named);
  } catch (const BadInput& error) {
    data["cpp_objection"] = error.what();
  }
  return data;
}

}  // namespace gpurepro::inline graph
