// ONNX Runtime's two attentions, as the standard one.
#include <array>

#include "loader/rewrite.h"
#include "ops/nn/broadcast.h"

namespace ferrule::onnx {
namespace {

/** Makes what is added to the scores from a mask, whose shape says which of four forms it has. */
class KeyMask final : public Kernel {
 public:
  enum { kMask, kKeys, kPastKeys };

  explicit KeyMask(const Node& node) : hidden_(node.get_float("mask_filter_value")) {}

  void run(Context& context) const override {
    const Tensor &mask = context.input(kMask), &keys = context.input(kKeys);
    const Tensor* past = context.optional_input(kPastKeys);
    const int64_t batch = keys.dim(0);
    const int64_t count = checked_add(keys.dim(1), past != nullptr ? past->dim(2) : 0);
    const int32_t* given = mask.data<int32_t>();
    if (mask.rank() == 2 || mask.rank() == 3) {
      const int64_t rows = mask.rank() == 3 ? mask.dim(1) : 1;
      require(mask.dim(-1) == count, "the mask has shape ", mask.shape(), ", but there are ", count,
              " keys");
      float* y = context.output(0, DType::float32, {mask.dim(0), 1, rows, count}).data<float>();
      for (int64_t i = 0; i < mask.size(); ++i) y[i] = given[i] > 0 ? 0 : hidden_;
      return;
    }
    // Where each sequence ends, and then perhaps where each starts.
    const bool has_starts = mask.size() != batch;
    require_shape(mask, {has_starts ? checked_multiply(2, batch) : batch}, "the mask");
    float* y = context.output(0, DType::float32, {batch, 1, 1, count}).data<float>();
    for (int64_t b = 0; b < batch; ++b) {
      const int64_t start = has_starts ? given[batch + b] : 0;
      for (int64_t i = 0; i < count; ++i) *y++ = i >= start && i < given[b] ? 0 : hidden_;
    }
  }

 private:
  float hidden_;
};

/** Passes the queries on. Unless each has its own key, it is not defined which keys it may see. */
void check_lengths(Context& context) {
  const Tensor &queries = context.input(0), &keys = context.input(1);
  if (keys.dim(1) != queries.dim(1)) {
    unsupported("unidirectional attention of ", queries.dim(1), " queries to ", keys.dim(1),
                " new keys");
  }
  context.set_output(0, queries);
}

struct Operands {
  Edge *query, *key, *value, *mask, *bias, *past_key, *past_value;
};

Rewrite::Added attend(Rewrite& r, const Operands& x, bool gives_present) {
  Edge* bias = x.bias;
  if (x.mask != nullptr) {
    const auto mask = r.add("KeyMask", {x.mask, x.key, x.past_key}, make<KeyMask>, DType::float32);
    mask->set_float("mask_filter_value", r.node().get_float("mask_filter_value", -10000));
    bias = bias != nullptr ? r.plus(r.add("CastLike", {mask, bias}), bias) : mask;
  }
  const auto y = r.add("Attention", {x.query, x.key, x.value, bias, x.past_key, x.past_value}, "",
                       gives_present ? 3 : 1);
  y->set_int("q_num_heads", r.node().get_int("num_heads"));
  y->set_int("kv_num_heads", r.node().get_int("num_heads"));
  y->set_int("is_causal", r.node().get_int("unidirectional", 0));
  if (const float scale = r.node().get_float("scale", 0); scale != 0) y->set_float("scale", scale);
  r.set_output(0, y);
  return y;
}

/** The parts of the last axis that are for the queries, keys and values. Null gives nulls. */
std::array<Edge*, 3> thirds(Rewrite& r, Edge* all) {
  if (all == nullptr) return {};
  const Dims sizes = r.node().get_dims("qkv_hidden_sizes");
  const auto parts = r.add("Split", {all, sizes.empty() ? nullptr : r.integers(sizes)}, "", 3);
  parts->set_int("axis", -1);
  if (sizes.empty()) parts->set_int("num_outputs", 3);
  return {parts[0], parts[1], parts[2]};
}

void attention(Rewrite& r) {
  enum { kInput, kWeights, kBias, kMask, kPast, kScoreBias };
  for (const char* key : {"do_rotary", "past_present_share_buffer"}) {
    if (r.node().get_bool(key, false)) unsupported(key);
  }
  const auto weights = thirds(r, r.input(kWeights)), biases = thirds(r, r.input(kBias));
  const auto project = [&](int part) {
    return r.plus(r.add("MatMul", {r.input(kInput), weights[part]}), biases[part]);
  };
  const auto past = [&](int part) -> Edge* {
    if (r.input(kPast) == nullptr) return nullptr;
    return r.add("Gather", {r.input(kPast), r.integer(part)});
  };
  const auto y = attend(
      r,
      {project(0), project(1), project(2), r.input(kMask), r.input(kScoreBias), past(0), past(1)},
      r.has_output(1));
  if (!r.has_output(1)) return;
  Edge* first = r.integers({0});
  const auto present =
      r.add("Concat", {r.add("Unsqueeze", {y[1], first}), r.add("Unsqueeze", {y[2], first})});
  present->set_int("axis", 0);
  r.set_output(1, present);
}

void multi_head_attention(Rewrite& r) {
  enum { kBias = 3, kMask, kScoreBias, kPastKey, kPastValue };
  const auto biases = thirds(r, r.input(kBias));
  const auto biased = [&](int part) { return r.plus(r.input(part), biases[part]); };
  Edge* query = biased(0);
  if (r.node().get_bool("unidirectional", false)) {
    Edge* checked =
        r.add("CheckLengths", {query, r.input(1)}, make<check_lengths>, DType::undefined);
    query = r.add("CastLike", {checked, query});  // Tells the checks its dtype.
  }
  const auto y = attend(r,
                        {query, biased(1), biased(2), r.input(kMask), r.input(kScoreBias),
                         r.input(kPastKey), r.input(kPastValue)},
                        r.has_output(1) || r.has_output(2));
  r.set_output(1, y[1]);
  r.set_output(2, y[2]);
}

}  // namespace

FERRULE_MICROSOFT_REWRITE(Attention,
                          "Projects to queries, keys and values, and attends. It has no rotary "
                          "embedding, shared cache buffer or mask of rank 4.",
                          attention)
FERRULE_MICROSOFT_REWRITE(
    MultiHeadAttention,
    "Attends, with queries, keys and values of rank 3. With a bias, they must be of one width.",
    multi_head_attention)

}  // namespace ferrule::onnx
