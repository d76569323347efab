// Errors that cannot be thrown where they arise, and go straight to the call that led there.
#pragma once

#include "instance/frame.h"

namespace ferrule::runtime {

/// Runs the code of a stoppable call whose guards are those of this thread's innermost frame. It
/// has a token of its own, and fails with the first error that is deferred to it.
ferrule_status run_deferring(ferrule_packed code, void* context, const ferrule_value* args,
                             size_t count, ferrule_value* result);

}  // namespace ferrule::runtime
