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
Ref find_host(const ferrule_object* instance);

/// Gives an owned equal of a borrowed value, which keeps its Python object alive if it has one.
ferrule_value retain_with_host(const ferrule_value& value);

}  // namespace ferrule::python
