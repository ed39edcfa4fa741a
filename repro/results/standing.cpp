#include "results/standing.h"

#include <algorithm>

#include "results/capture_result.h"
#include "results/comparison.h"
#include "results/fleet.h"
#include "results/health.h"
#include "results/minimize_result.h"
#include "results/stress_result.h"
#include "results/triage_result.h"

namespace gpurepro::inline results {
namespace {

// A node is judged by what a fleet's report sees of it, so the two cannot disagree.
Standing standing_of_node(const std::vector<GpuRecord>& records) {
  return standing_from(
      std::ranges::any_of(records, [](const GpuRecord& one) { return shows_fault(one); }),
      std::ranges::none_of(records, [](const GpuRecord& one) { return why_untested(one).has_value(); }));
}

}  // namespace

Standing standing_of(const RunResult& result) { return standing_of_node(gpu_records_of(result)); }
Standing standing_of(const StressResult& result) { return standing_of_node(gpu_records_of(result)); }

Standing standing_of(const Health& health) {
  return standing_from(health.status == HealthStatus::fault, health.status == HealthStatus::sound);
}

bool shows_fault(const Comparison& comparison) {
  return std::ranges::any_of(comparison.findings, [](const Change& change) {
    return change.regression || change.kind == ChangeKind::machine_fault ||
           change.kind == ChangeKind::still_failing;
  });
}

Standing standing_of(const Comparison& comparison) {
  return standing_from(shows_fault(comparison), comparison.decision == Decision::go);
}

Standing standing_of(const Fleet& fleet) {
  return standing_from(fleet.faulty_nodes > 0 || !fleet.other_faults.empty(),
                       fleet.unreadable.empty() &&
                           fleet.passed_nodes >= std::max(fleet.nodes, fleet.expected_nodes.value_or(1)));
}

Standing standing_of(const MinimizeResult& result) {
  return standing_from(result.failure || result.machine_fault, result.complete && !result.not_run);
}

Standing standing_of(const CaptureResult& result) {
  const bool cut_short = !result.stopped && result.exit_status.value_or(0) != 0;
  return standing_from(result.died, !cut_short && !result.write_error && !result.scenarios.empty());
}

Standing standing_of(const Triage& triage) { return standing_from(false, !triage.replay.interrupted); }

}  // namespace gpurepro::inline results
