// With the channels last, each window is a few contiguous runs of the padded image.
#pragma once

#include "ops/nn/window.h"
#include "simd/gemm.h"

namespace ferrule::onnx {

/** The input of a convolution as padded, channels-last images, a few at a time. */
class PaddedImages {
 public:
  /** For a convolution that has results. `channels_last` is the input's layout. */
  PaddedImages(Context& context, const ConvShape& shape, bool channels_last);

  /** Copies `count` images of floats or bytes to `y`, with `padding` around them. */
  template <class T>
  void fill(const Context& context, const T* x, int64_t count, T padding, T* y) const;

  /** How many images go together, and their elements. */
  int64_t at_once, size;
  /** Whether the input can be read where it is. */
  bool is_as_given;
  /** Their windows as the rows of a matrix, but for its `data` and `count`. */
  MatrixRows windows;

 private:
  const ConvShape& shape_;
  bool channels_last_;
  Dims extents_;
};

}  // namespace ferrule::onnx
