// Reads NumPy's array struct, several times faster than any protocol, without NumPy's headers.
#pragma once

#include "tensor.hpp"

namespace ferrule::python {

/// numpy.ndarray, once one has been seen from a NumPy whose structs are as we know them.
inline std::atomic<PyTypeObject*> numpy_array_type{nullptr};

/// The quick test, which is false until is_plain_numpy_array has seen an array.
inline bool is_exact_numpy_array(PyObject* object) {
  return Py_TYPE(object) == numpy_array_type.load(std::memory_order_relaxed);
}

/// Whether `object` is a NumPy array, or of a subclass whose elements are all there is to it.
bool is_plain_numpy_array(PyObject* object);

/// Gives a view if the lender has room, else an owned array. False for a dtype, byte order or
/// strides that DLPack cannot describe.
bool import_numpy(PyObject* object, Lender* lender, ferrule_value& value);

}  // namespace ferrule::python
