// The guard of an instance: calls that read it run side by side, and a call that changes it runs
// alone. This is the guard itself, and the order in which waiting threads get it.
#pragma once

#include <atomic>
#include <list>

#include "base/lock.h"

namespace ferrule::runtime {

/// How a guard was taken, which giving it back must know.
struct Ticket {
  /// The round in which a reader passed a waiting writer, or 0.
  uint64_t round = 0;
  /// Where a reader of a spread guard sits, or null.
  std::atomic<const void*>* seat = nullptr;
};

/// Readers on several cores would fight over the count of holders. Once they have often met there,
/// the guard spreads: one count stands for them all, and each notes the guard in a seat of its own.
/// A writer then has to gather them first.
class Guard {
 public:
  /// Takes it if that needs no wait, and nobody is waiting.
  bool try_first(bool writes, Ticket& ticket) {
    if (waiters.load() > 0) return false;
    const bool seated =
        !writes && spread_.load(std::memory_order_relaxed) == kSpread && take_seat(ticket);
    return seated || try_take(writes);
  }
  /// Takes it if that needs no wait, whoever else is waiting.
  bool try_take(bool writes) {
    int32_t seen = holders.load();
    while (writes ? seen == 0 : seen >= 0) {
      // Written first, so that whoever sees the guard held also sees this generation.
      generation_.store(fork_generation(), std::memory_order_relaxed);
      if (!holders.compare_exchange_weak(seen, writes ? -1 : seen + 1)) continue;
      if (seen > 0) note_crowd();
      return true;
    }
    return false;
  }
  void give_back(bool writes, const Ticket& ticket) {
    if (ticket.seat) {
      ticket.seat->store(nullptr);
    } else {
      holders += writes ? 1 : -1;
    }
    if (waiters.load() > 0) wake(ticket.round);
  }
  /// Stops readers from spreading, and ends the count that stands for them once they have left. It
  /// needs the Lock.
  void gather();
  /// Whether it is held by a thread that this process lost when it forked.
  bool is_orphaned() const {
    return holders.load() != 0 && generation_.load() != fork_generation();
  }

  /// The calls that are reading, or -1 while one writes.
  std::atomic<int32_t> holders{0};
  /// While there are any, each thread that wants the guard joins them.
  std::atomic<int32_t> waiters{0};

 private:
  enum Spread : uint8_t { kGathered, kSpread, kGathering };

  bool take_seat(Ticket& ticket);
  void note_crowd();
  void wake(uint64_t round) const;

  /// The fork generation in which it was last taken.
  std::atomic<uint32_t> generation_{0};
  std::atomic<Spread> spread_{kGathered};
  std::atomic<uint8_t> crowds_{0};
};

/// What a host does around a wait for a guard, such as letting go of its global lock.
struct WaitHooks {
  void* (*pause)();
  void (*resume)(void* paused);
};
inline std::atomic<const WaitHooks*> wait_hooks{nullptr};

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
  /// Asks, now and then and without the Lock, whether to give up. Meanwhile it holds nobody up,
  /// since its own thread may come for the guard again.
  bool poll(int32_t (*should_stop)());

  Clock::time_point now() const { return now_; }
  Clock::duration waited() const { return now_ - arrived_; }
  /// The round in which it passed a writer, or 0.
  uint64_t round() const { return round_; }

 private:
  friend class Guard;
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
  Clock::time_point polled_ = arrived_;
  std::condition_variable signal_;
  Queue* queue_;
  Queue::iterator place_;

  bool polling_ = false;
  uint64_t round_ = 0;
  // Of a writer: when its round began, how long the last one took, and how many of the holders
  // passed it in this one.
  Clock::time_point round_began_;
  Clock::duration last_round_{};
  int32_t passed_ = 0;
};

}  // namespace ferrule::runtime
