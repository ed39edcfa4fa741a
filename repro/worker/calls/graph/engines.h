// The algorithms of one operation graph: lists, plans and launches its engines, and keeps the plans.
#pragma once

#include <map>

#include "worker/calls/graph/engine_config.h"
#include "worker/calls/library_call.h"

namespace gpurepro::inline worker {

// A finalized graph, with the card that the handles describe, if they do.
Fallible<OperationGraph> planned_for(const BackendDescriptor& descriptor, const Handles& handles);

// Finalizes a graph, for the handles' GPU or for the card that they describe.
Fallible<OperationGraph> graph_of(const std::vector<BackendDescriptor>& operations, const Handles& handles);
inline Fallible<OperationGraph> graph_of(const BackendDescriptor& operation, const Handles& handles) {
  return graph_of(std::vector{operation}, handles);
}

// Tensors that are passed by value: the bits of each, from the lowest, by its id.
using HostScalars = std::map<int64_t, uint64_t>;

// The three functions do what LibraryCall's do.
class Engines {
 public:
  // `tensor_ids` are the graph's own for the operands, in their order.
  Engines(OperationGraph graph, std::vector<int64_t> tensor_ids, DataType type, Math math,
          const Handles& handles, HostScalars scalars = {})
      : graph_(std::move(graph)),
        tensor_ids_(std::move(tensor_ids)),
        scalars_(std::move(scalars)),
        type_(type),
        math_(math),
        handles_(handles) {}

  // Compiling takes about a second an engine, so those that compile at run time are left unplanned. On a
  // described card they cannot be planned at all, and their workspaces come from their configurations.
  Fallible<std::vector<Algorithm>> offered();
  Fallible<std::vector<Algorithm>> unoffered(uint64_t seed, int64_t count);
  Fallible<std::unique_ptr<Plan>> plan(const std::string& name);

  const OperationGraph& graph() const { return graph_; }

 private:
  struct Candidate {
    Algorithm algorithm;
    BackendDescriptor config;
    std::optional<BackendDescriptor> plan;
  };

  MaybeFailure ask_heuristics();
  Failure why_none_is_offered() const;
  Candidate& remember(const EngineConfig& config);
  bool suits_math(const std::vector<std::string>& notes) const;

  // Does nothing if there is a plan already. A refusal is not final: it may have been for lack of memory.
  void build_plan(Candidate& candidate) const;
  void build_with_next_deferred(Candidate& candidate);

  OperationGraph graph_;
  std::vector<int64_t> tensor_ids_;
  HostScalars scalars_;
  DataType type_;
  Math math_;
  const Handles& handles_;
  std::map<std::string, Candidate> candidates_;  // by name
  std::vector<Candidate*> ranked_;               // those that a heuristic offers
  std::vector<Candidate*> deferred_;             // listed, and not yet compiled
  std::vector<Failure> dropped_;                 // by heuristics that offer nothing
};

}  // namespace gpurepro::inline worker
