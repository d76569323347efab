#include "numpy.hpp"

#include <cstring>

namespace ferrule::python {
namespace {

constexpr unsigned kNewestAbi = 2;

// Places in NumPy's table of functions.
enum { kAbiVersion = 0, kArrayType = 2, kDtypeOfNumber = 45, kNewArray = 94, kSetOwner = 282 };

std::atomic<void**> numpy_table{nullptr};

// Asks the NumPy that is already imported for its table; null if its ABI is a newer one.
void** find_table() {
  if (void** known = numpy_table.load()) return known;
  for (const char* name : {"numpy._core._multiarray_umath", "numpy.core._multiarray_umath"}) {
    const Ref module(PyImport_GetModule(own(PyUnicode_FromString(name)).get()));
    const Ref capsule(module ? PyObject_GetAttrString(module.get(), "_ARRAY_API") : nullptr);
    auto* table =
        static_cast<void**>(capsule ? PyCapsule_GetPointer(capsule.get(), nullptr) : nullptr);
    PyErr_Clear();
    if (table == nullptr) continue;
    const unsigned abi = reinterpret_cast<unsigned (*)()>(table[kAbiVersion])();
    if (abi >> 24U > kNewestAbi) break;
    numpy_array_type = static_cast<PyTypeObject*>(table[kArrayType]);
    return numpy_table = table;
  }
  return nullptr;
}

// NumPy's type number, or -1.
int number_of(DLDataType dtype) {
  for (const numpy::Element& element : numpy::kElements) {
    if (element.shift >= 0 && element.code == dtype.code && 8 << element.shift == dtype.bits) {
      return dtype.lanes == 1 ? static_cast<int>(&element - numpy::kElements) : -1;
    }
  }
  return -1;
}

// The owner is a capsule, since a wrapper could be closed under the array.
void release_capsule(PyObject* capsule) {
  ferrule_value array{FERRULE_ARRAY, 0, {}};
  array.as.object = static_cast<ferrule_object*>(PyCapsule_GetPointer(capsule, nullptr));
  release(array);
}

}  // namespace

bool is_plain_numpy_array(PyObject* object) {
  for (PyTypeObject* type = Py_TYPE(object); type != nullptr; type = type->tp_base) {
    if (std::strcmp(type->tp_name, "MaskedArray") == 0) return false;
    if (std::strcmp(type->tp_name, "numpy.ndarray") != 0) continue;
    return find_table() != nullptr && type == numpy_array_type.load();
  }
  return false;
}

bool import_numpy(PyObject* object, Lender* lender, ferrule_value& value) {
  if (lender != nullptr && lend_numpy(object, *lender, value)) return true;
  const auto& array = *reinterpret_cast<numpy::Array*>(object);
  Layout<FERRULE_MAX_RANK> layout;
  if (array.rank > FERRULE_MAX_RANK || !numpy::describe(array, layout)) return false;
  value = wrap_memory(layout.tensor, numpy::flags_of(array), share(object));
  return true;
}

Ref export_numpy(ferrule_object* array, const ferrule_array_info& info) {
  const DLTensor& tensor = *info.tensor;
  const int number = number_of(tensor.dtype);
  void** table = find_table();
  if (table == nullptr || number < 0 || tensor.device.device_type != kDLCPU) {
    return invoke(hooks.to_numpy, wrap_array(array, false).get());
  }
  Ref owner(PyCapsule_New(array, nullptr, release_capsule));
  if (!owner) {
    wrap_array(array, false);
    throw Raised{};
  }
  Py_ssize_t shape[FERRULE_MAX_RANK];
  Py_ssize_t strides[FERRULE_MAX_RANK];
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    shape[axis] = tensor.shape[axis];
    strides[axis] = tensor.strides[axis] * (tensor.dtype.bits / 8);
  }
  using Create = PyObject*(void*, PyObject*, int, Py_ssize_t*, Py_ssize_t*, void*, int, PyObject*);
  PyObject* dtype = reinterpret_cast<PyObject* (*)(int)>(table[kDtypeOfNumber])(number);
  // Given no address, NumPy would allocate.
  void* data = tensor.data != nullptr ? tensor.data : array;
  const int flags = (info.flags & FERRULE_ARRAY_READ_ONLY) != 0 ? 0 : numpy::kWritable;
  Ref result = own(reinterpret_cast<Create*>(table[kNewArray])(
      table[kArrayType], dtype, tensor.ndim, shape, strides, data, flags, nullptr));
  const auto set_owner = reinterpret_cast<int (*)(PyObject*, PyObject*)>(table[kSetOwner]);
  if (set_owner(result.get(), owner.release()) != 0) throw Raised{};
  return result;
}

}  // namespace ferrule::python
