// The half of values.hpp that goes from native values to Python's objects.
#include "blocks.hpp"
#include "errors.hpp"
#include "function.hpp"
#include "numpy.hpp"
#include "subclass.hpp"
#include "values.hpp"

namespace ferrule::python {
namespace {

using Convert = Ref (*)(const ferrule_value&, Style);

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
Ref wrap_typed(const ferrule_value& value, Style style) {
  ferrule_array_info info;
  if (!describe_array(value.as.object, info) || info.type != 0) return wrap_classed(value);
  if ((style & kNumpyArrays) != 0) return export_numpy(value.as.object, info);
  return wrap_array(value.as.object, (info.flags & FERRULE_ARRAY_FOREIGN) == 0);
}

Ref items_to_list(const ferrule_value& value, Style style, Convert convert) {
  if (Ref numbers = unpack_block(value.as.object)) return numbers;
  std::size_t count = 0;
  const ferrule_value* items = ferrule_object_items(value.as.object, &count);
  Ref list = own(PyList_New(static_cast<Py_ssize_t>(count)));
  for (std::size_t i = 0; i < count; ++i) {
    PyList_SET_ITEM(list.get(), static_cast<Py_ssize_t>(i), convert(items[i], style).release());
  }
  return list;
}

Ref items_to_tuple(const ferrule_value& value, Style style, Convert convert) {
  std::size_t count = 0;
  const ferrule_value* items = ferrule_object_items(value.as.object, &count);
  Ref tuple = own(PyTuple_New(static_cast<Py_ssize_t>(count)));
  for (std::size_t i = 0; i < count; ++i) {
    PyTuple_SET_ITEM(tuple.get(), static_cast<Py_ssize_t>(i), convert(items[i], style).release());
  }
  return tuple;
}

Ref items_to_record(const ferrule_value& value, Style style, Convert convert) {
  const Ref fields = items_to_tuple(value, style, convert);
  return own(PyObject_Call(class_of(value.extra).get(), fields.get(), nullptr));
}

const ferrule_value* items_of(const ferrule_value& value) {
  return ferrule_object_items(value.as.object, nullptr);
}

// A key has to be hashable: its lists become tuples, its sets frozen, and its arrays NDArrays.
Ref key_to_python(const ferrule_value& value, Style style) {
  style &= ~kNumpyArrays;
  if (value.tag == FERRULE_RECORD) return items_to_record(value, style, key_to_python);
  if (value.tag == FERRULE_VARIANT) return key_to_python(*items_of(value), style);
  if (value.tag == FERRULE_SET) {
    return own(PyFrozenSet_New(items_to_list(value, style, key_to_python).get()));
  }
  const bool is_sequence = value.tag == FERRULE_LIST || value.tag == FERRULE_TUPLE;
  return is_sequence ? items_to_tuple(value, style, key_to_python) : to_python(value, style);
}

Ref items_to_dict(const ferrule_value& value, Style style) {
  std::size_t count = 0;
  const ferrule_value* items = ferrule_object_items(value.as.object, &count);
  Ref dict = own(PyDict_New());
  for (std::size_t i = 0; i + 1 < count; i += 2) {
    const Ref key = key_to_python(items[i], style);
    const Ref item = to_python(items[i + 1], style);
    if (PyDict_SetItem(dict.get(), key.get(), item.get()) != 0) throw Raised{};
  }
  return dict;
}

bool is_flags(PyObject* type) {
  const Ref flag = own(PyObject_GetAttrString(own(PyImport_ImportModule("enum")).get(), "Flag"));
  return PyObject_IsSubclass(type, flag.get()) == 1;
}

// The top bit of flags is no sign.
Ref enum_to_python(const ferrule_value& value) {
  const Ref type = class_of(value.extra);
  const bool is_unsigned = value.as.integer < 0 && is_flags(type.get());
  const Ref number = own(is_unsigned ? PyLong_FromUnsignedLongLong(value.as.unsigned_integer)
                                     : PyLong_FromLongLong(value.as.integer));
  return invoke(type.get(), number.get());
}

Ref text_to_python(const ferrule_value& value, PyObject* (*create)(const char*, Py_ssize_t)) {
  std::size_t size = 0;
  const char* data = ferrule_value_data(&value, &size);
  return own(create(size == 0 ? "" : data, static_cast<Py_ssize_t>(size)));
}

}  // namespace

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

Ref composite_to_python(const ferrule_value& value, Style style) {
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
      return enum_to_python(value);
    case FERRULE_DURATION:
      return invoke(hooks.make_duration, own(PyFloat_FromDouble(value.as.real)).get());
    case FERRULE_COMPLEX:
      return own(PyObject_Call(reinterpret_cast<PyObject*>(&PyComplex_Type),
                               items_to_tuple(value, style, to_python).get(), nullptr));
    case FERRULE_STRING_VIEW:
    case FERRULE_STRING:
      return text_to_python(value, PyUnicode_FromStringAndSize);
    case FERRULE_BYTES_VIEW:
    case FERRULE_BYTES:
      return text_to_python(value, PyBytes_FromStringAndSize);
    case FERRULE_LIST:
      return items_to_list(value, style, to_python);
    case FERRULE_SET:
      return own(PySet_New(items_to_list(value, style, key_to_python).get()));
    case FERRULE_TUPLE:
      return items_to_tuple(value, style, to_python);
    case FERRULE_RECORD:
      return items_to_record(value, style, to_python);
    case FERRULE_VARIANT:
      return to_python(*items_of(value), style);
    case FERRULE_MAP:
      return items_to_dict(value, style);
    case FERRULE_OPTIONS:
      return own(PyObject_CallMethodOneArg(class_of(value.extra).get(), names.receive,
                                           items_to_dict(value, style).get()));
    case FERRULE_ARRAY_VIEW:
    case FERRULE_ARRAY:
    case FERRULE_INSTANCE:
      return wrap_typed(checked(ferrule_value_retain, &value), style);
    case FERRULE_FUNCTION:
    case FERRULE_STREAM:
      if (PyObject* original = python_owner(value.as.object)) return share(original);
      return wrap(value.tag == FERRULE_STREAM ? stream_type : function_type,
                  checked(ferrule_value_retain, &value), style & kNumpyArrays);
    case FERRULE_MODULE:
      return invoke(hooks.wrap_module,
                    wrap(handle_type, checked(ferrule_value_retain, &value)).get());
    case FERRULE_ERROR:
      break;
  }
  fail(PyExc_TypeError, "a native value with tag %d has no Python form", value.tag);
}

Ref take_object(const ferrule_value& value, Style style) {
  if (value.tag == FERRULE_ARRAY || value.tag == FERRULE_INSTANCE) return wrap_typed(value, style);
  const Owned owned(value);
  return composite_to_python(value, style);
}

}  // namespace ferrule::python
