// Native functions as objects.
#pragma once

#include "handle.hpp"

#include <initializer_list>

namespace ferrule::python {

/// ferrule.PackedFunc.
inline PyTypeObject* function_type;

/// ferrule.Stream.
inline PyTypeObject* stream_type;

/// Creates function_type and stream_type.
void create_function_types();

/// Gives an owned function for any callable. One that is native underneath is unwrapped.
ferrule_value function_from_callable(PyObject* callable, Style style = 0);

/// Calls a built-in, which is one of the runtime's own functions, and gives its owned result.
ferrule_value call_builtin(const char* name, std::initializer_list<ferrule_value> arguments);

}  // namespace ferrule::python
