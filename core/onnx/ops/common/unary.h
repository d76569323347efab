// Operators that map each element on its own. Only their inner loops are made for each dtype.
#pragma once

#include "ops/common/arithmetic.h"
#include "simd/simd.h"

namespace ferrule::onnx {
inline namespace common {

/** An activation's attributes. */
struct Coefficients {
  float alpha = 0;
  float beta = 0;
};

/** Maps dense elements to elements of the same dtype. `y` may be `x`. */
using UnaryLoop = void (*)(const void* x, void* y, int64_t count, Coefficients coefficients);

/** Gives the loop for a dtype, or refuses the dtype. */
using UnarySelector = UnaryLoop (*)(DType dtype);

/** Rough quarters of a nanosecond for one element, by which work is shared among threads. */
enum class Effort : uint8_t { light = 1, medium = 2, heavy = 24 };

std::unique_ptr<Kernel> make_unary(UnarySelector select, Effort effort,
                                   Coefficients coefficients = {});

/** `kOperation` takes an element, and may take `alpha` and `beta` of its type as well. */
template <class T, auto kOperation>
void unary_elements(const void* source, void* target, int64_t count, Coefficients coefficients) {
  const T* x = static_cast<const T*>(source);
  T* y = static_cast<T*>(target);
  for (int64_t i = 0; i < count; ++i) {
    if constexpr (std::is_invocable_v<decltype(kOperation), T>) {
      y[i] = static_cast<T>(kOperation(x[i]));
    } else {
      using Real = std::conditional_t<std::is_floating_point_v<T>, T, double>;
      y[i] =
          cast_number<T>(kOperation(Real(x[i]), Real(coefficients.alpha), Real(coefficients.beta)));
    }
  }
}

/** The UnarySelector of an operation on elements, for the types in `Set`. */
template <class Set, auto kOperation>
UnaryLoop unary_loop(DType dtype) {
  UnaryLoop loop = nullptr;
  dispatch<Set>(dtype, [&]<class T>() { loop = unary_elements<T, kOperation>; });
  return loop;
}

/** As unary_loop() for Floats, with a vector kernel for float32. */
template <simd::Map simd::MathKernels::* kKernel, auto kOperation>
UnaryLoop vector_loop(DType dtype) {
  if (dtype != DType::float32) return unary_loop<Types<double>, kOperation>(dtype);
  return [](const void* x, void* y, int64_t count, Coefficients /*coefficients*/) {
    (simd::math().*kKernel)(static_cast<const float*>(x), static_cast<float*>(y), count);
  };
}

/** The Factory of an operator without attributes that applies `kOperation` to each element. */
template <class Set, auto kOperation, Effort kEffort = Effort::light>
std::unique_ptr<Kernel> unary(Node& /*node*/) {
  return make_unary(unary_loop<Set, kOperation>, kEffort);
}

/** As unary(), for an operation that has a vector kernel. */
template <simd::Map simd::MathKernels::* kKernel, auto kOperation>
std::unique_ptr<Kernel> vectorised(Node& /*node*/) {
  return make_unary(vector_loop<kKernel, kOperation>, Effort::medium);
}

}  // namespace common
}  // namespace ferrule::onnx
