// Objects of Python's subclasses of native classes. Such an object owns its instance, which refers
// back to it weakly; the runtime asks for a strong reference for as long as C++ needs one.
#pragma once

#include "handle.hpp"

namespace ferrule::python {

/// Gives an owned function that is the `hold` of ferrule.subclass.
ferrule_value create_hold();

/// Ties a wrapper that has just been constructed to its instance. `subclass` is a wrapper of what
/// ferrule.subclass gave. If that fails, the wrapper is closed.
void attach_host(Handle* host, PyObject* subclass);

/// The Python object whose instance this is, or null.
inline Ref find_host(const ferrule_object* instance) {
  PyObject* weak = python_owner(instance);
  if (weak == nullptr || ferrule_object_type(instance) == 0 || !PyWeakref_CheckRefExact(weak)) {
    return nullptr;
  }
#if PY_VERSION_HEX >= 0x030D0000
  PyObject* host = nullptr;
  PyWeakref_GetRef(weak, &host);
  return Ref(host);
#else
  PyObject* host = PyWeakref_GET_OBJECT(weak);
  return host != Py_None ? share(host) : nullptr;
#endif
}

/// Gives an owned equal of a borrowed value, which keeps its Python object alive if it has one.
ferrule_value retain_with_host(const ferrule_value& value);

}  // namespace ferrule::python
