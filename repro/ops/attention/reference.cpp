#include "ops/attention/reference.h"

#include <cmath>

#include "ops/attention/steps.h"
#include "ops/validation.h"
#include "worker/libraries/breadcrumb.h"

namespace gpurepro::inline attention {
namespace {

using Use = Operand::Use;

constexpr double longest_reference_terms = 2e12;

// What follows the "_" of "descale_q" or "amax_o".
std::string subject_of(const std::string& name) { return name.substr(name.find('_') + 1); }

// A flash kernel rounds the weights, or their gradients, to the inputs' type and then the result: about a
// third of a unit in the last place. Four times that is allowed.
void set_tolerance(Operand& output, const Attention& attention, DataType type,
                   const AttentionInputs& inputs) {
  if (output.name == "stats") {
    // An error here is a relative one in all the weights of a row. Some kernels sum them after rounding.
    output.precision = DataType::f32;
    output.least_scale = inputs.logit_size;
    output.roundings = (is_fp8(type) ? 4e-2 : 4e-3) / inputs.logit_size / 0x1p-23;
    return;
  }
  const std::string result = subject_of(output.name);
  output.precision = attention.gradient_dtype == DataType::e5m2 ? DataType::e5m2 : type;
  output.roundings = 1.5 + (result == "dq" ? 0.7 * inputs.key_offset : 0);
  // Where each query sees one key, the gradients of the scores are 0 but for rounding.
  const double queries_a_key = static_cast<double>(attention.queries * attention.heads) /
                               static_cast<double>(attention.key_count() * attention.key_head_count());
  output.least_scale = 0.02 * (result == "dk" || result == "dv" ? std::sqrt(queries_a_key) : 1) *
                       std::min(1.0, std::sqrt(attention.logit_scale() * std::sqrt(attention.head_size)));
  if (result == output.name) output.least_scale /= inputs.descale(result);
}

void describe_operand(Operand& operand, const Tensor& tensor, const Attention& attention, DataType type,
                      const AttentionInputs& inputs) {
  const std::string& name = operand.name;
  const auto constant = [&](double value) {
    operand.pattern = {.type = element_of(tensor.type), .scale = 0, .shift = value};
  };
  operand.may_misalign = tensor.type == type;
  if (name.starts_with("descale_")) return constant(inputs.descale(subject_of(name)));
  if (name.starts_with("scale_")) return constant(1 / inputs.descale(subject_of(name)));
  if (name == "seed" || name == "offset") return constant(name == "seed" ? 1234 : 0);
  if (tensor.role == Tensor::Role::input) {
    operand.use = Use::derived;
    return;
  }
  set_tolerance(operand, attention, type, inputs);
  operand.has_gaps = attention.padded || tensor.span != tensor.shape.elements();
  operand.only_finite = attention.dropout > 0 && name != "stats";
  if (!name.starts_with("amax_")) return;
  // The maxima of the weights and of their gradients depend on a kernel's tiling, and any may take in
  // padding.
  const bool is_defined = name != "amax_s" && name != "amax_dp" && !attention.padded;
  operand.use = is_defined ? Use::accumulated : Use::opaque;
}

Formula formula_of(const Tensor& tensor, const Operand& operand, const AttentionSteps& steps,
                   const double* scratch, bool zeroes_empty_rows) {
  if (operand.use == Use::input || operand.use == Use::opaque) return {};
  if (operand.use == Use::accumulated) return steps.largest(subject_of(tensor.name), scratch);
  if (tensor.name == "seq_len_q") return steps.query_lengths();
  if (tensor.name == "seq_len_kv") return steps.key_lengths();
  kernels::Spread spread = steps.spread(tensor, scratch);
  const bool is_log_sum = tensor.name == "stats";
  if (operand.use == Use::derived) {
    spread.in_padding = 0;
    spread.without_keys = is_log_sum && zeroes_empty_rows ? -HUGE_VAL : 0;
  } else if (zeroes_empty_rows && !is_log_sum) {
    spread.without_keys = 0;
  }
  return spread;
}

}  // namespace

Fallible<Reference> attention_reference(const Attention& attention, DataType type, Values values,
                                        uint64_t seed, bool zeroes_empty_rows) {
  if (const auto flaw = find_invalid({attention, type}))
    return failure_here(Outcome::skipped, "the library accepted sizes that define no result: " + flaw->field +
                                              " " + flaw->cause);
  if (attention.logit_scale() < 0x1p-10 || attention.logit_scale() > 16)
    return failure_here(Outcome::skipped, "the inputs that check attention suit a scale from 1/1024 to 16");
  const AttentionInputs inputs = attention_inputs(attention, type, values, seed);
  const AttentionSteps steps(attention, type, inputs);
  if (steps.terms() > longest_reference_terms)
    return failure_here(Outcome::skipped, "these sequences are too long for the reference");

  const Problem problem(attention);
  const std::vector<Tensor> tensors = problem->tensors(type);
  Reference reference{.operands = operands_of(problem, type, values, seed, 1),
                      .exact = false,
                      .scratch_count = steps.scratch_count()};
  for (size_t i = 0; i < tensors.size(); ++i)
    describe_operand(reference.operands[i], tensors[i], attention, type, inputs);
  if (attention.dropout > 0) {
    reference.unverified =
        attention.is_backward()
            ? "cuDNN's dropout mask is its own, so the gradients were only seen to be written and finite"
            : "cuDNN's dropout mask is its own, so the output was only seen to be written and finite";
  }
  reference.recipe = [=, operands = reference.operands](const auto& /*sources*/, const double* scratch) {
    Recipe recipe{.steps = steps.steps(scratch)};
    for (size_t i = 0; i < tensors.size(); ++i)
      recipe.formulas.push_back(formula_of(tensors[i], operands[i], steps, scratch, zeroes_empty_rows));
    return recipe;
  };
  return reference;
}

}  // namespace gpurepro::inline attention
