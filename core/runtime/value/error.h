// Errors. Inside the runtime they are thrown; `answer` turns them into a status at the C edge.
#pragma once

#include <exception>

#include "base/text.h"
#include "value/value.h"

namespace ferrule::runtime {

struct Error final : ferrule_object {
  Error() : ferrule_object(FERRULE_ERROR) {}
  static bool holds(int32_t tag) { return tag == FERRULE_ERROR; }

  std::string kind;
  std::string message;
  Ref<ferrule_object> cause;

  static constexpr int32_t kNowhere = -2;
  /// The argument that a module could not convert, or -1 for its result, until the call has put its
  /// name in the message.
  int32_t blamed = kNowhere;
};

/// An error on its way to the C edge.
struct Failure final : std::exception {
  explicit Failure(Ref<Error> error) : error(std::move(error)) {}
  const char* what() const noexcept override { return error->message.c_str(); }

  Ref<Error> error;
};

[[noreturn, gnu::cold]] void fail(const char* kind, Pieces message);

/// Throws `failure` again, with `prefix` before its message.
[[noreturn, gnu::cold]] void fail_within(Pieces prefix, const Failure& failure);

/// Puts the error for an exception in `result`.
[[gnu::cold]] ferrule_status report(const std::exception& exception, ferrule_value* result);

/// Makes sure that the slot of a function that failed holds an error.
[[gnu::cold]] ferrule_status settle_failure(ferrule_value* result);

/// Takes a call's result, or throws its error.
Value unwrap(ferrule_status status, ferrule_value& result);

/// Runs `body`, and puts the Value that it returns, or its error, in `result`.
template <typename Body>
ferrule_status answer(ferrule_value* result, const Body& body) {
  if (!result) return FERRULE_FAILED;
  try {
    *result = Value(body()).detach();
    return FERRULE_OK;
  } catch (const std::exception& exception) {
    return report(exception, result);
  }
}

template <typename T>
T* required(T* pointer, const char* name) {
  if (!pointer) fail(FERRULE_KIND_VALUE, {"'", name, "' is null"});
  return pointer;
}

/// Refuses other bits than `known`, so that a later runtime can give them a meaning.
inline void require_flags(uint32_t flags, uint32_t known) {
  if (flags & ~known) fail(FERRULE_KIND_VALUE, {"unknown flags ", flags & ~known});
}

[[noreturn, gnu::cold]] void fail_handle(const ferrule_object* object, const char* expected);

/// The object behind a caller's handle, which must be a T.
template <typename T>
T& expect(const ferrule_object* object) {
  T* found = as<T>(object);
  if (!found) fail_handle(object, T::kNoun);
  return *found;
}

}  // namespace ferrule::runtime
