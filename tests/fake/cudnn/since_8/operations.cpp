#include "fake/cudnn/since_8/operations.h"

#include <algorithm>
#include <bit>
#include <set>

namespace gpurepro::fake {
namespace {

std::map<cudnnBackendDescriptorType_t, OperationRule>& operation_rules() {
  static auto& rules = *new std::map<cudnnBackendDescriptorType_t, OperationRule>;
  return rules;
}

int64_t uid_of(const Node& tensor) { return tensor.number(CUDNN_ATTR_TENSOR_UNIQUE_ID); }
bool is_virtual(const Node& tensor) { return tensor.number_or(CUDNN_ATTR_TENSOR_IS_VIRTUAL, 0) != 0; }
bool is_by_value(const Node& tensor) { return tensor.number_or(CUDNN_ATTR_TENSOR_IS_BY_VALUE, 0) != 0; }

Element graph_element(cudnnDataType_t type) {
  switch (type) {
    case CUDNN_DATA_FP8_E4M3: return Element::e4m3;
    case CUDNN_DATA_FP8_E5M2: return Element::e5m2;
    case CUDNN_DATA_INT8: return Element::i8;
    case CUDNN_DATA_INT32: return Element::i32;
    case CUDNN_DATA_INT64: return Element::i64;
    case CUDNN_DATA_BOOLEAN:
    case CUDNN_DATA_FP8_E8M0:
    case CUDNN_DATA_UINT8: return Element::u8;
    default: return element_of(type);
  }
}

std::vector<std::shared_ptr<const Node>> tensors_at(const Node& operation, const std::vector<Name>& ports) {
  std::vector<std::shared_ptr<const Node>> tensors;
  for (const Name port : ports)
    tensors.insert(tensors.end(), operation[port].nodes.begin(), operation[port].nodes.end());
  return tensors;
}

}  // namespace

Array tensor_in(const Node& tensor) {
  Array array{graph_element(static_cast<cudnnDataType_t>(tensor.number(CUDNN_ATTR_TENSOR_DATA_TYPE))),
              tensor[CUDNN_ATTR_TENSOR_DIMENSIONS].numbers, tensor[CUDNN_ATTR_TENSOR_STRIDES].numbers};
  const int64_t alignment = tensor.number(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT);
  uid_of(tensor);
  REQUIRE(BAD_PARAM, !array.dims.empty() && array.dims.size() == array.strides.size());
  REQUIRE(BAD_PARAM, std::ranges::min(array.dims) > 0 && std::ranges::min(array.strides) > 0);
  REQUIRE(BAD_PARAM,
          std::has_single_bit(static_cast<uint64_t>(alignment)) && alignment >= element_bytes(array.type));
  REQUIRE(NOT_SUPPORTED, !tensor.has(CUDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC));
  return array;
}

const Values& Ports::read(Name port, size_t place) const {
  return values_.at(uid_of(*operation_[port].nodes.at(place)));
}

void Ports::write(Name port, Values values) {
  const Node& tensor = operation_.child(port);
  const Element type = tensor_in(tensor).type;
  const bool is_boolean = tensor.number(CUDNN_ATTR_TENSOR_DATA_TYPE) == CUDNN_DATA_BOOLEAN;
  for (double& value : values) value = is_boolean ? double(value != 0) : kernels::rounded(type, value);
  values_[uid_of(tensor)] = std::move(values);
}

bool register_operation(OperationRule rule) { return operation_rules().emplace(rule.type, rule).second; }

const OperationRule* rule_of(cudnnBackendDescriptorType_t type) {
  const auto found = operation_rules().find(type);
  return found == operation_rules().end() ? nullptr : &found->second;
}

FusedGraph::FusedGraph(const Node& graph) {
  const auto& operations = graph[CUDNN_ATTR_OPERATIONGRAPH_OPS].nodes;
  for (const auto& operation : operations) add_tensors(*operation);
  int64_t largest = 0;
  for (const auto& [uid, use] : tensors_) {
    require(use.is_written || !is_virtual(*use.descriptor), "BAD_PARAM", "nothing writes a virtual tensor");
    const int64_t count = tensor_in(*use.descriptor).count();
    if (use.is_read || is_virtual(*use.descriptor) || count <= largest) continue;
    largest = count;
    result_ = uid;
  }
  require(largest > 0, "BAD_PARAM", "the graph has no output");
  put_in_order(operations);
}

void FusedGraph::add_tensors(const Node& operation) {
  const OperationRule* rule = rule_of(operation.type);
  require(rule != nullptr, "NOT_SUPPORTED", "no engine has this operation");
  if (rule->kind != nullptr) kind_ = rule->kind;
  const auto use_of = [&](const auto& tensor) -> Use& {
    return tensors_.try_emplace(uid_of(*tensor), Use{tensor}).first->second;
  };
  for (const auto& tensor : tensors_at(operation, rule->inputs)) use_of(tensor).is_read = true;
  for (const auto& tensor : tensors_at(operation, rule->outputs))
    require(!std::exchange(use_of(tensor).is_written, true), "BAD_PARAM", "two operations write one tensor");
}

void FusedGraph::put_in_order(std::vector<std::shared_ptr<const Node>> waiting) {
  std::set<int64_t> written;
  const auto is_there = [&](const auto& tensor) {
    return !tensors_.at(uid_of(*tensor)).is_written || written.contains(uid_of(*tensor));
  };
  while (!waiting.empty()) {
    const auto ready = std::ranges::find_if(waiting, [&](const auto& operation) {
      return std::ranges::all_of(tensors_at(*operation, rule_of(operation->type)->inputs), is_there);
    });
    require(ready != waiting.end(), "BAD_PARAM", "the operations form a circle");
    for (const auto& tensor : tensors_at(**ready, rule_of((*ready)->type)->outputs))
      written.insert(uid_of(*tensor));
    operations_.push_back(*ready);
    waiting.erase(ready);
  }
}

int64_t FusedGraph::least_alignment() const {
  int64_t least = 256;
  for (const auto& [uid, use] : tensors_) {
    if (!is_virtual(*use.descriptor) && tensor_in(*use.descriptor).count() > 1)
      least = std::min(least, use.descriptor->number(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT));
  }
  return least;
}

Call FusedGraph::call(const Method& method) const {
  const Array output = tensor_in(result());
  return {.function = "cudnnBackendExecute",
          .kind = kind_,
          .algorithm = method.name,
          .sizes = {{"nodes", std::ssize(operations_)},
                    {"batch", output.dims.front()},
                    {"elements", output.count()},
                    {"element_bytes", element_bytes(output.type)}},
          .computes = true};
}

Offer FusedGraph::offer(const Method& method) const {
  const Strikes planted = traits(call(method));
  const int64_t bytes = tensor_in(result()).bytes();
  const int64_t scratch = method.scratch == Scratch::none      ? 0
                          : method.scratch == Scratch::indices ? 256
                                                               : 256 + (4 * bytes);
  const double growth = planted.amount(Fault::workspace_grown, 2).value_or(1) * method.scratch_share;
  return {.method = method,
          .supported = method.scratch != Scratch::refused && !planted.amount(Fault::algorithm_gone),
          .ranked_first = planted.amount(Fault::ranked_first).has_value(),
          .workspace_bytes = std::llround(growth * static_cast<double>(scratch)),
          .microseconds = streaming_us(bytes) * method.gan_us / 100};
}

void FusedGraph::run(std::map<int64_t, Values> values, const std::map<int64_t, void*>& addresses) const {
  for (const auto& [uid, address] : addresses) {
    const Use& use = tensors_.at(uid);
    if (!use.is_written) values[uid] = gather<double>(tensor_in(*use.descriptor), address);
  }
  for (const auto& operation : operations_) {
    Ports ports(*operation, values);
    rule_of(operation->type)->compute(ports);
  }
  for (const auto& [uid, address] : addresses) {
    const Use& use = tensors_.at(uid);
    if (use.is_written) scatter(values.at(uid), tensor_in(*use.descriptor), address);
  }
}

void FusedGraph::execute(cudnnHandle_t handle, const Offer& offer, const Node& pack) const {
  Work work{.call = call(offer.method),
            .stream = handle->stream,
            .workspace = workspace_in(pack, offer),
            .microseconds = offer.microseconds};
  std::map<int64_t, Values> scalars;
  std::map<int64_t, void*> addresses;
  for (const auto& [uid, use] : tensors_) {
    if (is_virtual(*use.descriptor)) continue;
    const Array array = tensor_in(*use.descriptor);
    void* const address = address_in(pack, *use.descriptor);
    if (is_by_value(*use.descriptor)) {
      require(!find_gpu()->holds(address, 1), "BAD_PARAM", "a tensor passed by value is not on the host");
      scalars[uid] = gather<double>(array, address);
    } else {
      addresses[uid] = address;
      work.operands.push_back(extent_of(array, address));
    }
  }
  work.output = tensor_in(result()).at(addresses.at(result_));
  perform(work, [graph = *this, scalars, addresses] { graph.run(scalars, addresses); });
}

void* address_in(const Node& pack, const Node& tensor) {
  const Sizes& ids = pack[CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS].numbers;
  const auto id = std::ranges::find(ids, uid_of(tensor));
  require(id != ids.end(), "BAD_PARAM", "the variant pack lacks a tensor");
  const int64_t address = pack[CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS].numbers[id - ids.begin()];
  REQUIRE(BAD_PARAM_MISALIGNED_POINTER,
          is_by_value(tensor) || address % tensor.number(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT) == 0);
  return reinterpret_cast<void*>(address);
}

Extent workspace_in(const Node& pack, const Offer& offer) {
  const int64_t workspace = offer.workspace_bytes > 0 ? pack.number(CUDNN_ATTR_VARIANT_PACK_WORKSPACE) : 0;
  REQUIRE(BAD_PARAM_NULL_POINTER, workspace != 0 || offer.workspace_bytes == 0);
  return {reinterpret_cast<void*>(workspace), offer.workspace_bytes};
}

}  // namespace gpurepro::fake
