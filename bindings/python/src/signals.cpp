#include "signals.hpp"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <mutex>
#include <utility>

#ifdef _WIN32
#include <io.h>
#include <winsock2.h>
#else
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>
#endif

#include "errors.hpp"

namespace ferrule::python {
namespace {

using Clock = std::chrono::steady_clock;
using Descriptor = long long;

std::atomic<unsigned long> main_thread{0};

// Only the main thread touches these.
PyObject* set_wakeup_fd = nullptr;
PyObject* interruption = nullptr;
Clock::rep next_poll = 0;

// Only the main thread writes these. The mutex orders that with the listening thread.
struct Listener {
  std::mutex mutex;
  Descriptor read_end = -1;
  Descriptor write_end = -1;
  /// The program's own wakeup descriptor, and the token, during a watch.
  Descriptor forward_to = -1;
  ferrule_object* token = nullptr;
} listener;

// ---- The channel, to which Python writes each signal's number

// Its two ends, which never block.
using Channel = std::array<Descriptor, 2>;

#ifdef _WIN32
Channel open_channel() {
  const Ref socket = own(PyImport_ImportModule("socket"));
  const Ref pair = own(PyObject_CallMethod(socket.get(), "socketpair", nullptr));
  Channel ends{};
  for (int i = 0; i < 2; ++i) {
    PyObject* end = PyTuple_GET_ITEM(pair.get(), i);
    own(PyObject_CallMethod(end, "setblocking", "O", Py_False));
    ends[i] = PyLong_AsLongLong(own(PyObject_CallMethod(end, "detach", nullptr)).get());
  }
  return ends;
}

bool wait_for_bytes(Descriptor from) {
  fd_set ready{1, {static_cast<SOCKET>(from)}};
  return select(0, &ready, nullptr, nullptr, nullptr) >= 0;
}

long receive(Descriptor from, char* bytes, int size) {
  return recv(static_cast<SOCKET>(from), bytes, size, 0);
}

long forward(Descriptor to, const char* bytes, int size) {
  const int sent = send(static_cast<SOCKET>(to), bytes, size, 0);
  const bool is_file = sent < 0 && WSAGetLastError() == WSAENOTSOCK;
  return is_file ? _write(static_cast<int>(to), bytes, size) : sent;
}
#else
Channel open_channel() {
  int ends[2];
  if (pipe(ends) != 0) {
    PyErr_SetFromErrno(PyExc_OSError);
    throw Raised{};
  }
  for (const int end : ends) {
    fcntl(end, F_SETFD, FD_CLOEXEC);
    fcntl(end, F_SETFL, O_NONBLOCK);
  }
  return {ends[0], ends[1]};
}

bool wait_for_bytes(Descriptor from) {
  pollfd ready{static_cast<int>(from), POLLIN, 0};
  return poll(&ready, 1, -1) < 0 ? errno == EINTR : ready.revents == POLLIN;
}

long receive(Descriptor from, char* bytes, int size) {
  return read(static_cast<int>(from), bytes, size);
}

long forward(Descriptor to, const char* bytes, int size) {
  return write(static_cast<int>(to), bytes, size);
}
#endif

// With the mutex held, so that no request outlasts its watch. False once the channel has closed.
bool drain() {
  char numbers[64];
  for (;;) {
    const long count = receive(listener.read_end, numbers, sizeof numbers);
    if (count <= 0) return count < 0;
    if (listener.forward_to != -1) forward(listener.forward_to, numbers, static_cast<int>(count));
    if (std::count(numbers, numbers + count, SIGINT) > 0) ferrule_stop_request(listener.token);
  }
}

void listen_for_good(void* /*nothing*/) {
#ifndef _WIN32
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
#endif
  for (bool is_open = true; is_open && wait_for_bytes(listener.read_end);) {
    const std::lock_guard lock(listener.mutex);
    is_open = drain();
  }
}

void start_listener() {
  const Ref signal = own(PyImport_ImportModule("_signal"));
  set_wakeup_fd = own(PyObject_GetAttrString(signal.get(), "set_wakeup_fd")).release();
  const auto [read_end, write_end] = open_channel();
  listener.read_end = read_end;
  if (PyThread_start_new_thread(listen_for_good, nullptr) == PYTHREAD_INVALID_THREAD_ID) {
    fail(PyExc_RuntimeError, "cannot start the thread that listens for Ctrl-C");
  }
  listener.write_end = write_end;
}

// Gives the one before, or -1 with an exception.
Descriptor swap_wakeup(Descriptor next) {
  const Ref previous(PyObject_CallFunction(set_wakeup_fd, "L", next));
  return previous ? PyLong_AsLongLong(previous.get()) : -1;
}

// Ends our turn as the wakeup descriptor. One that a callback has set meanwhile stays.
void restore_wakeup() {
  Descriptor found = swap_wakeup(listener.forward_to);
  if (PyErr_Occurred() != nullptr) {
    // The program has closed its own.
    PyErr_Clear();
    found = swap_wakeup(-1);
  }
  if (found != listener.write_end) swap_wakeup(found);
  PyErr_Clear();
}

// ---- Calls that Python makes on the main thread, as soon as it can

int note_main_thread(void* /*nothing*/) {
  main_thread = PyThread_get_thread_ident();
  return 0;
}

int raise_interruption(void* /*nothing*/) {
  if (interruption == nullptr) return 0;
  restore_exception(Ref(std::exchange(interruption, nullptr)));
  return -1;
}

#ifndef _WIN32
// The child has no listening thread, and its signals must not stop its parent's call.
PyObject* forget_parent(PyObject* /*self*/, PyObject* /*arguments*/) {
  note_main_thread(nullptr);
  interruption = nullptr;
  if (listener.write_end == -1) Py_RETURN_NONE;
  restore_wakeup();
  close(static_cast<int>(listener.read_end));
  close(static_cast<int>(listener.write_end));
  new (&listener) Listener;
  Py_RETURN_NONE;
}
#endif

}  // namespace

void watch_for_signals() {
  Py_AddPendingCall(note_main_thread, nullptr);
#ifndef _WIN32
  static PyMethodDef definition{"forget_parent", forget_parent, METH_NOARGS, nullptr};
  const Ref os = own(PyImport_ImportModule("os"));
  const Ref at_fork = own(PyObject_GetAttrString(os.get(), "register_at_fork"));
  const Ref keywords =
      own(Py_BuildValue("{sN}", "after_in_child", PyCFunction_New(&definition, nullptr)));
  own(PyObject_VectorcallDict(at_fork.get(), nullptr, 0, keywords.get()));
#endif
}

bool is_main_thread() { return PyThread_get_thread_ident() == main_thread.load(); }

std::int32_t poll_signals() {
  if (!is_main_thread()) return 0;
  if (interruption != nullptr) return 1;
  const Clock::time_point start = Clock::now();
  if (start.time_since_epoch().count() < next_poll) return 0;
  const Attached attached;
  // A busy thread takes milliseconds to hand over the GIL. That may cost a twentieth of the time.
  const auto pause = std::clamp<Clock::duration>(
      20 * (Clock::now() - start), std::chrono::milliseconds(5), std::chrono::milliseconds(200));
  next_poll = (start + pause).time_since_epoch().count();
  if (!attached || PyErr_CheckSignals() == 0) return 0;
  interruption = take_exception().release();
  Py_AddPendingCall(raise_interruption, nullptr);
  return 1;
}

Ref take_interruption() {
  return Ref(is_main_thread() ? std::exchange(interruption, nullptr) : nullptr);
}

InterruptWatch::InterruptWatch(ferrule_object* token) : token_(token) {
  if (listener.write_end == -1) start_listener();
  const std::lock_guard lock(listener.mutex);
  listener.forward_to = swap_wakeup(listener.write_end);
  if (PyErr_Occurred() != nullptr) throw Raised{};
  listener.token = token;
}

InterruptWatch::~InterruptWatch() {
  // A child that a callback forked has no watch.
  if (listener.token != token_) return;
  Ref pending = take_exception();
  restore_wakeup();
  {
    // A request in progress may be waiting for the GIL.
    const Detached detached;
    const std::lock_guard lock(listener.mutex);
    listener.token = nullptr;
    drain();
    listener.forward_to = -1;
  }
  if (pending) restore_exception(std::move(pending));
}

}  // namespace ferrule::python
