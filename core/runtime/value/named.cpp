#include "value/named.h"

#include <map>

#include "base/lock.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

struct Table {
  /// The latest definition of each key.
  std::map<std::string_view, const Named*> by_key;
  /// The classes that can be told from their base, under its key.
  std::multimap<std::string_view, const Named*> derived;
};

// Never destroyed, and used under the lock.
Table& table() {
  return lasting([] { return new Table; });
}

// Calls find types by id, so this table is read without the Lock. Its block n has 2^n entries.
using Entry = std::atomic<const Named*>;
std::atomic<Entry*> blocks[32];

int block_of(ferrule_type id) { return 31 - __builtin_clz(id); }

Entry* entry_of(ferrule_type id) {
  Entry* block = id ? blocks[block_of(id)].load(std::memory_order_acquire) : nullptr;
  return block ? block + (id - (ferrule_type{1} << block_of(id))) : nullptr;
}

}  // namespace

std::string_view name_of(Named::Form form) {
  switch (form) {
    case Named::kEnum:
      return "enum";
    case Named::kRecord:
      return "record";
    case Named::kOptions:
      return "options";
    case Named::kClass:
      return "class";
    case Named::kArrayClass:
      return "array_class";
    case Named::kException:
      return "exception";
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
  for (const auto& [key, type] : added.by_key) {
    // Followed as `above` will, once these types are the definitions of their keys.
    int steps = 0;
    for (const Named* next = type; next; next = next->base) {
      if (++steps > FERRULE_MAX_NESTING) {
        fail(FERRULE_KIND_RUNTIME, {"the bases of '", key, "' form a circle, or are over ",
                                    FERRULE_MAX_NESTING, " deep"});
      }
      const auto& definitions = added.by_key.count(next->key) ? added.by_key : shared.by_key;
      if (next->external && definitions.count(next->key)) next = definitions.at(next->key);
    }
  }
  for (const Named* type : types) {
    const int block = block_of(type->id);
    if (!blocks[block]) blocks[block] = new Entry[size_t{1} << block]();
  }
  // Merging moves nodes, so nothing can fail half-way.
  for (const Named* type : types) *entry_of(type->id) = type;
  shared.by_key.merge(added.by_key);
  for (const auto& [key, type] : added.by_key) shared.by_key.find(key)->second = type;
}

const Named* find_named(ferrule_type id) {
  const Entry* entry = entry_of(id);
  return entry ? entry->load(std::memory_order_acquire) : nullptr;
}

const Named& definition_of(const Named& type) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): types live for good.
  if (!type.external) return type;
  const Table& shared = table();
  const Lock lock;
  const auto found = shared.by_key.find(type.key);
  return found != shared.by_key.end() && found->second->admits(type) ? *found->second : type;
}

const Named* Named::above() const {
  if (!external) return base;
  const Named& definition = definition_of(*this);
  return &definition == this ? nullptr : &definition;
}

bool Named::is_a(const Named& other) const {
  for (const Named* type = this; type; type = type->above()) {
    if (other.admits(*type)) return true;
  }
  return false;
}

const Named& most_derived(const Named& type, void*& data) {
  const Named* found = &type;
  const Table& shared = table();
  const Lock lock;
  for (auto next = shared.derived.equal_range(type.key); next.first != next.second;) {
    const Named* candidate = next.first++->second;
    void* whole = found->admits(*candidate->base) ? candidate->methods.from_base(data) : nullptr;
    if (!whole) continue;
    data = whole;
    found = candidate;
    next = shared.derived.equal_range(found->key);
  }
  return *found;
}

const Named& require_named(ferrule_type id, Named::Form form) {
  const Named* type = find_named(id);
  if (!type || type->form != form) fail(FERRULE_KIND_TYPE, {"type ", id, " is no ", name_of(form)});
  return definition_of(*type);
}

}  // namespace ferrule::runtime

ferrule_status ferrule_class_define(ferrule_type type, const ferrule_class* methods,
                                    ferrule_value* result) {
  using namespace ferrule::runtime;
  return answer(result, [&] {
    const Named* found = find_named(type);
    if (!found || found->form != Named::kClass || found->external || found->methods.size) {
      fail(FERRULE_KIND_TYPE, {"type ", type, " is no class that is still to be completed"});
    }
    if (required(methods, "methods")->size < sizeof *methods) {
      fail(FERRULE_KIND_VALUE, {"the size of the ferrule_class is wrong"});
    }
    Table& shared = table();
    const Lock lock;
    if (found->base && methods->from_base) shared.derived.emplace(found->base->key, found);
    found->methods = *methods;
    return Value();
  });
}
