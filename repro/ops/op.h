// An operation of a scenario: a problem, its type, and how to call the library for it.
#pragma once

#include "ops/problem.h"

namespace gpurepro::inline ops {

// The cuDNN interface for convolutions.
enum class Api { legacy, graph };
constexpr auto names(Api) { return name_list("legacy", "graph"); }

// The cuBLAS interface for GEMMs: cublasSgemm and its kin, cublasGemmEx, or cublasLtMatmul.
enum class BlasApi { classic, ex, lt };
constexpr auto names(BlasApi) { return name_list("classic", "ex", "lt"); }

enum class Math { fma, tf32, tensor_op };
constexpr auto names(Math) { return name_list("fma", "tf32", "tensor_op"); }

// Whose way of choosing an algorithm to follow.
enum class Policy { all, tensorflow_1_10, tensorflow_legacy, tensorflow_graph, pytorch, pytorch_benchmark };
constexpr auto names(Policy) {
  return name_list("all", "tensorflow-1.10", "tensorflow-legacy", "tensorflow-graph", "pytorch",
                   "pytorch-benchmark");
}

// What lies past the end of each output and workspace.
enum class Guard { red_zone, unmapped_page };
constexpr auto names(Guard) { return name_list("red_zone", "unmapped_page"); }

// The value of `algorithm` that stands for the library's first choice within the workspace limit.
constexpr std::string_view default_algorithm = "default";

// An absent option is inherited: by an operation from its scenario, and then from the defaults.
struct CallOptions {
  std::optional<Api> api;
  std::optional<BlasApi> blas_api;
  std::optional<Math> math;
  std::optional<Policy> policy;
  std::optional<std::string> algorithm;  // "1", "winograd_nonfused", "eng23{k2=1,k13=0}"; absent: all
  std::optional<Guard> guard;
  std::optional<int64_t> multiprocessors;  // a limit; as many as the GPU has, or more, is none

  bool operator==(const CallOptions&) const = default;
};

// `preferred`, with `fallback` wherever it is silent.
CallOptions merged(CallOptions preferred, const CallOptions& fallback);

enum class Role { failed, bystander };
constexpr auto names(Role) { return name_list("failed", "bystander"); }

struct Op {
  Problem problem;
  DataType dtype = DataType::f32;
  CallOptions call;
  std::string name;  // optional, such as a layer's
  std::optional<Role> role;
  int64_t count = 1;     // how often the job makes this call; a weight in totals
  int64_t misalign = 0;  // every operand starts this many elements past an aligned address
  bool as_logged = false;
  std::optional<int64_t> logged_workspace_bytes;  // what the job gave this call, where that is known

  // The options with their defaults applied.
  Api api() const {
    if (problem->family().graph_api_only) return Api::graph;
    return call.api.value_or(call.policy == Policy::tensorflow_graph ? Api::graph : Api::legacy);
  }
  BlasApi blas_api() const;
  Math math() const;
  std::optional<std::string> named_algorithm() const;  // nothing for "default" and "all"
  Policy policy() const { return call.policy.value_or(Policy::all); }
  Guard guard() const { return call.guard.value_or(Guard::red_zone); }

  CalledLibrary library() const { return problem->family().library; }
  bool has_engines() const { return !problem->graph_tag().empty(); }
  // The name of its Api or BlasApi. A kind with no choice has cuDNN's legacy one.
  std::string_view interface() const;

  bool operator==(const Op&) const = default;
};

// "conv_backward_filter f32 nchw [16,1024,6,4] * 2048x3x3 pad 1x1"
std::string describe(const Op& op);

// The bytes of the tensors that the call reads and writes, without its workspace. Saturates.
int64_t operand_bytes(const Op& op);
bool is_on_host(const Op& op);

// Why the call must not be made with its `misalign`, if cuDNN's release notes rule that out.
std::optional<std::string> alignment_objection(const Op& op);

// The value of a whole-number field, if the problem has one with this key.
std::optional<int64_t> size_named(Problem problem, std::string_view key);
bool has_feature(const Op& op, std::string_view name);

// Nothing for a kind whose layout is not worth changing.
std::optional<Layout> tunable_layout_of(Problem problem);

// Takes a name, a number or the whole enumerator, in any letter case.
std::optional<int> legacy_algorithm_number(const Problem& problem, std::string_view name);

}  // namespace gpurepro::inline ops
