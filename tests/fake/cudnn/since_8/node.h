// A descriptor of the graph API: a type and its attributes.
#pragma once

#include <bit>
#include <cstring>
#include <map>

#include "fake/cudnn/library.h"

namespace gpurepro::fake {

struct Node;

// Numbers of every type, handles and pointers are all kept as 64 bits; a float is widened to a double,
// and a fraction is two numbers.
struct Attribute {
  Sizes numbers;
  std::vector<std::shared_ptr<const Node>> nodes;
};

struct Node {
  cudnnBackendDescriptorType_t type{};
  std::map<cudnnBackendAttributeName_t, Attribute> attributes;
  bool finalized = false;

  bool has(cudnnBackendAttributeName_t name) const { return attributes.contains(name); }

  // Empty if it was never set.
  const Attribute& operator[](cudnnBackendAttributeName_t name) const {
    static const Attribute none;
    return has(name) ? attributes.at(name) : none;
  }

  int64_t number(cudnnBackendAttributeName_t name) const {
    require((*this)[name].numbers.size() == 1, "BAD_PARAM", "an attribute is missing, or has several values");
    return (*this)[name].numbers[0];
  }

  int64_t number_or(cudnnBackendAttributeName_t name, int64_t absent) const {
    return has(name) ? number(name) : absent;
  }

  double real_or(cudnnBackendAttributeName_t name, double absent) const {
    return has(name) ? std::bit_cast<double>(number(name)) : absent;
  }

  const Node& child(cudnnBackendAttributeName_t name) const {
    require((*this)[name].nodes.size() == 1, "BAD_PARAM",
            "an attribute is missing, or has several descriptors");
    return *(*this)[name].nodes[0];
  }
};

// Checks the attributes that were set, and adds those that can be asked for.
void finalize(Node& node);

void execute_plan(cudnnHandle_t handle, const Node& plan, const Node& pack);

}  // namespace gpurepro::fake
