// Scaled dot-product attention in float32, and the rotary embedding that often precedes it.
#include "kernel/lacking.h"
#include "ops/nn/attend.h"
#include "ops/nn/broadcast.h"

namespace ferrule::onnx {
namespace {

constexpr float kMasked = -std::numeric_limits<float>::infinity();

/** A tensor of [batch, heads, length, size], or of [batch, length, heads * size], as the former. */
struct HeadLayout {
  HeadLayout(const Dims& stored, int64_t heads, const char* name) {
    if (stored.size() == 4) {
      shape = stored;
      strides = stored.strides();
      return;
    }
    require(stored.size() == 3, name, " has shape ", stored, ", but needs rank 3 or 4");
    require(heads > 0 && stored[2] % heads == 0, name, " has shape ", stored,
            ", which does not divide into ", heads, " heads");
    shape = {stored[0], heads, stored[1], stored[2] / heads};
    strides = {checked_multiply(stored[1], stored[2]), shape[3], stored[2], 1};
  }

  Dims shape, strides;
};

class Attention final : public Kernel {
 public:
  explicit Attention(const Node& node)
      : q_heads_(node.get_int("q_num_heads", 0)),
        kv_heads_(node.get_int("kv_num_heads", 0)),
        left_(node.get_int("left_window_size", -1)),
        right_(node.get_int("right_window_size", -1)),
        report_(node.get_int("qk_matmul_output_mode", 0)),
        softcap_(node.get_float("softcap", 0)) {
    require(left_ >= -1 && right_ >= -1, "a window size must be at least -1");
    require(report_ >= 0 && report_ <= 3, "qk_matmul_output_mode ", report_, " is unknown");
    require((node.input(kPastKey) == nullptr) == (node.input(kPastValue) == nullptr),
            "past_key and past_value must come together");
    require(node.input(kPastKey) == nullptr || node.input(kLengths) == nullptr,
            "nonpad_kv_seqlen cannot be used with past_key");
    if (node.get_bool("is_causal", false)) right_ = 0;
    if (node.has("scale")) scale_ = node.get_float("scale");
  }

  void run(Context& context) const override {
    const Tensor& query = context.input(0);
    for (int i = 0; i < 3; ++i) {
      if (context.input(i).dtype() != DType::float32) refuse_dtype(context.input(i).dtype());
      require_rank(context.input(i), query.rank(), i == 1 ? "K" : "V");
    }
    const HeadLayout q(query.shape(), q_heads_, "Q");
    HeadLayout k(context.input(1).shape(), kv_heads_, "K");
    HeadLayout v(context.input(2).shape(), kv_heads_, "V");
    const int64_t new_keys = k.shape[2];
    const float *keys = cache(context, 1, k), *values = cache(context, 2, v);
    require(k.shape[0] == q.shape[0] && k.shape[3] == q.shape[3] && k.shape[1] > 0 &&
                q.shape[1] % k.shape[1] == 0 && k.shape.slice(0, 3) == v.shape.slice(0, 3),
            "queries ", q.shape, ", keys ", k.shape, " and values ", v.shape, " do not match");
    const int64_t batch = q.shape[0], heads = q.shape[1], queries = q.shape[2], count = k.shape[2];

    Tensor& y = context.output(0, DType::float32,
                               query.rank() == 4
                                   ? Dims{batch, heads, queries, v.shape[3]}
                                   : Dims{batch, queries, checked_multiply(heads, v.shape[3])});
    const Dims scores{batch, heads, queries, count};
    Heads<float> report;
    if (context.has_output(3)) {
      report = {context.output(3, DType::float32, scores).data<float>(), scores.strides()};
    }
    if (y.size() == 0 && (report.data == nullptr || scores.product() == 0)) return;
    const Heads<const float> bias = bias_of(context, scores);
    const int64_t* lengths = optional_values<int64_t>(context, kLengths, batch, "nonpad_kv_seqlen");
    for (int64_t b = 0; lengths != nullptr && b < batch; ++b) {
      require(lengths[b] >= 0 && lengths[b] <= count, "nonpad_kv_seqlen ", lengths[b],
              " is not from 0 to ", count);
    }
    const float scale = scale_.value_or(1 / std::sqrt(static_cast<float>(q.shape[3])));

    const AttentionProblem problem{{query.data<float>(), q.strides},
                                   {keys, k.strides},
                                   {values, v.strides},
                                   {y.data<float>(), HeadLayout(y.shape(), heads, "Y").strides},
                                   batch,
                                   heads,
                                   queries,
                                   count,
                                   q.shape[3],
                                   v.shape[3],
                                   heads / k.shape[1]};
    attend(context, problem, [&](int64_t b, int64_t head, int64_t i, float* row) {
      // The query's position among the keys, which the window and the causal mask go by.
      const int64_t position = i + (lengths != nullptr ? lengths[b] - queries : count - new_keys);
      int64_t first = 0, last = lengths != nullptr ? lengths[b] : count;
      if (left_ >= 0 && left_ < position) first = position - left_;
      if (right_ >= 0 && right_ < last - position) last = position + right_ + 1;
      last = std::max<int64_t>(last, 0);
      weigh(row, count, scale, std::min(first, last), last,
            bias.data != nullptr ? bias.row(b, head, i) : nullptr,
            report.data != nullptr ? report.row(b, head, i) : nullptr);
    });
  }

 private:
  static constexpr int kMask = 3, kPastKey = 4, kPastValue = 5, kLengths = 6;

  /** Joins K (input 1) or V (input 2) to its past as the present, and updates its layout. */
  static const float* cache(Context& context, int input, HeadLayout& layout) {
    const Heads<const float> fresh{context.input(input).data<float>(), layout.strides};
    const Tensor* past = context.optional_input(kPastKey + input - 1);
    if (past == nullptr && !context.has_output(input)) return fresh.data;
    Dims shape = layout.shape;
    const int64_t old = past != nullptr && past->rank() == 4 ? past->dim(2) : 0, size = shape[3];
    if (past != nullptr) require_shape(*past, {shape[0], shape[1], old, size}, "the past");
    shape[2] = checked_add(shape[2], old);
    Tensor present =
        context.has_output(input) ? context.output(input, DType::float32, shape) : Tensor();
    const int64_t total = shape.product();
    float* start =
        context.has_output(input) ? present.data<float>() : context.scratch<float>(total);
    float* to = start;
    for (int64_t head = 0; to < start + total; ++head) {
      if (past != nullptr)
        to = std::copy_n(past->data<float>() + head * old * size, old * size, to);
      for (int64_t i = 0; i < layout.shape[2]; ++i) {
        to = std::copy_n(fresh.row(head / shape[1], head % shape[1], i), size, to);
      }
    }
    layout = HeadLayout(shape, 0, "");
    return start;
  }

  /** The mask as numbers to add, with its rows padded to all the keys. */
  static Heads<const float> bias_of(Context& context, const Dims& scores) {
    const Tensor* mask = context.optional_input(kMask);
    if (mask == nullptr || scores[3] == 0) return {};
    const int64_t keys = scores[3], given = mask->rank() > 0 ? mask->shape().back() : keys;
    require(given <= keys, "attn_mask has shape ", mask->shape(), ", but there are ", keys,
            " keys");
    Dims shape = mask->rank() > 0 ? mask->shape() : Dims{keys};
    shape.back() = keys;
    const Dims strides = strides_as(shape, scores);
    if (mask->dtype() == DType::float32 && mask->shape() == shape) {
      return {mask->data<float>(), strides};
    }
    const int64_t size = shape.product(), step = mask->rank() > 0 ? 1 : 0;
    float* bias = context.scratch<float>(size);
    std::fill_n(bias, size, kMasked);
    dispatch<Both<Types<bool>, Numbers>>(mask->dtype(), [&]<class T>() {
      const T* from = mask->data<T>();
      for (int64_t row = 0; row < size; row += keys) {
        for (int64_t j = 0; j < given; ++j, from += step) {
          bias[row + j] =
              std::is_same_v<T, bool> ? (*from ? 0 : kMasked) : static_cast<float>(*from);
        }
      }
    });
    return {bias, strides};
  }

  /** Turns scores into weights, for a query that sees the keys from `first` up to `last`. */
  void weigh(float* row, int64_t count, float scale, int64_t first, int64_t last, const float* bias,
             float* report) const {
    const simd::RowKernels& kernels = simd::row();
    const auto stage = [&](int64_t mode) {
      if (report != nullptr && report_ == mode) std::copy_n(row, count, report);
    };
    kernels.scale_add(row, row, count, scale, nullptr);
    stage(0);
    if (softcap_ > 0) {
      kernels.scale_add(row, row, count, 1 / softcap_, nullptr);
      simd::math().tanh(row, row, count);
      kernels.scale_add(row, row, count, softcap_, nullptr);
    }
    stage(1);
    if (bias != nullptr) kernels.scale_add(row, row, count, 1, bias);
    std::fill(row, row + first, kMasked);
    std::fill(row + last, row + count, kMasked);
    stage(2);
    const bool sees_nothing =
        first == last || (bias != nullptr && std::all_of(bias + first, bias + last,
                                                         [](float x) { return x == kMasked; }));
    if (sees_nothing) {
      std::fill_n(row, count, 0.0f);
    } else {
      kernels.softmax(row, row, 1, count);
    }
    stage(3);
  }

  int64_t q_heads_, kv_heads_, left_, right_, report_;
  float softcap_;
  std::optional<float> scale_;
};

class RotaryEmbedding final : public Kernel {
 public:
  explicit RotaryEmbedding(const Node& node)
      : heads_(node.get_int("num_heads", 0)),
        rotated_(node.get_int("rotary_embedding_dim", 0)),
        interleaved_(node.get_bool("interleaved", false)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const HeadLayout layout(x.shape(), heads_, "X");
    const int64_t batch = layout.shape[0], length = layout.shape[2], size = layout.shape[3];
    const int64_t rotated = rotated_ == 0 ? size : rotated_, half = rotated / 2;
    require(rotated >= 0 && rotated <= size && rotated % 2 == 0, "cannot rotate ", rotated,
            " values of heads of size ", size);
    Tensor cosines = context.input(1), sines = context.input(2), positions;
    require_shape(sines, cosines.shape(), "sin_cache");
    require(cosines.rank() >= 2 && cosines.shape().back() == half, "cos_cache has shape ",
            cosines.shape(), ", but needs rows of ", half);
    Tensor& y = context.output(0, x.dtype(), x.shape());
    if (y.size() == 0) return;
    if (context.has_input(3)) {
      require_rank(cosines, 2, "cos_cache");
      positions = expanded(context, context.input(3), {batch, length});
    } else {
      cosines = expanded(context, cosines, {batch, length, half});
      sines = expanded(context, sines, {batch, length, half});
    }

    const Heads<const float> from{x.data<float>(), layout.strides};
    const Heads<float> to{y.data<float>(), layout.strides};
    const int64_t step = interleaved_ ? 2 : 1, partner = interleaved_ ? 1 : half;
    for (int64_t token = 0; token < batch * length; ++token) {
      const int64_t row = positions.size() > 0 ? positions.data<int64_t>()[token] : token;
      if (positions.size() > 0 && (row < 0 || row >= cosines.dim(0))) {
        fail_index("position ", row, " is out of range for a cache of ", cosines.dim(0));
      }
      const float *cos = cosines.data<float>() + row * half,
                  *sin = sines.data<float>() + row * half;
      for (int64_t head = 0; head < layout.shape[1]; ++head) {
        const float* in = from.row(token / length, head, token % length);
        float* out = to.row(token / length, head, token % length);
        for (int64_t i = 0; i < half; ++i) {
          const float real = in[i * step], imaginary = in[i * step + partner];
          out[i * step] = cos[i] * real - sin[i] * imaginary;
          out[i * step + partner] = sin[i] * real + cos[i] * imaginary;
        }
        std::copy(in + rotated, in + size, out + rotated);
      }
    }
  }

 private:
  int64_t heads_, rotated_;
  bool interleaved_;
};

}  // namespace

FERRULE_MATH_OPERATOR(Attention, "Computes scaled dot-product attention, with masks and a cache.",
                      lacking<Types<double>, make<Attention>, 3>)
FERRULE_MATH_OPERATOR(RotaryEmbedding, "Rotates pairs of values by angles that encode position.",
                      make<RotaryEmbedding>)

}  // namespace ferrule::onnx
