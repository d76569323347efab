// Normalisation over the last axes.
#include "ops/nn/broadcast.h"
#include "ops/nn/fused.h"
#include "ops/nn/rows.h"

namespace ferrule::onnx {
namespace {

/** A scale or bias: one row for all rows, or one for each. */
class RowParameter {
 public:
  RowParameter(Context& context, int input, const Dims& shape, int axis) {
    const Tensor* given = context.optional_input(input);
    if (given == nullptr) return;
    const bool shared = given->rank() <= shape.size() - axis;
    values_ = expanded(context, *given, shared ? shape.slice(axis, shape.size()) : shape);
    step_ = shared ? 0 : shape.product(axis, shape.size());
  }

  template <class T>
  const T* row(int64_t index) const {
    return values_.size() == 0 ? nullptr : values_.data<T>() + index * step_;
  }

 private:
  Tensor values_;
  int64_t step_ = 0;
};

class LayerNorm final : public Kernel {
 public:
  LayerNorm(const Node& node, bool centered)
      : axis_(node.get_int("axis", -1)),
        epsilon_(node.get_float("epsilon", 1e-5f)),
        centered_(centered) {
    const bool has_statistics = node.output(1) != nullptr || node.output(2) != nullptr;
    if (has_statistics && node.get_int("stash_type", 1) != 1) {
      unsupported("Mean or InvStdDev with a stash_type other than float32");
    }
    const DType x = node.input(0)->dtype;
    const DType scale = node.input(1) != nullptr ? node.input(1)->dtype : x;
    if (x != scale && x != DType::undefined && scale != DType::undefined) {
      unsupported("a scale of ", scale, " for an input of ", x);
    }
  }

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    const Dims& shape = x.shape();
    const int axis = normalize_axis(axis_, x.rank());
    const int64_t length = shape.product(axis, x.rank());
    const RowParameter scale(context, 1, shape, axis), bias(context, 2, shape, axis);
    float *means = statistic(context, 1, axis), *factors = statistic(context, 2, axis);
    Tensor& y = context.output(0, x.dtype(), shape);
    if (y.size() == 0 && means == nullptr && factors == nullptr) return;

    dispatch<Floats>(x.dtype(), [&]<class T>() {
      const double cost = 20 + static_cast<double>(length) / 4;
      context.parallel_for(shape.product(0, axis), cost, [&](int64_t first, int64_t last) {
        for (int64_t row = first; row < last; ++row) {
          const T* from = x.data<T>() + row * length;
          Moments<T> moments = moments_of(from, length);
          if (!centered_) moments = {0, moments.variance + moments.mean * moments.mean};
          const T factor = 1 / std::sqrt(moments.variance + epsilon_);
          normalize_row(from, y.data<T>() + row * length, length, moments.mean, factor,
                        scale.row<T>(row), bias.row<T>(row));
          if (means != nullptr) means[row] = static_cast<float>(moments.mean);
          if (factors != nullptr) factors[row] = static_cast<float>(factor);
        }
      });
    });
  }

 private:
  static float* statistic(Context& context, int output, int axis) {
    if (!context.has_output(output)) return nullptr;
    Dims shape = context.input(0).shape();
    std::fill(shape.begin() + axis, shape.end(), 1);
    return context.output(output, DType::float32, shape).data<float>();
  }

  int64_t axis_;
  float epsilon_;
  bool centered_;
};

}  // namespace

std::unique_ptr<Kernel> make_layer_norm(Node& node) {
  return std::make_unique<LayerNorm>(node, true);
}

std::unique_ptr<Kernel> make_rms_norm(Node& node) {
  return std::make_unique<LayerNorm>(node, false);
}

}  // namespace ferrule::onnx
