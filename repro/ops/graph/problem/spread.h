// How large each step's values get, and so whether a healthy library must agree with our reference on them.
#pragma once

#include "ops/graph/problem/calculation.h"

namespace gpurepro::inline graph {

struct Spread {
  double least = 0;
  double most = 0;
  double typical = 0;       // an estimate of the root mean square
  bool is_centred = false;  // either sign is as likely, so a sum of them grows as a root
  bool is_whole = false;
  bool is_exact = false;       // a library that sums directly has these very values
  bool may_transform = false;  // but a convolution on the way may be FFT or Winograd
  std::optional<double>
      peak;  // as in a softmax, each stretch that reduces to `peak_dims` has this as its largest
  Dims peak_dims;
  Trust trust = Trust::compared;
  std::string doubt;

  double magnitude() const { return std::max(-least, most); }

  // Keeps the first reason for the lowest trust.
  void lower(Trust to, std::string_view why) {
    if (to <= trust) return;
    trust = to;
    doubt = why;
  }
};

// By step. The bounds of a sum are ten deviations wide.
std::vector<Spread> spreads_of(const Calculation& calculation, DataType type);

}  // namespace gpurepro::inline graph
