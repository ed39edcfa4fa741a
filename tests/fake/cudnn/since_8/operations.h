// The operations that a graph may hold, and the interpreter that runs them one after another in fp64.
#pragma once

#include "fake/cudnn/methods.h"
#include "fake/cudnn/since_8/node.h"

namespace gpurepro::fake {

using Name = cudnnBackendAttributeName_t;

// Refuses a descriptor that is incomplete. A boolean is a byte.
Array tensor_in(const Node& tensor);

// One operation while its graph runs. Values are in the row-major order of the tensor's dims.
class Ports {
 public:
  Ports(const Node& operation, std::map<int64_t, Values>& values) : operation_(operation), values_(values) {}

  const Node& operation() const { return operation_; }
  bool has(Name port) const { return !operation_[port].nodes.empty(); }
  Array array(Name port) const { return tensor_in(operation_.child(port)); }
  const Values& read(Name port, size_t place = 0) const;

  // Rounds them to the tensor's type, even if it is virtual.
  void write(Name port, Values values);

 private:
  const Node& operation_;
  std::map<int64_t, Values>& values_;  // by uid
};

struct OperationRule {
  cudnnBackendDescriptorType_t type;
  std::vector<Name> inputs;  // those that were not set are passed over
  std::vector<Name> outputs;
  void (*compute)(Ports& ports);
  void (*check)(const Node& operation) = nullptr;  // when it is finalized
  const char* kind = nullptr;                      // what plants call a graph that holds it, if not "graph"
};

// For a static's initialiser:  const bool has_softmax = register_operation({...});
bool register_operation(OperationRule rule);

// Null for a type that nobody has registered.
const OperationRule* rule_of(cudnnBackendDescriptorType_t type);

// A graph that is anything but one convolution.
class FusedGraph {
 public:
  // Refuses unknown operations, a virtual tensor that nothing writes, and circles.
  explicit FusedGraph(const Node& graph);

  // The largest tensor that no operation reads. Plants strike there.
  const Node& result() const { return *tensors_.at(result_).descriptor; }
  int64_t least_alignment() const;

  Offer offer(const Method& method) const;
  void execute(cudnnHandle_t handle, const Offer& offer, const Node& pack) const;

 private:
  struct Use {
    std::shared_ptr<const Node> descriptor;
    bool is_read = false;
    bool is_written = false;
  };

  void add_tensors(const Node& operation);
  void put_in_order(std::vector<std::shared_ptr<const Node>> waiting);
  void run(std::map<int64_t, Values> values, const std::map<int64_t, void*>& addresses) const;
  Call call(const Method& method) const;

  std::vector<std::shared_ptr<const Node>> operations_;  // each after those that it reads from
  std::map<int64_t, Use> tensors_;                       // by uid
  int64_t result_ = 0;
  const char* kind_ = "graph";
};

// What a variant pack holds. Both refuse what is missing or misaligned.
void* address_in(const Node& pack, const Node& tensor);
Extent workspace_in(const Node& pack, const Offer& offer);

}  // namespace gpurepro::fake
