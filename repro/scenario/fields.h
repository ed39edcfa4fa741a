// The keys of the tables of a scenario, each listed once. Those of a problem are in its kind's folder.
#pragma once

#include "ops/field_list.h"
#include "scenario/scenario.h"

namespace gpurepro::inline scenario {

inline void list_fields(FieldList& fields, CallOptions& call) {
  fields.optional("api", call.api);
  fields.optional("blas_api", call.blas_api);
  fields.optional("math", call.math);
  fields.optional("policy", call.policy);
  fields.optional("algorithm", call.algorithm);
  fields.optional("guard", call.guard);
  fields.optional("multiprocessors", call.multiprocessors);
}

// All but `kind`, which decides what the rest are.
inline void list_fields(FieldList& fields, Op& op) {
  fields.optional("name", op.name);
  fields.optional("role", op.role);
  fields.usual("dtype", op.dtype);
  op.problem->list_fields(fields);
  fields.optional("misalign", op.misalign);
  fields.optional("as_logged", op.as_logged);
  fields.optional("count", op.count, 1);
  list_fields(fields, op.call);
  fields.bytes("logged_workspace", op.logged_workspace_bytes);
}

inline void list_fields(FieldList& fields, MemoryLimits& memory) {
  fields.bytes("workspace_limit", memory.workspace_limit);
  fields.bytes("scratch_available", memory.scratch_available);
  fields.bytes("refused_scratch", memory.refused_scratch);
  fields.bytes("free", memory.free);
  fields.bytes("free_before_handles", memory.free_before_handles);
  fields.bytes("holes", memory.holes);
  fields.optional("pooled", memory.pooled);
}

inline void list_fields(FieldList& fields, Origin& origin) {
  fields.optional("framework", origin.framework);
  fields.optional("version", origin.version);
  fields.optional("gpu", origin.gpu);
  fields.optional("compute_capability", origin.compute_capability);
  fields.optional("driver", origin.driver);
  fields.optional("cuda", origin.cuda);
  fields.optional("cudnn", origin.cudnn);
  fields.optional("failure", origin.failure);
  fields.optional("status", origin.status);
  fields.optional("mps_percentage", origin.mps_percentage);
}

FieldList fields_of(auto& table) {
  FieldList fields;
  list_fields(fields, table);
  return fields;
}

}  // namespace gpurepro::inline scenario
