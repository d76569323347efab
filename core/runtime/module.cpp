#include "module.h"

namespace ferrule::runtime {
namespace {

constexpr size_t kMostNamesInMessage = 40;

template <typename Read>
auto read_checked(const Read& read) {
  try {
    return read();
  } catch (const Failure& failure) {
    // A bad signature is a bad module, whatever the detail.
    const Error& error = *failure.error;
    if (error.kind == FERRULE_KIND_MEMORY) throw;
    fail(FERRULE_KIND_RUNTIME, {"invalid signature: ", error.message});
  }
}

bool is_permanent(const Signature& signature) {
  for (const auto& [key, value] : signature.metadata) {
    if (key == "lifetime" && value == "process") return true;
  }
  return !signature.types.empty();
}

Value find_overload(const Module& module, const char* name, std::string_view wanted) {
  std::string present;
  if (const auto entry = module.entries.find(name); entry != module.entries.end()) {
    for (const Ref<CheckedFunction>& overload : entry->second.overloads) {
      const std::string text = prototype_text(overload->prototype());
      if (text == wanted) return overload;
      append(present, {"\n  but it has: ", text});
    }
  }
  fail(FERRULE_KIND_RUNTIME,
       {"module '", module.signature.name,
        "' does not match its wrapper; generate the wrapper again", "\n  it needs:   ", wanted,
        present.empty() ? "\n  but it has no such function" : present});
}

}  // namespace

void Module::pin_contents() {
  for (auto& [name, entry] : entries) {
    pin(entry.function.get());
    for (const Ref<CheckedFunction>& overload : entry.overloads) pin(overload.get());
  }
}

const Module::Entry& Module::entry(std::string_view name) const {
  if (const auto found = entries.find(name); found != entries.end()) return found->second;
  std::string names;
  size_t listed = 0;
  for (const auto& known : entries) {
    append(names,
           {listed ? ", " : "; it has ", listed < kMostNamesInMessage ? known.first : "..."});
    if (listed++ == kMostNamesInMessage) break;
  }
  fail(FERRULE_KIND_LOOKUP, {"module '", signature.name, "' has no function '", name, "'", names});
}

Ref<Module> create_module(std::string_view json, std::vector<Implementation> implementations) {
  Ref<Module> module = make<Module>();
  module->signature = read_checked([&] { return read_signature(json); });
  const auto& prototypes = module->signature.functions;
  if (prototypes.size() != implementations.size()) {
    fail(FERRULE_KIND_RUNTIME,
         {"module '", module->signature.name, "' declares ", prototypes.size(),
          " functions, but implements ", implementations.size()});
  }
  for (size_t i = 0; i < prototypes.size(); ++i) {
    Ref<CheckedFunction> function = make<CheckedFunction>();
    function->initialize(prototypes[i], required(implementations[i].code, "call"),
                         std::move(implementations[i].context), false);
    module->entries[prototypes[i]->name].overloads.push_back(std::move(function));
  }
  for (auto& [name, entry] : module->entries) {
    entry.function = entry.overloads.size() > 1 ? make_overloads(entry.overloads)
                                                : Ref<Function>::share(entry.overloads[0].get());
  }
  publish_types(module->signature, module.get());
  if (is_permanent(module->signature)) pin(module.get());
  return module;
}

}  // namespace ferrule::runtime

using namespace ferrule::runtime;

ferrule_status ferrule_function_create(ferrule_packed call, void* context, ferrule_deleter deleter,
                                       const char* signature, const ferrule_object* scope,
                                       ferrule_value* result) {
  Context owned(context, deleter);
  return answer(result, [&]() -> Value {
    required(call, "call");
    if (!signature) return make_plain_function(call, std::move(owned));
    const Signature* types = scope ? &expect<Module>(scope).signature : nullptr;
    Ref<CheckedFunction> function = make<CheckedFunction>();
    function->initialize(read_checked([&] { return read_prototype(signature, types); }), call,
                         std::move(owned), true);
    return function;
  });
}

ferrule_status ferrule_module_create(const char* signature,
                                     const ferrule_implementation* const* functions, size_t count,
                                     ferrule_value* result) {
  // Each context gets an owner before anything can fail.
  size_t taken = 0;
  const auto take = [&]() -> Implementation {
    const ferrule_implementation* given = functions ? functions[taken] : nullptr;
    ++taken;
    if (!given || given->size < sizeof *given) return {};
    return {given->call, Context(given->context, given->deleter)};
  };
  const ferrule_status status = answer(result, [&] {
    std::vector<Implementation> implementations;
    implementations.reserve(count);
    while (taken < count) implementations.push_back(take());
    return create_module(required(signature, "signature"), std::move(implementations));
  });
  while (functions && taken < count) take();
  return status;
}

ferrule_status ferrule_module_function(const ferrule_object* module, const char* name,
                                       const char* prototype, ferrule_value* result) {
  return answer(result, [&]() -> Value {
    const Module& source = expect<Module>(module);
    required(name, "name");
    return prototype ? find_overload(source, name, prototype) : source.entry(name).function;
  });
}

ferrule_type ferrule_module_type(const ferrule_object* module, const char* key) {
  const Module* source = as<Module>(module);
  const Declared* type = source && key ? source->signature.find_type(key) : nullptr;
  return type ? type->id : 0;
}

ferrule_status ferrule_object_signature(const ferrule_object* object, ferrule_value* result) {
  return answer(result, [&] {
    if (const Module* module = as<Module>(object)) return make_string(to_json(module->signature));
    const Function* function = as<Function>(object);
    if (!function) fail_handle(object, "a module or a function");
    std::string list;
    for (const Prototype* prototype : function->prototypes()) {
      append(list, {list.empty() ? "" : ",", to_json(*prototype)});
    }
    return make_string(cat({"[", list, "]"}));
  });
}
