// The call path. A call takes the first of three that can marshal its arguments: that for scalars,
// that for SimpleValues, and the general one.
#pragma once

#include "errors.hpp"
#include "values.hpp"

namespace ferrule::python {

/// A borrowed function, and how to call it.
struct Target {
  ferrule_object* function;
  ferrule_function_info info;

  static Target of(ferrule_object* function) {
    Target target{function, {sizeof(ferrule_function_info)}};
    ferrule_function_describe(function, &target.info);
    return target;
  }

  bool takes_view(std::size_t i) const { return i < 64 && (info.view_arguments >> i & 1U) != 0; }
  bool is_quick() const { return (info.flags & FERRULE_FUNCTION_QUICK) != 0; }
};

/// Python's vectorcall arguments: `count` positional ones, then one for each of `keywords`.
struct Call {
  PyObject* const* args;
  std::size_t count;
  PyObject* keywords;

  std::size_t keyword_count() const { return keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0; }
};

/// Runs native code, without the GIL unless it is quick. False if it raised.
template <class Run>
FERRULE_INLINE bool run_native(const Target& target, const ferrule_value& result, const Run& run) {
  ferrule_status status = FERRULE_OK;
  if (target.is_quick()) {
    status = run();
  } else {
    const Detached detached;
    status = run();
  }
  if (status != FERRULE_OK) set_exception(result);
  return status == FERRULE_OK;
}

/// Calls with marshalled arguments. Null if it raised.
FERRULE_INLINE PyObject* call_ready(const Target& target, const ferrule_value* values,
                                    std::size_t count) {
  ferrule_value result;
  const auto run = [&] { return target.info.call(target.info.context, values, count, &result); };
  return run_native(target, result, run) ? take(result).release() : nullptr;
}

/// The general path, which leaves an owned `result`. False if it raised.
bool call_general(const Target& target, const Call& call, ferrule_value& result);

/// As call_function, where not every argument is a scalar given by position.
PyObject* call_with_objects(const Target& target, const Call& call);

/// Marshals, calls and gives a new reference to the result. Null if it raised.
FERRULE_INLINE PyObject* call_function(const Target& target, const Call& call) {
  ferrule_value values[Lender::kCapacity];
  if (call.keywords == nullptr && call.count <= std::size(values)) {
    std::size_t i = 0;
    while (i < call.count && marshal_scalar(call.args[i], values[i])) ++i;
    if (i == call.count) return call_ready(target, values, i);
  }
  return call_with_objects(target, call);
}

/// A METH_FASTCALL function, as a PyMethodDef holds it.
template <class Fastcall>
PyCFunction as_method(Fastcall* function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

}  // namespace ferrule::python
