#include "method.hpp"

#include <ferrule/objects.h>
#include <structmember.h>

#include "subclass.hpp"

namespace ferrule::python {
namespace {

struct Method {
  PyObject base;
  vectorcallfunc vectorcall;
  PyObject* cfunction;
  /// The C function owns it.
  const Bound* bound;
};

Method& as_method_object(PyObject* object) { return *reinterpret_cast<Method*>(object); }

// ---- Methods

// A call that reaches a class's method past an override has come by `super`.
const Target& choose_target(const Bound& bound, const Call& call) {
  if (!bound.base || call.count == 0 || !is_handle(call.args[0])) return bound.target;
  auto* self = reinterpret_cast<Handle*>(call.args[0]);
  const bool is_overridden =
      self->is_host &&
      ferrule_instance_override(Use(self).object(), bound.member.c_str()) != nullptr;
  return is_overridden ? *bound.base : bound.target;
}

FERRULE_INLINE PyObject* call_member(const Bound& bound, const Target& target, const Call& call) {
  PyObject* result = nullptr;
  return try_call_method(target, call, result) ? result : call_renamed(bound, target, call);
}

PyObject* enter_method(PyObject* self, PyObject* const* args, std::size_t count,
                       PyObject* keywords) {
  return catching<PyObject*>(nullptr, [&] {
    const Bound& bound = *as_method_object(self).bound;
    return call_member(bound, bound.target,
                       {args, static_cast<std::size_t>(PyVectorcall_NARGS(count)), keywords});
  });
}

template <auto Function>
PyObject* enter_cfunction(PyObject* self, PyObject* const* args, std::size_t count,
                          PyObject* keywords) {
  return Function(PyCFunction_GET_SELF(as_method_object(self).cfunction), args,
                  PyVectorcall_NARGS(count), keywords);
}

PyObject* bind_method(PyObject* self, PyObject* instance, PyObject* /*type*/) {
  PyObject* cfunction = as_method_object(self).cfunction;
  return instance == nullptr ? Py_NewRef(cfunction) : PyMethod_New(cfunction, instance);
}

PyObject* get_attribute(PyObject* self, PyObject* name) {
  const bool is_own = _PyType_Lookup(Py_TYPE(self), name) != nullptr &&
                      PyUnicode_CompareWithASCIIString(name, "__module__") != 0 &&
                      PyUnicode_CompareWithASCIIString(name, "__doc__") != 0;
  return is_own ? PyObject_GenericGetAttr(self, name)
                : PyObject_GetAttr(as_method_object(self).cfunction, name);
}

PyObject* get_virtual(PyObject* self, void* /*closure*/) {
  const Bound& bound = *as_method_object(self).bound;
  return bound.base ? PyUnicode_FromString(bound.member.c_str()) : Py_NewRef(Py_None);
}

void deallocate(PyObject* self) {
  const Ref cfunction(as_method_object(self).cfunction);
  PyTypeObject* type = Py_TYPE(self);
  type->tp_free(self);
  Py_DECREF(type);
}

PyTypeObject* create_method_type() {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Method, vectorcall), READONLY, nullptr},
      {"__func__", T_OBJECT, offsetof(Method, cfunction), READONLY, nullptr},
      {}};
  static PyGetSetDef properties[] = {{"_ferrule_virtual", get_virtual, nullptr, nullptr, nullptr},
                                     {}};
  PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(deallocate)},
                         {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                         {Py_tp_descr_get, reinterpret_cast<void*>(bind_method)},
                         {Py_tp_getattro, reinterpret_cast<void*>(get_attribute)},
                         {Py_tp_members, members},
                         {Py_tp_getset, properties},
                         {}};
  PyType_Spec spec{"ferrule._native.Method", sizeof(Method), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_VECTORCALL |
                       Py_TPFLAGS_METHOD_DESCRIPTOR | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                   slots};
  return reinterpret_cast<PyTypeObject*>(own(PyType_FromSpec(&spec)).release());
}

// The first method makes it, so that a program without classes does not. Of two threads that race
// to, each may use its own.
PyTypeObject* method_type() {
  static std::atomic<PyTypeObject*> type{nullptr};
  if (type.load() == nullptr) type = create_method_type();
  return type;
}

// ---- Constructors

FERRULE_INLINE void construct(const Bound& bound, Handle* instance, const Call& call) {
  ferrule_value values[Lender::kCapacity];
  ferrule_value result;
  if (marshal_scalars(call, values)) {
    if (!run_ready(bound.target, values, call.count, result)) throw Raised{};
  } else {
    const Ref renamed = rename_keywords(bound, call.keywords);
    if (!call_general(bound.target, {call.args, call.count, renamed.get()}, result)) throw Raised{};
  }
  adopt(instance, result);
}

// The constructor that calling a class comes down to, if it runs no other code. Borrowed.
PyObject* sole_constructor(PyTypeObject* type) {
  PyObject* init = _PyType_Lookup(type, names.init);
  const bool is_ours = init != nullptr && Py_TYPE(init)->tp_descr_get == bind_method &&
                       as_method_object(init).vectorcall == enter_cfunction<call_constructor>;
  const bool is_plain = type->tp_new == handle_type->tp_new && Py_IS_TYPE(type, &PyType_Type);
  return is_ours && is_plain ? init : nullptr;
}

// Calls a class without the tuple of arguments and the two look-ups that `type` would make.
PyObject* call_class(PyObject* self, PyObject* const* args, std::size_t count, PyObject* keywords) {
  auto* type = reinterpret_cast<PyTypeObject*>(self);
  return catching([&] {
    PyObject* found = sole_constructor(type);
    if (found == nullptr) {
      type->tp_vectorcall = nullptr;
      return own(PyObject_Vectorcall(self, args, count, keywords));
    }
    const Ref init = share(found);
    Ref instance = own(type->tp_alloc(type, 0));
    construct(*as_method_object(init.get()).bound, reinterpret_cast<Handle*>(instance.get()),
              {args, static_cast<std::size_t>(PyVectorcall_NARGS(count)), keywords});
    return instance;
  });
}

// What ferrule.subclass gave for a class, or None. A class notes that in a pair with itself, since
// its own subclasses inherit the note.
Ref subclass_of(PyTypeObject* type) {
  auto* object = reinterpret_cast<PyObject*>(type);
  PyObject* note = _PyType_Lookup(type, names.subclass);
  if (note != nullptr && PyTuple_CheckExact(note) && PyTuple_GET_SIZE(note) == 2 &&
      PyTuple_GET_ITEM(note, 0) == object) {
    return share(PyTuple_GET_ITEM(note, 1));
  }
  return invoke(hooks.find_subclass, object);
}

}  // namespace

Ref create_method(PyObject* cfunction) {
  const Bound& bound = bound_of_cfunction(cfunction);
  Ref object = own(PyType_GenericAlloc(method_type(), 0));
  Method& method = as_method_object(object.get());
  method.cfunction = Py_NewRef(cfunction);
  method.bound = &bound;
  method.vectorcall = bound.base ? enter_cfunction<call_virtual> : enter_method;
  if (bound.definition.ml_meth == as_method(call_constructor)) {
    method.vectorcall = enter_cfunction<call_constructor>;
  }
  return object;
}

PyObject* call_virtual(PyObject* holder, PyObject* const* args, Py_ssize_t count,
                       PyObject* keywords) {
  return catching<PyObject*>(nullptr, [&] {
    const Bound& bound = *bound_of(holder);
    const Call call{args, static_cast<std::size_t>(count), keywords};
    return call_member(bound, choose_target(bound, call), call);
  });
}

PyObject* call_constructor(PyObject* holder, PyObject* const* args, Py_ssize_t count,
                           PyObject* keywords) {
  return catching([&] {
    if (count == 0) fail(PyExc_TypeError, "__init__() needs an instance");
    Handle* instance = as_handle(args[0]);
    const Ref subclass = subclass_of(Py_TYPE(args[0]));
    construct(*bound_of(holder), instance,
              {args + 1, static_cast<std::size_t>(count - 1), keywords});
    if (subclass.get() != Py_None) {
      attach_host(instance, subclass.get());
    } else if (PyTypeObject* type = Py_TYPE(args[0]); sole_constructor(type) != nullptr) {
      type->tp_vectorcall = call_class;
    }
    return share(Py_None);
  });
}

}  // namespace ferrule::python
