#include "logs/api/digests.h"

#include <fmt/format.h>

#include "ops/validation.h"
#include "text/quantities.h"

namespace gpurepro::api_log {
namespace {

constexpr size_t most_known_weight = 8192;
constexpr size_t most_graph_bytes = 8 * MiB;

// Invalid sizes are evidence, and go to the library as they came; malformed ones cannot.
Reading checked(Reading reading, const Record& record, const Function& function) {
  if (!reading.op || !find_invalid(*reading.op)) return reading;
  if (const auto flaw = find_malformed(*reading.op)) {
    if (function.graph == GraphForm::none) return unreadable();
    return {.remark = fmt::format("line {}: {}: {}", record.body_line, flaw->field, flaw->cause)};
  }
  reading.op->as_logged = true;
  return reading;
}

Reading reading_of_graph(const GraphReading& logged, int64_t line) {
  if (!logged.graph && logged.flaw.empty()) return unreadable();
  Reading reading = logged.graph ? claim_graph(*logged.graph) : Reading{.remark = logged.flaw};
  if (reading.op && logged.engine) use_engine(*logged.engine, *reading.op);
  if (!logged.newer_format.empty()) reading.differs(logged.newer_format);
  if (!reading.op) reading.remark = fmt::format("line {}: {}", line, reading.remark);
  return reading;
}

std::optional<std::string> within_quotes(std::string_view text) {
  const size_t first = text.find_first_not_of('"');
  if (first == std::string_view::npos) return std::nullopt;
  return std::string(text.substr(first, text.find_last_not_of('"') + 1 - first));
}

std::string_view json_in(const Record& record) {
  const Field* json = record.arguments().find("apiLog");
  return json == nullptr ? std::string_view() : json->value;
}

}  // namespace

std::shared_ptr<Digest> Digests::of(Record& record, const Function& function) {
  const size_t key = call_key(record);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  auto made = std::make_shared<Digest>(digest(record, function));
  known_weight_ += made->reading.weight;
  if (known_weight_ > most_known_weight) {
    known_.clear();
    known_weight_ = made->reading.weight;
  }
  return known_[key] = made;
}

void Digests::learn(size_t signature, Record& json) {
  if (signature == 0) return;
  parse_fields(json);
  std::string& text = graphs_[signature];
  if (text == json_in(json)) return;
  // A call may have been read without it, or by that of a graph with the same tree.
  std::erase_if(known_, [&](const auto& entry) { return entry.second->signature == signature; });
  text = json_in(json);
  graph_bytes_ += text.size();
  if (graph_bytes_ > most_graph_bytes) {
    graphs_ = {{signature, std::string(json_in(json))}};
    graph_bytes_ = 0;
  }
}

Digest Digests::digest(Record& record, const Function& function) const {
  parse_fields(record);
  const Fields arguments = record.arguments();
  Digest digest{.workspace_bytes = arguments.number("workSpaceSizeInBytes"),
                .has_fields = !arguments.empty()};
  if (const Field* name = arguments.find("deviceName")) digest.gpu = within_quotes(name->value);
  if (digest.has_fields && record.fields[0].name == "status") {
    digest.status = arguments.word("status");
    return digest;
  }
  digest.is_operation_graph =
      digest.has_fields && record.fields[0].type == "CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR";
  if (function.graph == GraphForm::json) {
    digest.reading = reading_of_graph(read_graph_json(json_in(record)), record.body_line);
  } else if (function.graph == GraphForm::none) {
    digest.reading =
        function.read == nullptr ? Reading{.remark = "no operation replays it"} : function.read(record);
    if (digest.reading.op && record.count_target > 0)
      digest.reading.op->call.multiprocessors = record.count_target;
  } else if (function.purpose == Purpose::computes || digest.is_operation_graph) {
    read_tree(record, digest);
  }
  digest.reading = checked(std::move(digest.reading), record, function);
  return digest;
}

void Digests::read_tree(const Record& record, Digest& digest) const {
  GraphReading tree = read_graph_tree(record.arguments());
  if (tree.graph && !record.whole && !tree.graph->is_lone_convolution())
    tree = {.flaw = "its graph is cut off, and may have more nodes"};
  if (!tree.graph || !tree.graph->is_lone_convolution())
    digest.signature = tree_signature(record.arguments());
  if (const auto json = graphs_.find(digest.signature); json != graphs_.end()) {
    GraphReading whole = read_graph_json(json->second);
    whole.engine = tree.engine;
    if (whole.graph) tree = std::move(whole);
  }
  digest.lacks_graph = !tree.graph;
  digest.reading = tree.graph || !tree.flaw.empty() ? reading_of_graph(tree, record.line)
                                                    : Reading{.remark = "the log does not show its graph"};
}

}  // namespace gpurepro::api_log
