// Plain values as the JSON of a parameter's default, and back.
#pragma once

#include "signature/signature.h"

namespace ferrule::runtime {

std::string write_literal(const ferrule_value& value);

/// Turns the forms that only a default has into a value, which is still to be checked.
Value read_literal(const ferrule_value& json, const Type& type);

}  // namespace ferrule::runtime
