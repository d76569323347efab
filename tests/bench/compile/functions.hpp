// Ten functions, over the View that the including file defines.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

inline int64_t add(int64_t a, int64_t b) { return a + b; }
inline double mix(double a, double b, double t) { return a + (b - a) * t; }
inline bool is_even(int32_t n) { return n % 2 == 0; }
inline std::string greet(const std::string& name) { return "Hello, " + name; }
inline int64_t or_zero(std::optional<int64_t> value) { return value.value_or(0); }
inline double apply(const std::function<double(double)>& f, double x) { return f(x); }

inline std::vector<int64_t> count_up(int64_t n) {
  std::vector<int64_t> out(n);
  for (int64_t i = 0; i < n; ++i) out[i] = i;
  return out;
}

inline float sum(const View<const float, 1>& x) {
  float total = 0;
  for (int64_t i = 0; i < int64_t(x.shape(0)); ++i) total += x(i);
  return total;
}

inline void scale(const View<float, 2>& image, float factor) {
  for (int64_t i = 0; i < int64_t(image.shape(0)); ++i) {
    for (int64_t j = 0; j < int64_t(image.shape(1)); ++j) image(i, j) *= factor;
  }
}

inline void axpy(double a, const View<const double, 1>& x, const View<double, 1>& y) {
  for (int64_t i = 0; i < int64_t(y.shape(0)); ++i) y(i) += a * x(i);
}
