#include "ops/indexing/indices.h"

#include "ops/common/convert.h"

namespace ferrule::onnx {

Slices slices_along(Context& context, const Dims& shape, const Tensor& indices, int64_t axis) {
  const int along = normalize_axis(axis, shape.size());
  bool fits = indices.rank() == shape.size();
  for (int k = 0; k < shape.size() && fits; ++k) fits = k == along || indices.dim(k) <= shape[k];
  require(fits, "indices of shape ", indices.shape(), " do not fit data of shape ", shape);
  auto* positions = context.scratch<int64_t>(indices.size());
  if (indices.size() != 0) {
    const auto* given = elements_as<int64_t>(context, indices);
    const Dims strides = shape.strides();
    Walk(indices.shape(), {indices.shape().strides(), with_extent(strides, along, 0)})
        .visit(context, 1, [&](const Block& block) {
          for (int64_t i = 0; i < block.rows; ++i) {
            for (int64_t j = 0; j < block.columns; ++j) {
              const int64_t at = block.start(0, i) + j;
              positions[at] = block.start(1, i) + j * block.step[1] +
                              normalize_index(given[at], shape[along]) * strides[along];
            }
          }
        });
  }
  return {positions, indices.size(), 1, indices.shape()};
}

Slices slices_by_tuple(Context& context, const Dims& shape, const Tensor& indices,
                       int64_t batch_axes) {
  require(batch_axes >= 0 && batch_axes < indices.rank() &&
              indices.dim(-1) <= shape.size() - batch_axes,
          "indices of shape ", indices.shape(), " do not fit data of shape ", shape, " with ",
          batch_axes, " batch axes");
  const auto first = static_cast<int>(batch_axes);
  const auto last = static_cast<int>(first + indices.dim(-1));
  require(indices.shape().slice(0, first) == shape.slice(0, first), "indices of shape ",
          indices.shape(), " and data of shape ", shape, " differ in their batch axes");
  Dims result = indices.shape().slice(0, indices.rank() - 1);
  const int64_t width = shape.product(last, shape.size());
  // Tuples of no indices take no memory, so there may be any number that name nothing.
  const int64_t count = width == 0 && first == last ? 0 : result.product();
  const int64_t per_batch = result.product(first, result.size());
  result.append(shape.slice(last, shape.size()));

  const auto* given = elements_as<int64_t>(context, indices);
  auto* positions = context.scratch<int64_t>(count);
  for (int64_t i = 0; i < count; ++i) {
    int64_t position = i / per_batch;
    for (int axis = first; axis < last; ++axis) {
      position = checked_multiply(position, shape[axis]) + normalize_index(*given++, shape[axis]);
    }
    positions[i] = position;
  }
  return {positions, count, width, result};
}

}  // namespace ferrule::onnx
