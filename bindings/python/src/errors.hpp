// Errors, in both directions.
#pragma once

#include "object.hpp"

#include <ferrule/ferrule.h>

namespace ferrule::python {

/// Sets the Python exception for an owned error, and releases the error.
void set_exception(const ferrule_value& error);

/// Runs a function of the C interface and gives its owned result, or raises its error.
template <class Function, class... Arguments>
ferrule_value checked(Function function, Arguments... arguments) {
  ferrule_value result;
  if (function(arguments..., &result) == FERRULE_OK) return result;
  set_exception(result);
  throw Raised{};
}

/// As checked, without the GIL: for what may block, or take long.
template <class Function, class... Arguments>
ferrule_value checked_detached(Function function, Arguments... arguments) {
  return checked([&](ferrule_value* result) {
    const Detached detached;
    return function(arguments..., result);
  });
}

/// Clears the current Python exception and gives it, or null.
Ref take_exception();

/// Makes `exception` the current one, traceback and all.
void restore_exception(Ref exception);

/// Moves the current Python exception into an error, from which set_exception gives it back.
ferrule_status fail_with_exception(ferrule_value* result);

}  // namespace ferrule::python
