#include "errors.hpp"

#include <utility>

#include "signals.hpp"
#include "values.hpp"

namespace ferrule::python {
namespace {

Ref exception_for(const ferrule_object* error) {
  const ferrule_object* cause = ferrule_error_cause(error);
  PyObject* original = python_owner(cause);
  if (original != nullptr && PyExceptionInstance_Check(original)) return share(original);

  const Ref kind = own(PyUnicode_FromString(ferrule_error_kind(error)));
  const Ref message = own(PyUnicode_FromString(ferrule_error_message(error)));
  const ferrule_type type = ferrule_object_type(cause);
  const Ref declared = type != 0 ? class_of(type) : share(Py_None);
  Ref exception = invoke(hooks.make_exception, kind.get(), message.get(), declared.get());
  if (ferrule_error_kind(cause) != nullptr && Py_EnterRecursiveCall("") == 0) {
    PyObject* inner = catching([&] { return exception_for(cause); });
    Py_LeaveRecursiveCall();
    if (inner != nullptr) PyException_SetCause(exception.get(), inner);
  }
  // A chain too long to convert loses its far end, not its head.
  PyErr_Clear();
  return exception;
}

const char* kind_of(PyObject* exception) {
  const std::pair<PyObject*, const char*> kinds[] = {
      {PyExc_TypeError, FERRULE_KIND_TYPE},
      {PyExc_ValueError, FERRULE_KIND_VALUE},
      {PyExc_OverflowError, FERRULE_KIND_OVERFLOW},
      {PyExc_IndexError, FERRULE_KIND_INDEX},
      {PyExc_KeyError, FERRULE_KIND_LOOKUP},
      {PyExc_FileNotFoundError, FERRULE_KIND_NOT_FOUND},
      {PyExc_MemoryError, FERRULE_KIND_MEMORY},
  };
  for (const auto& [type, kind] : kinds) {
    if (PyErr_GivenExceptionMatches(exception, type) != 0) return kind;
  }
  return FERRULE_KIND_RUNTIME;
}

}  // namespace

void set_exception(const ferrule_value& error) {
  const Owned owned(error);
  if (is_left_behind()) {
    // The likely cause is a refused callback. SystemExit ends a daemon thread in silence, whereas
    // a thread that is printing a traceback when Python finalises makes it abort.
    PyErr_SetString(PyExc_SystemExit, ferrule_error_message(error.as.object));
    return;
  }
  Ref interruption = take_interruption();
  restore_exception(interruption ? std::move(interruption) : exception_for(error.as.object));
}

Ref take_exception() {
#if PY_VERSION_HEX >= 0x030C0000
  return Ref(PyErr_GetRaisedException());
#else
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  if (type == nullptr) return nullptr;
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback != nullptr) PyException_SetTraceback(value, traceback);
  Py_DECREF(type);
  Py_XDECREF(traceback);
  return Ref(value);
#endif
}

void restore_exception(Ref exception) {
#if PY_VERSION_HEX >= 0x030C0000
  PyErr_SetRaisedException(exception.release());
#else
  PyObject* value = exception.release();
  PyErr_Restore(Py_NewRef(PyExceptionInstance_Class(value)), value,
                PyException_GetTraceback(value));
#endif
}

ferrule_status fail_with_exception(ferrule_value* result) {
  Ref exception = take_exception();
  const char* kind = kind_of(exception.get());
  const char* type_name = Py_TYPE(exception.get())->tp_name;
  const Ref text(PyUnicode_FromFormat("%s: %S", type_name, exception.get()));
  const Ref encoded(text ? PyUnicode_AsEncodedString(text.get(), "utf-8", "replace") : nullptr);
  PyErr_Clear();

  if (ferrule_instance_create(0, exception.release(), drop_python_owner, result) != FERRULE_OK) {
    return FERRULE_FAILED;
  }
  ferrule_object* box = result->as.object;
  ferrule_fail(kind, encoded ? PyBytes_AS_STRING(encoded.get()) : type_name, box, result);
  ferrule_object_release(box);
  return FERRULE_FAILED;
}

}  // namespace ferrule::python
