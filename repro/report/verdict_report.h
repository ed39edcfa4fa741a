// A verdict and its argument, as `triage` and `run --isolate` give them, and the words for its parts.
#pragma once

#include <optional>
#include <string>

#include "report/format/report.h"
#include "results/replay.h"

namespace gpurepro::inline report {

// The layer, the confidence and the summary.
Headline verdict_headline(const Verdict& verdict);

// What follows the headline: the next steps, and the suspects with a test for each.
Blocks advice_blocks(const Verdict& verdict);

// The ladder rung by rung, or why nothing was replayed. `log_rung` is rung 0, if a log was read.
Blocks ladder_blocks(const Replay& replay, const std::optional<Rung>& log_rung = {});

// The evidence, what is ruled out, what is assumed, and the known defects that fit.
Blocks argument_blocks(const Verdict& verdict);

// "library (likely)", "undecided"
std::string layer_words(Layer layer, Confidence confidence);

// Of one attempt, so a refusal is no fault.
Phrase outcome_phrase(Outcome outcome);

}  // namespace gpurepro::inline report
