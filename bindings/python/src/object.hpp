// The little that the call path needs over Python's C API. It leaves out pybind11's headers, which
// take several times as long to compile as the rest of a file.
#pragma once

#include <Python.h>

#include <array>
#include <cstddef>
#include <exception>
#include <memory>
#include <new>
#include <type_traits>

#include "gil.hpp"
#include "style.hpp"

#ifndef Py_NO_INLINE
#define Py_NO_INLINE _Py_NO_INLINE
#endif

#ifdef _MSC_VER
#define FERRULE_INLINE __forceinline
#else
#define FERRULE_INLINE [[gnu::always_inline]] inline
#endif

namespace ferrule::python {

/// Thrown once a Python exception has been set.
struct Raised : std::exception {};

/// Sets a Python exception, with a message as for PyErr_Format, and throws Raised.
template <class... Arguments>
[[noreturn]] void fail(PyObject* type, const char* format, Arguments... arguments) {
  PyErr_Format(type, format, arguments...);
  throw Raised{};
}

/// Py_DECREF, behind a Shield.
struct Decref {
  void operator()(PyObject* object) const {
    checkpoint();
#ifndef Py_GIL_DISABLED
    if (Py_REFCNT(object) > 1) return Py_DECREF(object);
#endif
    shielded(object);
  }

  Py_NO_INLINE static void shielded(PyObject* object) {
    const Shield shield;
    Py_DECREF(object);
  }
};

/// An owned reference.
using Ref = std::unique_ptr<PyObject, Decref>;

/// Takes over the new reference that a Python function returned; null means that it raised.
inline Ref own(PyObject* object) {
  if (object == nullptr) throw Raised{};
  return Ref(object);
}

/// Adds a reference.
inline Ref share(PyObject* object) { return Ref(Py_NewRef(object)); }

/// Calls a Python object.
template <class... Arguments>
Ref invoke(PyObject* callable, Arguments... arguments) {
  PyObject* const items[] = {arguments...};
  return own(PyObject_Vectorcall(callable, items, sizeof...(arguments), nullptr));
}

/// Runs the body of a function that Python calls, and gives `failure` if it raises.
template <class Result, class Body>
FERRULE_INLINE Result catching(Result failure, const Body& body) {
  const Shield shield;
  try {
    return body();
  } catch (const Raised&) {
    return failure;
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
    return failure;
  }
}

/// As above, for a body that gives a Ref.
template <class Body>
PyObject* catching(const Body& body) {
  return catching<PyObject*>(nullptr, [&] { return body().release(); });
}

/// Uninitialised room for `size` items, on the stack when they are few.
template <class Item, std::size_t kInline = 8>
class Slots {
  static_assert(std::is_trivial_v<Item>);

 public:
  explicit Slots(std::size_t size) : data_(size <= kInline ? inline_.data() : new Item[size]) {}
  Slots(const Slots&) = delete;
  Slots& operator=(const Slots&) = delete;
  ~Slots() {
    if (data_ != inline_.data()) delete[] data_;
  }

  Item* data() const { return data_; }
  Item& operator[](std::size_t index) const { return data_[index]; }

 private:
  std::array<Item, kInline> inline_;
  Item* data_;
};

/// What the package's Python half supplies on import. The references are never dropped.
struct Hooks {
  PyObject* classes;         ///< A dict from ferrule_type to class: a cache for find_class.
  PyObject* find_class;      ///< (ferrule_type) -> class
  PyObject* wrap_module;     ///< (Handle) -> Module
  PyObject* adapt;           ///< (object) -> an equal that marshals natively, or NotImplemented
  PyObject* make_exception;  ///< (kind, message, its class or None) -> exception
  PyObject* blame_argument;  ///< (exception, signature, position or name) -> None
  PyObject* reduce;          ///< (Handle) -> what __reduce__ returns
  PyObject* find_subclass;   ///< (class) -> what ferrule.subclass gave for it, or None
  PyObject* duration_type;   ///< The subclass of float that `adapt` gives for a duration.
  PyObject* make_duration;   ///< (seconds) -> timedelta
  PyObject* to_numpy;        ///< (NDArray) -> its NumPy form, or itself
  PyObject* next_async;      ///< (Stream) -> what __anext__ returns
};
inline Hooks hooks;

/// Interned attribute names, made on import.
struct Names {
  PyObject* type;
  PyObject* fields;
  PyObject* exchange_api;
  PyObject* requires_grad;
  PyObject* is_neg;
  PyObject* is_conj;
  PyObject* storage_offset;
  PyObject* untyped_storage;
  PyObject* run;
  PyObject* init;
  PyObject* subclass;
  PyObject* given;
  PyObject* receive;
};
inline Names names;

}  // namespace ferrule::python
