// Hosts' subclasses of modules' classes.
#pragma once

#include "call/function.h"

namespace ferrule::runtime {

/// An opaque box for a host's class. `overrides` maps methods' names or prototypes to functions.
/// `hold` gives, for an instance, an object that keeps the host's own from its collector.
Value make_subclass(ferrule_type type, Function& hold, const Items& overrides);

/// Makes a new instance a host's object. `host` is a box that refers to that, but weakly.
void attach(Payload& payload, const ferrule_value& subclass, const ferrule_value& host);

}  // namespace ferrule::runtime
