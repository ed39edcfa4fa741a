#include "worker/timing/stream_hold.h"

namespace gpurepro::inline worker {

Fallible<StreamHold> StreamHold::make(KernelModule& kernels, CUstream stream) {
  if (!kernels.is_loaded()) return Failure{.outcome = Outcome::skipped, .detail = "our kernels did not load"};
  if (const auto kernel = kernels.function("hold_stream"); !kernel) return kernel.failure();
  auto page = MappedHostBuffer::allocate(sizeof(kernels::StreamGate));
  if (!page) return page.failure();
  StreamHold hold;
  hold.kernels_ = &kernels;
  hold.stream_ = stream;
  hold.page_ = std::move(*page);
  return hold;
}

MaybeFailure StreamHold::hold(Seconds patience) {
  gate()->open = 0;
  gate()->expired = 0;
  return kernels_->launch("hold_stream", {}, stream_, page_.on_device(),
                          static_cast<uint64_t>(patience.count() * 1e9));
}

}  // namespace gpurepro::inline worker
