// The products of fused.toml, and the fake machines that can run them.
#pragma once

#include "scenario/catalog.h"
#include "support/fake_stack.h"
#include "support/paths.h"

namespace gpurepro::testing {

inline std::vector<Op> fused_cases() {
  return load_scenarios({source_folder() / "tests/ops/gemm/fused.toml"}).at(0).ops;
}

// Between them the two have every case once.
inline std::vector<std::pair<FakeSettings, std::vector<Op>>> fused_cases_by_card() {
  std::vector<Op> hopper = fused_cases();
  std::vector<Op> blackwell = hopper;
  std::erase_if(hopper, [](const Op& op) { return op.name == "blackwell"; });
  std::erase_if(blackwell, [](const Op& op) { return op.name != "blackwell"; });
  return {{{.cublas = "13.3.0"}, hopper}, {{.cublas = "13.3.0", .compute_capability = 100}, blackwell}};
}

}  // namespace gpurepro::testing
