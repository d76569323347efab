// Imports through DLPack's C exchange table, which torch offers.
#pragma once

#include "tensor.hpp"

namespace ferrule::python {

/// Gives a view if the lender allows, else an owned array. False if the type has no table.
bool import_exchanged(PyObject* object, Lender* lender, ferrule_value& value);

/// torch.Tensor, once import_exchanged has seen one.
inline std::atomic<PyTypeObject*> torch_tensor_type{nullptr};

}  // namespace ferrule::python
