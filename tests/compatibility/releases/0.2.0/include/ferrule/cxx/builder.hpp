// Defining a module. Include <ferrule/ferrule.hpp> rather than this file.
//
// Each definition may end in a doc string and markers such as fr::arg and fr::quick, in any order.
#pragma once

#include "class.hpp"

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

namespace detail {

/// Adds a data member of T as a field. If it `MayBeEmpty`, it crosses as an optional.
template <typename T, bool MayBeEmpty, typename Member, typename Base>
void add_field(TypeEntry& entry, const char* name, Member Base::* member, const char* doc) {
  static_assert(!Converter<Member>::kBorrows,
                "Ferrule: a field of a record or of options must own its contents; take a pointer "
                "or a view as a parameter beside them");
  struct Access final : Field {
    explicit Access(Member Base::* member) : member(member) {}
    Value get(const void* record) const override {
      const Member& field = static_cast<const T*>(record)->*member;
      if constexpr (MayBeEmpty) {
        if (!field) return {};
      }
      return Converter<Member>::to(field);
    }
    void set(void* record, const ferrule_value& value) const override {
      Member& field = static_cast<T*>(record)->*member;
      if constexpr (MayBeEmpty) {
        if (value.tag == FERRULE_NONE) return void(field = {});
      }
      field = Converter<Member>::from(value);
    }
    Member Base::* member;
  };
  using Declared = std::conditional_t<MayBeEmpty, std::optional<Member>, Member>;
  Definition::add_field(entry, name, new Access(member), Converter<Declared>::kInfo, doc);
}

}  // namespace detail

/// Lists the fields of a record, which is passed by value.
template <typename T>
class RecordBuilder {
 public:
  explicit RecordBuilder(detail::TypeEntry& entry) : entry_(entry) {}

  /// Adds a field.
  template <typename Member, typename Base>
  RecordBuilder& field(const char* name, Member Base::* member, const char* doc = nullptr) {
    detail::add_field<T, false>(entry_, name, member, doc);
    return *this;
  }

 private:
  detail::TypeEntry& entry_;
};

/// Lists the fields of options.
template <typename T>
class OptionsBuilder {
 public:
  explicit OptionsBuilder(detail::TypeEntry& entry) : entry_(entry) {}

  /// Adds an option. One that is a shared pointer or a function may be empty.
  template <typename Member, typename Base>
  OptionsBuilder& field(const char* name, Member Base::* member, const char* doc = nullptr) {
    constexpr bool kMayBeEmpty =
        detail::kIsSharedPointer<Member> || std::is_same_v<Member, PackedFunc> ||
        detail::Converter<Member>::kInfo.kind == detail::TypeInfo::kFunction;
    detail::add_field<T, kMayBeEmpty>(entry_, name, member, doc);
    return *this;
  }

 private:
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
    module_.add_function(name, {},
                         Binder::template bind<detail::kPolicyOf<Extra...>>(std::move(function)),
                         {extra...});
    return *this;
  }

  /// Adds a constant.
  template <typename V>
  ModuleBuilder& constant(const char* name, V value, const char* doc = nullptr) {
    module_.add_function(name, {"constant"}, detail::Binder<V()>::bind([value] { return value; }),
                         {doc, quick()});
    return *this;
  }

  /// Registers a class of exceptions, with its registered base if it has one. Each language gets a
  /// class of this name, and raises it for a T that this module throws.
  template <typename T, typename Base = void>
  ModuleBuilder& exception(const char* name, const char* doc = nullptr) {
    static_assert(std::is_base_of_v<std::exception, T> && !std::is_same_v<T, Base> &&
                      (std::is_void_v<Base> || std::is_base_of_v<Base, T>),
                  "Ferrule: an exception must derive from std::exception, and from its base");
    const char* kind = std::is_base_of_v<std::invalid_argument, T> ? FERRULE_KIND_VALUE
                       : std::is_base_of_v<std::out_of_range, T>   ? FERRULE_KIND_INDEX
                                                                   : FERRULE_KIND_RUNTIME;
    module_.add_type(detail::registration<T>, "exception", name, nullptr, {doc})
        .heading.member("error", kind);
    if constexpr (!std::is_void_v<Base>) detail::registration<T>.base = &detail::registration<Base>;
    const auto matches = [](const std::exception& error) {
      return dynamic_cast<const T*>(&error) != nullptr;
    };
    const auto depth = [] {
      int bases = 0;
      for (auto* base = detail::registration<T>.base; base; base = base->base) ++bases;
      return bases;
    };
    detail::exception_types = new detail::ExceptionType{matches, &detail::registration<T>.id, depth,
                                                        detail::exception_types};
    return *this;
  }

  /// Registers an enum. With fr::flags(), callers may combine its values.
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

  /// Registers a struct as options: callers name only the fields that are to differ from T{}'s. A
  /// later version may add fields.
  template <typename T, typename... Extra>
  OptionsBuilder<T> options(const char* name, const Extra&... extra) {
    static_assert(std::is_default_constructible_v<T>,
                  "Ferrule: options need a default constructor");
    auto& entry = module_.add_type(detail::registration<T>, "options", name, "fields", {extra...});
    detail::registration<T>.create = []() -> void* { return new T(); };
    detail::registration<T>.destroy_options = detail::destroy<T>;
    return OptionsBuilder<T>(entry);
  }

  /// Registers a class. One that derives from NDArray or Array becomes a subclass of the array type
  /// in each language.
  template <typename T, typename... Extra>
  ClassBuilder<T> class_(const char* name, const Extra&... extra) {
    return ClassBuilder<T>(module_, add_class<T>(name, {extra...}));
  }

  /// Registers a class with its registered base, its Trampoline, or both in any order.
  template <typename T, typename Related, typename... More, typename... Extra>
  auto class_(const char* name, const Extra&... extra) {
    static_assert(sizeof...(More) == 0 ||
                      (sizeof...(More) == 1 &&
                       ((std::is_base_of_v<T, Related> != std::is_base_of_v<T, More>) && ...)),
                  "Ferrule: a class has one registered base and one trampoline at most");
    detail::TypeEntry& entry = add_class<T>(name, {extra...});
    (relate<T, Related>(entry), ..., relate<T, More>(entry));
    return ClassBuilder<typename MostDerived<T, Related, More...>::Type>(module_, entry);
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
  template <typename T, typename... Others>
  struct MostDerived {
    using Type = T;
  };
  template <typename T, typename Next, typename... Others>
  struct MostDerived<T, Next, Others...>
      : MostDerived<std::conditional_t<std::is_base_of_v<T, Next>, Next, T>, Others...> {};

  template <typename T, typename Other>
  static void relate(detail::TypeEntry& entry) {
    constexpr bool kIsBase = std::is_base_of_v<Other, T> && !std::is_same_v<Other, T>;
    constexpr bool kIsTrampoline =
        std::is_base_of_v<Trampoline<T>, Other> && std::is_polymorphic_v<T>;
    static_assert((kIsBase || kIsTrampoline) && !std::is_base_of_v<NDArray, T>,
                  "Ferrule: a class is followed by its base, or by a class that derives from its "
                  "fr::Trampoline; an array class has neither");
    ferrule_class& methods = detail::methods_of<T>();
    if constexpr (kIsTrampoline) {
      entry.heading << R"(,"subclassable":true)";
      methods.attach = detail::HostLink::attach<T, Other>;
    } else if constexpr (kIsBase) {
      detail::registration<T>.base = &detail::registration<Other>;
      methods.to_base = [](void* data) -> void* {
        return static_cast<Other*>(static_cast<T*>(data));
      };
      if constexpr (std::is_polymorphic_v<Other>) {
        methods.from_base = [](void* base) -> void* {
          auto* object = static_cast<Other*>(base);
          return detail::can_cast(*object) ? dynamic_cast<T*>(object) : nullptr;
        };
      }
    }
  }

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
    if (std::is_abstract_v<T> && !kIsArray) entry.heading << R"(,"abstract":true)";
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
  FERRULE_ONCE_ static void ferrule_module_body(::ferrule::ModuleBuilder& builder);    \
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
