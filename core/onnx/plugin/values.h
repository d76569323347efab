// Conversions between the runtime's values and the interpreter's.
#pragma once

#include "kernel/tensor.h"
#include "loader/types.h"
#include "plugin/ffi.h"

namespace ferrule::onnx {

DLDataType to_dlpack(DType dtype);
/** A dtype that this build lacks is refused. */
DType from_dlpack(DLDataType dtype);
/** The dtype that Ferrule calls `name`. */
DType dtype_named(std::string_view name);

/** The layout of an array or of an array view. */
const DLTensor& layout_of(const ferrule_value& array);

/** Whether an array has that dtype and shape. */
bool has_layout(const DLTensor& layout, DType dtype, const Dims& shape);
/** Whether a dense array is the very memory of `tensor`. */
bool holds(const DLTensor& layout, const Tensor& tensor);

/**
 * A value for the interpreter. Dense, aligned arrays are borrowed and must outlive it; others are
 * copied. `type` gives a map's dtypes.
 */
Value import_value(const ferrule_value& value, const Type& type);

/** A copy for the runtime. */
Owned export_tensor(const Tensor& tensor);
Owned export_value(const Value& value);
/** One element as a number, bool or string. */
Owned export_element(const Tensor& tensor, int64_t position);

/** A new array, whose elements the caller must write. */
Owned make_array(DType dtype, const Dims& shape);

}  // namespace ferrule::onnx
