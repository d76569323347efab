// Comparisons.
#include "ops/common/binary.h"

namespace ferrule::onnx {
namespace {

using Comparable = Both<Numbers, Types<bool, std::string>>;

constexpr auto kEqual = [](const auto& a, const auto& b) { return a == b; };
constexpr auto kLess = [](auto a, auto b) { return a < b; };
constexpr auto kLessOrEqual = [](auto a, auto b) { return a <= b; };

/** `a > b` is `b < a`, so both share their loops. */
template <auto kOperation>
void mirrored(Context& context) {
  const Tensor& a = context.input(0);
  const Tensor& b = context.input(1);
  apply_binary(context, binary_loop<Numbers, kOperation>, b, a,
               context.output(0, DType::boolean, broadcast_shapes(a.shape(), b.shape())));
}

}  // namespace

FERRULE_MATH_OPERATOR(Equal, "Tests a == b, with broadcasting.", binary<Comparable, kEqual>)
FERRULE_MATH_OPERATOR(Less, "Tests whether a is below b, with broadcasting.",
                      binary<Numbers, kLess>)
FERRULE_MATH_OPERATOR(LessOrEqual, "Tests whether a is at most b, with broadcasting.",
                      binary<Numbers, kLessOrEqual>)
FERRULE_MATH_OPERATOR(Greater, "Tests whether a is above b, with broadcasting.",
                      make<mirrored<kLess>>)
FERRULE_MATH_OPERATOR(GreaterOrEqual, "Tests whether a is at least b, with broadcasting.",
                      make<mirrored<kLessOrEqual>>)

}  // namespace ferrule::onnx
