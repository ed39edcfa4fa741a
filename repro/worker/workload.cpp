#include "worker/workload.h"

#include <fmt/format.h>

#include <algorithm>

#include "ops/validation.h"

namespace gpurepro::inline worker {
namespace {

// A reference that does not fit says nothing of the library.
Failure without_room(const Failure& failure) {
  if (failure.outcome != Outcome::out_of_memory) return failure;
  return failure_here(Outcome::skipped, "no room for the reference: " + failure.detail);
}

void add_to_check(Check& check, const kernels::Tally& tally, const Judgement& judgement) {
  // Precision is measured without the floor that the judgement has.
  const double squares = tally.squared_error + tally.squared_outlier_error;
  const double error =
      tally.squared_reference > 0 ? std::sqrt(squares / tally.squared_reference) : judgement.relative_error;
  check.exact = check.exact && tally.inexact + tally.unwritten == 0;
  check.compared += tally.compared;
  check.inexact += tally.inexact + tally.unwritten;
  check.relative_error = std::max(check.relative_error, error);
}

}  // namespace

Fallible<std::unique_ptr<Workload>> Workload::describe(const Op& op, uint64_t seed, const Handles& handles,
                                                       Checker& checker) {
  enter(Stage::describe);
  if (const auto objection = alignment_objection(op)) return failure_here(Outcome::skipped, *objection);
  auto workload = std::make_unique<Workload>();
  workload->op_ = op;
  workload->seed_ = seed;
  workload->checker_ = &checker;
  workload->operation_ = make_library_call(op, handles);
  RETURN_IF_FAILED(workload->operation_->describe());
  return workload;
}

void Workload::reseed(uint64_t seed) {
  if (std::exchange(seed_, seed) == seed) return;
  answers_ = {};
  loaded_.reset();
}

MaybeFailure Workload::allocate(BufferPlacement& placement) {
  if (!buffers_.empty()) return {};
  const auto reference = operation_->reference(Values::integers, seed_);
  if (!reference) return reference.failure();
  enter(Stage::allocate);
  std::vector<GuardedBuffer> buffers;
  for (const Operand& operand : reference->operands) {
    const int64_t size = bytes_per_element(operand.type);
    auto buffer = placement.place(operand.elements * size, operand.may_misalign ? op_.misalign * size : 0);
    if (!buffer) {
      Failure failure = buffer.failure();
      failure.detail = fmt::format("for {}: {}", operand.name, failure.detail);
      return failure;
    }
    buffers.push_back(std::move(*buffer));
  }
  operands_ = reference->operands;
  buffers_ = std::move(buffers);
  return {};
}

MaybeFailure Workload::load(Values values) {
  if (loaded_ == values) return {};
  enter(Stage::check);
  loaded_.reset();
  std::optional<Answer>& answer = answers_.at(static_cast<size_t>(values));
  if (answer) {
    RETURN_IF_FAILED(answer->fill_inputs());
  } else {
    auto reference = operation_->reference(values, seed_);
    if (!reference) return reference.failure();
    reference->well_formed = !find_invalid(op_);
    std::vector<CUdeviceptr> addresses(buffers_.size());
    std::ranges::transform(buffers_, addresses.begin(), &GuardedBuffer::address);
    auto computed = Answer::compute(std::move(*reference), values, std::move(addresses), *checker_);
    if (!computed) return without_room(computed.failure());
    answer = std::move(*computed);
  }
  loaded_ = values;
  return {};
}

Binding Workload::binding(const GuardedBuffer& workspace) const {
  Binding binding{.workspace = as_pointer(workspace.address),
                  .workspace_bytes = static_cast<size_t>(workspace.bytes)};
  for (const GuardedBuffer& buffer : buffers_) binding.operands.push_back(as_pointer(buffer.address));
  return binding;
}

MaybeFailure Workload::poison(const GuardedBuffer& workspace) const {
  for (size_t i = 0; i < operands_.size(); ++i) {
    const Operand::Use use = operands_[i].use;
    if (use == Operand::Use::input || use == Operand::Use::derived) continue;
    RETURN_IF_FAILED(set_bytes(buffers_[i].address, starting_byte(operands_[i]), buffers_[i].bytes));
  }
  return set_bytes(workspace.address, kernels::poison_byte, workspace.bytes);
}

MaybeFailure Workload::finish(const GuardedBuffer& workspace) {
  looks_.clear();
  const auto add_zones = [&](const GuardedBuffer& buffer, const std::string& name) {
    for (const auto& [address, bytes] : buffer.zones()) {
      if (bytes > 0)
        looks_.push_back({kernels::red_zone(as_pointer(address), bytes), name, 0, address < buffer.address});
    }
  };
  add_zones(workspace, "the workspace");
  for (size_t i = 0; i < operands_.size(); ++i) add_zones(buffers_[i], operands_[i].name);
  for (size_t i = 0; i < operands_.size(); ++i) {
    if (!is_output(answer().reference().operands[i])) continue;
    if (const auto look = answer().first_look(i)) looks_.push_back({*look, operands_[i].name, i});
  }
  std::vector<kernels::Comparison> comparisons(looks_.size());
  std::ranges::transform(looks_, comparisons.begin(), &Look::comparison);

  enter(Stage::check);
  MaybeFailure refusal = checker_->queue(comparisons);
  // A kernel of the library's that has already faulted makes our launch fail too, and is the cause.
  enter(Stage::synchronize);
  RETURN_IF_FAILED(synchronize());
  return refusal;
}

Criteria Workload::criteria_of(size_t operand, const Algorithm& algorithm) const {
  const Reference& reference = answer().reference();
  const Operand& output = reference.operands[operand];
  Criteria criteria = criteria_for(op_, algorithm);
  criteria.type = output.precision.value_or(op_.dtype);
  criteria.only_finite = output.only_finite;
  criteria.roundings = output.roundings;
  criteria.real_inputs = loaded_ == Values::reals || output.roundings > 0;
  criteria.plain_sums = reference.exact && output.exact;
  criteria.exact = criteria.plain_sums && !criteria.real_inputs;
  criteria.sum_error = output.sum_error;
  criteria.longest_sum = reference.longest_sum;
  criteria.stored = element_of(output.type);
  // The floor keeps a tiny or all-zero output from looking wrong. A few long sums may all end near zero,
  // with the rounding errors of the usual size, which for reals is a third of the root of their length.
  criteria.least_scale = output.least_scale;
  if (criteria.real_inputs && reference.exact) {
    const double usual =
        std::pow(output.pattern.scale, 2) * std::sqrt(static_cast<double>(reference.longest_sum)) / 3;
    criteria.least_scale = std::max(output.least_scale, usual / 2);
  }
  return criteria;
}

// The tally to judge by. One that does not pass stands only if the plain reference bears it out.
Fallible<kernels::Tally> Workload::settle(size_t operand, std::optional<kernels::Tally> tally,
                                          const Criteria& criteria) {
  for (;; tally.reset()) {
    auto found = tally ? *tally : loaded_answer().compare(operand);
    if (const auto least = found ? outlier_threshold(*found, criteria) : std::nullopt)
      found = loaded_answer().compare(operand, *least);
    if (!found || judge(*found, criteria).outcome == Outcome::pass) return found;
    const auto confirmed = loaded_answer().confirm(operand, *found);
    if (!confirmed) return confirmed.failure();
    if (*confirmed) return found;
  }
}

MaybeFailure Workload::judge_looks(const Algorithm& algorithm, Verification& verification) {
  const auto tallies = checker_->collect();
  if (!tallies) return tallies.failure();
  std::vector<std::optional<kernels::Tally>> first(operands_.size());
  for (size_t i = 0; i < looks_.size(); ++i) {
    const auto& [comparison, name, operand, before] = looks_[i];
    const kernels::Tally& tally = tallies->at(i);
    if (comparison.against != kernels::Against::poison) {
      first[operand] = answer().read(operand, comparison, tally);
    } else if (tally.strays > 0) {
      const std::string place =
          before ? counted(comparison.count - tally.worst_index, "byte") + " before the start"
                 : counted(tally.worst_index, "byte") + " past the end";
      return failure_here(Outcome::stray_write, fmt::format("{} overwritten, from {} of {}",
                                                            counted(tally.strays, "byte"), place, name));
    }
  }

  MaybeFailure worst;
  for (size_t i = 0; i < operands_.size(); ++i) {
    const Operand& output = answer().reference().operands[i];
    if (!is_output(output)) continue;
    const Criteria criteria = criteria_of(i, algorithm);
    const auto tally = settle(i, first[i], criteria);
    if (!tally) return without_room(tally.failure());
    const Judgement judgement = judge(*tally, criteria);
    if (!output.only_finite) add_to_check(verification.check, *tally, judgement);
    verification.check.elements +=
        output.has_gaps && !answer().is_sampled(i) ? tally->compared : output.elements;
    verification.fingerprint += tally->fingerprint;
    verification.rounding.push_back(rounding_between_launches(*tally, output.type));
    if (judgement.outcome > (worst ? worst->outcome : Outcome::pass))
      worst = failure_here(judgement.outcome, fmt::format("{}: {}", output.name, judgement.reason));
  }
  const std::string& unverified = answer().reference().unverified;
  if (worst || unverified.empty()) return worst;
  return failure_here(Outcome::unverified, "ran, not verified: " + unverified);
}

Verification Workload::verify(const Algorithm& algorithm) {
  enter(Stage::check);
  Verification verification{.check = {.on_host = checker_->on_host()}};
  verification.failure = judge_looks(algorithm, verification);
  return verification;
}

}  // namespace gpurepro::inline worker
