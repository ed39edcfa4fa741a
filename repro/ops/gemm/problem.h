// The sizes of a matrix product or a group of them, and how the operands are stored.
#pragma once

#include "ops/problem.h"

namespace gpurepro::inline gemm {

// Row-major C[m,n] = epilogue(alpha A[m,k] B[k,n] + beta C + bias), `batch` times. The scenario's `dtype` is
// A's type.
struct Gemm {
  enum class Batching { strided, pointer_array };
  // What shares a scale. A `row` is one of A or a column of B, and blocks run along k. block32 is MXFP8, and
  // block16 is NVFP4.
  enum class Scaling { none, tensor, row, block128, block128x128, block32, block16 };
  // Those with `aux` also write what the gradients read. `bgrad` writes a bias's gradient: the sums of the
  // output's columns, of A's rows or of B's columns.
  enum class Epilogue {
    none,
    relu,
    gelu,
    relu_aux,
    gelu_aux,
    drelu,
    dgelu,
    drelu_bgrad,
    dgelu_bgrad,
    bgrad_a,
    bgrad_b
  };

  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  int64_t batch = 1;
  bool transpose_a = false;  // A is stored as [k,m]
  bool transpose_b = false;  // B is stored as [n,k]
  Batching batching = Batching::strided;
  std::optional<int64_t> lda;  // values between stored rows; packed if absent
  std::optional<int64_t> ldb;
  std::optional<int64_t> ldc;
  bool bias = false;                // adds a vector of n to each row
  std::optional<int64_t> stride_a;  // values between the items of a batch; packed if absent
  std::optional<int64_t> stride_b;
  std::optional<int64_t> stride_c;
  double alpha = 1;
  double beta = 0;
  bool out_of_place = false;  // the output is a matrix D of its own, and ldc may be 0 for one row of C
  std::optional<int64_t> ldd;
  std::optional<int64_t> stride_d;
  std::optional<DataType> b_type;  // see types_of
  std::optional<DataType> c_type;
  std::optional<DataType> out_type;
  std::optional<Scaling> a_scaling;  // present for FP8 and FP4, and only for those
  std::optional<Scaling> b_scaling;  // as A's if absent
  std::optional<double> c_scale;
  std::optional<double> d_scale;
  bool fast_accumulation = false;
  Epilogue epilogue = Epilogue::none;
  bool row_major = false;  // cuBLASLt is told so, where the frameworks give it the column-major transposes

  bool operator==(const Gemm&) const = default;
};
constexpr auto names(Gemm::Batching) { return name_list("strided", "pointer_array"); }
constexpr auto names(Gemm::Scaling) {
  return name_list("none", "tensor", "row", "block128", "block128x128", "block32", "block16");
}
constexpr auto names(Gemm::Epilogue) {
  return name_list("none", "relu", "gelu", "relu_aux", "gelu_aux", "drelu", "dgelu", "drelu_bgrad",
                   "dgelu_bgrad", "bgrad_a", "bgrad_b");
}

// Products of different sizes in one call, as the experts of a layer are. A list of sizes repeats as often as
// there are groups.
struct GroupedGemm {
  int64_t groups = 0;
  Dims m;
  Dims n;
  Dims k;
  Gemm each;  // the options; its own sizes are not used

  // m, n and k.
  std::array<int64_t, 3> sizes_of(int64_t group) const {
    return {m[group % m.size()], n[group % n.size()], k[group % k.size()]};
  }
  bool operator==(const GroupedGemm&) const = default;
};

// A product as it is, and a group as the strided batch in whose items its matrices lie.
Gemm as_batch(const Problem& problem);

// One operand of a GEMM, as stored.
struct MatrixShape {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t leading = 0;  // values from one row to the next
  std::optional<int64_t> stride;

  int64_t batch_stride() const { return stride.value_or(product({rows, leading})); }
  int64_t extent() const { return sum({product({rows - 1, leading}), columns}); }  // of one item
  int64_t span(int64_t batch) const;
  // Whether two items share a value. They may follow each other, or lie side by side within the rows.
  bool overlaps(int64_t batch) const;
};

struct GemmShapes {
  MatrixShape a;
  MatrixShape b;
  MatrixShape c;  // the output, which out of place is D
};
GemmShapes shapes_of(const Gemm& gemm);
MatrixShape addend_shape(const Gemm& gemm);

constexpr bool is_narrow_float(DataType type) { return is_fp8(type) || type == DataType::e2m1; }

struct GemmTypes {
  DataType a;
  DataType b;
  DataType c;  // and GELU's input
  DataType out;
  DataType bias;
};
GemmTypes types_of(const Gemm& gemm, DataType type);

inline Gemm::Scaling scaling_of_a(const Gemm& gemm) { return gemm.a_scaling.value_or(Gemm::Scaling::none); }
inline Gemm::Scaling scaling_of_b(const Gemm& gemm) { return gemm.b_scaling.value_or(scaling_of_a(gemm)); }

// The lines and the terms that share a scale, for the scalings from `row` on.
std::pair<int64_t, int64_t> scale_block(Gemm::Scaling scaling, int64_t k);
// Whether the call works out a scale for each block of its output.
bool has_output_scales(const Gemm& gemm, DataType type);

// What an epilogue is made of.
struct EpilogueParts {
  bool relu = false;  // or its gradient
  bool gelu = false;
  bool writes_aux = false;
  bool reads_aux = false;
  bool bias_gradient = false;
  int64_t ld_aux = 0;       // in values, or in bits of ReLU's mask
  int64_t bias_length = 0;  // or that of its gradient
};
EpilogueParts epilogue_of(const Gemm& gemm);

// Why cuBLAS's manual does not promise a kernel for it on every card that has its types; or nothing.
std::string_view unpromised_part(const Problem& problem, DataType type);

std::unique_ptr<ProblemBase> make_problem(const Gemm& sizes);
std::unique_ptr<ProblemBase> make_problem(const GroupedGemm& sizes);

}  // namespace gpurepro::inline gemm
