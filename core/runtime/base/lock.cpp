#include "base/lock.h"

#ifndef _WIN32
#include <pthread.h>
#endif

namespace ferrule::runtime {
namespace {

struct Shared {
  std::mutex mutex;
  std::condition_variable changed;
};

// Never destroyed, since other threads may still call while the process exits.
Shared& shared() {
  static Shared* const state = [] {
#ifndef _WIN32
    pthread_atfork([] { shared().mutex.lock(); }, [] { shared().mutex.unlock(); },
                   [] {
                     // The threads that were waiting do not exist in the child.
                     new (&shared().changed) std::condition_variable;
                     ++forks;
                     shared().mutex.unlock();
                   });
#endif
    return new Shared;
  }();
  return *state;
}

// So that a fork is noticed before anything has taken the lock.
[[gnu::constructor]] void watch_forks() { shared(); }

}  // namespace

Lock::Lock() : held_(shared().mutex) {}

void Lock::wait(std::chrono::milliseconds time) { shared().changed.wait_for(held_, time); }

void Lock::notify_all() { shared().changed.notify_all(); }

}  // namespace ferrule::runtime
