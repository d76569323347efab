// Reading a tensor as if it had a larger shape.
#pragma once

#include "kernel/kernel.h"

namespace ferrule::onnx {

/** The strides that read `shape` as `target`: zero where it repeats. A mismatch is an error. */
Dims strides_as(const Dims& shape, const Dims& target);

/** The offset, by `strides`, of the element that has this row-major position in `shape`. */
int64_t offset_of(int64_t position, const Dims& shape, const Dims& strides);

/** `x` repeated to fill `target`, or `x` itself if it already does. */
Tensor expanded(Context& context, const Tensor& x, const Dims& target);

/** Steps `index` to the next position below `extents`. After the last it returns false. */
bool next_index(Dims& index, const Dims& extents);

/** The elements of an optional input, which must have `count` of them, or null. */
template <class T>
const T* optional_values(const Context& context, int index, int64_t count, const char* name) {
  const Tensor* tensor = context.optional_input(index);
  if (tensor == nullptr) return nullptr;
  require(tensor->size() == count, name, " has shape ", tensor->shape(), ", but needs ", count,
          " values");
  return tensor->data<T>();
}

/** Fails unless `tensor` has exactly this shape. */
void require_shape(const Tensor& tensor, const Dims& shape, const char* name);
/** Fails unless `tensor` has this many axes. */
void require_rank(const Tensor& tensor, int rank, const char* name);

}  // namespace ferrule::onnx
