// Python's buffer protocol, in both directions.
#pragma once

#include "tensor.hpp"

namespace ferrule::python {

/// Gives an owned array over a buffer producer's memory.
ferrule_value import_buffer(PyObject* object);

/// Creates array_type: a handle that exports its array as a buffer.
void create_array_type();

}  // namespace ferrule::python
