// The shapes and types of a product's operands.
#include <algorithm>

#include "ops/gemm/problem_parts.h"
#include "text/quantities.h"

namespace gpurepro::inline gemm {
namespace {

Tensor stored_matrices(std::string name, Tensor::Role role, DataType type, const MatrixShape& one,
                       int64_t batch) {
  const int64_t packing = type == DataType::e2m1 ? 2 : 1;
  return {
      std::move(name),
      role,
      type,
      {{batch, one.rows, one.columns / packing}, {one.batch_stride() / packing, one.leading / packing, 1}},
      one.span(batch) / packing};
}

// With the padding that cuBLASLt's layouts have.
Tensor stored_scales(std::string name, Gemm::Scaling scaling, int64_t batch, int64_t lines, int64_t terms) {
  using enum Gemm::Scaling;
  Tensor scales{std::move(name), Tensor::Role::input, DataType::f32, row_major_shape({1})};
  if (scaling == tensor) return scales;
  const auto [block_lines, block_terms] = scale_block(scaling, terms);
  int64_t outer = round_up(lines, block_lines) / block_lines;
  int64_t inner = round_up(terms, block_terms) / block_terms;
  if (scaling >= block128x128) inner = round_up(inner, 4);
  if (scaling >= block32) {
    outer = round_up(outer, 128);
    scales.type = scaling == block32 ? DataType::e8m0 : DataType::e4m3;
  }
  scales.shape = row_major_shape({batch, product({outer, inner})});
  scales.span = scales.shape.elements();
  return scales;
}

}  // namespace

int64_t MatrixShape::span(int64_t batch) const {
  if (!stride) return product({batch, rows, leading});
  return std::min({batch, rows, columns}) < 1 ? 0 : sum({product({batch - 1, *stride}), extent()});
}

bool MatrixShape::overlaps(int64_t batch) const {
  if (batch <= 1 || !stride || *stride >= extent()) return false;
  return *stride < columns || sum({product({batch - 1, *stride}), columns}) > leading;
}

GemmShapes shapes_of(const Gemm& gemm) {
  const auto stored = [](int64_t rows, int64_t columns, bool transposed, std::optional<int64_t> leading,
                         std::optional<int64_t> stride) {
    if (transposed) std::swap(rows, columns);
    return MatrixShape{rows, columns, leading.value_or(columns), stride};
  };
  return {stored(gemm.m, gemm.k, gemm.transpose_a, gemm.lda, gemm.stride_a),
          stored(gemm.k, gemm.n, gemm.transpose_b, gemm.ldb, gemm.stride_b),
          gemm.out_of_place ? stored(gemm.m, gemm.n, false, gemm.ldd, gemm.stride_d) : addend_shape(gemm)};
}

MatrixShape addend_shape(const Gemm& gemm) {
  MatrixShape shape{gemm.m, gemm.n, gemm.ldc.value_or(gemm.n), gemm.stride_c};
  if (gemm.out_of_place && shape.leading == 0 && !shape.stride) shape.stride = gemm.n;
  return shape;
}

GemmTypes types_of(const Gemm& gemm, DataType type) {
  using enum DataType;
  const bool narrow = is_narrow_float(type);
  const DataType usual = narrow ? bf16 : type;
  const DataType out = gemm.out_type.value_or(type == i8 ? i32 : usual);
  const DataType c = is_narrow_float(out) ? gemm.c_type.value_or(bf16) : out;
  return {type, gemm.b_type.value_or(type), c, out, narrow && c == f32 ? bf16 : c};
}

std::pair<int64_t, int64_t> scale_block(Gemm::Scaling scaling, int64_t k) {
  switch (scaling) {
    case Gemm::Scaling::block128: return {1, 128};
    case Gemm::Scaling::block128x128: return {128, 128};
    case Gemm::Scaling::block32: return {1, 32};
    case Gemm::Scaling::block16: return {1, 16};
    default: return {1, std::max<int64_t>(k, 1)};
  }
}

bool has_output_scales(const Gemm& gemm, DataType type) {
  return scaling_of_a(gemm) >= Gemm::Scaling::block32 && is_narrow_float(types_of(gemm, type).out);
}

EpilogueParts epilogue_of(const Gemm& gemm) {
  const std::string_view name = name_of(gemm.epilogue);
  return {.relu = contains(name, "relu"),
          .gelu = contains(name, "gelu"),
          .writes_aux = name.ends_with("aux"),
          .reads_aux = name.starts_with('d'),
          .bias_gradient = contains(name, "bgrad"),
          .ld_aux = round_up(gemm.n, contains(name, "relu") ? 128 : 8),
          .bias_length = gemm.epilogue == Gemm::Epilogue::bgrad_a ? gemm.m : gemm.n};
}

std::vector<Tensor> tensors_of(const Gemm& gemm, DataType type) {
  using enum Tensor::Role;
  using enum Gemm::Scaling;
  const auto [a, b, c] = shapes_of(gemm);
  const GemmTypes types = types_of(gemm, type);
  const EpilogueParts epilogue = epilogue_of(gemm);
  const int64_t batch = gemm.batch;
  std::vector all{stored_matrices("a", input, types.a, a, batch),
                  stored_matrices("b", input, types.b, b, batch),
                  stored_matrices(gemm.out_of_place ? "d" : "c", output, types.out, c, batch)};
  if (gemm.out_of_place || gemm.beta != 0)
    all.push_back(
        stored_matrices(gemm.out_of_place ? "c" : "initial c", input, types.c, addend_shape(gemm), batch));
  if (gemm.bias) all.push_back({"bias", input, types.bias, row_major_shape({gemm.n})});
  if (epilogue.bias_gradient)
    all.push_back({"dbias", output, types.bias, row_major_shape({batch, epilogue.bias_length})});
  if (epilogue.writes_aux || epilogue.reads_aux) {
    all.push_back({"aux", epilogue.writes_aux ? output : input, epilogue.relu ? DataType::u8 : types.c,
                   row_major_shape({batch, gemm.m, epilogue.ld_aux / (epilogue.relu ? 8 : 1)})});
  }
  if (scaling_of_a(gemm) != none)
    all.push_back(stored_scales("a scale", scaling_of_a(gemm), batch, gemm.m, gemm.k));
  if (scaling_of_b(gemm) != none)
    all.push_back(stored_scales("b scale", scaling_of_b(gemm), batch, gemm.n, gemm.k));
  if (gemm.c_scale) all.push_back(stored_scales("c scale", tensor, 1, 1, 1));
  if (gemm.d_scale) all.push_back(stored_scales("d scale", tensor, 1, 1, 1));
  if (has_output_scales(gemm, type)) {
    all.push_back(stored_scales("d block scale", scaling_of_a(gemm), 1, gemm.m, gemm.n));
    all.back().role = output;
  }
  return all;
}

}  // namespace gpurepro::inline gemm
