#include "exchange.hpp"

#include <algorithm>
#include <cstring>

#include "dlpack.hpp"
#include "function.hpp"
#include "torch.hpp"

namespace ferrule::python {
namespace {

// A type's table, and the members of torch's tensors that make up for it: the table exports tensors
// whose memory is not their value or whose changes autograd must see, and even its managed tensor
// does not keep the memory once `tensor.data` is replaced. A member is null if the type lacks it.
struct Producer {
  const DLPackExchangeAPI* table;
  PyObject* requires_grad;
  PyObject* is_neg;
  PyObject* is_conj;
  PyObject* storage_offset;
  PyObject* untyped_storage;
  TorchReader reader;
};

// Written once, before torch_tensor_type is.
Producer torch_tensor;

const DLPackExchangeAPI* find_table(PyTypeObject* type) {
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

Producer find_members(PyTypeObject* type, const DLPackExchangeAPI* table) {
  return {table,
          _PyType_Lookup(type, names.requires_grad),
          _PyType_Lookup(type, names.is_neg),
          _PyType_Lookup(type, names.is_conj),
          _PyType_Lookup(type, names.storage_offset),
          _PyType_Lookup(type, names.untyped_storage),
          {}};
}

Py_NO_INLINE Producer find_producer(PyObject* object) {
  PyTypeObject* type = Py_TYPE(object);
  const DLPackExchangeAPI* table = find_table(type);
  if (table == nullptr) return {};
  const Producer producer = find_members(type, table);

  static std::atomic<bool> remembered{false};
  const bool is_torch = producer.is_neg != nullptr && std::strcmp(type->tp_name, "Tensor") == 0;
  if (is_torch && !remembered.exchange(true)) {
    for (PyObject* kept :
         {reinterpret_cast<PyObject*>(type), producer.requires_grad, producer.is_neg,
          producer.is_conj, producer.storage_offset, producer.untyped_storage}) {
      Py_XINCREF(kept);
    }
    torch_tensor = producer;
    torch_tensor.reader = TorchReader::find(object, *table);
    torch_tensor_type.store(type);
  }
  return producer;
}

// The result of a method, or the value of a property.
Ref ask(PyObject* object, PyObject* member) {
  if (member == nullptr) return nullptr;
  if (Py_TYPE(member)->tp_call != nullptr) return invoke(member, object);
  const descrgetfunc get = Py_TYPE(member)->tp_descr_get;
  if (get == nullptr) return share(member);
  return own(get(member, object, reinterpret_cast<PyObject*>(Py_TYPE(object))));
}

void refuse_if(PyObject* object, PyObject* member, const char* message) {
  if (ask(object, member).get() == Py_True) fail(PyExc_TypeError, message);
}

// torch exports a tensor that has no memory, such as a FakeTensor or a DTensor, at its offset from
// address 0.
bool has_no_memory(const Producer& producer, PyObject* object, const DLTensor& tensor) {
  std::int64_t offset = 0;
  if (!producer.reader.read_offset(object, offset)) {
    if (producer.storage_offset == nullptr) return false;
    offset = PyLong_AsLongLong(ask(object, producer.storage_offset).get());
    if (PyErr_Occurred() != nullptr) throw Raised{};
  }
  const std::uint64_t address = reinterpret_cast<std::uintptr_t>(tensor.data) + tensor.byte_offset;
  const std::uint64_t item_size = (tensor.dtype.bits * tensor.dtype.lanes + 7U) / 8;
  return address == static_cast<std::uint64_t>(offset) * item_size &&
         std::count(tensor.shape, tensor.shape + tensor.ndim, 0) == 0;
}

// Asking lets other threads run, so `tensor` must have its own copy of the shape.
FERRULE_INLINE void require_value_in_memory(const Producer& producer, PyObject* object,
                                            const DLTensor& tensor) {
  if (!producer.reader.rules_out_negation(object)) {
    refuse_if(object, producer.is_neg, "the tensor is lazily negated; call resolve_neg() first");
  }
  if (tensor.dtype.code == kDLComplex) {
    refuse_if(object, producer.is_conj,
              "the tensor is lazily conjugated; call resolve_conj() first");
  }
  if (has_no_memory(producer, object, tensor)) {
    fail(PyExc_TypeError,
         "this %s has no memory of its own; pass a plain tensor, such as a DTensor's to_local()",
         Py_TYPE(object)->tp_name);
  }
}

bool lend(const Producer& producer, PyObject* object, Lender& lender, ferrule_value& value) {
  // A borrowed tensor has no flags. torch, known by is_neg, has no read-only or padded tensors.
  const auto borrow = producer.table->dltensor_from_py_object_no_sync;
  if (borrow == nullptr || producer.is_neg == nullptr) return false;
  DLTensor tensor;
  if (borrow(object, &tensor) != 0) throw Raised{};
  auto* room = lender.room(tensor.ndim);
  if (room == nullptr || tensor.device.device_type != kDLCPU) return false;
  if (tensor.ndim < 0 || (tensor.ndim > 0 && tensor.strides == nullptr)) return false;
  room->start(tensor.data, tensor.dtype, tensor.ndim).byte_offset = tensor.byte_offset;
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    room->shape[axis] = tensor.shape[axis];
    room->strides[axis] = tensor.strides[axis];
  }
  require_value_in_memory(producer, object, room->tensor);
  lender.lend(0, value);
  return true;
}

// Only the runtime's own import keeps the padding flag, and it takes no stream.
ferrule_value import_padded(PyObject* capsule, void* stream) {
  const Owned array(import_capsule(capsule).array);
  ferrule_value address{FERRULE_UINT, 0, {}};
  address.as.unsigned_integer = reinterpret_cast<std::uintptr_t>(stream);
  return call_builtin("ferrule.with_stream", {array.get(), address});
}

Py_NO_INLINE ferrule_value import_managed(const Producer& producer, PyObject* object) {
  const DLPackExchangeAPI& table = *producer.table;
  const Ref storage = ask(object, producer.untyped_storage);
  DLManagedTensorVersioned* managed = nullptr;
  if (table.managed_tensor_from_py_object_no_sync(object, &managed) != 0) throw Raised{};
  const Ref capsule = own_tensor(managed);
  // The runtime knows how to refuse a tensor whose layout is not the one that we know.
  if (managed->version.major != DLPACK_MAJOR_VERSION) return import_capsule(capsule.get()).array;

  const DLDevice device = managed->dl_tensor.device;
  void* stream = nullptr;
  if (device.device_type != kDLCPU &&
      table.current_work_stream(device.device_type, device.device_id, &stream) != 0) {
    throw Raised{};
  }
  // A write to a copy would be lost.
  if (is_copy(*managed)) managed->flags |= DLPACK_FLAG_BITMASK_READ_ONLY;
  if ((managed->flags & DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED) != 0) {
    return import_padded(capsule.get(), stream);
  }
  const bool read_only = (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
  Ref owner = own(PyTuple_Pack(2, capsule.get(), storage ? storage.get() : Py_None));
  Owned array(wrap_memory(managed->dl_tensor, read_only ? FERRULE_ARRAY_READ_ONLY : 0,
                          std::move(owner), stream));
  require_value_in_memory(producer, object, *ferrule_array_tensor(array.get().as.object));
  return array.take();
}

}  // namespace

bool import_exchanged(PyObject* object, Lender* lender, ferrule_value& value) {
  const bool is_torch = Py_TYPE(object) == torch_tensor_type.load();
  const Producer producer = is_torch ? torch_tensor : find_producer(object);
  if (producer.table == nullptr) return false;
  refuse_if(object, producer.requires_grad, "the tensor requires grad; call detach() first");
  if (lender == nullptr || !lender->undisturbed() || !lend(producer, object, *lender, value)) {
    value = import_managed(producer, object);
  }
  return true;
}

void check_export(PyObject* object, const Use& array) {
  require_value_in_memory(find_members(Py_TYPE(object), nullptr), object, *array.array().tensor);
}

}  // namespace ferrule::python
