#include "kernel/graph.h"

#include <utility>

#include "kernel/registry.h"

namespace ferrule::onnx {
namespace {

void drop_consumer(Edge* edge, const Node* node) {
  if (edge == nullptr) return;
  edge->consumers.erase(std::find(edge->consumers.begin(), edge->consumers.end(), node));
}

enum class Mark : uint8_t { unseen, open, done };

// Appends `root` after its producers. It keeps its own stack, as a chain may be very long.
void visit(Node* root, std::vector<Mark>& marks, std::vector<Node*>& order) {
  std::vector<std::pair<Node*, int>> stack;
  const auto open = [&](Node* node) {
    if (node == nullptr || marks[node->position] == Mark::done) return;
    require(marks[node->position] == Mark::unseen, "the graph has a cycle through ", node->op_type,
            " '", node->name, "'");
    marks[node->position] = Mark::open;
    stack.emplace_back(node, 0);
  };
  open(root);
  while (!stack.empty()) {
    auto& [node, next] = stack.back();
    if (next == std::ssize(node->inputs)) {
      marks[node->position] = Mark::done;
      order.push_back(node);
      stack.pop_back();
    } else if (const Edge* edge = node->inputs[next++]) {
      open(edge->producer);
    }
  }
}

}  // namespace

Node* Edge::sole_consumer() const {
  return !is_output && consumers.size() == 1 ? consumers[0] : nullptr;
}

std::vector<Node*> Graph::nodes() const {
  std::vector<Node*> result;
  result.reserve(nodes_.size());
  for (const auto& node : nodes_) {
    if (!node->removed) result.push_back(node.get());
  }
  return result;
}

Edge* Graph::add_edge(std::string name, DType dtype) {
  Edge* edge = edges_.emplace_back(new Edge).get();
  edge->name = std::move(name);
  edge->dtype = dtype;
  return edge;
}

Edge* Graph::add_constant(std::string name, Tensor value) {
  Edge* edge = add_edge(std::move(name), value.dtype());
  edge->constant = std::move(value);
  return edge;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): they may be another node's own lists.
Node* Graph::add_node(std::string op_type, std::vector<Edge*> inputs, std::vector<Edge*> outputs,
                      Factory factory) {
  Node* node = nodes_.emplace_back(new Node).get();
  node->position = nodes_.size() - 1;
  node->op_type = std::move(op_type);
  if (!outputs.empty() && outputs[0] != nullptr) node->name = outputs[0]->name;
  for (int i = 0; i < std::ssize(inputs); ++i) set_input(node, i, inputs[i]);
  for (int i = 0; i < std::ssize(outputs); ++i) set_output(node, i, outputs[i]);
  node->opset = CONFIG_ONNX_OPSET_MAX;
  if (factory != nullptr) {
    node->domain = "ferrule";
    node->factory = factory;
    return node;
  }
  if (const Operator* op = find_operator(node->op_type);
      op != nullptr && op->domain == Domain::ml) {
    node->domain = kMlDomain;
    node->opset = kNewestOpsets[static_cast<int>(Domain::ml)];
  }
  resolve(*node);
  return node;
}

void Graph::set_input(Node* node, int index, Edge* edge) {
  if (index >= std::ssize(node->inputs)) node->inputs.resize(index + 1);
  drop_consumer(std::exchange(node->inputs[index], edge), node);
  if (edge != nullptr) edge->consumers.push_back(node);
}

void Graph::set_output(Node* node, int index, Edge* edge) {
  if (index >= std::ssize(node->outputs)) node->outputs.resize(index + 1);
  if (Edge* old = node->outputs[index]) old->producer = nullptr;
  if (edge != nullptr && edge->producer != nullptr) {
    std::vector<Edge*>& theirs = edge->producer->outputs;
    std::replace(theirs.begin(), theirs.end(), edge, static_cast<Edge*>(nullptr));
  }
  node->outputs[index] = edge;
  if (edge != nullptr) edge->producer = node;
}

void Graph::replace_uses(Edge* from, Edge* to) {
  if (from == to) return;
  for (Node* node : std::exchange(from->consumers, {})) {
    *std::find(node->inputs.begin(), node->inputs.end(), from) = to;
    to->consumers.push_back(node);
  }
  if (std::exchange(from->is_output, false)) {
    std::replace(outputs.begin(), outputs.end(), from, to);
    to->is_output = true;
  }
}

void Graph::remove(Node* node) {
  if (std::exchange(node->removed, true)) return;
  for (Edge* edge : std::exchange(node->inputs, {})) drop_consumer(edge, node);
  for (Edge* edge : std::exchange(node->outputs, {})) {
    if (edge != nullptr) edge->producer = nullptr;
  }
}

void Graph::tidy() {
  // Depth first from the outputs, so that a value is read soon after it is made.
  std::vector<Mark> marks(nodes_.size(), Mark::unseen);
  std::vector<Node*> order;
  for (const Edge* edge : outputs) visit(edge->producer, marks, order);

  std::vector<std::unique_ptr<Node>> sorted(order.size());
  for (const auto& node : nodes_) {
    if (marks[node->position] == Mark::unseen) remove(node.get());
  }
  for (size_t i = 0; i < order.size(); ++i) {
    sorted[i] = std::move(nodes_[std::exchange(order[i]->position, i)]);
  }
  nodes_ = std::move(sorted);
  for (const auto& edge : edges_) {
    if (edge->consumers.empty() && !edge->is_output) edge->constant.reset();
  }
}

}  // namespace ferrule::onnx
