#include "module/module.h"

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

std::string_view metadata(const Signature& signature, std::string_view wanted) {
  for (const auto& [key, value] : signature.metadata) {
    if (key == wanted) return value;
  }
  return {};
}

bool is_permanent(const Signature& signature) {
  return metadata(signature, "lifetime") == "process" || !signature.types.empty();
}

/// A model's function in a caller's hands. It keeps the model's module, which the module's own
/// function could not do without a cycle.
struct ModelFunction final : Function {
  void bind(Module& model, Function& function) {
    owner = Ref<Module>::share(module = &model);
    inner = &function;
    flags = function.flags;
    view_arguments = function.view_arguments;
    entry = [](void* self, const ferrule_value* args, size_t count, ferrule_value* result) {
      auto* bound = static_cast<ModelFunction*>(static_cast<Function*>(self));
      return bound->inner->call(args, count, result);
    };
  }

  Value invoke(const Arguments& arguments) override { return inner->invoke(arguments); }
  std::vector<const Prototype*> prototypes() const override { return inner->prototypes(); }
  bool is_checked_as(const Prototype& other) const override { return inner->is_checked_as(other); }
  const Context* context() const override { return inner->context(); }

  Ref<Module> owner;
  Function* inner = nullptr;
};

/// Whether a function differs from a prototype only by last parameters that have defaults. A host's
/// override of the earlier one could not take those.
bool grew_from(const Prototype& function, std::string_view earlier) {
  if (function.dispatch != Dispatch::kFinal) return false;
  size_t omitted = 0;
  for (auto param = function.params.rbegin(); param != function.params.rend(); ++param) {
    if (!param->default_value) break;
    if (prototype_text(function, ++omitted) == earlier) return true;
  }
  return false;
}

Function& find_overload(const Module& module, std::string_view name, std::string_view wanted) {
  std::string present;
  if (const auto entry = module.entries.find(name); entry != module.entries.end()) {
    for (const Ref<CheckedFunction>& overload : entry->second.overloads) {
      const std::string text = prototype_text(overload->prototype());
      if (text == wanted) return *overload;
      append(present, {"\n  but it has: ", text});
    }
    for (const Ref<CheckedFunction>& overload : entry->second.overloads) {
      if (grew_from(overload->prototype(), wanted)) return *overload;
    }
  }
  fail(FERRULE_KIND_RUNTIME,
       {"module '", module.signature.name,
        "' does not match its wrapper; generate the wrapper again", "\n  it needs:   ", wanted,
        present.empty() ? "\n  but it has no such function" : present});
}

}  // namespace

void Module::pin_contents() {
  const auto adopt = [this](Function& function) {
    function.module = this;
    pin(&function);
  };
  for (const auto& type : signature.types) {
    for (const Member& field : type->members) {
      if (field.default_value && is_object(**field.default_value)) {
        pin((*field.default_value)->as.object);
      }
    }
  }
  for (auto& [name, entry] : entries) {
    adopt(*entry.function);
    for (const Ref<CheckedFunction>& overload : entry.overloads) adopt(*overload);
  }
}

std::string_view Module::format(std::string_view kind) const {
  return metadata(signature, "kind") == kind ? metadata(signature, "format") : "";
}

Value Module::function(std::string_view name, const char* prototype) {
  Function& found = prototype ? find_overload(*this, name, prototype) : *entry(name).function;
  if (found.module || format("model").empty()) return Ref<Function>::share(&found);
  Ref<ModelFunction> bound = make<ModelFunction>();
  bound->bind(*this, found);
  return bound;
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
  module->signature = read_checked([&] { return read_signature(json, prepare); });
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
  std::vector<const Named*> types;
  for (const auto& type : module->signature.types) {
    type->module = module.get();
    types.push_back(type.get());
  }
  publish_types(types);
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
    function->initialize(read_checked([&] { return read_prototype(signature, types, prepare); }),
                         call, std::move(owned), true);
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
  return answer(result, [&] {
    Module& source = expect<Module>(module);
    return source.function(required(name, "name"), prototype);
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
