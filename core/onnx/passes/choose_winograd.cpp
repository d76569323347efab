// Gives Winograd's kernel the convolutions that it is faster for.
#include "ops/nn/fused.h"
#include "passes/match.h"

namespace ferrule::onnx {
namespace {

void choose_winograd(Graph& graph) {
  for (Node* node : graph.nodes()) {
    if (!is_fused(node, "FusedConv") || !suits_winograd(*node)) continue;
    node->op_type = "WinogradConv";
    node->factory = make_winograd_conv;
  }
}

}  // namespace

FERRULE_PASS(choose_winograd, 60, "Conv", "Uses Winograd's method for small 3x3 convolutions.",
             choose_winograd)

}  // namespace ferrule::onnx
