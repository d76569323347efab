// JSON text to values, and text to JSON strings.
#pragma once

#include "value/value.h"

namespace ferrule::runtime {

/// Objects become maps, and arrays lists.
Value parse_json(std::string_view text);

/// `text` as a JSON string.
std::string quote(std::string_view text);

}  // namespace ferrule::runtime
