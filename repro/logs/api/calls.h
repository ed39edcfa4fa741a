// What one record of an API log amounts to. Each kind reads its own in ops/KIND/api_log.cpp.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "logs/api/record.h"
#include "ops/op.h"

namespace gpurepro::api_log {

struct Reading {
  std::optional<Op> op;
  std::string remark;  // without an operation, why there is none; with one, how it differs from the call
  size_t weight = 1;   // how many plain operations take as much memory as this one

  void differs(std::string_view how) { remark.append(remark.empty() ? "" : "; ").append(how); }
};

inline Reading unreadable() { return {.remark = "the record lacks its sizes"}; }

}  // namespace gpurepro::api_log
