// What a call does beside running its code, where its signature ties instances together.
#pragma once

#include <functional>

#include "signature/signature.h"

namespace ferrule::runtime {

/// Whether a call needs `run_with_ties`.
bool has_ties(const Prototype& prototype);

/// Runs a function on checked arguments, under their guards. It keeps the kept ones, and ties the
/// result to its owner.
Value run_with_ties(const Prototype& prototype, const ferrule_value* args,
                    const std::function<Value()>& run);

}  // namespace ferrule::runtime
