// Using a module from C++. Include <ferrule/ferrule.hpp> rather than this file.
#pragma once

#include "function.hpp"

namespace ferrule {

/// A loaded library or model: functions by name.
class Module {
 public:
  /// No module. It can only be assigned to.
  Module() = default;
  /// Takes a value whose tag is FERRULE_MODULE.
  explicit Module(Value module) noexcept : value_(std::move(module)) {}

  /// A function, which may outlive the module. A member's name is `Class.member`. Throws Error.
  PackedFunc operator[](const std::string& name) const {
    return PackedFunc(
        detail::checked(ferrule_module_function, handle(), detail::c_text(name), nullptr));
  }

  /// The signature, as JSON.
  std::string signature() const {
    return std::string(detail::contents(detail::checked(ferrule_object_signature, handle()).raw()));
  }

  /// The module for the C interface, borrowed from this one.
  ferrule_object* handle() const noexcept { return value_.handle(); }

 private:
  friend struct detail::Converter<Module>;

  Value value_;
};

/// Loads a module's shared library, or a model. Options go by name: `fr::arg("threads") = 1`.
/// Throws Error.
template <typename... Options>
Module load(const std::string& path, const Options&... options) {
  static_assert((detail::kIsKeyword<Options> && ...),
                "Ferrule: give each option as fr::arg(name) = value");
  detail::Collector items(2 * sizeof...(Options));
  (detail::add_argument(items, items, options), ...);
  return Module(detail::checked(ferrule_module_load, detail::c_text(path),
                                items.finish(FERRULE_MAP).handle()));
}

template <>
struct detail::Converter<Module> : detail::Owning {
  static constexpr TypeInfo kInfo{TypeInfo::kSimple, R"("module")"};
  static Module from(const ferrule_value& value) { return Module(share(value)); }
  static Value to(Module module) { return std::move(module.value_); }
};

}  // namespace ferrule
