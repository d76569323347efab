// The attention that exporters write as two MatMul nodes around a Softmax.
#include "ops/nn/attend.h"
#include "ops/nn/broadcast.h"
#include "ops/nn/fused.h"

namespace ferrule::onnx {
namespace {

Dims permuted(const Dims& values, const Dims& perm) {
  return {values[perm[0]], values[perm[1]], values[perm[2]], values[perm[3]]};
}

/** An input as its Transpose node would give it. Axes of extent 1 broadcast. */
struct Operand {
  Operand(const Tensor& tensor, const Dims& perm) {
    require_rank(tensor, 4, "an input of attention");
    shape = permuted(tensor.shape(), perm);
    heads = {tensor.data<float>(), permuted(strides_as(tensor.shape(), tensor.shape()), perm)};
  }

  Dims shape;
  Heads<const float> heads;
};

class FusedAttention final : public Kernel {
 public:
  explicit FusedAttention(const Node& node)
      : scale_(node.get_float("scale")),
        q_perm_(node.get_dims("q_perm")),
        k_perm_(node.get_dims("k_perm")),
        v_perm_(node.get_dims("v_perm")),
        y_perm_(node.get_dims("y_perm")) {
    // The node's k is the second operand of the product, which is the keys transposed.
    std::swap(k_perm_[2], k_perm_[3]);
  }

  void run(Context& context) const override {
    const Operand q(context.input(0), q_perm_), k(context.input(1), k_perm_);
    const Operand v(context.input(2), v_perm_);
    const Tensor* mask = context.optional_input(3);
    Dims scores = broadcast_shapes({q.shape[0], q.shape[1], q.shape[2], 1},
                                   {k.shape[0], k.shape[1], 1, k.shape[2]});
    if (mask != nullptr) scores = broadcast_shapes(scores, mask->shape());
    scores = broadcast_shapes(scores, {v.shape[0], v.shape[1], 1, 1});
    require(scores.size() == 4 && q.shape[3] == k.shape[3] && scores[3] == v.shape[2], "queries ",
            q.shape, ", keys ", k.shape, " and values ", v.shape, " do not suit scores ", scores);
    Tensor& y = context.output(0, DType::float32,
                               permuted({scores[0], scores[1], scores[2], v.shape[3]}, y_perm_));
    if (y.size() == 0) return;
    Dims y_strides(4);
    const Dims stored = y.shape().strides();
    for (int axis = 0; axis < 4; ++axis) y_strides[y_perm_[axis]] = stored[axis];

    const int64_t keys = scores[3];
    Heads<const float> bias;
    if (mask != nullptr) bias = {mask->data<float>(), strides_as(mask->shape(), scores)};
    const simd::RowKernels& row = simd::row();
    attend(context,
           {q.heads,
            k.heads,
            v.heads,
            {y.data<float>(), y_strides},
            scores[0],
            scores[1],
            scores[2],
            keys,
            q.shape[3],
            v.shape[3]},
           [&](int64_t b, int64_t head, int64_t query, float* values) {
             const float* addend = mask != nullptr ? bias.row(b, head, query) : nullptr;
             if (addend != nullptr && bias.strides[3] == 0) {
               for (int64_t j = 0; j < keys; ++j) values[j] = values[j] * scale_ + *addend;
             } else {
               row.scale_add(values, values, keys, scale_, addend);
             }
             row.softmax(values, values, 1, keys);
           });
  }

 private:
  float scale_;
  Dims q_perm_, k_perm_, v_perm_, y_perm_;
};

}  // namespace

std::unique_ptr<Kernel> make_fused_attention(Node& node) { return make<FusedAttention>(node); }

}  // namespace ferrule::onnx
