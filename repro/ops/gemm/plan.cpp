#include "ops/gemm/plan.h"

#include "ops/gemm/support.h"

namespace gpurepro::inline gemm {

GemmAddresses::GemmAddresses(const Op& op, const Binding& bound)
    : tensors(op.problem->tensors(op.dtype)),
      binding(bound),
      a(of("a")),
      b(of("b")),
      addend(of("c")),
      result(bound.operands.at(2)) {}

void* GemmAddresses::of(std::string_view name) const {
  const auto found = std::ranges::find(tensors, name, &Tensor::name);
  return found == tensors.end() ? nullptr : binding.operands.at(found - tensors.begin());
}

GemmAddresses placeholder_addresses(const Op& op) {
  return {op, placeholder_binding(op.problem->tensors(op.dtype).size())};
}

bool takes_pointer_arrays(const Op& op) {
  return op.problem.is<GroupedGemm>() || op.problem.as<Gemm>().batching == Gemm::Batching::pointer_array;
}

MaybeFailure GemmPlan::bind(const Binding& binding) {
  addresses_ = {op_, binding};
  initial_c_ = addresses_.of("initial c");
  if (!takes_pointer_arrays(op_)) return {};
  std::vector<uintptr_t> pointers;
  for (size_t operand = 0; operand < 3; ++operand) {
    const Tensor& matrices = addresses_.tensors[operand];
    const int64_t step = matrices.shape.strides[0] * bytes_per_element(matrices.type);
    for (int64_t item = 0; item < matrices.shape.dims[0]; ++item)
      pointers.push_back(reinterpret_cast<uintptr_t>(binding.operands[operand]) + (item * step));
  }
  auto arrays =
      DeviceBuffer::copy_of(pointers.data(), static_cast<int64_t>(std::span(pointers).size_bytes()));
  if (!arrays) return arrays.failure();
  arrays_ = std::move(*arrays);
  const auto each = static_cast<CUdeviceptr>(arrays_.bytes() / 3);
  addresses_.a = as_pointer(arrays_.address());
  addresses_.b = as_pointer(arrays_.address() + each);
  addresses_.addend = addresses_.result = as_pointer(arrays_.address() + (2 * each));
  return {};
}

// A call in place overwrites its own input.
MaybeFailure GemmPlan::launch() {
  if (initial_c_ != nullptr) {
    const Tensor& c = addresses_.tensors[2];
    RETURN_IF_FAILED(CUDA_CALL(cuMemcpyDtoDAsync,
                               reinterpret_cast<CUdeviceptr>(addresses_.binding.operands[2]),
                               reinterpret_cast<CUdeviceptr>(initial_c_),
                               static_cast<size_t>(c.span * bytes_per_element(c.type)), handles_.stream()));
  }
  return launch_for_timing();
}

MaybeFailure GemmPlan::launch_for_timing() {
  const MaybeFailure failure = call_(addresses_);
  return failure ? excused_if_unpromised(*failure, op_) : failure;
}

}  // namespace gpurepro::inline gemm
