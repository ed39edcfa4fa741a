#include "logs/api/call_tally.h"

#include <algorithm>

#include "scenario/description.h"

namespace gpurepro::api_log {
namespace {

constexpr size_t most_reasons = 256;

// An autotuner runs each of several candidates a few times, and then the job keeps to one.
constexpr int64_t fewest_candidates = 3;
constexpr int64_t most_calls_of_a_trial = 4;

}  // namespace

void add_calls(std::vector<SkippedCalls>& list, const SkippedCalls& more) {
  const auto add_to = [&](std::string_view function, std::string_view reason) {
    const auto same = std::ranges::find_if(list, [&](const SkippedCalls& calls) {
      return calls.function == function && calls.reason == reason;
    });
    if (same != list.end()) same->count += more.count;
    return same != list.end();
  };
  if (add_to(more.function, more.reason)) return;
  if (list.size() < most_reasons) {
    list.push_back(more);
  } else if (!add_to("others", "various reasons")) {
    list.push_back({"others", "various reasons", more.count});
  }
}

std::optional<size_t> CallTally::entry_for(const Op& op, size_t weight) {
  std::string description = describe(op);
  const auto [first, last] = problem_numbers_.equal_range(description);
  auto known = std::find_if(first, last, [&](const auto& named) {
    const Op& other = entries_[problems_[named.second].front()].op;
    return other.problem == op.problem && other.call.api == op.call.api &&
           other.call.blas_api == op.call.blas_api;
  });
  if (known != last) {
    for (const size_t index : problems_[known->second]) {
      if (entries_[index].op.call == op.call) return index;
    }
  }
  if (weight_ + weight > most_ops) return std::nullopt;
  weight_ += weight;
  if (known == last) {
    known = problem_numbers_.emplace(std::move(description), problems_.size());
    problems_.emplace_back();
  }
  problems_[known->second].push_back(entries_.size());
  entries_.push_back({.op = op, .problem = known->second});
  entries_.back().op.count = 0;
  entries_.back().op.logged_workspace_bytes.reset();
  return entries_.size() - 1;
}

void CallTally::add(size_t entry, int64_t calls, std::optional<int64_t> workspace_bytes) {
  Op& op = entries_[entry].op;
  op.count += calls;
  op.logged_workspace_bytes = std::max(op.logged_workspace_bytes, workspace_bytes);
  entries_[entry].last_use = ++uses_;
}

std::vector<Op> CallTally::collect(int64_t* trials) const {
  std::vector<int64_t> last_use(problems_.size());
  std::vector<int64_t> candidates(problems_.size());
  for (const Entry& entry : entries_) {
    last_use[entry.problem] = std::max(last_use[entry.problem], entry.last_use);
    if (entry.op.count > 0) ++candidates[entry.problem];
  }
  std::vector<Op> ops;
  for (const Entry& entry : entries_) {
    if (entry.op.count == 0 && candidates[entry.problem] > 0) continue;
    if (trials != nullptr && candidates[entry.problem] >= fewest_candidates &&
        entry.op.count <= most_calls_of_a_trial && entry.last_use != last_use[entry.problem]) {
      *trials += entry.op.count;
      continue;
    }
    ops.push_back(entry.op);
    ops.back().count = std::max<int64_t>(entry.op.count, 1);
  }
  return ops;
}

std::vector<Op> CallTally::ops() const { return collect(nullptr); }

std::vector<Op> CallTally::ops_in_use(int64_t& trials) const { return collect(&trials); }

}  // namespace gpurepro::api_log
