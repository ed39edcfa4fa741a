// The shapes of attention's tensors, from its sizes and back.
#include <algorithm>
#include <cmath>

#include "ops/attention/problem.h"
#include "text/words.h"

namespace gpurepro::inline attention {
namespace {

Dims dims_of(const Attention& attention, Attention::Part part) {
  using enum Attention::Part;
  const bool of_queries = part == q || part == o || part == d_q || part == d_o;
  const bool of_values = part == v || part == o || part == d_v || part == d_o;
  return {attention.batch, of_queries ? attention.heads : attention.key_head_count(),
          of_queries ? attention.queries : attention.key_count(),
          of_values ? attention.value_width() : attention.head_size};
}

Dims packed_strides(const Dims& dims, Attention::Order order) {
  Dims strides(4, 1);
  int64_t stride = std::max<int64_t>(dims[3], 1);
  for (int place = 2; place >= 0; --place) {
    const size_t axis = std::string_view("bhs").find(name_of(order)[place]);
    strides[axis] = stride;
    stride = product({stride, std::max<int64_t>(dims[axis], 1)});
  }
  return strides;
}

// The stride of an axis of one element places nothing.
bool is_packed_as(const TensorShape& shape, Attention::Order order) {
  const Dims packed = packed_strides(shape.dims, order);
  for (size_t axis = 0; axis < 3; ++axis) {
    if (shape.dims[axis] != 1 && shape.strides[axis] != packed[axis]) return false;
  }
  return true;
}

int64_t share_of(int64_t length, int64_t twelfths) { return std::max<int64_t>(length * twelfths / 12, 1); }

}  // namespace

double Attention::logit_scale() const {
  return static_cast<float>(
      scale.value_or(1 / std::sqrt(static_cast<double>(std::max<int64_t>(head_size, 1)))));
}

TensorShape shape_of(const Attention& attention, Attention::Part part) {
  const Dims dims = dims_of(attention, part);
  const Dims& given = attention.strides.at(part);
  return {dims,
          given.size() == 3 ? Dims{given[0], given[1], given[2], 1} : packed_strides(dims, attention.layout)};
}

TensorShape bias_shape(const Attention& attention) {
  const auto along = [&](const char* axis, int64_t size) {
    return contains(attention.bias, axis) ? size : 1;
  };
  return row_major_shape({along("b", attention.batch), along("h", attention.heads),
                          along("q", attention.queries), along("k", attention.key_count())});
}

Dims query_lengths_of(const Attention& attention) {
  const int64_t all = attention.queries;
  return attention.query_lengths.empty() ? Dims{share_of(all, 8), all, share_of(all, 4), all}
                                         : attention.query_lengths;
}

// The last item has fewer keys than queries, so a diagonal mask can leave a query with none.
Dims key_lengths_of(const Attention& attention) {
  const int64_t all = attention.key_count();
  return attention.key_lengths.empty() ? Dims{share_of(all, 8), all, share_of(all, 4), share_of(all, 3)}
                                       : attention.key_lengths;
}

void take_shapes(Attention& attention, const std::vector<TensorShape>& shapes) {
  const auto unless = [](int64_t value, int64_t usual) {
    return value == usual ? std::nullopt : std::optional(value);
  };
  const Dims& queries = shapes.at(Attention::q).dims;
  const Dims& values = shapes.at(Attention::v).dims;
  attention.batch = queries[0];
  attention.heads = queries[1];
  attention.queries = queries[2];
  attention.head_size = queries[3];
  attention.key_heads = unless(values[1], attention.heads);
  attention.keys = unless(values[2], attention.queries);
  attention.value_size = unless(values[3], attention.head_size);

  using enum Attention::Order;
  attention.layout = std::ranges::max({bhsd, bshd, sbhd}, {}, [&](Attention::Order order) {
    return std::ranges::count_if(shapes,
                                 [&](const TensorShape& shape) { return is_packed_as(shape, order); });
  });
  for (size_t part = 0; part < shapes.size(); ++part) {
    if (!is_packed_as(shapes[part], attention.layout))
      attention.strides.at(part).assign(shapes[part].strides.begin(), shapes[part].strides.begin() + 3);
  }
}

}  // namespace gpurepro::inline attention
