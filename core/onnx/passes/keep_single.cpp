// Keeps results in float32 between operators that compute 16-bit floats in float32.
#include "passes/match.h"

namespace ferrule::onnx {
namespace {

void keep_single(Graph& graph) {
  for (const Node* widening : graph.nodes()) {
    if (!is_fused(widening, "ToFloat32")) continue;
    const Node* rounding = widening->input(0)->producer;
    if (is_fused(rounding, "ToFloat16") || is_fused(rounding, "ToBFloat16")) {
      graph.replace_uses(widening->output(0), rounding->input(0));
    }
  }
}

}  // namespace

FERRULE_PASS(keep_single, 1, "",
             "Skips the rounding to 16 bits between operators that compute in float32.",
             keep_single)

}  // namespace ferrule::onnx
