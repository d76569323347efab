// The members of classes: methods, which bind to instances, and constructors.
#pragma once

#include "cfunction.hpp"

namespace ferrule::python {

/// Makes one of our C functions bind to instances. The interpreter calls the result without making
/// a bound method first.
Ref create_method(PyObject* cfunction);

/// The C function of a method that Python's subclasses may override.
PyObject* call_virtual(PyObject* holder, PyObject* const* args, Py_ssize_t count,
                       PyObject* keywords);

/// The C function of an __init__, whose first argument adopts the result.
PyObject* call_constructor(PyObject* holder, PyObject* const* args, Py_ssize_t count,
                           PyObject* keywords);

}  // namespace ferrule::python
