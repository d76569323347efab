// Moves a residual sum and an activation into the kernel before them, which applies them while
// its results are still in registers.
#include "ops/nn/fused.h"
#include "passes/match.h"

namespace ferrule::onnx {
namespace {

std::optional<Activation> activation_of(Node* node) {
  if (is_fused(node, "FusedGelu") || is_fused(node, "FusedSilu"))
    return fusion_of(*node).activation;
  if (node->is("Sigmoid")) return Activation{.map = simd::math().sigmoid};
  if (node->is("Tanh")) return Activation{.map = simd::math().tanh};
  if (node->is("Gelu")) {
    const bool exact = node->get_choice("approximate", {"none", "tanh"}) == 0;
    return Activation{.map = exact ? simd::math().gelu : simd::math().gelu_tanh};
  }
  return bounds_of(node);
}

void fuse_epilogue(Graph& graph) {
  // Backwards, so that of two products that meet in a sum, the later one takes it.
  const std::vector<Node*> nodes = graph.nodes();
  for (auto at = nodes.rbegin(); at != nodes.rend(); ++at) {
    Node* node = *at;
    const bool product = is_fused(node, "FusedConv") || is_fused(node, "FusedMatMul") ||
                         (is_quantized_product(node) && is_float(node->output(0)));
    if (!product && !is_fused(node, "ChannelsLastAffine")) continue;
    Node* sum = followed_by(node, "Add");
    if (sum == nullptr) sum = followed_by(node, "Sum");
    Edge* addend = other_input(sum, node->output(0));
    if (product && is_float(addend) && addend != node->output(0)) {
      graph.set_input(node, kAddendInput, addend);
      absorb(graph, node, sum);
    }
    Node* next = node->output(0)->sole_consumer();
    if (next == nullptr || next->input(0) != node->output(0) || next->output(0) == nullptr)
      continue;
    if (const std::optional<Activation> activation = activation_of(next)) {
      fusion_of(*node).activation = *activation;
      absorb(graph, node, next);
    }
  }
}

}  // namespace

FERRULE_PASS(fuse_epilogue, 50, "Conv|MatMul|Gemm|ConvInteger|MatMulInteger",
             "Folds residual sums and activations into convolutions and matrix products.",
             fuse_epilogue)

}  // namespace ferrule::onnx
