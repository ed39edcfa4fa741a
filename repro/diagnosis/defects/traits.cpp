// The named conditions that a defect's row can set on a call, beside the features of each kind.
#include "diagnosis/defects/matcher.h"
#include "scenario/tuned_name.h"

namespace gpurepro::inline diagnosis {
namespace {

bool is_guessed(const SeenCall& call, std::string_view field) {
  return std::ranges::count(call.assumed, field) > 0;
}

// An image or a filter of 2^31 elements. With a guessed stride, the output's size is a guess too.
bool has_huge_tensor(const SeenCall& call) {
  return std::ranges::any_of(call.op->problem->tensors(call.op->dtype), [&](const Tensor& tensor) {
    return tensor.shape.dims.size() >= 4 && tensor.span >= int64_t{1} << 31 &&
           !(tensor.name.ends_with('y') && is_guessed(call, "stride"));
  });
}

// The algorithm splits k into unequal parts.
Truth splits_unevenly(const SeenCall& call) {
  const auto algorithm = parse_tuned_name("algo", call.algorithm.value_or(""));
  if (!algorithm || algorithm->settings.empty()) return Truth::not_known;
  const auto parts = std::ranges::find(algorithm->settings, "splitk", &TunedName::Setting::key);
  if (parts == algorithm->settings.end() || parts->value < 2) return Truth::contradicted;
  return truth_of(size_named(call.op->problem, "k").value_or(0) % parts->value != 0);
}

}  // namespace

Truth has_trait(const SeenCall& call, std::string_view trait) {
  // It depends on more than is published, or than a call shows.
  if (trait == "untold") return Truth::not_known;
  // It needs something that no replay uses.
  if (trait == "beyond_scenarios") return call.is_replay ? Truth::contradicted : Truth::not_known;
  if (call.refused_huge_descriptor && (trait == "huge_tensor" || trait == "legacy_api")) return Truth::holds;
  if (!call.op) return Truth::not_known;
  if (trait == "huge_tensor") return truth_of(has_huge_tensor(call));
  if (trait == "legacy_api") return truth_of(call.op->interface() != name_of(Api::graph));
  // With no limit of its own, a call may still be an MPS client's.
  if (trait == "few_multiprocessors") return call.op->call.multiprocessors ? Truth::holds : Truth::not_known;
  if (trait == "tf32") return truth_of(call.op->math() != Math::fma);
  if (trait == "uneven_split") return splits_unevenly(call);
  for (const Feature& feature : call.op->problem->features(call.op->dtype)) {
    if (feature.name == trait)
      return is_guessed(call, feature.rests_on) ? Truth::not_known : truth_of(feature.holds);
  }
  return Truth::contradicted;
}

}  // namespace gpurepro::inline diagnosis
