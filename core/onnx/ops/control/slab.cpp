#include "ops/control/slab.h"

namespace ferrule::onnx {
namespace {

// Calls `copy` with the position in the whole, the position in the part and the size of each run.
template <class Copy>
void for_each_run(const Dims& shape, int axis, int64_t first, int64_t count, Copy copy) {
  const int64_t inner = shape.product(axis + 1, shape.size());
  const int64_t outer = count * inner == 0 ? 0 : shape.product(0, axis);
  for (int64_t i = 0; i < outer; ++i) {
    copy((i * shape[axis] + first) * inner, i * count * inner, count * inner);
  }
}

}  // namespace

void read_slab(const Tensor& whole, int axis, int64_t first, int64_t count, Tensor& part) {
  for_each_run(whole.shape(), axis, first, count, [&](int64_t there, int64_t here, int64_t size) {
    part.copy_from(here, whole, there, size);
  });
}

void write_slab(Tensor& whole, int axis, int64_t first, int64_t count, const Tensor& part) {
  for_each_run(whole.shape(), axis, first, count, [&](int64_t there, int64_t here, int64_t size) {
    whole.copy_from(there, part, here, size);
  });
}

Tensor select_slab(Context& context, const Tensor& whole, int axis, int64_t position) {
  Dims shape = whole.shape();
  shape.erase(axis);
  if (shape.product(0, axis) == 1) return whole.part(position * shape.product(), shape);
  Tensor part = context.temporary(whole.dtype(), shape);
  read_slab(whole, axis, position, 1, part);
  return part;
}

Dims with_axis(Dims shape, int axis, int64_t extent) {
  shape.insert(axis, extent);
  return shape;
}

}  // namespace ferrule::onnx
