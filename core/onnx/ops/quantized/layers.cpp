#include "ops/quantized/layers.h"

#include "ops/nn/broadcast.h"

namespace ferrule::onnx {
namespace {

class QuantizedMatMul final : public Kernel {
 public:
  explicit QuantizedMatMul(Node& node)
      : weights_(weights_of(node)), activation_(fusion_of(node).activation) {
    node.release_input(kFused.w);
  }

  void run(Context& context) const override {
    const Tensor& a = context.input(kFused.x);
    const int64_t depth = weights_.depth, columns = weights_.columns;
    require(a.rank() > 0 && a.shape().back() == depth, "shapes ", a.shape(), " and [", depth, ", ",
            columns, "] cannot be multiplied");
    Dims shape = a.shape();
    shape.back() = columns;
    ProductOutput y(context, kFused, shape, columns, activation_, true);
    if (const int64_t rows = a.size() / depth; rows > 0) {
      const IntegerProduct product(context, coding_of(context, a.dtype(), -1, kFused.x_zero), rows,
                                   weights_, y.destination);
      product({static_cast<const uint8_t*>(a.raw()), a.size(), {nullptr, rows, depth}}, 0);
    }
    y.finish();
  }

 private:
  static ByteWeights weights_of(const Node& node) {
    const Tensor &codes = *node.constant(kFused.w), *zeros = node.constant(kFused.w_zero);
    const bool by_column = node.get_bool("transB", false);
    return {.codes = codes,
            .zeros = zeros != nullptr ? *zeros : Tensor(),
            .by_column = by_column,
            .columns = codes.dim(by_column ? 0 : 1),
            .channels = codes.dim(by_column ? 1 : 0)};
  }

  PackedBytes weights_;
  Activation activation_;
};

class QuantizedAdd final : public Kernel {
 public:
  explicit QuantizedAdd(Node& node)
      : dtype_(node.output(0)->dtype), activation_(fusion_of(node).activation) {}

  void run(Context& context) const override {
    const Dims shape = broadcast_shapes(context.input(kA).shape(), context.input(kB).shape());
    const Tensor a = expanded(context, context.input(kA), shape);
    const Tensor b = expanded(context, context.input(kB), shape);
    const Coding left = coding_of(context, a.dtype(), kA + 1, kA + 2);
    const Coding right = coding_of(context, b.dtype(), kB + 1, kB + 2);
    const Coding result = coding_of(context, dtype_, kYScale, kYScale + 1);
    const float a_scale = left.scale / result.scale, b_scale = right.scale / result.scale;
    const float shift = -static_cast<float>(left.zero + left.flip()) * a_scale -
                        static_cast<float>(right.zero + right.flip()) * b_scale;
    const auto [low, high] = result.bounds(activation_);
    const simd::CodeSum how{left.flip(), right.flip(), a_scale, b_scale,
                            shift,       low,          high,    result.zero};
    auto* y = static_cast<uint8_t*>(context.output(0, dtype_, shape).raw());
    context.parallel_for(a.size(), 0.15, [&](int64_t first, int64_t last) {
      simd::layers().add(static_cast<const uint8_t*>(a.raw()) + first,
                         static_cast<const uint8_t*>(b.raw()) + first, y + first, last - first,
                         how);
    });
  }

 private:
  enum Input { kA = 0, kB = 3, kYScale = 6 };

  DType dtype_;
  Activation activation_;
};

}  // namespace

Coding coding_of(const Context& context, DType dtype, int scale, int zero) {
  if (!is_byte(dtype)) refuse_dtype(dtype);
  Coding coding{dtype};
  if (const auto* given = optional_values<float>(context, scale, 1, "a scale")) {
    coding.scale = *given;
  }
  if (const Tensor* given = context.optional_input(zero)) {
    require(given->dtype() == dtype && given->size() == 1, "a zero point must be one value of ",
            dtype, ", not ", given->dtype(), given->shape());
    coding.zero = code_at(*given, 0);
  }
  return coding;
}

ProductOutput::ProductOutput(Context& context, const Operands& at, const Dims& shape,
                             int64_t columns, const Activation& activation, bool by_product) {
  if (const Tensor* shift = context.optional_input(at.shift);
      shift != nullptr && shift->size() == 1) {
    shift_ = expanded(context, shift->reshaped({}), {columns});
    destination.shift = shift_.data<int32_t>();
  } else {
    destination.shift = optional_values<int32_t>(context, at.shift, columns, "the bias");
  }
  destination.bias = optional_values<float>(context, at.bias, columns, "the bias");
  destination.scales = context.optional_input(at.w_scale);
  if (const auto* factor = optional_values<float>(context, at.x_scale, 1, "the input's scale")) {
    destination.factor = *factor;
  }
  if (destination.scales != nullptr && !context.has_input(at.y_scale)) {
    real_.emplace(context, shape, activation, by_product);
    destination.coding.dtype = DType::float32;
    destination.y = real_->data();
    destination.addend = real_->addend(0);
    destination.activation = real_->activation();
    return;
  }
  if (destination.scales != nullptr) {
    destination.coding =
        coding_of(context, context.input(at.y_zero).dtype(), at.y_scale, at.y_zero);
    destination.activation = activation;
  }
  destination.y = context.output(0, destination.coding.dtype, shape).raw();
}

void ProductOutput::finish() {
  if (real_) real_->finish();
}

std::unique_ptr<Kernel> make_quantized_mat_mul(Node& node) { return make<QuantizedMatMul>(node); }
std::unique_ptr<Kernel> make_quantized_add(Node& node) { return make<QuantizedAdd>(node); }

}  // namespace ferrule::onnx
