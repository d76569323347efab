// JSON text to values, and values to the JSON of a parameter's default.
#pragma once

#include "value/value.h"

namespace ferrule::runtime {

/// Objects become maps, and arrays lists.
Value parse_json(std::string_view text);

/// `text` as a JSON string.
std::string quote(std::string_view text);

/// A plain value as a default's JSON.
std::string literal(const ferrule_value& value);

}  // namespace ferrule::runtime
