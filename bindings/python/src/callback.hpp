// Python callables as native functions.
#pragma once

#include "object.hpp"

#include <ferrule/ferrule.h>

namespace ferrule::python {

/// Gives an owned function that keeps `callable` alive, and that any thread may call or drop.
ferrule_value create_callback(PyObject* callable);

}  // namespace ferrule::python
