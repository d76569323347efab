// Recognises layer normalisation as exporters wrote it before opset 17.
#include "ops/nn/fused.h"
#include "passes/match.h"

namespace ferrule::onnx {
namespace {

/** What `edge` is the mean of, along the last axis, which it keeps. */
Edge* averaged(const Edge* edge) {
  const Node* mean = made_by(edge, "ReduceMean");
  if (mean == nullptr || !mean->get_bool("keepdims", true)) return nullptr;
  const Tensor* given = mean->constant(1);
  const Dims axes = given != nullptr ? given->to_dims() : mean->get_dims("axes");
  return axes == Dims{-1} ? mean->input(0) : nullptr;
}

/** The x of x - mean(x). */
Edge* centered(const Edge* edge) {
  const Node* difference = made_by(edge, "Sub");
  if (difference == nullptr || averaged(difference->input(1)) != difference->input(0)) {
    return nullptr;
  }
  return difference->input(0);
}

Edge* squared(const Edge* edge) {
  const Node *power = made_by(edge, "Pow"), *product = made_by(edge, "Mul");
  if (power != nullptr && is_near(power->input(1), 2)) return power->input(0);
  return product != nullptr && product->input(0) == product->input(1) ? product->input(0) : nullptr;
}

/** The constant vector that the next node, of this type, applies to the output of `last`. */
Edge* absorb(const Node*& last, const char* type) {
  const Node* next = followed_by(last, type);
  Edge* vector = other_input(next, last->output(0));
  if (!is_float(vector) || !vector->constant || vector->constant->rank() != 1) return nullptr;
  last = next;
  return vector;
}

void fuse_layer_norm(Graph& graph) {
  for (const Node* quotient : graph.nodes()) {
    if (!quotient->is("Div") || quotient->output(0) == nullptr) continue;
    Edge* x = centered(quotient->input(0));
    const Node* root = made_by(quotient->input(1), "Sqrt");
    const Node* sum = root != nullptr ? made_by(root->input(0), "Add") : nullptr;
    if (!is_float(x) || sum == nullptr) continue;
    const int side = scalar_of(sum->input(0)) ? 0 : 1;
    const std::optional<float> epsilon = scalar_of(sum->input(side));
    if (!epsilon || centered(squared(averaged(sum->input(1 - side)))) != x) continue;

    const Node* last = quotient;
    Edge* scale = absorb(last, "Mul");
    Edge* bias = absorb(last, "Add");
    Node* node = graph.add_node("FusedLayerNormalization", {x, scale, bias}, {last->output(0)},
                                make_layer_norm);
    node->name = last->name;
    node->set_float("epsilon", *epsilon);
  }
}

}  // namespace

FERRULE_PASS(fuse_layer_norm, 10, "ReduceMean Sub Sqrt Div",
             "Makes one node of each layer normalisation that is spelled out.", fuse_layer_norm)

}  // namespace ferrule::onnx
