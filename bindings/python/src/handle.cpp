#include "handle.hpp"

#include <structmember.h>

#include <algorithm>
#include <vector>

#include "errors.hpp"
#include "tag.hpp"

namespace ferrule::python {
namespace {

// The lock on every handle's brackets. Nothing that holds it runs Python code or a destructor.
class TreeLock {
 public:
#ifdef Py_GIL_DISABLED
  TreeLock() { PyMutex_Lock(&mutex_); }
  ~TreeLock() { PyMutex_Unlock(&mutex_); }

 private:
  static inline PyMutex mutex_{};
#endif
};

// The memory of the last few NDArrays, since a loop drops one for each that it makes.
class Spares {
 public:
  static void* take() { return count_ > 0 ? items_[--count_] : PyObject_Malloc(sizeof(Handle)); }

  static void give(void* memory) {
    if (count_ == kCapacity) return PyObject_Free(memory);
    items_[count_++] = memory;
  }

 private:
#ifdef Py_GIL_DISABLED
  static constexpr std::size_t kCapacity = 0;
#else
  static constexpr std::size_t kCapacity = 8;
#endif
  static inline std::array<void*, kCapacity> items_;
  static inline std::size_t count_ = 0;
};

void insert_after(Bracket& place, Bracket& bracket) {
  bracket = {&place, place.next};
  if (place.next != nullptr) place.next->previous = &bracket;
  place.next = &bracket;
}

bool is_linked(const Handle* handle) { return handle->opening.next != nullptr; }

void link(Handle* parent, Handle* view) {
  if (!is_linked(parent)) insert_after(parent->opening, parent->closing);
  insert_after(parent->opening, view->opening);
  insert_after(view->opening, view->closing);
}

void unlink(Handle* handle) {
  if (!is_linked(handle)) return;
  for (Bracket* bracket : {&handle->opening, &handle->closing}) {
    const auto [previous, next] = std::exchange(*bracket, {});
    if (previous != nullptr) previous->next = next;
    if (next != nullptr) next->previous = previous;
  }
}

Handle* first_view(Handle* handle) {
  if (!is_linked(handle) || handle->opening.next == &handle->closing) return nullptr;
  return reinterpret_cast<Handle*>(reinterpret_cast<char*>(handle->opening.next) -
                                   offsetof(Handle, opening));
}

bool is_open(const Handle* handle) { return (handle->state.load() & Handle::kOpen) != 0; }

// Gives whether the caller must release the value; otherwise the last Use does, or has.
bool mark_closed(Handle* handle) {
  const auto close = [](std::uint32_t state) { return state & ~Handle::kOpen; };
  return update_state(handle, close) == Handle::kAdopted + Handle::kOpen;
}

void deallocate(PyObject* self) {
  auto* handle = reinterpret_cast<Handle*>(self);
  if (handle->weak_references != nullptr) PyObject_ClearWeakRefs(self);
  {
    [[maybe_unused]] const TreeLock lock;
    unlink(handle);
  }
  if (is_open(handle)) {
    handle->inert ? release_inert(handle->value.as.object) : release(handle->value);
  }
  if (handle->kept.load()) release(handle->value);
  PyTypeObject* type = Py_TYPE(self);
  type == array_type ? Spares::give(self) : type->tp_free(self);
  Py_DECREF(type);
}

PyObject* close_method(PyObject* self, PyObject* /*arguments*/) {
  return catching([&] {
    close_with_views(as_handle(self));
    return share(Py_None);
  });
}

PyObject* enter_method(PyObject* self, PyObject* /*arguments*/) {
  return catching([&] {
    const Use open(self);
    return share(self);
  });
}

PyObject* exit_method(PyObject* self, PyObject* /*arguments*/) {
  return PyObject_CallMethod(self, "close", nullptr);
}

PyObject* retain_method(PyObject* self, PyObject* /*arguments*/) {
  return catching([&] {
    const Use use(self);
    if (use.handle()->is_host) {
      fail(PyExc_TypeError, "this %s overrides a native class, so it is its only wrapper",
           Py_TYPE(self)->tp_name);
    }
    return wrap(Py_TYPE(self), checked(ferrule_value_retain, &use.value()), use.handle()->style);
  });
}

PyObject* reduce_method(PyObject* self, PyObject* /*arguments*/) {
  return catching([&] { return invoke(hooks.reduce, self); });
}

PyObject* get_closed(PyObject* self, void* /*closure*/) {
  return PyBool_FromLong(is_open(reinterpret_cast<Handle*>(self)) ? 0 : 1);
}

Py_NO_INLINE void release_detached(ferrule_object* object) {
  const Shield shield;
  // The destructor may call back on this thread, and Python code cannot run during an exception.
  Ref pending = take_exception();
  {
    const Detached detached;
    ferrule_object_release(object);
  }
  if (pending) restore_exception(std::move(pending));
}

}  // namespace

void create_handle_type() {
  static PyMethodDef methods[] = {
      {"close", close_method, METH_NOARGS,
       "close($self, /)\n--\n\nEnds this wrapper and the views taken from it. It never blocks: "
       "the native\nobject is freed when the last call or export that uses it ends."},
      {"retain", retain_method, METH_NOARGS,
       "retain($self, /)\n--\n\nReturns another owner of the native object, which closes on its "
       "own."},
      {"__enter__", enter_method, METH_NOARGS, nullptr},
      {"__exit__", exit_method, METH_VARARGS, nullptr},
      {"__reduce__", reduce_method, METH_NOARGS, nullptr},
      {}};
  static PyMemberDef members[] = {
      {"__weaklistoffset__", T_PYSSIZET, offsetof(Handle, weak_references), READONLY, nullptr}, {}};
  static PyGetSetDef properties[] = {
      {"closed", get_closed, nullptr, "Whether this wrapper has been closed.", nullptr}, {}};
  PyType_Slot slots[] = {{Py_tp_doc, const_cast<char*>("Owns a native object.")},
                         {Py_tp_dealloc, reinterpret_cast<void*>(deallocate)},
                         {Py_tp_methods, methods},
                         {Py_tp_members, members},
                         {Py_tp_getset, properties},
                         {}};
  PyType_Spec spec{"ferrule._native.Handle", sizeof(Handle), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE, slots};
  handle_type = reinterpret_cast<PyTypeObject*>(own(PyType_FromSpec(&spec)).release());
}

PyTypeObject* create_handle_subtype(PyType_Spec& spec) {
  auto* base = reinterpret_cast<PyObject*>(handle_type);
  return reinterpret_cast<PyTypeObject*>(own(PyType_FromSpecWithBases(&spec, base)).release());
}

Handle* as_handle(PyObject* object) {
  if (!is_handle(object)) {
    fail(PyExc_TypeError, "expected a Ferrule object, got %s", Py_TYPE(object)->tp_name);
  }
  return reinterpret_cast<Handle*>(object);
}

Ref wrap(PyTypeObject* type, const ferrule_value& value, Style style) {
  Owned owned(value);
  Ref wrapper = own(type->tp_alloc(type, 0));
  auto* handle = reinterpret_cast<Handle*>(wrapper.get());
  handle->value = owned.take();
  handle->style = style;
  handle->state.store(Handle::kAdopted + Handle::kOpen, std::memory_order_relaxed);
  return wrapper;
}

Ref wrap_array(ferrule_object* array, bool inert) {
  auto* handle = static_cast<Handle*>(Spares::take());
  if (handle == nullptr) {
    inert ? release_inert(array) : release_detached(array);
    throw std::bad_alloc();
  }
  // Field by field, since compilers clear a whole Handle with a slow string instruction.
  handle->state.store(Handle::kAdopted + Handle::kOpen, std::memory_order_relaxed);
  handle->inert = inert;
  handle->is_host = false;
  handle->style = 0;
  handle->value = {FERRULE_ARRAY, 0, {}};
  handle->value.as.object = array;
  handle->weak_references = nullptr;
  handle->kept.store(false, std::memory_order_relaxed);
  handle->opening = handle->closing = {};
  return Ref(PyObject_Init(&handle->base, array_type));
}

void adopt(Handle* handle, const ferrule_value& value) {
  Owned owned(value);
  if (value.tag < FERRULE_FIRST_OBJECT) fail(PyExc_TypeError, "the constructor gave no object");
  if (update_state(handle, [](std::uint32_t state) { return state | Handle::kAdopted; }) != 0) {
    fail(PyExc_TypeError, "this %s is already initialised", Py_TYPE(&handle->base)->tp_name);
  }
  handle->value = owned.take();
  update_state(handle, [](std::uint32_t state) { return state | Handle::kOpen; });
}

void close_with_views(Handle* handle) {
  std::vector<ferrule_value> unused;
  {
    [[maybe_unused]] const TreeLock lock;
    while (Handle* view = first_view(handle)) {
      if (mark_closed(view)) unused.push_back(view->value);
      unlink(view);
    }
    if (mark_closed(handle)) unused.push_back(handle->value);
  }
  for (const ferrule_value& value : unused) release(value);
}

void attach_view(Handle* parent, Handle* view) {
  {
    [[maybe_unused]] const TreeLock lock;
    if (is_open(parent)) return link(parent, view);
  }
  fail_closed(parent);
}

bool may_block(const ferrule_value& value) {
  switch (tag_of(value)) {
    case FERRULE_NONE:
    case FERRULE_BOOL:
    case FERRULE_INT:
    case FERRULE_UINT:
    case FERRULE_FLOAT:
    case FERRULE_ENUM:
    case FERRULE_DURATION:
    case FERRULE_STRING_VIEW:
    case FERRULE_BYTES_VIEW:
    case FERRULE_ARRAY_VIEW:
    case FERRULE_STRING:
    case FERRULE_BYTES:
    case FERRULE_COMPLEX:
      return false;
    case FERRULE_ARRAY: {
      ferrule_array_info info;
      describe_array(value.as.object, info);
      if (info.type != 0) return true;
      return (info.flags & FERRULE_ARRAY_FOREIGN) != 0 && python_owner(value.as.object) == nullptr;
    }
    case FERRULE_LIST:
    case FERRULE_TUPLE:
    case FERRULE_RECORD:
    case FERRULE_MAP:
    case FERRULE_VARIANT:
    case FERRULE_SET:
    case FERRULE_OPTIONS: {
      if (ferrule_list_block(value.as.object, nullptr, nullptr) != nullptr) return false;
      std::size_t count = 0;
      const ferrule_value* items = ferrule_object_items(value.as.object, &count);
      return std::any_of(items, items + count, may_block);
    }
    case FERRULE_FUNCTION:
    case FERRULE_STREAM:
    case FERRULE_MODULE:
      return python_owner(value.as.object) == nullptr;
    case FERRULE_INSTANCE:
      return ferrule_object_type(value.as.object) != 0 || python_owner(value.as.object) == nullptr;
    case FERRULE_ERROR: {
      const ferrule_object* cause = ferrule_error_cause(value.as.object);
      return cause != nullptr && python_owner(cause) == nullptr;
    }
  }
  return true;
}

void release(const ferrule_value& value) {
  if (!may_block(value)) return release_inert(value.as.object);
  checkpoint();
  release_detached(value.as.object);
}

void drop_python_owner(void* object) {
  // After shutdown the reference is left alone: its memory goes with the process.
  if (const Attached attached; attached) Decref{}(static_cast<PyObject*>(object));
}

void fail_closed(Handle* handle) {
  const bool adopted = (handle->state.load() & Handle::kAdopted) != 0;
  fail(PyExc_ValueError, adopted ? "this %s is closed" : "this %s has not been initialised",
       Py_TYPE(&handle->base)->tp_name);
}

ferrule_array_info Use::array() const {
  ferrule_array_info info;
  if (!describe_array(object(), info)) {
    fail(PyExc_TypeError, "this %s holds no array", Py_TYPE(&handle_->base)->tp_name);
  }
  return info;
}

}  // namespace ferrule::python
