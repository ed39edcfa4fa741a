// What an operation's outputs must be for one set of inputs.
#pragma once

#include <vector>

#include "worker/checking/checker.h"

namespace gpurepro::inline worker {

class Answer {
 public:
  // Fills the inputs at `addresses`, which are by operand, and takes all the memory that checking needs.
  static Fallible<Answer> compute(Reference reference, Values values, std::vector<CUdeviceptr> addresses,
                                  Checker& checker);

  const Reference& reference() const { return reference_; }

  // Fills the inputs again, after another answer has used the same buffers.
  MaybeFailure fill_inputs() const;

  // The comparison of an output that needs no work first: with its reference, or else by its checksum.
  std::optional<kernels::Comparison> first_look(size_t operand) const;

  // What the tally of that comparison shows. Nothing if it is a checksum that does not fit.
  std::optional<kernels::Tally> read(size_t operand, const kernels::Comparison& look,
                                     const kernels::Tally& tally) const;

  // Element by element. A reference is computed when first needed, and kept if there was room for all of it.
  Fallible<kernels::Tally> compare(size_t operand, double outlier_error = HUGE_VAL);

  // Whether the plain formula bears out the tally's worst element. If not, it gives all references from now
  // on.
  Fallible<bool> confirm(size_t operand, const kernels::Tally& tally);

  bool is_sampled(size_t operand) const {
    return expected_[operand].sample.count < expected_[operand].sample.total;
  }

 private:
  struct Expected {
    kernels::Sample sample;
    Numbers values;
    int64_t room = 0;                   // in `values`
    std::optional<int64_t> first_held;  // the slot at which `values` start, once worked out
    bool by_tiles = false;
    std::optional<uint64_t> checksum;

    bool is_held() const { return first_held && room >= sample.count; }
  };

  bool suits_tiles(size_t operand) const;
  MaybeFailure require_affordable() const;
  MaybeFailure fill(Operand::Use use) const;
  MaybeFailure run_steps() const;
  MaybeFailure expect(size_t operand);
  void use_formula(size_t operand);
  MaybeFailure work_out(size_t operand, int64_t first);
  kernels::Comparison comparison(size_t operand, int64_t first) const;

  Reference reference_;
  Values values_ = Values::integers;
  Recipe recipe_;
  std::vector<CUdeviceptr> addresses_;
  Checker* checker_ = nullptr;
  Numbers scratch_;
  std::vector<Expected> expected_;  // by operand
};

constexpr bool is_output(const Operand& operand) {
  return operand.use == Operand::Use::output || operand.use == Operand::Use::accumulated;
}

// What each byte of an operand that is no input holds before a call.
constexpr uint8_t starting_byte(const Operand& operand) {
  return operand.use == Operand::Use::accumulated ? 0 : kernels::poison_byte;
}

}  // namespace gpurepro::inline worker
