#include "gil.hpp"

#include <chrono>
#include <thread>

#ifndef _WIN32
#include <pthread.h>
#endif

#include "object.hpp"

namespace ferrule::python {
namespace {

// How long an exit waits for running calls and callbacks. After it, static destructors free what a
// call may be reading, and may join a callback's thread.
constexpr std::chrono::seconds kGracePeriod{2};

// The Detached scopes that are open, and the Attached ones that took the GIL. Each counts itself
// and then reads `exiting`, whereas begin_exit sets that and then counts: one sees the other.
std::atomic<int> crossings{0};

// The Attached ones among them that are this thread's.
thread_local int own_entries = 0;

// New calls are held back until then, by when Python is finalising. It may instead go on, if it is
// initialised again or a program has run the exit handlers by hand.
using Clock = std::chrono::steady_clock;
std::atomic<Clock::duration> held_back_until;

// Written before `exiting` is set, and read only after.
unsigned long exiting_thread = 0;

bool exit_handlers_ran = false;

bool is_finalizing() {
#if PY_VERSION_HEX >= 0x030D0000
  return Py_IsFinalizing() != 0;
#else
  return _Py_IsFinalizing() != 0;
#endif
}

PyObject* note_exit(PyObject* /*self*/, PyObject* /*token*/) {
  exit_handlers_ran = true;
  Py_RETURN_NONE;
}

// atexit drops its handlers' arguments after it has run them all. Acting then, rather than in our
// own handler, lets every handler use callbacks, whichever was registered first.
void begin_exit(PyObject* /*token*/) {
  if (!exit_handlers_ran) return;
  const auto deadline = Clock::now() + kGracePeriod;
  held_back_until.store((deadline + kGracePeriod).time_since_epoch());
  exiting_thread = PyThread_get_thread_ident();
  exiting.store(true);
  if (crossings.load() <= 0) return;

  PyThreadState* state = PyEval_SaveThread();
  while (crossings.load() > 0 && Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  PyEval_RestoreThread(state);
}

}  // namespace

bool is_left_behind() { return exiting.load() && PyThread_get_thread_ident() != exiting_thread; }

void park_if_doomed() {
  if (!is_left_behind() || !is_finalizing()) return;
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

Py_NO_INLINE PyThreadState* Detached::save() {
  crossings.fetch_add(1);
  PyThreadState* state = PyEval_SaveThread();
  if (is_left_behind() && own_entries == 0) {
    crossings.fetch_sub(1);
    std::this_thread::sleep_until(Clock::time_point(held_back_until.load()));
    park_if_doomed();
    crossings.fetch_add(1);
  }
  return state;
}

Py_NO_INLINE void Detached::restore(PyThreadState* state) {
  crossings.fetch_sub(1);
  const Shield shield;
  PyEval_RestoreThread(state);
}

void* Detached::pause() { return holds_gil() ? save() : nullptr; }

void Detached::resume(void* paused) {
  if (paused != nullptr) restore(static_cast<PyThreadState*>(paused));
}

Py_NO_INLINE Attached::Mode Attached::enter(PyThreadState* own) {
  crossings.fetch_add(1);
  if (exiting.load() && (own == nullptr || is_left_behind())) {
    crossings.fetch_sub(1);
    return Mode::refused;
  }
  ++own_entries;
  const Shield shield;
  if (own != nullptr) {
    PyEval_RestoreThread(own);
    return Mode::resumed;
  }
  PyGILState_Ensure();
  return Mode::created;
}

Py_NO_INLINE void Attached::leave(Mode mode) {
  checkpoint();
  const Shield shield;
  if (mode == Mode::resumed) {
    PyEval_SaveThread();
  } else {
    PyGILState_Release(PyGILState_UNLOCKED);
  }
  --own_entries;
  crossings.fetch_sub(1);
}

void watch_for_exit() {
  held_back_until.store({});
  static PyMethodDef definition{"note_exit", note_exit, METH_O, nullptr};
  const Ref handler = own(PyCFunction_New(&definition, nullptr));
  const Ref token = own(PyCapsule_New(&definition, nullptr, begin_exit));
  const Ref atexit = own(PyImport_ImportModule("atexit"));
  own(PyObject_CallMethod(atexit.get(), "register", "OO", handler.get(), token.get()));
#ifndef _WIN32
  pthread_atfork(nullptr, nullptr, [] { crossings.store(0); });
#endif
}

}  // namespace ferrule::python
