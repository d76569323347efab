// The four operations, and those that combine any number of tensors.
#include "ops/common/binary.h"

namespace ferrule::onnx {
namespace {

constexpr auto kDivide = []<class T>(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    require(b != 0, "an integer is divided by zero");
    // The lowest integer over -1 would trap.
    if (is_negative(b) && b == T(-1)) return kNegate(a);
  }
  return T(a / b);
};

/** Combines all inputs from the left, into output 0. */
Tensor& combine_inputs(Context& context, BinarySelector select) {
  const Tensor& first = context.input(0);
  const int count = context.input_count();
  Dims shape = first.shape();
  for (int i = 1; i < count; ++i) shape = broadcast_shapes(shape, context.input(i).shape());
  Tensor& y = context.output(0, first.dtype(), shape);
  if (count == 1) y.copy_from(first);
  for (int i = 1; i < count; ++i) {
    apply_binary(context, select, i == 1 ? first : y, context.input(i), y);
  }
  return y;
}

template <class Set, auto kOperation>
void variadic(Context& context) {
  if (context.input_count() == 2) return run_binary(context, binary_loop<Set, kOperation>);
  combine_inputs(context, binary_loop<Set, kOperation>);
}

void mean(Context& context) {
  Tensor& y = combine_inputs(context, binary_loop<Floats, kAdd>);
  dispatch<Floats>(y.dtype(), [&]<class T>() {
    const auto count = static_cast<T>(context.input_count());
    for (T& sum : std::span(y.data<T>(), y.size())) sum /= count;
  });
}

}  // namespace

FERRULE_MATH_OPERATOR(Add, "Adds, with broadcasting.", binary<Numbers, kAdd>)
FERRULE_MATH_OPERATOR(Sub, "Subtracts, with broadcasting.", binary<Numbers, kSubtract>)
FERRULE_MATH_OPERATOR(Mul, "Multiplies, with broadcasting.", binary<Numbers, kMultiply>)
FERRULE_MATH_OPERATOR(Div, "Divides, with broadcasting; integers round toward zero.",
                      binary<Numbers, kDivide>)
FERRULE_MATH_OPERATOR(Sum, "Adds any number of tensors.", make<variadic<Floats, kAdd>>)
FERRULE_MATH_OPERATOR(Mean, "Averages any number of tensors.", make<mean>)
FERRULE_MATH_OPERATOR(Max, "Takes the greatest of any number of tensors at each position.",
                      make<variadic<Numbers, kMaximum>>)
FERRULE_MATH_OPERATOR(Min, "Takes the least of any number of tensors at each position.",
                      make<variadic<Numbers, kMinimum>>)

}  // namespace ferrule::onnx
