#include "instance/claims.h"

#include <algorithm>
#include <optional>

#include "instance/stop.h"
#include "instance/ties.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

// The holder of a guard may be waiting for the very thread that wants it: a method may join a
// worker whose callback calls the same object, or its own callback may wait for a pool that does.
// A wait that looks like either ends after this long. Any other lasts as long as it takes.
constexpr std::chrono::seconds kWaitLimit{10};

[[noreturn]] void refuse(std::string_view function, const Payload& payload, const char* reason,
                         const char* kind = FERRULE_KIND_RUNTIME) {
  fail(kind, {function, ": this ", payload.type->name, " ", reason});
}

constexpr const char* kStopped = "was in use by another thread, and the wait for it was stopped";

/// Why the wait failed, or null.
const char* wait_in_queue(Claim& claim, bool nested, bool stoppable) {
  Guard& guard = claim.payload->guard;
  Waiter waiter(guard, claim.exclusive, nested);
  for (;;) {
    // First, so that a call never runs on a guard that came free after it was stopped.
    if (stoppable && ferrule_stop_requested(thread_state.stop)) return kStopped;
    if (waiter.take_in_turn()) break;
    const char* reason = nullptr;
    if (guard.is_orphaned()) {
      reason = "was in use by another thread when the process forked";
    } else if (nested && waiter.waited() > kWaitLimit) {
      reason = "stayed in use by another thread, which is probably waiting for this callback";
    } else if (Frame::is_holder_stuck(*claim.payload, waiter.now(), kWaitLimit)) {
      reason = "stayed in use by another thread, whose callback is probably waiting for this call";
    }
    // Going out of turn is better than failing.
    if (reason) return guard.try_take(claim.exclusive) ? nullptr : reason;
    waiter.sleep();
    if (stoppable && waiter.poll(ferrule_stop_poll)) return kStopped;
  }
  if (!claim.exclusive) claim.ticket.round = waiter.round();
  return nullptr;
}

[[gnu::cold]] void wait_for(Claim& claim, std::string_view function, bool nested, bool stoppable) {
  const WaitHooks* hooks = wait_hooks.load();
  const Context paused = hooks ? Context(hooks->pause(), hooks->resume) : Context();
  if (const char* reason = wait_in_queue(claim, nested, stoppable)) {
    refuse(function, *claim.payload, reason,
           reason == kStopped ? FERRULE_KIND_CANCELLED : FERRULE_KIND_RUNTIME);
  }
}

bool is_entangled(const Claim& claim) { return claim.payload->entangled.load(); }

}  // namespace

std::shared_ptr<Activity> Claims::activity_of_arguments() {
  if (!activity_ && !uses_.empty()) activity_ = std::make_shared<Activity>(0);
  return activity_;
}

void Claims::enter_call(std::string_view function) {
  take_all(function, kCall);
  link_claims();
  check_uses(function);
}

void Claims::enter_detached(std::string_view function) {
  take_all(function, kDetached);
  if (!uses_.empty() && uses_[0].access != Access::kEnd) check_uses(function);
}

bool Claims::try_enter() {
  if (!take_all({}, kAtOnce)) return false;
  link_claims();
  return true;
}

void Claims::link_claims() {
  if (claims_.empty()) return;
  first_ = claims_.data();
  last_ = first_ + claims_.size();
  of_arguments_ = activity_.get();
  link();
  if (activity_) enlist();
}

std::vector<Claim> Claims::gather() {
  std::vector<Claim> claims;
  for (const auto& [payload, access] : uses_) {
    Payload& root = payload->root();
    // An override runs under whatever its caller holds.
    if (access != Access::kTake && root.subclass() && find_override(root)) continue;
    const bool unguarded = payload->type->thread_safe && root.type->thread_safe;
    const bool takes = access == Access::kTake;
    claims.push_back(
        {&root, access == Access::kWrite ? !unguarded : access != Access::kRead, false, takes});
    if (Payload* twin = payload->twin()) claims.push_back({twin, claims.back().exclusive});
    if (!root.entangled) continue;
    const Lock lock;
    for (const Reached& other : reach_from(root, access != Access::kRead)) {
      claims.push_back({other.payload, other.exclusive});
      // A keeper may reach itself, and could never end if its own claim kept it alive.
      if (other.is_keeper && other.payload != &root) {
        keepers_.emplace_back(Ref<ferrule_object>::share(&other.payload->object));
      }
    }
  }
  // An instance that is met twice is claimed once, by its strongest claim.
  std::sort(claims.begin(), claims.end(), [](const Claim& a, const Claim& b) {
    if (a.payload != b.payload) return std::less<>()(a.payload, b.payload);
    return a.exclusive + a.takes > b.exclusive + b.takes;
  });
  const auto same = [](const Claim& a, const Claim& b) { return a.payload == b.payload; };
  claims.erase(std::unique(claims.begin(), claims.end(), same), claims.end());
  return claims;
}

bool Claims::take_all(std::string_view function, Manner manner) {
  for (claims_ = gather();;) {
    for (Claim& claim : claims_) {
      if (!take(claim, function, manner)) return false;
    }
    if (std::none_of(claims_.begin(), claims_.end(), is_entangled)) return true;
    // Ties change under the guards, so they may have done so during the wait.
    std::vector<Claim> needed = gather();
    const auto same = [](const Claim& a, const Claim& b) {
      return a.payload == b.payload && a.exclusive == b.exclusive;
    };
    if (std::equal(needed.begin(), needed.end(), claims_.begin(), claims_.end(), same)) return true;
    give_back();
    claims_ = std::move(needed);
  }
}

bool Claims::take(Claim& claim, std::string_view function, Manner manner) {
  const ThreadState& thread = thread_state;
  Payload& payload = *claim.payload;
  if (thread.innermost) {
    const bool overridden = payload.subclass() && find_override(payload);
    const Claim* held = find_outer(payload);
    const bool conflicts = overridden ? claim.takes : held && (held->exclusive || claim.exclusive);
    if (conflicts && manner == kAtOnce) return false;
    if (conflicts && manner == kCall) {
      refuse(function, payload,
             "is in use by an outer call on this thread; re-entry is allowed only among readers");
    }
    if (held || overridden) return true;
  }
  if (!payload.guard.try_first(claim.exclusive, claim.ticket)) {
    if (manner == kAtOnce) {
      const Lock lock;
      payload.guard.gather();
      return claim.taken = payload.guard.try_take(claim.exclusive);
    }
    wait_for(claim, function, manner == kDetached || thread.innermost || thread.callbacks > 0,
             manner == kCall);
  }
  return claim.taken = true;
}

void Claims::check_uses(std::string_view function) {
  const auto is_plain = [](const Use& use) {
    return use.access != Access::kTake && !use.payload->entangled;
  };
  std::optional<Lock> lock;
  if (!std::all_of(uses_.begin(), uses_.end(), is_plain)) lock.emplace();
  std::map<const Payload*, int> uses_of_taken;
  for (const auto& [payload, access] : uses_) {
    if (access == Access::kTake) uses_of_taken[payload];
  }
  for (const Use& use : uses_) {
    if (!lock) break;
    Payload& payload = *use.payload;
    if (const auto taken = uses_of_taken.find(&payload.root());
        taken != uses_of_taken.end() && ++taken->second > 1) {
      refuse(function, payload, "is passed twice, and once as a std::unique_ptr",
             FERRULE_KIND_VALUE);
    }
    const char* reason = why_unusable(payload);
    if (!reason && use.access == Access::kTake) reason = why_not_takeable(payload);
    if (reason) refuse(function, payload, reason);
    if (use.access != Access::kRead && payload.ties && payload.ties.load()->read_only) {
      refuse(function, payload, "is const", FERRULE_KIND_TYPE);
    }
  }
  for (const auto& [payload, access] : uses_) {
    if (access == Access::kRead) continue;
    if (lock) {
      note_change(*payload);
    } else {
      ++payload->changes;
    }
    if (payload->root().weight >= 0) changed_.push_back(&payload->root());
  }
}

void Claims::give_back() {
  for (Claim& claim : claims_) {
    if (!std::exchange(claim.taken, false)) continue;
    claim.payload->guard.give_back(claim.exclusive, claim.ticket);
  }
}

void Claims::leave() {
  for (Payload* payload : changed_) {
    if (payload->weight >= 0) payload->weigh();
  }
  unlink();
  give_back();
}

}  // namespace ferrule::runtime
