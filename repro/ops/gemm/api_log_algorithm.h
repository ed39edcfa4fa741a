// The algorithm in a line of cuBLASLt's log.
#pragma once

#include "logs/api/calls.h"

namespace gpurepro::api_log {

// Gives the reading's operation its name, with every setting, if the line has one.
void read_lt_algorithm(const Fields& arguments, Reading& reading);

}  // namespace gpurepro::api_log
