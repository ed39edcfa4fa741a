// The functions of the graph API, and the attributes whose owner and type are checked. Any other is kept as
// it comes.
#include <algorithm>
#include <array>

#include "fake/cudnn/since_8/node.h"

using namespace gpurepro::fake;

namespace {

struct AttributeRule {
  cudnnBackendDescriptorType_t owner;
  cudnnBackendAttributeName_t name;
  cudnnBackendAttributeType_t type;
  bool settable = true;
};

#define RULE(owner, name, type, settable) \
  AttributeRule { CUDNN_BACKEND_##owner##_DESCRIPTOR, CUDNN_ATTR_##name, CUDNN_TYPE_##type, settable }
#define INPUT(owner, name, type) RULE(owner, owner##_##name, type, true)
#define RESULT(owner, name, type) RULE(owner, owner##_##name, type, false)
#define PASS_RULE(owner, pass, name, type) \
  RULE(OPERATION_CONVOLUTION_##owner, OPERATION_CONVOLUTION_##pass##_##name, type, true)
#define PASS(owner, pass, x, w, y)                                                                          \
  PASS_RULE(owner, pass, ALPHA, DOUBLE), PASS_RULE(owner, pass, BETA, DOUBLE),                              \
      PASS_RULE(owner, pass, CONV_DESC, BACKEND_DESCRIPTOR), PASS_RULE(owner, pass, x, BACKEND_DESCRIPTOR), \
      PASS_RULE(owner, pass, w, BACKEND_DESCRIPTOR), PASS_RULE(owner, pass, y, BACKEND_DESCRIPTOR)

constexpr std::array attribute_rules = {
    INPUT(TENSOR, DATA_TYPE, DATA_TYPE),
    INPUT(TENSOR, DIMENSIONS, INT64),
    INPUT(TENSOR, STRIDES, INT64),
    INPUT(TENSOR, UNIQUE_ID, INT64),
    INPUT(TENSOR, BYTE_ALIGNMENT, INT64),
    INPUT(CONVOLUTION, COMP_TYPE, DATA_TYPE),
    INPUT(CONVOLUTION, CONV_MODE, CONVOLUTION_MODE),
    INPUT(CONVOLUTION, SPATIAL_DIMS, INT64),
    INPUT(CONVOLUTION, PRE_PADDINGS, INT64),
    INPUT(CONVOLUTION, POST_PADDINGS, INT64),
    INPUT(CONVOLUTION, DILATIONS, INT64),
    INPUT(CONVOLUTION, FILTER_STRIDES, INT64),
    PASS(FORWARD, FORWARD, X, W, Y),
    PASS(BACKWARD_DATA, BWD_DATA, DX, W, DY),
    PASS(BACKWARD_FILTER, BWD_FILTER, X, DW, DY),
    INPUT(OPERATIONGRAPH, OPS, BACKEND_DESCRIPTOR),
    INPUT(OPERATIONGRAPH, HANDLE, HANDLE),
    RESULT(OPERATIONGRAPH, ENGINE_GLOBAL_COUNT, INT64),
    INPUT(ENGINEHEUR, OPERATION_GRAPH, BACKEND_DESCRIPTOR),
    INPUT(ENGINEHEUR, MODE, HEUR_MODE),
    RESULT(ENGINEHEUR, RESULTS, BACKEND_DESCRIPTOR),
    INPUT(ENGINE, OPERATION_GRAPH, BACKEND_DESCRIPTOR),
    INPUT(ENGINE, GLOBAL_INDEX, INT64),
    RESULT(ENGINE, KNOB_INFO, BACKEND_DESCRIPTOR),
    RESULT(ENGINE, NUMERICAL_NOTE, NUMERICAL_NOTE),
    RESULT(ENGINE, BEHAVIOR_NOTE, BEHAVIOR_NOTE),
    RESULT(KNOB_INFO, TYPE, KNOB_TYPE),
    RESULT(KNOB_INFO, MINIMUM_VALUE, INT64),
    RESULT(KNOB_INFO, MAXIMUM_VALUE, INT64),
    RESULT(KNOB_INFO, STRIDE, INT64),
    INPUT(KNOB_CHOICE, KNOB_TYPE, KNOB_TYPE),
    INPUT(KNOB_CHOICE, KNOB_VALUE, INT64),
    INPUT(ENGINECFG, ENGINE, BACKEND_DESCRIPTOR),
    INPUT(ENGINECFG, KNOB_CHOICES, BACKEND_DESCRIPTOR),
    RESULT(ENGINECFG, WORKSPACE_SIZE, INT64),
    INPUT(EXECUTION_PLAN, HANDLE, HANDLE),
    INPUT(EXECUTION_PLAN, ENGINE_CONFIG, BACKEND_DESCRIPTOR),
    RESULT(EXECUTION_PLAN, WORKSPACE_SIZE, INT64),
    INPUT(DEVICEPROP, JSON_REPRESENTATION, CHAR),
    INPUT(ENGINEHEUR, DEVICEPROP, BACKEND_DESCRIPTOR),
    INPUT(ENGINE, DEVICEPROP, BACKEND_DESCRIPTOR),
    INPUT(EXECUTION_PLAN, DEVICEPROP, BACKEND_DESCRIPTOR),
    INPUT(VARIANT_PACK, UNIQUE_IDS, INT64),
    INPUT(VARIANT_PACK, DATA_POINTERS, VOID_PTR),
    INPUT(VARIANT_PACK, WORKSPACE, VOID_PTR),
};
#undef PASS
#undef PASS_RULE
#undef RESULT
#undef INPUT
#undef RULE

Node& node_of(cudnnBackendDescriptor_t descriptor) { return Registry<Node>::get(descriptor, "BAD_PARAM"); }

const Node& finalized_node(cudnnBackendDescriptor_t descriptor) {
  REQUIRE(BAD_PARAM_NOT_FINALIZED, node_of(descriptor).finalized);
  return node_of(descriptor);
}

AttributeRule rule_for(const Node& node, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type) {
  const auto* rule = std::ranges::find(attribute_rules, name, &AttributeRule::name);
  if (rule == attribute_rules.end()) return {node.type, name, type};
  REQUIRE(BAD_PARAM, rule->owner == node.type);
  REQUIRE(BAD_PARAM, type == rule->type || (type == CUDNN_TYPE_FLOAT && rule->type == CUDNN_TYPE_DOUBLE));
  return *rule;
}

// The others are enumerations.
bool has_64_bits(cudnnBackendAttributeType_t type) {
  return type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_DOUBLE || type == CUDNN_TYPE_HANDLE ||
         type == CUDNN_TYPE_VOID_PTR || type == CUDNN_TYPE_FRACTION;
}

int64_t read_number(cudnnBackendAttributeType_t type, const void* array, int64_t index) {
  if (type == CUDNN_TYPE_FLOAT)
    return gpurepro::kernels::bits_as<int64_t>(double{static_cast<const float*>(array)[index]});
  if (type == CUDNN_TYPE_CHAR || type == CUDNN_TYPE_BOOLEAN)
    return static_cast<const unsigned char*>(array)[index];
  if (!has_64_bits(type)) return static_cast<const int32_t*>(array)[index];
  int64_t number = 0;
  std::memcpy(&number, static_cast<const char*>(array) + (8 * index), 8);
  return number;
}

}  // namespace

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t descriptorType,
                                           cudnnBackendDescriptor_t* descriptor) {
  return cudnn_call(__func__, [&] {
    REQUIRE(BAD_PARAM, descriptor != nullptr);
    *descriptor = Registry<Node>::add({descriptorType});
  });
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  return destroy_descriptor(__func__, static_cast<Node*>(descriptor));
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t attributeName,
                                       cudnnBackendAttributeType_t attributeType, int64_t elementCount,
                                       const void* arrayOfElements) {
  return cudnn_call(__func__, [&] {
    Node& node = node_of(descriptor);
    REQUIRE(BAD_PARAM, !node.finalized && rule_for(node, attributeName, attributeType).settable);
    REQUIRE(BAD_PARAM, elementCount >= 0 && arrayOfElements != nullptr);
    Attribute attribute;
    if (attributeType == CUDNN_TYPE_FRACTION) elementCount *= 2;
    for (int64_t i = 0; i < elementCount; ++i) {
      if (attributeType == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
        attribute.nodes.push_back(
            std::make_shared<Node>(finalized_node(static_cast<void* const*>(arrayOfElements)[i])));
      } else {
        attribute.numbers.push_back(read_number(attributeType, arrayOfElements, i));
      }
      if (attributeType == CUDNN_TYPE_HANDLE) live(reinterpret_cast<cudnnHandle_t>(attribute.numbers.back()));
    }
    node.attributes[attributeName] = attribute;
  });
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t attributeName,
                                       cudnnBackendAttributeType_t attributeType,
                                       int64_t requestedElementCount, int64_t* elementCount,
                                       void* arrayOfElements) {
  return cudnn_call(__func__, [&] {
    const Node& node = finalized_node(descriptor);
    REQUIRE(NOT_SUPPORTED, rule_for(node, attributeName, attributeType).type == attributeType);
    REQUIRE(BAD_PARAM, requestedElementCount >= 0);
    // cudnn-frontend asks for a count with no array, whatever the size that it gives.
    if (arrayOfElements == nullptr) requestedElementCount = 0;
    const auto& [numbers, nodes] = node[attributeName];
    const int64_t available = std::ssize(numbers) + std::ssize(nodes);
    const int64_t count = std::min(available, requestedElementCount);
    if (elementCount != nullptr) *elementCount = requestedElementCount == 0 ? available : count;
    for (int64_t i = 0; i < count; ++i) {
      if (attributeType == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
        // The caller creates the descriptors that it gets back.
        Node& given = node_of(static_cast<void**>(arrayOfElements)[i]);
        REQUIRE(BAD_PARAM, given.type == nodes[i]->type);
        given = *nodes[i];
      } else if (has_64_bits(attributeType)) {
        std::memcpy(static_cast<char*>(arrayOfElements) + (8 * i), &numbers[i], 8);
      } else if (attributeType == CUDNN_TYPE_CHAR || attributeType == CUDNN_TYPE_BOOLEAN) {
        static_cast<char*>(arrayOfElements)[i] = static_cast<char>(numbers[i]);
      } else {
        static_cast<int32_t*>(arrayOfElements)[i] = static_cast<int32_t>(numbers[i]);
      }
    }
  });
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  return cudnn_call(__func__, [&] {
    REQUIRE(BAD_PARAM, !node_of(descriptor).finalized);
    finalize(node_of(descriptor));
  });
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t executionPlan,
                                  cudnnBackendDescriptor_t variantPack) {
  return cudnn_call(
      [&] { execute_plan(&live(handle), finalized_node(executionPlan), finalized_node(variantPack)); });
}
