// The scenarios that test a card itself are written for a large one, and fitted to each.
#pragma once

#include "attempt/machine.h"
#include "scenario/scenario.h"
#include "text/version.h"

namespace gpurepro::inline experiments {

// Without what the card or that cuDNN lacks, and with as many tiles for each multiprocessor as 128 would get.
Scenario sized_for_card(Scenario scenario, const Gpu& gpu, std::optional<Version> cudnn = {});

}  // namespace gpurepro::inline experiments
