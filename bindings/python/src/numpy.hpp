// Reads NumPy's array struct, several times faster than any protocol, without NumPy's headers.
#pragma once

#include "tensor.hpp"

namespace ferrule::python {
namespace numpy {

// The leading fields of NumPy's structs, which its ABI versions 1 and 2 have in common.
struct Dtype {
  PyObject base;
  PyTypeObject* scalar_type;
  char kind;
  char code;
  char byte_order;
  char flags;
  int number;
};

struct Array {
  PyObject base;
  char* data;
  int rank;
  Py_ssize_t* shape;
  Py_ssize_t* strides;
  PyObject* owner;
  Dtype* dtype;
  int flags;
};

constexpr int kWritable = 0x400;
constexpr char kSwapped = PY_LITTLE_ENDIAN ? '>' : '<';

// An element is 1 << shift bytes; a negative shift marks a dtype that DLPack lacks.
struct Element {
  std::uint8_t code;
  int shift;
};

constexpr int kLong = sizeof(long) == 8 ? 3 : 2;
constexpr Element kOther{0, -1};

// By NumPy's type number.
inline constexpr Element kElements[] = {
    {kDLBool, 0},  {kDLInt, 0},     {kDLUInt, 0},     {kDLInt, 1},     {kDLUInt, 1}, {kDLInt, 2},
    {kDLUInt, 2},  {kDLInt, kLong}, {kDLUInt, kLong}, {kDLInt, 3},     {kDLUInt, 3}, {kDLFloat, 2},
    {kDLFloat, 3}, kOther,          {kDLComplex, 3},  {kDLComplex, 4}, kOther,       kOther,
    kOther,        kOther,          kOther,           kOther,          kOther,       {kDLFloat, 1}};

inline std::uint32_t flags_of(const Array& array) {
  return (array.flags & kWritable) != 0 ? 0 : FERRULE_ARRAY_READ_ONLY;
}

// False for a dtype, byte order or strides that DLPack cannot describe.
template <int kRank>
inline bool describe(const Array& array, Layout<kRank>& layout) {
  const auto number = static_cast<unsigned>(array.dtype->number);
  if (number >= std::size(kElements) || array.dtype->byte_order == kSwapped) return false;
  const auto [code, shift] = kElements[number];
  if (shift < 0) return false;
  layout.start(array.data, {code, static_cast<std::uint8_t>(8 << shift), 1}, array.rank);
  Py_ssize_t all_strides = 0;
  for (int axis = 0; axis < array.rank; ++axis) {
    const Py_ssize_t extent = array.shape[axis];
    const Py_ssize_t stride = array.strides[axis];
    layout.shape[axis] = extent;
    layout.strides[axis] = stride >> shift;
    if (extent > 1) all_strides |= stride;
  }
  return (all_strides & ((1 << shift) - 1)) == 0;
}

}  // namespace numpy

/// numpy.ndarray, once one has been seen from a NumPy whose structs are as we know them.
inline std::atomic<PyTypeObject*> numpy_array_type{nullptr};

/// The quick test, which is false until is_plain_numpy_array has seen an array.
inline bool is_exact_numpy_array(PyObject* object) {
  return Py_TYPE(object) == numpy_array_type.load(std::memory_order_relaxed);
}

/// Whether `object` is a NumPy array, or of a subclass whose elements are all there is to it.
bool is_plain_numpy_array(PyObject* object);

/// Gives a view. False if the lender has no room, or DLPack cannot describe the array.
inline bool lend_numpy(PyObject* object, Lender& lender, ferrule_value& value) {
  const auto& array = *reinterpret_cast<numpy::Array*>(object);
  auto* room = lender.room(array.rank);
  if (room == nullptr || !numpy::describe(array, *room)) return false;
  lender.lend(numpy::flags_of(array), value);
  return true;
}

/// Gives a view if it can, else an owned array. False if DLPack cannot describe the array.
bool import_numpy(PyObject* object, Lender* lender, ferrule_value& value);

/// Takes over an array of no class, and gives it as NumPy's, unless NumPy cannot hold it.
Ref export_numpy(ferrule_object* array, const ferrule_array_info& info);

}  // namespace ferrule::python
