// Imports through DLPack's C exchange table, which torch offers.
#pragma once

#include "tensor.hpp"

namespace ferrule::python {

/// Gives a view if the lender allows, else an owned array. False if the type has no table.
bool import_exchanged(PyObject* object, Lender* lender, ferrule_value& value);

/// Raises unless `array`, which `object` exported without a table, holds that object's value.
void check_export(PyObject* object, const Use& array);

/// torch.Tensor, once import_exchanged has seen one.
inline std::atomic<PyTypeObject*> torch_tensor_type{nullptr};

}  // namespace ferrule::python
