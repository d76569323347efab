// Marshalling. It goes by Python type alone: whether a value suits a parameter is for the runtime.
#pragma once

#include "handle.hpp"
#include "tensor.hpp"

namespace ferrule::python {

/// Marshals None, a bool, an exact float, or an exact int of 64 bits. False for anything else.
inline bool marshal_scalar(PyObject* object, ferrule_value& value) {
  if (PyLong_CheckExact(object)) {
    set_tag(value, FERRULE_INT);
    auto* number = reinterpret_cast<PyLongObject*>(object);
#if PY_VERSION_HEX >= 0x030C0000
    if (PyUnstable_Long_IsCompact(number) != 0) {
      value.as.integer = PyUnstable_Long_CompactValue(number);
      return true;
    }
#else
    if (const Py_ssize_t size = Py_SIZE(object); size >= -1 && size <= 1) {
      value.as.integer = size == 0 ? 0 : size * number->ob_digit[0];
      return true;
    }
#endif
    int overflow = 0;
    value.as.integer = PyLong_AsLongLongAndOverflow(object, &overflow);
    return overflow == 0;
  }
  if (PyFloat_CheckExact(object)) {
    set_tag(value, FERRULE_FLOAT);
    value.as.real = PyFloat_AS_DOUBLE(object);
    return true;
  }
  if (object != Py_None && !PyBool_Check(object)) return false;
  set_tag(value, object == Py_None ? FERRULE_NONE : FERRULE_BOOL);
  value.as.integer = object == Py_True ? 1 : 0;
  return true;
}

/// A row of marshalled values, and whatever keeps them valid. The caller keeps their Python
/// objects alive for as long as it uses them.
class Values {
 public:
  /// `depth` is the number of containers around these values.
  Values(std::size_t capacity, Style style, int depth = 0)
      : values_(capacity), holds_(capacity), depth_(depth), style_(style) {}
  ~Values() {
    if (hold_count_ != 0) drop_holds();
  }

  /// Adds a value, or raises. With a `lender`, an array may be marshalled as a view.
  void push(PyObject* object, Lender* lender = nullptr) {
    if (!try_push(object, lender)) refuse(object);
  }

  /// As push, but false if the object's type has no native form.
  bool try_push(PyObject* object, Lender* lender = nullptr) {
    ferrule_value& value = values_[size_];
    if (!marshal_scalar(object, value) && !marshal(object, lender, value)) return false;
    ++size_;
    return true;
  }

  const ferrule_value* data() const { return values_.data(); }
  std::size_t size() const { return size_; }

 private:
  // A value that needs ending: the use of a handle, or else a reference of our own.
  struct Hold {
    const ferrule_value* value;
    Handle* handle;
    /// It is known not to block when it is dropped.
    bool inert;
  };

  bool marshal(PyObject* object, Lender* lender, ferrule_value& value);
  bool marshal_plain(PyObject* object, ferrule_value& value);
  bool marshal_declared(PyObject* object, ferrule_value& value);
  bool marshal_adapted(PyObject* object, ferrule_value& value);
  void marshal_container(PyObject* container, Tag tag, ferrule_value& value);
  void marshal_items(PyObject* tuple, Tag tag, ferrule_value& value);
  void hold(ferrule_value& slot, const ferrule_value& value);
  void drop_holds();
  [[noreturn]] static void refuse(PyObject* object);

  Slots<ferrule_value> values_;
  Slots<Hold> holds_;
  std::size_t size_ = 0;
  std::size_t hold_count_ = 0;
  int depth_;
  Style style_;
};

/// The class of a declared type.
Ref class_of(ferrule_type type);

/// Gives an owned value for a Python object, or raises.
ferrule_value from_python(PyObject* object, Style style = 0);

/// The slow half of to_python.
Ref composite_to_python(const ferrule_value& value, Style style);

/// Gives the Python object for a borrowed value.
inline Ref to_python(const ferrule_value& value, Style style = 0) {
  if (value.tag == FERRULE_INT) return own(PyLong_FromLongLong(value.as.integer));
  if (value.tag == FERRULE_FLOAT) return own(PyFloat_FromDouble(value.as.real));
  if (value.tag == FERRULE_NONE) return share(Py_None);
  return composite_to_python(value, style);
}

/// The slow half of take.
Ref take_object(const ferrule_value& value, Style style);

/// Gives the Python object for an owned value, which it takes over.
inline Ref take(const ferrule_value& value, Style style = 0) {
  return value.tag < FERRULE_FIRST_OBJECT ? to_python(value) : take_object(value, style);
}

}  // namespace ferrule::python
