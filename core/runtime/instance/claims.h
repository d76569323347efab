// Taking the guards that a call needs.
#pragma once

#include <string_view>
#include <vector>

#include "instance/frame.h"

namespace ferrule::runtime {

/// kTake gives the data to another owner, and kEnd only waits until nobody is using it.
enum class Access : uint8_t { kRead, kWrite, kTake, kEnd };

/// The guard of a call's only instance, where that is free and the instance has no ties to heed.
class SoleClaim : Frame {
 public:
  SoleClaim(Payload& payload, bool writes)
      : claim_{&payload, writes && !payload.type->thread_safe}, writes_(writes) {}
  SoleClaim(const SoleClaim&) = delete;
  SoleClaim& operator=(const SoleClaim&) = delete;

  /// If it succeeds, `leave` must follow.
  [[gnu::always_inline]] bool try_enter() {
    Payload& payload = *claim_.payload;
    if (payload.entangled.load(std::memory_order_relaxed) ||
        !payload.guard.try_first(claim_.exclusive, claim_.ticket)) {
      return false;
    }
    // Ties change under the guard, so only this second look is certain.
    if (payload.entangled.load()) {
      payload.guard.give_back(claim_.exclusive, claim_.ticket);
      return false;
    }
    if (writes_) {
      const uint64_t changes = payload.changes.load(std::memory_order_relaxed);
      payload.changes.store(changes + 1, std::memory_order_relaxed);
    }
    first_ = &claim_;
    last_ = first_ + 1;
    link();
    return true;
  }
  [[gnu::always_inline]] void leave() {
    Payload& payload = *claim_.payload;
    if (writes_ && payload.weight.load(std::memory_order_relaxed) >= 0) payload.weigh();
    unlink();
    payload.guard.give_back(claim_.exclusive, claim_.ticket);
  }

 private:
  Claim claim_;
  bool writes_;
};

/// The guards of any call: those of its instances, and of what they are tied to. They are taken in
/// address order, so that two calls cannot deadlock.
class Claims : Frame {
 public:
  Claims() = default;
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;
  ~Claims() {
    if (!claims_.empty()) leave();
  }

  void add(Payload& payload, Access access) { uses_.push_back({&payload, access}); }
  /// The number of those added, and a way back to it.
  size_t count() const { return uses_.size(); }
  void truncate(size_t count) { uses_.resize(count); }
  /// Takes them all for a call on this thread, and waits for other threads. It fails where waiting
  /// might never end, or an instance cannot be used as the call wants.
  void enter(std::string_view function) {
    if (!uses_.empty()) enter_call(function);
  }
  /// Takes those that this thread does not hold yet. Any thread may then end them, in any order.
  void enter_detached(std::string_view function);
  /// Takes them all for a destructor, if that needs no wait.
  bool try_enter();
  /// Where the call's own function arguments count their callbacks, which its worker threads may
  /// make. It is null while there are no claims.
  std::shared_ptr<Activity> activity_of_arguments();

 private:
  enum Manner { kCall, kDetached, kAtOnce };
  struct Use {
    Payload* payload;
    Access access;
  };

  void enter_call(std::string_view function);
  bool take_all(std::string_view function, Manner manner);
  /// The claims that the uses need as their ties now stand.
  std::vector<Claim> gather();
  bool take(Claim& claim, std::string_view function, Manner manner);
  void check_uses(std::string_view function);
  void link_claims();
  void give_back();
  void leave();

  std::vector<Use> uses_;
  std::vector<Claim> claims_;
  /// Keepers whose guards it takes, which nothing else in the call keeps alive.
  std::vector<Value> keepers_;
  /// The roots that it may change, and has to weigh.
  std::vector<Payload*> changed_;
  std::shared_ptr<Activity> activity_;
};

}  // namespace ferrule::runtime
