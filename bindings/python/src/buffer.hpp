// Python's buffer protocol, in both directions.
#pragma once

#include "tensor.hpp"

namespace ferrule::python {

/// Gives an owned array over a buffer producer's memory.
ferrule_value import_buffer(PyObject* object);

/// Creates NDArray's base class: a handle that exports its array as a buffer.
PyTypeObject* create_array_type();

}  // namespace ferrule::python
