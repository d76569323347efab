// Ownership and errors at the plug-in's edge.
#pragma once

#include <ferrule/ferrule.h>

#include <exception>
#include <span>
#include <utility>
#include <vector>

#include "base/error.h"

namespace ferrule::onnx {

/** An owned ferrule_value. An array of them has the layout of an array of values. */
class Owned {
 public:
  Owned() = default;
  /** Takes over a value that the caller owned. */
  explicit Owned(ferrule_value value) : value_(value) {}
  Owned(Owned&& other) noexcept : value_(other.release()) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Owned() { reset(); }

  const ferrule_value& operator*() const { return value_; }
  const ferrule_value* operator->() const { return &value_; }
  ferrule_object* object() const { return value_.as.object; }
  bool is_none() const { return value_.tag == FERRULE_NONE; }
  ferrule_value release() { return std::exchange(value_, {}); }
  void reset() {
    if (value_.tag >= FERRULE_FIRST_OBJECT) ferrule_object_release(value_.as.object);
    value_ = {};
  }

 private:
  ferrule_value value_ = {};
};

/** An error of the runtime's or of a callback's, on its way back to the caller unchanged. */
struct ForeignError : std::exception {
  explicit ForeignError(Owned error) : error(std::move(error)) {}

  Owned error;
};

/** Calls one of ferrule.h's functions that end in a result slot, and throws its error. */
template <class Function, class... Arguments>
Owned invoke(Function function, Arguments... arguments) {
  ferrule_value result;
  if (function(arguments..., &result) != FERRULE_OK) throw ForeignError(Owned(result));
  return Owned(result);
}

/** Puts the exception that is being handled in `result`. */
ferrule_status fail_with_current(ferrule_value* result) noexcept;

using Arguments = std::span<const ferrule_value>;

/** The ferrule_packed for an `Owned(void* context, Arguments)`. */
template <Owned (*kBody)(void*, Arguments)>
ferrule_status packed(void* context, const ferrule_value* args, size_t count,
                      ferrule_value* result) noexcept {
  try {
    *result = kBody(context, {args, count}).release();
    return FERRULE_OK;
  } catch (...) {
    return fail_with_current(result);
  }
}

/** The ferrule_deleter for something made with `new`. */
template <class T>
void destroy(void* context) {
  delete static_cast<T*>(context);
}

Owned retain(const ferrule_value& value);
Owned make_bool(bool truth);
Owned make_int(int64_t number);
Owned make_float(double number);
Owned make_string(std::string_view text);
Owned make_bytes(std::string_view bytes);
/** A list, or with another `tag` a tuple or a record of that `type`. */
Owned make_list(std::span<const Owned> items, int32_t tag = FERRULE_LIST, ferrule_type type = 0);
/** From key, value, key, value. */
Owned make_map(std::span<const Owned> items);
Owned make_module(const std::string& signature, std::span<const ferrule_implementation> functions);
/** While it lives, hosts' collectors know of memory that the runtime cannot see. */
Owned make_ballast(size_t bytes);

/** The contents of a string or bytes. */
std::string_view text_of(const ferrule_value& value);
/** The items of a list, tuple or map. */
Arguments items_of(const ferrule_value& value);

/** Whether some bytes are UTF-8 without a NUL. */
bool is_text(std::string_view bytes);
/** Bytes as UTF-8. If they are not, each that is not ASCII becomes `?`. */
std::string as_utf8(std::string_view bytes);
/** As as_utf8, as a JSON string, in which a NUL becomes `?` too. */
std::string quote(std::string_view text);

}  // namespace ferrule::onnx
