#include "ops/attention/steps.h"

#include <algorithm>
#include <numeric>

#include "text/words.h"

namespace gpurepro::inline attention {
namespace {

constexpr int64_t most_block_scores = 1 << 22;
constexpr int64_t most_distinct_heads = 256;
constexpr int64_t most_scratch = 1 << 25;
constexpr double most_terms = 2e10;

bool is_of_keys(std::string_view tensor) { return tensor.ends_with('k') || tensor.ends_with('v'); }

// How many of `all` are copies of the one with this number, when the first `distinct` repeat.
double copies(int64_t number, int64_t distinct, int64_t all) {
  const int64_t count = (all - number + distinct - 1) / distinct;
  return static_cast<double>(count);
}

kernels::TokenAxes axes_of(const TensorShape& shape) {
  kernels::TokenAxes axes;
  std::ranges::copy(shape.dims, axes.size);
  std::ranges::copy(shape.strides, axes.stride);
  std::ranges::sort(axes.by_stride, std::greater(), [&](int axis) { return shape.strides[axis]; });
  return axes;
}

kernels::Lengths as_lengths(const Dims& list, int64_t batch) {
  kernels::Lengths lengths{.count = static_cast<int32_t>(std::clamp<int64_t>(batch, 1, std::ssize(list)))};
  std::ranges::copy(list, lengths.values);
  return lengths;
}

}  // namespace

// Adds the steps of one distinct head.
class AttentionSteps::Head {
 public:
  Head(const AttentionSteps& all, int64_t number, const double* scratch, std::vector<Step>& steps)
      : all_(all),
        sizes_(all.attention_),
        keys_(sizes_.key_count()),
        member_(number % all.distinct_.members),
        group_(number / all.distinct_.members % all.distinct_.groups),
        item_(number / all.distinct_.members / all.distinct_.groups),
        head_((group_ * all.distinct_.group_size) + member_),
        scratch_(scratch),
        steps_(steps) {}

  void add() {
    unpack("q", "q", false);
    unpack("k", "k across", true);
    unpack("v", "v", false);
    if (sizes_.is_backward()) {
      unpack("k", "k", false);
      unpack("v", "v across", true);
      unpack("do", "do", false);
    }
    for (first_ = 0; first_ < sizes_.queries; first_ += rows_) {
      rows_ = std::min(all_.block_rows_, sizes_.queries - first_);
      add_forward();
      if (sizes_.is_backward()) add_backward();
    }
  }

 private:
  // Where a row of this head's part of an area is. Inputs and blocks have room for one head only.
  const double* at(const std::string& name, int64_t row = 0) const {
    const Area& area = all_.areas_.at(name);
    const kernels::DistinctHeads heads = all_.heads_of(name);
    const bool is_result = name == "o" || name == "stats" || (name.starts_with('d') && name != "do");
    const int64_t before =
        is_result ? heads.number(item_, is_of_keys(name) ? group_ : head_) * (area.rows / heads.count()) : 0;
    return scratch_ + area.offset + ((before + row) * area.columns);
  }

  void store(const double* to, int64_t count, const Formula& formula, int64_t terms = 1) {
    steps_.push_back({formula, to - scratch_, count, terms});
  }

  void multiply(const double* to, int64_t rows, const kernels::DenseProduct& product) {
    store(to, rows * product.columns, product, product.terms);
  }

  void unpack(const std::string& name, const std::string& area, bool transposed) {
    const int64_t tokens = is_of_keys(name) ? keys_ : sizes_.queries;
    const int64_t width = name == "q" || name == "k" ? sizes_.head_size : sizes_.value_width();
    const int64_t number = all_.heads_of(name).number(item_, is_of_keys(name) ? group_ : head_);
    const Dims strides = transposed ? Dims{1, 1, 1, tokens} : Dims{1, 1, width, 1};
    store(at(area), tokens * width,
          kernels::Spread{.axes = axes_of({{1, 1, tokens, width}, strides}),
                          .pattern = all_.inputs_.patterns.at(name),
                          .first = number * tokens * width,
                          .factor = all_.inputs_.descale(name)});
  }

  kernels::MaskedScores masked_scores() const {
    constexpr int64_t unbounded = int64_t{1} << 40;
    kernels::MaskedScores masked{.scores = at("weights"),
                                 .keys = keys_,
                                 .first_query = first_,
                                 .query_length = static_cast<int64_t>(all_.query_lengths()(item_)),
                                 .key_length = static_cast<int64_t>(all_.key_lengths()(item_)),
                                 .has_bias = !sizes_.bias.empty(),
                                 .bias = all_.drawn("bias", bias_shape(sizes_)),
                                 .item = item_,
                                 .head = head_};
    const int64_t diagonal = sizes_.bottom_right ? masked.key_length - masked.query_length : 0;
    masked.least_offset = diagonal + 1 - sizes_.window.value_or(unbounded);
    masked.most_offset = diagonal + sizes_.keys_ahead().value_or(unbounded);
    return masked;
  }

  void add_forward() {
    const double* weights = at("weights");
    const int64_t width = sizes_.head_size;
    multiply(weights, rows_, {at("q", first_), width, 1, at("k across"), width, keys_, sizes_.logit_scale()});
    store(weights, rows_ * keys_, masked_scores());
    store(at("stats", first_), rows_, kernels::RowSummary{weights, keys_}, keys_);
    store(weights, rows_ * keys_, kernels::SoftmaxStep{weights, at("stats", first_), keys_});
    multiply(at("o", first_), rows_, {weights, keys_, 1, at("v"), keys_, sizes_.value_width()});
  }

  void add_backward() {
    const double* weights = at("weights");
    const double* slopes = at("slopes");
    const double* gradient = at("do", first_);
    const int64_t values = sizes_.value_width();
    const int64_t width = sizes_.head_size;
    const double scale = sizes_.logit_scale();
    const double alike = copies(member_, all_.distinct_.members, all_.distinct_.group_size);
    store(at("products"), rows_,
          kernels::OutputDot{at("o", first_), gradient, values, element_of(all_.type_),
                             1 / all_.inputs_.descale("o")},
          values);
    multiply(slopes, rows_, {gradient, values, 1, at("v across"), values, keys_});
    store(slopes, rows_ * keys_, kernels::SoftmaxStep{slopes, at("products"), keys_, weights});
    multiply(at("dq", first_), rows_, {slopes, keys_, 1, at("k"), keys_, width, scale});
    multiply(at("dk"), keys_, {slopes, 1, keys_, at("q", first_), rows_, width, scale * alike, at("dk")});
    multiply(at("dv"), keys_, {weights, 1, keys_, gradient, rows_, values, alike, at("dv")});
    if (!sizes_.bias_gradient) return;

    const auto is_summed = [&](const char* axis) { return !contains(sizes_.bias, axis); };
    double factor = is_summed("b") ? copies(item_, all_.distinct_.items, sizes_.batch) : 1;
    if (is_summed("h")) factor *= alike * copies(group_, all_.distinct_.groups, sizes_.key_head_count());
    const double* sums = at("dbias", is_summed("q") ? 0 : first_);
    const int64_t count = (is_summed("q") ? 1 : rows_) * (is_summed("k") ? 1 : keys_);
    store(sums, count, kernels::BlockSum{slopes, rows_, keys_, is_summed("q"), is_summed("k"), factor, sums},
          rows_ * keys_ / count);
  }

  const AttentionSteps& all_;
  const Attention& sizes_;
  int64_t keys_;
  int64_t member_;
  int64_t group_;
  int64_t item_;
  int64_t head_;
  const double* scratch_;
  std::vector<Step>& steps_;
  int64_t first_ = 0;  // query of the block
  int64_t rows_ = 0;
};

AttentionSteps::AttentionSteps(const Attention& attention, DataType type, AttentionInputs inputs)
    : attention_(attention), type_(type), inputs_(std::move(inputs)) {
  const int64_t group_size = attention.heads / attention.key_head_count();
  block_rows_ = std::clamp<int64_t>(most_block_scores / attention.key_count(), 1, attention.queries);
  distinct_ = {attention.batch, attention.key_head_count(), group_size, group_size};
  // Items may repeat only when their lengths do. Periods are odd, since tiles and grids seldom are.
  const int64_t cycle = std::lcm(query_lengths().count, key_lengths().count);
  int64_t cycles = (attention.batch + cycle - 1) / cycle;
  for (lay_out();
       distinct_.count() > most_distinct_heads || scratch_count_ > most_scratch || terms() > most_terms;
       lay_out()) {
    int64_t& period = *std::ranges::max({&cycles, &distinct_.groups, &distinct_.members}, {},
                                        [](const int64_t* one) { return *one; });
    if (period == 1) break;
    period = (period / 2) | 1;
    distinct_.items = std::min(cycles * cycle, attention.batch);
  }
}

void AttentionSteps::lay_out() {
  scratch_count_ = 0;
  const auto add = [&](const std::string& name, int64_t rows, int64_t columns) {
    areas_[name] = {scratch_count_, rows, columns};
    scratch_count_ = sum({scratch_count_, product({rows, columns})});
  };
  const auto add_result = [&](const std::string& name, int64_t rows, int64_t columns) {
    add(name, product({heads_of(name).count(), rows}), columns);
    if (is_fp8(type_) && name != "stats") add("largest " + name, areas_[name].rows, 1);
  };
  const int64_t queries = attention_.queries;
  const int64_t keys = attention_.key_count();
  const int64_t width = attention_.head_size;
  const int64_t values = attention_.value_width();
  add("q", queries, width);
  add("k across", width, keys);
  add("v", keys, values);
  add("weights", block_rows_, keys);
  add_result("stats", queries, 1);
  add_result("o", queries, values);
  if (!attention_.is_backward()) return;
  add("k", keys, width);
  add("v across", values, keys);
  add("do", queries, values);
  add("slopes", block_rows_, keys);
  add("products", block_rows_, 1);
  add_result("dq", queries, width);
  add_result("dk", keys, width);
  add_result("dv", keys, values);
  const Dims bias = bias_shape(attention_).dims;
  if (attention_.bias_gradient) add_result("dbias", bias[2], bias[3]);
}

double AttentionSteps::terms() const {
  return static_cast<double>(
      product({distinct_.count(), attention_.queries, attention_.key_count(),
               attention_.head_size + attention_.value_width(), attention_.is_backward() ? 3 : 1}));
}

kernels::DistinctHeads AttentionSteps::heads_of(const std::string& tensor) const {
  if (is_of_keys(tensor)) return {distinct_.items, distinct_.groups};
  if (!tensor.ends_with("bias")) return distinct_;
  kernels::DistinctHeads heads = contains(attention_.bias, "h") ? distinct_ : kernels::DistinctHeads{};
  heads.items = contains(attention_.bias, "b") ? distinct_.items : 1;
  return heads;
}

kernels::Lengths AttentionSteps::query_lengths() const {
  return as_lengths(attention_.padded ? query_lengths_of(attention_) : Dims{attention_.queries},
                    attention_.batch);
}

kernels::Lengths AttentionSteps::key_lengths() const {
  return as_lengths(attention_.padded ? key_lengths_of(attention_) : Dims{attention_.key_count()},
                    attention_.batch);
}

std::vector<Step> AttentionSteps::steps(const double* scratch) const {
  std::vector<Step> all;
  for (int64_t number = 0; number < distinct_.count(); ++number) Head(*this, number, scratch, all).add();
  for (const auto& [name, area] : areas_) {
    if (const auto rows = areas_.find("largest " + name); rows != areas_.end()) {
      all.push_back({kernels::RowSummary{scratch + area.offset, area.columns, false}, rows->second.offset,
                     area.rows, area.columns});
    }
  }
  return all;
}

kernels::Spread AttentionSteps::drawn(const std::string& name, const TensorShape& shape) const {
  return {.axes = axes_of(shape),
          .heads = heads_of(name),
          .pattern = inputs_.patterns.at(name),
          .row_shift = name == "bias" ? row_mask : 0};
}

kernels::Spread AttentionSteps::spread(const Tensor& tensor, const double* scratch) const {
  if (inputs_.patterns.contains(tensor.name)) return drawn(tensor.name, tensor.shape);
  kernels::Spread result{.axes = axes_of(tensor.shape),
                         .heads = heads_of(tensor.name),
                         .values = scratch + areas_.at(tensor.name).offset,
                         .factor = 1 / inputs_.descale(tensor.name)};
  if (tensor.name == "dbias") return result;
  result.is_padded = attention_.padded;
  result.lengths = is_of_keys(tensor.name) ? key_lengths() : query_lengths();
  if (!is_of_keys(tensor.name)) result.log_sums = scratch + areas_.at("stats").offset;
  return result;
}

kernels::RowSummary AttentionSteps::largest(const std::string& result, const double* scratch) const {
  const Area& rows = areas_.at("largest " + result);
  return {scratch + rows.offset, rows.rows, false};
}

}  // namespace gpurepro::inline attention
