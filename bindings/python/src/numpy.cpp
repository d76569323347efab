#include "numpy.hpp"

#include <cstring>

namespace ferrule::python {
namespace {

constexpr unsigned kNewestAbi = 2;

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
  if (lender != nullptr && lend_numpy(object, *lender, value)) return true;
  const auto& array = *reinterpret_cast<numpy::Array*>(object);
  Layout<FERRULE_MAX_RANK> layout;
  if (array.rank > FERRULE_MAX_RANK || !numpy::describe(array, layout)) return false;
  value = wrap_memory(layout.tensor, numpy::flags_of(array), share(object));
  return true;
}

}  // namespace ferrule::python
