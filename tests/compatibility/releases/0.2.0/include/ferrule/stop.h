/**
 * Stopping a long call. The conventions are those of ferrule.h, and docs/reference/long-calls.md
 * has the rules. It came with ABI version 2.
 *
 * A token is no argument. A caller makes it its thread's token around a call, and the callee asks
 * for that. So a function can become stoppable without a change to its prototype.
 */
#ifndef FERRULE_STOP_H_
#define FERRULE_STOP_H_

#include "ferrule.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The kind of error that a stopped call gives, whatever its function did after the request. */
#define FERRULE_KIND_CANCELLED "cancelled"

/**
 * A flag of ferrule_function_info: the function heeds its thread's token. Any other does so only
 * while it waits for a guard.
 */
#define FERRULE_FUNCTION_STOPPABLE 4u

/** Makes an owned token, which is an opaque box. Thread-safe. */
FERRULE_API ferrule_status ferrule_stop_create(ferrule_value* result);

/**
 * Asks every call that has this borrowed token to stop, now or later. The first request runs the
 * listeners on this thread. Thread-safe, but not for a signal handler.
 */
FERRULE_API void ferrule_stop_request(ferrule_object* token);

/** Whether a stop has been requested; 0 for NULL. It takes no lock. Owns nothing. Thread-safe. */
FERRULE_API int32_t ferrule_stop_requested(const ferrule_object* token);

/**
 * Whether this thread's call should stop, by its token or by a host that has called
 * `ferrule.poll_waits`. It runs hosts' code, so ask only now and then, and hold no lock. Owns
 * nothing. Thread-safe.
 */
FERRULE_API int32_t ferrule_stop_poll(void);

/**
 * Makes `token`, which may be NULL, this thread's, and gives the one before. It is borrowed until
 * the caller puts that back. Thread-safe.
 */
FERRULE_API ferrule_object* ferrule_stop_swap(ferrule_object* token);

/** This thread's token, or NULL. Borrowed until the current call returns. Thread-safe. */
FERRULE_API ferrule_object* ferrule_stop_current(void);

/**
 * Gives an owned listener, which owns `context`. While it lives, a request runs call(context) once;
 * if there has been one, that happens now. Releasing it waits for a run on another thread. With a
 * NULL token it never runs. Thread-safe.
 */
FERRULE_API ferrule_status ferrule_stop_listen(ferrule_object* token, void (*call)(void* context),
                                               void* context, ferrule_deleter deleter,
                                               ferrule_value* result);

/* The next two are for an override that a library calls where no error can be passed on. An
 * instance's holder is the stoppable call on this thread that has its guard, or on a thread that is
 * in no call, each that has it. A function that gives a stream is none. */

/**
 * Stops the holders of a borrowed instance. Each fails with the first error that it is given so,
 * which it retains. It is 0 if there is no holder. Thread-safe.
 */
FERRULE_API int32_t ferrule_stop_holders(const ferrule_object* instance, ferrule_object* error);

/** Whether a borrowed instance has holders, and all have been asked to stop. Thread-safe. */
FERRULE_API int32_t ferrule_stop_holders_requested(const ferrule_object* instance);

#ifdef __cplusplus
}
#endif

#endif
