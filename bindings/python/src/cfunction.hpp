// Native functions as CPython's own C functions, which is what generated wrappers hold.
#pragma once

#include "handle.hpp"

#include <string>

namespace ferrule::python {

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
};

/// Makes a METH_FASTCALL function, which the interpreter calls with the least overhead of all.
Ref create_cfunction(const Use& function, const CFunctionOptions& options);

}  // namespace ferrule::python
