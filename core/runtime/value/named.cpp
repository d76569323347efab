#include "value/named.h"

#include <map>

#include "base/lock.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

struct Table {
  std::map<ferrule_type, const Named*> by_id;
  /// The latest definition of each key.
  std::map<std::string_view, const Named*> by_key;
};

// Never destroyed, and used under the lock.
Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

}  // namespace

std::string_view name_of(Named::Form form) {
  switch (form) {
    case Named::kEnum:
      return "enum";
    case Named::kRecord:
      return "record";
    case Named::kClass:
      return "class";
    case Named::kArrayClass:
      return "array_class";
  }
  return {};
}

ferrule_type next_type_id() {
  static std::atomic<ferrule_type> last{0};
  return ++last;
}

void publish_types(const std::vector<const Named*>& types) {
  Table& shared = table();
  Table added;
  for (const Named* type : types) {
    added.by_id[type->id] = type;
    if (!type->external) added.by_key[type->key] = type;
  }
  const Lock lock;
  for (const auto& [key, type] : added.by_key) {
    const auto earlier = shared.by_key.find(key);
    if (earlier != shared.by_key.end() && earlier->second->module_name != type->module_name) {
      fail(FERRULE_KIND_RUNTIME,
           {"module '", type->module_name, "' defines the type key '", key, "', which module '",
            earlier->second->module_name, "' already defines; give one of them another key"});
    }
  }
  // Merging moves nodes, so nothing can fail half-way.
  shared.by_id.merge(added.by_id);
  shared.by_key.merge(added.by_key);
  for (const auto& [key, type] : added.by_key) shared.by_key.find(key)->second = type;
}

const Named* find_named(ferrule_type id) {
  const Table& shared = table();
  const Lock lock;
  const auto found = shared.by_id.find(id);
  return found == shared.by_id.end() ? nullptr : found->second;
}

const Named& definition_of(const Named& type) {
  if (!type.external) return type;
  const Table& shared = table();
  const Lock lock;
  const auto found = shared.by_key.find(type.key);
  return found != shared.by_key.end() && found->second->admits(type) ? *found->second : type;
}

const Named& require_named(ferrule_type id, Named::Form form) {
  const Named* type = find_named(id);
  if (!type || type->form != form) fail(FERRULE_KIND_TYPE, {"type ", id, " is no ", name_of(form)});
  return definition_of(*type);
}

}  // namespace ferrule::runtime
