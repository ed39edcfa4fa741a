// Small graphs for the tests of this folder.
#pragma once

#include <fmt/format.h>

#include "scenario/catalog.h"
#include "support/inline_op.h"
#include "support/paths.h"

namespace gpurepro::testing {

inline std::vector<Op> graphs_in(const std::string& file) {
  return load_scenarios({source_folder() / "tests/ops/graph" / file}).at(0).ops;
}

inline Op fused_convolution() { return graphs_in("examples.toml").at(0); }

inline std::string graph_fields(std::string_view tensors, std::string_view nodes) {
  return fmt::format("kind='graph', tensors=[{}], nodes=[{}]", tensors, nodes);
}

// Dropout, whose mask only the library knows.
inline std::string dropout_fields() {
  return graph_fields(
      "{name='x', dims=[2,8,8]}, {name='seed', dims=[1,1,1], type='i64'}, {name='mask', dims=[2,8,8], "
      "virtual=true},"
      "{name='y', dims=[2,8,8]}",
      "{op='rng', probability=0.5, seed='seed', y='mask'}, {op='mul', x='x', b='mask', y='y'}");
}

}  // namespace gpurepro::testing
