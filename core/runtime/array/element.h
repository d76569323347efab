// Single elements of an array as values.
#pragma once

#include "array/array.h"

namespace ferrule::runtime {

/// An index along an axis, checked, with a negative one counted from the end.
int64_t resolve_index(const Array& array, int32_t axis, int64_t index);

/// A bool, number or string, or a tuple of a complex number's parts.
Value read_element(DLDataType dtype, const char* address);

/// Fails unless `value` fits the dtype.
void write_element(DLDataType dtype, char* address, const ferrule_value& value);

}  // namespace ferrule::runtime
