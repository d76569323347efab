// Values in words, for error messages.
#pragma once

#include <ferrule/ferrule.h>

#include <string>

namespace ferrule::runtime {

/// For example "the integer 3" or "a read-only float32 array of shape (2, 3)".
std::string describe(const ferrule_value& value);

}  // namespace ferrule::runtime
