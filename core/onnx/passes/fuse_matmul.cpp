// Gives each product with constant weights the bias that follows it.
#include "ops/nn/fused.h"
#include "passes/match.h"

namespace ferrule::onnx {
namespace {

void fuse_matmul(Graph& graph) {
  for (Node* node : graph.nodes()) {
    if (!(node->is("MatMul") || node->is("Gemm")) || !is_float(node->input(0)) ||
        node->output(0) == nullptr || !is_dense(*node)) {
      continue;
    }
    const int64_t columns = node->constant(1)->dim(node->get_bool("transB", false) ? 0 : 1);
    Node* product = replace_kernel(graph, node, "FusedMatMul", make_dense);
    Node* sum = followed_by(product, "Add");
    Edge* bias = other_input(sum, product->output(0));
    if (product->input(kBiasInput) != nullptr || bias == nullptr || !bias->constant ||
        !is_row(&*bias->constant, columns)) {
      continue;
    }
    graph.set_input(product, kBiasInput, bias);
    graph.set_output(product, 0, sum->output(0));
    graph.remove(sum);
  }
}

}  // namespace

FERRULE_PASS(fuse_matmul, 30, "MatMul|Gemm", "Folds a bias into the matrix product before it.",
             fuse_matmul)

}  // namespace ferrule::onnx
