#include "cfunction.hpp"

#include "call.hpp"

namespace ferrule::python {
namespace {

// A builtin's `self` is a module of its own that owns this, because Python names, shows and
// pickles a builtin as a plain function only if its `self` is a module.
struct Builtin {
  Target target;
  Owned function;
  Ref keywords;
  std::string name;
  std::string doc;
  PyMethodDef definition;
};

// The subclass of ModuleType that has a pointer to a Builtin after the base's fields.
PyTypeObject* holder_type;
Py_ssize_t holder_offset;

Builtin*& builtin_of(PyObject* holder) {
  return *reinterpret_cast<Builtin**>(reinterpret_cast<char*>(holder) + holder_offset);
}

void deallocate_holder(PyObject* holder) {
  const std::unique_ptr<Builtin> builtin(builtin_of(holder));
  PyTypeObject* type = Py_TYPE(holder);
  PyModule_Type.tp_dealloc(holder);
  Py_DECREF(type);
}

Ref rename_keywords(const Builtin& builtin, PyObject* keywords) {
  if (keywords == nullptr) return nullptr;
  if (!builtin.keywords) return share(keywords);
  Ref renamed = own(PyTuple_New(PyTuple_GET_SIZE(keywords)));
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(keywords); ++i) {
    PyObject* keyword = PyTuple_GET_ITEM(keywords, i);
    PyObject* parameter = PyDict_GetItem(builtin.keywords.get(), keyword);
    PyTuple_SET_ITEM(renamed.get(), i, Py_NewRef(parameter != nullptr ? parameter : keyword));
  }
  return renamed;
}

Py_NO_INLINE PyObject* call_renamed(const Builtin& builtin, const Call& call) {
  const Ref renamed = rename_keywords(builtin, call.keywords);
  return call_with_objects(builtin.target, {call.args, call.count, renamed.get()});
}

PyObject* call_builtin(PyObject* self, PyObject* const* args, Py_ssize_t count,
                       PyObject* keywords) {
  return guarded<PyObject*>(nullptr, [&] {
    const Builtin& builtin = *builtin_of(self);
    const Call call{args, static_cast<std::size_t>(count), keywords};
    return keywords == nullptr ? call_function(builtin.target, call) : call_renamed(builtin, call);
  });
}

PyObject* call_constructor(PyObject* self, PyObject* const* args, Py_ssize_t count,
                           PyObject* keywords) {
  return guarded([&] {
    if (count == 0) fail(PyExc_TypeError, "__init__() needs an instance");
    Handle* instance = as_handle(args[0]);
    const Builtin& builtin = *builtin_of(self);
    const Ref renamed = rename_keywords(builtin, keywords);
    const Call call{args + 1, static_cast<std::size_t>(count - 1), renamed.get()};
    ferrule_value result;
    if (!call_general(builtin.target, call, result)) throw Raised{};
    adopt(instance, result);
    return share(Py_None);
  });
}

PyObject* run_model(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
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

const ferrule_value* function_of_builtin(PyObject* object) {
  const bool is_ours =
      PyCFunction_Check(object) && PyCFunction_GET_FUNCTION(object) == as_method(call_builtin);
  return is_ours ? &builtin_of(PyCFunction_GET_SELF(object))->function.get() : nullptr;
}

Ref create_run_method() {
  static PyMethodDef definition{
      "run", as_method(run_model), METH_FASTCALL | METH_KEYWORDS,
      "run($self, /, *args, **kwargs)\n--\n\n"
      "Returns the outputs by name. Inputs go by position, by keyword, or in one dict."};
  return own(PyDescr_NewMethod(handle_type, &definition));
}

Ref create_builtin(const Lease& function, const BuiltinOptions& options) {
  const Ref module = invoke(reinterpret_cast<PyObject*>(holder_type), options.module_name);
  const bool renames = PyDict_Size(options.keywords) > 0;
  auto* builtin = new Builtin{Target::of(function.object()),
                              Owned(checked(ferrule_value_retain, &function.value())),
                              renames ? own(PyDict_Copy(options.keywords)) : nullptr,
                              options.name,
                              options.doc,
                              {}};
  builtin_of(module.get()) = builtin;
  builtin->definition = {builtin->name.c_str(),
                         as_method(options.constructs ? call_constructor : call_builtin),
                         METH_FASTCALL | METH_KEYWORDS, builtin->doc.c_str()};
  return own(PyCFunction_NewEx(&builtin->definition, module.get(), options.module_name));
}

}  // namespace ferrule::python
