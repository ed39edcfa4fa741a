// Known defects of the libraries and the driver: in which releases, on which cards, in what and how they
// show.
#pragma once

#include "knowledge/row.h"
#include "text/named_enum.h"
#include "text/version.h"

namespace gpurepro::knowledge {

enum class Component { cudnn, cublas, driver, pytorch };
constexpr auto names(Component) { return name_list("cudnn", "cublas", "driver", "pytorch"); }

enum class Symptom {
  wrong_result,
  unrepeatable,  // two runs differ
  bad_access,    // a kernel faults, or writes outside its buffers
  call_failed,
  no_algorithm,
  no_handle,
  hang,
  division_by_zero,  // SIGFPE, on the host
};
constexpr auto names(Symptom) {
  return name_list("wrong_result", "unrepeatable", "bad_access", "call_failed", "no_algorithm", "no_handle",
                   "hang", "division_by_zero");
}

enum class Computation {
  gemm,
  grouped_gemm,
  conv_forward,
  conv_backward_data,
  conv_backward_filter,
  batch_norm,
  pooling,
  rnn,
  attention_forward,
  attention_backward,
  graph,  // several operations that cuDNN fuses
  allocate,
};
constexpr auto names(Computation) {
  return name_list("gemm", "grouped_gemm", "conv_forward", "conv_backward_data", "conv_backward_filter",
                   "batch_norm", "pooling", "rnn", "attention_forward", "attention_backward", "graph",
                   "allocate");
}

enum class Element { f32, f16, bf16, f64, fp8, fp4, int8 };

// Each is a list of ranges, as in ">=11.2,<11.4", of which any one may hold.
struct Affected {
  List<Text> cudnn = {};
  List<Text> cublas = {};
  List<Text> cuda = {};  // for a cuBLAS that its release notes name only by its toolkit
  List<Text> driver = {};
  List<Text> pytorch = {};
  List<Text> capability = {};
  List<Text> seen_on = {};  // models; whether others of that capability have it is not known
  // No source names the first release, so those before the first range are not cleared.
  bool perhaps_earlier = false;
};

// Every key that is given must hold, and of a list any one item; but all of `holds`.
struct Trigger {
  List<Computation> kind = {};
  List<Element> dtype = {};
  Text m = {};  // a number, or one after '>'; row-major, as in a scenario
  Text n = {};
  Text k = {};
  Text batch = {};
  List<Text> algorithm = {};  // as a scenario names it, with the settings that matter
  // Features of the kind, or the conditions of diagnosis/defects/traits.cpp.
  List<Text> holds = {};
};

enum class Aspect { release, card, operation, symptom };

struct Defect {
  Text id;
  Component component;
  Affected affects = {};  // with no range for the component, it is a limit of every release
  Trigger when = {};
  List<Symptom> symptom;
  List<Text> status = {};  // a part of the failure's
  List<Text> says = {};    // words that a log's message must have
  List<Text> marks = {};   // parts of the name of a call, kernel or frame that stand for the operation
  // A log gets a verdict if these hold and nothing is contradicted. With none, it gets a suspect at most.
  List<Aspect> likely_if = {};
  bool rare = false;  // the symptom alone makes it the first suspect
  Text summary;
  List<Text> fixed_in = {};  // the first sound release of each branch, in rising order
  List<Text> workaround = {};
  Inline<Provenance> provenance;
};

List<Defect> defects();  // [[defect]]

// The releases of cuBLAS that came with a toolkit, its updates and its patches.
struct Toolkit {
  Version cuda;
  Version first_cublas;
  Version last_cublas;  // its major and minor
  Inline<Provenance> provenance;
};

List<Toolkit> toolkits();  // [[toolkit]]

}  // namespace gpurepro::knowledge
