// Copying and casting elements between any two layouts.
#include <algorithm>
#include <cstring>

#include "array/array.h"
#include "array/element.h"
#include "value/describe.h"
#include "value/error.h"
#include "value/number.h"

namespace ferrule::runtime {
namespace {

/// One axis of a copy, with strides in bytes.
struct Axis {
  int64_t extent;
  int64_t source;
  int64_t target;
};

template <size_t Size>
void move_items(const char* source, char* target, Axis axis) {
  for (int64_t i = 0; i < axis.extent; ++i) {
    std::memcpy(target + i * axis.target, source + i * axis.source, Size);
  }
}

/// Copies one array's elements to another of the same shape, which it does not overlap.
class Transfer {
 public:
  Transfer(const Array& source, const Array& target)
      : source_(source), target_(target), from_(source.tensor.dtype), to_(target.tensor.dtype) {
    if (from_ != to_) {
      reader_ = codec_for(from_);
      writer_ = codec_for(to_);
    }
  }

  void run() {
    if (source_.count == 0) return;
    collect_axes(source_.tensor, target_.tensor);
    walk(0, source_.data(), target_.data());
  }

 private:
  // A transposed copy goes in squares of this side, whose rows stay in the cache.
  static constexpr int64_t kTile = 32;

  // Neighbouring axes that are evenly spaced on both sides become one, so that rows are long.
  void collect_axes(const DLTensor& source, const DLTensor& target) {
    const auto from_size = static_cast<int64_t>(item_size(from_));
    const auto to_size = static_cast<int64_t>(item_size(to_));
    for (int32_t i = 0; i < source.ndim; ++i) {
      if (source.shape[i] == 1) continue;
      const Axis axis{source.shape[i], source.strides[i] * from_size, target.strides[i] * to_size};
      Axis* outer = rank_ ? &axes_[rank_ - 1] : nullptr;
      if (outer && outer->source == axis.source * axis.extent &&
          outer->target == axis.target * axis.extent) {
        *outer = {outer->extent * axis.extent, axis.source, axis.target};
      } else {
        axes_[rank_++] = axis;
      }
    }
    if (rank_ == 0) axes_[rank_++] = {1, 0, 0};
  }

  void walk(int32_t depth, const char* source, char* target) const {
    const Axis& axis = axes_[depth];
    if (depth == rank_ - 1) return row(source, target, axis);
    const Axis& inner = axes_[depth + 1];
    // With a short last axis, such as an image's channels, the rows run along the one before it.
    if (depth == rank_ - 2 && inner.extent < kTile / 4 && axis.extent > inner.extent) {
      return tiles(source, target, inner, axis);
    }
    if (depth == rank_ - 2 && (std::abs(inner.source) > std::abs(axis.source) ||
                               std::abs(inner.target) > std::abs(axis.target))) {
      return tiles(source, target, axis, inner);
    }
    for (int64_t i = 0; i < axis.extent; ++i) {
      walk(depth + 1, source + i * axis.source, target + i * axis.target);
    }
  }

  void tiles(const char* source, char* target, Axis outer, Axis inner) const {
    for (int64_t top = 0; top < outer.extent; top += kTile) {
      for (int64_t left = 0; left < inner.extent; left += kTile) {
        const Axis part{std::min(kTile, inner.extent - left), inner.source, inner.target};
        for (int64_t i = top; i < std::min(top + kTile, outer.extent); ++i) {
          row(source + i * outer.source + left * inner.source,
              target + i * outer.target + left * inner.target, part);
        }
      }
    }
  }

  void row(const char* source, char* target, Axis axis) const {
    if (from_ != to_) return cast_row(source, target, axis);
    const size_t size = item_size(from_);
    if (from_ == kStringDType) {
      for (int64_t i = 0; i < axis.extent; ++i) {
        write_element(to_, target + i * axis.target,
                      *read_element(from_, source + i * axis.source));
      }
    } else if (axis.source == axis.target && axis.source == static_cast<int64_t>(size)) {
      std::memcpy(target, source, size * axis.extent);
    } else if (size == 1) {
      move_items<1>(source, target, axis);
    } else if (size == 2) {
      move_items<2>(source, target, axis);
    } else if (size == 4) {
      move_items<4>(source, target, axis);
    } else if (size == 8) {
      move_items<8>(source, target, axis);
    } else {
      for (int64_t i = 0; i < axis.extent; ++i) {
        std::memcpy(target + i * axis.target, source + i * axis.source, size);
      }
    }
  }

  void cast_row(const char* source, char* target, Axis axis) const {
    constexpr int64_t kBatch = 128;
    Number numbers[kBatch];
    for (int64_t done = 0; done < axis.extent; done += kBatch) {
      const int64_t count = std::min(kBatch, axis.extent - done);
      reader_.read(source + done * axis.source, axis.source, count, numbers);
      writer_.write(numbers, count, target + done * axis.target, axis.target);
    }
  }

  const Array& source_;
  const Array& target_;
  DLDataType from_;
  DLDataType to_;
  Codec reader_{};
  Codec writer_{};
  int32_t rank_ = 0;
  Axis axes_[FERRULE_MAX_RANK];
};

bool may_overlap(const Array& a, const Array& b) {
  const auto size = static_cast<int64_t>(item_size(a.tensor.dtype));
  const auto address = [&](const Array& array, int64_t element) {
    return reinterpret_cast<uintptr_t>(array.data()) + element * size;
  };
  return address(a, a.reach.low) < address(b, b.reach.high + 1) &&
         address(b, b.reach.low) < address(a, a.reach.high + 1);
}

void assign(Array& target, Array& source) {
  require_addressable(target);
  require_addressable(source);
  require_writable(target);
  const DLTensor& to = target.tensor;
  const DLTensor& from = source.tensor;
  const bool same_type = to.dtype == from.dtype && to.ndim == from.ndim;
  if (!same_type || !std::equal(to.shape, to.shape + to.ndim, from.shape)) {
    fail(same_type ? FERRULE_KIND_VALUE : FERRULE_KIND_TYPE,
         {"cannot copy ", describe(object_value(&source)), " into ",
          describe(object_value(&target))});
  }
  const Ref<Array> apart =
      may_overlap(target, source) ? copy_array(source, from.dtype) : Ref<Array>();
  Transfer(apart ? *apart : source, target).run();
}

}  // namespace

Ref<Array> copy_array(const Array& array, DLDataType dtype) {
  const DLTensor& tensor = array.tensor;
  const bool whole_bytes = array.packed() && array.contiguous() && dtype == tensor.dtype &&
                           device_class(tensor.device) == kDLCPU;
  if (!whole_bytes) require_addressable(array);
  if (tensor.dtype.code == kDLComplex && dtype.code != kDLComplex) {
    fail(FERRULE_KIND_TYPE, {"a cast from ", dtype_name(tensor.dtype), " to ", dtype_name(dtype),
                             " would lose the imaginary part"});
  }
  Ref<Array> copy = create_array(dtype, tensor.ndim, tensor.shape, false);
  copy->flags = array.flags & kArrayPadded;
  if (whole_bytes) {
    std::copy_n(array.data(), array.dense_size(), copy->data());
  } else {
    Transfer(array, *copy).run();
  }
  return copy;
}

}  // namespace ferrule::runtime

using namespace ferrule::runtime;

ferrule_status ferrule_array_copy(ferrule_object* array, const DLDataType* dtype,
                                  ferrule_value* result) {
  return answer(result, [&] {
    const Array& source = expect<Array>(array);
    return copy_array(source, dtype ? *dtype : source.tensor.dtype);
  });
}

ferrule_status ferrule_array_assign(ferrule_object* target, ferrule_object* source,
                                    ferrule_value* result) {
  return answer(result, [&] {
    assign(expect<Array>(target), expect<Array>(source));
    return Value();
  });
}
