#include "ops/common/movement.h"

#include "simd/simd.h"

namespace ferrule::onnx {
inline namespace common {
namespace {

constexpr double kCostPerByte = 0.05;

/** Transposes a few rows, as shuffles of channels and of pixels do. A fixed count vectorises. */
template <int kRows>
void interleave(const float* __restrict from, int64_t stride, float* __restrict to, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
#pragma GCC unroll 4
    for (int row = 0; row < kRows; ++row) to[i * kRows + row] = from[row * stride + i];
  }
}

/** Copies a block of 4-byte elements, if it is a transposition that has a faster way. */
bool transpose_block(const Block& block, const float* from, float* to) {
  if (block.row_step[0] != 1 || block.step[0] <= 1 || block.step[1] != 1 || block.rows < 8)
    return false;
  if (block.columns >= 8) {
    simd::gemm().transpose(from, block.step[0], to, block.row_step[1], block.columns, block.rows);
    return true;
  }
  if (block.row_step[1] != block.columns || (block.columns != 2 && block.columns != 4))
    return false;
  (block.columns == 2 ? interleave<2> : interleave<4>)(from, block.step[0], to, block.rows);
  return true;
}

/** Copies a block whose operand 0 is the source and 1 the target. */
template <class T>
void copy_block(const Block& block, const T* source, T* target) {
  const int64_t from_step = block.step[0];
  const int64_t to_step = block.step[1];
  if constexpr (sizeof(T) == sizeof(float)) {
    const auto* from = reinterpret_cast<const float*>(source + block.offset[0]);
    if (transpose_block(block, from, reinterpret_cast<float*>(target + block.offset[1]))) return;
  }
  const bool dense = to_step == 1 && from_step == 1 && block.columns > 4;
  // A transposition goes in strips, so that the cache lines that it reads are used up.
  const int64_t strip = from_step > 1 && block.row_step[0] == 1 ? 16 : block.columns;
  const int64_t rows = block.rows;
  const int64_t from_row = block.row_step[0];
  const int64_t to_row = block.row_step[1];
  for (int64_t first = 0; first < block.columns; first += strip) {
    const int64_t count = std::min(strip, block.columns - first);
    for (int64_t i = 0; i < rows; ++i) {
      const T* from = source + block.offset[0] + i * from_row + first * from_step;
      T* to = target + block.offset[1] + i * to_row + first * to_step;
      if (dense) {
        std::copy_n(from, count, to);
      } else if (from_step == 0 && to_step == 1) {
        std::fill_n(to, count, T(*from));
      } else {
#pragma GCC unroll 4
        for (int64_t j = 0; j < count; ++j) to[j * to_step] = from[j * from_step];
      }
    }
  }
}

}  // namespace

void copy_strided(const Context& context, const Dims& shape, const Tensor& source,
                  const Layout& from, Tensor& target, const Layout& to) {
  require_same_dtype(source, target);
  dispatch_by_size(source.dtype(), [&]<class T>() {
    Walk(shape, {from.strides, to.strides})
        .visit(context, kCostPerByte * sizeof(T), [&](const Block& block) {
          copy_block(block, source.data<T>() + from.offset, target.data<T>() + to.offset);
        });
  });
}

void copy_permuted(const Context& context, const Tensor& source, const Dims& shape,
                   const Dims& permutation, Tensor& target) {
  if (target.size() == 0) return;
  const Dims strides = shape.strides();
  Dims extents;
  Layout from;
  for (const int64_t axis : permutation) {
    if (shape[axis] == 1) continue;
    if (!extents.empty() && from.strides.back() == strides[axis] * shape[axis]) {
      extents.back() *= shape[axis];
      from.strides.back() = strides[axis];
    } else {
      extents.push_back(shape[axis]);
      from.strides.push_back(strides[axis]);
    }
  }
  Layout to{extents.strides()};
  // Each block should span the axis that is dense in the source, beside the target's.
  const int beside = extents.size() - 2;
  for (int axis = 0; axis < beside; ++axis) {
    if (from.strides[axis] != 1) continue;
    for (Dims* list : {&extents, &from.strides, &to.strides}) {
      std::swap((*list)[axis], (*list)[beside]);
    }
  }
  copy_strided(context, extents, source, from, target, to);
}

void fill_with(const Context& context, Tensor& target, const Tensor& source, int64_t index) {
  copy_strided(context, {target.size()}, source, {{0}, index}, target, {{1}});
}

void take(const Context& context, const Tensor& source, const AxisView& view,
          const int64_t* positions, int64_t count, Tensor& target) {
  if (target.size() == 0) return;
  dispatch_by_size(source.dtype(), [&]<class T>() {
    const double cost = 1 + kCostPerByte * sizeof(T) * static_cast<double>(view.inner);
    context.parallel_for(view.outer * count, cost, [&](int64_t first, int64_t last) {
      const int64_t inner = view.inner;
      T* to = target.data<T>() + first * inner;
      for (int64_t outer = first / count; outer * count < last; ++outer) {
        const T* from = source.data<T>() + outer * view.extent * inner;
        const int64_t* at = positions + std::max<int64_t>(first - outer * count, 0);
        const int64_t* end = positions + std::min(last - outer * count, count);
        if (inner == 1) {
          for (; at < end; ++at) *to++ = from[*at];
        } else {
          for (; at < end; ++at) to = std::copy_n(from + *at * inner, inner, to);
        }
      }
    });
  });
}

Tensor taken(Context& context, const Tensor& source, int axis, const int64_t* positions,
             int64_t count) {
  Tensor result = context.temporary(source.dtype(), with_extent(source.shape(), axis, count));
  take(context, source, AxisView(source.shape(), axis), positions, count, result);
  return result;
}

}  // namespace common
}  // namespace ferrule::onnx
