#include "ops/gemm/reference.h"

#include "scenario/description.h"
#include "support/oracle.h"
#include "support/process.h"
#include "support/real_stacks.h"
#include "text/json.h"

namespace gpurepro::testing {
namespace {

// C starts as NaN, so the gaps between its rows stay so.
Floats oracle_product(const Gemm& gemm, std::map<std::string, Floats>& given) {
  const int64_t a_rows = gemm.transpose_a ? gemm.k : gemm.m;
  const int64_t b_rows = gemm.transpose_b ? gemm.n : gemm.k;
  Floats c(gemm.batch * gemm.m * *gemm.ldc, std::nanf(""));
  for (int64_t row = 0; row < gemm.batch * gemm.m; ++row) {
    for (int64_t column = 0; column < gemm.n; ++column)
      c[(row * *gemm.ldc) + column] = gemm.bias ? given["bias"].at(column) : 0;
  }
  for (int64_t item = 0; item < gemm.batch; ++item) {
    EXPECT_EQ(dnnl::sgemm(gemm.transpose_a ? 'T' : 'N', gemm.transpose_b ? 'T' : 'N', gemm.m, gemm.n, gemm.k,
                          1, &given["a"].at(item * a_rows * *gemm.lda), *gemm.lda,
                          &given["b"].at(item * b_rows * *gemm.ldb), *gemm.ldb, 1,
                          &c.at(item * gemm.m * *gemm.ldc), *gemm.ldc),
              dnnl::status::success);
  }
  return c;
}

TEST(GemmReference, EqualsOneDnnWithTransposesGapsAndBias) {
  oracle_engine();
  for (uint64_t seed = 0; seed < 60; ++seed) {
    RandomSizes random(seed);
    Gemm gemm{.m = random.between(1, 9),
              .n = random.between(1, 9),
              .k = random.between(1, 20),
              .batch = random.between(1, 3),
              .transpose_a = random.coin(),
              .transpose_b = random.coin(),
              .bias = random.coin()};
    gemm.lda = (gemm.transpose_a ? gemm.m : gemm.k) + random.between(0, 2);
    gemm.ldb = (gemm.transpose_b ? gemm.k : gemm.n) + random.between(0, 2);
    gemm.ldc = gemm.n + random.between(0, 2);
    const DataType type = random.type();
    const Reference reference = gemm_reference(gemm, type, Values::integers, seed);
    auto ours = evaluate_on_host(reference);
    EXPECT_TRUE(agree(ours.at("c"), oracle_product(gemm, ours))) << describe(Op{gemm, type});
    EXPECT_EQ(reference.operands[2].has_gaps, *gemm.ldc > gemm.n);
  }
}

TEST(GemmReference, LongSumsStayWholeNumbersThatTheTypeHolds) {
  for (const DataType type : {DataType::f16, DataType::bf16}) {
    const Floats c =
        evaluate_on_host(gemm_reference(Gemm{.m = 4, .n = 4, .k = 30'000}, type, Values::integers, 3))
            .at("c");
    for (const float value : c) EXPECT_EQ(kernels::rounded(element_of(type), value), value);
    EXPECT_LT(std::ranges::count(c, 0.0F), 4);
  }
}

TEST(GemmReference, EqualsOneDnnWithScalarsAndActivations) {
  using enum Gemm::Epilogue;
  using Tag = dnnl::memory::format_tag;
  constexpr int64_t m = 5, n = 8, k = 6;
  for (const Gemm::Epilogue epilogue : {none, relu, gelu_aux, dgelu_bgrad}) {
    const Gemm gemm{
        .m = m, .n = n, .k = k, .alpha = 0.75, .beta = -2, .out_of_place = true, .epilogue = epilogue};
    auto ours = evaluate_on_host(gemm_reference(gemm, DataType::f32, Values::reals, 7));
    Floats linear = ours.at("c");
    oracle_engine();
    dnnl::sgemm('N', 'N', m, n, k, 0.75, ours["a"].data(), k, ours["b"].data(), n, -2, linear.data(), n);
    const auto layout = oracle_array({m, n}, Tag::ab);
    const auto algorithm =
        epilogue == relu ? dnnl::algorithm::eltwise_relu : dnnl::algorithm::eltwise_gelu_tanh;
    const dnnl::eltwise_forward::primitive_desc forward(
        {dnnl::prop_kind::forward_training, algorithm, layout}, oracle_engine());
    const dnnl::memory out = oracle_memory(layout, linear);
    if (epilogue == dgelu_bgrad) {
      run_oracle(
          dnnl::eltwise_backward::primitive_desc({algorithm, layout, layout}, oracle_engine(), forward),
          {{DNNL_ARG_SRC, oracle_memory(layout, ours.at("aux"))},
           {DNNL_ARG_DIFF_DST, oracle_memory(layout, linear)},
           {DNNL_ARG_DIFF_SRC, out}});
      Floats sums(n);
      for (int64_t i = 0; i < m * n; ++i) sums[i % n] += values_of(out)[i];
      EXPECT_TRUE(agree(ours.at("dbias"), sums, 1e-5));
    } else if (epilogue != none) {
      run_oracle(forward, {{DNNL_ARG_SRC, oracle_memory(layout, linear)}, {DNNL_ARG_DST, out}});
    }
    EXPECT_TRUE(agree(ours.at("d"), values_of(out), 1e-5)) << name_of(epilogue);
    EXPECT_TRUE(epilogue != gelu_aux || agree(ours.at("aux"), linear, 1e-5));
  }
}

// PyTorch reads the operands as they are stored, and undoes the tiles of scales with its own tests' function.
TEST(GemmReference, EqualsPyTorchOnStoredFP8AndFP4WithTiledScales) {
  const std::filesystem::path prefix = cache_folder() / "pytorch";
  if (!std::filesystem::exists(prefix / "version"))
    GTEST_SKIP() << "not installed; run scripts/install-frameworks";
  Json cases;
  for (const auto& [type, scaling] : {std::pair(DataType::e4m3, Gemm::Scaling::tensor),
                                      {DataType::e4m3, Gemm::Scaling::row},
                                      {DataType::e4m3, Gemm::Scaling::block32},
                                      {DataType::e2m1, Gemm::Scaling::block16}}) {
    const Gemm gemm{
        .m = 133, .n = 16, .k = 160, .transpose_b = true, .out_type = DataType::f32, .a_scaling = scaling};
    cases[std::string(name_of(scaling))] = evaluate_on_host(gemm_reference(gemm, type, Values::reals, 5));
  }
  const std::string script = R"(
import json, sys, torch, unittest.mock
# This module needs a test framework.
sys.modules["torch.testing._internal.common_utils"] = unittest.mock.MagicMock()
from torch.testing._internal.common_quantized import _floatx_unpacked_to_f32, to_blocked
for scaling, given in json.load(sys.stdin).items():
    a, b, sa, sb, c = (torch.tensor(given[name]) for name in ("a", "b", "a scale", "b scale", "c"))
    def factor(values, scales, lines):
        if scaling == "block16":
            codes = values.to(torch.uint8)
            values = _floatx_unpacked_to_f32(torch.stack([codes & 15, codes >> 4], -1), 2, 1)
        run = int(scaling[5:])
        order = to_blocked(torch.arange(1.0, 1 + lines * 160 // run).reshape(lines, -1)).long()
        assert len(order) == len(scales) and not scales[order == 0].any()
        plain = torch.zeros(int(order.max()) + 1).index_put((order,), scales)[1:].reshape(lines, -1)
        return values.reshape(lines, 160) * (plain if run == 16 else 2 ** (plain - 127)).repeat_interleave(run, 1)
    if scaling.startswith("block"):
        theirs = factor(a, sa, 133) @ factor(b, sb, 16).T
    else:
        a, b = (x.reshape(-1, 160).to(torch.float8_e4m3fn) for x in (a, b))
        theirs = torch._scaled_mm(a, b.T, sa.reshape(-1, 1), sb.reshape(1, -1), out_dtype=torch.float32)
    torch.testing.assert_close(c.reshape(133, 16), theirs, atol=1e-3, rtol=1e-5)
    print(scaling)
)";
  const Finished run =
      Process({prefix / "bin/python", "-c", script}, {{"OMP_NUM_THREADS", "1"}}, cases.dump()).wait();
  EXPECT_EQ(run.out, "tensor\nrow\nblock32\nblock16\n") << run;
}

}  // namespace
}  // namespace gpurepro::testing
