// What the plans of every cuBLAS interface share: finding the operands, arrays of pointers, and C in place.
#pragma once

#include "ops/gemm/problem.h"
#include "worker/calls/library_call.h"
#include "worker/memory/device_buffer.h"

namespace gpurepro::inline gemm {

// What goes in the library's arguments.
struct GemmAddresses {
  GemmAddresses() = default;
  GemmAddresses(const Op& op, const Binding& bound);

  // Of one of the problem's tensors; null if it has none of that name.
  void* of(std::string_view name) const;

  std::vector<Tensor> tensors;
  Binding binding;
  // Matrices, or arrays of pointers to them.
  void* a = nullptr;
  void* b = nullptr;
  void* addend = nullptr;
  void* result = nullptr;
};

// For a call with no handle, and for heuristics, which look at addresses before there are any.
GemmAddresses placeholder_addresses(const Op& op);

bool takes_pointer_arrays(const Op& op);

class GemmPlan : public Plan {
 public:
  using Call = std::function<MaybeFailure(const GemmAddresses&)>;

  // The operation and the handles must outlive it.
  GemmPlan(Algorithm algorithm, const Op& op, const Handles& handles, Call call)
      : Plan(std::move(algorithm)), op_(op), handles_(handles), call_(std::move(call)) {}

  MaybeFailure bind(const Binding& binding) override;
  MaybeFailure launch() override;
  MaybeFailure launch_for_timing() override;

 private:
  const Op& op_;
  const Handles& handles_;
  Call call_;
  GemmAddresses addresses_;
  void* initial_c_ = nullptr;
  DeviceBuffer arrays_;
};

}  // namespace gpurepro::inline gemm
