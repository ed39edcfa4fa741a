#include "worker/calls/graph/backend_descriptor.h"

#include "worker/libraries/owned.h"

namespace gpurepro::inline worker {

struct BackendDescriptor::State {
  std::vector<BackendDescriptor> sources;  // first, so that they are destroyed last
  Owned<cudnnBackendDescriptor_t> descriptor;
  std::shared_ptr<void> borrowed;
  MaybeFailure failure;
};

BackendDescriptor::BackendDescriptor(cudnnBackendDescriptorType_t type) : state_(std::make_shared<State>()) {
  state_->failure = state_->descriptor.create(
      [&](auto* made) { return CUDNN_CALL(cudnnBackendCreateDescriptor, type, made); },
      LIBRARY_FIND(cudnn_library(), cudnnBackendDestroyDescriptor));
}

BackendDescriptor::BackendDescriptor(std::shared_ptr<void> finalized) : state_(std::make_shared<State>()) {
  state_->borrowed = std::move(finalized);
}

cudnnBackendDescriptor_t BackendDescriptor::raw() const {
  return state_->borrowed ? state_->borrowed.get() : state_->descriptor.get();
}

const MaybeFailure& BackendDescriptor::failure() const { return state_->failure; }

BackendDescriptor& BackendDescriptor::set(Attribute name, const std::vector<BackendDescriptor>& parts) {
  std::vector<cudnnBackendDescriptor_t> raws;
  for (const BackendDescriptor& part : parts) {
    if (!failure()) state_->failure = part.failure();
    state_->sources.push_back(part);
    raws.push_back(part.raw());
  }
  return set_raw(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::ssize(raws), raws.data());
}

BackendDescriptor& BackendDescriptor::finalize() {
  if (!failure()) state_->failure = CUDNN_CALL(cudnnBackendFinalize, raw());
  return *this;
}

Fallible<int64_t> BackendDescriptor::count_parts(Attribute name) const {
  int64_t count = 0;
  RETURN_IF_FAILED(get_raw(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, count, nullptr));
  return count;
}

Fallible<std::vector<BackendDescriptor>> BackendDescriptor::get_parts(
    int64_t most, Attribute name, cudnnBackendDescriptorType_t type) const {
  // cuDNN fills descriptors that the caller has made.
  std::vector<BackendDescriptor> parts;
  std::vector<cudnnBackendDescriptor_t> raws;
  while (std::ssize(parts) < most) {
    const BackendDescriptor& part = parts.emplace_back(type);
    RETURN_IF_FAILED(part.failure());
    part.state_->sources.push_back(*this);
    raws.push_back(part.raw());
  }
  int64_t count = 0;
  if (most > 0) RETURN_IF_FAILED(get_raw(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, count, raws.data()));
  parts.erase(parts.begin() + std::clamp<int64_t>(count, 0, std::ssize(parts)), parts.end());
  return parts;
}

BackendDescriptor& BackendDescriptor::set_raw(Attribute name, cudnnBackendAttributeType_t type, int64_t count,
                                              const void* values) {
  if (!failure()) state_->failure = CUDNN_CALL(cudnnBackendSetAttribute, raw(), name, type, count, values);
  return *this;
}

MaybeFailure BackendDescriptor::get_raw(Attribute name, cudnnBackendAttributeType_t type, int64_t most,
                                        int64_t& count, void* values) const {
  RETURN_IF_FAILED(failure());
  return CUDNN_CALL(cudnnBackendGetAttribute, raw(), name, type, most, &count, values);
}

}  // namespace gpurepro::inline worker
