// Finding an object again, for as long as something else keeps it alive.
#pragma once

#include <vector>

#include "value/object.h"

namespace ferrule::runtime {

/// Lists `object` under `hash`, without keeping it alive. An object is listed once at most.
void list_weakly(size_t hash, ferrule_object& object);

/// The living objects that are listed under `hash`.
std::vector<Ref<ferrule_object>> find_weakly(size_t hash);

}  // namespace ferrule::runtime
