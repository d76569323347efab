#include "value/weak.h"

#include <map>

#include "base/lock.h"

namespace ferrule::runtime {
namespace {

/// The Lock guards it, and keeps a listed object from being destroyed.
struct Listed {
  using ByHash = std::multimap<size_t, ferrule_object*>;

  ByHash by_hash;
  std::map<const ferrule_object*, ByHash::iterator> places;
};

Listed& listed() {
  static auto* const table = new Listed;
  return *table;
}

}  // namespace

void list_weakly(size_t hash, ferrule_object& object) {
  const Lock lock;
  Listed::ByHash entry{{hash, &object}};
  const auto [place, is_new] = listed().places.try_emplace(&object);
  if (!is_new) listed().by_hash.erase(place->second);
  // Moving the node cannot fail, so the two tables always agree.
  place->second = listed().by_hash.insert(entry.extract(entry.begin()));
  object.references.fetch_or(kWeaklyListed);
}

std::vector<Ref<ferrule_object>> find_weakly(size_t hash) {
  std::vector<Ref<ferrule_object>> found;
  const Lock lock;
  const auto [first, last] = listed().by_hash.equal_range(hash);
  found.reserve(std::distance(first, last));
  for (auto entry = first; entry != last; ++entry) {
    found.push_back(Ref<ferrule_object>::share(entry->second));
  }
  return found;
}

}  // namespace ferrule::runtime

void ferrule_object::release_listed() {
  using namespace ferrule::runtime;
  {
    const Lock lock;
    if (release_unless_last(*this)) return;
    const auto place = listed().places.find(this);
    listed().by_hash.erase(place->second);
    listed().places.erase(place);
    references = 1;
  }
  release(this);
}
