// Checks a graph, removes the nodes that do nothing, computes constants and runs the passes.
#include <set>

#include "engine/compile.h"
#include "kernel/registry.h"

namespace ferrule::onnx {
namespace {

void forward(Context& context) { context.set_output(0, context.value(0)); }

// Whether the first output is the first input, and nothing reads another.
bool is_redundant(const Node& node, bool optimize) {
  if (node.input(0) == nullptr || node.output(0) == nullptr) return false;
  if (node.factory == make_forward || node.is("Identity")) return true;
  if (!optimize) return false;
  if (node.is("Cast") || node.is("CastLike")) {
    return node.input(0)->dtype != DType::undefined &&
           node.input(0)->dtype == node.output(0)->dtype && size_of(node.input(0)->dtype) > 1;
  }
  if (!node.is("Dropout")) return false;
  const Edge* mask = node.output(1);
  const Tensor* training = node.constant(2);
  return (mask == nullptr || (mask->consumers.empty() && !mask->is_output)) &&
         (node.input(2) == nullptr || (training != nullptr && training->to_int() == 0));
}

bool is_foldable(const Node& node) {
  return is_pure(node) && std::all_of(node.inputs.begin(), node.inputs.end(), [](const Edge* edge) {
           return edge == nullptr || edge->constant;
         });
}

bool feeds_products(const Node& node, bool may_transpose) {
  const Edge* edge = node.output(0);
  return edge != nullptr && !edge->is_output &&
         std::all_of(edge->consumers.begin(), edge->consumers.end(), [&](const Node* next) {
           return next->is("Conv") || next->is("MatMul") || next->is("Gemm") ||
                  (may_transpose && next->is("Transpose") && feeds_products(*next, false));
         });
}

// Whether a node would copy weights, as floats or transposed, which a pass may find no need for.
bool copies_weights(const Node& node) {
  if (node.is("Transpose"))
    return node.input(0)->dtype == DType::float32 && feeds_products(node, false);
  return node.is("DequantizeLinear") && is_byte(node.input(0)->dtype) && feeds_products(node, true);
}

void run_passes(Graph& graph, std::span<const Pass> passes) {
  graph.tidy();
  for (const Pass pass : passes) {
    pass(graph);
    graph.tidy();
  }
}

// Lets a subgraph fold and prepack the outer constants that it reads.
void share_constants(const Node& node, Graph& subgraph) {
  const size_t first = subgraph.inputs.size() - subgraph.captures;
  for (int i = 0; i < subgraph.captures; ++i) {
    if (const Tensor* constant = node.constant(subgraph.first_capture + i)) {
      Edge* captured = subgraph.inputs[first + i];
      subgraph.replace_uses(captured, subgraph.add_constant(captured->name, *constant));
    }
  }
}

}  // namespace

bool is_pure(const Node& node) {
  const bool is_random = node.op_type.starts_with("Random") || node.is("Bernoulli") ||
                         node.is("Multinomial") || node.is("Dropout");
  const bool is_custom = node.schema == nullptr && node.payload != nullptr;
  return node.factory != nullptr && !is_random && !is_custom &&
         std::none_of(node.attributes.begin(), node.attributes.end(),
                      [](const Attribute& attribute) { return attribute.graph != nullptr; });
}

std::unique_ptr<Kernel> make_forward(Node& /*node*/) { return make_stateless(forward); }

void Compiler::prepare(Graph& graph) {
  check(graph);
  // Passes may rely on every node being valid.
  if (optimize_ && problems_.empty()) optimize(graph);
}

void Compiler::check(Graph& graph) {
  graph.tidy();
  for (Node* node : graph.nodes()) {
    try {
      check(graph, *node);
    } catch (const Error& error) {
      problems_.add(describe_node(node->op_type, node->name), error);
      node->factory = nullptr;
    }
  }
  graph.tidy();
}

void Compiler::check(Graph& graph, Node& node) {
  for (const Attribute& attribute : node.attributes) {
    if (attribute.graph == nullptr) continue;
    // Only control flow has outputs of mixed types.
    if (node.factory != nullptr &&
        (node.schema == nullptr || node.schema->outputs().back().arity != Parameter::kMixed)) {
      unsupported("a graph in attribute '", attribute.name, "'");
    }
    infer_subgraph_inputs(node, *attribute.graph);
    check(*attribute.graph);
  }
  if (node.factory == nullptr) return;
  if (node.schema != nullptr) {
    check_node(node);
    infer_dtypes(node);
  }
  if (is_redundant(node, optimize_)) {
    graph.replace_uses(node.outputs[0], node.inputs[0]);
    graph.remove(&node);
  } else if (node.is("Constant")) {
    // Kernels read some inputs at load, so these are constants with or without optimisation.
    fold(graph, node);
  } else if (node.schema != nullptr && find_operator(node.op_type)->widens) {
    widen(graph, node);
  }
}

void Compiler::optimize(Graph& graph) {
  merge_constants(graph);
  // The nodes that are folded only once the first passes have run.
  std::set<const Node*> waiting;
  for (Node* node : graph.nodes()) {
    for (const Attribute& attribute : node->attributes) {
      if (attribute.graph == nullptr) continue;
      share_constants(*node, *attribute.graph);
      optimize(*attribute.graph);
    }
    if (!is_foldable(*node)) continue;
    if (copies_weights(*node)) {
      waiting.insert(node);
    } else {
      fold(graph, *node);
    }
  }
  run_passes(graph, kFirstPasses);
  for (Node* node : graph.nodes()) {
    if (!waiting.contains(node) || !is_foldable(*node)) continue;
    for (const Edge* edge : node->outputs) {
      if (edge == nullptr) continue;
      for (const Node* next : edge->consumers) waiting.insert(next);
    }
    fold(graph, *node);
  }
  run_passes(graph, kPasses);
}

// Runs a copy of the node as a graph of its own. If that fails or is too large, the node stays: it
// may lie in a branch that is never taken.
void Compiler::fold(Graph& graph, Node& node) {
  Graph single;
  std::vector<Edge*> inputs;
  std::vector<Edge*> outputs;
  inputs.reserve(node.inputs.size());
  for (const Edge* edge : node.inputs) {
    inputs.push_back(edge != nullptr ? single.add_constant(edge->name, *edge->constant) : nullptr);
  }
  for (const Edge* edge : node.outputs) {
    outputs.push_back(edge != nullptr ? single.add_edge(edge->name, edge->dtype) : nullptr);
    if (edge != nullptr) single.outputs.push_back(outputs.back());
  }
  for (Edge* edge : single.outputs) edge->is_output = true;
  Node& copy = *single.add_node(node.op_type, inputs, outputs, node.factory);
  copy.domain = node.domain;
  copy.opset = node.opset;
  copy.schema = node.schema;
  copy.attributes = node.attributes;

  std::vector<Tensor> results;
  try {
    Problems problems;
    const Program program = Compiler(problems, false, 0).compile(single);
    if (!problems.empty()) return;
    Workspace workspace;
    workspace.arena.detach(&fold_budget_);
    Frame frame(program, workspace);
    frame.run();
    for (int i = 0; i < std::ssize(single.outputs); ++i) {
      if (frame.output(i).kind() != Value::Kind::tensor) return;
      results.push_back(frame.output(i).tensor());
    }
  } catch (const Error&) {
    return;
  }

  auto result = results.begin();
  for (Edge* edge : node.outputs) {
    if (edge == nullptr) continue;
    edge->dtype = result->dtype();
    edge->constant = std::move(*result++);
  }
  inputs = node.inputs;
  graph.remove(&node);
  for (Edge* edge : inputs) {
    if (edge != nullptr && edge->consumers.empty() && !edge->is_output) edge->constant.reset();
  }
}

}  // namespace ferrule::onnx
