// Instances of modules' classes.
#pragma once

#include <map>
#include <memory>

#include "instance/guard.h"
#include "value/named.h"
#include "value/value.h"

namespace ferrule::runtime {

/// A host's class that derives from one of a module's.
class Subclass {
 public:
  virtual ~Subclass() = default;
  /// The override of a method, or null.
  virtual ferrule_object* find_override(const char* name) const = 0;
  /// What keeps the host's object behind `instance` from its collector, or none if that is gone.
  virtual Value hold(ferrule_object& instance) const = 0;
};

/// All that binds an instance to others. Most instances have none. The Lock guards it, but for
/// what is set before a second thread can see the instance.
struct Ties {
  /// The levels of borrowed references that are told apart.
  static constexpr int kLevels = 4;

  /// Why it can no longer be used, or null.
  const char* ended = nullptr;
  bool read_only = false;
  /// It can be found by its address.
  bool listed = false;

  // Of a reference.
  /// It has no owner yet.
  bool loose = false;
  /// The instance whose guard it shares, if that is another, and what keeps its data alive.
  Payload* root = nullptr;
  Value anchor;
  /// An instance that owns or shares the same data, or that of which this is a part.
  Value twin;
  /// How many times over it is borrowed. A stable part is at the level of its owner.
  int level = 0;
  /// The top bases of the classes that it was borrowed through. If its own is one of them, as with
  /// a node's parent, it `wanders`: it may be no part of its owner, but a whole around that.
  std::vector<const Named*> path;
  bool wanders = false;
  /// It is good while the changes that could end it add up to this.
  uint64_t stamp = 0;

  // Of a root: changes through what it keeps, and through references at each level from 1 on.
  uint64_t kept_changes = 0;
  uint64_t borrowed_changes[kLevels - 1] = {};

  // Keeping. A call must hold the guards of all that its object keeps. So that a keeper of many
  // costs no more than any object, a kept one takes the guard of its first keeper instead. Only
  // further keepers reach down for its own.
  struct Kept {
    Value value;
    bool writes;
  };
  std::map<std::pair<const void*, const Named*>, Kept> kept;
  Payload* keeper = nullptr;
  bool keeper_writes = false;
  /// Each with whether this one may change it.
  std::map<Payload*, bool> reaches;
  /// The keepers and the shares that hold it or a part of it.
  std::atomic<int32_t> holds{0};

  // Of a shared instance: a box with its share, and if it made the first, the shares' context.
  Value share;
  std::atomic<const ferrule_sharing*> sharing{nullptr};
  Context* shared_data = nullptr;

  // Of a host's object.
  const Subclass* subclass = nullptr;
  Value subclass_box;
  Value host;
};

/// What an instance is, and what an array class adds to an array.
struct Payload {
  explicit Payload(ferrule_object& object) : object(object) {}
  Payload(const Payload&) = delete;
  Payload& operator=(const Payload&) = delete;
  ~Payload();

  Payload& root() {
    const Ties* known = ties;
    return known && known->root ? *known->root : *this;
  }
  /// The root of its twin, or null.
  Payload* twin() const {
    const Ties* known = ties;
    return known && is_object(*known->twin) ? &known->twin->as.object->payload()->root() : nullptr;
  }
  const Subclass* subclass() const {
    const Ties* known = ties;
    return known ? known->subclass : nullptr;
  }
  /// Its ties, which it makes if there are none.
  Ties& tie();
  /// Sets `entangled` from the ties.
  void review();

  /// Asks the class what the data weighs, if it can tell, and puts that on the meter.
  void weigh();
  void set_weight(int64_t bytes);
  /// Lets go of the data, before anything that it may refer to.
  void drop_data();

  /// Null in an opaque box.
  const Named* type = nullptr;
  /// The data of `type`. It stays, as the instance's identity, after the data is gone.
  void* address = nullptr;
  /// Empty where something else owns the data.
  Context data;
  Guard guard;
  /// Whether a call needs more than to take the guard.
  std::atomic<bool> entangled{false};
  /// The calls on it that may have changed it.
  std::atomic<uint64_t> changes{0};
  /// Negative unless it is weighed.
  std::atomic<int64_t> weight{-1};
  std::atomic<Ties*> ties{nullptr};
  ferrule_object& object;
};

struct Instance final : ferrule_object {
  Instance() : ferrule_object(FERRULE_INSTANCE) {}
  ~Instance() override;
  static constexpr const char* kNoun = "an instance";
  static bool holds(int32_t tag) { return tag == FERRULE_INSTANCE; }
  const Context* context() const override;
  Payload* payload() const override { return shown; }
  std::string description() const override;
  void release_listed() override;

  /// Makes this a second handle on another instance, and one that keeps its host's object.
  void stand_for(Payload& other);

  Payload contents{*this};
  Payload* shown = &contents;
  // Of a second handle.
  Value original;
  Value host_hold;
  /// It counts among the `holds` of its root.
  bool counted = false;
};

/// An opaque box.
Value make_box(Context contents);

template <typename T>
Value make_box(std::unique_ptr<T> contents) {
  return make_box(Context(contents.release(), [](void* data) { delete static_cast<T*>(data); }));
}

/// The data of a box.
inline void* unbox(const ferrule_value& box) { return box.as.object->payload()->data.data(); }

/// The payload of an instance of a class, or of an array that has one; else null.
inline Payload* payload_of(const ferrule_value& value) {
  Payload* payload = is_object(value) ? value.as.object->payload() : nullptr;
  return payload && payload->type ? payload : nullptr;
}

/// The payload behind a caller's handle, which must be an instance of a class.
Payload& expect_instance(const ferrule_object* object);

/// Calls `visit` with each object in a value but its lists and maps.
template <typename Visit>
void for_each_object(const ferrule_value& value, const Visit& visit) {
  if (const Items* items = as<Items>(value)) {
    if (items->has_block()) return;
    for (const ferrule_value& item : *items) for_each_object(item, visit);
  } else if (is_object(value)) {
    visit(value);
  }
}

}  // namespace ferrule::runtime
