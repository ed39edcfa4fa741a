// What a record amounts to, worked out once: a job makes the same calls at every step.
#pragma once

#include <memory>
#include <unordered_map>

#include "logs/api/functions.h"

namespace gpurepro::api_log {

struct Digest {
  Reading reading;                    // validated
  std::optional<std::string> status;  // the graph API follows each call with a record of nothing else
  std::optional<std::string> gpu;
  std::optional<int64_t> workspace_bytes;
  bool has_fields = false;
  bool is_operation_graph = false;    // as its first argument
  bool lacks_graph = false;           // or shows only a part of it, so that a later record may do better
  size_t signature = 0;               // of a tree of descriptors that shows less than the JSON does
  std::optional<size_t> tally_entry;  // once it has been counted
};

class Digests {
 public:
  // Parses the record's fields only if it is new.
  std::shared_ptr<Digest> of(Record& record, const Function& function);

  // From now on a tree with this signature stands for the record's JSON.
  void learn(size_t signature, Record& json);

 private:
  Digest digest(Record& record, const Function& function) const;
  void read_tree(const Record& record, Digest& digest) const;

  std::unordered_map<size_t, std::shared_ptr<Digest>> known_;  // by call_key
  std::unordered_map<size_t, std::string> graphs_;             // by signature
  size_t known_weight_ = 0;
  size_t graph_bytes_ = 0;
};

}  // namespace gpurepro::api_log
