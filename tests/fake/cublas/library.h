// What cuBLAS and cuBLASLt have in common: statuses, versions, handles and the product itself.
#pragma once

#include <cublasLt.h>

#include <functional>

#include "fake/cublas/fusion.h"
#include "fake/model/installation.h"
#include "fake/model/work.h"

// A cuBLAS handle also serves cuBLASLt, which is another library and knows it only by its mark.
struct cublasContext {
  static constexpr uint64_t live_mark = 0xCB1A5CB1A5;

  uint64_t mark = live_mark;
  cudaStream_t stream = nullptr;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
};

namespace gpurepro::fake {

const LibraryVersion& cublas_version();
int cublas_cuda();
const char* cublas_status_name(cublasStatus_t status);
cublasStatus_t cublas_property(libraryPropertyType type, int* value);

// As cudnn_call.
cublasStatus_t cublas_call(const char* function, const std::function<void()>& body);
cublasStatus_t cublas_call(const std::function<void()>& body);

Element element_of(cudaDataType type);
inline bool is_narrow(Element type) {
  return type == Element::e4m3 || type == Element::e5m2 || type == Element::e2m1;
}

// Refuses a combination of types that cuBLAS lacks, and returns the type of alpha and beta.
Element require_types(cublasComputeType_t compute, Element a, Element b, Element c);
bool rounds_to_tf32(cublasComputeType_t compute, Element type);

// op(X) of a column-major matrix, as `rows` by `columns`.
Array column_major(Element type, int64_t rows, int64_t columns, int64_t leading, cublasOperation_t op);

// d = alpha a b + beta c, with its fusion, for each item of a batch.
struct Matmul {
  struct Operand {
    Array matrix;
    const void* data = nullptr;
    int64_t stride = 0;     // between the items, in elements
    bool is_table = false;  // `data` holds a pointer to each item
  };

  Operand a;
  Operand b;
  Operand c;
  Operand d;
  int64_t batch = 1;
  bool tf32 = false;
  Fusion fusion;

  // The sizes are named as in a scenario, whose matrices are row-major.
  Call call(const char* function, std::string algorithm = {}) const;
  double microseconds() const;

  // `work` brings the call, its time and its workspace.
  void run(Work work, const void* alpha, const void* beta, Element scale_type) const;
};

void* item_of(const Matmul::Operand& operand, int64_t item);

Call grouped_call(const std::vector<Matmul>& groups, const char* function, std::string algorithm = {});

// Runs several products as one call. Faults strike the last that has an output.
void run_groups(const std::vector<Matmul>& groups, Work work, const void* alpha, const void* beta,
                Element scale_type);

}  // namespace gpurepro::fake
