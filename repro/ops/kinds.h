// The one list of the kinds of operation, by their folders.
#pragma once

#include "ops/problem.h"

// clang-format off
#define GPUREPRO_KINDS(X) \
  X(convolution)          \
  X(gemm)                 \
  X(attention)            \
  X(batch_norm)           \
  X(pooling)              \
  X(rnn)                  \
  X(graph)                \
  X(allocate)             \
  /* end */
// clang-format on

namespace gpurepro::inline ops {

// A problem with no sizes yet for each value of a scenario's `kind`, and the first of each folder.
const std::vector<Problem>& blank_problems();
const std::vector<Problem>& one_of_each_family();

// The place of the problem's folder in the list.
size_t family_number(const Problem& problem);

}  // namespace gpurepro::inline ops
