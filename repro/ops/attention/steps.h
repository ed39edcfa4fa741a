// The steps that work out attention's results, packed, in the reference's scratch.
#pragma once

#include "kernels/attention.h"
#include "ops/attention/inputs.h"

namespace gpurepro::inline attention {

class AttentionSteps {
 public:
  // As many heads get inputs of their own as the reference can afford.
  AttentionSteps(const Attention& attention, DataType type, AttentionInputs inputs);

  int64_t scratch_count() const { return scratch_count_; }
  double terms() const;

  std::vector<Step> steps(const double* scratch) const;

  // The formula of a tensor that has heads, by its name. It gives stored values.
  kernels::Spread spread(const Tensor& tensor, const double* scratch) const;
  // The largest magnitude of a result, for the outputs of FP8.
  kernels::RowSummary largest(const std::string& result, const double* scratch) const;

  kernels::Lengths query_lengths() const;
  kernels::Lengths key_lengths() const;

 private:
  class Head;

  // A packed array in the scratch.
  struct Area {
    int64_t offset = 0;
    int64_t rows = 0;
    int64_t columns = 0;
  };

  void lay_out();
  kernels::DistinctHeads heads_of(const std::string& tensor) const;
  kernels::Spread drawn(const std::string& name, const TensorShape& shape) const;

  Attention attention_;
  DataType type_;
  AttentionInputs inputs_;
  kernels::DistinctHeads distinct_;
  int64_t block_rows_ = 1;
  std::map<std::string, Area> areas_;
  int64_t scratch_count_ = 0;
};

}  // namespace gpurepro::inline attention
