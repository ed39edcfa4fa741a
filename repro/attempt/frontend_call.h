// What stands for the call in a failure of cudnn-frontend's own, where cuDNN was never asked.
#pragma once

#include <string_view>

namespace gpurepro::inline attempt {

constexpr std::string_view frontend_call = "cudnn-frontend";

}  // namespace gpurepro::inline attempt
