// Operators that make a tensor from a few numbers.
#include "ops/common/arithmetic.h"
#include "ops/common/convert.h"
#include "ops/common/movement.h"

namespace ferrule::onnx {
namespace {

class ConstantOfShape final : public Kernel {
 public:
  explicit ConstantOfShape(const Node& node)
      : value_(node.has("value") ? node.get_tensor("value") : Tensor::of<float>({0})) {
    require(value_.size() == 1, "the value must be one element, not of shape ", value_.shape());
  }

  void run(Context& context) const override {
    fill_with(context, context.output(0, value_.dtype(), context.input(0).to_dims()), value_);
  }

 private:
  Tensor value_;
};

class EyeLike final : public Kernel {
 public:
  explicit EyeLike(const Node& node)
      : dtype_(node.has("dtype") ? dtype_from_onnx(node.get_int("dtype")) : DType::undefined),
        k_(node.get_int("k", 0)) {}

  void run(Context& context) const override {
    const Tensor& x = context.input(0);
    require(x.rank() == 2, "the input must be a matrix, not of shape ", x.shape());
    Tensor& y = context.output(0, dtype_ == DType::undefined ? x.dtype() : dtype_, x.shape());
    y.zero();
    const int64_t rows = x.dim(0);
    const int64_t columns = x.dim(1);
    if (y.size() == 0 || k_ <= -rows || k_ >= columns) return;
    Tensor one = context.temporary(DType::int64, {});
    *one.data<int64_t>() = 1;
    const int64_t row = std::max<int64_t>(-k_, 0);
    copy_strided(context, {std::min(rows, columns - k_) - row}, converted(context, one, y.dtype()),
                 {{0}}, y, {{columns + 1}, row * columns + row + k_});
  }

 private:
  DType dtype_;
  int64_t k_;
};

/** The length of a range, with no overflow or rounding for integers. */
template <class T>
int64_t range_length(T start, T limit, T delta) {
  require(delta != 0, "the step must not be 0");
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  double length = 0;
  if constexpr (std::is_integral_v<T>) {
    const uint64_t distance = delta > 0 ? kSubtract(limit, start) : kSubtract(start, limit);
    const uint64_t steps = (distance - 1) / wrapping(kAbsolute(delta));
    length = static_cast<double>(steps) + 1;
  } else {
    length = std::ceil(static_cast<double>(limit - start) / delta);
  }
  require(length < 0x1p53, "the range from ", start, " to ", limit, " by ", delta, " is too long");
  return static_cast<int64_t>(length);
}

void range(Context& context) {
  const Tensor& first = context.input(0);
  for (int i = 0; i < 3; ++i) {
    require_same_dtype(first, context.input(i));
    require(context.input(i).size() == 1, "start, limit and delta must be single numbers");
  }
  const DType working = widened(context, first).dtype();
  dispatch<Types<int64_t, float, double>>(working, [&]<class T>() {
    const T start = *elements_as<T>(context, first);
    const T delta = *elements_as<T>(context, context.input(2));
    const int64_t length = range_length(start, *elements_as<T>(context, context.input(1)), delta);
    StagedOutput y(context, 0, first.dtype(), {length}, working);
    T* items = y->data<T>();
    for (int64_t i = 0; i < length; ++i) items[i] = kAdd(start, kMultiply(T(i), delta));
    y.commit(context);
  });
}

}  // namespace

FERRULE_OPERATOR(ConstantOfShape, "Fills a shape with one value.", make<ConstantOfShape>)
FERRULE_OPERATOR(EyeLike, "Makes a matrix with ones on a diagonal.", make<EyeLike>)
FERRULE_OPERATOR(Range, "Counts from a start toward a limit, by a step.", make<range>)

}  // namespace ferrule::onnx
