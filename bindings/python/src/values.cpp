#include "values.hpp"

#include <limits>

#include "blocks.hpp"
#include "callback.hpp"
#include "errors.hpp"
#include "exchange.hpp"
#include "function.hpp"
#include "numpy.hpp"
#include "subclass.hpp"

namespace ferrule::python {
namespace {

ferrule_value marshal_integer(PyObject* object) {
  ferrule_value value{FERRULE_INT, 0, {}};
  int overflow = 0;
  value.as.integer = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow == 0) return value;
  value.tag = FERRULE_UINT;
  value.as.unsigned_integer = PyLong_AsUnsignedLongLong(object);
  if (PyErr_Occurred() == nullptr) return value;
  PyErr_Clear();
  fail(PyExc_OverflowError, "the integer is out of range: it needs more than 64 bits");
}

// A view's size has 32 bits, so longer text is copied.
ferrule_value marshal_text(Tag view_tag, const char* data, Py_ssize_t length) {
  const auto size = static_cast<std::size_t>(length);
  if (size > std::numeric_limits<std::uint32_t>::max()) {
    return view_tag == FERRULE_STRING_VIEW ? checked(ferrule_string_create, data, size)
                                           : checked(ferrule_bytes_create, data, size);
  }
  ferrule_value value{view_tag, static_cast<std::uint32_t>(size), {}};
  value.as.data = data;
  return value;
}

// Key, value, key, value. Marshalling can run Python code, so containers are copied first.
Ref flatten_dict(PyObject* dict) {
  const Ref copy = own(PyDict_CheckExact(dict)
                           ? PyDict_Copy(dict)
                           : PyObject_CallOneArg(reinterpret_cast<PyObject*>(&PyDict_Type), dict));
  Ref items = own(PyTuple_New(2 * PyDict_GET_SIZE(copy.get())));
  PyObject* key = nullptr;
  PyObject* item = nullptr;
  for (Py_ssize_t position = 0, i = 0; PyDict_Next(copy.get(), &position, &key, &item) != 0;) {
    PyTuple_SET_ITEM(items.get(), i++, Py_NewRef(key));
    PyTuple_SET_ITEM(items.get(), i++, Py_NewRef(item));
  }
  return items;
}

Ref read_fields(PyObject* record, PyObject* fields) {
  const Ref field_names = own(PySequence_Tuple(fields));
  const Py_ssize_t count = PyTuple_GET_SIZE(field_names.get());
  Ref items = own(PyTuple_New(count));
  for (Py_ssize_t i = 0; i < count; ++i) {
    Ref item = own(PyObject_GetAttr(record, PyTuple_GET_ITEM(field_names.get(), i)));
    PyTuple_SET_ITEM(items.get(), i, item.release());
  }
  return items;
}

}  // namespace

bool Values::marshal(PyObject* object, Lender* lender, ferrule_value& value) {
  // The tests that cost one comparison come first.
  const bool is_torch = Py_TYPE(object) == torch_tensor_type.load(std::memory_order_relaxed);
  if ((is_exact_numpy_array(object) && import_numpy(object, lender, value)) ||
      (is_torch && import_exchanged(object, lender, value))) {
    hold(value, value);
    return true;
  }
  if (PyFunction_Check(object) || PyMethod_Check(object) || PyCFunction_CheckExact(object)) {
    hold(value, function_from_callable(object, style_));
    return true;
  }
  if (is_handle(object)) {
    auto* handle = reinterpret_cast<Handle*>(object);
    // Nothing keeps a container's items alive for as long as its native form.
    if (handle->is_host && depth_ > 0) {
      hold(value, retain_with_host(Use(handle).value()));
      return true;
    }
    begin_use(handle);
    value = handle->value;
    holds_[hold_count_++] = {&value, handle, false};
    return true;
  }
  if (marshal_plain(object, value)) return true;
  if (import_exchanged(object, lender, value) ||
      (is_plain_numpy_array(object) && import_numpy(object, lender, value))) {
    hold(value, value);
    return true;
  }
  return marshal_declared(object, value) || marshal_adapted(object, value);
}

bool Values::marshal_plain(PyObject* object, ferrule_value& value) {
  if (PyUnicode_Check(object)) {
    Py_ssize_t size = 0;
    const char* data = PyUnicode_AsUTF8AndSize(object, &size);
    if (data == nullptr) throw Raised{};
    hold(value, marshal_text(FERRULE_STRING_VIEW, data, size));
  } else if (PyBytes_Check(object)) {
    hold(value,
         marshal_text(FERRULE_BYTES_VIEW, PyBytes_AS_STRING(object), PyBytes_GET_SIZE(object)));
  } else if (PyLong_Check(object)) {
    if (!marshal_declared(object, value)) value = marshal_integer(object);
  } else if (PyFloat_Check(object)) {
    const bool is_duration = reinterpret_cast<PyObject*>(Py_TYPE(object)) == hooks.duration_type;
    set_tag(value, is_duration ? FERRULE_DURATION : FERRULE_FLOAT);
    value.as.real = PyFloat_AS_DOUBLE(object);
  } else if (PyTuple_Check(object)) {
    marshal_container(object, FERRULE_TUPLE, value);
  } else if (PyList_Check(object)) {
    marshal_container(object, FERRULE_LIST, value);
  } else if (PyDict_Check(object)) {
    marshal_container(object, FERRULE_MAP, value);
  } else if (PyComplex_CheckExact(object)) {
    const Py_complex number = PyComplex_AsCComplex(object);
    marshal_container(own(Py_BuildValue("dd", number.real, number.imag)).get(), FERRULE_COMPLEX,
                      value);
  } else if (Py_TYPE(object)->tp_iter == PySet_Type.tp_iter) {
    // It is a set or a frozenset, which that tells with no search of its bases.
    marshal_container(own(PySequence_Tuple(object)).get(), FERRULE_SET, value);
  } else {
    return false;
  }
  return true;
}

// The registry marks the class of an enum, a record or options with its type.
bool Values::marshal_declared(PyObject* object, ferrule_value& value) {
  PyObject* mark = _PyType_Lookup(Py_TYPE(object), names.type);
  if (mark == nullptr) return false;
  const auto type = static_cast<ferrule_type>(PyLong_AsUnsignedLong(mark));
  if (PyErr_Occurred() != nullptr) throw Raised{};
  if (PyObject* fields = _PyType_Lookup(Py_TYPE(object), names.fields)) {
    marshal_container(read_fields(object, fields).get(), FERRULE_RECORD, value);
  } else if (PyLong_Check(object)) {
    value = marshal_integer(object);
    value.tag = FERRULE_ENUM;
  } else if (PyObject* given = _PyType_Lookup(Py_TYPE(object), names.given)) {
    const Ref options = invoke(given, object);
    marshal_items(flatten_dict(options.get()).get(), FERRULE_OPTIONS, value);
  } else {
    return false;
  }
  value.extra = type;
  return true;
}

bool Values::marshal_adapted(PyObject* object, ferrule_value& value) {
  const Ref adapted = invoke(hooks.adapt, object);
  if (adapted.get() == Py_NotImplemented) return false;
  if (PyIter_Check(adapted.get()) != 0 && !is_handle(adapted.get())) {
    hold(value, create_stream(adapted.get(), style_));
    return true;
  }
  if (adapted.get() == object) {
    hold(value, function_from_callable(object, style_));
    return true;
  }
  Values one(1, style_, depth_);
  one.push(adapted.get());
  hold(value, checked(ferrule_value_retain, one.data()));
  return true;
}

void Values::marshal_container(PyObject* container, Tag tag, ferrule_value& value) {
  // Lists that share their items can stand for far more values than they hold.
  if (depth_ > 0 && PyErr_CheckSignals() != 0) throw Raised{};
  if (depth_ < FERRULE_MAX_NESTING && pack_flat(container, value)) {
    value.tag = tag;
    holds_[hold_count_++] = {&value, nullptr, true};
    return;
  }
  const Ref items = PyDict_Check(container)   ? flatten_dict(container)
                    : PyList_Check(container) ? own(PyList_AsTuple(container))
                                              : share(container);
  marshal_items(items.get(), tag, value);
}

void Values::marshal_items(PyObject* tuple, Tag tag, ferrule_value& value) {
  if (depth_ >= FERRULE_MAX_NESTING) {
    fail(PyExc_ValueError, "the value is nested more than %d deep, or contains itself",
         FERRULE_MAX_NESTING);
  }
  const Py_ssize_t count = PyTuple_GET_SIZE(tuple);
  Values items(static_cast<std::size_t>(count), style_, depth_ + 1);
  for (Py_ssize_t i = 0; i < count; ++i) items.push(PyTuple_GET_ITEM(tuple, i));
  const bool is_map = tag == FERRULE_MAP || tag == FERRULE_OPTIONS;
  const auto create = is_map ? ferrule_map_create : ferrule_list_create;
  hold(value, checked(create, items.data(), items.size()));
  value.tag = tag;
}

void Values::hold(ferrule_value& slot, const ferrule_value& value) {
  if (&slot != &value) slot = value;
  if (slot.tag >= FERRULE_FIRST_OBJECT) holds_[hold_count_++] = {&slot, nullptr, false};
}

void Values::drop_holds() {
  for (std::size_t i = 0; i < hold_count_; ++i) {
    if (holds_[i].handle != nullptr) {
      end_use(holds_[i].handle);
    } else if (holds_[i].inert) {
      release_inert(holds_[i].value->as.object);
    } else {
      release(*holds_[i].value);
    }
  }
}

void Values::refuse(PyObject* object) {
  fail(PyExc_TypeError, "an object of type %s cannot be passed to native code",
       Py_TYPE(object)->tp_name);
}

ferrule_value from_python(PyObject* object, Style style) {
  Values one(1, style);
  one.push(object);
  return retain_with_host(*one.data());
}

}  // namespace ferrule::python
