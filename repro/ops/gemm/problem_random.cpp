// Products drawn at random. Those that the rules forbid are drawn again by the caller.
#include "ops/gemm/problem_parts.h"
#include "ops/op.h"
#include "ops/random.h"
#include "text/quantities.h"

namespace gpurepro::inline gemm {
namespace {

void draw_scalars(Random& random, Gemm& gemm) {
  if (random.one_in(4)) gemm.alpha = random.pick({2.0, -1.0});
  if (random.one_in(3)) gemm.beta = random.pick({1.0, 1.0, -2.0});
}

void draw_storage(Random& random, Gemm& gemm) {
  if (random.one_in(4)) {
    const auto [a, b, c] = shapes_of(gemm);
    gemm.lda = a.columns + random.edgy_size(16);
    gemm.ldb = b.columns + random.edgy_size(16);
    gemm.ldc = c.columns + random.edgy_size(16);
  }
  if (gemm.batch > 1 && random.one_in(3)) {
    const auto [a, b, c] = shapes_of(gemm);
    (random.one_in(2) ? gemm.stride_a : gemm.stride_b) =
        random.pick<int64_t>({0, 0, 16, a.batch_stride() + 8});
    if (random.one_in(2)) gemm.stride_c = c.batch_stride() + 8;
  }
}

void draw_narrow(Random& random, Gemm& gemm, Op& op) {
  using enum DataType;
  using enum Gemm::Scaling;
  op.dtype = random.pick({e4m3, e4m3, e4m3, e5m2, e2m1, i8});
  op.call = {.blas_api = BlasApi::lt};
  gemm = {.m = gemm.m, .n = round_up(gemm.n, 32), .k = round_up(gemm.k, 32), .transpose_b = true};
  if (op.dtype == i8) return;
  if (op.dtype == e5m2) gemm.b_type = e4m3;
  gemm.a_scaling = op.dtype == e2m1 ? block16 : random.pick({tensor, tensor, row, block128, block32});
  if (gemm.a_scaling == block128) gemm.m = round_up(gemm.m, 16);
  if (random.one_in(3)) gemm.out_type = random.pick({f16, f32, op.dtype});
  gemm.out_of_place = gemm.out_type == op.dtype;
  gemm.fast_accumulation = gemm.a_scaling == tensor && random.one_in(2);
  gemm.bias = random.one_in(4);
}

GroupedGemm drawn_groups(Random& random, const Gemm& like) {
  GroupedGemm grouped{.groups = random.between(2, 9),
                      .n = {round_up(like.n, 8)},
                      .k = {round_up(like.k, 8)},
                      .each = {.transpose_b = like.transpose_b}};
  for (int64_t group = 0; group < grouped.groups; ++group) grouped.m.push_back(random.edgy_size(like.m));
  return grouped;
}

}  // namespace

void draw_gemm(Random& random, Op& op) {
  Gemm gemm{.m = random.edgy_size(1025),
            .n = random.edgy_size(1025),
            .k = random.edgy_size(2049),
            .batch = random.one_in(3) ? random.edgy_size(129) : 1,
            .transpose_a = random.one_in(2),
            .transpose_b = random.one_in(2)};
  op.call.blas_api = random.pick({BlasApi::classic, BlasApi::ex, BlasApi::lt});
  if (random.one_in(16)) {
    op.problem = drawn_groups(random, gemm);
    return;
  }
  if (random.one_in(6)) {
    draw_narrow(random, gemm, op);
  } else {
    draw_storage(random, gemm);
    const bool lt = op.call.blas_api == BlasApi::lt;
    gemm.bias = lt && random.one_in(4);
    if (lt && random.one_in(4))
      gemm.epilogue = static_cast<Gemm::Epilogue>(random.between(1, std::ssize(names(gemm.epilogue)) - 1));
    // Only the classic routines promise to take any element's address, and not through an array of pointers.
    if (op.call.blas_api == BlasApi::classic && !is_half(op.dtype) && random.one_in(4)) op.misalign = 1;
  }
  if (!epilogue_of(gemm).bias_gradient) draw_scalars(random, gemm);
  op.problem = gemm;
}

}  // namespace gpurepro::inline gemm
