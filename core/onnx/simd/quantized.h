// Vector kernels for quantised matrices. They are compiled and chosen as those of simd.h are.
#pragma once

#include "simd/simd.h"

namespace ferrule::onnx::simd {

/** The depths of one step of an integer product. */
inline constexpr int kStepDepth = 4;

/**
 * Some columns of a right-hand matrix, as steps in any order. A step has four signed bytes for each
 * column: its weights at four neighbouring depths. Steps may share depths, and then add up.
 */
struct IntegerPanel {
  const int8_t* weights;
  const uint32_t* depths;  // The first of each step.
  int64_t paired;          // This many come first, in pairs that `fits` accepts.
  int64_t steps;           // It accepts each of the rest by itself.
};

/** Products of bytes. Their sums wrap around in 32 bits, and nothing saturates. */
struct IntegerKernels {
  int columns;       // Of a panel.
  int rows;          // Of a register tile.
  bool signed_rows;  // Whether the left-hand matrix is int8, rather than uint8.
  /**
   * Null, unless products are summed in 16 bits before they are widened. It then says whether no
   * left-hand matrix can overflow the sums of two steps together.
   */
  bool (*fits)(const int8_t* step, const int8_t* other);
  /**
   * sums = a * b, with a row of `columns` for each row of `a`. Meanwhile it brings `ahead_size`
   * bytes at `ahead` into the cache.
   */
  void (*multiply)(const uint8_t* a, int64_t stride, int64_t rows, const IntegerPanel& b,
                   int32_t* sums, uintptr_t ahead, int64_t ahead_size);
};

/** Kernels read and write channels in multiples of at most this many, and pixels in fours. */
inline constexpr int kChannelBand = 32, kPixelBand = 4;

/** Windows of a channels-last image of bytes, in which each channel has weights of its own. */
struct DepthwiseRun {
  const uint8_t* x;
  const int64_t* starts;  // Each pixel's offset in `x`.
  int64_t pixels;
  const int64_t* taps;  // Each tap's offset from that.
  int64_t tap_count;
  const int16_t* weights;  // A row for each tap.
  int32_t* sums;           // A row for each pixel.
  int64_t channels, stride;
};

/**
 * A block of sums, and where its results go. The whole number of each is
 * `sum + offsets[column] - zeros[column] * row_sums[row]`, and its real value is
 * `whole * scales[column] + bias[column]`. Those lists, and rows of sums, end with a whole vector.
 */
struct IntegerResults {
  const int32_t* sums;
  int64_t sums_stride, rows, columns;
  const int32_t *offsets, *zeros, *row_sums;  // The last is null if the zeros are all 0.
  const float *scales, *bias;
  const float* addend;  // Laid out like `y`, or null. May be `y`.
  void* y;
  int64_t y_stride;
  float low, high;
  int32_t zero;
};

/** y = round(clamp(a * a_scale + b * b_scale + shift)) + zero, for bytes. */
struct CodeSum {
  uint8_t a_flip, b_flip;  // Their exclusive or makes an operand unsigned.
  float a_scale, b_scale, shift, low, high;
  int32_t zero;
};

/** The rest of a network that stays in integers. */
struct LayerKernels {
  void (*depthwise)(const DepthwiseRun&);
  /** Stores the whole numbers. */
  void (*to_integers)(const IntegerResults&);
  /** Stores clamp(real + addend). */
  void (*to_floats)(const IntegerResults&);
  /** Stores the lowest byte of round(clamp(real)) + zero. Ties go to even, and NaN to `low`. */
  void (*to_codes)(const IntegerResults&);
  void (*add)(const uint8_t* a, const uint8_t* b, uint8_t* y, int64_t count, const CodeSum& how);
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
const LayerKernels& layers();
Unpack unpack();

}  // namespace ferrule::onnx::simd
