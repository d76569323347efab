// Moving elements of any dtype, by their size alone.
#pragma once

#include "ops/common/walk.h"

namespace ferrule::onnx {
inline namespace common {

/** Where the positions of some shape lie within a tensor, in elements. */
struct Layout {
  Dims strides;
  int64_t offset = 0;
};

/** Copies the positions of `shape` between tensors of one dtype. The caller checks the bounds. */
void copy_strided(const Context& context, const Dims& shape, const Tensor& source,
                  const Layout& from, Tensor& target, const Layout& to);

/** Fills `target` with the elements of `source`, seen with `shape` and with its axes permuted. */
void copy_permuted(const Context& context, const Tensor& source, const Dims& shape,
                   const Dims& permutation, Tensor& target);

/** Sets every element of `target` to element `index` of `source`. */
void fill_with(const Context& context, Tensor& target, const Tensor& source, int64_t index = 0);

/**
 * Fills `target`, seen as [outer, count, inner], with the slices of `source` at `positions` along
 * the axis of `view`. The caller checks the positions.
 */
void take(const Context& context, const Tensor& source, const AxisView& view,
          const int64_t* positions, int64_t count, Tensor& target);

/** As take(), into a new temporary. */
Tensor taken(Context& context, const Tensor& source, int axis, const int64_t* positions,
             int64_t count);

/** `index` in [0, extent), counting a negative one from the end. Any other is an error. */
inline int64_t normalize_index(int64_t index, int64_t extent) {
  if (index < -extent || index >= extent) [[unlikely]] {
    fail_index("the index ", index, " is out of range for an axis of extent ", extent);
  }
  return index < 0 ? index + extent : index;
}

/** Fails unless two inputs have one dtype. */
inline void require_same_dtype(const Tensor& a, const Tensor& b) {
  require(a.dtype() == b.dtype(), "the inputs mix ", a.dtype(), " and ", b.dtype());
}

}  // namespace common
}  // namespace ferrule::onnx
