#include "loader/rewrite.h"

#include "engine/compile.h"
#include "kernel/registry.h"

namespace ferrule::onnx {

Rewrite::Rewrite(Graph& graph, Node& node, std::function<void(Node&)> resolve)
    : graph_(graph), node_(node), resolve_(std::move(resolve)) {}

Node& Rewrite::add_node(const char* op_type, const std::vector<Edge*>& inputs, int outputs) {
  std::vector<Edge*> edges(outputs);
  for (Edge*& edge : edges) edge = graph_.add_edge(node_.name);
  return *graph_.add_node(op_type, inputs, edges, make_forward);
}

Rewrite::Added Rewrite::add(const char* op_type, const std::vector<Edge*>& inputs,
                            std::string_view kept, int outputs, int opset) {
  Node& added = add_node(op_type, inputs, outputs);
  added.domain.clear();
  added.opset = opset;
  added.factory = nullptr;
  while (!kept.empty()) {
    const std::string_view name = next_word(kept);
    if (node_.has(name)) added.set(name, node_.get_tensor(name));
  }
  resolve_(added);
  return Added(added);
}

Rewrite::Added Rewrite::add(const char* name, const std::vector<Edge*>& inputs, Factory factory,
                            DType dtype) {
  Node& added = add_node(name, inputs, 1);
  added.factory = factory;
  added.outputs[0]->dtype = dtype;
  return Added(added);
}

Edge* Rewrite::integer(int64_t value) {
  return graph_.add_constant("", Tensor::of(std::vector{value}).reshaped({}));
}

Edge* Rewrite::integers(const Dims& values) {
  return graph_.add_constant("", Tensor::of(std::vector<int64_t>(values.begin(), values.end())));
}

Edge* Rewrite::number(float value, Edge* like) {
  Edge* single = graph_.add_constant("", Tensor::of(std::vector{value}).reshaped({}));
  return add("CastLike", {single, like});
}

Edge* Rewrite::plus(Edge* x, Edge* addend) {
  return addend != nullptr ? add("Add", {x, addend}) : x;
}

Edge* Rewrite::times(Edge* x, float factor) {
  return factor != 1 ? add("Mul", {x, number(factor, x)}) : x;
}

Edge* Rewrite::rearrange(Edge* x, const char* equation) {
  const Added einsum = add("Einsum", {x});
  einsum->set_string("equation", equation);
  return einsum;
}

void Rewrite::set_output(int index, Edge* value) {
  if (has_output(index)) graph_.add_node("Identity", {value}, {node_.output(index)}, make_forward);
}

void Rewrite::finish() {
  for (int index = 0; index < std::ssize(node_.outputs); ++index) {
    if (has_output(index)) unsupported("output ", index);
  }
  graph_.remove(&node_);
}

}  // namespace ferrule::onnx
