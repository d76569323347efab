// Products and convolutions of 8-bit integers.
#include <utility>

#include "kernel/lacking.h"
#include "kernel/packing.h"
#include "ops/nn/broadcast.h"
#include "ops/nn/matrix.h"
#include "ops/nn/window.h"
#include "ops/quantized/integer_matrix.h"

namespace ferrule::onnx {
namespace {

using Floats8 = Types<Float8<DType::float8_e4m3fn>, Float8<DType::float8_e4m3fnuz>,
                      Float8<DType::float8_e5m2>, Float8<DType::float8_e5m2fnuz>>;

using Bytes = Types<uint8_t, int8_t>;

/** A scale or zero point, shaped to broadcast against `rank` axes. A list runs along `axis`. */
Tensor along(const Tensor& parameter, int rank, int axis) {
  if (parameter.size() == 1) return parameter.reshaped({});
  if (parameter.rank() != 1 || axis < 0 || axis >= rank) return parameter;
  Dims shape(rank - axis, 1);
  shape[0] = parameter.size();
  return parameter.reshaped(shape);
}

/** An input less its zero point, which may vary along `axis`, as center_in_pairs writes it. */
const int16_t* centered(Context& context, const Tensor& x, int zero_input, int axis, int64_t depth,
                        int64_t inner) {
  const Tensor* zero = context.optional_input(zero_input);
  auto* paired =
      context.scratch<int16_t>(x.size() == 0 ? 0 : x.size() / depth * 2 * pairs_of(depth));
  center_in_pairs(x, zero != nullptr ? along(*zero, x.rank(), axis) : Tensor(), depth, inner,
                  paired);
  return paired;
}

/** The positions of two operands and of their zero points among a node's inputs. */
struct Operands {
  int a, a_zero, b, b_zero;
};
constexpr Operands kIntegerOperands{0, 2, 1, 3};
constexpr Operands kLinearOperands{0, 2, 3, 5};
constexpr int kAScale = 1, kBScale = 4, kYScale = 6, kYZero = 7, kBias = 8;

/** Rounds sums times `factor` to the nearest code, with ties to even. NaN becomes the lowest. */
template <class T>
void round_to_codes(const int32_t* sums, int64_t count, double factor, T zero, T* codes) {
  constexpr double kRounder = 0x1.8p52;
  const double low = std::numeric_limits<T>::min() - zero,
               high = std::numeric_limits<T>::max() - zero;
  for (int64_t i = 0; i < count; ++i) {
    const double value = std::min(high, std::max(low, sums[i] * factor));
    codes[i] = static_cast<T>(static_cast<int32_t>(value + kRounder - kRounder) + zero);
  }
}

/** Makes output 0 from sums. The operands' scales may vary along these axes of the sums. */
void requantize(Context& context, const Tensor& sums, int a_axis, int b_axis) {
  const auto parameter = [&](int input, int axis) {
    return along(context.input(input), sums.rank(), axis);
  };
  Tensor parameters[] = {parameter(kAScale, a_axis), parameter(kBScale, b_axis),
                         parameter(kYScale, a_axis), parameter(kYZero, a_axis)};
  Tensor& y = context.output(0, parameters[3].dtype(), sums.shape());
  if (y.size() == 0) return;
  // The last axes, along which no parameter varies, make up a run with one factor.
  Dims shape(sums.rank(), 1);
  for (const Tensor& each : parameters) shape = broadcast_shapes(shape, each.shape());
  const Dims strides = strides_as(shape, sums.shape());
  for (Tensor& each : parameters) each = expanded(context, each, shape);
  int64_t run = 1;
  for (int axis = sums.rank() - 1; axis >= 0 && strides[axis] == 0; --axis) run *= sums.dim(axis);
  const bool by_column = run == 1 && sums.rank() > 0 && strides.back() != 0;
  const int64_t runs = by_column ? shape.back() : 1;
  const float *a = parameters[0].data<float>(), *b = parameters[1].data<float>();
  const float* c = parameters[2].data<float>();
  dispatch<Bytes>(y.dtype(), [&]<class T>() {
    const T* zeros = parameters[3].data<T>();
    const int32_t* from = sums.data<int32_t>();
    T* to = y.data<T>();
    for (int64_t first = 0; first < y.size();) {
      const int64_t start = offset_of(first, sums.shape(), strides);
      for (int64_t i = start; i < start + runs; ++i, first += run) {
        round_to_codes(from + first, run, a[i] * b[i] / c[i], zeros[i], to + first);
      }
    }
  });
}

template <bool kLinear>
class IntegerMatMul final : public Kernel {
 public:
  explicit IntegerMatMul(Node& node) {
    const Tensor *b = node.constant(kAt.b), *zero = node.constant(kAt.b_zero);
    if (b == nullptr || b->rank() != 2 || b->size() == 0) return;
    if (node.input(kAt.b_zero) != nullptr &&
        (zero == nullptr || (zero->size() != 1 && zero->shape() != Dims{b->dim(1)}))) {
      return;
    }
    weights_.emplace(*b, zero != nullptr ? *zero : Tensor());
    node.release_input(kAt.b);
  }

  void run(Context& context) const override {
    const Tensor& a = context.input(kAt.a);
    const Dims& b_shape = weights_ ? weights_->shape() : context.input(kAt.b).shape();
    MatMulShape shape(a.shape(), b_shape);
    Tensor sums = kLinear ? context.temporary(DType::int32, shape.result)
                          : context.output(0, DType::int32, shape.result);
    if (sums.size() > 0) {
      if (b_shape.size() <= 2) shape.rows *= std::exchange(shape.count, 1);
      multiply(context, shape, sums.data<int32_t>());
    }
    const int last = sums.rank() - 1;
    if (kLinear) requantize(context, sums, b_shape.size() > 1 ? last - 1 : last, last);
  }

 private:
  static constexpr Operands kAt = kLinear ? kLinearOperands : kIntegerOperands;

  void multiply(Context& context, MatMulShape shape, int32_t* sums) const {
    const Tensor& a = context.input(kAt.a);
    const int64_t depth = shape.depth, pairs = pairs_of(depth);
    const int16_t* left = centered(context, a, kAt.a_zero, a.rank() - 2, depth, 1);
    const IntegerMultiplier multiplier(context, shape.rows, pairs, shape.columns);
    if (weights_) return multiplier(left, *weights_, sums);

    const Tensor& b = context.input(kAt.b);
    const int16_t* right = centered(context, b, kAt.b_zero, b.rank() - 1, depth, shape.columns);
    Windows matrix;
    matrix.channel_pairs = pairs;
    matrix.pixels = matrix.columns = shape.columns;
    shape.depth = 2 * pairs;
    for (int64_t i = 0; i < shape.count; ++i) {
      matrix.image = right + shape.b_offset(i);
      multiplier(left + shape.a_offset(i), matrix, sums + i * shape.rows * shape.columns);
    }
  }

  std::optional<PackedBytes> weights_;
};

template <bool kLinear>
class IntegerConv final : public Kernel {
 public:
  explicit IntegerConv(Node& node) : attributes_(node), groups_(node.get_int("group", 1)) {
    const Tensor *w = node.constant(kAt.b), *given = node.constant(kAt.b_zero);
    if (w == nullptr || w->rank() < 3 || w->size() == 0) return;
    if (node.input(kAt.b_zero) != nullptr && (given == nullptr || !is_zero_point(given, true)))
      return;
    const Tensor zero = given != nullptr ? along(*given, w->rank(), 0) : Tensor();
    const int64_t channels = w->dim(1), taps = w->shape().product(2, w->rank());
    weights_ = packed_once(*w, text("pairs ", bytes_of(zero)), [&] {
      Tensor paired(DType::int16, {w->dim(0), pairs_of(channels), taps, 2});
      center_in_pairs(*w, zero, channels, taps, paired.data<int16_t>());
      return paired;
    });
    weight_shape_ = w->shape();
    node.release_input(kAt.b);
  }

  void run(Context& context) const override {
    const ConvShape shape(attributes_, groups_, ImageShape(context.input(kAt.a).shape()),
                          weight_shape_.empty() ? context.input(kAt.b).shape() : weight_shape_);
    const Dims result = shape.window.output_shape(shape.batch, shape.filters);
    Tensor sums =
        kLinear ? context.temporary(DType::int32, result) : context.output(0, DType::int32, result);
    if (sums.size() > 0) convolve(context, shape, sums.data<int32_t>());
    if (!kLinear) return;
    if (const auto* bias = optional_values<int32_t>(context, kBias, shape.filters, "the bias")) {
      const int64_t pixels = shape.output_pixels;
      for (int64_t plane = 0; plane * pixels < sums.size(); ++plane) {
        int32_t* values = sums.data<int32_t>() + plane * pixels;
        const int32_t addend = bias[plane % shape.filters];
        for (int64_t i = 0; i < pixels; ++i) values[i] = multiply_add(addend, 1, values[i]);
      }
    }
    requantize(context, sums, -1, 1);
  }

 private:
  static constexpr Operands kAt = kLinear ? kLinearOperands : kIntegerOperands;

  static bool is_zero_point(const Tensor* zero, bool of_filters) {
    return zero == nullptr || zero->size() == 1 || (of_filters && zero->rank() == 1);
  }

  /** The filters are the left-hand matrix. Both operands pair the channels of each group. */
  void convolve(Context& context, const ConvShape& shape, int32_t* sums) const {
    require(is_zero_point(context.optional_input(kAt.a_zero), false) &&
                is_zero_point(context.optional_input(kAt.b_zero), true),
            "a zero point must be one value, or for the weights one for each filter");
    const int64_t channels = shape.group_channels;
    const int16_t* x =
        centered(context, context.input(kAt.a), kAt.a_zero, -1, channels, shape.input_pixels);
    const int16_t* weights = weight_shape_.empty() ? centered(context, context.input(kAt.b),
                                                              kAt.b_zero, 0, channels, shape.taps)
                                                   : weights_.data<int16_t>();
    Windows windows;
    windows.channel_pairs = pairs_of(shape.group_channels);
    windows.pixels = shape.input_pixels;
    windows.columns = shape.output_pixels;
    windows.taps = shape.taps;
    windows.sources = tap_sources(context, shape.window);
    const int64_t pairs = windows.channel_pairs * shape.taps;
    const IntegerMultiplier multiplier(context, shape.group_filters, pairs, shape.output_pixels);
    for (int64_t part = 0; part < shape.batch * shape.groups; ++part) {
      windows.image = x + part * 2 * windows.channel_pairs * shape.input_pixels;
      multiplier(weights + part % shape.groups * shape.group_filters * 2 * pairs, windows,
                 sums + part * shape.group_filters * shape.output_pixels);
    }
  }

  WindowAttributes attributes_;
  int64_t groups_;
  Dims weight_shape_;  // Empty unless the weights are constant.
  Tensor weights_;
};

}  // namespace

FERRULE_OPERATOR(MatMulInteger, "Multiplies 8-bit matrices, less their zero points, into int32.",
                 make<IntegerMatMul<false>>)
FERRULE_MATH_OPERATOR(QLinearMatMul, "Multiplies quantised matrices into a quantised one.",
                      lacking<Floats8, make<IntegerMatMul<true>>, 8>)
FERRULE_OPERATOR(ConvInteger, "Convolves 8-bit images, less their zero points, into int32.",
                 make<IntegerConv<false>>)
FERRULE_OPERATOR(QLinearConv, "Convolves quantised images into quantised ones.",
                 make<IntegerConv<true>>)

}  // namespace ferrule::onnx
