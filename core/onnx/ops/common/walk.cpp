#include "ops/common/walk.h"

namespace ferrule::onnx {
inline namespace common {

Walk::Walk(const Dims& shape, std::initializer_list<Dims> strides)
    : size_(shape.product()), operands_(static_cast<int>(strides.size())) {
  if (size_ == 0) return;
  const Dims* given = strides.begin();
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (shape[axis] == 1) continue;
    bool merges = !extents_.empty();
    for (int k = 0; k < operands_ && merges; ++k) {
      merges = given[k][axis] == strides_[k].back() * extents_.back();
    }
    if (merges) {
      extents_.back() *= shape[axis];
    } else {
      extents_.push_back(shape[axis]);
      for (int k = 0; k < operands_; ++k) strides_[k].push_back(given[k][axis]);
    }
  }
  if (extents_.size() < 2) {
    extents_.resize(2, 1);
    for (int k = 0; k < operands_; ++k) strides_[k].resize(2, 0);
  }
}

void Walk::visit(int64_t first, int64_t last, BlockTask task) const {
  if (first >= last) return;
  Block block{};
  for (int k = 0; k < operands_; ++k) {
    block.step[k] = strides_[k][0];
    block.row_step[k] = strides_[k][1];
  }
  const int64_t width = extents_[0];
  const int64_t height = extents_[1];
  for (int64_t at = first; at < last; at += block.rows * block.columns) {
    block.offset = {};
    int64_t rest = at;
    for (int axis = 0; rest != 0; ++axis) {
      const int64_t index = rest % extents_[axis];
      rest /= extents_[axis];
      for (int k = 0; k < operands_; ++k) block.offset[k] += index * strides_[k][axis];
    }
    block.columns = std::min(width - at % width, last - at);
    block.rows =
        block.columns < width ? 1 : std::min(height - at / width % height, (last - at) / width);
    task(block);
    if (block.columns < width || block.rows < height || extents_.size() == 2) continue;
    // Whole blocks follow each other along the third axis, and need no divisions.
    const int64_t area = width * height;
    for (int64_t i = at / area % extents_[2] + 1; i < extents_[2] && last - at - area >= area;
         ++i) {
      at += area;
      for (int k = 0; k < operands_; ++k) block.offset[k] += strides_[k][2];
      task(block);
    }
  }
}

void Walk::visit(const Context& context, double cost, BlockTask task) const {
  context.parallel_for(size_, cost, [&](int64_t first, int64_t last) { visit(first, last, task); });
}

Dims broadcast_strides(const Dims& from, const Dims& to) {
  Dims strides(to.size());
  const int skipped = to.size() - from.size();
  int64_t stride = 1;
  for (int axis = from.size() - 1; axis >= 0; --axis) {
    if (from[axis] == 1) continue;
    strides[skipped + axis] = stride;
    stride = checked_multiply(stride, from[axis]);
  }
  return strides;
}

Dims normalize_axes(const Dims& axes, int rank) {
  Dims result;
  Dims seen(rank);
  for (const int64_t given : axes) {
    const int axis = normalize_axis(given, rank);
    require(seen[axis]++ == 0, "the axes ", axes, " name axis ", axis, " twice");
    result.push_back(axis);
  }
  return result;
}

Dims all_axes(int rank) {
  Dims axes(rank);
  for (int axis = 0; axis < rank; ++axis) axes[axis] = axis;
  return axes;
}

Dims with_extent(Dims shape, int axis, int64_t extent) {
  shape[axis] = extent;
  return shape;
}

}  // namespace common
}  // namespace ferrule::onnx
