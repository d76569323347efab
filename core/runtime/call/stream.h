// Streams: functions that are pulled an item at a time.
#pragma once

#include "signature/signature.h"

namespace ferrule::runtime {

/// A stream of a function's or a list's items, which are checked as the results of `pull`.
Value make_stream(const ferrule_value& source, std::shared_ptr<const Prototype> pull);

/// Ties each stream in a call's result to what it came from, under the call's guards. `token` is
/// the one that the call had, if it is to stop the streams too.
void tie_streams(const ferrule_value& result, const Prototype& prototype, const ferrule_value* args,
                 const Value& token);

}  // namespace ferrule::runtime
