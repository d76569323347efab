// The base of classes' wrappers, which are equal when they hold the same object.
#pragma once

#include "handle.hpp"

namespace ferrule::python {

/// Creates the base of ferrule.Instance.
PyTypeObject* create_instance_type();

}  // namespace ferrule::python
