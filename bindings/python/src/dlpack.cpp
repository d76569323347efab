#include "dlpack.hpp"

namespace ferrule::python {
namespace {

template <class Managed>
struct Flavour;

template <>
struct Flavour<DLManagedTensorVersioned> {
  static constexpr const char* kName = "dltensor_versioned";
  static constexpr const char* kUsedName = "used_dltensor_versioned";
  static constexpr auto kExport = ferrule_array_to_dlpack;
};

template <>
struct Flavour<DLManagedTensor> {
  static constexpr const char* kName = "dltensor";
  static constexpr const char* kUsedName = "used_dltensor";
  static constexpr auto kExport = ferrule_array_to_dlpack_legacy;
};

// The tensor in an unused capsule of this flavour, which the caller then owns. Else null.
template <class Managed>
Managed* consume(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, Flavour<Managed>::kName) == 0) return nullptr;
  auto* tensor = static_cast<Managed*>(PyCapsule_GetPointer(capsule, Flavour<Managed>::kName));
  PyCapsule_SetName(capsule, Flavour<Managed>::kUsedName);
  return tensor;
}

// Consumers call a deleter with the GIL or without it, so an export of an array whose release may
// block is wrapped in one that finds out.
template <class Managed>
Managed* with_careful_deleter(Managed* inner, const ferrule_value& array) {
  struct Careful {
    Managed outer;
    ferrule_value array;
  };
  auto* careful = new (std::nothrow) Careful{*inner, array};
  if (careful == nullptr) {
    inner->deleter(inner);
    throw std::bad_alloc();
  }
  ferrule_object_retain(array.as.object);
  careful->outer.manager_ctx = inner;
  careful->outer.deleter = [](Managed* self) {
    const std::unique_ptr<Careful> owned(reinterpret_cast<Careful*>(self));
    auto* wrapped = static_cast<Managed*>(self->manager_ctx);
    wrapped->deleter(wrapped);
    if (holds_gil()) {
      release(owned->array);
    } else {
      ferrule_value_release(&owned->array);
    }
  };
  return &careful->outer;
}

template <class Managed>
Managed* share_tensor(const Use& array, bool as_cpu) {
  Managed* tensor = nullptr;
  checked(Flavour<Managed>::kExport, array.object(), &tensor);
  if (as_cpu) tensor->dl_tensor.device = {kDLCPU, 0};
  return may_block(array.value()) ? with_careful_deleter(tensor, array.value()) : tensor;
}

template <class Managed>
Ref to_capsule(Managed* tensor) {
  PyObject* capsule = PyCapsule_New(tensor, Flavour<Managed>::kName, [](PyObject* self) {
    if (PyCapsule_IsValid(self, Flavour<Managed>::kName) == 0) return;
    auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(self, Flavour<Managed>::kName));
    if (unused->deleter == nullptr) return;
    // The deleter may run Python code, which cannot run during an exception.
    Ref pending = take_exception();
    unused->deleter(unused);
    if (pending) restore_exception(std::move(pending));
  });
  if (capsule == nullptr && tensor->deleter != nullptr) tensor->deleter(tensor);
  return own(capsule);
}

}  // namespace

Ref own_tensor(DLManagedTensorVersioned* tensor) { return to_capsule(tensor); }

Imported import_capsule(PyObject* capsule) {
  if (auto* tensor = consume<DLManagedTensorVersioned>(capsule)) {
    const bool copied = is_copy(*tensor);
    return {checked(ferrule_array_from_dlpack, tensor), copied};
  }
  if (auto* tensor = consume<DLManagedTensor>(capsule)) {
    return {checked(ferrule_array_from_dlpack_legacy, tensor), false};
  }
  fail(PyExc_TypeError, "expected an unused DLPack capsule, got %R", capsule);
}

Ref export_capsule(const Use& array, const ExportOptions& options) {
  if (!options.versioned) return to_capsule(share_tensor<DLManagedTensor>(array, options.as_cpu));
  auto* tensor = share_tensor<DLManagedTensorVersioned>(array, options.as_cpu);
  if (options.copied) tensor->flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
  return to_capsule(tensor);
}

}  // namespace ferrule::python
