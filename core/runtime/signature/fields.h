// Reading the keys of a JSON object, with an error that names the one at fault.
#pragma once

#include <algorithm>

#include "value/describe.h"
#include "value/error.h"

namespace ferrule::runtime {

[[noreturn]] inline void refuse(Pieces reason) { fail(FERRULE_KIND_VALUE, reason); }

/// A JSON object. A null counts as absent, except where `has` is asked.
class Fields {
 public:
  explicit Fields(const ferrule_value& json) : map_(as_map(json)) {
    if (!map_) refuse({"expected a JSON object, got ", describe(json)});
  }

  const Items& pairs() const { return *map_; }
  const ferrule_value* has(const char* key) const { return map_->find(key); }

  const ferrule_value& need(const char* key) const {
    if (!has(key)) refuse({"'", key, "' is missing"});
    return *has(key);
  }

  const ferrule_value* get(const char* key, int32_t tag) const {
    const ferrule_value* value = has(key);
    if (!value || value->tag == FERRULE_NONE) return nullptr;
    if (value->tag != tag) refuse({"'", key, "' cannot be ", describe(*value)});
    return value;
  }

  std::string text(const char* key, std::string_view fallback = "") const {
    const ferrule_value* value = get(key, FERRULE_STRING);
    return std::string(value ? contents(*value) : fallback);
  }

  std::string name(const char* key = "name") const {
    std::string found = text(key);
    if (found.empty()) refuse({"'", key, "' is missing or empty"});
    return found;
  }

  /// The position among `names` of the text under `key`, which may be absent if one is empty.
  template <typename Choice, size_t N>
  Choice choice(const char* key, const std::string_view (&names)[N],
                const char* fallback = "") const {
    const std::string name = text(key, fallback);
    const size_t index = std::find(names, names + N, name) - names;
    if (index == N) refuse({"unknown ", key, " '", name, "'"});
    return static_cast<Choice>(index);
  }

  bool flag(const char* key) const {
    const ferrule_value* value = get(key, FERRULE_BOOL);
    return value && value->as.integer;
  }

  std::vector<ferrule_value> list(const char* key) const {
    const ferrule_value* value = get(key, FERRULE_LIST);
    if (!value) return {};
    return {as<Items>(*value)->begin(), as<Items>(*value)->end()};
  }

 private:
  const Items* map_;
};

}  // namespace ferrule::runtime
