// Linear quantisation: one scale for a tensor, for each slice along an axis, or for each block.
#include "ops/common/arithmetic.h"
#include "ops/common/convert.h"
#include "ops/common/movement.h"
#include "simd/quantized.h"

namespace ferrule::onnx {
namespace {

// float stands for the 8-bit floats, which are converted separately.
using Codes = Types<uint8_t, int8_t, uint16_t, int16_t, float>;

/** The float32 scales and zero points, of one shape that broadcasts to the data's. */
struct Scaling {
  Tensor scale;
  Tensor zero;

  /** Sets y = function(x, scale, zero). */
  template <class From, class To, class Function>
  void apply(const Context& context, const Tensor& x, Tensor& y, Function function) const {
    if (x.size() == 0) return;
    const Walk walk(x.shape(), {x.shape().strides(), broadcast_strides(scale.shape(), x.shape())});
    walk.visit(context, 0.5, [&](const Block block) {
      for (int64_t i = 0; i < block.rows; ++i) {
        const From* from = x.data<From>() + block.start(0, i);
        To* to = y.data<To>() + block.start(0, i);
        const float* scales = scale.data<float>() + block.start(1, i);
        const float* zeros = zero.data<float>() + block.start(1, i);
        if (block.step[1] == 0) {
          const float one_scale = *scales;
          const float one_zero = *zeros;
          for (int64_t j = 0; j < block.columns; ++j)
            to[j] = function(from[j], one_scale, one_zero);
        } else {
          for (int64_t j = 0; j < block.columns; ++j)
            to[j] = function(from[j], scales[j], zeros[j]);
        }
      }
    });
  }
};

template <class Code>
void quantize_as(const Context& context, const Scaling& scaling, const Tensor& x, Tensor& y) {
  if (sizeof(Code) == 1 && scaling.scale.rank() == 0) {
    return context.parallel_for(x.size(), 0.2, [&](int64_t first, int64_t last) {
      simd::coding().quantize(x.data<float>() + first, y.data<Code>() + first, last - first,
                              *scaling.scale.data<float>(), *scaling.zero.data<float>(),
                              std::numeric_limits<Code>::min());
    });
  }
  scaling.apply<float, Code>(context, x, y, [](float value, float scale, float zero) {
    if constexpr (std::is_integral_v<Code>) {
      // Adding 1.5 * 2^23 rounds to the nearest integer, and ties to even. NaN becomes the lowest.
      constexpr float kRounder = 0x1.8p23F;
      using Limits = std::numeric_limits<Code>;
      const float code = value / scale + kRounder - kRounder + zero;
      return static_cast<Code>(
          std::min<float>(std::max<float>(Limits::min(), code), Limits::max()));
    } else {
      return zero == 0 ? value / scale : value / scale + zero;
    }
  });
}

DType optional_dtype(const Node& node, const char* key) {
  const int64_t number = node.get_int(key, 0);
  return number == 0 ? DType::undefined : dtype_from_onnx(number);
}

class LinearKernel : public Kernel {
 protected:
  explicit LinearKernel(const Node& node)
      : output_dtype_(optional_dtype(node, "output_dtype")),
        axis_(node.get_int("axis", 1)),
        block_(node.get_int("block_size", 0)) {
    require(block_ >= 0, "block_size must not be negative");
  }

  Scaling scaling(Context& context, const Tensor& scale) const {
    const Dims& shape = context.input(0).shape();
    Scaling result{spread(context, scale, shape), {}};
    if (const Tensor* zero = context.optional_input(2)) {
      require(zero->size() == scale.size(), "the zero point's shape ", zero->shape(),
              " differs from the scale's ", scale.shape());
      result.zero = spread(context, *zero, shape);
    } else {
      result.zero = context.temporary(DType::float32, result.scale.shape());
      result.zero.zero();
    }
    return result;
  }

  DType output_dtype_;

 private:
  Tensor spread(Context& context, const Tensor& parameter, const Dims& shape) const {
    const Tensor values = converted(context, parameter, DType::float32);
    if (values.size() == 1) return values.reshaped({});
    const int axis = normalize_axis(axis_, shape.size());
    const int64_t extent = shape[axis];
    const Dims expected =
        block_ == 0 ? Dims{extent} : with_extent(shape, axis, divide_up(extent, block_));
    require(values.shape() == expected, "a scale or zero point must be one number or of shape ",
            expected, ", not ", values.shape());
    if (block_ == 0 || values.size() == 0) {
      return values.reshaped(with_extent(Dims(shape.size(), 1), axis, values.size()));
    }
    auto* blocks = context.scratch<int64_t>(extent);
    for (int64_t i = 0; i < extent; ++i) blocks[i] = i / block_;
    return taken(context, values, axis, blocks, extent);
  }

  int64_t axis_;
  int64_t block_;
};

class Quantize final : public LinearKernel {
 public:
  explicit Quantize(const Node& node)
      : LinearKernel(node), precision_(optional_dtype(node, "precision")), narrowing_(node) {}

  void run(Context& context) const override {
    DType dtype = output_dtype_ == DType::undefined ? DType::uint8 : output_dtype_;
    if (const Tensor* zero = context.optional_input(2)) {
      require(output_dtype_ == DType::undefined || output_dtype_ == zero->dtype(),
              "output_dtype differs from the zero point's dtype");
      dtype = zero->dtype();
    }
    const DType precision = precision_ == DType::undefined ? context.input(1).dtype() : precision_;
    const bool half = precision == DType::float16 || precision == DType::bfloat16;
    const auto rounded = [&](const Tensor& tensor) {
      return converted(context, half ? converted(context, tensor, precision) : tensor,
                       DType::float32);
    };
    Tensor x = rounded(context.input(0));
    Scaling parameters = scaling(context, rounded(context.input(1)));
    if (half) {
      // The quotient is rounded to 16 bits before the zero point is added.
      Tensor quotient = context.temporary(DType::float32, x.shape());
      parameters.apply<float, float>(context, x, quotient,
                                     [](float a, float b, float) { return a / b; });
      x = rounded(quotient);
      parameters.scale = context.temporary(DType::float32, parameters.zero.shape());
      std::fill_n(parameters.scale.data<float>(), parameters.scale.size(), 1);
    }
    Tensor& y = context.output(0, dtype, x.shape());
    Tensor codes = is_minifloat(dtype) ? context.temporary(DType::float32, x.shape()) : y;
    dispatch<Codes>(codes.dtype(),
                    [&]<class T>() { quantize_as<T>(context, parameters, x, codes); });
    if (is_minifloat(dtype)) convert_tensor(context, codes, y, narrowing_);
  }

 private:
  DType precision_;
  Narrowing narrowing_;
};

class Dequantize final : public LinearKernel {
 public:
  explicit Dequantize(const Node& node) : LinearKernel(node) {}

  void run(Context& context) const override {
    const Tensor& input = context.input(0);
    const Tensor& scale = context.input(1);
    if (context.has_input(2)) require_same_dtype(input, context.input(2));
    const bool direct = input.dtype() == DType::uint8 || input.dtype() == DType::int8;
    const Tensor x = direct ? input : converted(context, input, DType::float32);
    const Scaling parameters = scaling(context, scale);
    StagedOutput y(context, 0, output_dtype_ == DType::undefined ? scale.dtype() : output_dtype_,
                   x.shape(), DType::float32);
    dispatch<Types<uint8_t, int8_t, float>>(x.dtype(), [&]<class T>() {
      parameters.apply<T, float>(context, x, *y, [](T code, float step, float zero) {
        return (static_cast<float>(code) - zero) * step;
      });
    });
    y.commit(context);
  }
};

void quantize_dynamically(Context& context) {
  const Tensor& x = context.input(0);
  float low = 0, high = 0;
  simd::coding().extremes(x.data<float>(), x.size(), &low, &high);
  const float scale = high == low ? 1 : (high - low) / 255;
  const auto zero = cast_number<uint8_t>(std::rint(-low / scale));
  Scaling scaling{context.output(1, DType::float32, {}), context.temporary(DType::float32, {})};
  *scaling.scale.data<float>() = scale;
  *scaling.zero.data<float>() = zero;
  *context.output(2, DType::uint8, {}).data<uint8_t>() = zero;
  quantize_as<uint8_t>(context, scaling, x, context.output(0, DType::uint8, x.shape()));
}

}  // namespace

FERRULE_OPERATOR(QuantizeLinear, "Divides by a scale, rounds, and adds a zero point.",
                 make<Quantize>)
FERRULE_OPERATOR(DequantizeLinear, "Subtracts a zero point and multiplies by a scale.",
                 make<Dequantize>)
FERRULE_OPERATOR(DynamicQuantizeLinear, "Quantises to uint8 with a scale fitted to the input.",
                 make<quantize_dynamically>)

}  // namespace ferrule::onnx
