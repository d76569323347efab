#include "callback.hpp"

#include "errors.hpp"
#include "subclass.hpp"
#include "values.hpp"

namespace ferrule::python {
namespace {

// A callback's arguments. The spare first slot lets a bound method add `self` without a copy.
class Arguments {
 public:
  explicit Arguments(std::size_t capacity) : slots_(capacity + 1) {}
  ~Arguments() {
    for (std::size_t i = 1; i <= size_; ++i) Decref{}(slots_[i]);
  }

  void push(Ref argument) { slots_[++size_] = argument.release(); }

  Ref pass_to(PyObject* callable) const {
    return own(PyObject_Vectorcall(callable, slots_.data() + 1,
                                   size_ | PY_VECTORCALL_ARGUMENTS_OFFSET, nullptr));
  }

  Ref pass_to_method(PyObject* name) const {
    return own(PyObject_VectorcallMethod(name, slots_.data() + 1,
                                         size_ | PY_VECTORCALL_ARGUMENTS_OFFSET, nullptr));
  }

 private:
  Slots<PyObject*> slots_;
  std::size_t size_ = 0;
};

// A result with no native form is boxed rather than refused, since its caller may not want one.
Py_NO_INLINE ferrule_value marshal_result(PyObject* object, Style style) {
  try {
    Values one(1, style);
    if (one.try_push(object)) return retain_with_host(*one.data());
  } catch (const Raised&) {
    if (!PyAnySet_Check(object) || PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw;
    PyErr_Clear();
  }
  return checked(ferrule_instance_create, 0, Py_NewRef(object), drop_python_owner);
}

FERRULE_INLINE Ref run_callable(PyObject* callable, const ferrule_value* args, std::size_t count,
                                Style style) {
  // Python code notices Ctrl-C by itself; a C function does not.
  if (!PyFunction_Check(callable) && PyErr_CheckSignals() != 0) throw Raised{};
  Arguments arguments(count);
  for (std::size_t i = 0; i < count; ++i) arguments.push(to_python(args[i], style));
  return arguments.pass_to(callable);
}

FERRULE_INLINE Ref run_override(PyObject* name, const ferrule_value* args, std::size_t count,
                                Style style) {
  Ref host = find_host(args[0].as.object);
  if (!host) fail(PyExc_ReferenceError, "the object that overrides %R has been collected", name);
  Arguments arguments(count);
  arguments.push(std::move(host));
  for (std::size_t i = 1; i < count; ++i) arguments.push(to_python(args[i], style));
  return arguments.pass_to_method(name);
}

Ref run_iterator(PyObject* iterator, const ferrule_value* /*args*/, std::size_t /*count*/,
                 Style /*style*/) {
  if (PyErr_CheckSignals() != 0) throw Raised{};
  const Ref item(PyIter_Next(iterator));
  if (!item && PyErr_Occurred() != nullptr) throw Raised{};
  return own(item ? Py_BuildValue("[O]", item.get()) : PyList_New(0));
}

template <auto Run, Style kStyle>
ferrule_status call_python(void* context, const ferrule_value* args, std::size_t count,
                           ferrule_value* result) {
  const Attached attached;
  if (!attached) {
    return ferrule_fail(FERRULE_KIND_RUNTIME, "cannot call back: Python has shut down", nullptr,
                        result);
  }
  const bool succeeded = catching(false, [&] {
    const Ref returned = Run(static_cast<PyObject*>(context), args, count, kStyle);
    if (!marshal_scalar(returned.get(), *result)) *result = marshal_result(returned.get(), kStyle);
    return true;
  });
  return succeeded ? FERRULE_OK : fail_with_exception(result);
}

template <auto Run>
ferrule_value create_function(PyObject* context, Style style) {
  const ferrule_packed code =
      (style & kNumpyArrays) != 0 ? call_python<Run, kNumpyArrays> : call_python<Run, 0>;
  return checked(ferrule_function_create, code, Py_NewRef(context), drop_python_owner, nullptr,
                 nullptr);
}

}  // namespace

ferrule_value create_callback(PyObject* callable, Style style) {
  return create_function<run_callable>(callable, style);
}

ferrule_value create_override(PyObject* name, Style style) {
  return create_function<run_override>(name, style);
}

ferrule_value create_stream(PyObject* iterator, Style style) {
  ferrule_value stream = create_function<run_iterator>(iterator, style);
  stream.tag = FERRULE_STREAM;
  return stream;
}

}  // namespace ferrule::python
