// Keeps a stream waiting while work is queued on it, so that the cost of launching is not timed.
#pragma once

#include "kernels/stream_gate.h"
#include "text/quantities.h"
#include "worker/libraries/kernel_module.h"
#include "worker/memory/mapped_host_buffer.h"

namespace gpurepro::inline worker {

class StreamHold {
 public:
  // Fails where our kernels did not load or host memory cannot be mapped.
  static Fallible<StreamHold> make(KernelModule& kernels, CUstream stream);

  // The stream goes on by itself after `patience`, so nothing can deadlock.
  MaybeFailure hold(Seconds patience);
  void release() { gate()->open = 1; }

  // Once the stream has drained: it went on before it was released.
  bool expired() const { return gate()->expired != 0; }

 private:
  volatile kernels::StreamGate* gate() const { return page_.on_host<kernels::StreamGate>(); }

  KernelModule* kernels_ = nullptr;
  CUstream stream_ = nullptr;
  MappedHostBuffer page_;
};

}  // namespace gpurepro::inline worker
