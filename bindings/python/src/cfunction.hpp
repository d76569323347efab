// Native functions as Python's own builtins, which is what generated wrappers hold.
#pragma once

#include "handle.hpp"

#include <string>

namespace ferrule::python {

/// Creates the type of a builtin's `self`.
void create_holder_type();

/// The function behind one of our builtins, else null. Borrowed.
const ferrule_value* function_of_builtin(PyObject* object);

/// Makes OnnxModel.run, which passes its arguments, or the items of a sole dict, to `self._run`.
/// In Python, that would add much to the time of a small model.
Ref create_run_method();

/// How a builtin appears in Python.
struct BuiltinOptions {
  std::string name;
  std::string doc;
  PyObject* module_name;
  PyObject* keywords;  ///< A dict from keywords to the parameters that they stand for.
  bool constructs;     ///< It is an __init__: its first argument adopts the result.
};

/// Makes a METH_FASTCALL builtin, which the interpreter calls with the least overhead of all.
Ref create_builtin(const Lease& function, const BuiltinOptions& options);

}  // namespace ferrule::python
