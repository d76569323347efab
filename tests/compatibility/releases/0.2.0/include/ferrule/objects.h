/**
 * Instances that are derived, shared, borrowed or subclassed by a host. A module needs this header
 * only to define such classes: a caller uses them through ferrule.h alone. The conventions are that
 * header's, and docs/reference/objects.md has the rules. It came with ABI version 2.
 */
#ifndef FERRULE_OBJECTS_H_
#define FERRULE_OBJECTS_H_

#include "ferrule.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * A flag of ferrule_function_info: the function is short, and blocks only to wait for a guard. A
 * host that has called `ferrule.on_wait` may keep its global lock.
 */
#define FERRULE_FUNCTION_QUICK_IF_FREE 2u

/** What the runtime cannot know of a class's data. Any function may be NULL. */
typedef struct ferrule_class {
  uint32_t size; /**< sizeof(ferrule_class). */
  /** The data of the base class. Without this it has the same address. */
  void* (*to_base)(void* data);
  /** The data of this class, if that of the base class is part of one; else NULL. */
  void* (*from_base)(void* base);
  /** The bytes that the data holds. It runs under the guard, after each call that may change it. */
  uint64_t (*native_size)(const void* data);
  /**
   * Tells the data which instance to ask for overrides, or with NULL none, and returns 0 if the
   * data cannot ask. If there is an `anchor`, the data retains it until it is destroyed or is told
   * again.
   */
  int32_t (*attach)(void* data, ferrule_object* instance, ferrule_object* anchor);
} ferrule_class;

/**
 * Completes a class, before it has instances. `methods` is borrowed. It is for the one
 * thread that made the module.
 */
FERRULE_API ferrule_status ferrule_class_define(ferrule_type type, const ferrule_class* methods,
                                                ferrule_value* result);

/** How to work a language's shared pointers. A `share` is one such pointer, on the heap. */
typedef struct ferrule_sharing {
  uint32_t size; /**< sizeof(ferrule_sharing). */
  /** A first share in `data`, or NULL. The last share, or a failure, calls end(context). */
  void* (*create)(void* data, void* context, ferrule_deleter end);
  /** Whether no other share exists. If so, and `release` is set, this one lets go of the data. */
  int32_t (*is_sole)(void* share, int32_t release);
  ferrule_deleter destroy;
} ferrule_sharing;

/** The instance is of const data, and is refused wherever a type is `mutable`. */
#define FERRULE_INSTANCE_READ_ONLY 1u

/* Each of the next three gives the most derived class, and the instance that the data has already,
 * if the runtime knows of one. */

/** Gives an owned instance that owns `data`. Thread-safe. */
FERRULE_API ferrule_status ferrule_instance_adopt(ferrule_type type, void* data,
                                                  ferrule_deleter deleter, ferrule_value* result);

/** Gives an owned instance that owns `share`. `sharing` is borrowed for good. Thread-safe. */
FERRULE_API ferrule_status ferrule_instance_receive(ferrule_type type, void* data, uint32_t flags,
                                                    void* share, const ferrule_sharing* sharing,
                                                    ferrule_value* result);

/**
 * Gives an owned instance that only borrows `data`. Either return it from a function whose
 * signature has a `lifetime`, or pass it to a call and then to ferrule_instance_end. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_instance_refer(ferrule_type type, void* data, uint32_t flags,
                                                  ferrule_value* result);

/**
 * Ends each instance from ferrule_instance_refer in a borrowed value, once other threads' calls on
 * it have returned. Thread-safe.
 */
FERRULE_API void ferrule_instance_end(const ferrule_value* value);

/** For ferrule_instance_share: give none unless the instance is its data's only owner. */
#define FERRULE_SHARE_IF_SOLE 1u

/**
 * Gives an owned opaque box whose data is a share in the instance's `data`. Copies of that share
 * keep the data alive, and a host's object too. `sharing` is borrowed for good. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_instance_share(ferrule_object* instance, void* data,
                                                  uint32_t flags, const ferrule_sharing* sharing,
                                                  ferrule_value* result);

/**
 * Makes the caller the owner of the instance's data, and ends the instance. It fails while
 * anything else shares or keeps it. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_instance_take(ferrule_object* instance, ferrule_value* result);

/**
 * The host's override of the method `name`, which takes the instance first, or NULL where the
 * class's own code is to run. Borrowed from `instance`. Thread-safe.
 */
FERRULE_API ferrule_object* ferrule_instance_override(const ferrule_object* instance,
                                                      const char* name);

#ifdef __cplusplus
}
#endif

#endif
