// What an author adds to a deduced signature. Include <ferrule/ferrule.hpp> rather than this file.
#pragma once

#include "pointers.hpp"

namespace ferrule {

namespace detail {
class Definition;
struct Keyword;
struct Option;

template <typename T>
constexpr bool kIsPointerList = false;
template <typename T>
constexpr bool kIsPointerList<std::vector<T*>> = true;
}  // namespace detail

/// Names a parameter. Give one for each parameter, in order: `fr::arg("factor") = 2.0f`. In a call,
/// that same form is an argument by name.
class arg {
 public:
  /// The text must last until the definition that it is passed to returns.
  explicit FERRULE_COLD_ arg(const char* name, const char* doc = nullptr) noexcept
      : name_(name), doc_(doc) {}
  arg(const arg&) = default;
  arg& operator=(const arg&) = default;
  FERRULE_COLD_ ~arg() = default;

  /// Gives it a default. A record must be registered before it is used as one. A list of pointers
  /// must be empty.
  template <typename T, typename = std::enable_if_t<!std::is_same_v<std::decay_t<T>, arg>>>
  arg& operator=(T&& value) {
    using Plain = std::decay_t<T>;
    if constexpr (detail::kIsPointerList<Plain>) {
      if (!value.empty()) {
        detail::raise(FERRULE_KIND_VALUE, {"'", name_, "' would outlive the pointers in its list"});
      }
      default_ = detail::checked(ferrule_list_create, nullptr, 0U);
    } else {
      default_ = Value::of(std::forward<T>(value));
    }
    has_default_ = true;
    nullable_ |= std::is_null_pointer_v<Plain>;
    return *this;
  }

  /// Fixes or names an array's extents, as in "n, 3, _". Extents of one name must be equal.
  arg& shape(const char* extents) noexcept {
    type_.shape = extents;
    return *this;
  }
  /// Asks for a dense, row-major array. A strided one is copied if read-only, else refused.
  arg& contiguous() noexcept {
    type_.flags |= detail::TypeInfo::kContiguous;
    return *this;
  }
  /// Asks for an array on this kind of device, such as kDLCUDA.
  arg& device(DLDeviceType type) noexcept {
    type_.device = type;
    return *this;
  }
  /// Asks for an NDArray of this dtype.
  arg& dtype(DLDataType type) noexcept {
    type_.dtype = type;
    return *this;
  }
  /// Asks for an NDArray that may be written.
  arg& writable() noexcept {
    type_.flags |= detail::TypeInfo::kWritable;
    return *this;
  }

  /// Says that C++ stores this reference, pointer or View. It then stays alive, and is guarded,
  /// with the method's object, or the result, or else for good.
  arg& kept() noexcept {
    kept_ = true;
    return *this;
  }
  /// Says that a constructor, or the stream that a function gives, does not store this reference,
  /// pointer or View.
  arg& copied() noexcept {
    copied_ = true;
    return *this;
  }
  /// Names a std::function's type and its parameters, as in ("StepListener", "step, loss"). Each
  /// language then has an interface, delegate or protocol of that name.
  arg& callback(const char* name, const char* params) noexcept {
    type_.callback = name;
    type_.callback_params = params;
    return *this;
  }
  /// Lets a pointer be null.
  arg& nullable() noexcept {
    nullable_ = true;
    return *this;
  }

 private:
  friend class detail::Definition;
  friend struct detail::Keyword;

  const char* name_;
  const char* doc_;
  detail::TypeOptions type_;
  Value default_;
  bool has_default_ = false;
  bool kept_ = false;
  bool copied_ = false;
  bool nullable_ = false;
};

/// Marks a function as short and never blocking, so that Python keeps the GIL during its calls.
struct quick {};

/// Gives a function or a method an async form too, which runs it on a worker of the host's.
struct async {};

/// Marks an enum's values as bits, which callers may combine.
struct flags {};

/// Says that the caller owns the raw pointer that a function returns.
struct owned {};

/// Says that the reference or pointer that a function returns lasts as long as the object that is
/// its first parameter, or if there is none, for good.
struct stable {};

/// Says that the pointer that a function returns may be null.
struct nullable {};

/// Says that a method's result refers to the method's object, which it then keeps.
struct keeps_self {};

/// Marks a class as safe for concurrent calls, which removes its guard.
struct thread_safe {};

/// Gives a type a process-wide key in place of "MODULE.NAME".
class key {
 public:
  /// The text must last until the definition that it is passed to returns.
  explicit key(const char* text) noexcept : text_(text) {}

 private:
  friend struct detail::Option;

  const char* text_;
};

namespace detail {

template <typename T>
constexpr bool kIsKeyword = std::is_same_v<Plain<T>, arg>;

/// Reads `fr::arg(name) = value` as an argument.
struct Keyword {
  static Value name(const arg& keyword) { return Value::of(keyword.name_); }
  static Value value(const arg& keyword) {
    if (!keyword.has_default_) {
      raise(FERRULE_KIND_TYPE, {"the argument '", contents(name(keyword).raw()), "' has no value"});
    }
    return keyword.default_;
  }
};

/// One trailing argument of a definition: a doc, or one of the markers above.
struct Option {
  Option(const char* doc) noexcept : doc(doc) {}
  Option(const std::string& doc) noexcept : doc(doc.c_str()) {}
  FERRULE_COLD_ Option(const arg& parameter) noexcept : parameter(&parameter) {}
  Option(quick /*marker*/) noexcept : flag("quick") {}
  Option(async /*marker*/) noexcept : flag("async") {}
  Option(flags /*marker*/) noexcept : flag("flags") {}
  Option(thread_safe /*marker*/) noexcept : flag("thread_safe") {}
  Option(const ferrule::key& key) noexcept : key(key.text_) {}
  Option(keeps_self /*marker*/) noexcept : lifetime("keeps_self") {}
  // These decide the function's type.
  Option(owned /*marker*/) noexcept {}
  Option(stable /*marker*/) noexcept {}
  Option(nullable /*marker*/) noexcept {}

  const char* doc = nullptr;
  const char* key = nullptr;
  const char* lifetime = nullptr;
  const arg* parameter = nullptr;
  /// A key of the signature that is to be true.
  const char* flag = nullptr;
};

using Options = std::initializer_list<Option>;

template <typename Marker, typename... Extra>
constexpr bool kHas = (std::is_same_v<Marker, Extra> || ...);

template <typename... Extra>
constexpr unsigned kPolicyOf =
    (kHas<owned, Extra...> ? kOwned : 0U) | (kHas<stable, Extra...> ? kStable : 0U) |
    (kHas<nullable, Extra...> ? kNullable : 0U);

template <std::size_t Arity, typename... Extra>
constexpr void check_options() {
  constexpr std::size_t kNamed = (0 + ... + std::is_same_v<Extra, arg>);
  static_assert(kNamed == Arity || kNamed == 0, "Ferrule: give one fr::arg for each parameter");
  static_assert(((!std::is_same_v<Extra, thread_safe> && !std::is_same_v<Extra, key>) && ...),
                "Ferrule: fr::thread_safe and fr::key belong on a type, not on a function");
  static_assert(!kHas<flags, Extra...>, "Ferrule: fr::flags belongs on an enum");
}

}  // namespace detail
}  // namespace ferrule
