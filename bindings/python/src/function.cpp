#include "function.hpp"

#include <structmember.h>

#include "call.hpp"
#include "callback.hpp"
#include "cfunction.hpp"

namespace ferrule::python {
namespace {

struct Function {
  Handle handle;
  vectorcallfunc vectorcall;
};

PyObject* call_packed(PyObject* self, PyObject* const* args, std::size_t count,
                      PyObject* keywords) {
  return catching<PyObject*>(nullptr, [&] {
    const Use function(reinterpret_cast<Handle*>(self));
    return call_function(Target::of(function),
                         {args, static_cast<std::size_t>(PyVectorcall_NARGS(count)), keywords});
  });
}

PyObject* allocate_packed(PyTypeObject* type, Py_ssize_t items) {
  PyObject* self = PyType_GenericAlloc(type, items);
  if (self != nullptr) reinterpret_cast<Function*>(self)->vectorcall = call_packed;
  return self;
}

PyObject* new_packed(PyTypeObject* type, PyObject* args, PyObject* keywords) {
  return catching([&] {
    static const char* parameters[] = {"", nullptr};
    PyObject* callable = nullptr;
    if (PyArg_ParseTupleAndKeywords(args, keywords, "O:PackedFunc", const_cast<char**>(parameters),
                                    &callable) == 0) {
      throw Raised{};
    }
    return wrap(type, function_from_callable(callable));
  });
}

PyObject* get_signature(PyObject* self, void* /*closure*/) {
  return catching([&] { return take(checked(ferrule_object_signature, Use(self).object())); });
}

PyObject* next_item(PyObject* self) {
  return catching([&]() -> Ref {
    const Use stream(reinterpret_cast<Handle*>(self));
    const Target target = Target::of(stream);
    ferrule_value result;
    if (!run_ready(target, nullptr, 0, result)) return nullptr;
    const Owned batch(result);
    std::size_t count = 0;
    const ferrule_value* items = ferrule_object_items(result.as.object, &count);
    return count > 0 ? to_python(*items, target.style) : nullptr;
  });
}

PyObject* next_async(PyObject* self) {
  return catching([&] { return invoke(hooks.next_async, self); });
}

void create_stream_type() {
  static PyMethodDef methods[] = {
      {"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, nullptr}, {}};
  const char* doc = "Items that C++ makes one at a time, for `for` and `async for`.";
  PyType_Slot slots[] = {{Py_tp_doc, const_cast<char*>(doc)},
                         {Py_am_aiter, reinterpret_cast<void*>(PyObject_SelfIter)},
                         {Py_am_anext, reinterpret_cast<void*>(next_async)},
                         {Py_tp_methods, methods},
                         {Py_tp_dealloc, reinterpret_cast<void*>(handle_type->tp_dealloc)},
                         {Py_tp_iter, reinterpret_cast<void*>(PyObject_SelfIter)},
                         {Py_tp_iternext, reinterpret_cast<void*>(next_item)},
                         {}};
  PyType_Spec spec{
      "ferrule.Stream", sizeof(Handle), 0,
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  stream_type = create_handle_subtype(spec);
}

}  // namespace

void create_function_types() {
  create_stream_type();
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Function, vectorcall), READONLY, nullptr}, {}};
  static PyGetSetDef properties[] = {
      {"signature", get_signature, nullptr, "The list of its overloads, as JSON.", nullptr}, {}};
  const char* doc =
      "PackedFunc(callable, /)\n--\n\n"
      "A native function. Any callable becomes one when it is passed to native code.";
  PyType_Slot slots[] = {{Py_tp_doc, const_cast<char*>(doc)},
                         {Py_tp_alloc, reinterpret_cast<void*>(allocate_packed)},
                         {Py_tp_new, reinterpret_cast<void*>(new_packed)},
                         {Py_tp_dealloc, reinterpret_cast<void*>(handle_type->tp_dealloc)},
                         {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                         {Py_tp_members, members},
                         {Py_tp_getset, properties},
                         {}};
  PyType_Spec spec{"ferrule.PackedFunc", sizeof(Function), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_VECTORCALL,
                   slots};
  function_type = create_handle_subtype(spec);
}

ferrule_value function_from_callable(PyObject* callable, Style style) {
  if (Py_IS_TYPE(callable, function_type)) return from_python(callable);
  if (const ferrule_value* function = function_of_cfunction(callable)) {
    return checked(ferrule_value_retain, function);
  }
  if (PyCallable_Check(callable) == 0) {
    fail(PyExc_TypeError, "expected a callable, got %s", Py_TYPE(callable)->tp_name);
  }
  return create_callback(callable, style);
}

ferrule_value call_builtin(const char* name, std::initializer_list<ferrule_value> arguments) {
  const Owned function(checked(ferrule_function_lookup, name));
  return checked(ferrule_function_call, function.get().as.object, arguments.begin(),
                 arguments.size());
}

}  // namespace ferrule::python
