// Whether a result shows a fault, leaves something untested, or is well. Exit codes and GO follow from this
// alone.
#pragma once

namespace gpurepro::inline results {

struct CaptureResult;
struct Comparison;
struct Fleet;
struct Health;
struct MinimizeResult;
struct RunResult;
struct StressResult;
struct Triage;

// In rising order of severity, so that of several results is their maximum.
enum class Standing { well, untested, fault };

// A result is well only if nothing is at fault and all that was asked for was tested, to the end.
constexpr Standing standing_from(bool fault, bool all_tested) {
  if (fault) return Standing::fault;
  return all_tested ? Standing::well : Standing::untested;
}

Standing standing_of(const RunResult& result);
Standing standing_of(const StressResult& result);
Standing standing_of(const Health& health);
Standing standing_of(const Comparison& comparison);
Standing standing_of(const Fleet& fleet);
Standing standing_of(const MinimizeResult& result);
Standing standing_of(const CaptureResult& result);

// Whatever the verdict, which is about the log's job and not about this machine.
Standing standing_of(const Triage& triage);

}  // namespace gpurepro::inline results
