// Arithmetic on single elements that is defined for every input.
#pragma once

#include "kernel/kernel.h"

namespace ferrule::onnx {
inline namespace common {

/** `x` in a type in which overflow wraps, if it is an integer. */
template <class T>
constexpr auto wrapping(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<decltype(+x)>>(+x);
  } else {
    return x;
  }
}

/** Whether `x` is NaN, in a form that takes integers and that compilers vectorise. */
template <class T>
constexpr bool is_nan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

/** Whether `x` is below zero, for unsigned types too. */
template <class T>
constexpr bool is_negative(T x) {
  if constexpr (std::is_signed_v<T>) return x < 0;
  return false;
}

/** Integers wrap, and a maximum or minimum with NaN is NaN. */
inline constexpr auto kAdd = []<class T>(T a, T b) { return T(wrapping(a) + wrapping(b)); };
inline constexpr auto kSubtract = []<class T>(T a, T b) { return T(wrapping(a) - wrapping(b)); };
inline constexpr auto kMultiply = []<class T>(T a, T b) { return T(wrapping(a) * wrapping(b)); };
inline constexpr auto kMaximum = []<class T>(T a, T b) { return (is_nan(b) | (b > a)) ? b : a; };
inline constexpr auto kMinimum = []<class T>(T a, T b) { return (is_nan(b) | (b < a)) ? b : a; };
inline constexpr auto kNegate = []<class T>(T x) { return T(-wrapping(x)); };
inline constexpr auto kAbsolute = []<class T>(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::abs(x);
  } else {
    return is_negative(x) ? kNegate(x) : x;
  }
};

/** A conversion in which floats that become integers saturate, with NaN as 0. */
template <class To, class From>
constexpr To cast_number(From x) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                !std::is_same_v<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (is_nan(x)) return 0;
    if (x <= static_cast<From>(Limits::min())) return Limits::min();
    if (x >= static_cast<From>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(x);
}

/** The remainder in [0, divisor), for a positive divisor. */
constexpr int64_t modulo(int64_t x, int64_t divisor) {
  return x % divisor + (x % divisor < 0 ? divisor : 0);
}

/** The quotient rounded up, for x >= 0 and a positive divisor. */
constexpr int64_t divide_up(int64_t x, int64_t divisor) {
  return x / divisor + (x % divisor != 0 ? 1 : 0);
}

}  // namespace common
}  // namespace ferrule::onnx
