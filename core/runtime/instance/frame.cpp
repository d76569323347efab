#include "instance/frame.h"

#include <algorithm>

#include "platform/platform.h"

namespace ferrule::runtime {
namespace {

// What a host needs in order to raise an error and unwind.
constexpr size_t kStackReserve = size_t{96} * 1024;

/// The first of the listed frames.
Frame*& listed_frames() {
  static PerProcess<Frame*> first;
  return first.get();
}

}  // namespace

const Claim* Frame::find(const Payload& payload) const {
  const auto before = [](const Claim& claim, const Payload* other) {
    return std::less<>()(claim.payload, other);
  };
  const Claim* found = std::lower_bound(first_, last_, &payload, before);
  return found != last_ && found->payload == &payload ? found : nullptr;
}

const Claim* Frame::find_outer(const Payload& payload) {
  for (const Frame* frame = thread_state.innermost; frame; frame = frame->outer_) {
    if (const Claim* claim = frame->find(payload)) return claim;
  }
  return nullptr;
}

Frame* Frame::find_override(const Payload& payload) {
  Frame* frame = thread_state.innermost;
  while (frame && frame->overridden_ != &payload) frame = frame->outer_;
  return frame;
}

bool Frame::is_holder_stuck(const Payload& payload, Waiter::Clock::time_point now,
                            Waiter::Clock::duration limit) {
  const Waiter::Clock::rep ticks = now.time_since_epoch().count();
  for (Frame* frame = listed_frames(); frame; frame = frame->next_) {
    const uint64_t activity = frame->on_this_thread_.load(std::memory_order_relaxed) +
                              (frame->of_arguments_ ? frame->of_arguments_->load() : 0);
    if (static_cast<uint32_t>(activity) == 0 || !frame->find(payload)) continue;
    if (std::exchange(frame->seen_activity_, activity) != activity) frame->seen_since_ = ticks;
    if (ticks - frame->seen_since_ > limit.count()) return true;
  }
  return false;
}

void Frame::enlist() {
  listed_ = true;
  const Lock lock;
  generation_ = fork_generation();
  seen_activity_ = 0;
  link_ = &listed_frames();
  next_ = std::exchange(*link_, this);
  if (next_) next_->link_ = &next_;
}

void Frame::delist() {
  if (generation_ != fork_generation()) return;
  const Lock lock;
  *link_ = next_;
  if (next_) next_->link_ = link_;
}

void CallbackFrame::tell_frames(uint64_t step) const {
  for (Frame* frame = thread_.calling_back; frame != outer_; frame = frame->outer_) {
    if (frame->first_ == frame->last_) continue;
    // No other thread writes it.
    Activity& activity = frame->on_this_thread_;
    activity.store(activity.load(std::memory_order_relaxed) + step, std::memory_order_relaxed);
    if (!frame->listed_) frame->enlist();
  }
}

bool has_stack_to_nest() { return platform::stack_left() >= kStackReserve; }

bool CallbackFrame::fits_nested() const {
  return thread_.callbacks <= FERRULE_MAX_CALL_DEPTH && has_stack_to_nest();
}

}  // namespace ferrule::runtime
