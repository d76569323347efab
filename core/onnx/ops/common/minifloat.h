// Floats of 8 and 16 bits, from one table of their formats.
#pragma once

#include "kernel/kernel.h"

namespace ferrule::onnx {
inline namespace common {

/** How a number becomes an 8-bit float. */
struct Narrowing {
  enum class Rounding : uint8_t { up, down, nearest };

  Narrowing() = default;
  /** Reads `saturate` and `round_mode`. */
  explicit Narrowing(const Node& node);

  /** Whether a number out of range becomes the largest one, rather than an infinity or NaN. */
  bool saturate = true;
  /** Whether that holds for infinities too, in the formats without a negative zero. */
  bool saturate_infinity = true;
  /** For float8_e8m0fnu alone. The others round to the nearest, and ties to even. */
  Rounding rounding = Rounding::up;
};

/** Whether a dtype is a float of 8 or 16 bits. */
bool is_minifloat(DType dtype);

/** Widens such floats, exactly. */
void decode_minifloats(DType dtype, const void* source, float* target, int64_t count);

/** Narrows to such floats, rounding once. */
void encode_minifloats(DType dtype, const double* source, void* target, int64_t count,
                       const Narrowing& narrowing);

}  // namespace common
}  // namespace ferrule::onnx
