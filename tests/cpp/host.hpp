// A host's subclass of the fixture's shapes, made as a binding makes one.
#pragma once

#include <algorithm>
#include <map>
#include <memory>

#include "suite.hpp"

/// Stands for an object of a managed language, which a std::shared_ptr keeps from its collector.
class HostObject {
 public:
  using Method = std::function<fr::Value(const std::vector<fr::Value>& args)>;
  using Methods = std::map<std::string, Method>;

  /// Makes the new instance one of a subclass with these overrides.
  static std::shared_ptr<HostObject> make(fr::Value instance, const Methods& methods) {
    auto made = std::make_shared<HostObject>();
    made->instance = std::move(instance);
    std::map<std::string, fr::PackedFunc> overrides;
    for (const auto& [name, method] : methods) overrides[name] = plain(method);
    const Method hold = [](const auto& args) { return box(of(args[0])); };
    const fr::Value subclass = fr::lookup_function("ferrule.subclass")(
        ferrule_object_type(made->instance.handle()), plain(hold), overrides);
    fr::lookup_function("ferrule.attach")(made->instance, subclass, box(Weak(made)));
    return made;
  }

  /// The object that an instance is, if it is a host's that is still alive.
  static std::shared_ptr<HostObject> of(const fr::Value& instance) {
    const void* weak = ferrule_object_context(instance.handle(), destroy<Weak>);
    return weak ? static_cast<const Weak*>(weak)->lock() : nullptr;
  }

  /// A function without a signature.
  static fr::PackedFunc plain(const Method& method) {
    const auto run = [](void* context, const ferrule_value* args, std::size_t count,
                        ferrule_value* result) -> ferrule_status {
      std::vector<fr::Value> values(count);
      std::transform(args, args + count, values.begin(), fr::Value::retain);
      auto outcome = fr::try_call(*static_cast<Method*>(context), values);
      *result = fr::Value(outcome ? outcome.value() : outcome.error().value()).release();
      return outcome ? FERRULE_OK : FERRULE_FAILED;
    };
    ferrule_value made;
    ferrule_function_create(run, new Method(method), destroy<Method>, nullptr, nullptr, &made);
    return fr::PackedFunc(fr::Value::adopt(made));
  }

  fr::Value instance;

 private:
  using Weak = std::weak_ptr<HostObject>;

  template <typename T>
  static void destroy(void* data) {
    delete static_cast<T*>(data);
  }
  template <typename T>
  static fr::Value box(T contents) {
    ferrule_value made;
    ferrule_instance_create(0, new T(std::move(contents)), destroy<T>, &made);
    return fr::Value::adopt(made);
  }
};

inline HostObject::Method giving(double number) {
  return [number](const auto& /*args*/) { return fr::Value::of(number); };
}

inline bool is_same_object(const fr::Value& a, const fr::Value& b) {
  const ferrule_type type = ferrule_object_type(a.handle());
  return type == ferrule_object_type(b.handle()) &&
         ferrule_instance_data(a.handle(), type) == ferrule_instance_data(b.handle(), type);
}

inline std::string class_of(ferrule_object* object) {
  return fr::lookup_function("ferrule.type")(ferrule_object_type(object))[0]["name"]
      .as<std::string>();
}
