// Gives each product with constant weights the transposition before it, and the bias after it.
#include "ops/nn/fused.h"
#include "passes/match.h"

namespace ferrule::onnx {
namespace {

bool is_product(const Node* node) {
  return (node->is("MatMul") || node->is("Gemm")) && is_float(node->input(0)) &&
         node->output(0) != nullptr;
}

void transpose_weights(Graph& graph) {
  for (Node* node : graph.nodes()) {
    const Node* swap = is_product(node) ? made_by(node->input(1), "Transpose") : nullptr;
    if (swap == nullptr || !is_float(swap->input(0)) || swap->constant(0) == nullptr ||
        swap->constant(0)->rank() != 2 || swap->constant(0)->size() == 0 ||
        (swap->has("perm") && swap->get_dims("perm") != Dims{1, 0})) {
      continue;
    }
    graph.set_input(node, 1, swap->input(0));
    node->set_int("transB", node->get_bool("transB", false) ? 0 : 1);
    // Of the standard nodes, only Gemm has that attribute.
    if (node->is("MatMul")) replace_kernel(graph, node, "FusedMatMul", make_dense);
  }
}

void fuse_matmul(Graph& graph) {
  for (Node* product : graph.nodes()) {
    if (is_product(product) && is_dense(*product)) {
      product = replace_kernel(graph, product, "FusedMatMul", make_dense);
    }
    if (!is_fused(product, "FusedMatMul")) continue;
    const int64_t columns = product->constant(1)->dim(product->get_bool("transB", false) ? 0 : 1);
    Node* sum = followed_by(product, "Add");
    Edge* bias = other_input(sum, product->output(0));
    if (product->input(kBiasInput) != nullptr || bias == nullptr || !bias->constant ||
        !is_row(&*bias->constant, columns)) {
      continue;
    }
    graph.set_input(product, kBiasInput, bias);
    absorb(graph, product, sum);
  }
}

}  // namespace

FERRULE_PASS(transpose_weights, 0, "Transpose MatMul|Gemm",
             "Has a product read transposed weights where they are, without a copy.",
             transpose_weights)
FERRULE_PASS(fuse_matmul, 30, "MatMul|Gemm", "Folds a bias into the matrix product before it.",
             fuse_matmul)

}  // namespace ferrule::onnx
