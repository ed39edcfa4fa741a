// cuBLAS's and cuBLASLt's matrix products. Both are column-major, and a scenario is row-major: the same
// memory read the other way has A and B, and m and n, in each other's place.
#include <fmt/format.h>

#include "logs/api/functions.h"
#include "ops/gemm/problem.h"

namespace gpurepro::api_log {
namespace {

// "CUDA_R_16F" in cuBLAS, "R_16F" in cuBLASLt.
std::optional<DataType> blas_type(std::string_view name) {
  if (name.ends_with("R_32F")) return DataType::f32;
  if (name.ends_with("R_16F")) return DataType::f16;
  if (name.ends_with("R_16BF")) return DataType::bf16;
  if (name.ends_with("R_64F")) return DataType::f64;
  return std::nullopt;
}

Reading start_product(std::string_view a, std::string_view b, std::string_view c) {
  if (a.empty() || b.empty() || c.empty()) return unreadable();
  if (!blas_type(a)) return {.remark = fmt::format("its type is {:.64}", a)};
  if (a != b || a != c) return {.remark = "its matrices differ in type"};
  return {.op = Op{.dtype = *blas_type(a)}};
}

// The classic routines have their type in their name: cublasSgemm.
std::string_view routine_type(std::string_view function) {
  if (function.starts_with("cublasS")) return "CUDA_R_32F";
  if (function.starts_with("cublasD")) return "CUDA_R_64F";
  return function.starts_with("cublasH") ? "CUDA_R_16F" : "complex";
}

Math blas_math(DataType type, std::string_view compute, std::string_view mode) {
  if (type == DataType::f64 || contains(compute, "PEDANTIC") || contains(mode, "PEDANTIC")) return Math::fma;
  if (type != DataType::f32 || contains(compute, "FAST_16")) return Math::tensor_op;
  if (contains(compute, "TF32") || contains(mode, "TF32")) return Math::tf32;
  return contains(mode, "TENSOR_OP") ? Math::tensor_op : Math::fma;
}

bool is_transposed(std::string_view operation) {
  return operation.ends_with("OP_T") || operation.ends_with("OP_C");
}

// A scenario leaves out the leading dimensions of packed matrices.
void drop_packed_leading(Gemm& gemm) {
  const auto [a, b, c] = shapes_of(gemm);
  if (a.leading == a.columns) gemm.lda.reset();
  if (b.leading == b.columns) gemm.ldb.reset();
  if (c.leading == c.columns) gemm.ldc.reset();
}

void finish_product(Reading& reading, Gemm gemm, const Fields& arguments, std::string_view compute,
                    const std::array<std::optional<int64_t>, 3>& batch_strides) {
  drop_packed_leading(gemm);
  Op& op = *reading.op;
  op.problem = gemm;
  for (const char* pointer : {"A", "B", "C"}) {
    if (op.misalign == 0 && gemm.batching == Gemm::Batching::strided) {
      op.misalign = arguments.misalignment(pointer) / bytes_per_element(op.dtype);
    }
  }
  const auto [a, b, c] = shapes_of(gemm);
  const std::array packed{a.batch_stride(), b.batch_stride(), c.batch_stride()};
  for (size_t operand = 0; gemm.batch > 1 && operand < packed.size(); ++operand) {
    if (batch_strides[operand].value_or(packed[operand]) != packed[operand]) {
      reading.differs("a batch with gaps or shared matrices is replayed packed");
      break;
    }
  }
  if (compute.ends_with("COMPUTE_16F") || compute == "CUDA_R_16F")
    reading.differs("sums in f16 are replayed in f32");
}

// A matrix of cuBLASLt, in the order in which it lies in memory.
struct LtMatrix {
  explicit LtMatrix(const Fields& layout)
      : rows(layout.number("rows")),
        columns(layout.number("cols")),
        leading(layout.number("ld")),
        batch_stride(layout.number("stridedBatchOffset")),
        order(layout.word("order")) {}

  bool row_major() const { return order == "ORDER_ROW"; }
  bool plain() const { return order.empty() || order == "ORDER_COL" || row_major(); }

  std::optional<int64_t> rows;
  std::optional<int64_t> columns;
  std::optional<int64_t> leading;
  std::optional<int64_t> batch_stride;
  std::string_view order;
};

Reading read_gemm(const Record& record) {
  const Fields arguments = record.arguments();
  const bool typed = contains(record.function, "Ex");
  const auto type = [&](std::string_view name) {
    return typed ? arguments.word(name) : routine_type(record.function);
  };
  Reading reading = start_product(type("Atype"), type("Btype"), type("Ctype"));
  if (!reading.op) return reading;
  const auto needed = {"m", "n", "k", "lda", "ldb", "ldc"};
  if (!std::ranges::all_of(needed, [&](const char* name) { return arguments.number(name).has_value(); })) {
    return unreadable();
  }
  // cuBLAS 10 has the second name in its classic routines.
  const int64_t batch = arguments.number("batchCount").value_or(arguments.number("batchSize").value_or(1));
  const bool pointer_array = contains(record.function, "Batched") && !contains(record.function, "Strided");
  const std::string_view compute = arguments.word("computeType");
  reading.op->call = {.blas_api = typed ? BlasApi::ex : BlasApi::classic,
                      .math = blas_math(reading.op->dtype, compute, record.math_mode)};
  finish_product(reading,
                 {.m = *arguments.number("n"),
                  .n = *arguments.number("m"),
                  .k = *arguments.number("k"),
                  .batch = batch,
                  .transpose_a = is_transposed(arguments.word("transb")),
                  .transpose_b = is_transposed(arguments.word("transa")),
                  .batching = pointer_array ? Gemm::Batching::pointer_array : Gemm::Batching::strided,
                  .lda = arguments.number("ldb"),
                  .ldb = arguments.number("lda"),
                  .ldc = arguments.number("ldc")},
                 arguments, compute,
                 {arguments.number("strideB"), arguments.number("strideA"), arguments.number("strideC")});
  return reading;
}

Reading read_lt_matmul(const Record& record) {
  const Fields arguments = record.arguments();
  const Fields product = arguments.inside({"computeDesc"});
  const Fields output = arguments.inside({"Ddesc", "Cdesc"});
  Reading reading = start_product(arguments.inside({"Adesc"}).word("type"),
                                  arguments.inside({"Bdesc"}).word("type"), output.word("type"));
  if (!reading.op) return reading;
  LtMatrix a(arguments.inside({"Adesc"}));
  LtMatrix b(arguments.inside({"Bdesc"}));
  const LtMatrix d(output);
  if (!a.rows || !a.columns || !d.rows || !d.columns || product.empty()) return unreadable();
  if (!a.plain() || !b.plain() || !d.plain()) return {.remark = "its matrices are in a tiled order"};

  // An operand in the other order than the output's is its own transpose in the output's order.
  bool flip_a = is_transposed(product.word("transa"));
  bool flip_b = is_transposed(product.word("transb"));
  const int64_t k = flip_a ? *a.rows : *a.columns;
  flip_a = flip_a != (a.row_major() != d.row_major());
  flip_b = flip_b != (b.row_major() != d.row_major());
  if (!d.row_major()) {
    std::swap(a, b);
    std::swap(flip_a, flip_b);
  }
  const std::string_view epilogue = product.word("epilogue");
  const std::string_view compute = product.word("computeType");
  Op& op = *reading.op;
  op.call = {.blas_api = BlasApi::lt, .math = blas_math(op.dtype, compute, "")};
  if (const auto target = product.number("smCountTarget"); target > 0) op.call.multiprocessors = target;
  if (const auto id = arguments.number("algoId"); id >= 0) op.call.algorithm = fmt::format("algo{}", *id);
  if (arguments.number("numSplitsK") > 1) reading.differs("how k is split is left to the heuristics");
  if (const auto bytes = arguments.number("workSpaceSizeInBytes"); bytes >= 0)
    op.logged_workspace_bytes = bytes;
  finish_product(reading,
                 {.m = d.row_major() ? *d.rows : *d.columns,
                  .n = d.row_major() ? *d.columns : *d.rows,
                  .k = k,
                  .batch = output.number("batchCount").value_or(1),
                  .transpose_a = flip_a,
                  .transpose_b = flip_b,
                  .lda = a.leading,
                  .ldb = b.leading,
                  .ldc = d.leading,
                  .bias = epilogue.ends_with("_BIAS") && !d.row_major()},
                 arguments, compute, {a.batch_stride, b.batch_stride, d.batch_stride});
  const bool plain_epilogue =
      epilogue.empty() || epilogue == "EPILOGUE_DEFAULT" || epilogue == "EPILOGUE_BIAS";
  if (!plain_epilogue) {
    reading.differs(fmt::format("replayed without its {:.64}", epilogue));
    op.call.algorithm.reset();
  }
  return reading;
}

}  // namespace

std::vector<FunctionRow> gemm_functions() {
  return {
      {"cublasLt[A-Z][A-Z][A-Z]Matmul", {Purpose::inner, read_lt_matmul}},
      {"cublasLtMatmul", {Purpose::computes, read_lt_matmul}},
      {"cublasLtMatmulAlgoGetHeuristic", {Purpose::plans, read_lt_matmul}},
      {"cublas*emmGrouped*", {Purpose::computes}},
      {"cublas[SDHCZ]gemm*", {Purpose::computes, read_gemm}},
      {"cublasGemm*", {Purpose::computes, read_gemm}},
  };
}

}  // namespace gpurepro::api_log
