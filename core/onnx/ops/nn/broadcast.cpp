#include "ops/nn/broadcast.h"

namespace ferrule::onnx {

Dims strides_as(const Dims& shape, const Dims& target) {
  Dims strides(target.size());
  const int extra = target.size() - shape.size();
  int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    require(extra >= 0 && (shape[axis] == 1 || shape[axis] == target[extra + axis]), "shape ",
            shape, " does not broadcast to ", target);
    if (shape[axis] != 1) strides[extra + axis] = stride;
    stride = checked_multiply(stride, shape[axis]);
  }
  return strides;
}

int64_t offset_of(int64_t position, const Dims& shape, const Dims& strides) {
  int64_t offset = 0;
  for (int axis = shape.size() - 1; axis >= 0 && position > 0; --axis) {
    offset += position % shape[axis] * strides[axis];
    position /= shape[axis];
  }
  return offset;
}

Tensor expanded(Context& context, const Tensor& x, const Dims& target) {
  const Dims strides = strides_as(x.shape(), target);
  if (x.size() == target.product()) return x.reshaped(target);
  Tensor result = context.temporary(x.dtype(), target);
  const int64_t length = target.back(), step = strides.back();
  dispatch_by_size(x.dtype(), [&]<class T>() {
    for (int64_t first = 0; first < result.size(); first += length) {
      const T* from = x.data<T>() + offset_of(first, target, strides);
      T* to = result.data<T>() + first;
      for (int64_t i = 0; i < length; ++i) to[i] = from[i * step];
    }
  });
  return result;
}

bool next_index(Dims& index, const Dims& extents) {
  for (int axis = index.size() - 1; axis >= 0; --axis) {
    if (++index[axis] < extents[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

void require_shape(const Tensor& tensor, const Dims& shape, const char* name) {
  require(tensor.shape() == shape, name, " has shape ", tensor.shape(), ", but needs ", shape);
}

void require_rank(const Tensor& tensor, int rank, const char* name) {
  require(tensor.rank() == rank, name, " has shape ", tensor.shape(), ", but needs rank ", rank);
}

}  // namespace ferrule::onnx
