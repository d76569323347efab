// DLPack: capsules in both directions, and the C exchange table that torch offers.
#pragma once

#include "tensor.hpp"

namespace ferrule::python {

/// Imports through the exchange table of the object's type: a view if the lender allows, else an
/// owned array. False if there is no such table.
bool import_exchanged(PyObject* object, Lender* lender, ferrule_value& value);

/// Consumes a DLPack capsule of either kind, and gives an owned array.
ferrule_value import_capsule(PyObject* capsule);

/// Shares an array as a DLPack capsule. `copied` tells the consumer that it is the only user.
Ref export_capsule(const Lease& array, bool versioned, bool copied);

}  // namespace ferrule::python
