// The geometry of the sliding windows of convolutions and pooling.
#pragma once

#include "kernel/kernel.h"
#include "simd/bytes.h"
#include "simd/simd.h"

namespace ferrule::onnx {

/** What the sum over a window is divided by. A window may overhang even the padding. */
enum class Divisor { none, taps_inside, taps_with_padding, all_taps };

/** The taps from `first` up to `last` of one window along one axis. */
struct TapRange {
  int64_t first, last;
  int64_t count() const { return last - first; }
};

/** Windows over the spatial axes of one image. Each list has an item for each of those axes. */
struct Window {
  Dims input, output, kernel, strides, dilations, pads_before, pads_after;

  int rank() const { return input.size(); }
  /** The input coordinate of a tap of the window at `position`; it may be in the padding. */
  int64_t coordinate(int axis, int64_t position, int64_t tap) const {
    return position * strides[axis] - pads_before[axis] + tap * dilations[axis];
  }
  /** The taps of the window at `position` that are in the input, or that `divisor` counts. */
  TapRange taps(int axis, int64_t position, Divisor divisor = Divisor::taps_inside) const;
  /** The shape [batch, channels, output...], or the same with the channels last. */
  Dims output_shape(int64_t batch, int64_t channels, bool channels_last = false) const;
};

/** The attributes that describe a window. */
class WindowAttributes {
 public:
  explicit WindowAttributes(const Node& node);

  /** `kernel_shape`, which is empty if the node has none. */
  const Dims& kernel() const { return kernel_; }
  /** The kernel of these convolution weights, which must agree with `kernel_shape`. */
  Dims kernel_of(const Dims& weights) const;

  /** The windows over an image of these extents. */
  Window over(const Dims& input, const Dims& kernel) const;
  /**
   * The windows of the convolution that a transposed one undoes: their output is `output`, and
   * their input is its result. `wanted`, if not empty, fixes that; `extra` extends it.
   */
  Window producing(const Dims& output, const Dims& kernel, const Dims& wanted,
                   const Dims& extra) const;

 private:
  enum class Padding { given, same_upper, same_lower, valid };

  Window start(int rank, const Dims& kernel) const;

  Padding padding_;
  bool round_up_;
  Dims kernel_, strides_, dilations_, pads_;
};

/** An image tensor's extents, in either layout. */
struct ImageShape {
  explicit ImageShape(const Dims& shape, bool channels_last = false);

  int64_t batch, channels;
  Dims spatial;
};

/** The sizes of a convolution of these shapes, checked against each other. */
struct ConvShape {
  ConvShape(const WindowAttributes& attributes, int64_t groups, const ImageShape& x,
            const Dims& weights);

  Window window;
  int64_t batch, channels, filters, groups;
  int64_t group_channels, group_filters;
  int64_t taps, input_pixels, output_pixels;
};

/** For each tap and then each output pixel, the input pixel that it reads, or -1 for padding. */
const int64_t* tap_sources(Context& context, const Window& window);

/** Writes the [channels * taps, output pixels] matrix whose columns are an image's windows. */
template <class T>
void unfold(const T* image, int64_t channels, int64_t input_pixels, const int64_t* sources,
            int64_t source_count, T* columns) {
  for (int64_t c = 0; c < channels; ++c, image += input_pixels, columns += source_count) {
    for (int64_t i = 0; i < source_count; ++i) {
      columns[i] = sources[i] < 0 ? T{} : image[sources[i]];
    }
  }
}

/**
 * Calls `kernel` on all pixels of channels-last images with one or two spatial axes. `whole` gives
 * the first image, the first output, the channels, and what else the kernel needs.
 */
void for_each_window_run(const Context& context, Window window, int64_t batch,
                         const simd::WindowRun& whole, Divisor divisor,
                         void (*kernel)(const simd::WindowRun&));

/** One name for the transposition of bytes and of floats, which serves any four bytes. */
using simd::transpose;
inline void transpose(const float* x, int64_t x_stride, float* y, int64_t y_stride, int64_t rows,
                      int64_t columns) {
  simd::gemm().transpose(x, x_stride, y, y_stride, rows, columns);
}

/** Transposes `count` dense [rows, columns] matrices, which changes an image's layout. */
template <class T>
void transpose_each(const Context& context, const T* x, T* y, int64_t count, int64_t rows,
                    int64_t columns);

}  // namespace ferrule::onnx
