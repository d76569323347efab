#include "call/subclass.h"

#include <algorithm>
#include <cstring>

#include "instance/ties.h"

namespace ferrule::runtime {
namespace {

/// Runs a host's function under the guard of whoever called the method.
struct Override final : Function {
  Override() { entry = enter; }

  static ferrule_status enter(void* self, const ferrule_value* args, size_t count,
                              ferrule_value* result) {
    const Instance* instance = count > 0 ? as<Instance>(args[0]) : nullptr;
    Function& inner = *static_cast<Override*>(static_cast<Function*>(self))->inner;
    if (!instance) return inner.call(args, count, result);
    const OverrideFrame frame(*instance->shown);
    return inner.call(args, count, result);
  }
  Value invoke(const Arguments& arguments) override {
    ferrule_value result{};
    return unwrap(call(arguments.values, arguments.count, &result), result);
  }

  std::string name;
  Ref<Function> inner;
};

struct HostClass final : Subclass {
  ferrule_object* find_override(const char* name) const override {
    for (const Ref<Override>& method : overrides) {
      if (std::strcmp(method->name.c_str(), name) == 0) return method.get();
    }
    return nullptr;
  }
  Value hold(ferrule_object& instance) const override {
    const ferrule_value self = object_value(&instance);
    ferrule_value result{};
    holder->call(&self, 1, &result);
    return Value::adopt(result);
  }

  const Named* type = nullptr;
  Ref<Function> holder;
  std::vector<Ref<Override>> overrides;
};

void destroy_class(void* host_class) { delete static_cast<HostClass*>(host_class); }

void own_arrays(Type& type) {
  type.array.view = false;
  for (Type& item : type.items) own_arrays(item);
}

/// A method's prototype, as the type of a host's function. That may keep the arrays that it gets.
std::shared_ptr<const Prototype> as_callback(const Prototype& method) {
  auto made = std::make_shared<Prototype>(method);
  made->lifetime = Lifetime::kOwn;
  made->stoppable = false;
  for (Parameter& param : made->params) {
    own_arrays(param.type);
    param.kept = param.streamed = false;
  }
  made->plan = std::make_shared<Plan>(*made);
  return made;
}

using Methods = std::vector<const Prototype*>;

/// A class's virtual methods by name. Those that a class declares hide its bases' of that name.
std::map<std::string_view, Methods> virtual_methods(const Named& type) {
  std::map<std::string_view, Methods> methods;
  for (const Named* next = &type; next; next = next->above()) {
    for (const auto& method : declaration_of(*next).virtuals) {
      Methods& overloads = methods[method->member_name()];
      if (overloads.empty() || overloads[0]->owner == method->owner) {
        overloads.push_back(method.get());
      }
    }
  }
  return methods;
}

}  // namespace

Value make_subclass(ferrule_type type, Function& hold, const Items& overrides) {
  const Declared& declared = declaration_of(require_named(type, Named::kClass));
  if (!declared.subclassable) {
    fail(FERRULE_KIND_TYPE, {declared.name, " has no trampoline, so it cannot be subclassed"});
  }
  auto made = std::make_unique<HostClass>();
  made->type = &declared;
  made->holder = Ref<Function>::share(&hold);
  for (const auto& [name, methods] : virtual_methods(declared)) {
    std::vector<Ref<CheckedFunction>> given;
    bool is_required = false;
    for (const Prototype* method : methods) {
      const ferrule_value* function = overrides.find(prototype_text(*method));
      if (!function) function = overrides.find(name);
      if (function) given.push_back(make_typed(*as<Function>(*function), as_callback(*method)));
      is_required |= declared.abstract && method->dispatch == Dispatch::kAbstract;
    }
    if (given.size() != methods.size() && (is_required || !given.empty())) {
      fail(FERRULE_KIND_TYPE,
           {"a subclass of ", declared.name, " must override ",
            given.empty() ? "the abstract method '" : "every overload of '", name, "'"});
    }
    if (given.empty()) continue;
    Override& method = *made->overrides.emplace_back(make<Override>());
    method.name = name;
    method.inner = given.size() > 1 ? make_overloads(given) : Ref<Function>::share(given[0].get());
  }
  return make_box(Context(made.release(), destroy_class));
}

void attach(Payload& payload, const ferrule_value& subclass, const ferrule_value& host) {
  const auto* host_class = static_cast<const HostClass*>(
      is_object(subclass) ? ferrule_object_context(subclass.as.object, destroy_class) : nullptr);
  if (!host_class || host_class->type != payload.type || !as<Instance>(host)) {
    fail(FERRULE_KIND_TYPE, {"expected a subclass of ", payload.type->name, " and an opaque box"});
  }
  const Lock lock;
  Ties& ties = payload.tie();
  const auto attach_data = payload.type->methods.attach;
  list_by_address(payload);
  if (ties.subclass || !payload.data.deleter() || !attach_data ||
      !attach_data(payload.address, &payload.object, nullptr)) {
    fail(FERRULE_KIND_TYPE, {"a subclass of ", payload.type->name,
                             " needs a new object from a constructor that makes its trampoline"});
  }
  ties.subclass_box = Value::share(subclass);
  ties.host = Value::share(host);
  ties.subclass = host_class;
}

}  // namespace ferrule::runtime

ferrule_object* ferrule_instance_override(const ferrule_object* instance, const char* name) {
  using namespace ferrule::runtime;
  const Instance* found = as<Instance>(instance);
  const Subclass* subclass = found && name ? found->shown->subclass() : nullptr;
  ferrule_object* method = subclass ? subclass->find_override(name) : nullptr;
  if (!method) return nullptr;
  BaseCall& base_call = thread_state.base_call;
  if (base_call.payload != found->shown || base_call.method != name) return method;
  base_call = {};
  return nullptr;
}
