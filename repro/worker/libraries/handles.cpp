#include "worker/libraries/handles.h"

#include "worker/libraries/cublas.h"
#include "worker/libraries/cudnn.h"
#include "worker/libraries/driver.h"
#include "worker/libraries/multiprocessor_limit.h"

namespace gpurepro::inline worker {

MaybeFailure Handles::create(Libraries libraries) {
  enter(Stage::handle);
  // A blocking stream, so that plain copies and memsets stay in order with the calls. A green context is
  // promised no such stream, so there the calls go on the default one too.
  if (!stream_ && !is_in_green_context()) {
    RETURN_IF_FAILED(
        CREATE_OWNED(stream_, cuda_driver(), cuStreamCreate, cuStreamDestroy, unsigned{CU_STREAM_DEFAULT}));
  }
  if (libraries.cudnn && !cudnn_) {
    RETURN_IF_FAILED(CREATE_OWNED(cudnn_, cudnn_library(), cudnnCreate, cudnnDestroy));
    RETURN_IF_FAILED(CUDNN_CALL(cudnnSetStream, cudnn(), stream()));
  }
  if (libraries.cublas && !cublas_) {
    RETURN_IF_FAILED(CREATE_OWNED(cublas_, cublas_library(), cublasCreate, cublasDestroy));
    RETURN_IF_FAILED(CUBLAS_CALL(cublasSetStream, cublas(), stream()));
    if (auto failure = set_count_target(cublas())) {
      cublas_.reset();
      return failure;
    }
  }
  return {};
}

}  // namespace gpurepro::inline worker
