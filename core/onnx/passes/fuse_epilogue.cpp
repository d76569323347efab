// Moves a residual sum and an activation into the kernel before them, which applies them while
// its results are still in registers.
#include "ops/nn/fused.h"
#include "passes/match.h"

namespace ferrule::onnx {
namespace {

std::optional<Activation> clip_bounds(const Node* clip) {
  // Absent bounds are the finite extremes, which clip the infinities.
  float bounds[] = {clip->get_float("min", std::numeric_limits<float>::lowest()),
                    clip->get_float("max", std::numeric_limits<float>::max())};
  for (int i = 0; i < 2; ++i) {
    if (clip->input(i + 1) == nullptr) continue;
    const std::optional<float> bound = scalar_of(clip->input(i + 1));
    if (!bound) return std::nullopt;
    bounds[i] = *bound;
  }
  if (!(bounds[0] <= bounds[1])) return std::nullopt;
  return Activation{bounds[0], bounds[1]};
}

std::optional<Activation> activation_of(Node* node) {
  if (node->is("Relu")) return Activation{.low = 0};
  if (node->is("Clip")) return clip_bounds(node);
  if (is_fused(node, "FusedGelu") || is_fused(node, "FusedSilu"))
    return fusion_of(*node).activation;
  if (node->is("Sigmoid")) return Activation{.map = simd::math().sigmoid};
  if (node->is("Tanh")) return Activation{.map = simd::math().tanh};
  if (node->is("Gelu")) {
    const bool exact = node->get_choice("approximate", {"none", "tanh"}) == 0;
    return Activation{.map = exact ? simd::math().gelu : simd::math().gelu_tanh};
  }
  return std::nullopt;
}

void absorb(Graph& graph, Node* node, Node* next) {
  graph.set_output(node, 0, next->output(0));
  graph.remove(next);
}

void fuse_epilogue(Graph& graph) {
  // Backwards, so that of two products that meet in a sum, the later one takes it.
  const std::vector<Node*> nodes = graph.nodes();
  for (auto at = nodes.rbegin(); at != nodes.rend(); ++at) {
    Node* node = *at;
    const bool product = is_fused(node, "FusedConv") || is_fused(node, "FusedMatMul");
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

FERRULE_PASS(fuse_epilogue, 50, "Conv|MatMul|Gemm",
             "Folds residual sums and activations into convolutions and matrix products.",
             fuse_epilogue)

}  // namespace ferrule::onnx
