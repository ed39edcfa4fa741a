// Tells rounding from a fault. All tolerances are in judgement.cpp.
#pragma once

#include <string>

#include "attempt/algorithm.h"
#include "kernels/compare.h"
#include "worker/checking/reference.h"

namespace gpurepro::inline worker {

// What may be asked of one output.
struct Criteria {
  DataType type = DataType::f32;  // the operation's
  bool reduced = false;           // TF32, or inputs converted down
  bool transform = false;         // FFT or Winograd
  bool large_tiles = false;       // it may be Winograd for a 5x5 filter, whether it says so or not
  bool undeclared = false;        // a graph engine, which may use a transform without a note that says so
  bool exact = true;              // a direct algorithm would be bit-exact on these inputs
  bool real_inputs = false;
  bool only_finite = false;
  bool plain_sums = true;   // an element is one sum of inputs or of their products, with no more to it
  bool short_sums = false;  // which may be kept in a 16-bit type
  double roundings = 0;     // see Operand
  double least_scale = 1;
  int64_t longest_sum = 1;
  kernels::Element stored = kernels::Element::f32;  // the output's own type
  double sum_error = 0;                             // see Operand
};

Criteria criteria_for(const Op& op, const Algorithm& algorithm);

struct Judgement {
  Outcome outcome = Outcome::pass;
  double relative_error = 0;
  std::string reason;  // unless it passed
};

// The diffuse relative L2 error that is still rounding.
double rounding_allowed(const Criteria& criteria);

// If `judge` needs a second tally to tell whether the largest errors stand out: the least error of an
// outlier.
std::optional<double> outlier_threshold(const kernels::Tally& first, const Criteria& criteria);

// "element 5 is 3, not 2 (bits 0x400000 differ)"
std::string wrong_element_text(int64_t index, double value, double wanted, kernels::Element stored);

Judgement judge(const kernels::Tally& tally, const Criteria& criteria);

// By how much an element of another good launch may differ from that of the one with this tally.
double rounding_between_launches(const kernels::Tally& tally, DataType type);

}  // namespace gpurepro::inline worker
