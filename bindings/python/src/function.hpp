// Native functions as objects.
#pragma once

#include "handle.hpp"

namespace ferrule::python {

/// ferrule.PackedFunc.
inline PyTypeObject* function_type;

/// Creates function_type.
void create_function_type();

/// Gives an owned function for any callable. One that is native underneath is unwrapped.
ferrule_value function_from_callable(PyObject* callable);

}  // namespace ferrule::python
