// Which of the calls in an API log may have launched the kernel that faulted. The host runs ahead of the GPU,
// so the last call that was logged is often a bystander.
#pragma once

#include "knowledge/owner.h"
#include "logs/facts.h"
#include "results/verdict.h"

namespace gpurepro::inline diagnosis {

// Whether the kernel is cuDNN's or cuBLAS's.
bool is_of_a_replayed_library(const logs::Culprit& kernel);

// Null if its name does not tell which calls launch it.
const knowledge::KernelUse* use_of_kernel(const logs::Culprit& kernel);

// Puts those calls in place of the scenario's operations, the most likely first. Unless one alone is left
// they have no role, and the replay chooses. Gives the evidence and the assumptions of that choice.
Verdict choose_suspect_calls(logs::Facts& facts, const logs::Occurrence& failure, Scenario& scenario);

// Whether the scenario's operations are such a choice.
bool holds_suspects(const Scenario& scenario);

}  // namespace gpurepro::inline diagnosis
