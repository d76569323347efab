// Operators that the user supplies as PackedFuncs.
#pragma once

#include "kernel/graph.h"
#include "plugin/ffi.h"

namespace ferrule::onnx {

/**
 * Makes `node` call its function in `operators` (name, function, name, function), and says whether
 * there is one. "domain::OpType" comes before "OpType".
 */
bool resolve_custom(Arguments operators, Node& node);

}  // namespace ferrule::onnx
