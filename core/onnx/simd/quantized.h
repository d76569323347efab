// Vector kernels for quantised matrices. They are compiled and chosen as those of simd.h are.
#pragma once

#include "simd/simd.h"

namespace ferrule::onnx::simd {

/**
 * One tile of c = a * b, for 16-bit integers. The depth goes in pairs: each row of `b` has, for
 * each column of a panel, the values of two depths. The sums wrap around, and nothing saturates.
 */
struct IntegerTile {
  const int16_t* a = nullptr;
  int64_t a_stride;
  const int16_t* b;
  int64_t pairs;
  int32_t* c = nullptr;
  int64_t c_stride;
  int64_t columns;        // Those of the panel that are stored.
  uintptr_t prefetch;     // Memory to bring into the cache meanwhile,
  int64_t prefetch_step;  // at this many bytes for each pair.
};

struct IntegerKernels {
  int columns;  // Of a panel.
  /** Indexed by the tile's rows, less one. */
  void (*tile[kTileRows])(const IntegerTile&);
  /** panel = codes - zeros, for `pairs` rows. `zeros` is one row. */
  void (*widen)(const int8_t* codes, const int16_t* zeros, int64_t pairs, int16_t* panel);
};

/**
 * Turns `blocks` blocks of a panel into float32. Each has rows of `width` words: the scales, the
 * zero points, and `words` rows of codes. A word of codes has the lowest depth in its lowest
 * `bits`.
 */
using Unpack = void (*)(const float* packed, int64_t blocks, int64_t words, int bits, int64_t width,
                        float* panel);

/** From float32 to codes of one byte. */
struct CodingKernels {
  /** Finds the least and the greatest of zero and those of `x` that are not NaN. */
  void (*extremes)(const float* x, int64_t count, float* low, float* high);
  /** y = x / scale, rounded to even, plus `zero`, within the 256 from `low`. NaN gives `low`. */
  void (*quantize)(const float* x, void* y, int64_t count, float scale, float zero, float low);
};

const CodingKernels& coding();
const IntegerKernels& integer();
Unpack unpack();

}  // namespace ferrule::onnx::simd
