// Native functions as CPython's own C functions, which is what generated wrappers hold.
#pragma once

#include "call.hpp"

#include <optional>
#include <string>

namespace ferrule::python {

/// A C function's `self` is a module of its own that owns this, because Python names, shows and
/// pickles one as a plain function only if its `self` is a module.
struct Bound {
  Target target;
  Owned function;
  Ref keywords;
  std::string name;
  std::string doc;
  PyMethodDef definition;

  // Of a virtual method: its declared name, and its twin that runs the class's own code.
  std::string member;
  std::optional<Target> base;
  std::optional<Owned> base_function;
};

/// Where such a module has its pointer to a Bound.
inline Py_ssize_t holder_offset;

/// That pointer.
inline Bound*& bound_of(PyObject* holder) {
  return *reinterpret_cast<Bound**>(reinterpret_cast<char*>(holder) + holder_offset);
}

/// The Bound of one of our C functions, or TypeError.
const Bound& bound_of_cfunction(PyObject* object);

/// A call's keywords as the parameters that they stand for, or null if it has none.
Ref rename_keywords(const Bound& bound, PyObject* keywords);

/// As call_with_objects, with the keywords renamed.
PyObject* call_renamed(const Bound& bound, const Target& target, const Call& call);

/// Creates the type of a C function's `self`.
void create_holder_type();

/// The function behind one of our C functions, else null. Borrowed.
const ferrule_value* function_of_cfunction(PyObject* object);

/// Makes OnnxModel.run, which passes its arguments, or the items of a sole dict, to `self._run`.
/// In Python, that would add much to the time of a small model.
Ref create_run_method();

/// How a C function appears in Python.
struct CFunctionOptions {
  std::string name;
  std::string doc;
  PyObject* module_name;
  PyObject* keywords;  ///< A dict from keywords to the parameters that they stand for.
  bool constructs;     ///< It is an __init__: its first argument adopts the result.
  std::string member;  ///< A virtual method's declared name.
  PyObject* base;      ///< Its twin, or None.
};

/// Makes a METH_FASTCALL function, which the interpreter calls with the least overhead of all.
Ref create_cfunction(const Use& function, const CFunctionOptions& options);

}  // namespace ferrule::python
