#include "value/object.h"

namespace ferrule::runtime {

Meter meter;

namespace {

void destroy(ferrule_object* object) {
  object->~ferrule_object();
  std::free(object);
}

// A long chain, such as closures that each hold the one before, would overflow the stack if it were
// destroyed by recursion alone. Past this depth an object waits for the outermost destruction,
// linked through its dead reference count.
constexpr int kMaxDestructionDepth = 32;

struct Destruction {
  int depth;
  ferrule_object* waiting;
};

[[gnu::noinline]] void destroy_with_contents(ferrule_object* object) {
  thread_local Destruction local{};
  Destruction& state = local;
  if (state.depth >= kMaxDestructionDepth) {
    object->references.store(reinterpret_cast<uintptr_t>(state.waiting), std::memory_order_relaxed);
    state.waiting = object;
    return;
  }
  ++state.depth;
  destroy(object);
  while (state.depth == 1 && state.waiting) {
    ferrule_object* next = state.waiting;
    state.waiting =
        reinterpret_cast<ferrule_object*>(next->references.load(std::memory_order_relaxed));
    destroy(next);
  }
  --state.depth;
}

}  // namespace

void release(ferrule_object* object) {
  // The sole owner needs no atomic write: nobody else can be adding a reference.
  while (object->references.load(std::memory_order_acquire) != 1) {
    if (release_unless_last(*object)) return;
    if (object->references.load() & kWeaklyListed) return object->release_listed();
  }
  object->leaf ? destroy(object) : destroy_with_contents(object);
}

void pin(ferrule_object* object) {
  if (object->pinned.exchange(true)) return;
  retain(object);
  meter.objects.fetch_sub(1, std::memory_order_relaxed);
  object->pin_contents();
}

}  // namespace ferrule::runtime

using namespace ferrule::runtime;

uint32_t ferrule_abi_version() { return FERRULE_ABI_VERSION; }

void ferrule_object_retain(ferrule_object* object) {
  if (object) retain(object);
}

[[gnu::flatten]] void ferrule_object_release(ferrule_object* object) {
  if (object) release(object);
}

void* ferrule_object_context(const ferrule_object* object, ferrule_deleter deleter) {
  const Context* context = object ? object->context() : nullptr;
  return context && deleter && context->deleter() == deleter ? context->data() : nullptr;
}
