// Cuts tensors apart, and joins them, along one axis.
#pragma once

#include "kernel/kernel.h"

namespace ferrule::onnx {

/** Copies into `part` the `count` positions of `whole` from `first` on, along `axis`. */
void read_slab(const Tensor& whole, int axis, int64_t first, int64_t count, Tensor& part);

/** The reverse of read_slab. */
void write_slab(Tensor& whole, int axis, int64_t first, int64_t count, const Tensor& part);

/** One position along `axis`, without that axis. It shares the elements if they are adjacent. */
Tensor select_slab(Context& context, const Tensor& whole, int axis, int64_t position);

/** `shape` with a new axis. */
Dims with_axis(Dims shape, int axis, int64_t extent);

}  // namespace ferrule::onnx
