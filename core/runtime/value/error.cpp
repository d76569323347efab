#include "value/error.h"

#include "value/describe.h"

namespace ferrule::runtime {
namespace {

Ref<Error> make_error(std::string_view kind, std::string_view message, ferrule_object* cause) {
  Ref<Error> error = make<Error>();
  error->kind = repair_utf8(kind);
  // A NUL in quoted text would end the message there.
  for (const char& c : repair_utf8(message)) error->message += c ? std::string_view(&c, 1) : "\\0";
  error->cause = Ref<ferrule_object>::share(cause);
  return error;
}

/// An error that takes no allocation: its text fits inside std::string itself.
Ref<Error> out_of_memory() {
  alignas(Error) static char storage[sizeof(Error)];
  static Error* const error = [] {
    auto* made = new (storage) Error;
    made->kind = FERRULE_KIND_MEMORY;
    made->message = "out of memory";
    pin(made);
    return made;
  }();
  return Ref<Error>::share(error);
}

// Made now, so that no fork meets its making.
[[gnu::constructor]] void make_out_of_memory() { out_of_memory(); }

}  // namespace

void fail(const char* kind, Pieces message) {
  throw Failure(make_error(kind, cat(message), nullptr));
}

void fail_within(Pieces prefix, const Failure& failure) {
  const Error& inner = *failure.error;
  throw Failure(make_error(inner.kind, cat(prefix) + inner.message, inner.cause.get()));
}

void fail_handle(const ferrule_object* object, const char* expected) {
  fail(FERRULE_KIND_TYPE,
       {"expected ", expected, ", got ",
        object ? describe(object_value(const_cast<ferrule_object*>(object))) : "a null handle"});
}

ferrule_status report(const std::exception& exception, ferrule_value* result) {
  if (const auto* failure = dynamic_cast<const Failure*>(&exception)) {
    *result = Value(failure->error).detach();
  } else if (dynamic_cast<const std::bad_alloc*>(&exception)) {
    *result = Value(out_of_memory()).detach();
  } else {
    ferrule_fail(FERRULE_KIND_RUNTIME, exception.what(), nullptr, result);
  }
  return FERRULE_FAILED;
}

ferrule_status settle_failure(ferrule_value* result) {
  if (result->tag == FERRULE_ERROR && as<Error>(*result)) return FERRULE_FAILED;
  ferrule_value_release(result);
  return ferrule_fail(FERRULE_KIND_RUNTIME, "a function failed without giving an error", nullptr,
                      result);
}

Value unwrap(ferrule_status status, ferrule_value& result) {
  if (status == FERRULE_OK) return Value::adopt(result);
  settle_failure(&result);
  throw Failure(Ref<Error>::adopt(as<Error>(result)));
}

}  // namespace ferrule::runtime

using namespace ferrule::runtime;

ferrule_status ferrule_fail(const char* kind, const char* message, ferrule_object* cause,
                            ferrule_value* result) {
  answer(result, [&] {
    return make_error(kind ? kind : FERRULE_KIND_RUNTIME, message ? message : "", cause);
  });
  return FERRULE_FAILED;
}

const char* ferrule_error_kind(const ferrule_object* error) {
  const Error* found = as<Error>(error);
  return found ? found->kind.c_str() : nullptr;
}

const char* ferrule_error_message(const ferrule_object* error) {
  const Error* found = as<Error>(error);
  return found ? found->message.c_str() : nullptr;
}

ferrule_object* ferrule_error_cause(const ferrule_object* error) {
  const Error* found = as<Error>(error);
  return found ? found->cause.get() : nullptr;
}
