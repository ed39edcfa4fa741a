// What is checked of one element, and the tally of many.
#pragma once

#include "kernels/evaluate.h"

namespace gpurepro::kernels {

// It has no initialisers, so that it can live in shared memory; Tally{} is all zeros.
struct Tally {
  int64_t compared;
  int64_t inexact;       // not the reference rounded to the type
  int64_t outliers;      // wrong by more than Comparison::outlier_error
  int64_t unwritten;     // NaN or infinite
  int64_t strays;        // written although they should have kept their poison
  double squared_error;  // of all but the outliers
  double squared_outlier_error;
  double squared_reference;
  double largest_reference;
  double largest_error;  // infinite if any element is unwritten or a stray
  int64_t worst_index;
  double worst_value;
  double worst_reference;
  uint64_t fingerprint;  // of all values, to tell whether two runs agree

  HOST_DEVICE void consider(double error, int64_t index, double value, double reference) {
    if (error < largest_error || (error == largest_error && index >= worst_index)) return;
    largest_error = error;
    worst_index = index;
    worst_value = value;
    worst_reference = reference;
  }

  HOST_DEVICE void merge(const Tally& other) {
    compared += other.compared;
    inexact += other.inexact;
    outliers += other.outliers;
    unwritten += other.unwritten;
    strays += other.strays;
    squared_error += other.squared_error;
    squared_outlier_error += other.squared_outlier_error;
    squared_reference += other.squared_reference;
    largest_reference = fmax(largest_reference, other.largest_reference);
    consider(other.largest_error, other.worst_index, other.worst_value, other.worst_reference);
    fingerprint += other.fingerprint;
  }
};

// As a reference: the library may leave anything in this element.
constexpr double unspecified = HUGE_VAL;

enum class Against : uint8_t {
  reference,
  checksum,  // `fingerprint` is the checksum, and `inexact` is not 0 if any element is no whole number
  poison,    // a red zone of `count` bytes; those that changed are strays, and `worst_index` is the first
};

struct Comparison {
  const void* data = nullptr;  // holds the elements from `first` on
  Element type = Element::f32;
  Against against = Against::reference;
  bool has_gaps = false;
  int64_t first = 0;
  int64_t count = 0;
  const double* reference = nullptr;  // by slot; NaN marks a gap that the call must leave alone
  int64_t first_slot = 0;             // that `reference` holds
  Sample sample;
  double outlier_error = HUGE_VAL;
  uint64_t base = 0;  // of the checksum

  // For all but a checksum, which only the fast kernel forms.
  HOST_DEVICE void operator()(int64_t i, Tally& tally) const {
    if (against == Against::poison) {
      if (static_cast<const uint8_t*>(data)[i] == poison_byte) return;
      ++tally.strays;
      return tally.consider(HUGE_VAL, first + i, 0, 0);
    }
    const double value = load(data, type, i);
    const int64_t slot = sample.slot(first + i);
    if (slot >= 0) return weigh(first + i, value, reference[slot - first_slot], tally);
    if (is_finite(value)) return mark(first + i, value, tally);
    if (!has_gaps) weigh(first + i, value, 0, tally);
  }

  HOST_DEVICE bool is_poison(int64_t i) const {
    for (int64_t byte = i * element_bytes(type); byte < (i + 1) * element_bytes(type); ++byte) {
      if (static_cast<const uint8_t*>(data)[byte] != poison_byte) return false;
    }
    return true;
  }

  HOST_DEVICE static void mark(int64_t index, double value, Tally& tally) {
    tally.fingerprint += scramble(bits_as<uint64_t>(value) >> 1U, index) ^ (value < 0 ? 1U : 0U);
  }

  HOST_DEVICE void weigh(int64_t index, double value, double wanted, Tally& tally) const {
    if (wanted == unspecified) return;
    if (is_nan(wanted) && is_nan(value) && (!has_gaps || is_poison(index - first))) return;
    if (is_nan(wanted) || !is_finite(value)) {
      tally.strays += is_nan(wanted) ? 1 : 0;
      tally.unwritten += is_nan(wanted) ? 0 : 1;
      return tally.consider(HUGE_VAL, index, value, wanted);
    }
    mark(index, value, tally);
    const double error = fabs(value - wanted);
    ++tally.compared;
    tally.inexact += value != rounded(type, wanted) ? 1 : 0;
    if (error > outlier_error) {
      ++tally.outliers;
      tally.squared_outlier_error += error * error;
    } else {
      tally.squared_error += error * error;
    }
    tally.squared_reference += wanted * wanted;
    if (fabs(wanted) > tally.largest_reference) tally.largest_reference = fabs(wanted);
    tally.consider(error, index, value, wanted);
  }
};

inline Comparison red_zone(const void* data, int64_t bytes) {
  Comparison zone;
  zone.data = data;
  zone.against = Against::poison;
  zone.count = bytes;
  return zone;
}

inline Tally tally_on_host(const Comparison& comparison) {
  Tally tally{};
  for (int64_t i = 0; i < comparison.count; ++i) comparison(i, tally);
  return tally;
}

}  // namespace gpurepro::kernels
