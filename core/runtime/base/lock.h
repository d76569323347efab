// The runtime's one lock. It covers short sections that run no foreign code, and is safe to fork.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

namespace ferrule::runtime {

class Lock {
 public:
  Lock();

  /// Lets go of the lock until `notify_all`, or for at most `time`.
  void wait(std::chrono::milliseconds time);
  void notify_all();

 private:
  std::unique_lock<std::mutex> held_;
};

/// Differs between a forked child and its parent.
uint32_t fork_generation();

}  // namespace ferrule::runtime
