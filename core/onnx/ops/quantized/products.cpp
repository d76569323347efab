// Products and convolutions of 8-bit integers.
#include "kernel/lacking.h"
#include "ops/nn/broadcast.h"
#include "ops/nn/matrix.h"
#include "ops/nn/window.h"

namespace ferrule::onnx {
namespace {

using Floats8 = Types<Float8<DType::float8_e4m3fn>, Float8<DType::float8_e4m3fnuz>,
                      Float8<DType::float8_e5m2>, Float8<DType::float8_e5m2fnuz>>;

using Bytes = Types<uint8_t, int8_t>;

/**
 * Multiplies matrices of whole numbers up to 255 in size. Sums of 256 such products are below
 * 2^24, so the float32 kernel is exact on slices of that depth.
 */
class ExactMultiplier {
 public:
  ExactMultiplier(Context& context, int64_t rows, int64_t depth, int64_t columns)
      : threads_(context.threads()),
        rows_(rows),
        depth_(depth),
        columns_(columns),
        packed_(context.scratch<float>(packed_size(std::min(kSlice, depth), columns))),
        partial_(context.scratch<float>(rows * columns)) {}

  /** All three are dense. The sums wrap around. */
  void operator()(const float* a, const float* b, int32_t* c) const {
    const int64_t size = rows_ * columns_;
    std::fill_n(c, size, 0);
    for (int64_t k = 0; k < depth_; k += kSlice) {
      multiply({.a = {a + k, rows_, depth_},
                .b = pack_matrix(b + k * columns_, std::min(kSlice, depth_ - k), columns_, columns_,
                                 1, packed_),
                .c = partial_,
                .c_stride = columns_},
               threads_);
      for (int64_t i = 0; i < size; ++i) {
        c[i] = multiply_add(static_cast<int32_t>(partial_[i]), 1, c[i]);
      }
    }
  }

 private:
  static constexpr int64_t kSlice = 256;

  int threads_;
  int64_t rows_, depth_, columns_;
  float *packed_, *partial_;
};

/** A scale or zero point, shaped to broadcast against `rank` axes. A list runs along `axis`. */
Tensor along(const Tensor& parameter, int rank, int axis) {
  if (parameter.size() == 1) return parameter.reshaped({});
  if (parameter.rank() != 1 || axis < 0 || axis >= rank) return parameter;
  Dims shape(rank - axis, 1);
  shape[0] = parameter.size();
  return parameter.reshaped(shape);
}

/** An input less its zero point, which may vary along `axis`. */
const float* centered(Context& context, int input, int zero_input, int axis) {
  const Tensor& x = context.input(input);
  float* result = context.scratch<float>(x.size());
  const Tensor* given = context.optional_input(zero_input);
  Tensor zero = given != nullptr ? along(*given, x.rank(), axis) : Tensor();
  if (zero.rank() > 0) zero = expanded(context, zero, x.shape());
  dispatch<Bytes>(x.dtype(), [&]<class T>() {
    const T* values = x.data<T>();
    const int64_t size = x.size();
    if (zero.rank() > 0) {
      const T* zeros = zero.data<T>();
      for (int64_t i = 0; i < size; ++i) result[i] = static_cast<float>(values[i] - zeros[i]);
    } else {
      const T only = given != nullptr ? *zero.data<T>() : T{};
      for (int64_t i = 0; i < size; ++i) result[i] = static_cast<float>(values[i] - only);
    }
  });
  return result;
}

/** The positions of two operands and of their zero points among a node's inputs. */
struct Operands {
  int a, a_zero, b, b_zero;
};
constexpr Operands kIntegerOperands{0, 2, 1, 3};
constexpr Operands kLinearOperands{0, 2, 3, 5};
constexpr int kAScale = 1, kBScale = 4, kYScale = 6, kYZero = 7, kBias = 8;

/** Makes output 0 from sums. The operands' scales may vary along these axes of the sums. */
void requantize(Context& context, const Tensor& sums, int a_axis, int b_axis) {
  const auto spread = [&](int input, int axis) {
    return expanded(context, along(context.input(input), sums.rank(), axis), sums.shape());
  };
  const Tensor a_scale = spread(kAScale, a_axis), b_scale = spread(kBScale, b_axis);
  const Tensor y_scale = spread(kYScale, a_axis), y_zero = spread(kYZero, a_axis);
  Tensor& y = context.output(0, y_zero.dtype(), sums.shape());
  const float *a = a_scale.data<float>(), *b = b_scale.data<float>(), *c = y_scale.data<float>();
  dispatch<Bytes>(y.dtype(), [&]<class T>() {
    constexpr double kLow = std::numeric_limits<T>::min(), kHigh = std::numeric_limits<T>::max();
    const int32_t* from = sums.data<int32_t>();
    const T* zeros = y_zero.data<T>();
    T* to = y.data<T>();
    for (int64_t i = 0; i < y.size(); ++i) {
      const double value =
          std::rint(static_cast<double>(from[i]) * (a[i] * b[i] / c[i])) + zeros[i];
      to[i] = static_cast<T>(value > kLow ? std::min(value, kHigh) : kLow);
    }
  });
}

Tensor integer_product(Context& context, const Operands& at) {
  const Tensor &a = context.input(at.a), &b = context.input(at.b);
  const MatMulShape shape(a.shape(), b.shape());
  Tensor sums = context.temporary(DType::int32, shape.result);
  if (sums.size() == 0) return sums;
  const float* left = centered(context, at.a, at.a_zero, a.rank() - 2);
  const float* right = centered(context, at.b, at.b_zero, b.rank() - 1);
  const ExactMultiplier multiplier(context, shape.rows, shape.depth, shape.columns);
  for (int64_t i = 0; i < shape.count; ++i) {
    multiplier(left + shape.a_offset(i), right + shape.b_offset(i),
               sums.data<int32_t>() + i * shape.rows * shape.columns);
  }
  return sums;
}

void mat_mul_integer(Context& context) {
  context.set_output(0, integer_product(context, kIntegerOperands));
}

void q_linear_mat_mul(Context& context) {
  const Tensor sums = integer_product(context, kLinearOperands);
  const int last = sums.rank() - 1;
  requantize(context, sums, context.input(kLinearOperands.b).rank() > 1 ? last - 1 : last, last);
}

template <bool kLinear>
class IntegerConv final : public Kernel {
 public:
  explicit IntegerConv(const Node& node) : attributes_(node), groups_(node.get_int("group", 1)) {}

  void run(Context& context) const override {
    const Operands& at = kLinear ? kLinearOperands : kIntegerOperands;
    const ConvShape shape(attributes_, groups_, ImageShape(context.input(at.a).shape()),
                          context.input(at.b).shape());
    Tensor sums =
        context.temporary(DType::int32, shape.window.output_shape(shape.batch, shape.filters));
    if (sums.size() > 0) convolve(context, shape, at, sums.data<int32_t>());
    if (!kLinear) return context.set_output(0, sums);
    if (const auto* bias = optional_values<int32_t>(context, kBias, shape.filters, "the bias")) {
      int32_t* values = sums.data<int32_t>();
      for (int64_t i = 0; i < sums.size(); ++i) {
        values[i] = multiply_add(bias[i / shape.output_pixels % shape.filters], 1, values[i]);
      }
    }
    requantize(context, sums, -1, 1);
  }

 private:
  static void convolve(Context& context, const ConvShape& shape, const Operands& at,
                       int32_t* sums) {
    const float* x = centered(context, at.a, at.a_zero, -1);
    const float* weights = centered(context, at.b, at.b_zero, 0);
    const int64_t depth = shape.group_channels * shape.taps, pixels = shape.output_pixels;
    const int64_t* sources = tap_sources(context, shape.window);
    float* columns = context.scratch<float>(checked_multiply(depth, pixels));
    const ExactMultiplier multiplier(context, shape.group_filters, depth, pixels);
    for (int64_t part = 0; part < shape.batch * shape.groups; ++part) {
      unfold(x + part * shape.group_channels * shape.input_pixels, shape.group_channels,
             shape.input_pixels, sources, shape.taps * pixels, columns);
      multiplier(weights + part % shape.groups * shape.group_filters * depth, columns,
                 sums + part * shape.group_filters * pixels);
    }
  }

  WindowAttributes attributes_;
  int64_t groups_;
};

}  // namespace

FERRULE_OPERATOR(MatMulInteger, "Multiplies 8-bit matrices, less their zero points, into int32.",
                 make<mat_mul_integer>)
FERRULE_MATH_OPERATOR(QLinearMatMul, "Multiplies quantised matrices into a quantised one.",
                      lacking<Floats8, make<q_linear_mat_mul>, 8>)
FERRULE_OPERATOR(ConvInteger, "Convolves 8-bit images, less their zero points, into int32.",
                 make<IntegerConv<false>>)
FERRULE_OPERATOR(QLinearConv, "Convolves quantised images into quantised ones.",
                 make<IntegerConv<true>>)

}  // namespace ferrule::onnx
