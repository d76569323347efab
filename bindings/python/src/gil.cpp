#include "gil.hpp"

#include <chrono>
#include <thread>

#ifndef _WIN32
#include <pthread.h>
#endif

#include "object.hpp"

namespace ferrule::python {
namespace {

// How long an exit waits for running callbacks, so that whoever joins their threads later can.
constexpr std::chrono::seconds kGracePeriod{2};

// The threads that came in through Attached and have not left.
std::atomic<int> visitors{0};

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
  exiting_thread = PyThread_get_thread_ident();
  exiting.store(true);
  if (visitors.load() <= 0) return;

  const Detached detached;
  const auto deadline = std::chrono::steady_clock::now() + kGracePeriod;
  while (visitors.load() > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

bool is_left_behind() { return exiting.load() && PyThread_get_thread_ident() != exiting_thread; }

void park_if_doomed() {
  if (!is_left_behind() || !is_finalizing()) return;
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

Py_NO_INLINE void Detached::restore(PyThreadState* state) {
  const Shield shield;
  PyEval_RestoreThread(state);
}

Py_NO_INLINE Attached::Mode Attached::enter(PyThreadState* own) {
  // Counting before looking pairs with begin_exit, which sets before counting: one sees the other.
  visitors.fetch_add(1);
  if (exiting.load() && (own == nullptr || is_left_behind())) {
    visitors.fetch_sub(1);
    return Mode::refused;
  }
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
  visitors.fetch_sub(1);
}

void watch_for_exit() {
  static PyMethodDef definition{"note_exit", note_exit, METH_O, nullptr};
  const Ref handler = own(PyCFunction_New(&definition, nullptr));
  const Ref token = own(PyCapsule_New(&definition, nullptr, begin_exit));
  const Ref atexit = own(PyImport_ImportModule("atexit"));
  own(PyObject_CallMethod(atexit.get(), "register", "OO", handler.get(), token.get()));
#ifndef _WIN32
  pthread_atfork(nullptr, nullptr, [] { visitors.store(0); });
#endif
}

}  // namespace ferrule::python
