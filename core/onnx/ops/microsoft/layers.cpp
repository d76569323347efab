// The activations, normalisations and products that ONNX Runtime's optimiser fuses.
#include "loader/rewrite.h"

namespace ferrule::onnx {
namespace {

constexpr float kEpsilon = 1e-12f;

void gelu(Rewrite& r) { r.set_output(0, r.add("Gelu", {r.plus(r.input(0), r.input(1))})); }

void fast_gelu(Rewrite& r) {
  const auto y = r.add("Gelu", {r.plus(r.input(0), r.input(1))});
  y->set_string("approximate", "tanh");
  r.set_output(0, y);
}

void quick_gelu(Rewrite& r) {
  Edge* gate = r.add("Sigmoid", {r.times(r.input(0), r.node().get_float("alpha", 1.702f))});
  r.set_output(0, r.add("Mul", {r.input(0), gate}));
}

void fused_mat_mul(Rewrite& r) {
  const auto operand = [&](int index, const char* name) {
    Edge* x = r.input(index);
    if (r.node().get_bool(text("transBatch", name), false)) x = r.rearrange(x, "i...j->...ij");
    return r.node().get_bool(text("trans", name), false) ? r.rearrange(x, "...ij->...ji") : x;
  };
  Edge* product = r.add("MatMul", {operand(0, "A"), operand(1, "B")});
  r.set_output(0, r.times(product, r.node().get_float("alpha", 1)));
}

void layer_normalization(Rewrite& r) {
  const int outputs = r.has_output(1) || r.has_output(2) ? 3 : 1;
  const auto y = r.add("LayerNormalization", r.node().inputs, "axis epsilon stash_type", outputs);
  for (int i = 0; i < outputs; ++i) r.set_output(i, y[i]);
}

void simplified_layer_normalization(Rewrite& r) {
  r.set_output(0, r.add("RMSNormalization", r.node().inputs, "axis epsilon stash_type"));
}

Edge* normalize(Rewrite& r, const char* op_type, const std::vector<Edge*>& inputs) {
  const auto y = r.add(op_type, inputs);
  y->set_float("epsilon", r.node().get_float("epsilon", kEpsilon));
  return y;
}

// The bias comes first, so that the product before it can take both it and the skipped input.
Edge* skip_sum(Rewrite& r, int bias) {
  Edge* sum = r.plus(r.plus(r.input(0), r.input(bias)), r.input(1));
  r.set_output(3, sum);
  return sum;
}

void skip_layer_normalization(Rewrite& r) {
  r.set_output(0, normalize(r, "LayerNormalization", {skip_sum(r, 4), r.input(2), r.input(3)}));
}

void skip_simplified_layer_normalization(Rewrite& r) {
  r.set_output(0, normalize(r, "RMSNormalization", {skip_sum(r, 3), r.input(2)}));
}

void embed_layer_normalization(Rewrite& r) {
  enum { kIds, kSegmentIds, kWords, kPositions, kSegments, kGamma, kBeta, kMask, kPositionIds };
  require((r.input(kSegmentIds) == nullptr) == (r.input(kSegments) == nullptr),
          "segment_ids and segment_embedding must come together");
  Edge* ids = r.input(kIds);
  Edge* positions = r.input(kPositionIds);
  if (positions == nullptr) {
    Edge* length = r.add("Gather", {r.add("Shape", {ids}), r.integer(1)});
    positions = r.add("Range", {r.integer(0), length, r.integer(1)});
  }
  Edge* sum = r.plus(r.add("Gather", {r.input(kWords), ids}),
                     r.add("Gather", {r.input(kPositions), positions}));
  if (r.input(kSegments) != nullptr) {
    sum = r.plus(sum, r.add("Gather", {r.input(kSegments), r.input(kSegmentIds)}));
  }
  r.set_output(0, normalize(r, "LayerNormalization", {sum, r.input(kGamma), r.input(kBeta)}));
  r.set_output(2, sum);
  if (!r.has_output(1)) return;
  // Each row's count of tokens, which is zero without a mask.
  Edge* mask = r.input(kMask) != nullptr ? r.input(kMask) : r.times(ids, 0);
  Edge* ones = r.add("CastLike", {r.add("Equal", {mask, r.number(1, ids)}), ids});
  const auto lengths = r.add("ReduceSum", {ones, r.integers({1})});
  lengths->set_int("keepdims", 0);
  r.set_output(1, lengths);
}

}  // namespace

FERRULE_MICROSOFT_REWRITE(Gelu, "Applies GELU, by the error function.", gelu)
FERRULE_MICROSOFT_REWRITE(BiasGelu, "Adds a bias and applies GELU.", gelu)
FERRULE_MICROSOFT_REWRITE(FastGelu, "Adds a bias, if any, and applies GELU by tanh.", fast_gelu)
FERRULE_MICROSOFT_REWRITE(QuickGelu, "Computes x * sigmoid(alpha * x).", quick_gelu)
FERRULE_MICROSOFT_REWRITE(FusedMatMul,
                          "Multiplies matrices, perhaps transposed, and scales the result. A "
                          "vector cannot be transposed.",
                          fused_mat_mul)
FERRULE_MICROSOFT_REWRITE(
    LayerNormalization, "ONNX's operator, as it is written in the default domain before opset 17.",
    layer_normalization)
FERRULE_MICROSOFT_REWRITE(SimplifiedLayerNormalization,
                          "RMSNormalization, as it is written in the default domain.",
                          simplified_layer_normalization)
FERRULE_MICROSOFT_REWRITE(SkipLayerNormalization,
                          "Adds a residual and a bias, and normalises. It gives no statistics.",
                          skip_layer_normalization)
FERRULE_MICROSOFT_REWRITE(
    SkipSimplifiedLayerNormalization,
    "Adds a residual and a bias, and divides by the root mean square. It gives no statistics.",
    skip_simplified_layer_normalization)
FERRULE_MICROSOFT_REWRITE(EmbedLayerNormalization,
                          "Sums the embeddings of words, positions and segments, and normalises.",
                          embed_layer_normalization)

}  // namespace ferrule::onnx
