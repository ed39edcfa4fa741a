// The arithmetic of a graph's operations, on whole tensors in row-major order.
#pragma once

#include <cudnn.h>

#include "fake/arithmetic/array.h"

namespace gpurepro::fake {

// For each element of `whole`, its element in `part`, whose every size divides that of `whole`. One of 1 is
// broadcast, and a larger one serves a run of neighbours, as a key head serves its query heads.
Sizes places_in(const Sizes& part, const Sizes& whole);
bool spreads_over(const Sizes& part, const Sizes& whole);

struct Pointwise {
  cudnnPointwiseMode_t mode;
  double lower_clip = 0;
  double upper_clip = HUGE_VAL;
  double slope = 0;
  double elu_alpha = 1;
  double softplus_beta = 1;
  double swish_beta = 1;

  // In a backward mode, `b` is the gradient.
  double operator()(double x, double b, double t) const;
};

double reduce(cudnnReduceTensorOp_t how, const Values& terms);

}  // namespace gpurepro::fake
