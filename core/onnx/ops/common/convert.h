// Conversion between dtypes. It also lets a kernel serve rare dtypes with the code of common ones.
#pragma once

#include "ops/common/minifloat.h"

namespace ferrule::onnx {
inline namespace common {

/**
 * Converts dense elements, as Cast does. Integers wrap. Floats that become integers are truncated
 * and saturated, with NaN as 0. float32, float64 and int64 work in every build.
 */
void convert_elements(DType from, const void* source, DType to, void* target, int64_t count,
                      const Narrowing& narrowing = {});

/** Converts `source` into `target`, which has as many elements. */
void convert_tensor(const Context& context, const Tensor& source, Tensor& target,
                    const Narrowing& narrowing = {});

/** `x` itself if it has this dtype, else a converted temporary. */
Tensor converted(Context& context, const Tensor& x, DType dtype);

/** The types that widened() gives. */
using Wide = Types<float, double, int64_t, uint64_t>;

/** `x` with the narrowest of the Wide types that is of its kind and holds all of its values. */
Tensor widened(Context& context, const Tensor& x);

/** `x` as float32 if that holds all of its dtype's values, else as float64. */
Tensor as_floating(Context& context, const Tensor& x);

/** Whether a dtype is a signed or an unsigned integer. */
bool is_integer(DType dtype);

/** The elements of `x` as `T`, to be read until the kernel returns. */
template <class T>
const T* elements_as(Context& context, const Tensor& x) {
  if (x.dtype() == dtype_of<T>) return x.data<T>();
  T* copy = context.scratch<T>(x.size());
  convert_elements(x.dtype(), x.raw(), dtype_of<T>, copy, x.size());
  return copy;
}

/** An output that a kernel computes in another dtype than its own. */
class StagedOutput {
 public:
  StagedOutput(Context& context, int index, DType dtype, const Dims& shape, DType working)
      : output_(context.output(index, dtype, shape)),
        staged_(dtype == working ? output_ : context.temporary(working, shape)) {}

  /** What the kernel fills. */
  Tensor& operator*() { return staged_; }
  Tensor* operator->() { return &staged_; }

  /** Converts the elements into the output. */
  void commit(const Context& context) {
    if (staged_.dtype() != output_.dtype()) convert_tensor(context, staged_, output_);
  }

 private:
  Tensor output_;
  Tensor staged_;
};

}  // namespace common
}  // namespace ferrule::onnx
