// A model's inputs and outputs in the forms that the runtime and people read.
#pragma once

#include <span>

#include "loader/reader.h"

namespace ferrule::onnx {

/** The JSON of a function that takes `inputs`. With `outputs` it returns them, and is stoppable. */
std::string function_signature(std::string_view name, std::span<const Port> inputs,
                               std::span<const Port> outputs, bool strict_shapes);

/** The JSON of a model's module, around that of its function. */
std::string module_signature(std::string_view name, const Metadata& metadata, std::string_view run);

/** Such as `float32[N, 3]` or `list[map[string, float32]]`. */
std::string describe_type(const Type& type);

}  // namespace ferrule::onnx
