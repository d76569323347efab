// Objects under process-wide names.
#pragma once

#include <map>
#include <string>

#include "base/lock.h"
#include "value/object.h"

namespace ferrule::runtime {

/// Make one with `new` and never destroy it: other threads may use it while the process exits.
class Registry {
 public:
  using Entry = Ref<ferrule_object>;

  Entry find(std::string_view name) const {
    const Lock lock;
    const auto found = entries_.find(name);
    return found == entries_.end() ? Entry() : found->second;
  }

  /// A null `object` removes the name.
  void set(const std::string& name, ferrule_object* object) {
    // Declared first, so that the earlier object's deleter runs after the lock is let go.
    Entry swapped = Entry::share(object);
    const Lock lock;
    std::swap(entries_[name], swapped);
    if (!object) entries_.erase(name);
  }

 private:
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace ferrule::runtime
