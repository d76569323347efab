// Normalisations.
#include "ops/nn/broadcast.h"
#include "ops/nn/fused.h"
#include "ops/nn/rows.h"

namespace ferrule::onnx {
namespace {

/** A tensor as [batch, channels, the rest]. */
Lines channel_lines(const Tensor& x) {
  require(x.rank() >= 2, "the input has shape ", x.shape(), ", but needs at least 2 axes");
  return {x.dim(0), x.dim(1), x.shape().product(2, x.rank())};
}

/** An input with `count` values, of either float type. */
const double* parameter(Context& context, int input, int64_t count, const char* name) {
  double* result = nullptr;
  dispatch<Floats>(context.input(input).dtype(), [&]<class T>() {
    const T* values = optional_values<T>(context, input, count, name);
    result = context.scratch<double>(count);
    std::copy_n(values, count, result);
  });
  return result;
}

template <class T>
void shift_scale_shift(const T* x, T* y, int64_t count, double mean, double factor, double bias) {
  const auto before = static_cast<T>(mean), by = static_cast<T>(factor);
  const auto after = static_cast<T>(bias);
  for (int64_t i = 0; i < count; ++i) y[i] = (x[i] - before) * by + after;
}

class BatchNormalization final : public Kernel {
 public:
  explicit BatchNormalization(const Node& node)
      : epsilon_(node.get_float("epsilon", 1e-5f)),
        momentum_(node.get_float("momentum", 0.9f)),
        spatial_(node.get_bool("spatial", true)),
        training_(node.get_bool("training_mode", false)) {
    for (int i = 1; i < static_cast<int>(node.outputs.size()) && !training_; ++i) {
      if (node.output(i) != nullptr) unsupported("an output of statistics without training_mode");
    }
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    Lines lines = x.rank() == 1 ? Lines{x.size(), 1, 1} : channel_lines(x);
    // Without `spatial`, each position has statistics of its own.
    if (!spatial_) lines = {lines.outer, checked_multiply(lines.length, lines.inner), 1};
    const int64_t channels = lines.length, inner = lines.inner;
    const double* scale = parameter(context, 1, channels, "scale");
    const double* bias = parameter(context, 2, channels, "B");
    const double* mean = parameter(context, 3, channels, "the mean");
    const double* variance = parameter(context, 4, channels, "the variance");
    Tensor& y = context.output(0, x.dtype(), x.shape());

    dispatch<Floats>(x.dtype(), [&]<class T>() {
      if (training_) {
        double* measured = measure(context, lines, x.data<T>());
        blend(context, 1, mean, measured, channels);
        blend(context, 2, variance, measured + channels, channels);
        mean = measured;
        variance = measured + channels;
      }
      if (y.size() == 0) return;
      double* factor = context.scratch<double>(channels);
      for (int64_t c = 0; c < channels; ++c)
        factor[c] = scale[c] / std::sqrt(variance[c] + epsilon_);
      const double cost = 2 + static_cast<double>(inner) / 4;
      context.parallel_for(lines.outer * channels, cost, [&](int64_t first, int64_t last) {
        for (int64_t i = first, c = first % channels; i < last; ++i) {
          shift_scale_shift(x.data<T>() + i * inner, y.data<T>() + i * inner, inner, mean[c],
                            factor[c], bias[c]);
          if (++c == channels) c = 0;
        }
      });
    });
  }

 private:
  /** The channels' means, and then their variances. */
  template <class T>
  static double* measure(Context& context, const Lines& lines, const T* x) {
    double* result = context.scratch<double>(2 * lines.length);
    for (int64_t c = 0; c < lines.length; ++c) {
      const auto average = [&](auto term) {
        double sum = 0;
        for (int64_t n = 0; n < lines.outer && lines.inner > 0; ++n) {
          const T* line = x + (n * lines.length + c) * lines.inner;
          for (int64_t i = 0; i < lines.inner; ++i) sum += term(line[i]);
        }
        return sum / (static_cast<double>(lines.outer) * static_cast<double>(lines.inner));
      };
      const double mean = result[c] = average([](double v) { return v; });
      result[lines.length + c] = average([&](double v) { return (v - mean) * (v - mean); });
    }
    return result;
  }

  void blend(Context& context, int output, const double* old, const double* now,
             int64_t count) const {
    if (!context.has_output(output)) return;
    const Tensor& like = context.input(2 + output);
    dispatch<Floats>(like.dtype(), [&]<class T>() {
      T* y = context.output(output, like.dtype(), like.shape()).data<T>();
      for (int64_t c = 0; c < count; ++c) {
        y[c] = static_cast<T>(old[c] * momentum_ + now[c] * (1 - momentum_));
      }
    });
  }

  double epsilon_, momentum_;
  bool spatial_, training_;
};

/** InstanceNormalization is the case of a group for each channel. */
class GroupNormalization final : public Kernel {
 public:
  explicit GroupNormalization(const Node& node)
      : epsilon_(node.get_float("epsilon", 1e-5f)),
        groups_(node.get_int("num_groups", 0)),
        scales_groups_(groups_ > 0 && !node.since(21)) {
    require(groups_ > 0 || !node.has("num_groups"), "num_groups must be positive, not ", groups_);
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Lines lines = channel_lines(x);
    const int64_t channels = lines.length, groups = groups_ > 0 ? groups_ : channels;
    require(channels == 0 || channels % groups == 0, "num_groups ", groups, " does not divide the ",
            channels, " channels");
    const double* scale = parameter(context, 1, scales_groups_ ? groups : channels, "scale");
    const double* bias = parameter(context, 2, scales_groups_ ? groups : channels, "the bias");
    Tensor& y = context.output(0, x.dtype(), x.shape());
    if (y.size() == 0) return;

    const int64_t each = channels / groups, size = each * lines.inner;
    dispatch<Floats>(x.dtype(), [&]<class T>() {
      const double cost = 20 + static_cast<double>(size) / 2;
      context.parallel_for(lines.outer * groups, cost, [&](int64_t first, int64_t last) {
        for (int64_t i = first; i < last; ++i) {
          const Moments<T> moments = moments_of(x.data<T>() + i * size, size);
          const double factor = 1 / std::sqrt(moments.variance + epsilon_);
          for (int64_t c = 0; c < each; ++c) {
            const int64_t start = i * size + c * lines.inner;
            const int64_t at = scales_groups_ ? i % groups : i % groups * each + c;
            shift_scale_shift(x.data<T>() + start, y.data<T>() + start, lines.inner, moments.mean,
                              factor * scale[at], bias[at]);
          }
        }
      });
    });
  }

 private:
  double epsilon_;
  int64_t groups_;
  bool scales_groups_;
};

class LocalResponseNormalization final : public Kernel {
 public:
  explicit LocalResponseNormalization(const Node& node)
      : size_(node.get_int("size")),
        alpha_(node.get_float("alpha", 1e-4f)),
        beta_(node.get_float("beta", 0.75f)),
        bias_(node.get_float("bias", 1)) {
    require(size_ > 0, "size must be positive, not ", size_);
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Lines lines = channel_lines(x);
    Tensor& y = context.output(0, x.dtype(), x.shape());
    if (y.size() == 0) return;
    const int64_t channels = lines.length, inner = lines.inner;
    dispatch<Floats>(x.dtype(), [&]<class T>() {
      const T weight = alpha_ / static_cast<T>(size_);
      const double cost = static_cast<double>(inner) * 8;
      context.parallel_for(lines.outer * channels, cost, [&](int64_t first, int64_t last) {
        for (int64_t plane = first; plane < last; ++plane) {
          const int64_t c = plane % channels;
          const T* from = x.data<T>() + plane * inner;
          T* to = y.data<T>() + plane * inner;
          std::fill_n(to, inner, T{});
          for (int64_t near = -std::min(c, (size_ - 1) / 2);
               near <= std::min(channels - 1 - c, size_ / 2); ++near) {
            const T* other = from + near * inner;
            for (int64_t i = 0; i < inner; ++i) to[i] += other[i] * other[i];
          }
          for (int64_t i = 0; i < inner; ++i) {
            to[i] = from[i] / std::pow(bias_ + weight * to[i], static_cast<T>(beta_));
          }
        }
      });
    });
  }

 private:
  int64_t size_;
  float alpha_, beta_, bias_;
};

class LpNormalization final : public Kernel {
 public:
  explicit LpNormalization(const Node& node)
      : axis_(node.get_int("axis", -1)), p_(node.get_int("p", 2)) {
    require(p_ == 1 || p_ == 2, "p must be 1 or 2, not ", p_);
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const int axis = normalize_axis(axis_, x.rank());
    Tensor& y = context.output(0, x.dtype(), x.shape());
    if (y.size() == 0) return;
    const Lines lines{x.shape().product(0, axis), x.dim(axis),
                      x.shape().product(axis + 1, x.rank())};
    dispatch<Floats>(x.dtype(), [&]<class T>() {
      for_each_line(context, lines, x.data<T>(), y.data<T>(), [&](const T* from, T* to) {
        // Dividing by the largest size first keeps the sum from overflowing or vanishing.
        T unit = 0;
        for (int64_t i = 0; i < lines.length; ++i) unit = std::max(unit, std::abs(from[i]));
        if (unit == 0 || std::isinf(unit)) unit = 1;
        double sum = 0;
        for (int64_t i = 0; i < lines.length; ++i) {
          const double part = from[i] / unit;
          sum += p_ == 1 ? std::abs(part) : part * part;
        }
        const auto norm = static_cast<T>(sum == 0 ? 1 : p_ == 1 ? sum : std::sqrt(sum));
        for (int64_t i = 0; i < lines.length; ++i) to[i] = from[i] / unit / norm;
      });
    });
  }

 private:
  int64_t axis_, p_;
};

class MeanVarianceNormalization final : public Kernel {
 public:
  explicit MeanVarianceNormalization(const Node& node)
      : axes_(node.has("axes") ? node.get_dims("axes") : Dims{0, 2, 3}),
        epsilon_(node.get_float("epsilon", 1e-9f)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Dims& shape = x.shape();
    Dims kept = axes_.empty() ? Dims(x.rank(), 1) : shape;
    for (const int64_t axis : axes_) kept[normalize_axis(axis, x.rank())] = 1;
    Tensor& y = context.output(0, x.dtype(), shape);
    if (y.size() == 0) return;

    const Dims strides = strides_as(kept, shape);
    const int64_t groups = kept.product(), members = x.size() / groups;
    const int64_t length = shape.empty() ? 1 : shape.back(),
                  step = shape.empty() ? 0 : strides.back();
    const auto for_each = [&](auto visit) {
      for (int64_t first = 0; first < x.size(); first += length) {
        const int64_t group = offset_of(first, shape, strides);
        for (int64_t i = 0; i < length; ++i) visit(first + i, group + i * step);
      }
    };
    double *mean = context.scratch<double>(2 * groups), *spread = mean + groups;
    std::fill_n(mean, 2 * groups, 0.0);
    dispatch<Floats>(x.dtype(), [&]<class T>() {
      const T* from = x.data<T>();
      T* to = y.data<T>();
      for_each([&](int64_t i, int64_t g) { mean[g] += from[i]; });
      for (int64_t g = 0; g < groups; ++g) mean[g] /= static_cast<double>(members);
      for_each(
          [&](int64_t i, int64_t g) { spread[g] += (from[i] - mean[g]) * (from[i] - mean[g]); });
      for (int64_t g = 0; g < groups; ++g) {
        spread[g] = std::sqrt(spread[g] / static_cast<double>(members)) + epsilon_;
      }
      for_each(
          [&](int64_t i, int64_t g) { to[i] = static_cast<T>((from[i] - mean[g]) / spread[g]); });
    });
  }

 private:
  Dims axes_;
  double epsilon_;
};

}  // namespace

FERRULE_MATH_OPERATOR(BatchNormalization, "Normalises each channel by a given mean and variance.",
                      make<BatchNormalization>)
FERRULE_MATH_OPERATOR(InstanceNormalization, "Normalises each channel of each image.",
                      make<GroupNormalization>)
FERRULE_MATH_OPERATOR(GroupNormalization, "Normalises groups of channels of each image.",
                      make<GroupNormalization>)
FERRULE_MATH_OPERATOR(LayerNormalization, "Normalises over the axes from `axis` on.",
                      make_layer_norm)
FERRULE_MATH_OPERATOR(RMSNormalization,
                      "Divides by the root mean square over the axes from `axis` on.",
                      make_rms_norm)
FERRULE_MATH_OPERATOR(LRN, "Normalises by the squares in neighbouring channels.",
                      make<LocalResponseNormalization>)
FERRULE_MATH_OPERATOR(LpNormalization, "Divides by the 1-norm or 2-norm along an axis.",
                      make<LpNormalization>)
FERRULE_MATH_OPERATOR(MeanVarianceNormalization,
                      "Subtracts the mean and divides by the standard deviation over `axes`.",
                      make<MeanVarianceNormalization>)

}  // namespace ferrule::onnx
