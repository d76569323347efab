#include "numpy.hpp"

#include <cstring>

namespace ferrule::python {
namespace {

// The leading fields of NumPy's structs, which its ABI versions 1 and 2 have in common.
struct NumpyDtype {
  PyObject base;
  PyTypeObject* scalar_type;
  char kind;
  char code;
  char byte_order;
  char flags;
  int number;
};

struct NumpyArray {
  PyObject base;
  char* data;
  int rank;
  Py_ssize_t* shape;
  Py_ssize_t* strides;
  PyObject* owner;
  NumpyDtype* dtype;
  int flags;
};

constexpr int kWritable = 0x400;
constexpr unsigned kNewestAbi = 2;
constexpr char kSwapped = PY_LITTLE_ENDIAN ? '>' : '<';

// An element is 1 << shift bytes; a negative shift marks a dtype that DLPack lacks.
struct Element {
  std::uint8_t code;
  int shift;
};

constexpr int kLong = sizeof(long) == 8 ? 3 : 2;
constexpr Element kOther{0, -1};

// By NumPy's type number.
constexpr Element kElements[] = {
    {kDLBool, 0},  {kDLInt, 0},     {kDLUInt, 0},     {kDLInt, 1},     {kDLUInt, 1}, {kDLInt, 2},
    {kDLUInt, 2},  {kDLInt, kLong}, {kDLUInt, kLong}, {kDLInt, 3},     {kDLUInt, 3}, {kDLFloat, 2},
    {kDLFloat, 3}, kOther,          {kDLComplex, 3},  {kDLComplex, 4}, kOther,       kOther,
    kOther,        kOther,          kOther,           kOther,          kOther,       {kDLFloat, 1}};

// Asks the NumPy that is already imported for its array type; null if its ABI is a newer one.
PyTypeObject* find_array_type() {
  for (const char* name : {"numpy._core._multiarray_umath", "numpy.core._multiarray_umath"}) {
    const Ref module(PyImport_GetModule(own(PyUnicode_FromString(name)).get()));
    const Ref capsule(module ? PyObject_GetAttrString(module.get(), "_ARRAY_API") : nullptr);
    auto* table =
        static_cast<void**>(capsule ? PyCapsule_GetPointer(capsule.get(), nullptr) : nullptr);
    PyErr_Clear();
    if (table == nullptr) continue;
    const unsigned abi = reinterpret_cast<unsigned (*)()>(table[0])();
    return abi >> 24U <= kNewestAbi ? static_cast<PyTypeObject*>(table[2]) : nullptr;
  }
  return nullptr;
}

template <int kRank>
bool describe(const NumpyArray& array, Element element, Layout<kRank>& layout) {
  layout.start(array.data, {element.code, static_cast<std::uint8_t>(8 << element.shift), 1},
               array.rank);
  Py_ssize_t all_strides = 0;
  for (int axis = 0; axis < array.rank; ++axis) {
    layout.shape[axis] = array.shape[axis];
    layout.strides[axis] = array.strides[axis] >> element.shift;
    if (array.shape[axis] > 1) all_strides |= array.strides[axis];
  }
  return (all_strides & ((1 << element.shift) - 1)) == 0;
}

Py_NO_INLINE bool import_owned(PyObject* object, Element element, std::uint32_t flags,
                               ferrule_value& value) {
  const auto& array = *reinterpret_cast<NumpyArray*>(object);
  Layout<FERRULE_MAX_RANK> layout;
  if (array.rank > FERRULE_MAX_RANK || !describe(array, element, layout)) return false;
  value = wrap_memory(layout.tensor, flags, share(object));
  return true;
}

}  // namespace

bool is_plain_numpy_array(PyObject* object) {
  for (PyTypeObject* type = Py_TYPE(object); type != nullptr; type = type->tp_base) {
    if (std::strcmp(type->tp_name, "MaskedArray") == 0) return false;
    if (std::strcmp(type->tp_name, "numpy.ndarray") != 0) continue;
    if (numpy_array_type.load() == nullptr) numpy_array_type.store(find_array_type());
    return type == numpy_array_type.load();
  }
  return false;
}

bool import_numpy(PyObject* object, Lender* lender, ferrule_value& value) {
  const auto& array = *reinterpret_cast<NumpyArray*>(object);
  const auto number = static_cast<std::size_t>(array.dtype->number);
  if (number >= std::size(kElements) || array.dtype->byte_order == kSwapped) return false;
  const Element element = kElements[number];
  if (element.shift < 0) return false;

  const std::uint32_t flags = (array.flags & kWritable) != 0 ? 0 : FERRULE_ARRAY_READ_ONLY;
  auto* room = lender != nullptr ? lender->room(array.rank) : nullptr;
  if (room == nullptr) return import_owned(object, element, flags, value);
  if (!describe(array, element, *room)) return false;
  lender->lend(flags, value);
  return true;
}

}  // namespace ferrule::python
