// Attention in fp64. A head is worked out a block of queries at a time, so memory is linear in its length.
#pragma once

#include "kernels/compare.h"

namespace gpurepro::kernels {

// How many tokens each item of a batch has. The list repeats.
struct Lengths {
  int32_t values[16] = {};
  int32_t count = 1;

  HOST_DEVICE double operator()(int64_t item) const { return values[item % count]; }
};

// The axes of a strided [batch, heads, tokens, width] tensor whose elements do not overlap.
struct TokenAxes {
  int64_t size[4] = {1, 1, 1, 1};
  int64_t stride[4] = {1, 1, 1, 1};
  int32_t by_stride[4] = {0, 1, 2, 3};  // the longest first

  // False for an index that lies between the elements.
  HOST_DEVICE bool locate(int64_t index, int64_t* at) const {
    for (const int32_t axis : by_stride) {
      at[axis] = size[axis] == 1 ? 0 : index / stride[axis];
      index -= at[axis] * stride[axis];
      if (at[axis] >= size[axis]) return false;
    }
    return index == 0;
  }
};

// Which heads have inputs of their own. The others repeat them, and so have the same results.
struct DistinctHeads {
  int64_t items = 1;
  int64_t groups = 1;      // of an item; a group is the heads that share a key head
  int64_t members = 1;     // of a group
  int64_t group_size = 1;  // its members, distinct or not

  HOST_DEVICE int64_t count() const { return items * groups * members; }
  HOST_DEVICE int64_t number(int64_t item, int64_t head) const {
    return ((((item % items) * groups) + (head / group_size % groups)) * members) +
           (head % group_size % members);
  }
};

// A tensor as the library sees it, from packed values for its distinct heads.
struct Spread {
  TokenAxes axes;
  DistinctHeads heads;
  const double* values = nullptr;  // or else the pattern gives them
  Pattern pattern;
  int64_t first = 0;
  double factor = 1;

  // What stands for a token in the padding, and for a query that sees no key, if `log_sums` marks such.
  bool is_padded = false;
  Lengths lengths;
  double in_padding = unspecified;
  const double* log_sums = nullptr;
  double without_keys = unspecified;

  // Added to every 16th token's values: as a bias, it masks the whole row as frameworks do.
  double row_shift = 0;

  HOST_DEVICE double at(int64_t item, int64_t head, int64_t token, int64_t column) const {
    const int64_t row = (heads.number(item, head) * axes.size[2]) + token;
    if (is_padded && static_cast<double>(token) >= lengths(item)) return in_padding;
    if (log_sums != nullptr && !is_finite(log_sums[row])) return without_keys;
    const int64_t index = first + (row * axes.size[3]) + column;
    if (values != nullptr) return factor * values[index];
    return factor * (token % 16 == 5 ? rounded(pattern.type, pattern(index) + row_shift) : pattern(index));
  }

  HOST_DEVICE double operator()(int64_t index) const {
    int64_t place[4];
    return axes.locate(index, place) ? at(place[0], place[1], place[2], place[3]) : not_a_number();
  }
};

// start + factor * a b, where b is row-major.
struct DenseProduct {
  const double* a = nullptr;
  int64_t a_row_step = 0;
  int64_t a_term_step = 0;
  const double* b = nullptr;
  int64_t terms = 0;
  int64_t columns = 0;
  double factor = 1;
  const double* start = nullptr;

  HOST_DEVICE double operator()(int64_t index) const {
    const double* row = a + (index / columns * a_row_step);
    const double* column = b + (index % columns);
    double sum = 0;
    for (int64_t term = 0; term < terms; ++term) sum += row[term * a_term_step] * column[term * columns];
    return (start != nullptr ? start[index] : 0) + (factor * sum);
  }
};

// The scores of a block of queries with their bias, and minus infinity where they are masked.
struct MaskedScores {
  const double* scores = nullptr;
  int64_t keys = 0;
  int64_t first_query = 0;
  int64_t query_length = 0;
  int64_t key_length = 0;
  int64_t least_offset = 0;  // of a key that is seen, from its query
  int64_t most_offset = 0;
  bool has_bias = false;
  Spread bias;
  int64_t item = 0;
  int64_t head = 0;

  HOST_DEVICE double operator()(int64_t index) const {
    const int64_t query = first_query + (index / keys);
    const int64_t key = index % keys;
    if (query >= query_length || key >= key_length || key - query < least_offset || key - query > most_offset)
      return -HUGE_VAL;
    return scores[index] +
           (has_bias ? bias.at(item, head, query % bias.axes.size[2], key % bias.axes.size[3]) : 0);
  }
};

// Of each row: the logarithm of the sum of exponentials, or the largest magnitude.
struct RowSummary {
  const double* values = nullptr;
  int64_t columns = 0;
  bool is_log_sum = true;

  HOST_DEVICE double operator()(int64_t index) const {
    const double* row = values + (index * columns);
    double most = -HUGE_VAL;
    for (int64_t i = 0; i < columns; ++i) most = fmax(most, is_log_sum ? row[i] : fabs(row[i]));
    if (!is_log_sum || !is_finite(most)) return most;
    double sum = 0;
    for (int64_t i = 0; i < columns; ++i) sum += exp(row[i] - most);
    return most + log(sum);
  }
};

// The softmax of the scores; or, given its results, the scores' gradient from that of the results.
struct SoftmaxStep {
  const double* values = nullptr;
  const double* by_row = nullptr;  // the log sums, or the OutputDots
  int64_t keys = 0;
  const double* weights = nullptr;

  HOST_DEVICE double operator()(int64_t index) const {
    const double difference = values[index] - by_row[index / keys];
    if (weights != nullptr) return weights[index] * difference;
    return is_finite(values[index]) ? exp(difference) : 0;
  }
};

// A query's output times its gradient. The output is rounded, since that is how the library gets it.
struct OutputDot {
  const double* output = nullptr;
  const double* gradient = nullptr;
  int64_t width = 0;
  Element stored = Element::f64;
  double stored_scale = 1;

  HOST_DEVICE double operator()(int64_t row) const {
    double sum = 0;
    for (int64_t i = row * width; i < (row + 1) * width; ++i)
      sum += rounded(stored, output[i] * stored_scale) * gradient[i];
    return sum / stored_scale;
  }
};

// start + factor * a block of values, summed down its rows or along them where the result has only one.
struct BlockSum {
  const double* values = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  bool sums_rows = false;
  bool sums_columns = false;
  double factor = 1;
  const double* start = nullptr;

  HOST_DEVICE double operator()(int64_t index) const {
    const double* corner = values + (sums_columns ? index * columns : index);
    double sum = 0;
    for (int64_t row = 0; row < (sums_rows ? rows : 1); ++row) {
      for (int64_t column = 0; column < (sums_columns ? columns : 1); ++column)
        sum += corner[(row * columns) + column];
    }
    return start[index] + (factor * sum);
  }
};

GPUREPRO_FORMULA(Lengths)
GPUREPRO_FORMULA(Spread)
GPUREPRO_FORMULA(DenseProduct)
GPUREPRO_FORMULA(MaskedScores)
GPUREPRO_FORMULA(RowSummary)
GPUREPRO_FORMULA(SoftmaxStep)
GPUREPRO_FORMULA(OutputDot)
GPUREPRO_FORMULA(BlockSum)

}  // namespace gpurepro::kernels
