#include "ops/graph/problem/sizes.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "ops/graph/problem/inspection.h"
#include "ops/graph/problem/node_types.h"

namespace gpurepro::inline graph {
namespace {

// Sets of axes, each of which is numbered by its tensor's place and its own.
class AxisSets {
 public:
  explicit AxisSets(const Graph& graph)
      : graph_(graph), leader_(graph.tensors.size() * Graph::most_axes), is_fixed_(leader_.size()) {
    std::iota(leader_.begin(), leader_.end(), 0);
    for (const Graph::Node& node : graph.nodes) add(node);
  }

  std::vector<Graph::Tie> ties() {
    std::map<size_t, Graph::Tie> by_leader;
    for (size_t number = 0; number < leader_.size(); ++number) {
      const Dims& dims = graph_.tensors[number / Graph::most_axes].dims;
      const size_t axis = number % Graph::most_axes;
      if (axis >= dims.size() || dims[axis] == 1) continue;
      Graph::Tie& tie = by_leader[leader_of(number)];
      tie.axes.emplace_back(number / Graph::most_axes, axis);
      tie.size = dims[axis];
      tie.is_free = tie.is_free && !is_fixed_[number];
    }
    std::vector<Graph::Tie> all;
    all.reserve(by_leader.size());
    for (auto& [leader, tie] : by_leader) all.push_back(std::move(tie));
    return all;
  }

 private:
  using Held = const Graph::Tensor*;

  size_t number_of(Held tensor, size_t axis) const {
    return (static_cast<size_t>(tensor - graph_.tensors.data()) * Graph::most_axes) + axis;
  }

  size_t leader_of(size_t number) {
    while (leader_[number] != number) number = leader_[number] = leader_[leader_[number]];
    return number;
  }

  void fix(Held tensor, size_t axis) { is_fixed_[number_of(tensor, axis)] = true; }

  // Unequal sizes, as of groups, stay as they are.
  void join(Held one, size_t axis, Held other, size_t other_axis) {
    if (one->dims[axis] == 1 || other->dims[other_axis] == 1) return;
    if (one->dims[axis] != other->dims[other_axis]) return fix(one, axis), fix(other, other_axis);
    const auto [first, second] =
        std::minmax({leader_of(number_of(one, axis)), leader_of(number_of(other, other_axis))});
    leader_[second] = first;
  }

  void join_places(const std::vector<Held>& tensors, size_t axes_left_out = 0) {
    for (const Held one : tensors) {
      for (const Held other : tensors) {
        for (size_t axis = 0;
             one->dims.size() == other->dims.size() && axis + axes_left_out < one->dims.size(); ++axis)
          join(one, axis, other, axis);
      }
    }
  }

  void add_window(const SlidingWindow& window) {
    const auto [x, w, y] = window;
    join(x, 0, y, 0);
    join(x, 1, w != nullptr ? w : y, 1);
    for (size_t axis = 2; axis < y->dims.size(); ++axis) fix(y, axis);
    if (w == nullptr) return;
    join(w, 0, y, 1);
    if (x->dims[1] != w->dims[1]) fix(x, 1), fix(y, 1);
  }

  void add_matmul(const Graph::Node& node, const std::vector<Held>& tensors) {
    const Held a = graph_.at(node, "a");
    const Held b = graph_.at(node, "b");
    const Held c = graph_.at(node, "c");
    const size_t rows = c->dims.size() - 2;
    join_places(tensors, 2);
    join(a, rows, c, rows);
    join(b, rows + 1, c, rows + 1);
    join(a, rows + 1, b, rows);
  }

  void add(const Graph::Node& node) {
    std::vector<Held> tensors;
    for (const auto& [port, name] : node.ports) tensors.push_back(graph_.find(name));
    if (const auto window = window_in(graph_, node)) return add_window(*window);
    if (node.op == "matmul") return add_matmul(node, tensors);
    if (node.op != "reshape") return join_places(tensors);
    const Held x = graph_.at(node, "x");
    const Held y = graph_.at(node, "y");
    const auto order = transposition(*x, *y);
    for (size_t axis = 0; axis < y->dims.size(); ++axis)
      order ? join(y, axis, x, (*order)[axis]) : fix(y, axis);
    for (size_t axis = 0; !order && axis < x->dims.size(); ++axis) fix(x, axis);
  }

  const Graph& graph_;
  std::vector<size_t> leader_;
  std::vector<bool> is_fixed_;
};

void pack_in_order(Graph::Tensor& tensor) {
  std::vector<size_t> inner_first(tensor.strides.size());
  std::iota(inner_first.rbegin(), inner_first.rend(), 0);
  std::ranges::stable_sort(inner_first, {}, [&](size_t axis) { return tensor.strides[axis]; });
  int64_t stride = 1;
  for (const size_t axis : inner_first) {
    tensor.strides[axis] = stride;
    stride = product({stride, tensor.dims[axis]});
  }
}

void resize(Graph& graph, Graph::Tie& tie, int64_t size) {
  if (std::exchange(tie.size, size) == size) return;
  for (const auto& [tensor, axis] : tie.axes) graph.tensors[tensor].dims[axis] = size;
  for (const auto& [tensor, axis] : tie.axes) pack_in_order(graph.tensors[tensor]);
}

}  // namespace

std::optional<SlidingWindow> window_in(const Graph& graph, const Graph::Node& node) {
  if (!is_convolution(node) && !node.op.starts_with("resample")) return std::nullopt;
  const auto either = [&](const char* gradient, const char* port) {
    return graph.at(node, node.ports.contains(gradient) ? gradient : port);
  };
  return SlidingWindow{either("dx", "x"), either("dw", "w"), either("dy", "y")};
}

Dims output_axes(const SlidingWindow& window, const Graph::Node& node) {
  const size_t axes = window.axes();
  Dims sizes;
  for (size_t axis = 0; axis < axes; ++axis) {
    const auto of = [&](const char* key) { return node.list(key, axes)[axis]; };
    const int64_t extent =
        window.w == nullptr ? of("window") : ((window.w->dims[axis + 2] - 1) * of("dilation")) + 1;
    const int64_t room = window.x->dims[axis + 2] + of("padding") + of("padding_after") - extent;
    sizes.push_back(room < 0 || of("stride") < 1 ? 0 : (room / of("stride")) + 1);
  }
  return sizes;
}

std::optional<Dims> transposition(const Graph::Tensor& x, const Graph::Tensor& y) {
  if (x.dims.size() != y.dims.size()) return std::nullopt;
  const Dims from = x.actual_strides();
  const Dims to = y.actual_strides();
  Dims left(from.size());
  std::iota(left.begin(), left.end(), 0);
  Dims order;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    const auto same = std::ranges::find_if(left, [&](int64_t other) {
      return x.dims[other] == y.dims[axis] && (y.dims[axis] == 1 || from[other] == to[axis]);
    });
    if (same == left.end()) return std::nullopt;
    order.push_back(*same);
    left.erase(same);
  }
  return order;
}

Graph tied(Graph graph) {
  Inspection check(true);
  inspect_graph(graph, check);
  graph.ties = check.flaw() ? std::vector<Graph::Tie>() : AxisSets(graph).ties();
  return graph;
}

Graph with_ties_followed(Graph graph) {
  bool has_changed = false;
  for (Graph::Tie& tie : graph.ties) {
    const int64_t size = graph.tensors[tie.axes[0].first].dims[tie.axes[0].second];
    has_changed = has_changed || size != tie.size;
    resize(graph, tie, size);
  }
  if (!has_changed) return graph;
  for (const Graph::Node& node : graph.nodes) {
    const auto window = window_in(graph, node);
    if (!window) continue;
    const auto y = static_cast<size_t>(window->y - graph.tensors.data());
    for (size_t axis = 2; const int64_t size : output_axes(*window, node)) {
      for (Graph::Tie& tie : graph.ties) {
        if (std::ranges::count(tie.axes, std::pair(y, axis)) > 0) resize(graph, tie, size);
      }
      ++axis;
    }
  }
  return graph;
}

}  // namespace gpurepro::inline graph
