// Slicing, reshaping and transposing: new layouts over the same memory.
#include <algorithm>

#include "array/array.h"
#include "array/element.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

/// A shape and strides being edited.
struct Layout {
  explicit Layout(const DLTensor& tensor) : rank(tensor.ndim) {
    std::copy_n(tensor.shape, rank, shape);
    std::copy_n(tensor.strides, rank, strides);
  }
  Ref<Array> view(Array& array, int64_t offset = 0) const {
    return view_array(array, rank, shape, strides, offset);
  }

  int32_t rank;
  int64_t shape[FERRULE_MAX_RANK];
  int64_t strides[FERRULE_MAX_RANK];
};

int32_t resolve_axis(const Array& array, int32_t axis) {
  const int32_t rank = array.tensor.ndim;
  if (axis < -rank || axis >= rank) {
    fail(FERRULE_KIND_INDEX, {"axis ", axis, " is out of range for an array of rank ", rank});
  }
  return axis < 0 ? axis + rank : axis;
}

Ref<Array> slice(Array& array, int32_t axis, int64_t start, int64_t stop, int64_t step) {
  axis = resolve_axis(array, axis);
  if (step == 0) fail(FERRULE_KIND_VALUE, {"a slice's step cannot be 0"});
  step = std::max(step, -INT64_MAX);
  Layout layout(array.tensor);
  const int64_t extent = layout.shape[axis];
  const int64_t shift = step < 0 ? -1 : 0;
  const auto clamp = [&](int64_t bound) {
    return std::clamp(bound < 0 ? bound + extent : bound, shift, extent + shift);
  };
  start = clamp(start);
  const int64_t distance = step < 0 ? start - clamp(stop) : clamp(stop) - start;
  const int64_t length = distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0;
  const int64_t offset = length > 0 ? start * layout.strides[axis] : 0;
  layout.shape[axis] = length;
  if (length > 1) layout.strides[axis] *= step;
  return layout.view(array, offset);
}

Ref<Array> select(Array& array, int32_t axis, int64_t index) {
  axis = resolve_axis(array, axis);
  Layout layout(array.tensor);
  const int64_t offset = resolve_index(array, axis, index) * layout.strides[axis];
  std::copy(layout.shape + axis + 1, layout.shape + layout.rank, layout.shape + axis);
  std::copy(layout.strides + axis + 1, layout.strides + layout.rank, layout.strides + axis);
  --layout.rank;
  return layout.view(array, offset);
}

/// Fills in an extent of -1, and returns whether the shape then has `count` elements.
bool complete_shape(Layout& layout, int64_t count) {
  int64_t known = 1;
  int64_t* open = nullptr;
  for (int32_t axis = 0; axis < layout.rank; ++axis) {
    int64_t& extent = layout.shape[axis];
    if (extent == -1 && !open) {
      open = &extent;
    } else if (extent < 0 || __builtin_mul_overflow(known, extent, &known)) {
      return false;
    }
  }
  if (!open) return known == count;
  if (known == 0 || count % known != 0) return false;
  *open = count / known;
  return true;
}

// From the last axis on, the new extents are cut out of evenly spaced runs of the old elements.
bool fit_strides(const DLTensor& old, Layout& layout) {
  int32_t next = old.ndim - 1;
  int64_t run = 1;
  int64_t stride = 1;
  for (int32_t axis = layout.rank; axis-- > 0;) {
    const int64_t extent = layout.shape[axis];
    for (; run % extent != 0; --next) {
      if (old.shape[next] == 1) continue;
      if (run == 1) stride = old.strides[next];
      int64_t following = 0;
      if (__builtin_mul_overflow(stride, run, &following) || old.strides[next] != following) {
        return false;
      }
      run *= old.shape[next];
    }
    layout.strides[axis] = stride;
    run /= extent;
    if (run > 1) stride *= extent;
  }
  return true;
}

Ref<Array> reshape(Array& array, int32_t rank, const int64_t* shape) {
  require_rank(rank, shape);
  const auto refuse = [&](const char* reason) {
    fail(FERRULE_KIND_VALUE,
         {"cannot reshape an array of shape ", shape_text(array.tensor.ndim, array.tensor.shape),
          " to ", shape_text(rank, shape), reason});
  };
  Layout layout(array.tensor);
  layout.rank = rank;
  std::copy_n(shape, rank, layout.shape);
  if (!complete_shape(layout, array.count)) refuse("");
  if (array.contiguous()) return view_array(array, rank, layout.shape, nullptr, 0);
  if (!fit_strides(array.tensor, layout)) refuse(" as a view; copy it first");
  return layout.view(array);
}

Ref<Array> transpose(Array& array, int32_t count, const int32_t* axes) {
  Layout layout(array.tensor);
  if (axes && count != layout.rank) {
    fail(FERRULE_KIND_VALUE, {"transpose needs ", layout.rank, " axes, got ", count});
  }
  uint64_t seen = 0;
  for (int32_t axis = 0; axis < layout.rank; ++axis) {
    const int32_t from = axes ? resolve_axis(array, axes[axis]) : layout.rank - 1 - axis;
    if (seen >> from & 1) fail(FERRULE_KIND_VALUE, {"transpose got axis ", from, " twice"});
    seen |= uint64_t{1} << from;
    layout.shape[axis] = array.tensor.shape[from];
    layout.strides[axis] = array.tensor.strides[from];
  }
  return layout.view(array);
}

}  // namespace
}  // namespace ferrule::runtime

using namespace ferrule::runtime;

ferrule_status ferrule_array_view(ferrule_object* array, int32_t rank, const int64_t* shape,
                                  const int64_t* strides, int64_t offset, uint32_t flags,
                                  ferrule_value* result) {
  return answer(result, [&] {
    require_flags(flags, FERRULE_ARRAY_READ_ONLY);
    return view_array(expect<Array>(array), rank, shape, strides, offset,
                      flags & FERRULE_ARRAY_READ_ONLY);
  });
}

ferrule_status ferrule_array_slice(ferrule_object* array, int32_t axis, int64_t start, int64_t stop,
                                   int64_t step, ferrule_value* result) {
  return answer(result, [&] { return slice(expect<Array>(array), axis, start, stop, step); });
}

ferrule_status ferrule_array_select(ferrule_object* array, int32_t axis, int64_t index,
                                    ferrule_value* result) {
  return answer(result, [&] { return select(expect<Array>(array), axis, index); });
}

ferrule_status ferrule_array_reshape(ferrule_object* array, int32_t rank, const int64_t* shape,
                                     ferrule_value* result) {
  return answer(result, [&] { return reshape(expect<Array>(array), rank, shape); });
}

ferrule_status ferrule_array_transpose(ferrule_object* array, int32_t count, const int32_t* axes,
                                       ferrule_value* result) {
  return answer(result, [&] { return transpose(expect<Array>(array), count, axes); });
}
