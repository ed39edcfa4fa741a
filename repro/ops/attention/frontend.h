// Lowers attention to a graph of cuDNN's backend with NVIDIA's cudnn-frontend, as the frameworks do.
#pragma once

#include <map>
#include <memory>

#include "attempt/failure.h"
#include "ops/attention/problem.h"

struct cudnnContext;

namespace gpurepro::inline attention {

// What stands for the call where the frontend applies a rule of its own, and cuDNN is never asked.
constexpr std::string_view frontend_call = "cudnn-frontend 1.23";

// The frontend adds tensors of its own to the problem's, whose ids are 1, 2 and so on in their order.
struct Lowered {
  // In the frontend's part of the workspace, which comes first. Some are set before each call.
  struct Scratch {
    int64_t id = 0;
    int64_t offset = 0;
    size_t words = 0;  // of 32 bits, which all get one value
    uint32_t word = 0;
  };

  std::shared_ptr<void> graph;          // a finalized cudnnBackendDescriptor_t; null if it was only validated
  std::map<int64_t, uint64_t> scalars;  // the bits of those that are passed by value
  std::vector<Scratch> scratch;
  int64_t scratch_bytes = 0;
  std::string engine;  // the one that the frontend takes without asking a heuristic, if it does so
};

// For a GPU whose compute capability is `sm_version` tenths. Without a handle, an old cuDNN builds no graph.
Fallible<Lowered> lower(const Attention& attention, DataType type, int sm_version, cudnnContext* handle);

}  // namespace gpurepro::inline attention
