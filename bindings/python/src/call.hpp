// The call path. A call takes the first that can marshal its arguments: that for scalars, that for
// SimpleValues, that for a wrapper followed by scalars, or the general one.
#pragma once

#include <ferrule/objects.h>
#include <ferrule/stop.h>

#include "errors.hpp"
#include "values.hpp"

namespace ferrule::python {

/// Has the runtime give up the GIL, and heed signals, while it waits for a guard.
void take_part_in_waits();

/// A borrowed function, and how to call it.
struct Target {
  ferrule_object* function;
  ferrule_function_info info;
  Style style;

  static Target of(const Use& function) {
    Target target{function.object(), {sizeof(ferrule_function_info)}, function.handle()->style};
    ferrule_function_describe(target.function, &target.info);
    if (!target.is_quick()) take_part_in_waits();
    return target;
  }

  bool takes_view(std::size_t i) const { return i < 64 && (info.view_arguments >> i & 1U) != 0; }
  bool is_quick() const { return (info.flags & FERRULE_FUNCTION_QUICK) != 0; }
  bool is_quick_if_free() const { return (info.flags & FERRULE_FUNCTION_QUICK_IF_FREE) != 0; }
  bool needs_watch() const {
    return (info.flags & FERRULE_FUNCTION_STOPPABLE) != 0 && (style & kPollsSignals) == 0;
  }
};

/// Python's vectorcall arguments: `count` positional ones, then one for each of `keywords`.
struct Call {
  PyObject* const* args;
  std::size_t count;
  PyObject* keywords;

  std::size_t keyword_count() const { return keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0; }
};

/// Calls with marshalled arguments. `name_count` names follow them, for the last ones.
FERRULE_INLINE ferrule_status enter(const Target& target, const ferrule_value* values,
                                    std::size_t count, std::size_t name_count,
                                    ferrule_value& result) {
  if (name_count == 0) return target.info.call(target.info.context, values, count, &result);
  return ferrule_function_call_named(target.function, values, count, values + count, name_count,
                                     &result);
}

/// As enter, without the GIL, and with a token for Ctrl-C if this thread needs one. It may raise.
ferrule_status enter_stoppable(const Target& target, const ferrule_value* values, std::size_t count,
                               std::size_t name_count, ferrule_value& result);

/// As enter, without the GIL unless it is quick. It leaves an owned `result`. False if it raised.
FERRULE_INLINE bool run_ready(const Target& target, const ferrule_value* values, std::size_t count,
                              ferrule_value& result, std::size_t name_count = 0) {
  ferrule_status status = FERRULE_OK;
  if (target.is_quick()) {
    status = enter(target, values, count, name_count, result);
  } else if (target.needs_watch()) {
    status = enter_stoppable(target, values, count, name_count, result);
  } else {
    const Detached detached;
    status = enter(target, values, count, name_count, result);
  }
  if (status != FERRULE_OK) set_exception(result);
  return status == FERRULE_OK;
}

/// As run_ready, but it gives the result in Python's form, or null.
FERRULE_INLINE PyObject* call_ready(const Target& target, const ferrule_value* values,
                                    std::size_t count) {
  ferrule_value result;
  return run_ready(target, values, count, result) ? take(result, target.style).release() : nullptr;
}

/// Marshals the arguments if they are a few scalars, given by position.
FERRULE_INLINE bool marshal_scalars(const Call& call, ferrule_value (&values)[Lender::kCapacity]) {
  if (call.keywords != nullptr || call.count > std::size(values)) return false;
  std::size_t i = 0;
  while (i < call.count && marshal_scalar(call.args[i], values[i])) ++i;
  return i == call.count;
}

/// Calls if the arguments are a wrapper and then a few numbers, given by position. `returned` is
/// then a new reference, or null if it raised.
FERRULE_INLINE bool try_call_method(const Target& target, const Call& call, PyObject*& returned) {
  ferrule_value values[Lender::kCapacity];
  if (call.keywords != nullptr || call.count - 1 >= std::size(values) || !is_handle(call.args[0])) {
    return false;
  }
  // None may empty a pointer that is a field. That runs a destructor, which must not have the GIL.
  for (std::size_t i = 1; i < call.count; ++i) {
    if (call.args[i] == Py_None || !marshal_scalar(call.args[i], values[i])) return false;
  }
  auto* handle = reinterpret_cast<Handle*>(call.args[0]);
  if (!try_begin_use(handle)) return false;
  const Use self(handle, Use::Begun{});
  values[0] = self.value();
  if (!target.is_quick_if_free()) {
    returned = call_ready(target, values, call.count);
    return true;
  }
  ferrule_value result;
  if (target.info.call(target.info.context, values, call.count, &result) == FERRULE_OK) {
    returned = take(result, target.style).release();
  } else {
    set_exception(result);
    returned = nullptr;
  }
  return true;
}

/// The general path, which leaves an owned `result`. False if it raised.
bool call_general(const Target& target, const Call& call, ferrule_value& result);

/// As call_function, where not every argument is a scalar given by position.
PyObject* call_with_objects(const Target& target, const Call& call);

/// Marshals, calls and gives a new reference to the result. Null if it raised.
FERRULE_INLINE PyObject* call_function(const Target& target, const Call& call) {
  ferrule_value values[Lender::kCapacity];
  if (marshal_scalars(call, values)) return call_ready(target, values, call.count);
  return call_with_objects(target, call);
}

/// A METH_FASTCALL function, as a PyMethodDef holds it.
template <class Fastcall>
PyCFunction as_method(Fastcall* function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

}  // namespace ferrule::python
