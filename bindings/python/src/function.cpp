#include "function.hpp"

#include <structmember.h>

#include <algorithm>

#include "callback.hpp"
#include "errors.hpp"
#include "numpy.hpp"
#include "values.hpp"

namespace ferrule::python {
namespace {

// A borrowed function, and how to call it.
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

// Python's vectorcall arguments: `count` positional ones, then one for each of `keywords`.
struct Call {
  PyObject* const* args;
  std::size_t count;
  PyObject* keywords;

  std::size_t keyword_count() const { return keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0; }
};

// Adds the function and the parameter to the exception from marshalling an argument.
Py_NO_INLINE void blame(const Target& target, const Call& call, std::size_t index) {
  Ref exception = take_exception();
  const Ref signature = take(checked(ferrule_object_signature, target.function));
  const Ref which = index < call.count ? own(PyLong_FromSize_t(index))
                                       : share(PyTuple_GET_ITEM(call.keywords, index - call.count));
  invoke(hooks.blame_argument, exception.get(), signature.get(), which.get());
  restore_exception(std::move(exception));
}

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

Py_NO_INLINE bool call_general(const Target& target, const Call& call, ferrule_value& result) {
  const std::size_t keyword_count = call.keyword_count();
  const std::size_t total = call.count + keyword_count;
  const auto is_callable = [](PyObject* object) { return Py_TYPE(object)->tp_call != nullptr; };
  Lender lender(target.is_quick() && std::none_of(call.args, call.args + total, is_callable));
  const std::uint64_t views = target.info.view_arguments;

  Values values(total + keyword_count);
  try {
    for (std::size_t i = 0; i < call.count; ++i) {
      values.push(call.args[i], target.takes_view(i) ? &lender : nullptr);
    }
    // A keyword may stand for any of the parameters that are left.
    const bool none_kept = total <= 64 && (call.count == 64 || ~views >> call.count == 0);
    for (std::size_t i = call.count; i < total; ++i) {
      values.push(call.args[i], none_kept ? &lender : nullptr);
    }
  } catch (const Raised&) {
    blame(target, call, values.size());
    return false;
  }
  if (keyword_count == 0) {
    return run_native(target, result, [&] {
      return ferrule_function_call(target.function, values.data(), total, &result);
    });
  }
  for (std::size_t i = 0; i < keyword_count; ++i) values.push(PyTuple_GET_ITEM(call.keywords, i));
  return run_native(target, result, [&] {
    return ferrule_function_call_named(target.function, values.data(), total, values.data() + total,
                                       keyword_count, &result);
  });
}

FERRULE_INLINE PyObject* call_ready(const Target& target, const ferrule_value* values,
                                    std::size_t count) {
  ferrule_value result;
  const auto run = [&] { return target.info.call(target.info.context, values, count, &result); };
  return run_native(target, result, run) ? take(result).release() : nullptr;
}

// The arguments that need none of Values' books: scalars, NumPy views and Python functions.
class SimpleValues {
 public:
  static constexpr std::size_t kCapacity = Lender::kCapacity;

  SimpleValues() = default;
  SimpleValues(const SimpleValues&) = delete;
  SimpleValues& operator=(const SimpleValues&) = delete;
  ~SimpleValues() {
    for (const ferrule_value* value = values_; owned_ != 0; ++value, owned_ >>= 1U) {
      if ((owned_ & 1U) != 0) release_inert(value->as.object);
    }
  }

  bool set(std::size_t i, PyObject* object, bool takes_view) {
    if (is_exact_numpy_array(object)) return takes_view && lend_numpy(object, lender_, values_[i]);
    if (!PyFunction_Check(object)) return marshal_scalar(object, values_[i]);
    values_[i] = create_callback(object);
    owned_ |= 1U << i;
    return true;
  }

  const ferrule_value* data() const { return values_; }

 private:
  ferrule_value values_[kCapacity];
  Lender lender_{false};
  unsigned owned_ = 0;
};

Py_NO_INLINE PyObject* call_with_objects(const Target& target, const Call& call) {
  if (call.keywords == nullptr && call.count <= SimpleValues::kCapacity) {
    SimpleValues values;
    std::size_t i = 0;
    while (i < call.count && values.set(i, call.args[i], target.takes_view(i))) ++i;
    if (i == call.count) return call_ready(target, values.data(), i);
  }
  ferrule_value result;
  return call_general(target, call, result) ? take(result).release() : nullptr;
}

// A call takes the first of three paths that can marshal its arguments. This one is for scalars.
FERRULE_INLINE PyObject* call_function(const Target& target, const Call& call) {
  ferrule_value values[SimpleValues::kCapacity];
  if (call.keywords == nullptr && call.count <= std::size(values)) {
    std::size_t i = 0;
    while (i < call.count && marshal_scalar(call.args[i], values[i])) ++i;
    if (i == call.count) return call_ready(target, values, i);
  }
  return call_with_objects(target, call);
}

// ---- PackedFunc ----

struct Function {
  Handle handle;
  vectorcallfunc vectorcall;
};

PyObject* call_packed(PyObject* self, PyObject* const* args, std::size_t count,
                      PyObject* keywords) {
  return guarded<PyObject*>(nullptr, [&] {
    const Lease function(reinterpret_cast<Handle*>(self));
    return call_function(Target::of(function.object()),
                         {args, static_cast<std::size_t>(PyVectorcall_NARGS(count)), keywords});
  });
}

PyObject* allocate_packed(PyTypeObject* type, Py_ssize_t items) {
  PyObject* self = PyType_GenericAlloc(type, items);
  if (self != nullptr) reinterpret_cast<Function*>(self)->vectorcall = call_packed;
  return self;
}

PyObject* new_packed(PyTypeObject* type, PyObject* args, PyObject* keywords) {
  return guarded([&] {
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
  return guarded([&] { return take(checked(ferrule_object_signature, Lease(self).object())); });
}

// ---- Builtins ----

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

void create_holder_type() {
  holder_offset = PyModule_Type.tp_basicsize;
  PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(deallocate_holder)}, {}};
  PyType_Spec spec{"ferrule._native.Holder", static_cast<int>(holder_offset + sizeof(void*)), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
  auto* base = reinterpret_cast<PyObject*>(&PyModule_Type);
  holder_type =
      reinterpret_cast<PyTypeObject*>(own(PyType_FromSpecWithBases(&spec, base)).release());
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

// ---- Models ----

PyObject* run_model(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  return guarded([&] {
    const Ref run = own(PyObject_GetAttr(self, names.run));
    const bool by_dict = count == 1 && keywords == nullptr && PyDict_Check(args[0]);
    return own(by_dict ? PyObject_VectorcallDict(run.get(), nullptr, 0, args[0])
                       : PyObject_Vectorcall(run.get(), args, count, keywords));
  });
}

template <class Fastcall>
PyCFunction as_method(Fastcall* function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

}  // namespace

void create_function_type() {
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
  create_holder_type();
}

ferrule_value function_from_callable(PyObject* callable) {
  if (Py_IS_TYPE(callable, function_type)) return from_python(callable);
  if (PyCFunction_Check(callable) &&
      PyCFunction_GET_FUNCTION(callable) == as_method(call_builtin)) {
    const Builtin& builtin = *builtin_of(PyCFunction_GET_SELF(callable));
    return checked(ferrule_value_retain, &builtin.function.get());
  }
  if (PyCallable_Check(callable) == 0) {
    fail(PyExc_TypeError, "expected a callable, got %s", Py_TYPE(callable)->tp_name);
  }
  return create_callback(callable);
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
