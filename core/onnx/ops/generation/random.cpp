// Operators with random results. With a seed, each load of a model repeats the same series of runs.
#include <atomic>
#include <bit>
#include <chrono>
#include <numbers>

#include "ops/common/convert.h"

namespace ferrule::onnx {
namespace {

/** SplitMix64, whose state is a counter. */
class Generator {
 public:
  explicit Generator(uint64_t state) : state_(state) {}

  uint64_t bits() {
    uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  /** In [0, 1). */
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  /** By the Box-Muller transform. */
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  uint64_t state_;
};

/** Gives each run, on any thread, a generator of its own. */
class RandomKernel : public Kernel {
 protected:
  explicit RandomKernel(const Node& node) {
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    const uint64_t seed = node.has("seed")
                              ? std::bit_cast<uint64_t>(node.get_tensor("seed").to_double())
                              : Generator(now).bits() ^ reinterpret_cast<uintptr_t>(this);
    runs_ = Generator(seed).bits();
  }

  Generator next_generator() const { return Generator(Generator(runs_++).bits()); }

 private:
  mutable std::atomic<uint64_t> runs_;
};

enum class Distribution : uint8_t { uniform, normal, bernoulli };

/** The shape is that of the input, if there is one, and so is the default dtype. */
template <Distribution kDistribution>
class Sample final : public RandomKernel {
 public:
  explicit Sample(const Node& node)
      : RandomKernel(node),
        shape_(node.get_dims("shape")),
        dtype_(node.has("dtype")     ? dtype_from_onnx(node.get_int("dtype"))
               : node.inputs.empty() ? DType::float32
                                     : DType::undefined),
        offset_(node.get_float(kDistribution == Distribution::normal ? "mean" : "low", 0)),
        scale_(kDistribution == Distribution::normal ? node.get_float("scale", 1)
                                                     : node.get_float("high", 1) - offset_) {}

  void run(Context& context) const override {
    const Tensor* like = context.optional_input(0);
    StagedOutput y(context, 0, dtype_ == DType::undefined ? like->dtype() : dtype_,
                   like != nullptr ? like->shape() : shape_, DType::float64);
    Generator generator = next_generator();
    const std::span<double> values(y->data<double>(), y->size());
    if constexpr (kDistribution == Distribution::bernoulli) {
      const auto* chance = elements_as<double>(context, context.input(0));
      for (double& value : values) value = generator.uniform() < *chance++ ? 1 : 0;
    } else {
      constexpr bool kNormal = kDistribution == Distribution::normal;
      for (double& value : values) {
        value = offset_ + scale_ * (kNormal ? generator.normal() : generator.uniform());
      }
    }
    y.commit(context);
  }

 private:
  Dims shape_;
  DType dtype_;
  double offset_;
  double scale_;
};

class Multinomial final : public RandomKernel {
 public:
  explicit Multinomial(const Node& node)
      : RandomKernel(node),
        dtype_(node.has("dtype") ? dtype_from_onnx(node.get_int("dtype")) : DType::int32),
        samples_(node.get_int("sample_size", 1)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    require(x.rank() == 2 && x.dim(1) > 0, "the input must be [batch, classes], not ", x.shape());
    const int64_t classes = x.dim(1);
    StagedOutput y(context, 0, dtype_, {x.dim(0), samples_}, DType::int64);
    if (y->size() == 0) return;
    const auto* logits = elements_as<double>(context, x);
    auto* bounds = context.scratch<double>(classes);
    auto* next = y->data<int64_t>();
    Generator generator = next_generator();
    for (int64_t row = 0; row < x.dim(0); ++row, logits += classes) {
      const double peak = *std::max_element(logits, logits + classes);
      double total = 0;
      for (int64_t i = 0; i < classes; ++i) bounds[i] = total += std::exp(logits[i] - peak);
      require(std::isfinite(total), "the logits of row ", row, " give no distribution");
      for (int64_t i = 0; i < samples_; ++i) {
        *next++ =
            std::upper_bound(bounds, bounds + classes - 1, generator.uniform() * total) - bounds;
      }
    }
    y.commit(context);
  }

 private:
  DType dtype_;
  int64_t samples_;
};

class Dropout final : public RandomKernel {
 public:
  explicit Dropout(const Node& node) : RandomKernel(node), boolean_mask_(node.since(10)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const bool training = context.has_input(2) && context.input(2).to_int() != 0;
    if (!training) {
      context.set_output(0, x);
      if (!context.has_output(1)) return;
    }
    Tensor mask = context.temporary(DType::boolean, x.shape());
    bool* kept = mask.data<bool>();
    std::fill_n(kept, x.size(), true);
    if (training) drop(context, x, kept);
    if (context.has_output(1)) {
      context.set_output(1, boolean_mask_ ? mask : converted(context, mask, x.dtype()));
    }
  }

 private:
  void drop(Context& context, const Tensor& x, bool* kept) const {
    const double ratio =
        context.has_input(1) ? as_floating(context, context.input(1)).to_double() : 0.5;
    require(ratio >= 0 && ratio < 1, "the ratio must be in [0, 1), not ", ratio);
    StagedOutput y(context, 0, x.dtype(), x.shape(), DType::float64);
    const auto* values = elements_as<double>(context, x);
    Generator generator = next_generator();
    for (int64_t i = 0; i < x.size(); ++i) {
      kept[i] = generator.uniform() >= ratio;
      y->data<double>()[i] = kept[i] ? values[i] / (1 - ratio) : 0;
    }
    y.commit(context);
  }

  bool boolean_mask_;
};

}  // namespace

FERRULE_OPERATOR(RandomUniform, "Draws uniform numbers in a given shape.",
                 make<Sample<Distribution::uniform>>)
FERRULE_OPERATOR(RandomUniformLike, "Draws uniform numbers in a tensor's shape.",
                 make<Sample<Distribution::uniform>>)
FERRULE_OPERATOR(RandomNormal, "Draws normal numbers in a given shape.",
                 make<Sample<Distribution::normal>>)
FERRULE_OPERATOR(RandomNormalLike, "Draws normal numbers in a tensor's shape.",
                 make<Sample<Distribution::normal>>)
FERRULE_OPERATOR(Bernoulli, "Draws 1 with each given probability, else 0.",
                 make<Sample<Distribution::bernoulli>>)
FERRULE_OPERATOR(Multinomial, "Draws classes from rows of logits.", make<Multinomial>)
FERRULE_OPERATOR(Dropout, "Passes its input on, or zeroes random elements in training mode.",
                 make<Dropout>)

}  // namespace ferrule::onnx
