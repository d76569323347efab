// Who owns what: Python objects that own native ones, and native objects that own Python ones.
#pragma once

#include "object.hpp"

#include <ferrule/ferrule.h>

#include <atomic>
#include <cstdint>
#include <utility>

namespace ferrule::python {

/// A node of a list with null ends.
struct Bracket {
  Bracket* previous;
  Bracket* next;
};

/// A Python object that owns one reference to a native object. All zeros is a valid, empty one.
struct Handle {
  static constexpr std::uint32_t kAdopted = 1;
  static constexpr std::uint32_t kOpen = 2;
  static constexpr std::uint32_t kUse = 4;

  PyObject base;
  /// kAdopted, kOpen, and a kUse for each Use. Whoever brings it down to kAdopted releases.
  std::atomic<std::uint32_t> state;
  /// The value is known not to block when it is dropped.
  bool inert;
  /// It has a second reference, which outlasts close, for a consumer that never says when it is
  /// done.
  std::atomic<bool> kept;
  /// It is an object of a Python subclass, and its instance refers back to it.
  bool is_host;
  /// That of a module, a function or a stream.
  Style style;
  ferrule_value value;
  PyObject* weak_references;

  // The tree of views, which close walks, as a list of brackets: those of a handle's views lie
  // between its own two. The links own nothing. A handle that dies takes out just its own, which
  // leaves its views to its parent, so `a = a[1:]` in a loop builds no chain.
  Bracket opening;
  Bracket closing;
};

/// The base class of every wrapper.
inline PyTypeObject* handle_type;

/// ferrule.NDArray, whose methods the package's Python half adds.
inline PyTypeObject* array_type;

/// Creates handle_type.
void create_handle_type();

/// Creates a subclass of handle_type.
PyTypeObject* create_handle_subtype(PyType_Spec& spec);

/// The tp_hash of instances, by which most are known at once.
inline hashfunc instance_hash;

/// Whether `object` is a Handle.
inline bool is_handle(PyObject* object) {
  if (Py_TYPE(object)->tp_hash == instance_hash) return true;
  // Handles have fields of their own, so no other base comes before theirs in a class's layout.
  const PyTypeObject* type = Py_TYPE(object);
  while (type != handle_type && type != nullptr) type = type->tp_base;
  return type != nullptr;
}

/// `object` as a Handle, or TypeError.
Handle* as_handle(PyObject* object);

/// Makes a wrapper of `type`, a subclass of handle_type, which takes over an owned value.
Ref wrap(PyTypeObject* type, const ferrule_value& value, Style style = 0);

/// As wrap, for an NDArray of no class. `inert` says that dropping the array cannot block.
Ref wrap_array(ferrule_object* array, bool inert);

/// Gives an empty wrapper an owned value.
void adopt(Handle* handle, const ferrule_value& value);

/// Ends a wrapper and the views taken from it.
void close_with_views(Handle* handle);

/// Makes closing `parent` close the new wrapper `view` too.
void attach_view(Handle* parent, Handle* view);

/// Fills `info`. False if the object is no array.
inline bool describe_array(const ferrule_object* object, ferrule_array_info& info) {
  info.size = sizeof info;
  return ferrule_array_describe(object, &info) != 0;
}

/// Whether dropping a value might run a destructor that is neither ours nor the runtime's.
bool may_block(const ferrule_value& value);

/// Drops an owned value. A foreign destructor runs without the GIL, since it may join a thread
/// that is waiting for it.
void release(const ferrule_value& value);

/// As release, for an object that is known not to block.
inline void release_inert(ferrule_object* object) {
  checkpoint();
  ferrule_object_release(object);
}

/// The deleter of every native object whose context is a reference to a Python object.
void drop_python_owner(void* object);

/// The Python object that a native one was made from, or null. Borrowed. That of a class's
/// instance is a weak reference.
inline PyObject* python_owner(const ferrule_object* object) {
  return static_cast<PyObject*>(ferrule_object_context(object, drop_python_owner));
}

/// Owns a value for a scope.
class Owned {
 public:
  explicit Owned(const ferrule_value& value) : value_(value) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (value_.tag >= FERRULE_FIRST_OBJECT) release(value_);
  }

  const ferrule_value& get() const { return value_; }
  ferrule_value take() { return std::exchange(value_, {}); }

 private:
  ferrule_value value_;
};

/// Replaces a handle's state by `change(state)`, and gives the old one.
template <class Change>
std::uint32_t update_state(Handle* handle, const Change& change) {
  std::uint32_t state = handle->state.load(std::memory_order_relaxed);
#ifdef Py_GIL_DISABLED
  while (!handle->state.compare_exchange_weak(state, change(state), std::memory_order_acq_rel)) {
  }
#else
  handle->state.store(change(state), std::memory_order_relaxed);
#endif
  return state;
}

/// Raises the error for a handle that is not open.
[[noreturn]] void fail_closed(Handle* handle);

/// Keeps a handle's value alive until end_use, even if it is closed. False if it is closed now.
inline bool try_begin_use(Handle* handle) {
  const auto use = [](std::uint32_t state) {
    return (state & Handle::kOpen) != 0 ? state + Handle::kUse : state;
  };
  return (update_state(handle, use) & Handle::kOpen) != 0;
}

/// As try_begin_use, but it raises.
inline void begin_use(Handle* handle) {
  if (!try_begin_use(handle)) fail_closed(handle);
}

/// Ends what begin_use began.
inline void end_use(Handle* handle) {
  checkpoint();
  const auto end = [](std::uint32_t state) { return state - Handle::kUse; };
  if (update_state(handle, end) == Handle::kAdopted + Handle::kUse) release(handle->value);
}

/// Uses a handle for a scope. The caller keeps the Python object alive.
class Use {
 public:
  /// Says that the caller has begun the use.
  struct Begun {};

  Use(Handle* handle, Begun /*tag*/) : handle_(handle) {}
  explicit Use(Handle* handle) : handle_(handle) { begin_use(handle); }
  explicit Use(PyObject* object) : Use(as_handle(object)) {}
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;
  ~Use() { end_use(handle_); }

  Handle* handle() const { return handle_; }
  const ferrule_value& value() const { return handle_->value; }
  ferrule_object* object() const { return handle_->value.as.object; }

  /// What there is to know about the array, or TypeError if it is something else.
  ferrule_array_info array() const;

 private:
  Handle* handle_;
};

}  // namespace ferrule::python
