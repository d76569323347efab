// Defining a module. Include <ferrule/ferrule.hpp> rather than this file.
//
// Each definition may end in a doc string and markers such as fr::arg and fr::quick, in any order.
#pragma once

#include "definition.hpp"

namespace ferrule {

/// Lists the values of an enum.
template <typename T>
class EnumBuilder {
 public:
  explicit EnumBuilder(detail::TypeEntry& entry) : entry_(entry) {}

  /// Adds a value.
  EnumBuilder& value(const char* name, T value, const char* doc = nullptr) {
    detail::Definition::add_value(entry_, name, static_cast<std::int64_t>(value), doc);
    return *this;
  }

 private:
  detail::TypeEntry& entry_;
};

/// Lists the fields of a record, which is passed by value.
template <typename T>
class RecordBuilder {
 public:
  explicit RecordBuilder(detail::TypeEntry& entry) : entry_(entry) {}

  /// Adds a field.
  template <typename Member, typename Base>
  RecordBuilder& field(const char* name, Member Base::* member, const char* doc = nullptr) {
    using Converter = detail::Converter<Member>;
    static_assert(!Converter::kBorrows, "Ferrule: a record's field must own its contents");
    struct Access final : detail::Field {
      explicit Access(Member Base::* member) : member(member) {}
      Value get(const void* record) const override {
        return Converter::to(static_cast<const T*>(record)->*member);
      }
      void set(void* record, const ferrule_value& value) const override {
        static_cast<T*>(record)->*member = Converter::from(value);
      }
      Member Base::* member;
    };
    detail::Definition::add_field(entry_, name, new Access(member), Converter::kInfo, doc);
    return *this;
  }

 private:
  detail::TypeEntry& entry_;
};

/// Lists the members of a class, whose instances are passed by reference.
template <typename T>
class ClassBuilder {
 public:
  ClassBuilder(detail::Definition& module, detail::TypeEntry& entry)
      : module_(module), entry_(entry) {}

  /// Adds the constructor that takes `Params`.
  template <typename... Params, typename... Extra>
  ClassBuilder& init(const Extra&... extra) {
    const auto create = [](Params... args) {
      if constexpr (std::is_constructible_v<T, Params...>) {
        return detail::Created<T>{new T(std::forward<Params>(args)...)};
      } else {
        return detail::Created<T>{new T{std::forward<Params>(args)...}};
      }
    };
    return factory(create, extra...);
  }

  /// Adds a constructor from a function that returns a T or a std::unique_ptr<T>.
  template <typename F, typename... Extra>
  ClassBuilder& factory(F function, const Extra&... extra) {
    return add<detail::BinderOf<F>, false>(nullptr, "constructor", std::move(function), extra...);
  }

  /// Adds a method: a member function, or a function that takes `T&` or `const T&` first.
  template <typename F, typename... Extra>
  ClassBuilder& def(const char* name, F method, const Extra&... extra) {
    return add<MethodBinder<F>, true>(name, "method", std::move(method), extra...);
  }

  /// Adds a static function.
  template <typename F, typename... Extra>
  ClassBuilder& def_static(const char* name, F function, const Extra&... extra) {
    return add<detail::BinderOf<F>, false>(name, "static", std::move(function), extra...);
  }

  /// Adds a read-only property, from a method without parameters or from a data member.
  template <typename Getter>
  ClassBuilder& property(const char* name, Getter getter, const char* doc = nullptr) {
    if constexpr (std::is_member_object_pointer_v<Getter>) {
      return property(name, [getter](const T& self) { return self.*getter; }, doc);
    } else {
      static_assert(MethodBinder<Getter>::kArity == 1, "Ferrule: a getter takes no parameters");
      return add<MethodBinder<Getter>, true>(name, "getter", std::move(getter), doc);
    }
  }

  /// Adds a property that can be set.
  template <typename Getter, typename Setter,
            typename = std::enable_if_t<!std::is_convertible_v<Setter, const char*>>>
  ClassBuilder& property(const char* name, Getter getter, Setter setter,
                         const char* doc = nullptr) {
    property(name, std::move(getter), doc);
    return add<MethodBinder<Setter>, true>(name, "setter", std::move(setter), doc, arg("value"));
  }

  /// Adds a data member as a property that can be set.
  template <typename Member, typename Base>
  ClassBuilder& field(const char* name, Member Base::* member, const char* doc = nullptr) {
    static_assert(!detail::Converter<Member>::kBorrows, "Ferrule: a field must own its contents");
    return property(
        name, member, [member](T& self, Member value) { self.*member = std::move(value); }, doc);
  }

 private:
  template <typename F>
  static auto method_binder() {
    if constexpr (std::is_member_function_pointer_v<F>) {
      return detail::Binder<typename detail::TypeOfCall<F>::template WithSelf<T>>();
    } else {
      return detail::BinderOf<F>();
    }
  }
  template <typename F>
  using MethodBinder = decltype(method_binder<F>());

  template <typename Binder, bool HasSelf, typename F, typename... Extra>
  ClassBuilder& add(const char* name, const char* role, F function, const Extra&... extra) {
    static_assert(Binder::kArity > 0 || !HasSelf, "Ferrule: a method takes its object first");
    detail::check_options<Binder::kArity - HasSelf, Extra...>();
    module_.add_function(name, {role, &entry_, HasSelf}, Binder::bind(std::move(function)),
                         {extra...});
    return *this;
  }

  detail::Definition& module_;
  detail::TypeEntry& entry_;
};

/// The `m` of FERRULE_MODULE. Types and functions may come in any order.
class ModuleBuilder {
 public:
  explicit ModuleBuilder(detail::Definition& module) : module_(module) {}

  /// Documents the module.
  ModuleBuilder& doc(const char* text) {
    module_.set_doc(text);
    return *this;
  }

  /// Adds a function pointer or a lambda. Using a name again adds an overload.
  template <typename F, typename... Extra>
  ModuleBuilder& def(const char* name, F function, const Extra&... extra) {
    using Binder = detail::BinderOf<F>;
    detail::check_options<Binder::kArity, Extra...>();
    module_.add_function(name, {}, Binder::bind(std::move(function)), {extra...});
    return *this;
  }

  /// Registers an enum.
  template <typename T, typename... Extra>
  EnumBuilder<T> enum_(const char* name, const Extra&... extra) {
    static_assert(std::is_enum_v<T>, "Ferrule: enum_ takes an enum");
    return EnumBuilder<T>(
        module_.add_type(detail::registration<T>, "enum", name, "values", {extra...}));
  }

  /// Registers a struct as a record.
  template <typename T, typename... Extra>
  RecordBuilder<T> record(const char* name, const Extra&... extra) {
    static_assert(std::is_default_constructible_v<T>,
                  "Ferrule: a record needs a default constructor");
    auto& entry = module_.add_type(detail::registration<T>, "record", name, "fields", {extra...});
    detail::registration<T>.create = []() -> void* { return new T(); };
    return RecordBuilder<T>(entry);
  }

  /// Registers a class. One that derives from NDArray or Array becomes a subclass of the array type
  /// in each language.
  template <typename T, typename... Extra>
  ClassBuilder<T> class_(const char* name, const Extra&... extra) {
    return ClassBuilder<T>(module_, add_class<T>(name, {extra...}));
  }

  /// Lets this module's functions take and return a class that another module registers under
  /// `key`. Both must be built from the same definition of it.
  template <typename T>
  ModuleBuilder& external_class(const char* key) {
    const std::string_view text = key;
    add_class<T>(key + (text.rfind('.') + 1), {ferrule::key(key)}).heading << R"(,"external":true)";
    return *this;
  }

 private:
  template <typename Element, int Rank>
  static const detail::TypeInfo& array_info(const Array<Element, Rank>* /*base*/) {
    return detail::Converter<Array<Element, Rank>>::kInfo;
  }
  template <int Rank>
  static const detail::TypeInfo& array_info(const StringArray<Rank>* /*base*/) {
    return detail::Converter<StringArray<Rank>>::kInfo;
  }
  static const detail::TypeInfo& array_info(const NDArray* /*base*/) {
    return detail::Converter<NDArray>::kInfo;
  }

  template <typename T>
  detail::TypeEntry& add_class(const char* name, detail::Options options) {
    static_assert(detail::kIsRegisteredClass<T>,
                  "Ferrule: this type cannot be registered as a class");
    constexpr bool kIsArray = std::is_base_of_v<NDArray, T>;
    auto& entry = module_.add_type(detail::registration<T>, kIsArray ? "array_class" : "class",
                                   name, nullptr, options);
    detail::Definition::set_layout(entry, sizeof(T), alignof(T));
    if constexpr (kIsArray) {
      (entry.heading << R"(,"array":)").type(array_info(static_cast<const T*>(nullptr)));
    }
    return entry;
  }

  detail::Definition& module_;
};

namespace detail {

FERRULE_COLD_ inline ferrule_status define_module(const char* name, void (*body)(ModuleBuilder&),
                                                  ferrule_value* result) noexcept {
  try {
    Definition definition(name);
    ModuleBuilder builder(definition);
    body(builder);
    *result = definition.finish().release();
    return FERRULE_OK;
  } catch (...) {
    return report_exception(result);
  }
}

}  // namespace detail
}  // namespace ferrule

#define FERRULE_QUOTE_(text) #text
// A runtime that is too old to load a module reads the module's version from this text in its file.
// Reading it as volatile keeps the linker from dropping it.
#define FERRULE_MARK_VERSION_(version)                                                \
  static const volatile char mark[] = "ferrule_abi_version=" FERRULE_QUOTE_(version); \
  [[maybe_unused]] const char first = mark[0]

/// Defines this library's module. The block that follows lists its contents through `builder`.
// NOLINTBEGIN(bugprone-macro-parentheses): `builder` names a parameter.
#define FERRULE_MODULE(name, builder)                                                  \
  FERRULE_COLD_ static void ferrule_module_body(::ferrule::ModuleBuilder& builder);    \
  const ferrule_module_info* ferrule_module_entry() {                                  \
    FERRULE_MARK_VERSION_(FERRULE_ABI_VERSION);                                        \
    static constexpr ferrule_module_info info{                                         \
        sizeof(ferrule_module_info), FERRULE_ABI_VERSION, [](ferrule_value* result) {  \
          return ::ferrule::detail::define_module(#name, ferrule_module_body, result); \
        }};                                                                            \
    return &info;                                                                      \
  }                                                                                    \
  void ferrule_module_body([[maybe_unused]] ::ferrule::ModuleBuilder& builder)
// NOLINTEND(bugprone-macro-parentheses)
