// Recognises attention in a graph of cuDNN's backend, by following the scores from the product of queries and
// keys. Any node or tensor that it cannot account for leaves the graph to be replayed node by node.
#include <algorithm>
#include <cmath>
#include <set>

#include "logs/api/cudnn_tensors.h"
#include "ops/attention/api_log.h"

namespace gpurepro::api_log {
namespace {

std::optional<DataType> attention_type(std::string_view name) {
  if (name == "CUDNN_DATA_FP8_E4M3") return DataType::e4m3;
  return name == "CUDNN_DATA_FP8_E5M2" ? DataType::e5m2 : cudnn_type(name);
}

class AttentionPattern {
 public:
  explicit AttentionPattern(const LoggedGraph& graph) : graph_(graph) {
    for (const GraphNode& node : graph.nodes) {
      for (const auto& [port, uids] : node.ports) {
        const bool is_result = port == "Y" || port == "matC";
        for (const int64_t uid : uids) (is_result ? writers_ : readers_).emplace(uid, &node);
      }
    }
  }

  std::optional<Reading> read() {
    const bool is_one_node = graph_.nodes.size() == 1 && graph_.nodes[0].type == "SDPA_FWD";
    if (!(is_one_node ? read_one_node(graph_.nodes[0]) : read_lowered()) || !accounts_for_all())
      return std::nullopt;
    Attention& sizes = logged_.sizes;
    sizes.composite = !is_one_node && !sizes.is_backward() && is_half(logged_.type) && !logged_.bias &&
                      sizes.dropout == 0 && !sizes.keys_ahead() && !sizes.window;
    const int64_t assumed = std::max<int64_t>(logged_.parts[Attention::v].dims[2] / 4, 1);
    if (sizes.window) sizes.window = assumed;
    if (sizes.lookahead) sizes.lookahead = assumed;
    const bool lacks_band = sizes.window || sizes.lookahead;
    Reading reading = attention_reading(logged_);
    if (!reading.op || !reading.remark.empty()) return std::nullopt;
    if (lacks_band) reading.differs("the log lacks the window's length, so a quarter of the keys is assumed");
    return reading;
  }

 private:
  static bool is(const GraphNode* node, std::string_view what) {
    const auto names = [&](std::string_view key, std::string_view start) {
      return node->word(key).starts_with(start) && node->word(key).substr(start.size()) == what;
    };
    return node != nullptr && (node->type == what || names("pointwiseMode", "CUDNN_POINTWISE_") ||
                               names("reductionOp", "CUDNN_REDUCE_TENSOR_"));
  }

  const GraphTensor* at(const GraphNode* node, std::string_view port) const {
    return node == nullptr ? nullptr : graph_.tensor_at(*node, port);
  }
  const GraphTensor* result_of(const GraphNode* node) const {
    return at(node, is(node, "MATMUL") ? "matC" : "Y");
  }
  static bool is_stored(const GraphTensor* tensor) { return tensor != nullptr && !tensor->is_virtual; }
  static bool is_scalar(const GraphTensor* tensor) { return is_stored(tensor) && product(tensor->dims) == 1; }

  const GraphNode* writer_of(const GraphTensor* tensor) const {
    const auto found = tensor == nullptr ? writers_.end() : writers_.find(tensor->uid);
    return found == writers_.end() ? nullptr : found->second;
  }

  const GraphNode* reader_of(const GraphTensor* tensor, auto wanted) const {
    if (tensor == nullptr) return nullptr;
    const auto [first, last] = readers_.equal_range(tensor->uid);
    const auto found = std::find_if(first, last, [&](const auto& entry) { return wanted(entry.second); });
    return found == last ? nullptr : found->second;
  }

  // The stored tensor that a product ends in, after any scaling, conversion and sum over a group of heads.
  const GraphTensor* stored_result(const GraphNode* node) {
    const auto passes_on = [&](const GraphNode* next) {
      return is(next, "IDENTITY") || (is(next, "MUL") && is_scalar(at(next, "B"))) ||
             (is(next, "REDUCTION") && is(next, "ADD"));
    };
    for (size_t steps = 0; steps < 8; ++steps) {
      const GraphNode* next = reader_of(result_of(node), passes_on);
      if (next == nullptr) break;
      if (is_stored(result_of(node))) known_.insert(result_of(node)->uid);
      node = next;
    }
    return result_of(node);
  }

  bool add_part(const GraphTensor* tensor, bool is_transposed = false) {
    if (!is_stored(tensor) || tensor->dims.size() != 4 || tensor->strides.size() != 4) return false;
    const auto type = attention_type(tensor->type);
    if (!type) return false;
    if (logged_.parts.empty()) logged_.type = *type;
    if (logged_.parts.size() == Attention::d_o && *type != logged_.type) logged_.sizes.gradient_dtype = type;
    if (type != logged_.sizes.gradient_dtype.value_or(logged_.type)) return false;
    TensorShape& shape = logged_.parts.emplace_back(TensorShape{tensor->dims, tensor->strides});
    if (is_transposed) {
      std::swap(shape.dims[2], shape.dims[3]);
      std::swap(shape.strides[2], shape.strides[3]);
    }
    known_.insert(tensor->uid);
    return true;
  }

  // Notes a stored tensor whose shape follows from the sizes.
  bool note(const GraphTensor* tensor) {
    if (is_stored(tensor)) known_.insert(tensor->uid);
    return is_stored(tensor);
  }

  bool read_one_node(const GraphNode& node) {
    logged_.sizes.inference = !note(at(&node, "stats"));
    logged_.sizes.padded = note(at(&node, "seqLenQ")) && note(at(&node, "seqLenKV"));
    return node.words.empty() && node.numbers.empty() &&
           std::ranges::none_of(graph_.tensors, [](const auto& entry) { return entry.second.is_virtual; }) &&
           add_part(at(&node, "Q")) && add_part(at(&node, "K")) && add_part(at(&node, "V")) &&
           add_part(at(&node, "O"));
  }

  // The steps that lead from an index to one side of a comparison: "" for the index alone, "+-" and so on.
  std::optional<std::string> index_steps(const GraphTensor* tensor, double axis) const {
    std::string steps;
    const GraphNode* node = writer_of(tensor);
    for (; steps.size() < 4 && (is(node, "ADD") || is(node, "SUB")); node = writer_of(at(node, "X")))
      steps.insert(0, is(node, "ADD") ? "+" : "-");
    return is(node, "GEN_INDEX") && node->number("axis") == axis ? std::optional(steps) : std::nullopt;
  }

  bool read_mask(const GraphNode* test) {
    Attention& sizes = logged_.sizes;
    if (is(test, "LOGICAL_AND")) {
      const GraphNode* rows = writer_of(at(test, "X"));
      const GraphNode* columns = writer_of(at(test, "B"));
      sizes.padded =
          is(rows, "CMP_LT") && is(columns, "CMP_LT") && note(at(rows, "B")) && note(at(columns, "B"));
      return sizes.padded;
    }
    const bool bounds_right = is(test, "CMP_GE");
    const auto steps = index_steps(at(test, "X"), bounds_right ? 2 : 3);
    if (!steps || index_steps(at(test, "B"), bounds_right ? 3 : 2) != "") return false;
    sizes.bottom_right |= steps->starts_with("+-");
    if (!bounds_right) {
      sizes.window = 1;
      return is(test, "CMP_GT") && (steps == "+" || steps == "+-+");
    }
    sizes.causal = steps == "" || steps == "+-";
    if (!sizes.causal) sizes.lookahead = 1;
    return sizes.causal || steps == "+" || steps == "+-+";
  }

  // Returns the exponential, or null at a node that is not attention's.
  const GraphNode* follow_scores(const GraphNode* node) {
    const auto goes_on = [](const GraphNode* next) {
      return !is(next, "GEN_INDEX") && !is(next, "REDUCTION");
    };
    for (size_t steps = 0; steps < graph_.nodes.size(); ++steps) {
      node = reader_of(result_of(node), goes_on);
      const GraphTensor* other = at(node, "B");
      if (is(node, "EXP")) return node;
      if (is(node, "ADD") && is_stored(other) && !logged_.bias && cudnn_type(other->type) == logged_.type) {
        logged_.bias = TensorShape{other->dims, other->strides};
        note(other);
      } else if (is(node, "SUB")) {
        if (note(other) && writer_of(other) == nullptr)
          logged_.sizes.pass = Attention::Pass::backward;
        else if (is_stored(other) || !is(writer_of(other), "REDUCTION"))
          return nullptr;
      } else if (!(is(node, "MUL") && is_scalar(other)) &&
                 !(is(node, "BINARY_SELECT") && read_mask(writer_of(at(node, "T"))))) {
        return nullptr;
      }
    }
    return nullptr;
  }

  const GraphNode* find_node(auto wanted) const {
    const auto found =
        std::ranges::find_if(graph_.nodes, [&](const GraphNode& node) { return wanted(&node); });
    return found == graph_.nodes.end() ? nullptr : &*found;
  }

  bool read_lowered() {
    // The first product whose two factors are both stored. Backward there is another, of dO and V.
    const auto of_stored = [&](const GraphNode* node) {
      return is(node, "MATMUL") && is_stored(at(node, "matA")) && is_stored(at(node, "matB"));
    };
    const auto multiplies_outputs = [&](const GraphNode* node) {
      return is(node, "MUL") && is_stored(at(node, "X")) && is_stored(at(node, "B")) &&
             !is_scalar(at(node, "B"));
    };
    const GraphNode* output_dot = find_node(multiplies_outputs);
    const GraphTensor* gradient = at(output_dot, "X");
    const GraphNode* scores =
        find_node([&](const GraphNode* node) { return of_stored(node) && at(node, "matA") != gradient; });
    if (!add_part(at(scores, "matA")) || !add_part(at(scores, "matB"), true)) return false;
    const GraphNode* exponential = follow_scores(scores);
    if (exponential == nullptr || logged_.sizes.is_backward() != (gradient != nullptr)) return false;

    if (const GraphNode* rng = find_node([](const GraphNode* node) { return is(node, "RNG"); })) {
      logged_.sizes.dropout =
          std::round((1 - rng->number("bernoulli_dist_probability").value_or(0)) * 1e6) / 1e6;
    }
    const auto products = std::ranges::count(graph_.nodes, "MATMUL", &GraphNode::type);
    if (gradient != nullptr) return products == 5 && read_backward(scores, output_dot);
    const GraphNode* values =
        find_node([&](const GraphNode* node) { return is(node, "MATMUL") && node != scores; });
    const GraphNode* logarithm = find_node([](const GraphNode* node) { return is(node, "LOG"); });
    logged_.sizes.inference = !note(
        result_of(reader_of(result_of(logarithm), [](const GraphNode* node) { return is(node, "ADD"); })));
    return products == 2 &&
           reader_of(result_of(exponential), [](const GraphNode* node) { return is(node, "DIV"); }) !=
               nullptr &&
           add_part(at(values, "matB")) && add_part(stored_result(values));
  }

  bool read_backward(const GraphNode* scores, const GraphNode* output_dot) {
    const GraphTensor* gradient = at(output_dot, "X");
    const auto product_with = [&](std::string_view port, const GraphTensor* factor) {
      return reader_of(factor,
                       [&](const GraphNode* node) { return is(node, "MATMUL") && at(node, port) == factor; });
    };
    const GraphNode* turned_keys =
        reader_of(at(scores, "matB"), [](const GraphNode* node) { return is(node, "RESHAPE"); });
    const GraphNode* query_gradient = product_with("matB", result_of(turned_keys));
    if (!add_part(at(product_with("matA", gradient), "matB"), true) || !add_part(at(output_dot, "B")) ||
        !add_part(gradient) || !add_part(stored_result(query_gradient)) ||
        !add_part(stored_result(product_with("matB", at(scores, "matA")))) ||
        !add_part(stored_result(product_with("matB", gradient))))
      return false;

    const GraphNode* sum =
        reader_of(result_of(output_dot), [](const GraphNode* node) { return is(node, "REDUCTION"); });
    note(stored_result(sum));
    Attention& sizes = logged_.sizes;
    sizes.bias_gradient = logged_.bias && note(result_of(find_node([&](const GraphNode* node) {
                            return is(node, "REDUCTION") && is_stored(result_of(node)) &&
                                   !known_.contains(result_of(node)->uid) &&
                                   result_of(node)->dims == logged_.bias->dims;
                          })));
    // Otherwise the queries' gradient is first summed in f32.
    sizes.deterministic = is_half(logged_.type) && !sizes.bias_gradient &&
                          result_of(query_gradient) == stored_result(query_gradient);
    return true;
  }

  // Scalars are the scale, the masks' constants, dropout's seed, and FP8's scales and maxima.
  bool accounts_for_all() const {
    return std::ranges::all_of(graph_.tensors, [&](const auto& entry) {
      const auto& [uid, tensor] = entry;
      return !tensor.is_ragged && tensor.unread_keys.empty() &&
             (tensor.is_virtual || is_scalar(&tensor) || known_.contains(uid));
    });
  }

  const LoggedGraph& graph_;
  std::multimap<int64_t, const GraphNode*> readers_;
  std::multimap<int64_t, const GraphNode*> writers_;
  std::set<int64_t> known_;
  LoggedAttention logged_;
};

}  // namespace

std::optional<Reading> claim_attention(const LoggedGraph& graph) { return AttentionPattern(graph).read(); }

}  // namespace gpurepro::api_log
