#include "cfunction.hpp"

#include "call.hpp"

namespace ferrule::python {
namespace {

// A C function's `self` is a module of its own that owns this, because Python names, shows and
// pickles one as a plain function only if its `self` is a module.
struct Bound {
  Target target;
  Owned function;
  Ref keywords;
  std::string name;
  std::string doc;
  PyMethodDef definition;
};

// The subclass of ModuleType that has a pointer to a Bound after the base's fields.
PyTypeObject* holder_type;
Py_ssize_t holder_offset;

Bound*& bound_of(PyObject* holder) {
  return *reinterpret_cast<Bound**>(reinterpret_cast<char*>(holder) + holder_offset);
}

void deallocate_holder(PyObject* holder) {
  const std::unique_ptr<Bound> bound(bound_of(holder));
  PyTypeObject* type = Py_TYPE(holder);
  PyModule_Type.tp_dealloc(holder);
  Py_DECREF(type);
}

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

Py_NO_INLINE PyObject* call_renamed(const Bound& bound, const Call& call) {
  const Ref renamed = rename_keywords(bound, call.keywords);
  return call_with_objects(bound.target, {call.args, call.count, renamed.get()});
}

PyObject* call_cfunction(PyObject* self, PyObject* const* args, Py_ssize_t count,
                         PyObject* keywords) {
  return catching<PyObject*>(nullptr, [&] {
    const Bound& bound = *bound_of(self);
    const Call call{args, static_cast<std::size_t>(count), keywords};
    return keywords == nullptr ? call_function(bound.target, call) : call_renamed(bound, call);
  });
}

PyObject* call_constructor(PyObject* self, PyObject* const* args, Py_ssize_t count,
                           PyObject* keywords) {
  return catching([&] {
    if (count == 0) fail(PyExc_TypeError, "__init__() needs an instance");
    Handle* instance = as_handle(args[0]);
    const Bound& bound = *bound_of(self);
    const Ref renamed = rename_keywords(bound, keywords);
    const Call call{args + 1, static_cast<std::size_t>(count - 1), renamed.get()};
    ferrule_value result;
    if (!call_general(bound.target, call, result)) throw Raised{};
    adopt(instance, result);
    return share(Py_None);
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

void create_holder_type() {
  holder_offset = PyModule_Type.tp_basicsize;
  PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(deallocate_holder)}, {}};
  PyType_Spec spec{"ferrule._native.Holder", static_cast<int>(holder_offset + sizeof(void*)), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
  auto* base = reinterpret_cast<PyObject*>(&PyModule_Type);
  holder_type =
      reinterpret_cast<PyTypeObject*>(own(PyType_FromSpecWithBases(&spec, base)).release());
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
  auto* bound = new Bound{Target::of(function.object()),
                          Owned(checked(ferrule_value_retain, &function.value())),
                          renames ? own(PyDict_Copy(options.keywords)) : nullptr,
                          options.name,
                          options.doc,
                          {}};
  bound_of(module.get()) = bound;
  bound->definition = {bound->name.c_str(),
                       as_method(options.constructs ? call_constructor : call_cfunction),
                       METH_FASTCALL | METH_KEYWORDS, bound->doc.c_str()};
  return own(PyCFunction_NewEx(&bound->definition, module.get(), options.module_name));
}

}  // namespace ferrule::python
