#include "kernel/parallel.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "platform/platform.h"

namespace ferrule::onnx {
namespace {

/** Long enough to bridge the serial steps between two parallel operators of one run. */
constexpr std::chrono::microseconds kSpinTime(300);
/** The least work for each thread. Handing it over and collecting it takes a fraction of this. */
constexpr double kNanosecondsPerThread = 6000;
constexpr int kPausesPerYield = 64;
constexpr int64_t kPiecesPerShare = 8;

/**
 * The calling thread takes part in its own loop and can finish it alone, so a loop never waits for
 * a worker to wake, and a worker that could not be started costs only speed.
 */
class Pool {
 public:
  /** Runs the loop, unless another is running. */
  bool try_run(int width, int64_t count, const RangeTask& task) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    start_workers(width - 1);
    task_ = &task;
    width_ = width;
    piece_ = std::max<int64_t>(1, count / (width * kPiecesPerShare));
    for (int slot = 0; slot < width; ++slot) {
      shares_[slot].next.store(count * slot / width, std::memory_order_relaxed);
      shares_[slot].end = count * (slot + 1) / width;
    }
    const uint64_t serial = (state_.load(std::memory_order_relaxed) >> kSerialShift) + 1;
    state_.store(serial << kSerialShift | static_cast<uint64_t>(width) << kWidthShift);
    for (int slot = 1; slot < width; ++slot) wake(workers_[slot]);

    work(0);
    state_.fetch_and(~kWidthMask);
    for (int spins = 1; (state_.load(std::memory_order_acquire) & kInsideMask) != 0; ++spins) {
      spins % kPausesPerYield == 0 ? std::this_thread::yield() : platform::relax();
    }
    const std::exception_ptr error = error_;
    error_ = nullptr;
    failed_.store(false, std::memory_order_relaxed);
    busy_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  // The state holds the loop's serial number, its width (zero once it admits no more workers), and
  // the number of workers inside it. One word, so that a worker cannot enter a finished loop.
  static constexpr int kWidthShift = 8;
  static constexpr int kSerialShift = 16;
  static constexpr uint64_t kInsideMask = 0xff;
  static constexpr uint64_t kWidthMask = 0xff00;

  /** The same slot gets the same part of every loop, so its data stays in that core's cache. */
  struct alignas(64) Share {
    std::atomic<int64_t> next{0};
    int64_t end = 0;
  };

  struct Worker {
    std::mutex mutex;
    std::condition_variable wakeup;
    std::atomic<bool> asleep{false};
  };

  static bool invites(uint64_t state, int slot, uint64_t last_serial) {
    return static_cast<int>((state & kWidthMask) >> kWidthShift) > slot &&
           state >> kSerialShift != last_serial;
  }

  static void wake(Worker& worker) {
    if (!worker.asleep.load()) return;
    const std::scoped_lock lock(worker.mutex);
    worker.asleep.store(false);
    worker.wakeup.notify_one();
  }

  void start_workers(int wanted) {
    for (; started_ < wanted; ++started_) {
      try {
        std::thread([this, slot = started_ + 1] { serve(slot); }).detach();
      } catch (const std::exception&) {
        return;
      }
    }
  }

  [[noreturn]] void serve(int slot) {
    for (uint64_t last_serial = 0;;) {
      uint64_t state = await_loop(slot, last_serial);
      if (!state_.compare_exchange_strong(state, state + 1)) continue;
      last_serial = state >> kSerialShift;
      work(slot);
      state_.fetch_sub(1, std::memory_order_release);
    }
  }

  uint64_t await_loop(int slot, uint64_t last_serial) {
    auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    for (int spins = 1;; spins = spins % kPausesPerYield + 1) {
      const uint64_t state = state_.load(std::memory_order_relaxed);
      if (invites(state, slot, last_serial)) return state;
      if (spins < kPausesPerYield) {
        platform::relax();
      } else if (std::chrono::steady_clock::now() < deadline) {
        std::this_thread::yield();
      } else {
        sleep(slot, last_serial);
        deadline = std::chrono::steady_clock::now() + kSpinTime;
      }
    }
  }

  void sleep(int slot, uint64_t last_serial) {
    Worker& worker = workers_[slot];
    std::unique_lock lock(worker.mutex);
    // The caller stores the state and then reads `asleep`; this does the reverse, so one of the
    // two sees the other.
    worker.asleep.store(true);
    if (invites(state_.load(), slot, last_serial)) worker.asleep.store(false);
    worker.wakeup.wait(lock, [&] { return !worker.asleep.load(); });
  }

  /** Works through the slot's own share, then through what the others have left. */
  void work(int slot) {
    try {
      for (int turn = 0; turn < width_; ++turn) {
        Share& share = shares_[(slot + turn) % width_];
        while (!failed_.load(std::memory_order_relaxed)) {
          const int64_t begin = share.next.fetch_add(piece_, std::memory_order_relaxed);
          if (begin >= share.end) break;
          (*task_)(begin, std::min(begin + piece_, share.end), slot);
        }
      }
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  Share shares_[kMaxThreads];
  std::atomic<uint64_t> state_{0};
  const RangeTask* task_ = nullptr;
  int64_t piece_ = 1;
  std::exception_ptr error_;
  int width_ = 0;
  int started_ = 0;
  std::atomic<bool> busy_{false};
  std::atomic<bool> failed_{false};
  Worker workers_[kMaxThreads];
};

/** Never freed: its detached workers may outlive static destructors. */
std::atomic<Pool*> shared_pool{nullptr};

/**
 * A forked child has none of the workers, and may have their locks held, so it starts a new pool.
 */
void forget_pool_after_fork() {
  static std::atomic<bool> registered{false};
  if (!registered.exchange(true)) platform::after_fork([] { shared_pool.store(nullptr); });
}

Pool& pool() {
  Pool* existing = shared_pool.load(std::memory_order_acquire);
  if (existing != nullptr) return *existing;
  forget_pool_after_fork();
  auto* fresh = new Pool;
  if (shared_pool.compare_exchange_strong(existing, fresh)) return *fresh;
  delete fresh;
  return *existing;
}

}  // namespace

int available_threads() {
  static const int64_t count = std::clamp<int64_t>(platform::processor_count(), 1, kMaxThreads);
  return static_cast<int>(count);
}

void parallel_for(int threads, int64_t count, double cost, RangeTask task) {
  if (count <= 0) return;
  const double affordable = static_cast<double>(count) * cost / kNanosecondsPerThread;
  const int64_t most = std::min<int64_t>(std::min(threads, kMaxThreads), count);
  const int width = static_cast<int>(std::min(static_cast<double>(most), affordable));
  if (width < 2 || !pool().try_run(width, count, task)) task(0, count, 0);
}

}  // namespace ferrule::onnx
