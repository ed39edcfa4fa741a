// A graph, built descriptor by descriptor through cuDNN's backend.
#include <fmt/format.h>

#include "ops/graph/problem/descriptors.h"
#include "ops/graph/problem/inputs.h"
#include "ops/graph/problem/node_table.h"
#include "ops/graph/reference.h"
#include "text/overloaded.h"
#include "worker/calls/graph/engines.h"
#include "worker/libraries/driver.h"

namespace gpurepro::inline graph {
namespace {

// The number of CUDNN_`kind``name`.
template <class Enum>
Enum cudnn_constant(std::string_view kind, std::string_view name) {
#define CONSTANT(token) {#token, CUDNN_##token},
#define OF_PLAIN(op, descriptor) CONSTANT(BACKEND_OPERATION_##descriptor##_DESCRIPTOR)
#define OF_NODE(op, tags, descriptor, settings, attribute) \
  OF_PLAIN(op, descriptor) CONSTANT(BACKEND_##settings##_DESCRIPTOR) CONSTANT(ATTR_OPERATION_##attribute)
#define OF_MODE(op, tags, mode) CONSTANT(POINTWISE_##mode)
#define OF_SLOT(tag, role, key, logged, attribute, usual) CONSTANT(ATTR_##attribute)
#define OF_CHOICE(end, word, type, enumerator) CONSTANT(TYPE_##type) CONSTANT(enumerator)
  // clang-format off
  static const std::map<std::string, int> constants = {
      GRAPH_NODES(OF_NODE, OF_PLAIN) GRAPH_POINTWISE_MODES(OF_MODE) GRAPH_SLOTS(OF_SLOT) GRAPH_CHOICES(OF_CHOICE)
      GRAPH_TYPES(CONSTANT) GRAPH_REORDERINGS(CONSTANT)
      CONSTANT(BACKEND_TENSOR_DESCRIPTOR) CONSTANT(ATTR_TENSOR_UNIQUE_ID) CONSTANT(ATTR_TENSOR_DATA_TYPE)
      CONSTANT(ATTR_TENSOR_DIMENSIONS) CONSTANT(ATTR_TENSOR_STRIDES) CONSTANT(ATTR_TENSOR_BYTE_ALIGNMENT)
      CONSTANT(ATTR_TENSOR_IS_VIRTUAL) CONSTANT(ATTR_TENSOR_IS_BY_VALUE) CONSTANT(ATTR_TENSOR_REORDERING_MODE)
      CONSTANT(TYPE_DATA_TYPE) CONSTANT(TYPE_POINTWISE_MODE) CONSTANT(TYPE_TENSOR_REORDERING_MODE)
      CONSTANT(TYPE_INT64) CONSTANT(TYPE_INT32) CONSTANT(TYPE_BOOLEAN) CONSTANT(TYPE_FRACTION) CONSTANT(TYPE_FLOAT)
      CONSTANT(TYPE_DOUBLE) CONSTANT(TYPE_BACKEND_DESCRIPTOR)};
  // clang-format on
  return static_cast<Enum>(constants.at(fmt::format("{}{}", kind, name)));
}

void set_attribute(BackendDescriptor& descriptor, const DescriptorRecipe::Attribute& attribute,
                   const std::vector<BackendDescriptor>& earlier) {
  const auto name = cudnn_constant<BackendDescriptor::Attribute>("ATTR_", attribute.name);
  const auto type = cudnn_constant<cudnnBackendAttributeType_t>("TYPE_", attribute.type);
  const auto set_numbers = [&](const Dims& numbers) {
    if (type == CUDNN_TYPE_BOOLEAN) {
      descriptor.set(name, numbers[0] != 0);
    } else if (type == CUDNN_TYPE_INT32) {
      descriptor.set_raw(name, type, std::ssize(numbers),
                         std::vector<int32_t>(numbers.begin(), numbers.end()).data());
    } else {
      descriptor.set_raw(name, type, std::ssize(numbers) / (type == CUDNN_TYPE_FRACTION ? 2 : 1),
                         numbers.data());
    }
  };
  std::visit(Overloaded{set_numbers,
                        [&](double real) {
                          type == CUDNN_TYPE_FLOAT ? descriptor.set(name, static_cast<float>(real))
                                                   : descriptor.set(name, real);
                        },
                        [&](DescriptorRecipe::Enumerator enumerator) {
                          const int number = cudnn_constant<int>("", enumerator.name);
                          descriptor.set_raw(name, type, 1, &number);
                        },
                        [&](DescriptorRecipe::Earlier part) { descriptor.set(name, earlier[part.place]); }},
             attribute.value);
}

Version first_release_with(GraphType type) {
  if (type == GraphType::e2m1 || type == GraphType::e8m0) return {9, 7};
  return is_fp8(stored_as(type)) ? Version{8, 6} : Version{8, 1};
}

class GraphCall : public LibraryCall {
 public:
  GraphCall(Op op, const Handles& handles)
      : op_(std::move(op)), graph_(op_.problem.as<Graph>()), handles_(handles) {}

  MaybeFailure describe() override {
    if (cudnn_version() < Version{8, 1}) return failure_here(Outcome::skipped, "fused graphs need cuDNN 8.1");
    for (const Graph::Tensor& tensor : graph_.tensors) {
      // An earlier release takes the number of such a type, and then divides by its size of zero.
      const GraphType type = tensor.type_in(op_.dtype);
      if (const Version first = first_release_with(type); cudnn_version() < first)
        return failure_here(Outcome::skipped,
                            fmt::format("{} needs cuDNN {}.{}", name_of(type), first.major, first.minor));
      RETURN_IF_FAILED(require_card_for(type));
    }
    std::vector<BackendDescriptor> made;
    std::vector<BackendDescriptor> operations;
    for (const DescriptorRecipe& recipe : descriptor_recipes(op_)) {
      BackendDescriptor descriptor(
          cudnn_constant<cudnnBackendDescriptorType_t>("BACKEND_", recipe.type + "_DESCRIPTOR"));
      // A release that lacks a kind of descriptor gives any status for it, even that memory has run out.
      if (descriptor.failure()) return lacking(recipe.type, *descriptor.failure());
      for (const auto& attribute : recipe.attributes) {
        set_attribute(descriptor, attribute, made);
        if (descriptor.failure()) return refusal_of(recipe, attribute, *descriptor.failure());
      }
      if (MaybeFailure failure = descriptor.finalize().failure()) {
        failure->detail = fmt::format("{}: {}", recipe.label, failure->detail);
        return failure;
      }
      made.push_back(descriptor);
      if (recipe.is_operation()) operations.push_back(descriptor);
    }
    if (!builds_whole_graph()) return {};
    auto whole = graph_of(operations, handles_);
    if (!whole) return whole.failure();
    engines_.emplace(std::move(*whole), operand_ids(), op_.dtype, op_.math(), handles_, scalars());
    return {};
  }

  std::string needs_gpu_for() const override {
    return std::string(builds_whole_graph() ? "" : "the operation graph, ") +
           "which engines accept it, their workspaces and their results";
  }

  // There is no plan to call, and building the graph has logged all that it holds.
  void call_without_handle() override {}

  Fallible<std::vector<Algorithm>> algorithms() override { return engines_->offered(); }
  Fallible<std::vector<Algorithm>> unoffered_algorithms(uint64_t seed, int64_t count) override {
    return engines_->unoffered(seed, count);
  }
  Fallible<int64_t> engine_count() override { return engines_->graph().engine_count(); }
  Fallible<std::unique_ptr<Plan>> plan(const std::string& name) override { return engines_->plan(name); }

  Fallible<Reference> reference(Values values, uint64_t seed) override {
    return graph_reference(op_, values, seed);
  }

 private:
  // No engine takes a type that the card lacks, and that is no fault of the library's.
  MaybeFailure require_card_for(GraphType type) const {
    const bool scales_blocks = type == GraphType::e2m1 || type == GraphType::e8m0;
    if (handles_.cudnn() == nullptr || !(scales_blocks || type == GraphType::e4m3 || type == GraphType::e5m2))
      return {};
    const auto capability = compute_capability();
    if (!capability) return capability.failure();
    if (const int least = scales_blocks ? 100 : 89; *capability < least) {
      return failure_here(Outcome::skipped, fmt::format("{} needs a GPU of compute capability {}.{}",
                                                        name_of(type), least / 10, least % 10));
    }
    return {};
  }

  static Failure lacking(std::string_view what, const Failure& failure) {
    return failure_here(Outcome::skipped, fmt::format("cuDNN {} does not take {}: {}",
                                                      identify_cudnn().version, what, failure.status));
  }

  // Sizes are the scenario's to get wrong. Any other attribute is refused only by a release that lacks it.
  static Failure refusal_of(const DescriptorRecipe& recipe, const DescriptorRecipe::Attribute& attribute,
                            Failure failure) {
    if (const auto* enumerator = std::get_if<DescriptorRecipe::Enumerator>(&attribute.value))
      return lacking(enumerator->name, failure);
    if (attribute.type == "BOOLEAN" || failure.outcome == Outcome::declined)
      return lacking(attribute.name, failure);
    failure.detail = fmt::format("{} of {}: {}", attribute.name, recipe.label, failure.detail);
    return failure;
  }

  bool builds_whole_graph() const {
    return handles_.cudnn() != nullptr || cudnn_version() >= first_deviceless_cudnn;
  }

  std::vector<int64_t> operand_ids() const {
    std::vector<int64_t> ids;
    for (const Graph::Tensor* tensor : operands_in(graph_)) ids.push_back(uid_of(graph_, *tensor));
    return ids;
  }

  HostScalars scalars() const {
    HostScalars all;
    for (const Graph::Tensor& tensor : graph_.tensors) {
      if (!tensor.by_value) continue;
      all[uid_of(graph_, tensor)] = kernels::stored_bits(element_of(stored_as(tensor.type_in(op_.dtype))),
                                                         input_values(graph_, tensor, op_.dtype).constant);
    }
    return all;
  }

  Op op_;
  const Graph& graph_;
  const Handles& handles_;
  std::optional<Engines> engines_;
};

}  // namespace

std::unique_ptr<LibraryCall> library_call(const Op& op, const Handles& handles) {
  return std::make_unique<GraphCall>(op, handles);
}

}  // namespace gpurepro::inline graph
