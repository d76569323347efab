// Products and convolutions of 8-bit integers.
#include <utility>

#include "kernel/lacking.h"
#include "ops/nn/broadcast.h"
#include "ops/nn/matrix.h"
#include "ops/quantized/layers.h"

namespace ferrule::onnx {
namespace {

using Floats8 = Types<Float8<DType::float8_e4m3fn>, Float8<DType::float8_e4m3fnuz>,
                      Float8<DType::float8_e5m2>, Float8<DType::float8_e5m2fnuz>>;

/** A scale or zero point, shaped to broadcast against `rank` axes. A list runs along `axis`. */
Tensor along(const Tensor& parameter, int rank, int axis) {
  if (parameter.size() == 1) return parameter.reshaped({});
  if (parameter.rank() != 1 || axis < 0 || axis >= rank) return parameter;
  Dims shape(rank - axis, 1);
  shape[0] = parameter.size();
  return parameter.reshaped(shape);
}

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
  Tensor parameters[] = {parameter(kLinear.x_scale, a_axis), parameter(kLinear.w_scale, b_axis),
                         parameter(kLinear.y_scale, a_axis), parameter(kLinear.y_zero, a_axis)};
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

/** With `kRequantizes` QLinearMatMul, else MatMulInteger. Parameters may vary by row and batch. */
template <bool kRequantizes>
class IntegerMatMul final : public Kernel {
 public:
  explicit IntegerMatMul(Node& node) {
    const Tensor *b = node.constant(kAt.w), *zero = node.constant(kAt.w_zero);
    if (b == nullptr || b->rank() != 2 || b->size() == 0) return;
    if (node.input(kAt.w_zero) != nullptr &&
        (zero == nullptr || (zero->size() != 1 && zero->shape() != Dims{b->dim(1)}))) {
      return;
    }
    weights_.emplace(matrix(*b, zero != nullptr ? *zero : Tensor()));
    node.release_input(kAt.w);
  }

  void run(Context& context) const override {
    const Tensor& a = context.input(kAt.x);
    const Dims b_shape =
        weights_ ? Dims{weights_->depth, weights_->columns} : context.input(kAt.w).shape();
    MatMulShape shape(a.shape(), b_shape);
    Tensor sums = kRequantizes ? context.temporary(DType::int32, shape.result)
                               : context.output(0, DType::int32, shape.result);
    if (shape.depth == 0) {
      sums.zero();
    } else if (sums.size() > 0) {
      if (b_shape.size() <= 2) shape.rows *= std::exchange(shape.count, 1);
      multiply(context, shape, sums.data<int32_t>());
    }
    const int last = sums.rank() - 1;
    if (kRequantizes) requantize(context, sums, b_shape.size() > 1 ? last - 1 : last, last);
  }

 private:
  static constexpr Operands kAt = kRequantizes ? kLinear : kInteger;

  static ByteWeights matrix(const Tensor& codes, Tensor zeros) {
    return {.codes = codes,
            .zeros = std::move(zeros),
            .columns = codes.dim(1),
            .channels = codes.dim(0)};
  }

  /** An operand's zero points: one for each row or column that crosses `depth_axis`, or none. */
  static Tensor zeros_of(Context& context, int operand, int input, int depth_axis, int list_axis) {
    const Tensor &x = context.input(operand), *zero = context.optional_input(input);
    if (zero == nullptr) return {};
    require(zero->dtype() == x.dtype(), "a zero point must have its operand's dtype, ", x.dtype());
    Dims shape = x.shape();
    shape[std::max(depth_axis, 0)] = 1;
    return expanded(context, along(*zero, x.rank(), list_axis), shape);
  }

  void multiply(Context& context, const MatMulShape& shape, int32_t* sums) const {
    const Tensor& a = context.input(kAt.x);
    const Tensor a_zeros = zeros_of(context, kAt.x, kAt.x_zero, a.rank() - 1, a.rank() - 2);
    const bool by_row = context.has_input(kAt.x_zero) && context.input(kAt.x_zero).size() != 1;
    const Coding coding = coding_of(context, a.dtype(), -1, by_row ? -1 : kAt.x_zero);
    const int64_t rows = shape.rows, depth = shape.depth, columns = shape.columns;
    const auto product = [&](int64_t index, const PackedBytes& b) {
      const int64_t offset = shape.a_offset(index);
      int32_t* c = sums + index * rows * columns;
      const ScratchScope scope(context);
      IntegerProduct(context, coding, rows, b, {.y = c})(
          {static_cast<const uint8_t*>(a.raw()) + offset,
           a.size() - offset,
           {nullptr, rows, depth}},
          0);
      for (int64_t r = 0; by_row && r < rows; ++r, c += columns) {
        const int zero = code_at(a_zeros, offset / depth + r);
        for (int64_t j = 0; j < columns; ++j) c[j] = multiply_add(-zero, b.sums()[j], c[j]);
      }
    };
    if (weights_) return product(0, *weights_);

    const Tensor& b = context.input(kAt.w);
    const Tensor b_zeros = zeros_of(context, kAt.w, kAt.w_zero, b.rank() - 2, b.rank() - 1);
    for (int64_t i = 0; i < shape.count; ++i) {
      const int64_t offset = shape.b_offset(i);
      Tensor zeros = b_zeros.size() > 0 ? b_zeros.part(offset / depth, {columns}) : Tensor();
      product(i, PackedBytes(context, matrix(b.part(offset, {depth, columns}), std::move(zeros))));
    }
  }

  std::optional<PackedBytes> weights_;
};

template <const Operands& kAt>
std::unique_ptr<Kernel> make_conv(Node& node) {
  return make_integer_conv(node, kAt);
}

}  // namespace

FERRULE_OPERATOR(MatMulInteger, "Multiplies 8-bit matrices, less their zero points, into int32.",
                 make<IntegerMatMul<false>>)
FERRULE_MATH_OPERATOR(QLinearMatMul, "Multiplies quantised matrices into a quantised one.",
                      lacking<Floats8, make<IntegerMatMul<true>>, 8>)
FERRULE_OPERATOR(ConvInteger, "Convolves 8-bit images, less their zero points, into int32.",
                 make_conv<kInteger>)
FERRULE_OPERATOR(QLinearConv, "Convolves quantised images into quantised ones.", make_conv<kLinear>)

}  // namespace ferrule::onnx
