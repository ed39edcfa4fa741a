// Merges and counts the calls of an API log, in bounded memory.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "scenario/scenario.h"

namespace gpurepro::api_log {

struct SkippedCalls {
  std::string function;
  std::string reason;
  int64_t count = 0;

  bool operator==(const SkippedCalls&) const = default;
};

// Adds to the entry with the same function and reason. Past a few hundred entries, the rest share one.
void add_calls(std::vector<SkippedCalls>& list, const SkippedCalls& more);

class CallTally {
 public:
  static constexpr size_t most_ops = 20'000;

  // The number of the operation's entry. One that never gets a call was only prepared by the job, and counts
  // once. Nothing if the tally is full; a large graph weighs as much as many operations.
  std::optional<size_t> entry_for(const Op& op, size_t weight = 1);

  // Keeps the largest workspace.
  void add(size_t entry, int64_t calls, std::optional<int64_t> workspace_bytes);

  // In the order of first use.
  std::vector<Op> ops() const;

  // The same without the algorithms that an autotuner tried and rejected, whose calls `trials` counts.
  std::vector<Op> ops_in_use(int64_t& trials) const;

 private:
  struct Entry {
    Op op;  // a count of 0 means planned
    int64_t last_use = 0;
    size_t problem = 0;
  };

  std::vector<Op> collect(int64_t* trials) const;

  std::vector<Entry> entries_;
  std::vector<std::vector<size_t>> problems_;  // the entries that differ only in how the call was made
  std::unordered_multimap<std::string, size_t> problem_numbers_;  // by description
  int64_t uses_ = 0;
  size_t weight_ = 0;
};

}  // namespace gpurepro::api_log
