// What the graph API's descriptors mean.
#include <algorithm>

#include "fake/cudnn/since_8/engines.h"
#include "fake/cudnn/since_8/node.h"

namespace gpurepro::fake {
namespace {

// Without a handle a graph finalizes, but has engines only for a described card.
GraphProblem problem_of_graph(const Node& graph, const Attribute& card) {
  if (card.nodes.empty()) graph.number(CUDNN_ATTR_OPERATIONGRAPH_HANDLE);
  return GraphProblem(graph);
}

std::shared_ptr<const Node> made(cudnnBackendDescriptorType_t type, std::map<Name, Attribute> attributes) {
  Node node{type, std::move(attributes)};
  finalize(node);
  return std::make_shared<Node>(node);
}

Engine engine_in(const Node& engine, const GraphProblem& problem) {
  const int64_t index = engine.number(CUDNN_ATTR_ENGINE_GLOBAL_INDEX);
  REQUIRE(NOT_SUPPORTED, index >= 0 && index < problem.engine_count());
  const std::vector<Engine> able = engines_for(problem);
  const auto found = std::ranges::find(able, index, &Engine::index);
  require(found != able.end(), "NOT_SUPPORTED", "the engine does not support this graph");
  return *found;
}

void finalize_engine(Node& node) {
  const Engine engine = engine_in(node, problem_of_graph(node.child(CUDNN_ATTR_ENGINE_OPERATION_GRAPH),
                                                         node[CUDNN_ATTR_ENGINE_DEVICEPROP]));
  node.attributes[CUDNN_ATTR_ENGINE_NUMERICAL_NOTE] = {engine.notes};
  if (engine.compiles_at_run_time)
    node.attributes[CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE] = {{CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION}};
  if (!engine.has_knobs) return;
  for (const auto& [type, least, most] : knob_ranges) {
    node.attributes[CUDNN_ATTR_ENGINE_KNOB_INFO].nodes.push_back(
        made(CUDNN_BACKEND_KNOB_INFO_DESCRIPTOR, {{CUDNN_ATTR_KNOB_INFO_TYPE, {{type}}},
                                                  {CUDNN_ATTR_KNOB_INFO_MINIMUM_VALUE, {{least}}},
                                                  {CUDNN_ATTR_KNOB_INFO_MAXIMUM_VALUE, {{most}}},
                                                  {CUDNN_ATTR_KNOB_INFO_STRIDE, {{1}}}}));
  }
}

void finalize_heuristics(Node& node) {
  const GraphProblem problem = problem_of_graph(node.child(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH),
                                                node[CUDNN_ATTR_ENGINEHEUR_DEVICEPROP]);
  const int64_t mode = node.number(CUDNN_ATTR_ENGINEHEUR_MODE);
  REQUIRE(BAD_PARAM, mode >= CUDNN_HEUR_MODE_INSTANT && mode <= CUDNN_HEUR_MODE_A);
  for (const auto& [engine, knobs] : heuristic_configurations(problem, "ABFA"[mode])) {
    Attribute choices;
    for (size_t i = 0; engine.has_knobs && i < knobs.size(); ++i) {
      choices.nodes.push_back(made(CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR,
                                   {{CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, {{knob_ranges.at(i).type}}},
                                    {CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE, {{knobs.at(i)}}}}));
    }
    const auto chosen =
        made(CUDNN_BACKEND_ENGINE_DESCRIPTOR,
             {{CUDNN_ATTR_ENGINE_OPERATION_GRAPH, node[CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH]},
              {CUDNN_ATTR_ENGINE_DEVICEPROP, node[CUDNN_ATTR_ENGINEHEUR_DEVICEPROP]},
              {CUDNN_ATTR_ENGINE_GLOBAL_INDEX, {{engine.index}}}});
    node.attributes[CUDNN_ATTR_ENGINEHEUR_RESULTS].nodes.push_back(made(
        CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
        {{CUDNN_ATTR_ENGINECFG_ENGINE, {.nodes = {chosen}}}, {CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, choices}}));
  }
}

Knobs knobs_in(const Node& configuration) {
  const bool has_knobs = configuration.child(CUDNN_ATTR_ENGINECFG_ENGINE).has(CUDNN_ATTR_ENGINE_KNOB_INFO);
  Knobs knobs = usual_knobs;
  for (const auto& choice : configuration[CUDNN_ATTR_ENGINECFG_KNOB_CHOICES].nodes) {
    const auto type = static_cast<cudnnBackendKnobType_t>(choice->number(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE));
    const int64_t value = choice->number(CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE);
    const auto* range = std::ranges::find(knob_ranges, type, &KnobRange::type);
    require(has_knobs && range != knob_ranges.end(), "NOT_SUPPORTED", "the engine has no such knob");
    REQUIRE(NOT_SUPPORTED, value >= range->least && value <= range->most);
    knobs.at(range - knob_ranges.begin()) = value;
  }
  return knobs;
}

const Node& graph_under(const Node& configuration) {
  return configuration.child(CUDNN_ATTR_ENGINECFG_ENGINE).child(CUDNN_ATTR_ENGINE_OPERATION_GRAPH);
}

Offer offer_in(const Node& configuration, const GraphProblem& problem) {
  return offer_for(problem, engine_in(configuration.child(CUDNN_ATTR_ENGINECFG_ENGINE), problem),
                   knobs_in(configuration));
}

void finalize_plan(Node& plan) {
  const Node& configuration = plan.child(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
  // cudnn-frontend gives the handle to the graph alone.
  if (!plan.has(CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP) && !plan.has(CUDNN_ATTR_EXECUTION_PLAN_HANDLE))
    graph_under(configuration).number(CUDNN_ATTR_OPERATIONGRAPH_HANDLE);
  const Offer offer = offer_in(configuration, GraphProblem(graph_under(configuration)));
  require(offer.supported, "NOT_SUPPORTED", "the engine does not support these knobs");
  plan.attributes[CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE] = {{offer.workspace_bytes}};
}

}  // namespace

void finalize(Node& node) {
  switch (node.type) {
    case CUDNN_BACKEND_TENSOR_DESCRIPTOR: tensor_in(node); break;
    case CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR: window_in(node); break;
    case CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR:
      node.attributes[CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT] = {{GraphProblem(node).engine_count()}};
      break;
    case CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR: REQUIRE(BAD_PARAM, !node.attributes.empty()); break;
    case CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR: finalize_heuristics(node); break;
    case CUDNN_BACKEND_ENGINE_DESCRIPTOR: finalize_engine(node); break;
    case CUDNN_BACKEND_KNOB_INFO_DESCRIPTOR: node.number(CUDNN_ATTR_KNOB_INFO_TYPE); break;
    case CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR:
      node.number(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE);
      node.number(CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE);
      break;
    case CUDNN_BACKEND_ENGINECFG_DESCRIPTOR:
      node.attributes[CUDNN_ATTR_ENGINECFG_SHARED_MEMORY_USED] = {{0}};
      node.attributes[CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE] = {
          {offer_in(node, GraphProblem(graph_under(node))).workspace_bytes}};
      break;
    case CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR: finalize_plan(node); break;
    case CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR:
      REQUIRE(BAD_PARAM, node[CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS].numbers.size() ==
                             node[CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS].numbers.size());
      break;
    default:
      if (const OperationRule* rule = rule_of(node.type); rule != nullptr && rule->check != nullptr)
        rule->check(node);
  }
  node.finalized = true;
}

void execute_plan(cudnnHandle_t handle, const Node& plan, const Node& pack) {
  const Node& configuration = plan.child(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
  const GraphProblem problem(graph_under(configuration));
  const Offer offer = offer_in(configuration, problem);
  if (problem.fused) return problem.fused->execute(handle, offer, pack);
  const Node& operation = graph_under(configuration).child(CUDNN_ATTR_OPERATIONGRAPH_OPS);
  const auto address = [&](int which) {
    return address_in(pack, operation.child(problem.lone->ports.at(which)));
  };
  execute(handle, problem.lone->conv, offer, "cudnnBackendExecute", {address(0), address(1), address(2)},
          workspace_in(pack, offer), problem.lone->blend);
}

}  // namespace gpurepro::fake
