// Which sizes of a graph follow from which, so that one can change and the rest keep up.
#pragma once

#include "ops/graph/problem.h"

namespace gpurepro::inline graph {

// A convolution's or a resampling's tensors, by their part in the forward pass.
struct SlidingWindow {
  const Graph::Tensor* x;
  const Graph::Tensor* w;  // null for a resampling
  const Graph::Tensor* y;

  size_t axes() const { return x->dims.size() - 2; }
};
std::optional<SlidingWindow> window_in(const Graph& graph, const Graph::Node& node);

// The sizes that y must have after its batch and channels; 0 where the window does not fit.
Dims output_axes(const SlidingWindow& window, const Graph::Node& node);

// For each axis of a reshape's output, the input's axis with its size and stride. Nothing if it is no
// transposition.
std::optional<Dims> transposition(const Graph::Tensor& x, const Graph::Tensor& y);

// Finds the ties among the present sizes. A graph that is not valid has none.
Graph tied(Graph graph);

// After the first axis of a tie has changed. A tensor whose sizes change loses its gaps.
Graph with_ties_followed(Graph graph);

}  // namespace gpurepro::inline graph
