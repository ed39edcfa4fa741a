// Writes the common patterns 16 bytes at a time, with no arithmetic in fp64.
#pragma once

#include "kernels/block.h"
#include "kernels/pattern.h"

namespace gpurepro::kernels {

struct Fill {
  Pattern pattern;
  void* data = nullptr;
  int64_t count = 0;

  static constexpr int64_t elements_a_block = int64_t{32} * block_threads;

  struct Shared {};

  // Whether this gives what the pattern itself does. Scaling by a power of two is exact.
  bool serves() const {
    int exponent = 0;
    return pattern.kind != Pattern::Kind::distinct && pattern.type < Element::f64 && pattern.shift == 0 &&
           pattern.swing == 0 && frexp(pattern.scale, &exponent) == 0.5 &&
           reinterpret_cast<uintptr_t>(data) % 16 == 0;
  }

  int64_t blocks() const { return groups_of(count, elements_a_block); }

  template <class Value>
  BLOCK_CODE void write(int64_t first, int thread) const {
    constexpr int64_t wide = 16 / sizeof(Value);
    struct alignas(16) Pack {
      Value values[wide];
    };
    const auto scale = static_cast<float>(pattern.scale);
    const int64_t end = lesser(first + elements_a_block, count);
    int64_t i = first + (thread * wide);
    for (; i + wide <= end; i += block_threads * wide) {
      Pack pack;
      UNROLLED
      for (int64_t j = 0; j < wide; j += 2) {
        const uint64_t bits = scramble(pattern.seed, (i + j) >> 1);
        pack.values[j] = Value(scale * pattern.drawn(static_cast<uint32_t>(bits)));
        pack.values[j + 1] = Value(scale * pattern.drawn(static_cast<uint32_t>(bits >> 32U)));
      }
      static_cast<Pack*>(data)[i / wide] = pack;
    }
    for (; i < end; ++i) static_cast<Value*>(data)[i] = Value(scale * pattern.drawn(pattern.bits_at(i)));
  }

  BLOCK_CODE void operator()(Block block, Shared& /*shared*/) const {
    block.each([&](int thread) {
      const int64_t first = block.number * elements_a_block;
      if (pattern.type == Element::f32) write<float>(first, thread);
      if (pattern.type == Element::f16) write<__half>(first, thread);
      if (pattern.type == Element::bf16) write<__nv_bfloat16>(first, thread);
    });
  }
};

GPUREPRO_KERNEL(Fill)

}  // namespace gpurepro::kernels
