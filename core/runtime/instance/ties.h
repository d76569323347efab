// What ties instances together: borrowing, keeping and sharing. See docs/reference/objects.md.
#pragma once

#include <vector>

#include "instance/instance.h"

namespace ferrule::runtime {

// ---- Borrowing

/// A new reference to the instance itself. Unless it is `stable`, the next change that is not made
/// through it ends it. If it `writes`, its changes end all others.
Ref<Instance> borrow(Payload& owner, bool stable, bool writes);

/// Gives each loose reference in `value` its owner, whose guard the caller holds. A `stable` one
/// lasts as long as that does, or with no owner for good.
void tie_references(const ferrule_value& value, Payload* owner, bool stable);

/// Why an instance can no longer be used, or null. It needs the Lock.
const char* why_unusable(Payload& payload);

/// Ends the references that a change through this instance may have moved. It needs the Lock.
void note_change(Payload& payload);

// ---- Keeping

/// An instance whose guard a call on another needs.
struct Reached {
  Payload* payload;
  bool exclusive;
  /// The call may change it, or if it is a keeper, something that it keeps.
  bool changes;
  bool is_keeper;
};

/// The others that a call on a root needs. It needs the Lock.
std::vector<Reached> reach_from(Payload& root, bool writes);

/// Fails if `value` has a reference that could end while it is held. `how` says what to do.
void require_lasting(const ferrule_value& value, std::string_view function, const char* how);

/// A handle that keeps an instance from being taken, and its host's object from being collected.
Ref<Instance> hold(Payload& payload);

/// Keeps the objects in `value` for as long as the keeper's data lives, or with none for good.
/// `writes` says that the keeper may change them.
void keep(Payload* keeper, const ferrule_value& value, bool writes);

/// Has `copy` keep whatever `original` keeps.
void keep_as(Payload& copy, Payload& original);

/// Destroys the instances that were waiting for other owners, or for a guard, and now can be.
void sweep_parked();

// ---- Sharing

/// Lets an instance be found by its address, or no longer. They need the Lock.
void list_by_address(Payload& payload);
void unlist_by_address(Payload& payload);

/// The listed instance that has this data, or null. It needs the Lock.
Payload* find_by_address(const Named& type, const void* data);

/// An instance of the most derived class of `data`, which owns nothing so far.
Ref<Instance> make_unowned(ferrule_type type, void* data, uint32_t flags);

/// Why the data cannot be given to another owner, or null. It needs the Lock.
const char* why_not_takeable(Payload& payload);

}  // namespace ferrule::runtime
