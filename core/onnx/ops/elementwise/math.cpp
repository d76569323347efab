// Elementary functions of each element.
#include "ops/common/unary.h"

namespace ferrule::onnx {
namespace {

constexpr auto kSign = []<class T>(T x) { return x > 0 ? T(1) : is_negative(x) ? T(-1) : x; };

/** The Factory of a function from the C library. */
template <float (*kSingle)(float), double (*kDouble)(double)>
std::unique_ptr<Kernel> library(Node& node) {
  constexpr auto kEither = []<class T>(T x) {
    if constexpr (std::is_same_v<T, float>) {
      return kSingle(x);
    } else {
      return kDouble(x);
    }
  };
  return unary<Floats, kEither, Effort::heavy>(node);
}

constexpr auto kReciprocal = [](auto x) { return 1 / x; };
constexpr auto kRoot = [](auto x) { return std::sqrt(x); };
constexpr auto kExp = [](auto x) { return std::exp(x); };
constexpr auto kErf = [](auto x) { return std::erf(x); };
constexpr auto kSin = [](auto x) { return std::sin(x); };
constexpr auto kCos = [](auto x) { return std::cos(x); };
constexpr auto kTanh = [](auto x) { return std::tanh(x); };

}  // namespace

FERRULE_MATH_OPERATOR(Abs, "Takes the absolute value.", unary<Numbers, kAbsolute>)
FERRULE_MATH_OPERATOR(Neg, "Negates.", unary<Both<Floats, Signed>, kNegate>)
FERRULE_MATH_OPERATOR(Sign, "Gives -1, 0 or 1 by the sign.", unary<Numbers, kSign>)
FERRULE_MATH_OPERATOR(Reciprocal, "Computes 1 / x.", unary<Floats, kReciprocal>)
FERRULE_MATH_OPERATOR(Sqrt, "Takes the square root.", unary<Floats, kRoot, Effort::medium>)
FERRULE_MATH_OPERATOR(Exp, "Takes the exponential.", vectorised<&simd::MathKernels::exp, kExp>)
FERRULE_MATH_OPERATOR(Erf, "Takes the error function.", vectorised<&simd::MathKernels::erf, kErf>)
FERRULE_MATH_OPERATOR(Tanh, "Takes the hyperbolic tangent.",
                      vectorised<&simd::MathKernels::tanh, kTanh>)
FERRULE_MATH_OPERATOR(Floor, "Rounds down.", library<floorf, floor>)
FERRULE_MATH_OPERATOR(Ceil, "Rounds up.", library<ceilf, ceil>)
FERRULE_MATH_OPERATOR(Round, "Rounds to the nearest integer, and ties to even.",
                      library<rintf, rint>)
FERRULE_MATH_OPERATOR(Log, "Takes the natural logarithm.", library<logf, log>)
FERRULE_MATH_OPERATOR(Log1p, "Computes log(1 + x), precisely near 0.", library<log1pf, log1p>)
FERRULE_MATH_OPERATOR(Expm1, "Computes exp(x) - 1, precisely near 0.", library<expm1f, expm1>)
FERRULE_MATH_OPERATOR(Sin, "Takes the sine.", vectorised<&simd::MathKernels::sin, kSin>)
FERRULE_MATH_OPERATOR(Cos, "Takes the cosine.", vectorised<&simd::MathKernels::cos, kCos>)
FERRULE_MATH_OPERATOR(Tan, "Takes the tangent.", library<tanf, tan>)
FERRULE_MATH_OPERATOR(Asin, "Takes the arcsine.", library<asinf, asin>)
FERRULE_MATH_OPERATOR(Acos, "Takes the arccosine.", library<acosf, acos>)
FERRULE_MATH_OPERATOR(Atan, "Takes the arctangent.", library<atanf, atan>)
FERRULE_MATH_OPERATOR(Sinh, "Takes the hyperbolic sine.", library<sinhf, sinh>)
FERRULE_MATH_OPERATOR(Cosh, "Takes the hyperbolic cosine.", library<coshf, cosh>)
FERRULE_MATH_OPERATOR(Asinh, "Takes the inverse hyperbolic sine.", library<asinhf, asinh>)
FERRULE_MATH_OPERATOR(Acosh, "Takes the inverse hyperbolic cosine.", library<acoshf, acosh>)
FERRULE_MATH_OPERATOR(Atanh, "Takes the inverse hyperbolic tangent.", library<atanhf, atanh>)

}  // namespace ferrule::onnx
