// The call path, and its two Python faces: PackedFunc, and the builtins of generated wrappers.
#pragma once

#include "handle.hpp"

#include <string>

namespace ferrule::python {

/// ferrule.PackedFunc.
inline PyTypeObject* function_type;

/// Creates function_type.
void create_function_type();

/// Gives an owned function for any callable. One that is native underneath is unwrapped.
ferrule_value function_from_callable(PyObject* callable);

/// Makes OnnxModel.run, which passes its arguments, or the items of a sole dict, to `self._run`.
/// In Python, that would add half to the time of a small model.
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
