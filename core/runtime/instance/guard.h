// The guard of an instance: calls that read it run side by side, and a call that changes it runs
// alone. This is the guard itself, and the order in which waiting threads get it.
#pragma once

#include <atomic>
#include <list>

#include "base/lock.h"

namespace ferrule::runtime {

struct Guard {
  /// Takes it if that needs no wait, whoever else is waiting.
  bool try_take(bool writes) {
    int32_t seen = holders.load();
    while (writes ? seen == 0 : seen >= 0) {
      // Written first, so that whoever sees the guard held also sees this generation.
      generation.store(fork_generation(), std::memory_order_relaxed);
      if (holders.compare_exchange_weak(seen, writes ? -1 : seen + 1)) return true;
    }
    return false;
  }
  /// `round` is that of the Waiter that took it, or 0.
  void give_back(bool writes, uint64_t round) {
    holders += writes ? 1 : -1;
    if (waiters.load() > 0) wake(round);
  }
  /// Whether it is held by a thread that this process lost when it forked.
  bool is_orphaned() const { return holders.load() != 0 && generation.load() != fork_generation(); }

  /// The calls that are reading, or -1 while one writes.
  std::atomic<int32_t> holders{0};
  /// While there are any, each thread that wants the guard joins them.
  std::atomic<int32_t> waiters{0};
  /// The fork generation in which it was last taken.
  std::atomic<uint32_t> generation{0};

 private:
  void wake(uint64_t round) const;
};

/// A thread's place in the queue for a guard. It holds the Lock, except while it sleeps.
///
/// Readers stand back for an earlier writer, which would otherwise starve. But the present readers
/// may be waiting for the new one, as when a const method's callback hands a read to a pool. So a
/// writer's hold on readers is given in rounds: when the readers that it found take too long, new
/// ones pass until those have left, and the next round is longer than that took.
class Waiter {
 public:
  using Clock = std::chrono::steady_clock;

  /// A `nested` thread is inside a callback or a guarded call.
  Waiter(Guard& guard, bool writes, bool nested);
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter();

  /// Takes the guard if it is free and this thread's turn has come.
  bool take_in_turn();
  /// Sleeps until its turn may have come, and briefly at most.
  void sleep();

  Clock::time_point now() const { return now_; }
  Clock::duration waited() const { return now_ - arrived_; }
  /// The round in which it passed a writer, or 0.
  uint64_t round() const { return round_; }

 private:
  friend struct Guard;
  using Queue = std::list<Waiter*>;

  static Waiter* first_writer(const Queue& queue, const Waiter* end);
  /// Whether this writer now lets `reader` pass.
  bool yields_to(const Waiter& reader);

  Lock lock_;
  Guard& guard_;
  const bool writes_;
  const bool nested_;
  const Clock::time_point arrived_ = Clock::now();
  Clock::time_point now_ = arrived_;
  std::condition_variable signal_;
  Queue* queue_;
  Queue::iterator place_;

  uint64_t round_ = 0;
  // Of a writer: when its round began, how long the last one took, and how many of the holders
  // passed it in this one.
  Clock::time_point round_began_;
  Clock::duration last_round_{};
  int32_t passed_ = 0;
};

}  // namespace ferrule::runtime
