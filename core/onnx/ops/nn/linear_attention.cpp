// Attention as a recurrence on a matrix for each head.
#include "ops/nn/broadcast.h"
#include "simd/simd.h"

namespace ferrule::onnx {
namespace {

class LinearAttention final : public Kernel {
 public:
  explicit LinearAttention(const Node& node)
      : q_heads_(node.get_int("q_num_heads")),
        k_heads_(node.get_int("kv_num_heads")),
        v_heads_(node.get_int("v_num_heads", 0)),
        scale_(node.get_float("scale", 0)) {
    require(q_heads_ > 0 && k_heads_ > 0 && q_heads_ % k_heads_ == 0, "q_num_heads ", q_heads_,
            " must be a positive multiple of kv_num_heads ", k_heads_);
    require(v_heads_ == 0 || (v_heads_ > 0 && q_heads_ == k_heads_ && v_heads_ % k_heads_ == 0),
            "v_num_heads ", v_heads_, " must be a multiple of equal q_num_heads and kv_num_heads");
    if (v_heads_ == 0) v_heads_ = k_heads_;
    const int rule = node.get_choice("update_rule", {"gated_delta", "gated", "delta", "linear"});
    require((rule < 2) == (node.input(kDecay) != nullptr),
            "decay must be given for a gated update_rule, and only then");
    require((rule % 2 == 0) == (node.input(kBeta) != nullptr),
            "beta must be given for a delta update_rule, and only then");
  }

  void run(Context& context) const override {
    const Tensor &q = context.input(0), &k = context.input(1), &v = context.input(2);
    const Tensor *past = context.optional_input(kPast), *decay = context.optional_input(kDecay);
    const Tensor* beta = context.optional_input(kBeta);
    require_rank(q, 3, "query");
    const int64_t batch = q.dim(0), length = q.dim(1);
    const int64_t dk = std::max<int64_t>(q.dim(2) / q_heads_, 1);
    const int64_t dv = std::max<int64_t>(v.dim(-1) / v_heads_, 1);
    require_shape(q, {batch, length, q_heads_ * dk}, "query");
    require_shape(k, {batch, length, k_heads_ * dk}, "key");
    require_shape(v, {batch, length, v_heads_ * dv}, "value");
    const int64_t decays = decay != nullptr && decay->dim(-1) != v_heads_ ? dk : 1;
    const int64_t betas = beta != nullptr && beta->dim(-1) != 1 ? v_heads_ : 1;
    if (decay != nullptr) {
      require_shape(*decay, {batch, length, checked_multiply(v_heads_, decays)}, "decay");
    }
    if (beta != nullptr) require_shape(*beta, {batch, length, betas}, "beta");
    const Dims state_shape{batch, v_heads_, dk, dv};
    if (past != nullptr) require_shape(*past, state_shape, "past_state");

    const int64_t heads = std::max(q_heads_, v_heads_), readers = heads / v_heads_;
    float* y = context.output(0, DType::float32, {batch, length, checked_multiply(heads, dv)})
                   .data<float>();
    Tensor present = context.output(1, DType::float32, state_shape);
    past != nullptr ? present.copy_from(*past) : present.zero();
    float* history =
        context.has_output(2)
            ? context.output(2, DType::float32, {batch, length, v_heads_, dk, dv}).data<float>()
            : nullptr;
    if (batch == 0) return;

    const float scale = scale_ != 0 ? scale_ : 1 / std::sqrt(static_cast<float>(dk));
    const auto scale_add = simd::row().scale_add;
    float* updates = context.scratch<float>(batch * v_heads_ * dv);
    const double cost = static_cast<double>(length * dk) * static_cast<double>(dv + 32) / 2;
    context.parallel_for(batch * v_heads_, cost, [&](int64_t first, int64_t last) {
      for (int64_t task = first; task < last; ++task) {
        const int64_t head = task % v_heads_;
        float *state = present.data<float>() + task * dk * dv, *update = updates + task * dv;
        // The sum of the rows of the state, each times its weight and `factor`.
        const auto read = [&](const float* weights, float factor, float* to) {
          std::fill_n(to, dv, 0.0f);
          for (int64_t i = 0; i < dk; ++i) scale_add(state + i * dv, to, dv, weights[i], to);
          scale_add(to, to, dv, factor, nullptr);
        };
        for (int64_t t = 0; t < length; ++t) {
          const int64_t token = task / v_heads_ * length + t, slot = token * v_heads_ + head;
          const float* key = k.data<float>() + slot / (v_heads_ / k_heads_) * dk;
          const float* value = v.data<float>() + slot * dv;
          for (int64_t i = 0; decay != nullptr && i < dk; ++i) {
            const float factor = std::exp(decay->data<float>()[slot * decays + i % decays]);
            scale_add(state + i * dv, state + i * dv, dv, factor, nullptr);
          }
          if (beta != nullptr) {
            read(key, -1, update);
            const float rate = beta->data<float>()[token * betas + head % betas];
            for (int64_t j = 0; j < dv; ++j) update[j] = rate * (value[j] + update[j]);
            value = update;
          }
          for (int64_t i = 0; i < dk; ++i) {
            scale_add(value, state + i * dv, dv, key[i], state + i * dv);
          }
          if (history != nullptr) std::copy_n(state, dk * dv, history + slot * dk * dv);
          for (int64_t out = slot * readers; out < (slot + 1) * readers; ++out) {
            read(q.data<float>() + out / (heads / q_heads_) * dk, scale, y + out * dv);
          }
        }
      }
    });
  }

 private:
  static constexpr int kPast = 3, kDecay = 4, kBeta = 5;

  int64_t q_heads_, k_heads_, v_heads_;
  float scale_;
};

}  // namespace

FERRULE_MATH_OPERATOR(LinearAttention,
                      "Computes attention as a recurrence, with optional decay and delta rule.",
                      make<LinearAttention>)

}  // namespace ferrule::onnx
