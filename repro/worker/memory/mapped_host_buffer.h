// Host memory that kernels can read and write too.
#pragma once

#include "worker/libraries/driver.h"
#include "worker/libraries/owned.h"

namespace gpurepro::inline worker {

class MappedHostBuffer {
 public:
  static Fallible<MappedHostBuffer> allocate(size_t bytes);

  template <class Value>
  Value* on_host() const {
    return static_cast<Value*>(memory_.get());
  }
  CUdeviceptr on_device() const { return address_; }
  explicit operator bool() const { return static_cast<bool>(memory_); }

 private:
  Owned<void*> memory_;
  CUdeviceptr address_ = 0;
};

}  // namespace gpurepro::inline worker
