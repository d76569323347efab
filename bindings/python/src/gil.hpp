// Giving up and taking the GIL, on any thread and at any stage of the interpreter's life.
#pragma once

#include <Python.h>

#include <atomic>

namespace ferrule::python {

/// Set once Python has run its exit handlers. From then on, only the exiting thread may enter it.
inline std::atomic<bool> exiting{false};

/// Whether Python is exiting, on another thread than this one.
bool is_left_behind();

/// Never returns on a thread that a finalising Python has begun to end.
void park_if_doomed();

/// Before 3.14, a finalising Python ends any other thread that asks for the GIL by unwinding its
/// stack. Destructors would then touch Python without the GIL, and a noexcept frame would abort.
/// So whatever cleans up calls this first, and the thread sleeps instead, as it does in 3.14.
inline void checkpoint() {
  if (exiting.load(std::memory_order_relaxed)) park_if_doomed();
}

/// Keeps that unwinding from leaving a scope. The scope must not be, or inline into, a noexcept
/// one.
struct Shield {
  ~Shield() { checkpoint(); }
};

/// Gives up the GIL for a scope, which an exit waits for. Once Python is exiting, a thread that it
/// leaves behind stops here, unless it has a callback to finish.
class Detached {
 public:
  Detached() : state_(save()) {}
  Detached(const Detached&) = delete;
  Detached& operator=(const Detached&) = delete;
  ~Detached() { restore(state_); }

  /// The hooks of ferrule.on_wait, which give up the GIL if this thread has it.
  static void* pause();
  static void resume(void* paused);

 private:
  static PyThreadState* save();
  static void restore(PyThreadState* state);

  PyThreadState* state_;
};

/// This thread's state, if it is the one that Python is running now.
inline bool is_running(PyThreadState* own) {
#if PY_VERSION_HEX >= 0x030D0000
  return own != nullptr && own == PyThreadState_GetUnchecked();
#else
  return own != nullptr && own == _PyThreadState_UncheckedGet();
#endif
}

/// Whether this thread holds the GIL. Unlike PyGILState_Check, it is right after shutdown too.
inline bool holds_gil() { return is_running(PyGILState_GetThisThreadState()); }

/// Holds the GIL for a scope, on any thread. It is false if Python has shut down.
class Attached {
 public:
  Attached() {
    PyThreadState* own = PyGILState_GetThisThreadState();
    mode_ = is_running(own) ? Mode::held : enter(own);
  }
  Attached(const Attached&) = delete;
  Attached& operator=(const Attached&) = delete;
  ~Attached() {
    if (mode_ > Mode::held) leave(mode_);
  }

  explicit operator bool() const { return mode_ != Mode::refused; }

 private:
  enum class Mode { refused, held, resumed, created };

  static Mode enter(PyThreadState* own);
  static void leave(Mode mode);

  Mode mode_;
};

/// Arranges for `exiting` to be set. Called once, on import.
void watch_for_exit();

}  // namespace ferrule::python
