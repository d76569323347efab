#include "array/array.h"

#include <algorithm>

#include "value/describe.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

constexpr size_t kAlignment = 64;

[[noreturn, gnu::cold, gnu::noinline]] void fail_numbers(const char* kind, const char* before,
                                                         int32_t rank, const int64_t* numbers,
                                                         Pieces after) {
  fail(kind, {before, shape_text(rank, numbers), cat(after)});
}

/// The number of elements. Even an empty shape must have strides that fit.
int64_t count_elements(DLDataType dtype, int32_t rank, const int64_t* shape) {
  require_rank(rank, shape);
  if (dtype.bits == 0 || dtype.lanes == 0 ||
      (dtype.code == FERRULE_DTYPE_STRING && dtype != kStringDType)) {
    fail(FERRULE_KIND_TYPE, {"invalid dtype ", dtype_name(dtype)});
  }
  auto bytes = static_cast<int64_t>(item_size(dtype));
  int64_t count = 1;
  for (int32_t axis = 0; axis < rank; ++axis) {
    if (shape[axis] < 0) {
      fail_numbers(FERRULE_KIND_VALUE, "the shape ", rank, shape, {" has a negative extent"});
    }
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(shape[axis], 1), &bytes)) {
      fail_numbers(FERRULE_KIND_VALUE, "the size of an array of shape ", rank, shape,
                   {" overflows 64 bits"});
    }
    count *= shape[axis];
  }
  return count;
}

Reach measure_reach(const DLTensor& tensor) {
  Reach reach{0, 0};
  bool overflow = false;
  for (int32_t axis = 0; axis < tensor.ndim; ++axis) {
    int64_t step = 0;
    overflow |= __builtin_mul_overflow(tensor.shape[axis] - 1, tensor.strides[axis], &step);
    int64_t& end = step < 0 ? reach.low : reach.high;
    overflow |= __builtin_add_overflow(end, step, &end);
  }
  int64_t span = 0;
  overflow |= __builtin_sub_overflow(reach.high, reach.low, &span);
  if (overflow || span >= INT64_MAX / static_cast<int64_t>(item_size(tensor.dtype))) {
    fail_numbers(FERRULE_KIND_VALUE, "the strides ", tensor.ndim, tensor.strides,
                 {" overflow 64 bits"});
  }
  return reach;
}

/// An array with a checked copy of `layout`, and `extra` bytes after its strides.
Ref<Array> lay_out(const DLTensor& layout, int64_t count, size_t extra = 0, bool zeroed = false) {
  const auto rank = static_cast<size_t>(layout.ndim);
  Ref<Array> array = make<Array>(2 * rank * sizeof(int64_t) + extra, zeroed);
  DLTensor& tensor = array->tensor = layout;
  tensor.shape = trailing<int64_t>(array.get());
  tensor.strides = tensor.shape + rank;
  int64_t dense = 1;
  for (size_t axis = rank; axis-- > 0;) {
    tensor.shape[axis] = layout.shape[axis];
    // A stride that is never stepped along may be anything, so it is made harmless.
    const bool used = layout.strides && count > 0 && layout.shape[axis] > 1;
    tensor.strides[axis] = used ? layout.strides[axis] : dense;
    dense *= std::max<int64_t>(layout.shape[axis], 1);
  }
  // Many consumers of DLPack ignore the offset.
  if (has_plain_addresses(layout.device)) {
    tensor.data = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(tensor.data) +
                                          std::exchange(tensor.byte_offset, 0));
  }
  array->count = count;
  if (count > 0) array->reach = layout.strides ? measure_reach(tensor) : Reach{0, count - 1};
  return array;
}

/// As lay_out, with room for `bytes` of aligned elements.
Ref<Array> allocate(const DLTensor& layout, int64_t count, size_t bytes, bool zeroed) {
  try {
    return lay_out(layout, count, bytes + kAlignment, zeroed);
  } catch (const std::bad_alloc&) {
    fail(FERRULE_KIND_MEMORY, {"cannot allocate ", bytes, " bytes for an array of shape ",
                               shape_text(layout.ndim, layout.shape)});
  }
}

void count_as_live(Array& array, size_t bytes) {
  array.native_bytes = bytes;
  meter.array_bytes.fetch_add(static_cast<int64_t>(bytes), std::memory_order_relaxed);
}

}  // namespace

Array::~Array() {
  if (!native_bytes) return;
  meter.array_bytes.fetch_sub(static_cast<int64_t>(native_bytes), std::memory_order_relaxed);
  if (holds_strings()) {
    std::for_each_n(reinterpret_cast<Blob**>(data()), count, ferrule_object_release);
  }
}

std::string Array::description() const {
  return describe_array(tensor, read_only(), extension ? extension->type : nullptr);
}

void require_rank(int32_t rank, const void* shape) {
  if (rank < 0 || rank > FERRULE_MAX_RANK) {
    fail(FERRULE_KIND_VALUE, {"an array's rank must be 0 to ", FERRULE_MAX_RANK, ", not ", rank});
  }
  if (rank > 0) required(shape, "shape");
}

void require_addressable(const Array& array) {
  if (device_class(array.tensor.device) != kDLCPU) {
    fail(FERRULE_KIND_TYPE,
         {"the array is on ", device_text(array.tensor.device), ", where the CPU cannot read it"});
  }
  if (array.packed()) {
    fail(FERRULE_KIND_TYPE, {"packed ", dtype_name(array.tensor.dtype),
                             " elements can be passed on, but not read one by one"});
  }
}

void require_writable(const Array& array) {
  if (array.read_only()) fail(FERRULE_KIND_TYPE, {"the array is read-only"});
}

Ref<Array> create_array(DLDataType dtype, int32_t rank, const int64_t* shape, bool zeroed) {
  const int64_t count = count_elements(dtype, rank, shape);
  const size_t bytes = count * item_size(dtype);
  const DLTensor layout{nullptr, {kDLCPU, 0}, rank, dtype, const_cast<int64_t*>(shape), nullptr, 0};
  Ref<Array> array = allocate(layout, count, bytes, zeroed || dtype == kStringDType);
  char* start = reinterpret_cast<char*>(array->tensor.strides + rank);
  array->tensor.data = start + (-reinterpret_cast<uintptr_t>(start) & (kAlignment - 1));
  array->traits = traits::of_fresh(dtype, rank);
  array->leaf = true;
  count_as_live(*array, bytes);
  return array;
}

Ref<Array> wrap_array(const DLTensor& tensor, uint32_t flags, Context owner) {
  if (tensor.dtype.code == FERRULE_DTYPE_STRING) {
    fail(FERRULE_KIND_TYPE, {"a string array cannot be made over outside memory"});
  }
  const int32_t device = tensor.device.device_type;
  if (device < 1 || device > UINT8_MAX) fail(FERRULE_KIND_VALUE, {"invalid device type ", device});
  const int64_t count = count_elements(tensor.dtype, tensor.ndim, tensor.shape);
  if (count > 0 && has_plain_addresses(tensor.device)) required(tensor.data, "data");
  Ref<Array> array = lay_out(tensor, count);
  array->traits = traits::of(array->tensor, flags & FERRULE_ARRAY_READ_ONLY);
  array->flags = (flags & (FERRULE_ARRAY_BORROWED | kArrayPadded)) |
                 (owner.deleter() ? FERRULE_ARRAY_FOREIGN : 0);
  array->owner = std::move(owner);
  if (!(flags & FERRULE_ARRAY_BORROWED)) {
    count_as_live(*array, (array->reach.high - array->reach.low + 1) * item_size(tensor.dtype));
  }
  return array;
}

[[gnu::flatten]] Ref<Array> view_array(Array& array, int32_t rank, const int64_t* shape,
                                       const int64_t* strides, int64_t offset, bool read_only) {
  DLTensor layout = array.tensor;
  layout.ndim = rank;
  layout.shape = const_cast<int64_t*>(shape);
  layout.strides = const_cast<int64_t*>(strides);
  const int64_t count = count_elements(layout.dtype, rank, shape);
  if (count == 0) offset = 0;
  if (offset != 0 && array.packed()) require_addressable(array);
  const uint64_t shift = static_cast<uint64_t>(offset) * item_size(layout.dtype);
  layout.byte_offset += shift;
  if (static_cast<int64_t>(layout.byte_offset) < 0) {  // DLPack's offset has no sign.
    layout.data = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(layout.data) +
                                          std::exchange(layout.byte_offset, 0));
  }
  Ref<Array> view = lay_out(layout, count);
  const Reach& bounds = array.reach;
  if (count > 0 &&
      (offset < bounds.low || offset > bounds.high || view->reach.low < bounds.low - offset ||
       view->reach.high > bounds.high - offset)) {
    fail_numbers(FERRULE_KIND_INDEX, "a view of shape ", rank, shape,
                 {" at offset ", offset, " reaches outside its array"});
  }
  view->traits = traits::of(view->tensor, read_only || array.read_only());
  view->root = array.root ? array.root : Ref<Array>::share(&array);
  view->flags = view->root->flags;
  view->stream = array.stream;
  return view;
}

Ref<Array> alias_array(Array& array, bool read_only) {
  const DLTensor& tensor = array.tensor;
  return view_array(array, tensor.ndim, tensor.shape, tensor.strides, 0, read_only);
}

}  // namespace ferrule::runtime

using namespace ferrule::runtime;

[[gnu::flatten]] ferrule_status ferrule_array_create(DLDataType dtype, int32_t rank,
                                                     const int64_t* shape, uint32_t flags,
                                                     ferrule_value* result) {
  return answer(result, [&] {
    require_flags(flags, FERRULE_ARRAY_UNINITIALIZED);
    return create_array(dtype, rank, shape, !(flags & FERRULE_ARRAY_UNINITIALIZED));
  });
}

ferrule_status ferrule_array_wrap(const DLTensor* tensor, uint32_t flags, void* stream, void* owner,
                                  ferrule_deleter deleter, ferrule_value* result) {
  Context owned(owner, deleter);
  return answer(result, [&] {
    const DLTensor& layout = *required(tensor, "tensor");
    require_flags(flags, FERRULE_ARRAY_READ_ONLY | FERRULE_ARRAY_BORROWED);
    Ref<Array> array = wrap_array(layout, flags, std::move(owned));
    array->stream = stream;
    return array;
  });
}

const DLTensor* ferrule_array_tensor(const ferrule_object* array) {
  const Array* found = as<Array>(array);
  return found ? &found->tensor : nullptr;
}

int32_t ferrule_array_describe(const ferrule_object* array, ferrule_array_info* info) {
  const Array* found = as<Array>(array);
  if (!found || !info || info->size < sizeof *info) return 0;
  info->flags = (found->flags & ~kArrayPadded) |
                (found->read_only() ? FERRULE_ARRAY_READ_ONLY : 0) |
                (found->contiguous() ? FERRULE_ARRAY_CONTIGUOUS : 0);
  info->tensor = &found->tensor;
  info->stream = found->stream;
  info->native_bytes = found->storage().native_bytes;
  info->type = found->extension ? ferrule_object_type(found) : 0;
  return 1;
}
