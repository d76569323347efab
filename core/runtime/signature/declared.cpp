#include "signature/declared.h"

#include "base/lock.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

struct Table {
  std::map<ferrule_type, const Declared*> by_id;
  /// The latest definition of each key.
  std::map<std::string_view, const Declared*> by_key;
};

// Never destroyed, and used under the lock.
Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

}  // namespace

const Member* Declared::find_value(int64_t value) const {
  for (const Member& member : members) {
    if (member.value == value) return &member;
  }
  return nullptr;
}

ferrule_type next_type_id() {
  static std::atomic<ferrule_type> last{0};
  return ++last;
}

void publish_types(const Signature& signature, ferrule_object* module) {
  Table& shared = table();
  Table added;
  for (const auto& type : signature.types) {
    type->module = module;
    type->module_name = signature.name;
    added.by_id[type->id] = type.get();
    if (!type->external) added.by_key[type->key] = type.get();
  }
  const Lock lock;
  for (const auto& [key, type] : added.by_key) {
    const auto earlier = shared.by_key.find(key);
    if (earlier != shared.by_key.end() && earlier->second->module_name != signature.name) {
      fail(FERRULE_KIND_RUNTIME,
           {"module '", signature.name, "' defines the type key '", key, "', which module '",
            earlier->second->module_name, "' already defines; give one of them another key"});
    }
  }
  // Merging moves nodes, so nothing can fail half-way.
  shared.by_id.merge(added.by_id);
  shared.by_key.merge(added.by_key);
  for (const auto& [key, type] : added.by_key) shared.by_key.find(key)->second = type;
}

const Declared* find_declared(ferrule_type id) {
  const Table& shared = table();
  const Lock lock;
  const auto found = shared.by_id.find(id);
  return found == shared.by_id.end() ? nullptr : found->second;
}

const Declared* definition_of(const Declared* type) {
  if (!type->external) return type;
  const Table& shared = table();
  const Lock lock;
  const auto found = shared.by_key.find(type->key);
  return found != shared.by_key.end() && found->second->admits(*type) ? found->second : type;
}

}  // namespace ferrule::runtime
