// Containers whose items are all so simple that they cross in one pass.
#pragma once

#include "object.hpp"
#include "tag.hpp"

namespace ferrule::python {

/// Gives an owned list or map for a list, a tuple or a dict that holds only scalars and strings.
/// Floats alone, or integers alone, become a block. False for any other.
bool pack_flat(PyObject* container, ferrule_value& value);

/// The numbers of a list that is a block, or else null.
Ref unpack_block(const ferrule_object* list);

}  // namespace ferrule::python
