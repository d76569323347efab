// Ctrl-C during native calls. Python runs its handlers only on the main thread, between bytecodes,
// and we install none of our own.
#pragma once

#include "object.hpp"

#include <ferrule/stop.h>

namespace ferrule::python {

/// Finds the main thread, and follows forks. Called once, on import.
void watch_for_signals();

/// Whether this is the thread that handles signals.
bool is_main_thread();

/// For ferrule.poll_waits: on the main thread it runs the handlers, and gives 1 if one raised.
std::int32_t poll_signals();

/// What a handler raised in poll_signals, or null. Unless it is taken, Python raises it later.
Ref take_interruption();

/// Makes a borrowed token this thread's, for a scope.
class TokenScope {
 public:
  explicit TokenScope(ferrule_object* token) : outer_(ferrule_stop_swap(token)) {}
  TokenScope(const TokenScope&) = delete;
  TokenScope& operator=(const TokenScope&) = delete;
  ~TokenScope() { ferrule_stop_swap(outer_); }

 private:
  ferrule_object* outer_;
};

/// For a scope on the main thread, SIGINT requests a token. C++ may never poll on this thread, so
/// another one listens on Python's wakeup descriptor, and passes all on to the program's own.
class InterruptWatch {
 public:
  explicit InterruptWatch(ferrule_object* token);
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;
  ~InterruptWatch();

 private:
  ferrule_object* token_;
};

}  // namespace ferrule::python
