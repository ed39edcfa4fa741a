// A descriptor of cuDNN's graph API, with typed access to its attributes.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "worker/libraries/cudnn.h"

namespace gpurepro::inline worker {

// The tag that cuDNN wants beside a value of each C++ type.
constexpr auto attribute_type(const char* /*value*/) { return CUDNN_TYPE_CHAR; }
constexpr auto attribute_type(const int32_t* /*value*/) { return CUDNN_TYPE_INT32; }
constexpr auto attribute_type(const bool* /*value*/) { return CUDNN_TYPE_BOOLEAN; }
constexpr auto attribute_type(const int64_t* /*value*/) { return CUDNN_TYPE_INT64; }
constexpr auto attribute_type(const float* /*value*/) { return CUDNN_TYPE_FLOAT; }
constexpr auto attribute_type(const double* /*value*/) { return CUDNN_TYPE_DOUBLE; }
constexpr auto attribute_type(void* const* /*value*/) { return CUDNN_TYPE_VOID_PTR; }
constexpr auto attribute_type(const cudnnHandle_t* /*value*/) { return CUDNN_TYPE_HANDLE; }
constexpr auto attribute_type(const cudnnDataType_t* /*value*/) { return CUDNN_TYPE_DATA_TYPE; }
constexpr auto attribute_type(const cudnnConvolutionMode_t* /*value*/) { return CUDNN_TYPE_CONVOLUTION_MODE; }
constexpr auto attribute_type(const cudnnBackendHeurMode_t* /*value*/) { return CUDNN_TYPE_HEUR_MODE; }
constexpr auto attribute_type(const cudnnBackendKnobType_t* /*value*/) { return CUDNN_TYPE_KNOB_TYPE; }
constexpr auto attribute_type(const cudnnBackendNumericalNote_t* /*value*/) {
  return CUDNN_TYPE_NUMERICAL_NOTE;
}
constexpr auto attribute_type(const cudnnBackendBehaviorNote_t* /*value*/) {
  return CUDNN_TYPE_BEHAVIOR_NOTE;
}

// Copies share one descriptor. Each keeps alive the descriptors that it was built from or read out of,
// since cuDNN may hold pointers to them.
//
// The setters chain. After a failure they do nothing, and `finalize` reports it.
class BackendDescriptor {
 public:
  using Attribute = cudnnBackendAttributeName_t;

  explicit BackendDescriptor(cudnnBackendDescriptorType_t type);

  // One that other code has finalized, and destroys when the last pointer to it goes.
  explicit BackendDescriptor(std::shared_ptr<void> finalized);

  cudnnBackendDescriptor_t raw() const;

  template <class Value>
  BackendDescriptor& set(Attribute name, const Value& value) {
    return set_raw(name, attribute_type(&value), 1, &value);
  }
  template <class Value>
  BackendDescriptor& set(Attribute name, const std::vector<Value>& values) {
    return set_raw(name, attribute_type(values.data()), std::ssize(values), values.data());
  }
  BackendDescriptor& set(Attribute name, const std::string& text) {
    return set_raw(name, attribute_type(text.data()), std::ssize(text), text.data());
  }
  BackendDescriptor& set(Attribute name, const std::optional<BackendDescriptor>& part) {
    return part ? set(name, *part) : *this;
  }
  BackendDescriptor& set(Attribute name, const BackendDescriptor& part) {
    return set(name, std::vector{part});
  }
  BackendDescriptor& set(Attribute name, const std::vector<BackendDescriptor>& parts);
  BackendDescriptor& set_raw(Attribute name, cudnnBackendAttributeType_t type, int64_t count,
                             const void* values);

  // A part that failed makes the whole fail, so a graph needs only its last step checked.
  BackendDescriptor& finalize();
  const MaybeFailure& failure() const;

  template <class Value>
  MaybeFailure get(Attribute name, Value& value) const {
    int64_t count = 0;
    return get_raw(name, attribute_type(&value), 1, count, &value);
  }

  template <class Value>
  Fallible<std::vector<Value>> get_up_to(int64_t most, Attribute name) const {
    std::vector<Value> values(most);
    int64_t count = 0;
    RETURN_IF_FAILED(get_raw(name, attribute_type(values.data()), most, count, values.data()));
    values.resize(std::clamp<int64_t>(count, 0, most));
    return values;
  }

  Fallible<int64_t> count_parts(Attribute name) const;
  Fallible<std::vector<BackendDescriptor>> get_parts(int64_t most, Attribute name,
                                                     cudnnBackendDescriptorType_t type) const;

 private:
  struct State;

  MaybeFailure get_raw(Attribute name, cudnnBackendAttributeType_t type, int64_t most, int64_t& count,
                       void* values) const;

  std::shared_ptr<State> state_;
};

}  // namespace gpurepro::inline worker
