// What a graph's outputs must be: its nodes as steps of plain arithmetic, inputs that keep those steps well
// behaved, and how far each output can then be trusted. The worker and the exports each carry it out.
#pragma once

#include <array>

#include "ops/graph/problem/inputs.h"

namespace gpurepro::inline graph {

// What can be asked of a healthy library's value.
enum class Trust { compared, finite, nothing };

struct GraphStep {
  enum class Kind {
    input,
    pointwise,  // `function` is a node's `op`. A smaller operand is broadcast
    index,      // along `axis`
    reduce,     // to its own dims, by `function`: add, min or max
    matmul,
    convolution,  // `function` is the node's `op`, and its operands are in the order of the node's ports
    pool,         // `function` is the resampling's mode
    view,  // its axes are those of the operand in `order`; with none, the same elements in row-major order
    unknown,
  };

  Kind kind = Kind::pointwise;
  std::string function;
  Dims dims;
  std::vector<size_t> from;  // earlier steps
  std::array<double, 3> parameters{};
  int64_t axis = 0;
  Dims order;
  Dims window;  // this and the next three have a number for each spatial axis
  Dims stride;
  Dims dilation;
  Dims padding;
  bool is_flipped = false;
  InputValues values;

  const Graph::Tensor* tensor = nullptr;  // that holds it, if any does
  GraphType compute = GraphType::f64;
  std::optional<double> normalized_over;  // so many elements have a root mean square of 1
  Trust trust = Trust::compared;          // at best
  std::string doubt;                      // why no better
};

// In the order of the nodes. They point into the graph, which must be valid.
std::vector<GraphStep> steps_of(const Graph& graph, DataType type);

// How many terms one element of the step has.
int64_t terms_of(const GraphStep& step, const std::vector<GraphStep>& steps);

struct Calculation {
  struct Output {
    size_t step = 0;
    Trust trust = Trust::compared;
    bool starts_at_zero = false;  // the library may add to it
    double typical = 1;           // an estimate of its root mean square
  };

  std::vector<GraphStep> steps;
  std::map<std::string, Output> outputs;  // by tensor
  bool has_reals = false;                 // or else the inputs are whole numbers
  double thinning = 1;                 // the density of thinned whole numbers, or the size of thinned reals
  bool exact = true;                   // an engine that sums directly gives every compared bit
  DataType precision = DataType::f32;  // the narrowest type that it may round to
  std::string unverified;              // why some output is not compared

  // By step: whether a compared output is made of it.
  std::vector<bool> needed() const;
};

// A graph that real values would make unpredictable gets whole numbers even if it is asked for reals.
Calculation calculation_for(const Graph& graph, DataType type, bool reals);

}  // namespace gpurepro::inline graph
