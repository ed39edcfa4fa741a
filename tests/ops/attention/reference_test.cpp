#include "ops/attention/reference.h"

#include <gmock/gmock.h>

#include "ops/attention/cases.h"
#include "scenario/description.h"
#include "support/fake_stack.h"
#include "support/oracle.h"
#include "support/paths.h"
#include "support/real_stacks.h"
#include "text/json.h"

namespace gpurepro::testing {
namespace {

std::map<std::string, Floats> values_of(const Op& op, Values values) {
  return evaluate_on_host(*attention_reference(op.problem.as<Attention>(), op.dtype, values, 7));
}

// The operation, and each of its tensors as the reference gives it. What is unspecified becomes null.
Json case_for_pytorch(const Op& op, Values values) {
  const auto& sizes = op.problem.as<Attention>();
  Json made = {{"op", op}, {"name", describe(op)}, {"scale", sizes.logit_scale()}};
  const auto numbers = values_of(op, values);
  for (const Tensor& tensor : op.problem->tensors(op.dtype))
    made["tensors"][tensor.name] = {tensor.shape.dims, tensor.shape.strides, numbers.at(tensor.name)};
  return made;
}

TEST(AttentionReference, AgreesWithPyTorchInFp64) {
  const std::filesystem::path prefix = cache_folder() / "pytorch";
  if (!std::filesystem::exists(prefix / "version"))
    GTEST_SKIP() << "not installed; run scripts/install-frameworks";
  Json cases;
  for (const std::string& options : attention_options) {
    cases.push_back(case_for_pytorch(attention_op("forward", "dtype='bf16', " + options), Values::integers));
    const std::string more = contains(options, "bias=") ? "bias_gradient=true, " : "";
    cases.push_back(case_for_pytorch(
        attention_op("backward", fmt::format("dtype='f16', {}{}", more, options)), Values::reals));
  }
  const Finished run =
      Process({prefix / "bin/python", source_folder() / "tests/ops/attention/pytorch_oracle.py"},
              {{"OMP_NUM_THREADS", "1"}}, cases.dump())
          .wait();
  EXPECT_EQ(run.out, fmt::format("{} agree\n", cases.size())) << run;
}

TEST(AttentionReference, HasRowsWhoseExponentialsOverflowAndRowsThatAreAllMasked) {
  const auto stats = [](const std::string& fields) {
    return values_of(attention_op("backward", "dtype='bf16', head_size=64, " + fields), Values::integers)
        .at("stats");
  };
  EXPECT_LT(stats("queries=1, keys=128").at(0), -88.7);
  const Floats plain = stats("queries=16");
  EXPECT_EQ(std::ranges::count_if(plain, [](float log_sum) { return log_sum < -88.7; }), 8);
  EXPECT_LT(stats("queries=16, bias='qk'").at(5), -900);
  EXPECT_THAT(stats("batch=4, queries=16, padded=true, causal=true, bottom_right=true"),
              ::testing::Contains(-INFINITY));
}

TEST(AttentionReference, TakesMemoryLinearInTheLengthAndComparesEveryElement) {
  const auto reference_for = [](int64_t tokens) {
    const Attention sizes{
        .pass = Attention::Pass::backward, .batch = 4, .heads = 32, .queries = tokens, .head_size = 128};
    return attention_reference(sizes, DataType::bf16, Values::reals, 1);
  };
  const int64_t blocks = 2 << 22;
  EXPECT_LE(reference_for(8192)->scratch_count, blocks + (int64_t{11} * 8192 * 128));
  EXPECT_LE(reference_for(32768)->scratch_count, blocks + (int64_t{11} * 32768 * 128));
  const auto reference = reference_for(8192);
  for (const Operand& operand : reference->operands) EXPECT_EQ(operand.terms, 1) << operand.name;
  EXPECT_THAT(reference_for(1 << 20).failure().detail, ::testing::HasSubstr("too long"));
}

// Three queries against 2^21 keys make two blocks.
TEST(AttentionReference, CarriesTheKeysGradientsFromBlockToBlock) {
  const Attention sizes{
      .pass = Attention::Pass::backward, .queries = 3, .keys = 1 << 21, .head_size = 1, .causal = true};
  const auto in_blocks = values_of({sizes, DataType::f16}, Values::reals);
  Attention short_one = sizes;
  short_one.keys = 3;
  for (const auto& [name, whole] : values_of({short_one, DataType::f16}, Values::reals))
    EXPECT_TRUE(agree(Floats(in_blocks.at(name).begin(), in_blocks.at(name).begin() + 3), whole, 1e-6))
        << name;
}

}  // namespace
}  // namespace gpurepro::testing
