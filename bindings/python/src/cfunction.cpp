#include "cfunction.hpp"

#include "method.hpp"

namespace ferrule::python {
namespace {

// The subclass of ModuleType that has a pointer to a Bound after the base's fields.
PyTypeObject* holder_type;

void deallocate_holder(PyObject* holder) {
  const std::unique_ptr<Bound> bound(bound_of(holder));
  PyTypeObject* type = Py_TYPE(holder);
  PyModule_Type.tp_dealloc(holder);
  Py_DECREF(type);
}

PyObject* call_cfunction(PyObject* self, PyObject* const* args, Py_ssize_t count,
                         PyObject* keywords) {
  return catching<PyObject*>(nullptr, [&] {
    const Bound& bound = *bound_of(self);
    const Call call{args, static_cast<std::size_t>(count), keywords};
    return keywords == nullptr ? call_function(bound.target, call)
                               : call_renamed(bound, bound.target, call);
  });
}

PyObject* run_model(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  return catching([&] {
    const Ref run = own(PyObject_GetAttr(self, names.run));
    const bool by_dict = count == 1 && keywords == nullptr && PyDict_Check(args[0]);
    return own(by_dict ? PyObject_VectorcallDict(run.get(), nullptr, 0, args[0])
                       : PyObject_Vectorcall(run.get(), args, count, keywords));
  });
}

}  // namespace

Ref rename_keywords(const Bound& bound, PyObject* keywords) {
  if (keywords == nullptr) return nullptr;
  if (!bound.keywords) return share(keywords);
  Ref renamed = own(PyTuple_New(PyTuple_GET_SIZE(keywords)));
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(keywords); ++i) {
    PyObject* keyword = PyTuple_GET_ITEM(keywords, i);
    PyObject* parameter = PyDict_GetItem(bound.keywords.get(), keyword);
    PyTuple_SET_ITEM(renamed.get(), i, Py_NewRef(parameter != nullptr ? parameter : keyword));
  }
  return renamed;
}

Py_NO_INLINE PyObject* call_renamed(const Bound& bound, const Target& target, const Call& call) {
  const Ref renamed = rename_keywords(bound, call.keywords);
  return call_with_objects(target, {call.args, call.count, renamed.get()});
}

void create_holder_type() {
  holder_offset = PyModule_Type.tp_basicsize;
  PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(deallocate_holder)}, {}};
  PyType_Spec spec{"ferrule._native.Holder", static_cast<int>(holder_offset + sizeof(void*)), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
  auto* base = reinterpret_cast<PyObject*>(&PyModule_Type);
  holder_type =
      reinterpret_cast<PyTypeObject*>(own(PyType_FromSpecWithBases(&spec, base)).release());
}

const Bound& bound_of_cfunction(PyObject* object) {
  PyObject* holder = PyCFunction_Check(object) ? PyCFunction_GET_SELF(object) : nullptr;
  if (holder == nullptr || !Py_IS_TYPE(holder, holder_type) || bound_of(holder) == nullptr) {
    fail(PyExc_TypeError, "expected a native function, got %R", object);
  }
  return *bound_of(holder);
}

const ferrule_value* function_of_cfunction(PyObject* object) {
  const bool is_ours =
      PyCFunction_Check(object) && PyCFunction_GET_FUNCTION(object) == as_method(call_cfunction);
  return is_ours ? &bound_of(PyCFunction_GET_SELF(object))->function.get() : nullptr;
}

Ref create_run_method() {
  static PyMethodDef definition{
      "run", as_method(run_model), METH_FASTCALL | METH_KEYWORDS,
      "run($self, /, *args, **kwargs)\n--\n\n"
      "Returns the outputs by name. Inputs go by position, by keyword, or in one dict."};
  return own(PyDescr_NewMethod(handle_type, &definition));
}

Ref create_cfunction(const Use& function, const CFunctionOptions& options) {
  const Ref module = invoke(reinterpret_cast<PyObject*>(holder_type), options.module_name);
  const bool renames = PyDict_Size(options.keywords) > 0;
  auto* bound = new Bound{Target::of(function),
                          Owned(checked(ferrule_value_retain, &function.value())),
                          renames ? own(PyDict_Copy(options.keywords)) : nullptr,
                          options.name,
                          options.doc,
                          {},
                          options.member,
                          {},
                          {}};
  bound_of(module.get()) = bound;
  auto* code = options.constructs ? call_constructor : call_cfunction;
  if (options.base != Py_None) {
    const Use base(options.base);
    bound->base_function.emplace(checked(ferrule_value_retain, &base.value()));
    bound->base = Target::of(base);
    code = call_virtual;
  }
  bound->definition = {bound->name.c_str(), as_method(code), METH_FASTCALL | METH_KEYWORDS,
                       bound->doc.c_str()};
  return own(PyCFunction_NewEx(&bound->definition, module.get(), options.module_name));
}

}  // namespace ferrule::python
