#include "value/weak.h"

#include <map>

#include "base/lock.h"

namespace ferrule::runtime {
namespace {

/// Each listed object's hash. The Lock guards it, and keeps a listed object from being destroyed.
std::map<const ferrule_object*, size_t>& listed() {
  static auto* const table = new std::map<const ferrule_object*, size_t>;
  return *table;
}

/// Adds a reference, unless the last one has ended and the object only waits to be unlisted.
bool revive(ferrule_object& object) {
  uintptr_t count = object.references.load();
  while (count != kWeaklyListed && !object.references.compare_exchange_weak(count, count + 1)) {
  }
  return count != kWeaklyListed;
}

}  // namespace

void list_weakly(size_t hash, ferrule_object& object) {
  const Lock lock;
  listed()[&object] = hash;
  object.references.fetch_or(kWeaklyListed);
}

std::vector<Ref<ferrule_object>> find_weakly(size_t hash) {
  std::vector<Ref<ferrule_object>> found;
  const Lock lock;
  found.reserve(listed().size());
  for (const auto& [key, its_hash] : listed()) {
    auto& object = const_cast<ferrule_object&>(*key);
    if (its_hash == hash && revive(object)) found.push_back(Ref<ferrule_object>::adopt(&object));
  }
  return found;
}

void unlist(const ferrule_object& object) {
  const Lock lock;
  listed().erase(&object);
}

}  // namespace ferrule::runtime
