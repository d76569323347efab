// Defining a class. Include <ferrule/ferrule.hpp> rather than this file.
#pragma once

#include "definition.hpp"
#include "trampoline.hpp"

namespace ferrule {
namespace detail {

/// The class that a trampoline stands in for, or else T itself.
template <typename T, bool = std::is_base_of_v<HostLink, T>>
struct OriginalOf {
  using Type = T;
};
template <typename T>
struct OriginalOf<T, true> {
  using Type = typename T::Original;
};

template <typename T, typename F>
FERRULE_PER_MODULE_ inline std::optional<F> weigher;

/// Whether this module can cast an object down. A module with a libc++ of its own describes its
/// classes in a form that another C++ runtime's dynamic_cast crashes on.
template <typename T>
bool can_cast([[maybe_unused]] const T& object) {
#if defined(_LIBCPP_VERSION) && defined(__cpp_rtti)
  // Each sort of class has a kind of description, and each runtime its own table for each kind.
  struct Root {};
  struct Single : Root {};
  struct Multiple : virtual Root {};
  const std::type_info& kind = typeid(object);
  for (const std::type_info* own : {&typeid(Root), &typeid(Single), &typeid(Multiple)}) {
    if (&typeid(*own) == &typeid(kind)) return true;
  }
  return false;
#else
  return true;
#endif
}

/// The registration of a class, for filling in its methods.
template <typename T>
ferrule_class& methods_of() {
  registration<T>.methods.size = sizeof(ferrule_class);
  return registration<T>.methods;
}

}  // namespace detail

/// Lists the members of a class, whose instances are passed by reference. T is the class, or its
/// trampoline if it has one.
template <typename T>
class ClassBuilder {
  using Class = typename detail::OriginalOf<T>::Type;

 public:
  ClassBuilder(detail::Definition& module, detail::TypeEntry& entry)
      : module_(module), entry_(entry) {}

  /// Adds the constructor that takes `Params`.
  template <typename... Params, typename... Extra>
  ClassBuilder& init(const Extra&... extra) {
    static_assert(!std::is_abstract_v<T>,
                  "Ferrule: an abstract class needs a trampoline that overrides each pure method");
    // NOLINTNEXTLINE(performance-unnecessary-value-param): the author chose these types.
    const auto create = [](Params... args) {
      if constexpr (std::is_abstract_v<T>) {
        return detail::Created<Class, T>{};
      } else if constexpr (std::is_constructible_v<T, Params...>) {
        return detail::Created<Class, T>{new T(std::forward<Params>(args)...)};
      } else {
        return detail::Created<Class, T>{new T{std::forward<Params>(args)...}};
      }
    };
    return factory(create, extra...);
  }

  /// Adds a constructor from a function that returns a T or a smart pointer to one.
  template <typename F, typename... Extra>
  ClassBuilder& factory(F function, const Extra&... extra) {
    return add_static(nullptr, "constructor", std::move(function), extra...);
  }

  /// Adds a method: a member function, or a function that takes `T&` or `const T&` first.
  template <typename F, typename... Extra>
  ClassBuilder& def(const char* name, F method, const Extra&... extra) {
    return add_method(name, {"method"}, std::move(method), extra...);
  }

  /// Adds a method that a subclass in another language may override.
  template <typename F, typename... Extra>
  ClassBuilder& def_virtual(const char* name, F method, const Extra&... extra) {
    return add_virtual(name, "virtual", std::move(method), extra...);
  }

  /// Adds a method that such a subclass must override.
  template <typename F, typename... Extra>
  ClassBuilder& def_abstract(const char* name, F method, const Extra&... extra) {
    return add_virtual(name, "abstract", std::move(method), extra...);
  }

  /// Adds a static function.
  template <typename F, typename... Extra>
  ClassBuilder& def_static(const char* name, F function, const Extra&... extra) {
    return add_static(name, "static", std::move(function), extra...);
  }

  /// Adds a read-only property, from a method without parameters or from a data member.
  template <typename Getter>
  ClassBuilder& property(const char* name, Getter getter, const char* doc = nullptr) {
    if constexpr (std::is_member_object_pointer_v<Getter>) {
      return add_member(name, getter, doc, std::false_type());
    } else {
      return add_getter(name, std::move(getter), doc);
    }
  }

  /// Adds a property that can be set.
  template <typename Getter, typename Setter,
            typename = std::enable_if_t<!std::is_convertible_v<Setter, detail::Option>>>
  ClassBuilder& property(const char* name, Getter getter, Setter setter,
                         const char* doc = nullptr) {
    property(name, std::move(getter), doc);
    return add_method(name, {"setter"}, std::move(setter), doc, arg("value"));
  }

  /// Adds a read-only property with markers, such as fr::quick or fr::nullable.
  template <typename Getter, typename... Extra,
            typename = std::enable_if_t<(std::is_convertible_v<Extra, detail::Option> && ...) &&
                                        (std::is_empty_v<Extra> || ...)>>
  ClassBuilder& property(const char* name, Getter getter, const Extra&... extra) {
    return add_getter(name, std::move(getter), extra...);
  }

  /// Adds a data member as a property that can be set. One of a class is the live member, and a
  /// pointer keeps what it is set to.
  template <typename Member, typename Base>
  ClassBuilder& field(const char* name, Member Base::* member, const char* doc = nullptr) {
    constexpr bool kIsPointer = detail::IsPointer<Member>::value;
    static_assert(kIsPointer || !detail::Converter<Member>::kBorrows,
                  "Ferrule: a field must own its contents");
    add_member(name, member, doc, std::true_type());
    if constexpr (std::is_move_assignable_v<Member> &&
                  (!detail::kIsRegisteredClass<Member> || std::is_copy_constructible_v<Member>)) {
      arg value("value");
      if (kIsPointer) value.kept();
      if (kIsPointer || detail::kIsSharedPointer<Member> || detail::kIsUniquePointer<Member>) {
        value.nullable();
      }
      const auto set = [member](Class& self, Member value) { self.*member = std::move(value); };
      add_method(name, {"setter"}, set, doc, value, quick());
    }
    return *this;
  }

  /// Adds a constant of the class.
  template <typename V>
  ClassBuilder& constant(const char* name, V value, const char* doc = nullptr) {
    return add_static(name, "constant", [value] { return value; }, doc, quick());
  }

  /// Adds a read-only property of the class itself.
  template <typename Getter>
  ClassBuilder& static_property(const char* name, Getter getter, const char* doc = nullptr) {
    static_assert(detail::BinderOf<Getter>::kArity == 0, "Ferrule: a getter takes no parameters");
    return add_static(name, "static_getter", std::move(getter), doc);
  }

  /// Adds a property of the class itself that can be set. No guard covers it.
  template <typename Getter, typename Setter,
            typename = std::enable_if_t<!std::is_convertible_v<Setter, const char*>>>
  ClassBuilder& static_property(const char* name, Getter getter, Setter setter,
                                const char* doc = nullptr) {
    static_property(name, std::move(getter), doc);
    return add_static(name, "static_setter", std::move(setter), doc, arg("value"));
  }

  /// Tells collectors and fr::live() the bytes that an object holds. `bytes` is a const method, or
  /// takes `const T&`. It runs after each call that may change the object, so it should be quick.
  template <typename F>
  ClassBuilder& native_size(F bytes) {
    detail::weigher<Class, F>.emplace(std::move(bytes));
    detail::methods_of<Class>().native_size = [](const void* data) -> std::uint64_t {
      auto size = try_call([data] {
        return std::invoke(*detail::weigher<Class, F>, *static_cast<const Class*>(data));
      });
      return size ? static_cast<std::uint64_t>(size.value()) : 0;
    };
    return *this;
  }

  /// Lets other languages copy an object in their own ways, by its copy constructor.
  ClassBuilder& copyable() {
    const auto copy = [](const Class& self) {
      require_plain(self, "copy");
      return detail::Created<Class, T>{new T(self)};
    };
    return add_method("__copy__", {"method", nullptr, true, nullptr, "copy"}, copy, "A copy.");
  }

  /// Lets an object be serialised, and so pickled or streamed. `save` is a method that gives its
  /// state. `load` makes a T of that, or is a method that gives it to a default-constructed one.
  /// An abstract class's pair serves all that derive from it, and its `load` gives a smart pointer.
  template <typename Save, typename Load>
  ClassBuilder& serial(Save save, Load load) {
    using State = detail::Plain<std::invoke_result_t<Save, const Class&>>;
    def("__getstate__", [save](const Class& self) -> State {
      if constexpr (!std::is_abstract_v<Class>) require_plain(self, "serialise");
      return std::invoke(save, self);
    });
    if constexpr (std::is_invocable_v<Load, Class&, State>) {
      return def_static(
          "__setstate__",
          [load](State state) {
            Class object{};
            std::invoke(load, object, std::move(state));
            return object;
          },
          arg("state"));
    } else {
      return def_static("__setstate__", std::move(load), arg("state"));
    }
  }

 private:
  template <typename F>
  static auto method_binder() {
    if constexpr (std::is_member_function_pointer_v<F>) {
      return detail::Binder<typename detail::TypeOfCall<F>::template WithSelf<Class>>();
    } else {
      return detail::BinderOf<F>();
    }
  }
  template <typename F>
  using MethodBinder = decltype(method_binder<F>());

  /// Fails for an object that is more than a Class, since the rest would be lost.
  static void require_plain([[maybe_unused]] const Class& self, [[maybe_unused]] const char* verb) {
    if constexpr (std::is_polymorphic_v<Class>) {
      bool plain = detail::is_exactly<Class>(self);
      if constexpr (!std::is_same_v<T, Class>) {
        plain = plain || (detail::is_exactly<T>(self) &&
                          !detail::HostLink::instance_of(static_cast<const T&>(self)));
      }
      if (plain) return;
      detail::raise(FERRULE_KIND_TYPE, {"cannot ", verb, " an object of a class that derives from ",
                                        *detail::registration<Class>.key, " as one of that"});
    }
  }

  template <typename F, typename... Extra>
  ClassBuilder& add_static(const char* name, const char* role, F function, const Extra&... extra) {
    using Binder = detail::BinderOf<F>;
    detail::check_options<Binder::kArity, Extra...>();
    module_.add_function(name, {role, &entry_},
                         Binder::template bind<detail::kPolicyOf<Extra...>>(std::move(function)),
                         {extra...});
    return *this;
  }

  template <unsigned Policy = 0, typename F, typename... Extra>
  ClassBuilder& add_method(const char* name, detail::Role role, F method, const Extra&... extra) {
    using Binder = MethodBinder<F>;
    static_assert(Binder::kArity > 0, "Ferrule: a method takes its object first");
    detail::check_options<Binder::kArity - 1, Extra...>();
    constexpr unsigned kPolicy = Policy | detail::kHasOwner | detail::kPolicyOf<Extra...>;
    role.owner = &entry_;
    role.has_self = true;
    module_.add_function(name, role, Binder::template bind<kPolicy>(std::move(method)), {extra...});
    return *this;
  }

  template <typename F, typename... Extra>
  ClassBuilder& add_virtual(const char* name, const char* dispatch, F method,
                            const Extra&... extra) {
    add_method(name, {"method", nullptr, true, dispatch}, method, extra...);
    return add_method(name, {"base"}, std::move(method), extra...);
  }

  template <unsigned Policy = 0, typename Getter, typename... Extra>
  ClassBuilder& add_getter(const char* name, Getter getter, const Extra&... extra) {
    static_assert(MethodBinder<Getter>::kArity == 1, "Ferrule: a getter takes no parameters");
    return add_method<Policy>(name, {"getter"}, std::move(getter), extra...);
  }

  /// A member of a class is itself the result, unless it cannot be set and a copy will do.
  template <typename Member, typename Base, bool Settable>
  ClassBuilder& add_member(const char* name, Member Base::* member, const char* doc,
                           std::bool_constant<Settable> /*tag*/) {
    using Plain = std::remove_const_t<Member>;
    const auto get = [member](const Class& self) -> const Member& { return self.*member; };
    if constexpr (detail::IsPointer<Plain>::value || detail::kIsSharedPointer<Plain> ||
                  detail::kIsUniquePointer<Plain>) {
      return add_getter(name, get, doc, quick(), nullable());
    } else if constexpr (!detail::kIsInstanceClass<Plain>) {
      return add_getter(name, get, doc, quick());
    } else if constexpr (Settable) {
      const auto live = [get](const Class& self) -> Member& {
        return const_cast<Member&>(get(self));
      };
      return add_getter<detail::kCopiesRecords>(name, live, doc, quick(), stable());
    } else if constexpr (std::is_copy_constructible_v<Plain>) {
      return add_getter<detail::kCopies>(name, get, doc, quick());
    } else {
      return add_getter(name, get, doc, quick(), stable());
    }
  }

  detail::Definition& module_;
  detail::TypeEntry& entry_;
};

}  // namespace ferrule
