// ferrule._native: the C interface as the package's Python half needs it. _native.pyi documents it.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstring>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "buffer.hpp"
#include "callback.hpp"
#include "dlpack.hpp"
#include "errors.hpp"
#include "exchange.hpp"
#include "function.hpp"
#include "instance.hpp"
#include "method.hpp"
#include "signals.hpp"
#include "subclass.hpp"
#include "values.hpp"

namespace py = pybind11;

namespace ferrule::python {
namespace {

using Dtype = std::tuple<std::uint8_t, std::uint8_t, std::uint16_t>;
using Extents = std::vector<std::int64_t>;

template <class Function>
void define(py::module_& module, const char* name, Function function) {
  module.def(name, function, py::call_guard<Shield>());
}

py::object steal(Ref object) { return py::reinterpret_steal<py::object>(object.release()); }

py::handle handle_of(PyTypeObject* type) { return reinterpret_cast<PyObject*>(type); }

DLDataType to_dtype(const Dtype& dtype) {
  return {std::get<0>(dtype), std::get<1>(dtype), std::get<2>(dtype)};
}

std::int32_t count_of(std::size_t size) {
  return static_cast<std::int32_t>(std::min<std::size_t>(size, INT32_MAX));
}

const char* c_string(const std::string& text) {
  if (text.find('\0') != std::string::npos) fail(PyExc_ValueError, "embedded null character");
  return text.c_str();
}

template <class Function, class... Arguments>
py::object derive_view(py::handle array, Function function, Arguments... arguments) {
  const Use parent(array.ptr());
  Ref view = take(checked(function, parent.object(), arguments...));
  attach_view(parent.handle(), as_handle(view.get()));
  return steal(std::move(view));
}

void connect(const py::kwargs& given) {
  const auto keep = [&](const char* name) { return Py_NewRef(py::object(given[name]).ptr()); };
  hooks = {keep("classes"),       keep("find_class"),     keep("wrap_module"),
           keep("adapt"),         keep("make_exception"), keep("blame_argument"),
           keep("reduce"),        keep("find_subclass"),  keep("duration_type"),
           keep("make_duration"), keep("to_numpy"),       keep("next_async")};
}

void define_modules(py::module_& module) {
  define(module, "load", [](const std::string& path, const py::dict& options) {
    const Owned map(options.empty() ? ferrule_value{} : from_python(options.ptr()));
    return steal(take(checked_detached(ferrule_module_load, c_string(path), map.get().as.object)));
  });
  define(module, "signature", [](py::handle owner) {
    return steal(take(checked(ferrule_object_signature, Use(owner.ptr()).object())));
  });
  define(
      module, "module_function",
      [](py::handle owner, const std::string& name, const std::optional<std::string>& prototype) {
        const Use use(owner.ptr());
        return steal(wrap(function_type,
                          checked(ferrule_module_function, use.object(), c_string(name),
                                  prototype ? c_string(*prototype) : nullptr),
                          use.handle()->style));
      });
  define(module, "module_type", [](py::handle owner, const std::string& key) {
    return ferrule_module_type(Use(owner.ptr()).object(), c_string(key));
  });
  define(module, "declaration", [](std::int64_t type) {
    // Wrapping the module that comes with it would cost as much as that module's whole signature.
    const Owned pair(call_builtin("ferrule.type", {{FERRULE_INT, 0, {type}}}));
    std::size_t count = 0;
    return steal(to_python(*ferrule_object_items(pair.get().as.object, &count)));
  });
  define(module, "share", [](py::handle source, py::handle target) {
    Handle* empty = as_handle(target.ptr());
    adopt(empty, checked(ferrule_value_retain, &Use(source.ptr()).value()));
  });
  define(module, "add_style", [](py::handle owner, std::int64_t style) {
    as_handle(owner.ptr())->style |= static_cast<Style>(style);
  });
}

void define_calls(py::module_& module) {
  define(module, "hold", [](py::handle argument, std::int64_t style) {
    const ferrule_value value = from_python(argument.ptr(), static_cast<Style>(style));
    if (value.tag >= FERRULE_FIRST_OBJECT) return steal(wrap(handle_type, value));
    return steal(value.tag <= FERRULE_FLOAT ? to_python(value) : share(argument.ptr()));
  });
  define(module, "create_token",
         [] { return steal(wrap(handle_type, checked(ferrule_stop_create))); });
  define(module, "request_stop", [](py::handle token) {
    const Use use(token.ptr());
    const Detached detached;
    ferrule_stop_request(use.object());
  });
  define(module, "call_with_token", [](py::handle token, py::handle callable) {
    const Use use(token.ptr());
    const TokenScope scope(use.object());
    return steal(own(PyObject_CallNoArgs(callable.ptr())));
  });
}

void define_functions(py::module_& module) {
  define(module, "lookup", [](const std::string& name) {
    return steal(wrap(function_type, checked(ferrule_function_lookup, c_string(name))));
  });
  define(module, "register", [](const std::string& name, py::handle callable) {
    const Owned function(callable.is_none() ? ferrule_value{}
                                            : function_from_callable(callable.ptr()));
    checked_detached(ferrule_function_register, c_string(name), function.get().as.object);
  });
  define(module, "cfunction",
         [](py::handle function, const std::string& name, const std::string& doc,
            const py::str& module_name, const py::dict& keywords, bool constructs,
            const std::string& member, py::handle base) {
           return steal(create_cfunction(
               Use(function.ptr()),
               {name, doc, module_name.ptr(), keywords.ptr(), constructs, member, base.ptr()}));
         });
  define(module, "method",
         [](py::handle cfunction) { return steal(create_method(cfunction.ptr())); });
  define(module, "subclass", [](std::int64_t type, const py::dict& methods) {
    const py::dict overrides;
    for (const auto& [declared, method] : methods) {
      const auto [name, style] = method.cast<std::pair<py::handle, Style>>();
      overrides[declared] = steal(wrap(function_type, create_override(name.ptr(), style)));
    }
    const Owned hold(create_hold());
    const Owned map(from_python(overrides.ptr()));
    return steal(
        wrap(handle_type,
             call_builtin("ferrule.subclass", {{FERRULE_INT, 0, {type}}, hold.get(), map.get()})));
  });
}

py::tuple describe(py::handle array) {
  const Use use(array.ptr());
  const ferrule_array_info info = use.array();
  const DLTensor& tensor = *info.tensor;
  py::tuple shape(tensor.ndim);
  py::tuple strides(tensor.ndim);
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    shape[axis] = tensor.shape[axis];
    strides[axis] = tensor.strides[axis];
  }
  return py::make_tuple(
      shape, strides, py::make_tuple(tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes),
      py::make_tuple(static_cast<int>(tensor.device.device_type), tensor.device.device_id),
      info.flags, reinterpret_cast<std::uintptr_t>(info.stream), info.type);
}

ferrule_value reinterpret(const Use& array, DLDataType dtype) {
  const ferrule_array_info info = array.array();
  DLTensor tensor = *info.tensor;
  if (tensor.dtype.code == FERRULE_DTYPE_STRING || dtype.code == FERRULE_DTYPE_STRING ||
      tensor.dtype.bits * tensor.dtype.lanes != dtype.bits * dtype.lanes) {
    fail(PyExc_TypeError, "the two dtypes' elements differ in size");
  }
  tensor.dtype = dtype;
  return wrap_memory(tensor, info.flags & FERRULE_ARRAY_READ_ONLY,
                     wrap(handle_type, checked(ferrule_value_retain, &array.value())));
}

void define_arrays(py::module_& module) {
  define(module, "describe", describe);
  define(module, "zeros", [](const Dtype& dtype, const Extents& shape) {
    return steal(take(
        checked(ferrule_array_create, to_dtype(dtype), count_of(shape.size()), shape.data(), 0U)));
  });
  define(module, "view",
         [](py::handle array, const Extents& shape, const Extents& strides, std::int64_t offset,
            std::uint32_t flags) {
           if (shape.size() != strides.size()) fail(PyExc_ValueError, "one stride for each axis");
           return derive_view(array, ferrule_array_view, count_of(shape.size()), shape.data(),
                              strides.data(), offset, flags);
         });
  define(module, "reshape", [](py::handle array, const Extents& shape) {
    return derive_view(array, ferrule_array_reshape, count_of(shape.size()), shape.data());
  });
  define(module, "transpose", [](py::handle array, const std::vector<std::int32_t>& axes) {
    return derive_view(array, ferrule_array_transpose, count_of(axes.size()),
                       axes.empty() ? nullptr : axes.data());
  });
  define(module, "copy", [](py::handle array, const std::optional<Dtype>& dtype) {
    const DLDataType target = to_dtype(dtype.value_or(Dtype{}));
    return steal(take(checked_detached(ferrule_array_copy, Use(array.ptr()).object(),
                                       dtype ? &target : nullptr)));
  });
  define(module, "assign", [](py::handle target, py::handle source) {
    checked_detached(ferrule_array_assign, Use(target.ptr()).object(), Use(source.ptr()).object());
  });
  define(module, "get", [](py::handle array, const Extents& index) {
    return steal(take(checked(ferrule_array_get, Use(array.ptr()).object(), count_of(index.size()),
                              index.data())));
  });
  define(module, "reinterpret", [](py::handle array, const Dtype& dtype) {
    return steal(take(reinterpret(Use(array.ptr()), to_dtype(dtype))));
  });
}

void define_exchange(py::module_& module) {
  define(module, "round_trip",
         [](py::handle object) { return steal(take(from_python(object.ptr()))); });
  define(module, "from_buffer",
         [](py::handle object) { return steal(take(import_buffer(object.ptr()))); });
  define(module, "from_capsule", [](py::handle capsule) {
    const Imported imported = import_capsule(capsule.ptr());
    return py::make_tuple(steal(take(imported.array)), imported.copied);
  });
  define(module, "check_export", [](py::handle producer, py::handle array) {
    check_export(producer.ptr(), Use(array.ptr()));
  });
  define(module, "to_capsule", [](py::handle array, bool versioned, bool copied, bool as_cpu) {
    return steal(export_capsule(Use(array.ptr()), {versioned, copied, as_cpu}));
  });
  define(module, "load_array", [](const std::string& path, bool mapped) {
    return steal(take(
        checked_detached(ferrule_array_load, c_string(path), mapped ? FERRULE_LOAD_MAPPED : 0U)));
  });
  define(module, "save_array", [](py::handle array, const std::string& path) {
    checked_detached(ferrule_array_save, Use(array.ptr()).object(), c_string(path));
  });
}

// The types are process-wide, and Python gives a native thread only the main interpreter.
bool in_sub_interpreter() { return PyInterpreterState_Get() != PyInterpreterState_Main(); }

constexpr const char* kSubInterpreter =
    "ferrule cannot be imported in a sub-interpreter; use the main one, as mod_wsgi does with "
    "'WSGIApplicationGroup %{GLOBAL}'";

// pybind11 keeps the message of a C++ exception from here, but not that of a Python one.
void initialize(py::module_& module) {
  if (in_sub_interpreter()) throw py::import_error(kSubInterpreter);
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const Raised&) {
      return;
    } catch (...) {
      // The shared translator is another extension's, whose C++ runtime may not know our types.
      py::detail::translate_exception(std::current_exception());
    }
  });
  // The first libferrule in a process serves everyone, and another package may have brought it.
  if (ferrule_abi_version() < FERRULE_ABI_VERSION) {
    throw py::import_error("ferrule needs ABI version " + std::to_string(FERRULE_ABI_VERSION) +
                           ", but the loaded runtime has version " +
                           std::to_string(ferrule_abi_version()));
  }
  const auto intern = [](const char* name) {
    return own(PyUnicode_InternFromString(name)).release();
  };
  // A standalone package's copy is PACKAGE.ferrule._native. See TYPE_MARK in _libraries.py.
  const std::string own_name = module.attr("__name__").cast<std::string>();
  const std::string type_mark = "_" + own_name.substr(0, own_name.rfind('.')) + "_type";
  names = {intern(type_mark.c_str()),
           intern("_ferrule_fields"),
           intern("__dlpack_c_exchange_api__"),
           intern("requires_grad"),
           intern("is_neg"),
           intern("is_conj"),
           intern("storage_offset"),
           intern("untyped_storage"),
           intern("_run"),
           intern("__init__"),
           intern("_ferrule_subclass"),
           intern("_ferrule_given"),
           intern("_ferrule_receive")};
  watch_for_exit();
  watch_for_signals();

  // pybind11's own classes keep a table of their instances, which would double the cost of
  // returning an array.
  create_handle_type();
  create_function_types();
  create_holder_type();
  create_array_type();
  module.attr("Handle") = handle_of(handle_type);
  module.attr("PackedFunc") = handle_of(function_type);
  module.attr("Stream") = handle_of(stream_type);
  module.attr("Array") = handle_of(array_type);
  module.attr("Object") = handle_of(create_instance_type());
  module.attr("run_method") = steal(create_run_method());

  module.attr("READ_ONLY") = FERRULE_ARRAY_READ_ONLY;
  module.attr("CONTIGUOUS") = FERRULE_ARRAY_CONTIGUOUS;
  module.attr("NUMPY_ARRAYS") = int{kNumpyArrays};
  module.attr("POLLS_SIGNALS") = int{kPollsSignals};
  module.attr("MAX_RANK") = FERRULE_MAX_RANK;
  module.attr("HOST_DEVICES") = py::tuple(py::cast(kHostDevices));
  module.def("connect", connect);
  define_modules(module);
  define_functions(module);
  define_calls(module);
  define_arrays(module);
  define_exchange(module);
}

}  // namespace
}  // namespace ferrule::python

PYBIND11_MODULE(unchecked, module, py::mod_gil_not_used()) {
  try {
    ferrule::python::initialize(module);
  } catch (const ferrule::python::Raised&) {
    throw py::error_already_set();
  }
}

// Before 3.12, pybind11's own entry point hangs in a sub-interpreter. From 3.13, entry points run
// in the main interpreter whichever one imports, and so `initialize` checks too.
// NOLINTNEXTLINE(bugprone-reserved-identifier): Python chooses the name.
PyMODINIT_FUNC PyInit__native() {
  if (!ferrule::python::in_sub_interpreter()) return PyInit_unchecked();
  PyErr_SetString(PyExc_ImportError, ferrule::python::kSubInterpreter);
  return nullptr;
}
