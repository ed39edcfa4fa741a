// What climbing the isolation ladder observed. experiments/ fills it in, diagnosis/ judges it,
// and a Replay is what results keep of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "attempt/requests.h"
#include "results/verdict.h"

namespace gpurepro::inline results {

// A framework's way of choosing an algorithm and falling back, played out with real calls.
struct PolicyRun {
  Policy policy = Policy::all;
  std::vector<std::string> steps;  // what it did, in words
  Outcome outcome = Outcome::skipped;
  std::optional<std::string> first_choice;
  std::optional<AttemptResult> last_call;  // absent if it never called the library
};

// What failed on one GPU, done again on another. It is absent if that neither passed nor failed alike.
struct OtherCard {
  int device = 0;
  bool same_model = false;
  bool fails_alike = false;  // or else it passed
};

// A failed attempt, made again in fresh workers.
struct Retrial {
  std::string algorithm;
  int64_t tries = 0;
  int64_t failures = 0;  // like the first
  std::optional<OtherCard> other_card;
};

struct OpTrial {
  Op op;                                    // resolved
  MaybeFailure failure;                     // the algorithms could not even be listed
  std::vector<AttemptResult> ample;         // rung 3, on the whole GPU
  std::vector<Retrial> retrials;            // of the faults in `ample`
  std::vector<AttemptResult> confined;      // rung 4: under the limit on multiprocessors, with ample memory
  std::optional<Retrial> confined_retrial;  // of the worst fault among those
  std::vector<AttemptResult> limited;       // rung 4: under the memory limits too
  std::optional<PolicyRun> policy;          // rung 5
  std::optional<PolicyRun> mended_policy;   // the same framework after its fix, where there is one
};

enum class RungState { not_reached, skipped, passed, failed, inconclusive, planned };
constexpr auto names(RungState) {
  return name_list("not_reached", "skipped", "passed", "failed", "inconclusive", "planned");
}

// One rung, as a report shows it.
struct Rung {
  int number = 0;
  std::string title;
  RungState state = RungState::not_reached;
  std::vector<std::string> findings;
};

struct Ladder {
  Survey survey;                              // rung 1
  std::optional<DriverCheck> driver;          // rung 1
  std::optional<StackCheck> stack;            // rung 2
  std::optional<OtherCard> stack_elsewhere;   // if a handle failed
  std::vector<OpTrial> ops;                   // rungs 3 to 5
  std::optional<DriverCheck> driver_recheck;  // after a fault that came and went
  std::optional<std::string> limits_skipped;  // why rungs 4 and 5 were left out
  Environment environment;
  uint64_t seed = default_seed;
  int64_t launches = 1;  // of each attempt
  bool interrupted = false;
};

// How this machine compares with the log's. A pass on another GPU proves little.
enum class Match { unknown, same, different };
constexpr auto names(Match) { return name_list("unknown", "same", "different"); }

struct Replay {
  bool ran = false;
  std::optional<std::string> reason;  // why it did not
  bool interrupted = false;
  std::vector<Rung> ladder;  // rungs 1 to 5
  std::vector<int> devices;  // the GPUs that a log was replayed on; the ladder is one of theirs
  int64_t launches = 0;      // verified ones
  Match gpu_match = Match::unknown;
  Match stack_match = Match::unknown;
  std::vector<Verdict> machine_faults;  // what is wrong here, but is not the log's failure
  std::optional<Environment> environment;
  std::vector<OpTrial> ops;
};
GPUREPRO_DECLARE_JSON(Replay);

}  // namespace gpurepro::inline results
