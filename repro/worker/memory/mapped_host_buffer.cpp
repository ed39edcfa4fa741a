#include "worker/memory/mapped_host_buffer.h"

namespace gpurepro::inline worker {

Fallible<MappedHostBuffer> MappedHostBuffer::allocate(size_t bytes) {
  MappedHostBuffer buffer;
  RETURN_IF_FAILED(CREATE_OWNED(buffer.memory_, cuda_driver(), cuMemHostAlloc, cuMemFreeHost, bytes,
                                unsigned{CU_MEMHOSTALLOC_DEVICEMAP}));
  RETURN_IF_FAILED(CUDA_CALL(cuMemHostGetDevicePointer, &buffer.address_, buffer.memory_.get(), 0U));
  return buffer;
}

}  // namespace gpurepro::inline worker
