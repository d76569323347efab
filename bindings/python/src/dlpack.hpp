// DLPack capsules, in both directions.
#pragma once

#include "tensor.hpp"

namespace ferrule::python {

/// Makes a capsule that owns `tensor`.
Ref own_tensor(DLManagedTensorVersioned* tensor);

/// Consumes a DLPack capsule of either kind, and gives an owned array.
ferrule_value import_capsule(PyObject* capsule);

/// Shares an array as a DLPack capsule. `copied` tells the consumer that it is the only user.
Ref export_capsule(const Lease& array, bool versioned, bool copied);

}  // namespace ferrule::python
