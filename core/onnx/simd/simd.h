// Float32 vector kernels. Each is compiled once per instruction set, from the sources in isa/, and
// the best set that the processor has is chosen at run time. The environment variable
// FERRULE_ONNX_ISA ("baseline", "avx2" or "avx512") caps the choice.
//
// The kernels are in several tables so that the linker drops those that a build does not use.
#pragma once

#include <cstdint>

namespace ferrule::onnx::simd {

/** Sets y[i] = f(x[i]) for i below `count`. `y` may be `x`. */
using Map = void (*)(const float* x, float* y, int64_t count);

/** Elementwise functions, within a few units in the last place. NaN stays NaN. */
struct MathKernels {
  Map exp;
  Map erf;
  Map tanh;
  Map sigmoid;
  Map gelu;       // By the error function.
  Map gelu_tanh;  // By the tanh approximation.
  Map silu;       // x * sigmoid(x).
  Map sin;
  Map cos;
};

/** Operations on one row of `count` values. `y` may be `x`. */
struct RowKernels {
  /** y = softmax(x), for each of `rows` rows. One of nothing but minus infinity gives NaN. */
  void (*softmax)(const float* x, float* y, int64_t rows, int64_t count);
  /** Finds the mean, and the mean of the squared distances from it. */
  void (*moments)(const float* x, int64_t count, float* mean, float* variance);
  /** y = (x - mean) * factor * scale[i] + bias[i]. `scale` and `bias` may be null. */
  void (*normalize)(const float* x, float* y, int64_t count, float mean, float factor,
                    const float* scale, const float* bias);
  /** y = x * factor + addend[i]. `addend` may be null, or `y`. */
  void (*scale_add)(const float* x, float* y, int64_t count, float factor, const float* addend);
  /** y = clamp(x * scale[i] + shift[i]). `scale` and `shift` may be null. */
  void (*affine)(const float* x, float* y, int64_t count, const float* scale, const float* shift,
                 float low, float high);
  /** The sum of x[i] * other[i]. */
  float (*dot)(const float* x, const float* other, int64_t count);
  /**
   * y[i] = the squared distance of `point` from column i of the matrix `columns`, which has
   * `depth` rows of `count` values.
   */
  void (*squared_distances)(const float* point, int64_t depth, const float* columns, float* y,
                            int64_t count);
};

/** The most rows and vectors in one tile of a matrix product. */
inline constexpr int kTileRows = 6;
inline constexpr int kMaxTileVectors = 4;

/**
 * One tile: c = clamp(a * b + bias + addend). A row of `a` is a series of equal runs of memory,
 * which lets a convolution read its windows where they lie.
 */
struct Tile {
  const float* a[kTileRows];  // Where each row starts.
  const int64_t* runs;        // Each run's offset from its row's start.
  int64_t run_count;
  int64_t run_length;
  const float* b;       // Whole vectors, one row of the tile after another.
  const float* bias;    // One for each column, or null.
  const float* addend;  // Laid out like `c`, or null. May be `c`.
  float* c;
  int64_t c_stride;
  int last_lanes;  // The columns in the last vector.
  float low, high;
  uintptr_t prefetch;     // Memory to bring into the cache meanwhile,
  int64_t prefetch_step;  // at this many bytes for each row of `b`.
};

/** The pieces of a matrix product; see gemm.h for the whole. */
struct GemmKernels {
  int lanes;    // Floats in a vector.
  int vectors;  // Vectors across a full tile.
  /** Indexed by the tile's rows and vectors, each less one. */
  void (*tile[kTileRows][kMaxTileVectors])(const Tile&);
  /** For a product of one row, indexed by the vectors less one. It sums in another order. */
  void (*row[kMaxTileVectors])(const Tile&);
  /** y[j * y_stride + i] = x[i * x_stride + j] for i below `rows` and j below `columns`. */
  void (*transpose)(const float* x, int64_t x_stride, float* y, int64_t y_stride, int64_t rows,
                    int64_t columns);
};

/** A run of output pixels of a channels-last image whose windows have the same taps. */
struct WindowRun {
  const float* x;  // The first tap of the first pixel.
  float* y;
  int64_t pixels, channels;
  int64_t rows, columns;                      // The taps of one window.
  int64_t pixel_step, row_step, column_step;  // Distances in `x`.
  const float* weights;                       // Depthwise: one for each tap and channel.
  int64_t weight_row_step;
  const float* bias;  // Depthwise: one for each channel.
  float low, high;    // Depthwise: bounds on the result.
  float factor;       // Average: what the sum is multiplied by.
};

/** Windows that treat each channel by itself. */
struct WindowKernels {
  void (*depthwise)(const WindowRun&);
  void (*maximum)(const WindowRun&);
  void (*average)(const WindowRun&);
  /** Transposes the channels of each pixel from [groups, each] to [each, groups]. */
  void (*interleave)(const float* x, float* y, int64_t pixels, int64_t groups, int64_t each);
};

/**
 * Winograd's F(4x4, 3x3) evaluates polynomials at 0, at plus and minus these, and at infinity. They
 * give smaller rounding errors than the usual 1 and 2.
 */
inline constexpr float kWinogradNear = 0.625f, kWinogradFar = 1.5f;

/** The 36 transformed points of a patch, and the pixels of a channels-last image that they give. */
struct WinogradPatch {
  const float* points;
  int64_t point_step, channels;
  const float* bias;
  const float* addend;  // Laid out like `y`, or null. May be `y`.
  float* y;
  int64_t row_step, rows, columns;  // At most four each way.
  float low, high;
};

/** Winograd's transforms, for channels in multiples of 16. */
struct WinogradKernels {
  /** Transforms the 6x6 `pixels` into 36 points. */
  void (*scatter)(const float* const* pixels, int64_t channels, float* points, int64_t point_step);
  void (*gather)(const WinogradPatch&);
};

/** The kernels for this processor. */
const MathKernels& math();
const RowKernels& row();
const GemmKernels& gemm();
const WindowKernels& window();
const WinogradKernels& winograd();

}  // namespace ferrule::onnx::simd
