#include "dlpack.hpp"

namespace ferrule::python {
namespace {

template <class Managed>
struct Flavour;

template <>
struct Flavour<DLManagedTensorVersioned> {
  static constexpr const char* kName = "dltensor_versioned";
  static constexpr const char* kUsedName = "used_dltensor_versioned";
  static constexpr auto kImport = ferrule_array_from_dlpack;
  static constexpr auto kExport = ferrule_array_to_dlpack;
};

template <>
struct Flavour<DLManagedTensor> {
  static constexpr const char* kName = "dltensor";
  static constexpr const char* kUsedName = "used_dltensor";
  static constexpr auto kImport = ferrule_array_from_dlpack_legacy;
  static constexpr auto kExport = ferrule_array_to_dlpack_legacy;
};

template <class Managed>
bool consume(PyObject* capsule, ferrule_value& value) {
  if (PyCapsule_IsValid(capsule, Flavour<Managed>::kName) == 0) return false;
  auto* tensor = static_cast<Managed*>(PyCapsule_GetPointer(capsule, Flavour<Managed>::kName));
  PyCapsule_SetName(capsule, Flavour<Managed>::kUsedName);
  value = checked(Flavour<Managed>::kImport, tensor);
  return true;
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
Managed* share_tensor(const Lease& array) {
  Managed* tensor = nullptr;
  checked(Flavour<Managed>::kExport, array.object(), &tensor);
  return may_block(array.value()) ? with_careful_deleter(tensor, array.value()) : tensor;
}

template <class Managed>
Ref to_capsule(Managed* tensor) {
  PyObject* capsule = PyCapsule_New(tensor, Flavour<Managed>::kName, [](PyObject* self) {
    if (PyCapsule_IsValid(self, Flavour<Managed>::kName) == 0) return;
    auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(self, Flavour<Managed>::kName));
    if (unused->deleter != nullptr) unused->deleter(unused);
  });
  if (capsule == nullptr && tensor->deleter != nullptr) tensor->deleter(tensor);
  return own(capsule);
}

const DLPackExchangeAPI* find_exchange_table(PyTypeObject* type) {
  PyObject* capsule = _PyType_Lookup(type, names.exchange_api);
  if (capsule == nullptr) return nullptr;
  const auto* header =
      static_cast<DLPackExchangeAPIHeader*>(PyCapsule_GetPointer(capsule, "dlpack_exchange_api"));
  if (header == nullptr) PyErr_Clear();
  while (header != nullptr && header->version.major != DLPACK_MAJOR_VERSION) {
    header = header->prev_api;
  }
  return reinterpret_cast<const DLPackExchangeAPI*>(header);
}

// The value of a property, or the result of a method, of the object's type; null if it has none.
Ref ask(PyObject* object, PyObject* name) {
  PyObject* member = _PyType_Lookup(Py_TYPE(object), name);
  if (member == nullptr) return nullptr;
  if (Py_TYPE(member)->tp_call != nullptr) return invoke(member, object);
  return own(PyObject_GetAttr(object, name));
}

// torch's table exports tensors whose memory is not their value, or whose changes autograd must
// see. Its __dlpack__ lets the negated ones through as well.
void refuse_if(PyObject* object, PyObject* flag, const char* message) {
  if (ask(object, flag).get() == Py_True) fail(PyExc_TypeError, message);
}

void refuse_lazy_tensor(PyObject* object, const DLTensor& tensor) {
  refuse_if(object, names.requires_grad, "the tensor requires grad; call detach() first");
  refuse_if(object, names.is_neg, "the tensor is lazily negated; call resolve_neg() first");
  if (tensor.dtype.code == kDLComplex) {
    refuse_if(object, names.is_conj, "the tensor is lazily conjugated; call resolve_conj() first");
  }
}

bool lend(const DLPackExchangeAPI& table, PyObject* object, Lender& lender, ferrule_value& value) {
  DLTensor tensor;
  if (table.dltensor_from_py_object_no_sync(object, &tensor) != 0) throw Raised{};
  auto* room = lender.room(tensor.ndim);
  if (room == nullptr || tensor.device.device_type != kDLCPU) return false;
  if (tensor.ndim < 0 || (tensor.ndim > 0 && tensor.strides == nullptr)) return false;
  room->start(tensor.data, tensor.dtype, tensor.ndim).byte_offset = tensor.byte_offset;
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    room->shape[axis] = tensor.shape[axis];
    room->strides[axis] = tensor.strides[axis];
  }
  refuse_lazy_tensor(object, tensor);
  lender.lend(0, value);
  return true;
}

Py_NO_INLINE ferrule_value import_managed(const DLPackExchangeAPI& table, PyObject* object) {
  DLManagedTensorVersioned* raw = nullptr;
  if (table.managed_tensor_from_py_object_no_sync(object, &raw) != 0) throw Raised{};
  Ref capsule = to_capsule(raw);
  const DLTensor& tensor = raw->dl_tensor;
  refuse_lazy_tensor(object, tensor);

  void* stream = nullptr;
  if (tensor.device.device_type != kDLCPU &&
      table.current_work_stream(tensor.device.device_type, tensor.device.device_id, &stream) != 0) {
    throw Raised{};
  }
  const bool read_only = (raw->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
  return wrap_memory(tensor, read_only ? FERRULE_ARRAY_READ_ONLY : 0, std::move(capsule), stream);
}

}  // namespace

bool import_exchanged(PyObject* object, Lender* lender, ferrule_value& value) {
  const DLPackExchangeAPI* table = find_exchange_table(Py_TYPE(object));
  if (table == nullptr) return false;
  // A borrowed tensor has no read-only flag. torch, known by is_neg, has no read-only tensors.
  const bool may_borrow = lender != nullptr && lender->undisturbed() &&
                          table->dltensor_from_py_object_no_sync != nullptr &&
                          _PyType_Lookup(Py_TYPE(object), names.is_neg) != nullptr;
  if (!may_borrow || !lend(*table, object, *lender, value)) value = import_managed(*table, object);
  return true;
}

ferrule_value import_capsule(PyObject* capsule) {
  ferrule_value value;
  if (consume<DLManagedTensorVersioned>(capsule, value)) return value;
  if (consume<DLManagedTensor>(capsule, value)) return value;
  fail(PyExc_TypeError, "expected an unused DLPack capsule, got %R", capsule);
}

Ref export_capsule(const Lease& array, bool versioned, bool copied) {
  if (!versioned) return to_capsule(share_tensor<DLManagedTensor>(array));
  auto* tensor = share_tensor<DLManagedTensorVersioned>(array);
  if (copied) tensor->flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
  return to_capsule(tensor);
}

}  // namespace ferrule::python
