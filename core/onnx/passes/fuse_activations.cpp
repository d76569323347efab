// Recognises the activations that exporters spell out in several nodes.
#include <numbers>

#include "ops/nn/fused.h"
#include "passes/match.h"

namespace ferrule::onnx {
namespace {

bool close(float value, double expected) { return std::abs(value - expected) <= 1e-6 * expected; }

void put_activation(Graph& graph, const char* type, const Node* last, Edge* x, simd::Map map) {
  Node* node = graph.add_node(type, {x}, {last->output(0)}, make_activation);
  node->name = last->name;
  fusion_of(*node).activation.map = map;
}

/** The last node of x * (1 + `curve`) / 2, with the factors in any order. */
const Node* half_gate(const Node* curve, const Edge* x) {
  const Node* node = followed_by(curve, "Add");
  if (node == nullptr || !is_near(other_input(node, curve->output(0)), 1)) return nullptr;
  bool has_x = false, has_half = false;
  while (!has_x || !has_half) {
    const Node* next = followed_by(node, "Mul");
    Edge* factor = other_input(next, node->output(0));
    if (factor == nullptr) return nullptr;
    const Scaled scaled = unscale(factor);
    if (!has_x && factor == x) {
      has_x = true;
    } else if (!has_half && is_near(factor, 0.5)) {
      has_half = true;
    } else if (!has_x && !has_half && scaled.edge == x && scaled.factor == 0.5f) {
      has_x = has_half = true;
    } else {
      return nullptr;
    }
    node = next;
  }
  return node;
}

bool is_cube_of(const Edge* edge, const Edge* x) {
  if (const Node* power = made_by(edge, "Pow")) {
    return power->input(0) == x && is_near(power->input(1), 3);
  }
  return other_input(made_by(other_input(made_by(edge, "Mul"), x), "Mul"), x) == x;
}

/** The x of sqrt(2 / pi) * (x + 0.044715 * x^3). */
Edge* tanh_gelu_argument(Edge* edge) {
  const Scaled outer = unscale(edge);
  const Node* sum = made_by(outer.edge, "Add");
  if (sum == nullptr || !close(outer.factor, std::sqrt(2 / std::numbers::pi))) return nullptr;
  for (int side = 0; side < 2; ++side) {
    const Scaled cubic = unscale(sum->input(1 - side));
    if (close(cubic.factor, 0.044715) && is_cube_of(cubic.edge, sum->input(side))) {
      return sum->input(side);
    }
  }
  return nullptr;
}

void fuse_activations(Graph& graph) {
  for (const Node* node : graph.nodes()) {
    Edge* input = node->input(0);
    if (!is_float(input)) continue;
    if (node->is("Erf")) {
      const Scaled x = unscale(input);
      const Node* last =
          close(x.factor, 1 / std::numbers::sqrt2) ? half_gate(node, x.edge) : nullptr;
      if (last != nullptr) put_activation(graph, "FusedGelu", last, x.edge, simd::math().gelu);
    } else if (node->is("Tanh")) {
      Edge* x = tanh_gelu_argument(input);
      const Node* last = x != nullptr ? half_gate(node, x) : nullptr;
      if (last != nullptr) put_activation(graph, "FusedGelu", last, x, simd::math().gelu_tanh);
    } else if (node->is("Sigmoid")) {
      const Node* product = followed_by(node, "Mul");
      if (other_input(product, node->output(0)) == input) {
        put_activation(graph, "FusedSilu", product, input, simd::math().silu);
      }
    }
  }
}

}  // namespace

FERRULE_PASS(fuse_activations, 10, "Mul Erf|Tanh|Sigmoid",
             "Makes one node of each GELU or SiLU that is spelled out.", fuse_activations)

}  // namespace ferrule::onnx
