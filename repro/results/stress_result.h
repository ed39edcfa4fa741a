// What `stress` found: the document that `stress --json` writes. Its size is bounded however long the run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "attempt/attempt.h"
#include "attempt/machine.h"

namespace gpurepro::inline results {

struct StressSettings {
  std::optional<double> duration_seconds;
  std::optional<int64_t> iterations;  // launches on each GPU
  int64_t streams = 1;
  bool memory_pressure = false;
  bool churn_handles = false;
  bool rotate_algorithms = false;
  bool random = false;
  bool graphs = true;    // a GEMM that is shorter than its own launch may be replayed from a CUDA graph
  bool burn_in = false;  // the built-in scenario fitted to each card, and tests of its memory
};

// Launches of one operation with one algorithm, one after another on one stream.
struct StressCall {
  std::string op;
  std::string algorithm;
  int64_t stream = 0;
  int64_t first_iteration = 0;
  int64_t launches = 0;
};

enum class Recurrence { untested, intermittent, repeatable };
constexpr auto names(Recurrence) { return name_list("untested", "intermittent", "repeatable"); }

// A fault's operation, tried on another GPU.
struct OtherCardTrial {
  int64_t device = 0;
  int64_t verified = 0;
  bool failed = false;  // in the same way
};

// A group of identical faults, described by its first.
struct StressFault {
  Failure failure;
  int64_t count = 1;
  int64_t iteration = 0;         // launches on this GPU count from 1
  int64_t latest_iteration = 0;  // above `iteration` if a crash left it open which launch it was
  double seconds = 0;
  std::optional<int64_t> free_bytes;     // what the run had left free, if it was taking memory away
  std::vector<StressCall> calls_before;  // oldest first, up to and including those in flight
  Scenario scenario;                     // has several operations if it is not known which one failed
  uint64_t seed = default_seed;
  Recurrence recurrence = Recurrence::untested;
  int64_t retrials = 0;  // in fresh workers
  int64_t reproduced = 0;
  std::optional<int64_t> failing_launch;  // repeatable means that every retrial failed at this one
  std::optional<std::string> file;        // where the scenario was saved
  std::optional<std::string> replay;      // commands
  std::optional<std::string> shrink;
  bool reals = false;  // its inputs were real values
  std::optional<OtherCardTrial> elsewhere;
};

// GPU memory that goes with every cycle of creating handles, making a call and destroying them.
struct StressLeak {
  int64_t bytes_per_cycle = 0;
  int64_t cycles = 0;
  std::string op;
};

// A run is one operation with one algorithm, whose first launch is compared with the reference.
struct StressCounts {
  int64_t launches = 0;  // verified
  int64_t replayed = 0;  // those of them that came from a CUDA graph
  int64_t runs = 0;
  int64_t faults = 0;
  int64_t declined = 0;
  int64_t starved = 0;  // runs that ended for want of memory, which is no fault
  int64_t inconclusive = 0;
  int64_t unverified = 0;  // launches that showed no fault, but have no reference
};

// One operation of a scenario, or all the random problems of one kind.
struct StressWork {
  std::string name;
  std::vector<std::string> algorithms;  // the first few dozen that were verified
  StressCounts counts;
  bool required = true;          // not so if it is random, or fails as its scenario expects
  std::optional<double> tflops;  // with each launch's check; not measured on several streams
  double timed_seconds = 0;
};

// Patterns over the free memory. The bytes are those of the widest sweep.
struct StressMemory {
  int64_t sweeps = 0;
  int64_t tested_bytes = 0;
  int64_t free_bytes = 0;
  MaybeFailure failure;
};

// A stretch of the run. Its sensors are the worst readings: hottest, most power, slowest clocks.
struct StressSample {
  double seconds = 0;                 // at its end
  int64_t launches = 0;               // verified since the start
  std::optional<int64_t> free_bytes;  // the least
  Sensors sensors;
};

struct GpuStress {
  int64_t device = 0;
  Environment environment;
  std::optional<std::string> not_run;
  std::optional<std::string> ended_early;
  double seconds = 0;
  int64_t iterations = 0;  // launches made, verified or not
  StressCounts counts;
  int64_t random_problems = 0;
  int64_t handle_cycles = 0;
  int64_t workers = 0;
  std::vector<StressFault> faults;  // `counts.faults` also has those of groups beyond the first few dozen
  std::optional<StressLeak> leak;
  int64_t new_ecc_corrected = 0;
  int64_t new_ecc_uncorrected = 0;
  std::vector<StressWork> work;
  std::vector<StressSample> timeline;
  std::vector<std::string> untested;  // the pressures that were asked for and could not be applied
  std::vector<std::string> notes;     // what was left out or done differently, and why
  std::optional<StressMemory> memory;
  std::optional<double> share_of_twins;  // its speed in a burn-in against that of the others of its model
};

struct StressResult {
  std::string host;
  uint64_t seed = default_seed;
  bool complete = false;  // false after Ctrl-C
  StressSettings settings;
  DriverState driver_state = DriverState::no_driver;
  int64_t gpu_count = 0;
  std::optional<int64_t> expected_gpus;
  std::optional<std::string> not_run;  // why no GPU could be tried
  std::vector<GpuStress> gpus;
};
GPUREPRO_DECLARE_JSON(StressResult);

// " --streams 4 --churn-handles": the flags that ask for these pressures.
std::string pressure_flags(const StressSettings& settings);

StressCounts& operator+=(StressCounts& sum, const StressCounts& more);
StressCounts total_counts(const StressResult& result);

// A fault, a leak or bad memory.
bool shows_fault(const GpuStress& gpu);

// That it was 10% slower than its twins, or held back by more than its power cap. Neither is a fault.
struct SpeedWarning {
  std::string summary;  // "is 14% slower than its twins"
  std::string fix;
};
std::vector<SpeedWarning> speed_warnings(const GpuStress& gpu);

// The operations that were asked for, and neither verified nor found at fault.
std::vector<std::string> unverified_work(const GpuStress& gpu);

// Nothing if all the work was verified, under every pressure and for as long as was asked.
std::optional<std::string> why_untested(const GpuStress& gpu);

}  // namespace gpurepro::inline results
