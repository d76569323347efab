// The guards that calls hold, and the callbacks that they make meanwhile.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "instance/instance.h"

namespace ferrule::runtime {

class Claims;

/// Counts callbacks in one word: those in progress in its low half, and those ended in its high
/// one.
using Activity = std::atomic<uint64_t>;
constexpr uint64_t kCallbackBegins = 1;
constexpr uint64_t kCallbackEnds = UINT32_MAX;

/// What this thread is in the middle of.
struct ThreadState {
  int callbacks = 0;
  Claims* innermost = nullptr;
  /// The innermost claims that were held when the current callback began.
  Claims* calling_back = nullptr;
};
inline thread_local ThreadState thread_state;

/// The guards of one call. They are taken in address order, so that two calls cannot deadlock.
class Claims {
 public:
  Claims() = default;
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;
  ~Claims() {
    if (!claims_.empty()) leave();
  }

  void add(Payload& payload, bool writes);
  /// Takes them all for a call on this thread, and waits for other threads. It fails where waiting
  /// might never end.
  void enter(std::string_view function) {
    if (!claims_.empty()) enter_call(function);
  }
  /// Takes those that this thread does not hold yet. Any thread may then end them, in any order.
  void enter_detached(std::string_view function);
  /// Where the call's own function arguments count their callbacks, which its worker threads may
  /// make. It is null while there are no claims.
  std::shared_ptr<Activity> activity_of_arguments();

 private:
  friend class CallbackFrame;
  struct Claim {
    Payload* payload;
    bool writes;
    uint64_t round = 0;
  };

  void enter_call(std::string_view function);
  void take_all(std::string_view function, bool detached);
  void drop_held(std::string_view function, bool detached);
  const Claim* find(const Payload* payload) const;
  void leave();
  void count_callback(uint64_t step);
  void enlist();

  static void wait_for(Claim& claim, std::string_view function, bool nested);
  /// Whether a holder of this guard has been inside one callback for too long.
  static bool is_holder_stuck(const Payload* payload, Waiter::Clock::time_point now);

  std::vector<Claim> claims_;
  size_t taken_ = 0;
  bool linked_ = false;
  Claims* outer_ = nullptr;

  Activity on_this_thread_{0};
  std::shared_ptr<Activity> of_arguments_;
  /// Once the call may be inside a callback, waiters find these claims in a list.
  bool listed_ = false;
  // The Lock guards the rest.
  Claims* next_ = nullptr;
  Claims** link_ = nullptr;
  uint32_t generation_ = 0;
  uint64_t seen_activity_ = 0;
  Waiter::Clock::time_point seen_since_;
};

/// Counts a callback in progress on this thread.
class CallbackFrame {
 public:
  CallbackFrame()
      : thread_(thread_state), outer_(std::exchange(thread_.calling_back, thread_.innermost)) {
    ++thread_.callbacks;
    if (thread_.calling_back != outer_) tell_claims(kCallbackBegins);
  }
  CallbackFrame(const CallbackFrame&) = delete;
  CallbackFrame& operator=(const CallbackFrame&) = delete;
  ~CallbackFrame() {
    if (thread_.calling_back != outer_) tell_claims(kCallbackEnds);
    thread_.calling_back = outer_;
    --thread_.callbacks;
  }

  /// Whether the limit and the stack allow this one.
  bool fits() const { return thread_.callbacks == 1 || fits_nested(); }
  /// The callbacks that were in progress before this one.
  int outer() const { return thread_.callbacks - 1; }

 private:
  bool fits_nested() const;
  void tell_claims(uint64_t step) const;

  ThreadState& thread_;
  Claims* outer_;
};

}  // namespace ferrule::runtime
