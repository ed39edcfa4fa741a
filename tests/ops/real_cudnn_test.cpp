#include <gmock/gmock.h>

#include "ops/validation.h"
#include "scenario/catalog.h"
#include "scenario/description.h"
#include "support/real_libraries.h"
#include "support/real_stacks.h"

namespace gpurepro::testing {
namespace {

INSTANTIATE_TEST_SUITE_P(Major, RealCudnn, ::testing::Values(0, 7, 8, 9),
                         ::testing::PrintToStringParamName());

TEST_P(RealCudnn, BuildsTheDescriptorsOfEveryShippedScenario) {
  int built = 0;
  if (GetParam() == 0 && real_stack(cudnn_major())) GTEST_SKIP() << "an installed stack covers this release";
  for (const auto& [group, scenario] : built_in_scenarios()) {
    for (size_t index = 0; index < scenario.ops.size(); ++index) {
      const Op op = scenario.resolved_op(index);
      if (scenario.expected == Outcome::declined || find_invalid(op)) continue;
      const MaybeFailure failure = describe_op(op).failure;
      built += failure ? 0 : 1;
      // Older releases lack some calls, and graphs of more than 2^31 elements.
      const bool huge = operand_bytes(op) > int64_t{1} << 32;
      const bool lacked =
          failure && (failure->outcome == Outcome::skipped || failure->call.starts_with("cudnn-frontend") ||
                      (huge && failure->outcome == Outcome::declined));
      const bool needs_later_cublas = lacked && contains(failure->detail, "needs cuBLAS");
      EXPECT_TRUE(!failure || (cudnn_major() < 9 && lacked) || needs_later_cublas)
          << scenario.name << ": " << describe(op) << ": " << describe(*failure);
    }
  }
  EXPECT_GT(built, 20);
}

}  // namespace
}  // namespace gpurepro::testing
