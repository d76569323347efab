// What a thread is in the middle of: calls that hold guards, overrides, and callbacks.
#pragma once

#include "instance/instance.h"

namespace ferrule::runtime {

class Frame;

/// Counts callbacks in one word: those in progress in its low half, and those ended in its high
/// one.
using Activity = std::atomic<uint64_t>;
constexpr uint64_t kCallbackBegins = 1;
constexpr uint64_t kCallbackEnds = UINT32_MAX;

/// A method whose next call on one instance goes to the class's own code, past a host's override.
struct BaseCall {
  const Payload* payload = nullptr;
  std::string_view method;
};

struct ThreadState {
  int callbacks = 0;
  Frame* innermost = nullptr;
  /// The innermost frame when the current callback began.
  Frame* calling_back = nullptr;
  BaseCall base_call;
  ferrule_object* stop = nullptr;
};
inline thread_local ThreadState thread_state;

/// A guard that a call needs.
struct Claim {
  Payload* payload;
  bool exclusive;
  /// This call took it, and no outer one on its thread.
  bool taken = false;
  /// The call takes the instance's data.
  bool takes = false;
  Ticket ticket = {};
};

/// One call in the thread's chain of those that hold guards or run overrides.
class Frame {
 public:
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;

  /// The claim on an instance of the innermost call on this thread that has one, or null.
  static const Claim* find_outer(const Payload& payload);
  /// The innermost frame on this thread that runs an override of this instance, or null.
  static Frame* find_override(const Payload& payload);
  /// Whether a holder of this guard has been inside one callback for `limit`. It needs the Lock.
  static bool is_holder_stuck(const Payload& payload, Waiter::Clock::time_point now,
                              Waiter::Clock::duration limit);

  /// Its claim on an instance, or null.
  const Claim* find(const Payload& payload) const;
  /// Whether it has claimed an instance that may be a host's, or may keep one.
  bool has_ties() const {
    for (const Claim* claim = first_; claim != last_; ++claim) {
      if (claim->payload->ties) return true;
    }
    return false;
  }

  /// Set where the override has borrowed from its instance, which its caller may go on to change.
  bool has_lent = false;

 protected:
  Frame() = default;
  ~Frame() = default;

  void link() {
    thread_ = &thread_state;
    outer_ = std::exchange(thread_->innermost, this);
  }
  void unlink() {
    if (thread_) thread_->innermost = outer_;
    if (listed_) delist();
  }
  /// Lets waiters find it, once it may be inside a callback.
  void enlist();

  /// In address order.
  const Claim* first_ = nullptr;
  const Claim* last_ = nullptr;
  Payload* overridden_ = nullptr;
  const Activity* of_arguments_ = nullptr;

 private:
  friend class CallbackFrame;

  void delist();

  ThreadState* thread_ = nullptr;
  Frame* outer_ = nullptr;
  Activity on_this_thread_{0};
  bool listed_ = false;

  // The Lock guards the rest, which `enlist` sets.
  Frame** link_;
  Frame* next_;
  uint32_t generation_;
  uint64_t seen_activity_;
  Waiter::Clock::rep seen_since_;
};

/// While a host's override runs, its thread may use the instance under its caller's guard.
class OverrideFrame : Frame {
 public:
  explicit OverrideFrame(Payload& payload) {
    overridden_ = &payload;
    link();
  }
  OverrideFrame(const OverrideFrame&) = delete;
  OverrideFrame& operator=(const OverrideFrame&) = delete;
  ~OverrideFrame() {
    unlink();
    if (has_lent) ++overridden_->changes;
  }
};

/// Whether this thread's stack has room for another level of calls.
bool has_stack_to_nest();

/// Counts a callback in progress on this thread.
class CallbackFrame {
 public:
  CallbackFrame()
      : thread_(thread_state), outer_(std::exchange(thread_.calling_back, thread_.innermost)) {
    ++thread_.callbacks;
    if (thread_.calling_back != outer_) tell_frames(kCallbackBegins);
  }
  CallbackFrame(const CallbackFrame&) = delete;
  CallbackFrame& operator=(const CallbackFrame&) = delete;
  ~CallbackFrame() {
    if (thread_.calling_back != outer_) tell_frames(kCallbackEnds);
    thread_.calling_back = outer_;
    --thread_.callbacks;
  }

  /// Whether the limit and the stack allow this one.
  bool fits() const { return thread_.callbacks == 1 || fits_nested(); }
  /// The callbacks that were in progress before this one.
  int outer() const { return thread_.callbacks - 1; }

 private:
  bool fits_nested() const;
  void tell_frames(uint64_t step) const;

  ThreadState& thread_;
  Frame* outer_;
};

}  // namespace ferrule::runtime
