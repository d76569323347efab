// The filters that resizing and sampling share.
#pragma once

#include <cmath>

namespace ferrule::onnx {

/** The weight of a sample at some distance, in linear interpolation. */
inline double linear_weight(double distance) { return std::fmax(1 - std::abs(distance), 0); }

/** The same in Keys's cubic interpolation, whose slope at distance 1 is `a`. */
inline double cubic_weight(double distance, double a) {
  const double x = std::abs(distance);
  if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

}  // namespace ferrule::onnx
