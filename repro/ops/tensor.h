// The typed tensors that an operation reads and writes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "text/named_enum.h"

namespace gpurepro::inline ops {

using Dims = std::vector<int64_t>;

// These saturate at the largest int64_t. A factor below 1 gives 0.
int64_t product(const Dims& factors);
int64_t sum(const Dims& terms);

// e4m3 and e5m2 are the two FP8 types. e2m1 is FP4, and e8m0 a power of two that scales a block.
enum class DataType { f32, f16, bf16, f64, e4m3, e5m2, e2m1, e8m0, i8, u8, i32, i64 };
constexpr auto names(DataType) {
  return name_list("f32", "f16", "bf16", "f64", "e4m3", "e5m2", "e2m1", "e8m0", "i8", "u8", "i32", "i64");
}

// An element of an e2m1 tensor is a byte, which holds two values.
constexpr int64_t bytes_per_element(DataType type) {
  return std::array{4, 2, 2, 8, 1, 1, 1, 1, 1, 1, 4, 8}.at(static_cast<size_t>(type));
}
constexpr bool is_wide_float(DataType type) { return type <= DataType::f64; }  // of 16 bits or more
constexpr bool is_fp8(DataType type) { return type == DataType::e4m3 || type == DataType::e5m2; }
constexpr bool is_half(DataType type) { return type == DataType::f16 || type == DataType::bf16; }

// Channels first or last, for any number of spatial axes. A filter has the layout of its input.
enum class Layout { nchw, nhwc };
constexpr auto names(Layout) { return name_list("nchw", "nhwc"); }

// An image's dims are always in the order batch, channels, spatial axes; the layout is in the strides.
struct TensorShape {
  Dims dims;
  Dims strides;

  int64_t elements() const { return product(dims); }
};

TensorShape row_major_shape(const Dims& dims);

// A packed image. One spatial axis becomes two, with a leading 1.
TensorShape tensor_shape(int64_t batch, int64_t channels, const Dims& spatial, Layout layout);

struct Tensor {
  enum class Role { input, output };

  std::string name;  // the libraries' own: "x", "dw"
  Role role = Role::input;
  DataType type = DataType::f32;
  TensorShape shape;
  int64_t span = shape.elements();  // in elements, with any gaps between its rows
  bool on_host = false;
};

// "nchw [16,1024,6,4]"
std::string image_words(Layout layout, int64_t batch, int64_t channels, const Dims& size);

// "3x3", and " stride 2x2", which is empty if all are 1.
std::string crossed(const Dims& dims);
std::string unless_ones(std::string_view label, const Dims& dims);

}  // namespace gpurepro::inline ops
