#include "instance.hpp"

namespace ferrule::python {
namespace {

struct Instance {
  Handle handle;
  /// Zero until it is asked for. It outlasts close, so that a set can still find the wrapper.
  std::atomic<Py_hash_t> hash;
};

using Identity = std::pair<ferrule_type, const void*>;

// A wrapper that is not open stands for itself alone.
Identity identify(PyObject* wrapper) {
  auto* handle = reinterpret_cast<Handle*>(wrapper);
  if (!try_begin_use(handle)) return {0, wrapper};
  const ferrule_object* object = handle->value.as.object;
  const ferrule_type type = ferrule_object_type(object);
  const Identity identity{type, type != 0 ? ferrule_instance_data(object, type) : object};
  end_use(handle);
  return identity;
}

PyObject* compare(PyObject* self, PyObject* other, int operation) {
  if ((operation != Py_EQ && operation != Py_NE) || !is_handle(other)) Py_RETURN_NOTIMPLEMENTED;
  const bool same = self == other || identify(self) == identify(other);
  return PyBool_FromLong(same == (operation == Py_EQ) ? 1 : 0);
}

Py_hash_t hash(PyObject* self) {
  std::atomic<Py_hash_t>& known = reinterpret_cast<Instance*>(self)->hash;
  if (known.load() == 0) {
    known = static_cast<Py_hash_t>(reinterpret_cast<std::uintptr_t>(identify(self).second) >> 3U);
  }
  return known;
}

}  // namespace

PyTypeObject* create_instance_type() {
  instance_hash = hash;
  PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(handle_type->tp_dealloc)},
                         {Py_tp_richcompare, reinterpret_cast<void*>(compare)},
                         {Py_tp_hash, reinterpret_cast<void*>(hash)},
                         {}};
  PyType_Spec spec{"ferrule._native.Object", sizeof(Instance), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE, slots};
  return create_handle_subtype(spec);
}

}  // namespace ferrule::python
