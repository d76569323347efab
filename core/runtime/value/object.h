// Reference-counted objects, and the owners of references and of foreign contexts.
#pragma once

#include <ferrule/ferrule.h>

#include <atomic>
#include <cstdlib>
#include <new>
#include <string>
#include <utility>

#include "value/host.h"

namespace ferrule::runtime {

/// Owns a caller's context, and runs its deleter once.
class Context {
 public:
  Context() = default;
  Context(void* data, ferrule_deleter deleter) : data_(data), deleter_(deleter) {}
  Context(Context&& other) noexcept
      : data_(other.data_), deleter_(std::exchange(other.deleter_, nullptr)) {}
  Context& operator=(Context&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(deleter_, other.deleter_);
    return *this;
  }
  ~Context() {
    if (!deleter_) return;
    const Host* host = find_host(deleter_);
    host ? host->delete_context(data_) : deleter_(data_);
  }

  /// Gives up the context without deleting it.
  void disown() { deleter_ = nullptr; }

  void* data() const { return data_; }
  ferrule_deleter deleter() const { return deleter_; }

 private:
  void* data_ = nullptr;
  ferrule_deleter deleter_ = nullptr;
};

struct Payload;

/// What is alive. Hosts read it in place, as the elements of `ferrule.meter()`.
struct Meter {
  std::atomic<int64_t> objects{0};
  /// What arrays own, and what instances say that they weigh.
  std::atomic<int64_t> array_bytes{0};
  /// Long strings and bytes, and ballast.
  std::atomic<int64_t> other_bytes{0};
};
extern Meter meter;

}  // namespace ferrule::runtime

struct ferrule_object {
  explicit ferrule_object(int32_t tag) : tag(tag) {
    ferrule::runtime::meter.objects.fetch_add(1, std::memory_order_relaxed);
  }
  /// For an object that its maker counts, and that is never destroyed.
  struct Uncounted {};
  ferrule_object(int32_t tag, Uncounted /*unused*/) : tag(tag) {}
  ferrule_object(const ferrule_object&) = delete;
  ferrule_object& operator=(const ferrule_object&) = delete;
  virtual ~ferrule_object() {
    ferrule::runtime::meter.objects.fetch_sub(1, std::memory_order_relaxed);
  }

  /// The caller's context that this object was made with.
  virtual const ferrule::runtime::Context* context() const { return nullptr; }
  /// The class and data of an instance, or of an array that has a class.
  virtual ferrule::runtime::Payload* payload() const { return nullptr; }
  /// An array or an instance in words. The tag says all about the other kinds.
  virtual std::string description() const { return {}; }
  /// Pins the objects that this one holds.
  virtual void pin_contents() {}
  /// Ends what seems to be the last reference to an object that is weakly listed. Unless something
  /// has found the object meanwhile, it takes it off the lists, and then releases it.
  virtual void release_listed();

  std::atomic<uintptr_t> references{1};
  const int32_t tag;
  /// Destroying it destroys no other object and runs no foreign code.
  bool leaf = false;
  std::atomic<bool> pinned{false};
};

namespace ferrule::runtime {

/// A bit of the reference count: the object is weakly listed. Whoever holds the Lock may add a
/// reference, so the last one ends under the Lock too.
constexpr uintptr_t kWeaklyListed = ~(UINTPTR_MAX >> 1);

inline void retain(ferrule_object* object) {
  object->references.fetch_add(1, std::memory_order_relaxed);
}

void release(ferrule_object* object);

/// Ends a reference unless it is the only one.
inline bool release_unless_last(ferrule_object& object) {
  uintptr_t count = object.references.load(std::memory_order_acquire);
  while ((count & ~kWeaklyListed) != 1) {
    if (object.references.compare_exchange_weak(count, count - 1)) return true;
  }
  return false;
}

/// Keeps an object for the life of the process, and takes it out of the live count.
void pin(ferrule_object* object);

/// Owns one reference.
template <typename T>
class Ref {
 public:
  Ref() = default;
  Ref(const Ref& other) : Ref(share(other.object_)) {}
  Ref(Ref&& other) noexcept : object_(other.detach()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) release(object_);
  }

  static Ref adopt(T* object) {
    Ref ref;
    ref.object_ = object;
    return ref;
  }
  static Ref share(T* object) {
    if (object) retain(object);
    return adopt(object);
  }

  T* detach() { return std::exchange(object_, nullptr); }
  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  T* object_ = nullptr;
};

/// The bytes that `make` put after an object.
template <typename Item, typename T>
Item* trailing(const T* object) {
  return reinterpret_cast<Item*>(reinterpret_cast<char*>(const_cast<T*>(object)) + sizeof(T));
}

/// Makes an object with `extra` bytes after it, in one allocation. T's constructor must not throw.
template <typename T>
Ref<T> make(size_t extra = 0, bool zeroed = false) {
  if (extra > PTRDIFF_MAX - sizeof(T)) throw std::bad_alloc();
  void* memory = zeroed ? std::calloc(1, sizeof(T) + extra) : std::malloc(sizeof(T) + extra);
  if (!memory) throw std::bad_alloc();
  return Ref<T>::adopt(new (memory) T);
}

/// `object` as a T, or null if it is null or of another kind.
template <typename T>
T* as(const ferrule_object* object) {
  return object && T::holds(object->tag) ? static_cast<T*>(const_cast<ferrule_object*>(object))
                                         : nullptr;
}

/// The object in `value` as a T, or null.
template <typename T>
T* as(const ferrule_value& value) {
  return value.tag >= FERRULE_FIRST_OBJECT ? as<T>(value.as.object) : nullptr;
}

}  // namespace ferrule::runtime
