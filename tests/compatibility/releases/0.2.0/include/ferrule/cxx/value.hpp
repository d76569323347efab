// Owned values and errors. Include <ferrule/ferrule.hpp> rather than this file.
#pragma once

#include <ferrule/objects.h>

#include <cstdint>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>
#include <utility>

// Names that end in an underscore are private, like ferrule::detail.
#if defined(__GNUC__)
// Code that runs once or on failure is kept small, and out of its callers, so modules build fast.
#define FERRULE_ONCE_ __attribute__((cold, noinline))
// State that each module must have a copy of, however it is linked.
#define FERRULE_PER_MODULE_ __attribute__((visibility("hidden")))
#else
#define FERRULE_ONCE_
#define FERRULE_PER_MODULE_
#endif
// Ferrule's own such code is not worth GCC's time either. Before 12, this would reset other flags.
#if defined(__OPTIMIZE__) && __GNUC__ >= 12 && !defined(__clang__)
#define FERRULE_COLD_ __attribute__((cold, noinline, optimize("Og")))
#else
#define FERRULE_COLD_ FERRULE_ONCE_
#endif

namespace ferrule {

namespace detail {
template <typename T, typename = void>
struct Converter;

template <typename T>
using Plain = std::remove_cv_t<std::remove_reference_t<T>>;

/// Whether T, or an item of a standard container, passes a test.
template <template <typename> class Test, typename T>
struct Within : Test<T> {};

/// A pointer to a class, whose instance only refers to the object.
template <typename T>
struct IsPointer : std::false_type {};
template <typename T>
struct IsPointer<T*> : std::is_class<T> {};
}  // namespace detail

/// Owns one value of any type. As a parameter or result it is the signature's `any`.
class Value {
 public:
  /// None.
  Value() noexcept = default;
  /// A copy shares the object, and a move leaves none behind.
  Value(const Value& other) noexcept : raw_(other.raw_) {
    if (is_object()) ferrule_object_retain(raw_.as.object);
  }
  Value(Value&& other) noexcept {
    raw_.tag = std::exchange(other.raw_.tag, FERRULE_NONE);
    raw_.extra = other.raw_.extra;
    raw_.as.integer = other.raw_.as.integer;
  }
  Value& operator=(Value other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Value() {
    if (is_object()) ferrule_object_release(raw_.as.object);
  }

  /// Converts anything that a function may return.
  template <typename T>
  static Value of(T&& source) {
    static_assert(!detail::Within<detail::IsPointer, std::decay_t<T>>::value,
                  "Ferrule: a Value would outlive this pointer; use a std::shared_ptr");
    return detail::Converter<std::decay_t<T>>::to(std::forward<T>(source));
  }

  // Values are copied field by field here and below: one 16-byte load of what was just stored in
  // parts stalls the processor for longer than a whole call takes.

  /// Takes over a value that the C interface handed out.
  static Value adopt(const ferrule_value& owned) noexcept {
    Value value;
    value.raw_ = {owned.tag, owned.extra, {owned.as.integer}};
    return value;
  }

  /// Makes an owned equal of a borrowed value.
  static Value retain(const ferrule_value& borrowed);

  /// Converts to T, with the checks that a parameter of that type gets. Throws Error.
  template <typename T>
  T as() const;

  /// The item of a map, such as a model's results, under a text key. Throws Error.
  Value operator[](std::string_view key) const;
  /// The item of a list, tuple or record at a position. Throws Error.
  Value operator[](std::size_t index) const;

  /// FERRULE_NONE, FERRULE_INT and so on.
  std::int32_t tag() const noexcept { return raw_.tag; }
  /// The value for the C interface, borrowed from this one.
  const ferrule_value& raw() const noexcept { return raw_; }
  /// The object, borrowed from this value, or null if it holds none.
  ferrule_object* handle() const noexcept { return is_object() ? raw_.as.object : nullptr; }
  /// Hands the value to the caller, and leaves none.
  ferrule_value release() noexcept {
    const ferrule_value owned{raw_.tag, raw_.extra, {raw_.as.integer}};
    raw_.tag = FERRULE_NONE;
    return owned;
  }

 private:
  bool is_object() const noexcept { return raw_.tag >= FERRULE_FIRST_OBJECT; }

  ferrule_value raw_{};
};

/// An error from the runtime, a module or a callback. Thrown out of a module's function, it reaches
/// the caller unchanged, so a host gets its own exception back.
class Error : public std::exception {
 public:
  /// `kind` is one of the FERRULE_KIND_ names, or any other text.
  FERRULE_COLD_ Error(const char* kind, const std::string& message) {
    ferrule_value made;
    ferrule_fail(kind, message.c_str(), nullptr, &made);
    value_ = Value::adopt(made);
  }
  /// Takes a value whose tag is FERRULE_ERROR.
  explicit Error(Value error) noexcept : value_(std::move(error)) {}

  /// The message.
  const char* what() const noexcept override {
    const char* message = ferrule_error_message(value_.handle());
    return message ? message : "";
  }
  /// The kind, such as "type".
  std::string_view kind() const noexcept {
    const char* kind = ferrule_error_kind(value_.handle());
    return kind ? kind : "";
  }
  /// The error object.
  const Value& value() const noexcept { return value_; }

 private:
  Value value_;
};

namespace detail {

[[noreturn]] FERRULE_COLD_ inline void raise(const ferrule_value& error) {
  throw Error(Value::adopt(error));
}

[[noreturn]] FERRULE_COLD_ inline void raise(const char* kind,
                                             std::initializer_list<std::string_view> parts) {
  std::string message;
  for (const std::string_view part : parts) message += part;
  throw Error(kind, message);
}

/// Calls a C function that ends in a result slot, and takes its result or throws its error.
template <typename... Params, typename... Args>
Value checked(ferrule_status (*function)(Params...), Args... args) {
  ferrule_value result;
  if (function(args..., &result) != FERRULE_OK) raise(result);
  return Value::adopt(result);
}

/// A class of exceptions that this module has registered.
struct ExceptionType {
  bool (*matches)(const std::exception&);
  const ferrule_type* id;
  /// The number of its registered bases.
  int (*depth)();
  const ExceptionType* next;
};
FERRULE_PER_MODULE_ inline const ExceptionType* exception_types = nullptr;

/// Fails with an exception's message. The cause tells its most derived registered class.
FERRULE_COLD_ inline ferrule_status report(const char* kind, const std::exception& error,
                                           ferrule_value* result) noexcept {
  const ExceptionType* best = nullptr;
  for (const ExceptionType* type = exception_types; type; type = type->next) {
    if (*type->id && type->matches(error) && (!best || type->depth() > best->depth())) best = type;
  }
  ferrule_value cause{};
  if (best) ferrule_instance_create(*best->id, nullptr, nullptr, &cause);
  return ferrule_fail(kind, error.what(), Value::adopt(cause).handle(), result);
}

/// Puts the exception being handled in `result`.
FERRULE_COLD_ inline ferrule_status report_exception(ferrule_value* result) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    *result = Value(error.value()).release();
    return FERRULE_FAILED;
  } catch (const std::invalid_argument& error) {
    return report(FERRULE_KIND_VALUE, error, result);
  } catch (const std::out_of_range& error) {
    return report(FERRULE_KIND_INDEX, error, result);
  } catch (const std::bad_alloc&) {
    return ferrule_fail(FERRULE_KIND_MEMORY, "out of memory", nullptr, result);
  } catch (const std::system_error& error) {
    const bool missing = error.code() == std::errc::no_such_file_or_directory;
    return report(missing ? FERRULE_KIND_NOT_FOUND : FERRULE_KIND_RUNTIME, error, result);
  } catch (const std::exception& error) {
    return report(FERRULE_KIND_RUNTIME, error, result);
  } catch (...) {
    return ferrule_fail(FERRULE_KIND_RUNTIME, "C++ threw something that is no std::exception",
                        nullptr, result);
  }
}

/// What a call was doing when it failed, if not converting the argument at that position.
enum Stage : int { kRunning = -2, kReturning = -1 };

/// report_exception, and for a conversion that failed, has the runtime say whose it was.
FERRULE_COLD_ inline ferrule_status report_exception(ferrule_value* result, int stage) noexcept {
  ferrule_value_release(result);
  report_exception(result);
  ferrule_value blame;
  if (stage == kRunning) return FERRULE_FAILED;
  const ferrule_status found = ferrule_function_lookup("ferrule.blame", &blame);
  const Value function = Value::adopt(blame);
  if (found != FERRULE_OK) return FERRULE_FAILED;
  const Value error = Value::adopt(*result);
  const ferrule_value args[] = {error.raw(), {FERRULE_INT, 0, {stage}}};
  ferrule_function_call(function.handle(), args, 2, result);
  return FERRULE_FAILED;
}

/// The contents of a string, bytes or a view of either.
inline std::string_view contents(const ferrule_value& value) {
  if (value.tag < FERRULE_FIRST_OBJECT) return {value.as.data, value.extra};
  std::size_t size = 0;
  const char* data = ferrule_value_data(&value, &size);
  return {data, size};
}

/// Text for the C interface, which would stop at a NUL.
inline const char* c_text(const std::string& text) {
  if (text.find('\0') != std::string::npos) {
    raise(FERRULE_KIND_VALUE, {"a name or path cannot contain NUL"});
  }
  return text.c_str();
}

template <typename T>
void destroy(void* object) {
  delete static_cast<T*>(object);
}

}  // namespace detail

inline Value Value::retain(const ferrule_value& borrowed) {
  return detail::checked(ferrule_value_retain, &borrowed);
}

/// Immutable binary data: Python's `bytes`, and `byte[]` in Java and C#.
class Bytes {
 public:
  /// No bytes.
  Bytes() : Bytes(nullptr, 0) {}
  /// Copies `size` bytes.
  Bytes(const void* data, std::size_t size)
      : value_(detail::checked(ferrule_bytes_create, data, size)) {}
  /// Copies the bytes of `data`.
  explicit Bytes(std::string_view data) : Bytes(data.data(), data.size()) {}

  /// The bytes as characters, for as long as this object lives.
  std::string_view view() const { return detail::contents(value_.raw()); }
  /// The first byte.
  const std::uint8_t* data() const { return reinterpret_cast<const std::uint8_t*>(view().data()); }
  /// The number of bytes.
  std::size_t size() const { return view().size(); }
  /// The range of bytes.
  const std::uint8_t* begin() const { return data(); }
  const std::uint8_t* end() const { return data() + size(); }

 private:
  friend struct detail::Converter<Bytes>;
  explicit Bytes(Value value) : value_(std::move(value)) {}

  Value value_;
};

}  // namespace ferrule
