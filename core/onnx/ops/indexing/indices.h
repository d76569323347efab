// Turns tensors of indices into checked positions, for gathering and scattering alike.
#pragma once

#include "ops/common/movement.h"

namespace ferrule::onnx {

/** Slices of a dense tensor, each of `width` elements and starting at `positions[i] * width`. */
struct Slices {
  const int64_t* positions;
  int64_t count;
  int64_t width;
  /** The shape of the slices laid side by side. */
  Dims shape;
};

/** The elements named by `indices` along `axis`, and by their own position along the others. */
Slices slices_along(Context& context, const Dims& shape, const Tensor& indices, int64_t axis);

/** The slices named by the tuples along the last axis of `indices`, after shared batch axes. */
Slices slices_by_tuple(Context& context, const Dims& shape, const Tensor& indices,
                       int64_t batch_axes);

}  // namespace ferrule::onnx
