#include "worker/checking/judgement.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace gpurepro::inline worker {
namespace {

struct Tolerance {
  double rounding;       // a diffuse relative L2 error up to this is rounding
  double far;            // above this it is a fault; between the two, inconclusive
  double far_transform;  // the same for FFT and Winograd, which magnify a short type's rounding
  double unit;           // the relative step between two values of the output type
};

// For what is more than a plain sum, and for large Winograd tiles. On an H200, f32 errors reach 7.7e-4 in an
// engine that has those and does not say so. The other rows are set from the precision of the type. One
// constant kept as a float in an f64 kernel would give 1e-7.
constexpr Tolerance f64_tolerance{1e-9, 1e-5, 1e-5, 0x1p-52};
constexpr Tolerance f32_tolerance{2e-3, 2e-2, 2e-2, 0x1p-23};
constexpr Tolerance tf32_tolerance{1e-2, 1e-1, 7e-1, 0x1p-23};
constexpr Tolerance f16_tolerance{2e-2, 2e-1, 7e-1, 0x1p-10};
constexpr Tolerance bf16_tolerance{6e-2, 4e-1, 7e-1, 0x1p-7};
constexpr Tolerance e4m3_tolerance{1.5e-1, 5e-1, 7e-1, 0x1p-3};
constexpr Tolerance e5m2_tolerance{2.5e-1, 6e-1, 7e-1, 0x1p-2};

// Winograd's 13x13 tiles magnify even f32's rounding to anything from 1e-4 to 0.3, depending on
// interpolation points that cuDNN does not publish. An output that is all wrong has an error of 1 or more.
constexpr double far_for_large_tiles = 0.7;

// An error is isolated when at most one element in `rarity` is near it and the rest are `contrast`
// times smaller. Rounding does not do that: the worst corner of a 13x13 tile reaches about 110.
constexpr int64_t rarity = 20;
constexpr double contrast = 200;
constexpr double direct_contrast = 50;

const Tolerance& tolerance_for(const Criteria& criteria) {
  switch (criteria.type) {
    case DataType::f64: return f64_tolerance;
    case DataType::f16: return f16_tolerance;
    case DataType::bf16: return bf16_tolerance;
    case DataType::e4m3: return e4m3_tolerance;
    case DataType::e5m2: return e5m2_tolerance;
    default: return criteria.reduced ? tf32_tolerance : f32_tolerance;
  }
}

double root_mean(double squares, int64_t count) {
  return std::sqrt(squares / static_cast<double>(std::max<int64_t>(count, 1)));
}

double scale_of(const kernels::Tally& tally, const Criteria& criteria) {
  return std::max(root_mean(tally.squared_reference, tally.compared), criteria.least_scale);
}

bool must_be_exact(const Criteria& criteria) { return criteria.exact && !criteria.transform; }
bool is_narrow(const Criteria& criteria) {
  return is_half(criteria.type) || (criteria.reduced && criteria.type != DataType::f64);
}

// Whether its rounding is that of one sum, and not magnified by an unknown amount.
bool is_bounded(const Criteria& criteria) {
  return criteria.plain_sums && !criteria.large_tiles &&
         !(is_narrow(criteria) && (criteria.transform || criteria.undeclared));
}

// Among exact sums, even one flipped low bit is no rounding. A hidden transform can look like that where
// the output is small, or 16 bits round most of its errors away.
bool has_few_flipped_bits(const kernels::Tally& tally, const Criteria& criteria) {
  const bool may_round =
      (criteria.undeclared || criteria.large_tiles) && (is_half(criteria.type) || tally.compared < 256);
  return must_be_exact(criteria) && !may_round &&
         tally.inexact <= std::max<int64_t>(1, tally.compared / 1000);
}

// An element that is off by no more than this may only be rounded.
double element_bound(const kernels::Tally& tally, const Criteria& criteria) {
  const Tolerance& tolerance = tolerance_for(criteria);
  const double scale = scale_of(tally, criteria);
  const double last_bit = tolerance.unit * tally.largest_reference;
  // Where most elements are zero, the others are far above the root mean square.
  if (criteria.real_inputs)
    return last_bit + (3 * rounding_allowed(criteria) * std::max(scale, tally.largest_reference / 4));
  // Nearer another whole number, or past the tolerance.
  const double least =
      criteria.exact ? std::min(tolerance.rounding * scale, 0.25) : tolerance.rounding * scale;
  return must_be_exact(criteria) && !criteria.large_tiles ? least : std::max(least, 4 * last_bit);
}

bool is_isolated(const kernels::Tally& tally, const Criteria& criteria) {
  if (has_few_flipped_bits(tally, criteria)) return true;
  const bool is_even =
      criteria.roundings > 0 || (criteria.real_inputs && is_bounded(criteria) && !criteria.transform);
  const int64_t rest = tally.compared - tally.outliers;
  return rest >= (must_be_exact(criteria) || is_even ? 1 : 8) &&
         tally.outliers <= std::max<int64_t>(1, tally.compared / rarity) &&
         tally.largest_error >
             std::max(element_bound(tally, criteria),
                      (is_even ? direct_contrast : contrast) * root_mean(tally.squared_error, rest));
}

// The error of a running sum grows with its length. A 16-bit operation may keep its sums in 16 bits,
// which whole numbers survive and real values do not.
double drift_of_long_sum(const Criteria& criteria) {
  if (criteria.exact) return 0;
  const double unit = tolerance_for(criteria).unit;
  return static_cast<double>(criteria.longest_sum) / 8 *
         (criteria.real_inputs ? unit : std::min(unit, f32_tolerance.unit));
}

double far_error(const Criteria& criteria) {
  return criteria.transform ? tolerance_for(criteria).far_transform : tolerance_for(criteria).far;
}

// Large tiles and long sums can explain an error that is far, so it is no fault; nor does it pass.
double explicable_error(const Criteria& criteria) {
  const bool magnifies = criteria.large_tiles && criteria.type != DataType::f64;
  return std::max(magnifies ? far_for_large_tiles : 0, drift_of_long_sum(criteria));
}

}  // namespace

// Rounding errors of f32 add up as the root of a sum's length. Tensor cores cut bits off, so theirs add up
// in proportion. On an H200: 3e-7 in f32, 2.5e-6 in an engine that declares nothing, 1.4e-6 with Winograd,
// and with TF32 6.9e-4, or 1.6e-3 in a sum of 409,600.
double rounding_allowed(const Criteria& criteria) {
  const Tolerance& widest = tolerance_for(criteria);
  if (criteria.roundings > 0) return criteria.roundings * widest.unit;
  if (!is_bounded(criteria) || is_fp8(criteria.type))
    return std::min(widest.rounding + criteria.sum_error, widest.far);
  const auto terms = static_cast<double>(criteria.longest_sum);
  const double root = std::sqrt(terms);
  double allowed = 4e-3 + (terms * 0x1p-26);
  if (is_half(criteria.type)) {
    allowed = (widest.unit * (criteria.short_sums ? std::max(4.0, root / 2) : 4)) + (terms * 0x1p-26);
  } else if (!is_narrow(criteria)) {
    allowed = widest.unit * (160 + (2 * root)) * (criteria.transform ? 10 : 1);
  }
  return std::min(allowed + criteria.sum_error, widest.far);
}

std::optional<double> outlier_threshold(const kernels::Tally& first, const Criteria& criteria) {
  if (criteria.only_finite || first.inexact == 0 || first.unwritten + first.strays > 0) return std::nullopt;
  if (!has_few_flipped_bits(first, criteria) && first.largest_error <= element_bound(first, criteria))
    return std::nullopt;
  return first.largest_error / 8;
}

std::string wrong_element_text(int64_t index, double value, double wanted, kernels::Element stored) {
  return fmt::format("element {} is {:.9g}, not {:.9g} (bits {:#x} differ)", with_commas(index), value,
                     wanted, kernels::stored_bits(stored, value) ^ kernels::stored_bits(stored, wanted));
}

Criteria criteria_for(const Op& op, const Algorithm& algorithm) {
  const auto noted = [&](std::string_view word) {
    return std::ranges::any_of(algorithm.notes,
                               [&](const std::string& note) { return contains(note, word); });
  };
  return {.type = op.dtype,
          .reduced = algorithm.numerical_class == NumericalClass::reduced || op.math() != Math::fma,
          .transform =
              algorithm.numerical_class == NumericalClass::transform || noted("fft") || noted("winograd"),
          .large_tiles = (noted("winograd") || op.api() == Api::graph) && has_feature(op, "large_tiles"),
          .undeclared = op.has_engines() && op.api() == Api::graph,
          // cublasHgemm, a split sum, and atomic additions to the output.
          .short_sums = op.interface() == "classic" || noted("reduced_precision_reduction") ||
                        is_nondeterministic(op, algorithm)};
}

Judgement judge(const kernels::Tally& tally, const Criteria& criteria) {
  const double scale = scale_of(tally, criteria);
  const double error = root_mean(tally.squared_error + tally.squared_outlier_error, tally.compared) / scale;
  const auto conclude = [&](Outcome outcome, std::string reason) {
    return Judgement{outcome, error, std::move(reason)};
  };

  if (tally.strays > 0) {
    return conclude(Outcome::stray_write,
                    fmt::format("{} between its rows overwritten", counted(tally.strays, "element")));
  }
  if (tally.unwritten > 0) {
    return conclude(Outcome::wrong_result,
                    fmt::format("{} never written or not finite, the first at {}",
                                counted(tally.unwritten, "element"), with_commas(tally.worst_index)));
  }
  if (criteria.only_finite || tally.inexact == 0) return conclude(Outcome::pass, {});

  const std::string worst =
      wrong_element_text(tally.worst_index, tally.worst_value, tally.worst_reference, criteria.stored);
  if (is_isolated(tally, criteria)) {
    return conclude(Outcome::wrong_result,
                    fmt::format("{} of {} wrong; {}", counted(tally.outliers, "element"),
                                with_commas(tally.compared), worst));
  }
  const double allowed = rounding_allowed(criteria);
  const std::string figures =
      fmt::format("relative error {:.1e} against a tolerance of {:.0e}; {}", error, allowed, worst);
  if (error > far_error(criteria))
    return conclude(error > explicable_error(criteria) ? Outcome::wrong_result : Outcome::inconclusive,
                    figures);
  // How far a transform magnifies a short type's rounding is not known.
  const bool magnified = criteria.large_tiles || (criteria.transform && is_narrow(criteria));
  if (criteria.real_inputs && magnified && criteria.type != DataType::f64) return conclude(Outcome::pass, {});

  // Too common to be isolated, too uneven to be rounding: past an element's bound, or off by whole numbers
  // in an output that is mostly exact.
  const double last_bits = 2 * tolerance_for(criteria).unit * std::abs(tally.worst_reference);
  const bool patchy = criteria.real_inputs ? tally.largest_error > element_bound(tally, criteria)
                                           : must_be_exact(criteria) && tally.inexact < tally.compared / 2 &&
                                                 tally.largest_error >= std::max(1.0, last_bits);
  return error > allowed || patchy ? conclude(Outcome::inconclusive, figures) : conclude(Outcome::pass, {});
}

// Two good results can lie on either side of the reference, and a later one can be a little worse.
double rounding_between_launches(const kernels::Tally& tally, DataType type) {
  return (4 * tally.largest_error) +
         (tolerance_for({.type = type}).unit * std::max(tally.largest_reference, 1.0));
}

}  // namespace gpurepro::inline worker
