// The build's operators as functions on arrays.
#pragma once

#include "plugin/ffi.h"

namespace ferrule::onnx {

/** Makes the module `ops`. */
Owned make_eager_module();

}  // namespace ferrule::onnx
