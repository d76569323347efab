// NDArray: a checked DLTensor, and the owner of its memory.
#pragma once

#include <memory>
#include <optional>

#include "base/dtype.h"
#include "instance/instance.h"
#include "value/value.h"

namespace ferrule::runtime {

/// All that a signature can ask of an array but its extents, in one word, so that one masked
/// comparison checks an argument. The dtype takes the low 32 bits.
namespace traits {
constexpr uint64_t kDType = 0xFFFFFFFF;
constexpr int kRankShift = 32;
constexpr uint64_t kRank = uint64_t{0xFF} << kRankShift;
constexpr int kDeviceShift = 40;
constexpr uint64_t kDevice = uint64_t{0xFF} << kDeviceShift;
constexpr uint64_t kWritable = uint64_t{1} << 48;
constexpr uint64_t kContiguous = uint64_t{1} << 49;
constexpr uint64_t kAligned = uint64_t{1} << 50;
constexpr uint64_t kBroadcast = uint64_t{1} << 51;

/// The traits of a tensor with strides.
inline uint64_t of(const DLTensor& tensor, bool read_only) {
  uint64_t count = 1;
  bool dense = true;
  bool broadcast = false;
  for (int32_t axis = tensor.ndim; axis-- > 0;) {
    if (tensor.shape[axis] == 1) continue;
    dense &= static_cast<uint64_t>(tensor.strides[axis]) == count;
    broadcast |= tensor.strides[axis] == 0;
    count *= static_cast<uint64_t>(tensor.shape[axis]);
  }
  const uintptr_t address = reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset;
  const bool empty = count == 0;
  broadcast &= !empty;
  return dtype_bits(tensor.dtype) | static_cast<uint64_t>(tensor.ndim) << kRankShift |
         (static_cast<uint64_t>(device_class(tensor.device)) << kDeviceShift & kDevice) |
         (read_only || broadcast ? 0 : kWritable) | (dense || empty ? kContiguous : 0) |
         (empty || (address & alignment_mask(tensor.dtype)) == 0 ? kAligned : 0) |
         (broadcast ? kBroadcast : 0);
}

/// The traits of an array that the runtime has just allocated.
inline uint64_t of_fresh(DLDataType dtype, int32_t rank) {
  return dtype_bits(dtype) | static_cast<uint64_t>(rank) << kRankShift |
         uint64_t{kDLCPU} << kDeviceShift | kWritable | kContiguous | kAligned;
}
}  // namespace traits

/// An array flag: each element of a sub-byte dtype has a byte to itself.
constexpr uint32_t kArrayPadded = 1 << 16;

/// The first and last element that a layout reaches, counted from its element zero.
struct Reach {
  int64_t low = 0;
  int64_t high = -1;
};

/// The shape and strides follow the object, and then the elements, if it allocated them.
struct Array final : ferrule_object {
  Array() : ferrule_object(FERRULE_ARRAY) {}
  ~Array() override;
  static constexpr const char* kNoun = "an array";
  static bool holds(int32_t tag) { return tag == FERRULE_ARRAY; }
  const Context* context() const override { return root ? nullptr : &owner; }
  Payload* payload() const override { return extension.get(); }
  std::string description() const override;

  char* data() const { return static_cast<char*>(tensor.data); }
  bool read_only() const { return !(traits & traits::kWritable); }
  bool contiguous() const { return traits & traits::kContiguous; }
  bool holds_strings() const { return tensor.dtype == kStringDType; }
  /// Several elements share a byte, so they have no addresses.
  bool packed() const {
    return tensor.dtype.bits * tensor.dtype.lanes % 8 && !(flags & kArrayPadded);
  }
  /// The bytes that the elements take when they are contiguous.
  size_t dense_size() const {
    const auto items = static_cast<size_t>(count);
    return packed() ? (items * tensor.dtype.bits * tensor.dtype.lanes + 7) / 8
                    : items * item_size(tensor.dtype);
  }
  const Array& storage() const { return root ? *root : *this; }

  uint64_t traits = 0;
  DLTensor tensor{nullptr, {kDLCPU, 0}};
  int64_t count = 0;
  Reach reach;
  uint32_t flags = 0;
  void* stream = nullptr;
  /// The array whose memory a view shares. It is never a view itself.
  Ref<Array> root;
  Context owner;
  /// The memory that this very object counts as live.
  uint64_t native_bytes = 0;
  std::unique_ptr<Payload> extension;
};

/// Borrows an array as a FERRULE_ARRAY_VIEW.
inline ferrule_value array_view(const Array& array) {
  ferrule_value value{FERRULE_ARRAY_VIEW, array.read_only() ? FERRULE_ARRAY_READ_ONLY : 0, {}};
  value.as.tensor = &array.tensor;
  return value;
}

Ref<Array> create_array(DLDataType dtype, int32_t rank, const int64_t* shape, bool zeroed);

/// `flags` may hold FERRULE_ARRAY_READ_ONLY, FERRULE_ARRAY_BORROWED and kArrayPadded.
Ref<Array> wrap_array(const DLTensor& tensor, uint32_t flags, Context owner);

/// A view that must stay within `array`'s reach. Strides and offset count elements.
Ref<Array> view_array(Array& array, int32_t rank, const int64_t* shape, const int64_t* strides,
                      int64_t offset, bool read_only = false);

/// A view of all of `array`, without its class.
Ref<Array> alias_array(Array& array, bool read_only = false);

/// A contiguous copy, cast to `dtype`.
Ref<Array> copy_array(const Array& array, DLDataType dtype);

/// A view with the axes reversed.
Ref<Array> reverse_axes(Array& array);

/// A read-only array of nested lists' elements. Without a dtype, they decide it. Lists that end in
/// an empty one take any further extents from `shape`.
Ref<Array> array_from_lists(const ferrule_value& lists, std::optional<DLDataType> dtype,
                            const std::vector<int64_t>& shape = {});

/// An array's first axis as a list of elements or of views; for rank 0, its element.
Value list_from_array(Array& array);

/// `value` with nested lists in place of each array. `dtype` becomes the first one's, if it is
/// empty.
Value without_arrays(const ferrule_value& value, std::optional<DLDataType>& dtype);

/// The dtype that nested lists' elements have of themselves.
DLDataType natural_dtype(const ferrule_value& lists);

/// Fails unless the rank is within limits and `shape` is there.
void require_rank(int32_t rank, const void* shape);

/// Fails unless the CPU can address the elements.
void require_addressable(const Array& array);

void require_writable(const Array& array);

}  // namespace ferrule::runtime
