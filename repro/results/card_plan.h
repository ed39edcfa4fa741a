// What a stack's cuDNN would do on a described card. Nothing in it ran.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "attempt/requests.h"
#include "cards/card.h"
#include "stack/gpu_code.h"
#include "text/quantities.h"

namespace gpurepro::inline results {

// Every report of a plan says this, once.
constexpr std::string_view planning_caveat =
    "Nothing ran or was timed: cuDNN planned for a description of the card. Engines that need cuBLASLt or "
    "run-time compilation may be missing, so the card may have more.";

struct PlannedOp {
  std::string scenario;
  int64_t index = 0;
  Op op;
  std::optional<int64_t>
      workspace_cap;  // by the scenario's limits or the card's memory; -1 if the operands do not fit
  Offers offers;

  // Those that cuDNN could plan, in its order; and those of them that are within the cap.
  std::vector<Algorithm> usable() const;
  std::vector<Algorithm> fitting() const;

  // The engine that the operation names, if cuDNN will not plan it.
  const Algorithm* refused_own_engine() const;

  // cuDNN said what it has, be that nothing. It did not if it crashed, hung or could not be asked.
  bool is_answered() const;

  // It refused the descriptors, which no engine that is missing here would change.
  bool is_refused() const;
};

struct CardPlan {
  Card card;
  Environment environment;
  std::optional<std::string> not_planned;  // why cuDNN could not be asked, or not to the end
  std::vector<GpuCode> without_code;       // cuDNN plans for a card even if these parts cannot run on it
  int64_t other_ops = 0;                   // only what has engines can be planned
  bool calls_cublas = false;               // one of those does, so its code counts too; not in the JSON
  std::vector<PlannedOp> ops;
};

// "cuDNN 9.19.0 for a described H200"
std::string planner_in_words(const CardPlan& plan);

// "eng1{k2=0} (147,456 B)": planned sizes are exact, and tell engines apart.
std::string with_workspace(const Algorithm& algorithm);

// "23 configurations, from 0 B to 80,216,211 B; the first choice is ...", or why there is none.
std::string offers_in_words(const PlannedOp& planned);

// "libcudnn_ops.so.9 has no code for compute capability 7.0, only for sm_75, 80; PTX 120"
std::string missing_code_in_words(const GpuCode& file, Version capability);

// The same for a plan's `without_code`, as a sentence; empty if no part lacks any.
std::string missing_code_in_words(const CardPlan& plan);

// The caveat, and what the plan leaves out.
std::vector<std::string> planning_caveats(const CardPlan& plan);

}  // namespace gpurepro::inline results
