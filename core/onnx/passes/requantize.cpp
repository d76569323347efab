// Moves a QuantizeLinear into the node before it, so that the results never exist as floats.
#include "passes/codes.h"

namespace ferrule::onnx {
namespace {

void into_product(Graph& graph, Node* product, Node* quantizer, const Codes& y) {
  if (product->input(kAddendInput) != nullptr || fusion_of(*product).activation.map != nullptr)
    return;
  // The kernel takes the results' dtype from their zero point.
  Tensor none(y.codes->dtype, {});
  none.zero();
  graph.set_input(product, kFused.y_scale, y.scale);
  graph.set_input(product, kFused.y_zero,
                  y.zero != nullptr ? y.zero : graph.add_constant(product->name + "/zero", none));
  absorb(graph, product, quantizer);
}

void into_sum(Graph& graph, const Edge* result, const Codes& y) {
  const std::optional<Activation> bounds = bounds_of(result->producer);
  const Node* sum = made_only_for_one_by(bounds ? result->producer->input(0) : result, "Add");
  if (sum == nullptr) return;
  const Codes a = codes_of(made_by(sum->input(0), "DequantizeLinear"));
  const Codes b = codes_of(made_by(sum->input(1), "DequantizeLinear"));
  if (!a || !b) return;
  // The kernel subtracts the zero points last, which is precise only among scales of like size.
  const auto weight = [&](const Codes& x) {
    return x.scale->constant->to_double() / y.scale->constant->to_double();
  };
  if (weight(a) + weight(b) > 256) return;
  Node* fused = graph.add_node(
      "QuantizedAdd", {a.codes, a.scale, a.zero, b.codes, b.scale, b.zero, y.scale, y.zero},
      {y.codes}, make_quantized_add);
  fused->name = sum->name;
  fusion_of(*fused).activation = bounds.value_or(Activation{});
}

void requantize(Graph& graph) {
  for (Node* node : graph.nodes()) {
    const Codes y = node->is("QuantizeLinear") ? codes_of(node) : Codes{};
    if (!y || node->input(0)->sole_consumer() == nullptr) continue;
    if (is_quantized_product(node->input(0)->producer)) {
      into_product(graph, node->input(0)->producer, node, y);
    } else {
      into_sum(graph, node->input(0), y);
    }
  }
}

}  // namespace

FERRULE_PASS(requantize, 55, "QuantizeLinear",
             "Has integer products and sums give 8-bit codes, where the next node would make them.",
             requantize)

}  // namespace ferrule::onnx
