#include "worker/checking/answer.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/checksum.h"
#include "worker/checking/fast_kernels.h"

namespace gpurepro::inline worker {
namespace {

constexpr int64_t least_room = 1 << 16;

}  // namespace

Fallible<Answer> Answer::compute(Reference reference, Values values, std::vector<CUdeviceptr> addresses,
                                 Checker& checker) {
  Answer answer;
  answer.reference_ = std::move(reference);
  answer.values_ = values;
  answer.addresses_ = std::move(addresses);
  answer.checker_ = &checker;
  const std::vector<Operand>& operands = answer.reference_.operands;

  auto scratch = checker.numbers(answer.reference_.scratch_count, true);
  if (!scratch) return scratch.failure();
  answer.scratch_ = *scratch;
  std::vector<kernels::Source> sources;
  sources.reserve(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    sources.push_back({checker.on_host() ? nullptr : as_pointer(answer.addresses_[i]), operands[i].pattern});
  }
  answer.recipe_ = answer.reference_.recipe(sources, answer.scratch_.get());

  RETURN_IF_FAILED(checker.reserve());
  RETURN_IF_FAILED(answer.require_affordable());
  RETURN_IF_FAILED(answer.fill(Operand::Use::input));
  RETURN_IF_FAILED(answer.run_steps());
  RETURN_IF_FAILED(answer.fill(Operand::Use::derived));
  answer.expected_.resize(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (is_output(operands[i])) RETURN_IF_FAILED(answer.expect(i));
  }
  // A fault in our own kernels must not be charged to the library call that comes next.
  RETURN_IF_FAILED(synchronize());
  return answer;
}

MaybeFailure Answer::fill_inputs() const {
  RETURN_IF_FAILED(fill(Operand::Use::input));
  return fill(Operand::Use::derived);
}

MaybeFailure Answer::fill(Operand::Use use) const {
  for (size_t i = 0; i < reference_.operands.size(); ++i) {
    const Operand& operand = reference_.operands[i];
    if (operand.use != use || operand.elements == 0) continue;
    const Formula formula = use == Operand::Use::input ? Formula(operand.pattern) : recipe_.formulas.at(i);
    RETURN_IF_FAILED(checker_->fill(formula, operand, addresses_[i]));
  }
  return {};
}

// Work that outlasts the deadline, or a display's watchdog, would be taken for a hang.
MaybeFailure Answer::require_affordable() const {
  constexpr double most_terms_on_host = 4e9;
  double terms = 0;
  for (const Step& step : recipe_.steps)
    terms += static_cast<double>(step.count) * static_cast<double>(step.terms);
  if (checker_->on_host() && terms > most_terms_on_host) {
    return failure_here(Outcome::skipped,
                        "our kernels do not load here, and this reference is too large for the host");
  }
  for (size_t i = 0; i < reference_.operands.size(); ++i) {
    const Operand& operand = reference_.operands[i];
    if (!is_output(operand) || suits_tiles(i) || checker_->affordable(recipe_.formulas.at(i), operand) > 0)
      continue;
    return failure_here(Outcome::skipped,
                        fmt::format("an element of {} is a sum of {} terms, too many for the reference",
                                    operand.name, with_commas(operand.terms)));
  }
  return {};
}

MaybeFailure Answer::run_steps() const {
  for (const Step& step : recipe_.steps) {
    RETURN_IF_FAILED(checker_->evaluate(
        step.formula, {{step.count, step.count}, 0, step.count, scratch_.get() + step.offset}, step.terms));
  }
  return {};
}

bool Answer::suits_tiles(size_t operand) const {
  const auto& output = recipe_.product;
  if (checker_->fast() == nullptr || !reference_.well_formed || !output || output->operand != operand ||
      !kernels::is_tileable(output->product))
    return false;
  const Operand& whole = reference_.operands[operand];
  return fills_its_tiles(output->product) ||
         checker_->affordable(recipe_.formulas.at(operand), whole) < whole.elements;
}

void Answer::use_formula(size_t operand) {
  Expected& expected = expected_[operand];
  const Operand& output = reference_.operands[operand];
  int64_t count = std::max<int64_t>(checker_->affordable(recipe_.formulas.at(operand), output), 1);
  if (count < output.elements) {
    // A sample takes one element from each span, so spans of one would leave out the whole tail.
    count = output.elements / kernels::groups_of(output.elements, std::min(count, expected.room));
  }
  expected.sample = {std::min(count, output.elements), output.elements};
  expected.by_tiles = false;
  expected.first_held.reset();
  expected.checksum.reset();
}

MaybeFailure Answer::expect(size_t operand) {
  Expected& expected = expected_[operand];
  const Operand& output = reference_.operands[operand];
  expected = {.sample = {output.elements, output.elements},
              .room = output.elements,
              .by_tiles = suits_tiles(operand)};
  // The reference takes twice the room of an f32 output, which may leave the workspaces none.
  if (const auto free = free_memory(); free && !checker_->on_host())
    expected.room = std::min(expected.room, std::max(*free / 4 / int64_t{sizeof(double)}, least_room));
  if (!expected.by_tiles) use_formula(operand);
  expected.room = std::min(expected.room, expected.sample.count);

  if (expected.by_tiles) {
    FastKernels& fast = *checker_->fast();
    RETURN_IF_FAILED(fast.prepare(recipe_.formulas.at(operand), *recipe_.product));
    const double scale = recipe_.product->product.scale;
    const bool stays_whole = values_ == Values::integers && scale == std::rint(scale) && output.exact;
    if (stays_whole && !recipe_.product->start && is_wide_float(output.type)) {
      const auto checksum =
          fast.checksum(recipe_.product->product, kernels::checksum_base(output.pattern.seed));
      if (!checksum && checksum.failure().outcome != Outcome::out_of_memory) return checksum.failure();
      if (checksum) expected.checksum = *checksum * static_cast<uint64_t>(static_cast<int64_t>(scale));
    }
  }
  const auto numbers = checker_->numbers(expected.room, false);
  if (!numbers) return numbers.failure();
  expected.values = *numbers;
  // Even if there is room for only a stretch: that loads the kernels before any memory is taken away.
  return expected.checksum ? MaybeFailure() : work_out(operand, 0);
}

// As many slots from `first` on as there is room for.
MaybeFailure Answer::work_out(size_t operand, int64_t first) {
  Expected& expected = expected_[operand];
  if (expected.first_held == first) return {};
  expected.first_held.reset();
  const Stretch stretch{expected.sample, first, std::min(expected.room, expected.sample.count - first),
                        expected.values.get()};
  if (!expected.by_tiles) {
    RETURN_IF_FAILED(
        checker_->evaluate(recipe_.formulas.at(operand), stretch, reference_.operands[operand].terms));
  } else {
    const auto& start = recipe_.product->start;
    RETURN_IF_FAILED(start ? checker_->evaluate(*start, stretch, 1)
                           : set_bytes(reinterpret_cast<CUdeviceptr>(stretch.out), 0,
                                       stretch.count * int64_t{sizeof(double)}));
    RETURN_IF_FAILED(checker_->fast()->multiply(recipe_.product->product, values_, stretch));
  }
  expected.first_held = first;
  return {};
}

kernels::Comparison Answer::comparison(size_t operand, int64_t first) const {
  const Expected& expected = expected_[operand];
  const Operand& output = reference_.operands[operand];
  return {.data = as_pointer(addresses_[operand] + (first * bytes_per_element(output.type))),
          .type = element_of(output.type),
          .has_gaps = output.has_gaps,
          .first = first,
          .count = is_sampled(operand) ? output.elements : std::min(expected.room, output.elements - first),
          .reference = expected.values.get(),
          .first_slot = first,
          .sample = expected.sample,
          .base = kernels::checksum_base(output.pattern.seed)};
}

std::optional<kernels::Comparison> Answer::first_look(size_t operand) const {
  const Expected& expected = expected_[operand];
  kernels::Comparison look = comparison(operand, 0);
  if (expected.is_held()) return look;
  if (!expected.checksum || checker_->fast() == nullptr) return std::nullopt;
  look.against = kernels::Against::checksum;
  look.count = expected.sample.total;
  return look;
}

std::optional<kernels::Tally> Answer::read(size_t operand, const kernels::Comparison& look,
                                           const kernels::Tally& tally) const {
  if (look.against != kernels::Against::checksum) return tally;
  if (tally.inexact > 0 || tally.fingerprint != expected_[operand].checksum) return std::nullopt;
  return kernels::Tally{.compared = look.count, .fingerprint = tally.fingerprint};
}

Fallible<kernels::Tally> Answer::compare(size_t operand, double outlier_error) {
  const Expected& expected = expected_[operand];
  if (!expected.is_held()) {
    if (expected.by_tiles && checker_->fast() == nullptr) use_formula(operand);
    // A call that wrote to its inputs must not have a say in the reference.
    RETURN_IF_FAILED(fill_inputs());
  }
  kernels::Tally total{};
  for (int64_t first = 0; first < expected.sample.count; first += expected.room) {
    RETURN_IF_FAILED(work_out(operand, first));
    kernels::Comparison part = comparison(operand, first);
    part.outlier_error = outlier_error;
    const auto tally = checker_->tally(part);
    if (!tally) return tally.failure();
    total.merge(*tally);
  }
  return total;
}

Fallible<bool> Answer::confirm(size_t operand, const kernels::Tally& tally) {
  if (!expected_[operand].by_tiles) return true;
  if (FastKernels* fast = checker_->fast()) {
    RETURN_IF_FAILED(fill_inputs());
    const auto plain = fast->one_element(recipe_.formulas.at(operand), tally.worst_index,
                                         reference_.operands[operand].terms);
    if (!plain) return plain.failure();
    const bool agrees = std::isnan(tally.worst_reference)
                            ? std::isnan(*plain)
                            : std::abs(*plain - tally.worst_reference) <= tally.largest_error / 4;
    if (agrees) return true;
    checker_->distrust =
        fmt::format("their reference gave {} where the plain one gives {}", tally.worst_reference, *plain);
  }
  use_formula(operand);
  return false;
}

}  // namespace gpurepro::inline worker
