// An operation as one library interface performs it. Each kind has its own in ops/KIND/calls.cpp.
#pragma once

#include <algorithm>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "attempt/requests.h"
#include "worker/checking/reference.h"
#include "worker/libraries/handles.h"

namespace gpurepro::inline worker {

// Device addresses for one call.
struct Binding {
  std::vector<void*> operands;  // in the order of Reference::operands
  void* workspace = nullptr;
  size_t workspace_bytes = 0;
};

// For a call without a handle, which reads no operand: 0x1000, 0x2000 and so on, so that the library's
// log shows which operand went where.
Binding placeholder_binding(size_t operands);

// One algorithm, ready to run. It must not outlive its LibraryCall.
class Plan {
 public:
  explicit Plan(Algorithm algorithm) : algorithm_(std::move(algorithm)) {}
  virtual ~Plan() = default;

  // Its workspace_bytes is set.
  const Algorithm& algorithm() const { return algorithm_; }

  // Does all that need not be repeated for each launch. It may wait for the GPU.
  virtual MaybeFailure bind(const Binding& binding) = 0;

  // Only queues the call on the handles' stream.
  virtual MaybeFailure launch() = 0;

  // The same without any work that only serves the check of its result.
  virtual MaybeFailure launch_for_timing() { return launch(); }

 private:
  Algorithm algorithm_;
};

// A plan that is a single call, which needs nothing prepared but its addresses.
class DirectPlan : public Plan {
 public:
  using Call = std::function<MaybeFailure(const Binding&)>;

  DirectPlan(Algorithm algorithm, Call call) : Plan(std::move(algorithm)), call_(std::move(call)) {}

  MaybeFailure bind(const Binding& binding) override {
    binding_ = binding;
    return {};
  }
  MaybeFailure launch() override { return call_(binding_); }

 private:
  Call call_;
  Binding binding_;
};

class LibraryCall {
 public:
  virtual ~LibraryCall() = default;

  // Builds the descriptors. This comes first; with null handles it goes as far as it can without a GPU.
  virtual MaybeFailure describe() = 0;

  // What `describe` leaves unchecked with null handles.
  virtual std::string needs_gpu_for() const = 0;

  // Makes the call itself with the null handles, so that a real library logs every argument.
  virtual void call_without_handle() = 0;

  // In the library's order of preference, those that it refuses included.
  virtual Fallible<std::vector<Algorithm>> algorithms() = 0;

  // Up to `count` seeded random settings that the library can plan although `algorithms` lacks them.
  virtual Fallible<std::vector<Algorithm>> unoffered_algorithms(uint64_t /*seed*/, int64_t /*count*/) {
    return std::vector<Algorithm>{};
  }

  // How many engines the graph API has for this kind of operation; 0 for any other interface.
  virtual Fallible<int64_t> engine_count() { return int64_t{0}; }

  // A name that this interface does not have gives unknown_algorithm.
  virtual Fallible<std::unique_ptr<Plan>> plan(const std::string& algorithm) = 0;

  // The operands' number, types and sizes do not depend on the arguments.
  virtual Fallible<Reference> reference(Values values, uint64_t seed) = 0;
};

// Not for an allocation. The libraries must be open, and the handles must outlive the operation.
std::unique_ptr<LibraryCall> make_library_call(const Op& op, const Handles& handles);

// The largest power of two, up to `most`, that divides an offset from an address aligned to `most`.
constexpr int64_t alignment_at(int64_t offset_bytes, int64_t most) { return std::gcd(offset_bytes, most); }

// Keeps an absurd size from a library in range, so that it fails as an allocation.
constexpr int64_t as_byte_count(size_t bytes) {
  return static_cast<int64_t>(std::min(bytes, size_t{1} << 62U));
}

// The outcome is `skipped`. `known` says which names there are.
Failure unknown_algorithm(const std::string& name, std::string_view known);

}  // namespace gpurepro::inline worker
