#include "instance/guard.h"

#include <algorithm>

#include "base/lock.h"
#include "instance/instance.h"
#include "platform/platform.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

using namespace std::chrono_literals;

// A callback, or a call that holds another guard, may be the very thing that the holder is waiting
// for, as when a method joins a worker whose callback calls the same object. Only such waits end.
constexpr auto kNestedWaitLimit = 10s;
// How long new readers stand back for a waiting writer, which would otherwise starve.
constexpr auto kReaderCourtesy = 50ms;
// What a host needs in order to raise an error and unwind.
constexpr size_t kStackReserve = size_t{96} * 1024;

thread_local const Guards* innermost_guards = nullptr;
std::atomic<int32_t> waiting_threads{0};

bool try_take(Guard& guard, bool writes) {
  int32_t holders = guard.holders.load();
  while (writes ? holders == 0 : holders >= 0) {
    // Written first, so that whoever sees the guard held also sees this generation.
    guard.generation.store(fork_generation(), std::memory_order_relaxed);
    if (guard.holders.compare_exchange_weak(holders, writes ? -1 : holders + 1)) return true;
  }
  return false;
}

class Count {
 public:
  Count(std::atomic<int32_t>& counter, int32_t amount) : counter_(counter), amount_(amount) {
    counter_ += amount_;
  }
  Count(const Count&) = delete;
  Count& operator=(const Count&) = delete;
  ~Count() { counter_ -= amount_; }

 private:
  std::atomic<int32_t>& counter_;
  int32_t amount_;
};

}  // namespace

void Guards::add(Payload& payload, bool writes) {
  if (!payload.type->thread_safe) claims_.push_back({&payload, writes});
}

void Guards::enter_all(std::string_view function) {
  if (claims_.size() > 1) {
    // An instance that is passed twice is claimed once, by its writing claim if it has one.
    std::sort(claims_.begin(), claims_.end(), [](const Claim& a, const Claim& b) {
      return a.payload != b.payload ? std::less<>()(a.payload, b.payload) : a.writes > b.writes;
    });
    const auto same = [](const Claim& a, const Claim& b) { return a.payload == b.payload; };
    claims_.erase(std::unique(claims_.begin(), claims_.end(), same), claims_.end());
  }
  outer_ = std::exchange(innermost_guards, this);
  linked_ = true;
  for (const Claim& claim : claims_) {
    Guard& guard = claim.payload->guard;
    const bool stands_back = !claim.writes && guard.waiting_writers.load() > 0;
    if (stands_back || !try_take(guard, claim.writes)) wait_for(claim, function);
    ++taken_;
  }
}

const Guards::Claim* Guards::find_outer(const Payload* payload) const {
  for (const Guards* call = outer_; call; call = call->outer_) {
    for (const Claim& claim : call->claims_) {
      if (claim.payload == payload) return &claim;
    }
  }
  return nullptr;
}

void Guards::wait_for(const Claim& claim, std::string_view function) const {
  Guard& guard = claim.payload->guard;
  const auto refuse = [&](const char* reason) {
    fail(FERRULE_KIND_RUNTIME, {function, ": this ", claim.payload->type->name, " ", reason});
  };
  const Claim* outer = find_outer(claim.payload);
  if (outer && (outer->writes || claim.writes)) {
    refuse("is in use by an outer call on this thread; re-entry is allowed only among readers");
  }
  const bool nested = outer_ || CallbackFrame::depth > 0;
  const auto start = std::chrono::steady_clock::now();
  const Count waiting(waiting_threads, 1);
  const Count writer(guard.waiting_writers, claim.writes ? 1 : 0);
  for (Lock lock;; lock.wait(kReaderCourtesy)) {
    const auto waited = std::chrono::steady_clock::now() - start;
    const bool stands_back =
        !claim.writes && !nested && guard.waiting_writers.load() > 0 && waited < kReaderCourtesy;
    if (!stands_back && try_take(guard, claim.writes)) return;
    if (guard.holders.load() != 0 && guard.generation.load() != fork_generation()) {
      refuse("was in use by another thread when the process forked");
    }
    if (nested && waited > kNestedWaitLimit) {
      refuse("stayed in use by another thread, which is probably waiting for this callback");
    }
  }
}

void Guards::leave() {
  innermost_guards = outer_;
  for (size_t i = 0; i < taken_; ++i) {
    claims_[i].payload->guard.holders += claims_[i].writes ? 1 : -1;
  }
  if (waiting_threads.load() > 0) Lock().notify_all();
}

bool CallbackFrame::fits_nested() const {
  return depth_ <= FERRULE_MAX_CALL_DEPTH && platform::stack_left() >= kStackReserve;
}

}  // namespace ferrule::runtime
