// The process's one thread pool.
#pragma once

#include <type_traits>

#include "base/dims.h"

namespace ferrule::onnx {

/** A borrowed callable that takes a range of items, and the number of the thread that runs it. */
class RangeTask {
 public:
  /** `body` takes (first, last) or (first, last, thread). */
  template <class Body>
  RangeTask(const Body& body)
      : body_(&body), call_([](const void* self, int64_t first, int64_t last, int thread) {
          if constexpr (std::is_invocable_v<const Body&, int64_t, int64_t, int>) {
            (*static_cast<const Body*>(self))(first, last, thread);
          } else {
            (*static_cast<const Body*>(self))(first, last);
          }
        }) {}

  void operator()(int64_t first, int64_t last, int thread) const {
    call_(body_, first, last, thread);
  }

 private:
  const void* body_;
  void (*call_)(const void*, int64_t, int64_t, int);
};

/** The most threads that one loop uses. */
inline constexpr int kMaxThreads = 64;

/** The number of threads that this process may usefully run. */
int available_threads();

/**
 * Covers [0, count) with calls of `task` on at most `threads` threads, numbered from 0, and waits.
 * `cost` is roughly the nanoseconds for one item; little work stays on the caller's thread. The
 * first exception is rethrown here.
 */
void parallel_for(int threads, int64_t count, double cost, RangeTask task);

}  // namespace ferrule::onnx
