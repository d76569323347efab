// Letting other languages subclass a class. Include <ferrule/ferrule.hpp> rather than this file.
#pragma once

#include "pointers.hpp"

namespace ferrule {
namespace detail {

/// A trampoline's way to its instance. It is the first base, so that it is destroyed last.
class HostLink {
 public:
  HostLink() = default;
  /// A copy is no host's object.
  HostLink(const HostLink& /*other*/) noexcept {}
  HostLink& operator=(const HostLink&) = delete;
  ~HostLink() = default;

  /// The `attach` of a ferrule_class.
  template <typename T, typename Host>
  static std::int32_t attach(void* data, ferrule_object* instance, ferrule_object* anchor) {
    HostLink* link = dynamic_cast<Host*>(static_cast<T*>(data));
    if (!link) return 0;
    ferrule_value held{anchor ? FERRULE_INSTANCE : FERRULE_NONE, 0, {}};
    held.as.object = anchor;
    link->instance_ = instance;
    link->anchor_ = share(held);
    return 1;
  }

  static ferrule_object* instance_of(const HostLink& link) { return link.instance_; }

 private:
  ferrule_object* instance_ = nullptr;
  /// Keeps the instance while C++ owns this object.
  Value anchor_;
};

[[noreturn]] FERRULE_COLD_ inline void fail_abstract(const char* method) {
  raise(FERRULE_KIND_TYPE, {"the method '", method, "' is abstract, and has no override here"});
}

}  // namespace detail

/// A host's override of one method of one object, if it has one.
class Override {
 public:
  /// Whether the host overrides the method, and is not itself asking for C++'s version.
  explicit operator bool() const noexcept { return function_ != nullptr; }

  /// Calls it with the parameters that the method is registered with, and converts its result.
  /// References to objects are lent until it returns. Throws Error.
  template <typename R = void, typename... A>
  R call(A&&... args) const {
    static_assert(!std::is_reference_v<R> && !detail::Converter<detail::Plain<R>>::kBorrows,
                  "Ferrule: an override's result must own its contents");
    const auto read = []([[maybe_unused]] const Value& result) {
      if constexpr (!std::is_void_v<R>) return result.as<detail::Plain<R>>();
    };
    return detail::call_with(function_, read, Self{instance_},
                             Argument<A>(std::forward<A>(args))...);
  }

 private:
  template <typename Base>
  friend class Trampoline;

  /// The runtime knows which pointers may be null.
  template <typename A, typename T = std::decay_t<A>>
  using Argument = detail::Loan<std::conditional_t<std::is_class_v<T>, A, const T&>,
                                detail::IsPointer<T>::value || detail::kIsUniquePointer<T> ||
                                        detail::kIsSharedPointer<T>
                                    ? detail::kNullable
                                    : 0U>;
  struct Self {
    ferrule_value raw() const {
      ferrule_value value{FERRULE_INSTANCE, 0, {}};
      value.as.object = instance;
      return value;
    }
    void finish() const {}
    ferrule_object* instance;
  };

  Override(ferrule_object* instance, const char* method)
      : instance_(instance),
        function_(instance ? ferrule_instance_override(instance, method) : nullptr) {}

  ferrule_object* instance_;
  ferrule_object* function_;
};

/// The base of a class that passes `Base`'s virtual methods on to subclasses in other languages.
/// Derive from it, inherit its constructors, and define each method with FERRULE_OVERRIDE.
template <typename Base>
class Trampoline : public detail::HostLink, public Base {
 public:
  /// The class that it stands in for.
  using Original = Base;

  /// Any constructor of `Base`, protected ones too.
  template <typename... A>
  explicit Trampoline(A&&... args) : Base(std::forward<A>(args)...) {}

 protected:
  /// The override of the method that is registered under this name. A method whose arguments need
  /// adapting uses it in place of the macros.
  Override find_override(const char* method) const { return {instance_of(*this), method}; }

  /// Gives what `body` gives, to a library that no exception may pass through, such as one that
  /// calls from threads of its own. If `body` throws, the call that holds this object is stopped,
  /// and fails with that exception. Once that call is stopped, in any way, the library gets the
  /// fallback instead. If no call with a StopToken holds the object, the exception is thrown.
  template <typename Body, typename... Fallback>
  auto defer_errors(const Body& body, Fallback... fallback) const {
    using R = decltype(body());
    static_assert(sizeof...(Fallback) == !std::is_void_v<R>,
                  "Ferrule: defer_errors takes one fallback, or none if there is no result");
    try {
      if (!ferrule_stop_holders_requested(instance_of(*this))) return body();
    } catch (...) {
      ferrule_value error;
      detail::report_exception(&error);
      if (!ferrule_stop_holders(instance_of(*this), Value::adopt(error).handle())) throw;
    }
    return R(std::move(fallback)...);
  }
};

}  // namespace ferrule

/// The body of a trampoline's method: FERRULE_OVERRIDE(name, arguments...). It calls the host's
/// override, or else the original.
#define FERRULE_OVERRIDE(...) FERRULE_OVERRIDE_AS(FERRULE_METHOD_NAME_(__VA_ARGS__, ~), __VA_ARGS__)

/// The same for a pure virtual method.
#define FERRULE_OVERRIDE_PURE(...) \
  FERRULE_OVERRIDE_PURE_AS(FERRULE_METHOD_NAME_(__VA_ARGS__, ~), __VA_ARGS__)

/// FERRULE_OVERRIDE for a method that is registered under another name, which comes first.
#define FERRULE_OVERRIDE_AS(registered, ...)       \
  FERRULE_CALL_OVERRIDE_(registered, __VA_ARGS__); \
  return FERRULE_ORIGINAL_(__VA_ARGS__)

/// FERRULE_OVERRIDE_PURE, likewise.
#define FERRULE_OVERRIDE_PURE_AS(registered, ...)  \
  FERRULE_CALL_OVERRIDE_(registered, __VA_ARGS__); \
  ::ferrule::detail::fail_abstract(registered)

#define FERRULE_METHOD_NAME_(method, ...) #method
#define FERRULE_ORIGINAL_(method, ...) \
  this->std::remove_pointer_t<decltype(this)>::Original::method(__VA_ARGS__)
#define FERRULE_CALL_OVERRIDE_(registered, method, ...)                          \
  if (const ::ferrule::Override ferrule_host_ = this->find_override(registered)) \
  return ferrule_host_.call<decltype(FERRULE_ORIGINAL_(method, __VA_ARGS__))>(__VA_ARGS__)
