// DLPack capsules, in both directions.
#pragma once

#include "tensor.hpp"

namespace ferrule::python {

/// Makes a capsule that owns `tensor`.
Ref own_tensor(DLManagedTensorVersioned* tensor);

/// Whether a tensor is a copy, which its producer made for the consumer alone.
inline bool is_copy(const DLManagedTensorVersioned& tensor) {
  return tensor.version.major == DLPACK_MAJOR_VERSION &&
         (tensor.flags & DLPACK_FLAG_BITMASK_IS_COPIED) != 0;
}

/// An owned array, and whether its tensor was a copy.
struct Imported {
  ferrule_value array;
  bool copied;
};

/// Consumes a DLPack capsule of either kind.
Imported import_capsule(PyObject* capsule);

/// What a consumer is to be told of an array.
struct ExportOptions {
  bool versioned;
  bool copied;  ///< It is the only user.
  bool as_cpu;  ///< Pinned memory is the CPU's.
};

/// Shares an array as a DLPack capsule.
Ref export_capsule(const Use& array, const ExportOptions& options);

}  // namespace ferrule::python
