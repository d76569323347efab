// Values in words, for error messages.
#pragma once

#include "value/named.h"

namespace ferrule::runtime {

/// For example "the integer 3" or "a read-only float32 array of shape (2, 3)".
std::string describe(const ferrule_value& value);

/// The same for any tensor. `type` is its class, or null.
std::string describe_array(const DLTensor& tensor, bool read_only, const Named* type);

}  // namespace ferrule::runtime
