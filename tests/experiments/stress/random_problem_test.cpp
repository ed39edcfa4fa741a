#include "experiments/stress/random_problem.h"

#include <gmock/gmock.h>

#include <set>

#include "ops/convolution/problem.h"
#include "ops/validation.h"
#include "scenario/description.h"

namespace gpurepro {
namespace {

TEST(RandomProblem, FollowsFromTheSeedAndTheIndex) {
  EXPECT_EQ(random_problem(7, 3), random_problem(7, 3));
  EXPECT_NE(random_problem(7, 3), random_problem(8, 3));
  EXPECT_NE(random_problem(7, 3), random_problem(7, 4));
}

TEST(RandomProblem, IsValidAndCoversKindsTypesAndEdges) {
  std::set<std::string_view> kinds;
  std::set<DataType> types;
  std::set<int64_t> channels;
  for (int64_t index = 0; index < 500; ++index) {
    const Op op = random_problem(1, index);
    EXPECT_FALSE(find_invalid(op)) << describe(op);
    kinds.insert(op.problem->kind());
    types.insert(op.dtype);
    channels.insert(size_named(op.problem, "in_channels").value_or(1));
  }
  EXPECT_EQ(kinds.size(), 7U);
  EXPECT_EQ(types.size(), 8U);
  EXPECT_THAT(channels, ::testing::IsSupersetOf({1, 7, 8, 9, 31, 32, 33}));
}

TEST(RandomProblem, KeepsForcedOptions) {
  for (int64_t index = 0; index < 100; ++index) {
    const Op op = random_problem(2, index, {.api = Api::legacy, .blas_api = BlasApi::classic});
    EXPECT_EQ(op.api(), Api::legacy);
    EXPECT_FALSE(find_invalid(op)) << describe(op);
  }
}

}  // namespace
}  // namespace gpurepro
