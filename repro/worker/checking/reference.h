// How to check an operation: its operands, and formulas for what its outputs must be.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernels/product.h"
#include "kernels/tensor.h"
#include "ops/op.h"
#include "ops/window.h"
#include "worker/checking/formula.h"

namespace gpurepro::inline worker {

// Small integers find faults, since a correct kernel is then bit-exact. Reals are dense and use
// every bit, so they find what that leaves idle, and measure precision and time.
enum class Values { integers, reals };

struct Operand {
  enum class Use {
    input,        // filled from its pattern
    derived,      // an input that is an earlier pass's output, filled from its formula
    output,       // poisoned before each call, and compared with its formula after
    accumulated,  // an output that the call adds to, so it starts at zero
    opaque,       // the library's own, such as an RNN's reserve: guarded, never compared
  };

  std::string name;
  Use use = Use::input;
  DataType type = DataType::f32;
  int64_t elements = 0;
  kernels::Pattern pattern;  // for an input
  int64_t terms = 1;         // the work in one element of the formula, to size samples and launches
  double least_scale = 1;    // errors count against the reference's RMS, or against this if that is smaller
  double roundings = 0;   // if it is never exact: the error that is rounding, in last places of its precision
  bool has_gaps = false;  // the formula gives NaN where the call must not write
  bool may_misalign = true;
  bool only_finite = false;           // an output that no formula predicts; its own is ignored
  std::optional<DataType> precision;  // the type whose tolerances hold, if not the operation's
  bool exact = true;                  // as Reference::exact, for this output alone
  double sum_error = 0;               // a relative error of the library's sums, beside rounding
};

// Stores formula(0) to formula(count - 1) in the scratch, from `offset` on.
struct Step {
  Formula formula;
  int64_t offset = 0;
  int64_t count = 0;
  int64_t terms = 1;
};

// An output that the fast kernels can work out too. Its formula remains the judge.
struct ProductOutput {
  size_t operand = 0;
  kernels::Product product;
  std::optional<Formula> start;  // what the sums are added to, if not zero
};

struct Recipe {
  std::vector<Step> steps;        // run first, in order, and never on a sample
  std::vector<Formula> formulas;  // by operand; empty for inputs and opaque ones
  std::optional<ProductOutput> product;
};

struct Reference {
  std::vector<Operand> operands;  // in the order in which a Plan takes their addresses
  bool exact = true;              // on integers, a direct algorithm must be bit-exact
  int64_t longest_sum = 1;        // the most terms that the library adds up for one value
  bool well_formed = true;        // not so for sizes that are sent as logged and define no result
  std::string unverified;         // what has no reference, and why; the best outcome is then `unverified`
  int64_t scratch_count = 0;      // doubles, which start at zero

  // `sources` is by operand, and only those of inputs may be read.
  std::function<Recipe(const std::vector<kernels::Source>& sources, const double* scratch)> recipe;
};

// An operand for each of the problem's tensors, with a seed of its own. `terms` is the length of the longest
// sum of products of two inputs. Integers get sparser where such a sum could outgrow the whole numbers that
// the type holds exactly.
std::vector<Operand> operands_of(const Problem& problem, DataType type, Values values, uint64_t seed,
                                 int64_t terms);

// The density of integers that keeps a sum of `terms` products within `largest`.
float density_for(double largest, int64_t terms);
double largest_exact_integer(DataType type);

kernels::Element element_of(DataType type);
kernels::Tensor kernel_tensor(const TensorShape& shape, Layout layout);
kernels::WindowMap kernel_window_map(const Window& window);

}  // namespace gpurepro::inline worker
