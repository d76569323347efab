// Python callables as native functions.
#pragma once

#include "object.hpp"

#include <ferrule/ferrule.h>

namespace ferrule::python {

/// Gives an owned function that keeps `callable` alive, and that any thread may call or drop.
ferrule_value create_callback(PyObject* callable, Style style);

/// Gives an owned function that calls the method `name` of its first argument's Python object.
/// Holding the method itself would keep its class alive for good.
ferrule_value create_override(PyObject* name, Style style);

/// Gives an owned stream of an iterator's items.
ferrule_value create_stream(PyObject* iterator, Style style);

}  // namespace ferrule::python
