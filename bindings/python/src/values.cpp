#include "values.hpp"

#include <limits>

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

// Takes over an instance, or an array that has a class.
Py_NO_INLINE Ref wrap_classed(const ferrule_value& value) {
  const ferrule_type type = ferrule_object_type(value.as.object);
  Owned owned(value);
  if (PyObject* boxed = type == 0 ? python_owner(value.as.object) : nullptr) return share(boxed);
  if (Ref host = find_host(value.as.object)) return host;
  const Ref found = class_of(type);
  auto* wrapper = reinterpret_cast<PyTypeObject*>(found.get());
  if (!PyType_Check(found.get()) || PyType_IsSubtype(wrapper, handle_type) == 0) {
    fail(PyExc_TypeError, "%R cannot hold a native object", found.get());
  }
  return wrap(wrapper, owned.take());
}

// Takes over an array or an instance.
Ref wrap_typed(const ferrule_value& value) {
  ferrule_array_info info;
  if (!describe_array(value.as.object, info) || info.type != 0) {
    return wrap_classed(value);
  }
  return wrap_array(value.as.object, (info.flags & FERRULE_ARRAY_FOREIGN) == 0);
}

// A key has to be hashable, so the lists in it become tuples.
Ref key_to_python(const ferrule_value& value);

Ref items_to_tuple(const ferrule_value& value, Ref (*convert)(const ferrule_value&)) {
  std::size_t count = 0;
  const ferrule_value* items = ferrule_object_items(value.as.object, &count);
  Ref tuple = own(PyTuple_New(static_cast<Py_ssize_t>(count)));
  for (std::size_t i = 0; i < count; ++i) {
    PyTuple_SET_ITEM(tuple.get(), static_cast<Py_ssize_t>(i), convert(items[i]).release());
  }
  return tuple;
}

Ref items_to_record(const ferrule_value& value, Ref (*convert)(const ferrule_value&)) {
  const Ref fields = items_to_tuple(value, convert);
  return own(PyObject_Call(class_of(value.extra).get(), fields.get(), nullptr));
}

Ref key_to_python(const ferrule_value& value) {
  if (value.tag == FERRULE_RECORD) return items_to_record(value, key_to_python);
  const bool is_sequence = value.tag == FERRULE_LIST || value.tag == FERRULE_TUPLE;
  return is_sequence ? items_to_tuple(value, key_to_python) : to_python(value);
}

Ref items_to_dict(const ferrule_value& value) {
  std::size_t count = 0;
  const ferrule_value* items = ferrule_object_items(value.as.object, &count);
  Ref dict = own(PyDict_New());
  for (std::size_t i = 0; i + 1 < count; i += 2) {
    const Ref key = key_to_python(items[i]);
    if (PyDict_SetItem(dict.get(), key.get(), to_python(items[i + 1]).get()) != 0) throw Raised{};
  }
  return dict;
}

Ref text_to_python(const ferrule_value& value, PyObject* (*create)(const char*, Py_ssize_t)) {
  std::size_t size = 0;
  const char* data = ferrule_value_data(&value, &size);
  return own(create(size == 0 ? "" : data, static_cast<Py_ssize_t>(size)));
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
    hold(value, function_from_callable(object));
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
    holds_[hold_count_++] = {&value, handle};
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
    value = {FERRULE_FLOAT, 0, {}};
    value.as.real = PyFloat_AS_DOUBLE(object);
  } else if (PyTuple_Check(object)) {
    marshal_items(object, FERRULE_TUPLE, value);
  } else if (PyList_Check(object)) {
    marshal_items(own(PyList_AsTuple(object)).get(), FERRULE_LIST, value);
  } else if (PyDict_Check(object)) {
    marshal_items(flatten_dict(object).get(), FERRULE_MAP, value);
  } else {
    return false;
  }
  return true;
}

// The registry marks the class of an enum with its type, and that of a record with its fields too.
bool Values::marshal_declared(PyObject* object, ferrule_value& value) {
  PyObject* mark = _PyType_Lookup(Py_TYPE(object), names.type);
  if (mark == nullptr) return false;
  const auto type = static_cast<ferrule_type>(PyLong_AsUnsignedLong(mark));
  if (PyErr_Occurred() != nullptr) throw Raised{};
  if (PyObject* fields = _PyType_Lookup(Py_TYPE(object), names.fields)) {
    marshal_items(read_fields(object, fields).get(), FERRULE_RECORD, value);
  } else if (PyLong_Check(object)) {
    value = marshal_integer(object);
    value.tag = FERRULE_ENUM;
  } else {
    return false;
  }
  value.extra = type;
  return true;
}

bool Values::marshal_adapted(PyObject* object, ferrule_value& value) {
  const Ref adapted = invoke(hooks.adapt, object);
  if (adapted.get() == Py_NotImplemented) return false;
  Values one(1, depth_);
  one.push(adapted.get());
  hold(value, checked(ferrule_value_retain, one.data()));
  return true;
}

void Values::marshal_items(PyObject* tuple, Tag tag, ferrule_value& value) {
  if (depth_ >= FERRULE_MAX_NESTING) {
    fail(PyExc_ValueError, "the value is nested more than %d deep, or contains itself",
         FERRULE_MAX_NESTING);
  }
  // Lists that share their items can stand for far more values than they hold.
  if (depth_ > 0 && PyErr_CheckSignals() != 0) throw Raised{};
  const Py_ssize_t count = PyTuple_GET_SIZE(tuple);
  Values items(static_cast<std::size_t>(count), depth_ + 1);
  for (Py_ssize_t i = 0; i < count; ++i) items.push(PyTuple_GET_ITEM(tuple, i));
  const auto create = tag == FERRULE_MAP ? ferrule_map_create : ferrule_list_create;
  hold(value, checked(create, items.data(), items.size()));
  value.tag = tag;
}

void Values::hold(ferrule_value& slot, const ferrule_value& value) {
  if (&slot != &value) slot = value;
  if (slot.tag >= FERRULE_FIRST_OBJECT) holds_[hold_count_++] = {&slot, nullptr};
}

void Values::drop_holds() {
  for (std::size_t i = 0; i < hold_count_; ++i) {
    if (holds_[i].handle != nullptr) {
      end_use(holds_[i].handle);
    } else {
      release(*holds_[i].value);
    }
  }
}

void Values::refuse(PyObject* object) {
  fail(PyExc_TypeError, "an object of type %s cannot be passed to native code",
       Py_TYPE(object)->tp_name);
}

Ref class_of(ferrule_type type) {
  const Ref key = own(PyLong_FromUnsignedLong(type));
#if PY_VERSION_HEX >= 0x030D0000
  if (PyObject* found = nullptr; PyDict_GetItemRef(hooks.classes, key.get(), &found) > 0) {
    return Ref(found);
  }
#else
  if (PyObject* found = PyDict_GetItem(hooks.classes, key.get())) return share(found);
#endif
  return invoke(hooks.find_class, key.get());
}

ferrule_value from_python(PyObject* object) {
  Values one(1);
  one.push(object);
  return retain_with_host(*one.data());
}

Ref composite_to_python(const ferrule_value& value) {
  switch (tag_of(value)) {
    case FERRULE_NONE:
    case FERRULE_INT:
    case FERRULE_FLOAT:
      return to_python(value);
    case FERRULE_BOOL:
      return share(value.as.integer != 0 ? Py_True : Py_False);
    case FERRULE_UINT:
      return own(PyLong_FromUnsignedLongLong(value.as.unsigned_integer));
    case FERRULE_ENUM:
      return invoke(class_of(value.extra).get(), own(PyLong_FromLongLong(value.as.integer)).get());
    case FERRULE_STRING_VIEW:
    case FERRULE_STRING:
      return text_to_python(value, PyUnicode_FromStringAndSize);
    case FERRULE_BYTES_VIEW:
    case FERRULE_BYTES:
      return text_to_python(value, PyBytes_FromStringAndSize);
    case FERRULE_LIST:
      return own(PySequence_List(items_to_tuple(value, to_python).get()));
    case FERRULE_TUPLE:
      return items_to_tuple(value, to_python);
    case FERRULE_RECORD:
      return items_to_record(value, to_python);
    case FERRULE_MAP:
      return items_to_dict(value);
    case FERRULE_ARRAY_VIEW:
    case FERRULE_ARRAY:
    case FERRULE_INSTANCE:
      return wrap_typed(checked(ferrule_value_retain, &value));
    case FERRULE_FUNCTION:
      if (PyObject* callable = python_owner(value.as.object)) return share(callable);
      return wrap(function_type, checked(ferrule_value_retain, &value));
    case FERRULE_MODULE:
      return invoke(hooks.wrap_module,
                    wrap(handle_type, checked(ferrule_value_retain, &value)).get());
    case FERRULE_ERROR:
      break;
  }
  fail(PyExc_TypeError, "a native value with tag %d has no Python form", value.tag);
}

Ref take_object(const ferrule_value& value) {
  if (value.tag == FERRULE_ARRAY || value.tag == FERRULE_INSTANCE) return wrap_typed(value);
  const Owned owned(value);
  return composite_to_python(value);
}

}  // namespace ferrule::python
