// Recognises Transpose(MatMul(Softmax(MatMul(q, k) * scale + mask), v)).
#include "ops/nn/fused.h"
#include "passes/match.h"

namespace ferrule::onnx {
namespace {

/** The permutation of a Transpose node of rank 4, or nothing. */
Dims perm_of(const Node* transpose) {
  if (transpose == nullptr) return {};
  const Dims perm = transpose->get_dims("perm"), axes{0, 1, 2, 3};
  return std::is_permutation(perm.begin(), perm.end(), axes.begin(), axes.end()) ? perm : Dims();
}

/** An operand of rank 4, as what a Transpose node and perhaps some scalars make it from. */
struct Operand {
  explicit Operand(Edge* operand) {
    const Scaled outer = unscale(operand);
    const Node* transpose = made_by(outer.edge, "Transpose");
    perm = perm_of(transpose);
    if (perm.empty()) return;
    edge = transpose->input(0);
    factor = outer.factor;
  }

  Edge* edge = nullptr;
  Dims perm;
  float factor = 1;
};

void fuse(Graph& graph, const Node* softmax) {
  const Node* weighted = followed_by(softmax, "MatMul");
  const Node* merge = followed_by(weighted, "Transpose");
  const Dims y_perm = perm_of(merge);
  const int64_t axis = softmax->get_int("axis", softmax->since(13) ? -1 : 1);
  if (y_perm.empty() || y_perm[3] != 3 || (axis != -1 && axis != 3) ||
      weighted->input(0) != softmax->output(0)) {
    return;
  }

  Scaled scores = unscale(softmax->input(0));
  Edge* mask = nullptr;
  if (const Node* sum = made_only_for_one_by(softmax->input(0), "Add")) {
    const int side = made_by(unscale(sum->input(0)).edge, "MatMul") != nullptr ? 0 : 1;
    scores = unscale(sum->input(side));
    mask = sum->input(1 - side);
  }
  const Node* product = made_only_for_one_by(scores.edge, "MatMul");
  if (product == nullptr) return;
  const Operand q(product->input(0)), k(product->input(1)), v(weighted->input(1));
  if (!is_float(q.edge) || !is_float(k.edge) || !is_float(v.edge) || q.perm[3] != 3 ||
      v.factor != 1) {
    return;
  }

  Node* node = graph.add_node("FusedAttention", {q.edge, k.edge, v.edge, mask}, {merge->output(0)},
                              make_fused_attention);
  node->name = softmax->name;
  node->set_float("scale", scores.factor * q.factor * k.factor);
  node->set_dims("q_perm", q.perm);
  node->set_dims("k_perm", k.perm);
  node->set_dims("v_perm", v.perm);
  node->set_dims("y_perm", y_perm);
}

void fuse_attention(Graph& graph) {
  for (const Node* node : graph.nodes()) {
    if (node->is("Softmax")) fuse(graph, node);
  }
}

}  // namespace

FERRULE_PASS(fuse_attention, 20, "MatMul Softmax Transpose",
             "Makes one node of attention's products, softmax and transpositions.", fuse_attention)

}  // namespace ferrule::onnx
