// cuBLAS's and cuBLASLt's matrix products. Both are column-major, and a scenario is row-major: the same
// memory read the other way has A and B, and m and n, in each other's place.
#include <fmt/format.h>

#include <algorithm>

#include "logs/api/functions.h"
#include "ops/gemm/api_log_algorithm.h"
#include "ops/gemm/problem.h"
#include "ops/validation.h"

namespace gpurepro::api_log {
namespace {

// "CUDA_R_16F" in cuBLAS, "R_16F" in cuBLASLt.
std::optional<DataType> blas_type(std::string_view name) {
  using enum DataType;
  for (const auto& [ending, type] : {std::pair("R_32F", f32),
                                     {"R_16F", f16},
                                     {"R_16BF", bf16},
                                     {"R_64F", f64},
                                     {"R_8F_E4M3", e4m3},
                                     {"R_8F_E5M2", e5m2},
                                     {"R_4F_E2M1", e2m1},
                                     {"R_8I", i8},
                                     {"R_32I", i32}}) {
    if (name.ends_with(ending)) return type;
  }
  return std::nullopt;
}

// The types are those of the scenario's A and B, of C and of the output.
Reading start_product(Gemm& gemm, const std::array<std::string_view, 4>& logged) {
  if (std::ranges::any_of(logged, &std::string_view::empty)) return unreadable();
  std::array<DataType, 4> types{};
  for (size_t i = 0; i < types.size(); ++i) {
    const auto type = blas_type(logged.at(i));
    if (!type) return {.remark = fmt::format("its type is {:.64}", logged.at(i))};
    types.at(i) = *type;
  }
  const auto [a, b, c, out] = types;
  if (b != a) gemm.b_type = b;
  if (out != types_of(gemm, a).out) gemm.out_type = out;
  if (is_narrow_float(out) && c == DataType::f16) gemm.c_type = c;
  return {.op = Op{.dtype = a}};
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

// A scenario leaves out the leading dimensions and the strides of packed matrices.
void drop_packed_steps(Gemm& gemm, Reading& reading) {
  const auto drop = [&](MatrixShape shape, std::optional<int64_t>& leading, std::optional<int64_t>& stride,
                        bool is_output) {
    if (gemm.batch > 1 && stride && (*stride < 0 || (is_output && shape.overlaps(gemm.batch)))) {
      reading.differs("a batch that runs backwards, or whose outputs overlap, is replayed packed");
      stride.reset();
    }
    shape.stride.reset();
    if (leading == shape.columns) leading.reset();
    if (gemm.batch <= 1 || stride == (shape.leading == 0 ? shape.columns : shape.batch_stride()))
      stride.reset();
  };
  const auto [a, b, out] = shapes_of(gemm);
  drop(a, gemm.lda, gemm.stride_a, false);
  drop(b, gemm.ldb, gemm.stride_b, false);
  drop(addend_shape(gemm), gemm.ldc, gemm.stride_c, !gemm.out_of_place);
  if (gemm.out_of_place) drop(out, gemm.ldd, gemm.stride_d, true);
}

// A call that no scenario can hold is left out with the reason.
Reading with_problem(Reading reading, const Problem& problem) {
  reading.op->problem = problem;
  const auto flaw = find_malformed(*reading.op);
  return flaw ? Reading{.remark = fmt::format("no scenario can hold it: {} {}", flaw->field, flaw->cause)}
              : reading;
}

Reading finish_product(Reading reading, Gemm gemm, const Fields& arguments, std::string_view compute) {
  drop_packed_steps(gemm, reading);
  Op& op = *reading.op;
  const GemmTypes types = types_of(gemm, op.dtype);
  for (const auto& [pointer, type] :
       {std::pair("A", types.a),
        {"B", types.a},
        {gemm.beta == 0 && arguments.find("D") != nullptr ? "D" : "C", types.c}}) {
    if (op.misalign == 0 && gemm.batching == Gemm::Batching::strided)
      op.misalign = arguments.misalignment(pointer) / bytes_per_element(type);
  }
  if (compute.ends_with("COMPUTE_16F") || compute == "CUDA_R_16F")
    reading.differs("sums in f16 are replayed in f32");
  return with_problem(std::move(reading), gemm);
}

// cuBLAS logs only the addresses of alpha and beta.
Reading read_gemm(const Record& record) {
  const Fields arguments = record.arguments();
  const bool typed = contains(record.function, "Ex");
  const auto type = [&](std::string_view name) {
    return typed ? arguments.word(name) : routine_type(record.function);
  };
  const bool pointer_array = contains(record.function, "Batched") && !contains(record.function, "Strided");
  // cuBLAS 10 has the second name for the batch in its classic routines.
  Gemm gemm{.m = arguments.number("n").value_or(0),
            .n = arguments.number("m").value_or(0),
            .k = arguments.number("k").value_or(0),
            .batch = arguments.number("batchCount").value_or(arguments.number("batchSize").value_or(1)),
            .transpose_a = is_transposed(arguments.word("transb")),
            .transpose_b = is_transposed(arguments.word("transa")),
            .batching = pointer_array ? Gemm::Batching::pointer_array : Gemm::Batching::strided,
            .lda = arguments.number("ldb"),
            .ldb = arguments.number("lda"),
            .ldc = arguments.number("ldc"),
            .stride_a = arguments.number("strideB"),
            .stride_b = arguments.number("strideA"),
            .stride_c = arguments.number("strideC")};
  Reading reading = start_product(gemm, {type("Btype"), type("Atype"), type("Ctype"), type("Ctype")});
  if (!reading.op) return reading;
  const auto needed = {"m", "n", "k", "lda", "ldb", "ldc"};
  if (!std::ranges::all_of(needed, [&](const char* name) { return arguments.number(name).has_value(); })) {
    return unreadable();
  }
  const std::string_view compute = arguments.word("computeType");
  reading.op->call = {.blas_api = typed ? BlasApi::ex : BlasApi::classic,
                      .math = blas_math(reading.op->dtype, compute, record.math_mode)};
  return finish_product(std::move(reading), gemm, arguments, compute);
}

Reading read_grouped(const Record& /*record*/) {
  return {.remark = "the log does not show the sizes of its groups"};
}

// A matrix of cuBLASLt, in the order in which it lies in memory. The log leaves out what is 0 or the default.
struct LtMatrix {
  explicit LtMatrix(const Fields& layout)
      : type(layout.word("type")),
        rows(layout.number("rows")),
        columns(layout.number("cols")),
        leading(layout.number("ld")),
        batch_stride(layout.number("stridedBatchOffset").value_or(0)),
        order(layout.word("order")) {}

  bool row_major() const { return order == "ORDER_ROW"; }
  bool plain() const { return order.empty() || order == "ORDER_COL" || row_major(); }

  std::string_view type;
  std::optional<int64_t> rows;
  std::optional<int64_t> columns;
  std::optional<int64_t> leading;
  std::optional<int64_t> batch_stride;
  std::string_view order;
};

// `letter` is the library's name for the factor.
std::optional<Gemm::Scaling> lt_scaling(const Fields& product, char letter) {
  using enum Gemm::Scaling;
  const std::string_view mode = product.word(fmt::format("{}ScaleMode", letter));
  if (mode.empty() || mode.ends_with("SCALAR_32F"))
    return product.find(fmt::format("{}ScalePointer", letter)) != nullptr ? tensor : none;
  for (const auto& [name, scaling] : {std::pair("OUTER_VEC_32F", row),
                                      {"VEC128_32F", block128},
                                      {"BLK128x128_32F", block128x128},
                                      {"VEC32_UE8M0", block32},
                                      {"VEC16_UE4M3", block16}}) {
    if (mode == name) return scaling;
  }
  return std::nullopt;
}

// The values of scales are never logged, so any that show in a result stand in. False for an unknown mode.
bool read_lt_scales(const Fields& product, DataType type, Gemm& gemm) {
  if (!is_narrow_float(type)) return true;
  gemm.a_scaling = lt_scaling(product, gemm.row_major ? 'a' : 'b');
  const auto of_b = lt_scaling(product, gemm.row_major ? 'b' : 'a');
  if (of_b != gemm.a_scaling) gemm.b_scaling = of_b;
  gemm.fast_accumulation = is_fp8(type) && product.number("fastAccumulationFlag") == 1;
  if (product.find("cScalePointer") != nullptr && gemm.beta != 0 && gemm.a_scaling <= Gemm::Scaling::row)
    gemm.c_scale = 2;
  const bool is_scaled =
      is_narrow_float(types_of(gemm, type).out) && gemm.a_scaling != Gemm::Scaling::block32;
  if (product.find("dScalePointer") != nullptr && is_scaled) gemm.d_scale = 0.25;
  return gemm.a_scaling && of_b;
}

// False if the replay has another epilogue, which the logged algorithm may not serve.
bool read_lt_epilogue(const Fields& product, Gemm& gemm, Reading& reading) {
  std::string name = lower_case(product.word("epilogue"));
  if (name.empty() || name == "epilogue_default") return true;
  const bool bias = name.ends_with("_bias");
  name = name.substr(0, name.size() - (bias ? 5 : 0)).erase(0, 9);
  if (name.starts_with("bgrad")) name = name == "bgrada" ? "bgrad_b" : "bgrad_a";
  const auto epilogue = name.empty() ? Gemm::Epilogue::none : from_name<Gemm::Epilogue>(name);
  if (!epilogue || gemm.row_major) {
    reading.differs(fmt::format("replayed without its {:.64}", product.word("epilogue")));
    return false;
  }
  gemm.bias = bias;
  gemm.epilogue = *epilogue;
  if (bias && product.find("biasBatchStride") != nullptr)
    reading.differs("the items of the batch share one bias");
  return true;
}

// A call's line has beta, or "?" for it. No line has alpha.
void read_lt_addend(const Fields& arguments, const LtMatrix& c, const LtMatrix& d, Gemm& gemm,
                    Reading& reading) {
  const std::string_view beta = arguments.word("beta");
  if (!beta.empty() && beta != "0" && lower_case(arguments.word("C")) != "0x0") {
    gemm.beta = 1;
    if (beta != "1") reading.differs("its beta is replayed as 1");
  }
  const bool is_other = c.leading != d.leading || (gemm.batch > 1 && c.batch_stride != d.batch_stride);
  // A heuristic is not told beta, so only a C of its own shape shows that there is one.
  if (beta.empty() && is_other) gemm.beta = 1;
  gemm.out_of_place = (gemm.out_type && is_narrow_float(*gemm.out_type)) ||
                      (gemm.beta != 0 && (is_other || arguments.number("outOfPlace") == 1));
  const LtMatrix& addend = gemm.beta != 0 ? c : d;
  gemm.ldc = addend.leading;
  gemm.stride_c = addend.batch_stride;
  if (!gemm.out_of_place) return;
  gemm.ldd = d.leading;
  gemm.stride_d = d.batch_stride;
}

// Their sizes are on the GPU, but a heuristic may be told their averages.
Reading read_lt_groups(const Record& record, Reading reading, const Gemm& gemm) {
  const Fields arguments = record.arguments();
  const auto m = arguments.number("groupedAvgColsD");
  const auto n = arguments.number("groupedAvgRowsD");
  const auto k = arguments.number("groupedAvgReductionDim");
  if (std::min({m, n, k}) < 1 || std::max({m, n, k}) > 1 << 30) return read_grouped(record);
  const auto aligned = [](int64_t size) { return Dims{(size + 15) / 16 * 16}; };
  reading.differs("every group is replayed with the average sizes");
  return with_problem(std::move(reading), GroupedGemm{gemm.batch,
                                                      gemm.transpose_a ? aligned(*m) : Dims{*m},
                                                      aligned(*n),
                                                      aligned(*k),
                                                      {.transpose_a = gemm.transpose_a,
                                                       .transpose_b = gemm.transpose_b,
                                                       .b_type = gemm.b_type,
                                                       .out_type = gemm.out_type,
                                                       .a_scaling = gemm.a_scaling}});
}

Reading read_lt_matmul(const Record& record) {
  const Fields arguments = record.arguments();
  const Fields product = arguments.inside({"computeDesc"});
  const Fields output = arguments.inside({"Ddesc", "Cdesc"});
  LtMatrix a(arguments.inside({"Adesc"}));
  LtMatrix b(arguments.inside({"Bdesc"}));
  const LtMatrix d(output);
  const LtMatrix given_c(arguments.inside({"Cdesc"}));
  const LtMatrix& c = given_c.type.empty() ? d : given_c;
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
  Gemm gemm{.m = d.row_major() ? *d.rows : *d.columns,
            .n = d.row_major() ? *d.columns : *d.rows,
            .k = k,
            .batch = output.number("batchCount").value_or(1),
            .transpose_a = flip_a,
            .transpose_b = flip_b,
            .lda = a.leading,
            .ldb = b.leading,
            .stride_a = a.batch_stride,
            .stride_b = b.batch_stride,
            .row_major = d.row_major()};
  Reading reading = start_product(gemm, {a.type, b.type, c.type, d.type});
  if (!reading.op) return reading;
  const std::string_view compute = product.word("computeType");
  Op& op = *reading.op;
  op.call = {.blas_api = BlasApi::lt, .math = blas_math(op.dtype, compute, "")};
  if (const auto target = product.number("smCountTarget"); target > 0) op.call.multiprocessors = target;
  read_lt_addend(arguments, c, d, gemm, reading);
  if (!read_lt_scales(product, op.dtype, gemm))
    return {.remark = "its scales are of a kind that is new to gpurepro"};
  if (output.word("batchMode") == "GROUPED") return read_lt_groups(record, std::move(reading), gemm);

  const bool in_arrays = output.word("batchMode") == "POINTER_ARRAY";
  if (in_arrays) {
    gemm.stride_a = gemm.stride_b = gemm.stride_c = gemm.stride_d = std::nullopt;
    reading.differs("its arrays of pointers are replayed as a strided batch");
  }
  if (contains(product.word("pointerMode"), "VECTOR"))
    reading.differs("its vector of alphas is replayed as 1");
  if (product.find("amaxDPointer") != nullptr)
    reading.differs("replayed without finding the output's largest value");
  if (read_lt_epilogue(product, gemm, reading) && !in_arrays) read_lt_algorithm(arguments, reading);
  if (const auto bytes = arguments.number("workSpaceSizeInBytes"); bytes >= 0)
    op.logged_workspace_bytes = bytes;
  return finish_product(std::move(reading), gemm, arguments, compute);
}

}  // namespace

std::vector<FunctionRow> gemm_functions() {
  return {
      {"cublasLt[A-Z][A-Z][A-Z]Matmul", {Purpose::inner, read_lt_matmul}},
      {"cublasLtMatmul", {Purpose::computes, read_lt_matmul}},
      {"cublasLtMatmulAlgoGetHeuristic", {Purpose::plans, read_lt_matmul}},
      {"cublas*emmGrouped*", {Purpose::computes, read_grouped}},
      {"cublas[SDHCZ]gemm*", {Purpose::computes, read_gemm}},
      {"cublasGemm*", {Purpose::computes, read_gemm}},
  };
}

}  // namespace gpurepro::api_log
