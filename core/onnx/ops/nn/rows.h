// What the normalisations do to one row: by the vector kernels for float32, and plainly otherwise.
#pragma once

#include "kernel/kernel.h"
#include "simd/simd.h"

namespace ferrule::onnx {

template <class T>
struct Moments {
  T mean, variance;
};

template <class T>
Moments<T> moments_of(const T* x, int64_t count) {
  Moments<T> result{};
  if constexpr (std::is_same_v<T, float>) {
    simd::row().moments(x, count, &result.mean, &result.variance);
  } else {
    for (int64_t i = 0; i < count; ++i) result.mean += x[i];
    result.mean /= static_cast<T>(count);
    for (int64_t i = 0; i < count; ++i) {
      result.variance += (x[i] - result.mean) * (x[i] - result.mean);
    }
    result.variance /= static_cast<T>(count);
  }
  return result;
}

/** y = (x - mean) * factor * scale[i] + bias[i]. `scale` and `bias` may be null. */
template <class T>
void normalize_row(const T* x, T* y, int64_t count, T mean, T factor, const T* scale,
                   const T* bias) {
  if constexpr (std::is_same_v<T, float>) {
    simd::row().normalize(x, y, count, mean, factor, scale, bias);
  } else {
    for (int64_t i = 0; i < count; ++i) {
      y[i] = (x[i] - mean) * factor * (scale != nullptr ? scale[i] : 1) +
             (bias != nullptr ? bias[i] : 0);
    }
  }
}

/** A tensor seen as [outer, length, inner], for work on the lines along the middle axis. */
struct Lines {
  int64_t outer, length, inner;
};

/** Calls `body(from, to)` with each line of `x` and `y`, made contiguous. They may be the same. */
template <class T, class Body>
void for_each_line(Context& context, const Lines& lines, const T* x, T* y, const Body& body) {
  const int64_t length = lines.length, inner = lines.inner;
  T* memory = inner > 1 ? context.scratch<T>(checked_multiply(length, context.threads())) : nullptr;
  const double cost = 10 + static_cast<double>(length) * (inner > 1 ? 2 : 0.5);
  context.parallel_for(lines.outer * inner, cost, [&](int64_t first, int64_t last, int thread) {
    for (int64_t line = first; line < last; ++line) {
      if (inner == 1) {
        body(x + line * length, y + line * length);
        continue;
      }
      const int64_t start = line / inner * length * inner + line % inner;
      T* copy = memory + thread * length;
      for (int64_t i = 0; i < length; ++i) copy[i] = x[start + i * inner];
      body(copy, copy);
      for (int64_t i = 0; i < length; ++i) y[start + i * inner] = copy[i];
    }
  });
}

}  // namespace ferrule::onnx
