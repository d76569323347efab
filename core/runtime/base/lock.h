// The runtime's one lock. It covers short sections that run no foreign code, and is safe to fork.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace ferrule::runtime {

class Lock {
 public:
  Lock();

  /// Lets go of the lock until `notify_all`, or for at most `time`.
  void wait(std::chrono::milliseconds time);
  void notify_all();
  /// The same for a signal that one thread has to itself.
  void wait(std::condition_variable& signal, std::chrono::milliseconds time) {
    signal.wait_for(held_, time);
  }

  /// Lets go of the lock while `body` runs, which must not throw.
  template <typename Body>
  void without(const Body& body) {
    held_.unlock();
    body();
    held_.lock();
  }

 private:
  std::unique_lock<std::mutex> held_;
};

inline std::atomic<uint32_t> forks{0};

/// Differs between a forked child and its parent.
inline uint32_t fork_generation() { return forks.load(std::memory_order_relaxed); }

/// What `make` gave the first time that this call was reached, which is never destroyed. A static
/// would do under the Lock. Elsewhere a child that was forked during its making would wait for it
/// for ever, so here threads that race each make one, and all use the first.
template <typename Make>
auto& lasting(const Make& make) {
  static std::atomic<decltype(make())> first{nullptr};
  auto* found = first.load(std::memory_order_acquire);
  if (!found) first.compare_exchange_strong(found, make());
  return *first.load(std::memory_order_acquire);
}

/// A record of threads. It starts anew in a forked child, where they do not exist. The Lock guards
/// it.
template <typename T>
class PerProcess {
 public:
  T& get() {
    if (generation_ != fork_generation()) value_ = T();
    generation_ = fork_generation();
    return value_;
  }

 private:
  T value_{};
  uint32_t generation_ = 0;
};

}  // namespace ferrule::runtime
