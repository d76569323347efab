#include "instance/claims.h"

#include <algorithm>

#include "platform/platform.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

using namespace std::chrono_literals;

// The holder of a guard may be waiting for the very thread that wants it: a method may join a
// worker whose callback calls the same object, or its own callback may wait for a pool that does.
// A wait that looks like either ends after this long. Any other lasts as long as it takes.
constexpr auto kWaitLimit = 10s;
// What a host needs in order to raise an error and unwind.
constexpr size_t kStackReserve = size_t{96} * 1024;

/// The first of the listed claims.
Claims*& callers() {
  static PerProcess<Claims*> first;
  return first.get();
}

[[noreturn]] void refuse(std::string_view function, const Payload& payload, const char* reason) {
  fail(FERRULE_KIND_RUNTIME, {function, ": this ", payload.type->name, " ", reason});
}

}  // namespace

void Claims::add(Payload& payload, bool writes) {
  if (!payload.type->thread_safe) claims_.push_back({&payload, writes});
}

void Claims::enter_call(std::string_view function) {
  take_all(function, false);
  if (claims_.empty()) return;
  linked_ = true;
  outer_ = std::exchange(thread_state.innermost, this);
  if (of_arguments_) enlist();
}

void Claims::enter_detached(std::string_view function) { take_all(function, true); }

void Claims::take_all(std::string_view function, bool detached) {
  if (claims_.size() > 1) {
    // An instance that is passed twice is claimed once, by its writing claim if it has one.
    std::sort(claims_.begin(), claims_.end(), [](const Claim& a, const Claim& b) {
      return a.payload != b.payload ? std::less<>()(a.payload, b.payload) : a.writes > b.writes;
    });
    const auto same = [](const Claim& a, const Claim& b) { return a.payload == b.payload; };
    claims_.erase(std::unique(claims_.begin(), claims_.end(), same), claims_.end());
  }
  const ThreadState& thread = thread_state;
  if (thread.innermost) drop_held(function, detached);
  for (Claim& claim : claims_) {
    Guard& guard = claim.payload->guard;
    if (guard.waiters.load() > 0 || !guard.try_take(claim.writes)) {
      wait_for(claim, function, detached || thread.innermost || thread.callbacks > 0);
    }
    ++taken_;
  }
}

void Claims::drop_held(std::string_view function, bool detached) {
  const auto is_held = [&](const Claim& claim) {
    const Claim* held = nullptr;
    for (const Claims* call = thread_state.innermost; call && !held; call = call->outer_) {
      held = call->find(claim.payload);
    }
    if (held && !detached && (held->writes || claim.writes)) {
      refuse(function, *claim.payload,
             "is in use by an outer call on this thread; re-entry is allowed only among readers");
    }
    return held != nullptr;
  };
  claims_.erase(std::remove_if(claims_.begin(), claims_.end(), is_held), claims_.end());
}

const Claims::Claim* Claims::find(const Payload* payload) const {
  const auto before = [](const Claim& claim, const Payload* other) {
    return std::less<>()(claim.payload, other);
  };
  const auto found = std::lower_bound(claims_.begin(), claims_.end(), payload, before);
  return found != claims_.end() && found->payload == payload ? &*found : nullptr;
}

[[gnu::cold]] void Claims::wait_for(Claim& claim, std::string_view function, bool nested) {
  Guard& guard = claim.payload->guard;
  Waiter waiter(guard, claim.writes, nested);
  for (; !waiter.take_in_turn(); waiter.sleep()) {
    const char* reason = nullptr;
    if (guard.is_orphaned()) {
      reason = "was in use by another thread when the process forked";
    } else if (nested && waiter.waited() > kWaitLimit) {
      reason = "stayed in use by another thread, which is probably waiting for this callback";
    } else if (is_holder_stuck(claim.payload, waiter.now())) {
      reason = "stayed in use by another thread, whose callback is probably waiting for this call";
    }
    if (!reason) continue;
    // Going out of turn is better than failing.
    if (guard.try_take(claim.writes)) return;
    refuse(function, *claim.payload, reason);
  }
  if (!claim.writes) claim.round = waiter.round();
}

bool Claims::is_holder_stuck(const Payload* payload, Waiter::Clock::time_point now) {
  for (Claims* call = callers(); call; call = call->next_) {
    const uint64_t activity = call->on_this_thread_.load(std::memory_order_relaxed) +
                              (call->of_arguments_ ? call->of_arguments_->load() : 0);
    if (static_cast<uint32_t>(activity) == 0 || !call->find(payload)) continue;
    if (std::exchange(call->seen_activity_, activity) != activity) call->seen_since_ = now;
    if (now - call->seen_since_ > kWaitLimit) return true;
  }
  return false;
}

std::shared_ptr<Activity> Claims::activity_of_arguments() {
  if (!of_arguments_ && !claims_.empty()) of_arguments_ = std::make_shared<Activity>(0);
  return of_arguments_;
}

void Claims::count_callback(uint64_t step) {
  // No other thread writes it.
  on_this_thread_.store(on_this_thread_.load(std::memory_order_relaxed) + step,
                        std::memory_order_relaxed);
  if (!listed_) enlist();
}

void Claims::enlist() {
  listed_ = true;
  const Lock lock;
  generation_ = fork_generation();
  link_ = &callers();
  next_ = std::exchange(*link_, this);
  if (next_) next_->link_ = &next_;
}

void Claims::leave() {
  if (linked_) thread_state.innermost = outer_;
  if (listed_ && generation_ == fork_generation()) {
    const Lock lock;
    *link_ = next_;
    if (next_) next_->link_ = link_;
  }
  for (size_t i = 0; i < taken_; ++i) {
    claims_[i].payload->guard.give_back(claims_[i].writes, claims_[i].round);
  }
}

void CallbackFrame::tell_claims(uint64_t step) const {
  for (Claims* call = thread_.calling_back; call != outer_; call = call->outer_) {
    call->count_callback(step);
  }
}

bool CallbackFrame::fits_nested() const {
  return thread_.callbacks <= FERRULE_MAX_CALL_DEPTH && platform::stack_left() >= kStackReserve;
}

}  // namespace ferrule::runtime
