// What a graph's inputs hold. A log shows no values, and many would make a healthy library fault or overflow.
#pragma once

#include "ops/graph/problem.h"

namespace gpurepro::inline graph {

struct InputValues {
  enum class Kind {
    constant,
    data,      // either sign
    thinned,   // the same, but made smaller or sparser if the sums that it feeds would grow too large
    nonzero,   // whole numbers, for where a function has a step at zero
    positive,  // for a variance, a root, a logarithm or a divisor
  };

  Kind kind = Kind::data;
  double constant = 0;  // as it is stored: an e8m0 or e2m1 tensor holds it in each byte

  bool operator==(const InputValues&) const = default;
};

InputValues input_values(const Graph& graph, const Graph::Tensor& tensor, DataType type);

// The most that it may hold, if a node takes it as a length or as an index.
std::optional<int64_t> largest_index(const Graph& graph, const Graph::Tensor& tensor);

}  // namespace gpurepro::inline graph
