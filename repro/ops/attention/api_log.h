// Attention as the libraries log it.
#pragma once

#include "logs/api/functions.h"
#include "ops/attention/problem.h"

namespace gpurepro::api_log {

// A graph of cuDNN's backend, if it is attention with nothing that a scenario cannot say.
std::optional<Reading> claim_attention(const LoggedGraph& graph);

// The line of cudnn-frontend's log that holds a whole graph, in format 1.0 or 2.0.
Reading read_frontend_graph(const Record& record);

// What both readers have found.
struct LoggedAttention {
  Attention sizes;
  DataType type = DataType::f16;
  std::vector<TensorShape> parts;  // by Attention::Part
  std::optional<TensorShape> bias;
};

// Completes the sizes from the shapes. It gives no operation if they do not fit each other.
Reading attention_reading(LoggedAttention logged);

}  // namespace gpurepro::api_log
