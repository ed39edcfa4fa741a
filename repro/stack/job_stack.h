// The stack to use when --stack names none.
#pragma once

#include <optional>
#include <string>

#include "stack/stack.h"

namespace gpurepro::inline stack {

constexpr std::string_view from_tracebacks = "the environment in the log's tracebacks";

// The environment that a log names, if it is here; else the active one or the one that pip put us in, if it
// has a cuDNN or cuBLAS of its own; else the loader's choice.
Stack job_stack(const std::optional<std::string>& logged_environment = {});

}  // namespace gpurepro::inline stack
