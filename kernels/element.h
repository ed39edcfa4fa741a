// Reads and writes tensor elements of each type as doubles, with the same code on the GPU and the host.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/scramble.h"

namespace gpurepro::kernels {

// An element of e2m1 is a byte of two FP4 values, and reads as that byte with any zero made positive.
enum class Element : int32_t { f32, f16, bf16, f64, e4m3, e5m2, i8, u8, i32, i64, e2m1 };

HOST_DEVICE inline bool is_wide_float(Element type) { return type <= Element::f64; }

HOST_DEVICE inline int64_t element_bytes(Element type) {
  if (type == Element::f64 || type == Element::i64) return 8;
  if (type == Element::f32 || type == Element::i32) return 4;
  return type == Element::f16 || type == Element::bf16 ? 2 : 1;
}

// Bytes of this value make a NaN in every float type, so an element that a call never wrote shows.
constexpr uint8_t poison_byte = 0xFF;

template <class To, class From>
HOST_DEVICE To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

HOST_DEVICE inline double not_a_number() { return bits_as<double>(~uint64_t{0}); }
// A reference with this value accepts whatever the element holds.
constexpr double unspecified = 0x1p1000;
HOST_DEVICE inline bool is_nan(double value) {
  return (bits_as<uint64_t>(value) << 1U) > (uint64_t{0x7FF} << 53U);
}
HOST_DEVICE inline bool is_finite(double value) { return fabs(value) <= 1.7976931348623157e308; }

// The narrowest type that arithmetic on the element needs. Most GPUs are slow in fp64.
template <Element Type>
using Narrow = std::conditional_t<Type == Element::f64, double, float>;

template <Element Type>
HOST_DEVICE Narrow<Type> load_as(const void* data, int64_t index) {
  if constexpr (Type == Element::f16) {
    return __half2float(static_cast<const __half*>(data)[index]);
  } else if constexpr (Type == Element::bf16) {
    return __bfloat162float(static_cast<const __nv_bfloat16*>(data)[index]);
  } else {
    return static_cast<const Narrow<Type>*>(data)[index];
  }
}

// FP8 and whole numbers are rare in a formula's inner loop, so their code is kept out of it.
#ifdef __CUDACC__
#define SELDOM_CALLED __noinline__
#else
#define SELDOM_CALLED
#endif

HOST_DEVICE inline __nv_fp8_interpretation_t fp8_format(Element type) {
  return type == Element::e4m3 ? __NV_E4M3 : __NV_E5M2;
}

HOST_DEVICE SELDOM_CALLED inline double load_other(const void* data, Element type, int64_t index) {
  if (type == Element::i64) return static_cast<double>(static_cast<const int64_t*>(data)[index]);
  if (type == Element::i32) return static_cast<const int32_t*>(data)[index];
  if (type == Element::i8) return static_cast<const int8_t*>(data)[index];
  const uint8_t byte = static_cast<const uint8_t*>(data)[index];
  if (type == Element::u8) return byte;
  if (type == Element::e2m1) return (byte % 16 == 8 ? 0 : byte % 16) + (byte / 16 == 8 ? 0 : byte / 16 * 16);
  return __half2float(__half(__nv_cvt_fp8_to_halfraw(byte, fp8_format(type))));
}

// A value that is too large becomes the largest, as in the libraries.
HOST_DEVICE SELDOM_CALLED inline void store_other(void* data, Element type, int64_t index, double value) {
  const auto within = [value](double least, double most) { return fmin(fmax(rint(value), least), most); };
  if (type == Element::i64) {
    static_cast<int64_t*>(data)[index] = static_cast<int64_t>(within(-0x1p62, 0x1p62));
  } else if (type == Element::i32) {
    static_cast<int32_t*>(data)[index] = static_cast<int32_t>(within(INT32_MIN, INT32_MAX));
  } else if (type == Element::i8) {
    static_cast<int8_t*>(data)[index] = static_cast<int8_t>(within(INT8_MIN, INT8_MAX));
  } else if (type == Element::u8 || type == Element::e2m1) {
    static_cast<uint8_t*>(data)[index] = static_cast<uint8_t>(within(0, UINT8_MAX));
  } else {
    static_cast<uint8_t*>(data)[index] =
        __nv_cvt_float_to_fp8(static_cast<float>(value), __NV_SATFINITE, fp8_format(type));
  }
}

HOST_DEVICE SELDOM_CALLED inline double rounded_other(Element type, double value) {
  if (type == Element::i32) return fmin(fmax(rint(value), double{INT32_MIN}), double{INT32_MAX});
  int64_t held = 0;
  store_other(&held, type, 0, value);
  return load_other(&held, type, 0);
}

HOST_DEVICE inline double load(const void* data, Element type, int64_t index) {
  if (!is_wide_float(type)) return load_other(data, type, index);
  if (type == Element::f32) return load_as<Element::f32>(data, index);
  if (type == Element::f64) return load_as<Element::f64>(data, index);
  return type == Element::f16 ? load_as<Element::f16>(data, index) : load_as<Element::bf16>(data, index);
}

HOST_DEVICE inline void store(void* data, Element type, int64_t index, double value) {
  if (!is_wide_float(type)) return store_other(data, type, index, value);
  const auto single = static_cast<float>(value);
  if (type == Element::f64) {
    static_cast<double*>(data)[index] = value;
  } else if (type == Element::f32) {
    static_cast<float*>(data)[index] = single;
  } else if (type == Element::f16) {
    static_cast<__half*>(data)[index] = __float2half(single);
  } else {
    static_cast<__nv_bfloat16*>(data)[index] = __float2bfloat16(single);
  }
}

// The bits of the element that `store` would write.
inline uint64_t stored_bits(Element type, double value) {
  alignas(double) unsigned char bytes[sizeof(double)] = {};
  store(bytes, type, 0, value);
  uint64_t bits = 0;
  memcpy(&bits, bytes, sizeof bits);
  return bits;
}

// What `store` and then `load` would give.
HOST_DEVICE inline double rounded(Element type, double value) {
  if (!is_wide_float(type)) return rounded_other(type, value);
  if (type == Element::f64) return value;
  const auto single = static_cast<float>(value);
  if (type == Element::f32) return single;
  return type == Element::f16 ? __half2float(__float2half(single))
                              : __bfloat162float(__float2bfloat16(single));
}

}  // namespace gpurepro::kernels
