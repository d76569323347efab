// References to data that something else owns.
//
// A reference is good while its stamp is the sum of the changes that could have moved its data:
// those to its root, to what is tied to that, and through references that are nearer to the root.
#include <algorithm>

#include "instance/claims.h"
#include "instance/ties.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

uint64_t sum_of_changes(Payload& root, int level) {
  uint64_t sum = root.changes;
  const Ties* ties = root.ties;
  if (!ties) return sum;
  sum += ties->kept_changes;
  for (int nearer = 1; nearer < std::min(level, Ties::kLevels); ++nearer) {
    sum += ties->borrowed_changes[nearer - 1];
  }
  for (const Reached& other : reach_from(root, false)) {
    sum += other.payload->changes;
    if (!other.is_keeper && other.payload->ties) sum += other.payload->ties.load()->kept_changes;
  }
  return sum;
}

/// It needs the Lock.
void set_owner(Payload& part, Payload& owner, bool stable) {
  Ties& ties = part.tie();
  const Ties* above = owner.ties;
  ties.loose = false;
  ties.root = &owner.root();
  ties.anchor = Ref<ferrule_object>::share(&ties.root->object);
  ties.level = std::min((above ? above->level : 0) + !stable, Ties::kLevels);
  ties.stamp = sum_of_changes(*ties.root, ties.level);
  part.review();
  if (Frame* frame = Frame::find_override(*ties.root); frame && !stable) frame->has_lent = true;
}

Instance* as_loose(const ferrule_value& value) {
  Instance* instance = as<Instance>(value);
  const Ties* ties = instance ? instance->shown->ties.load() : nullptr;
  return ties && ties->loose ? instance : nullptr;
}

void tie_reference(Instance& instance, Payload* owner, bool stable) {
  Payload& part = instance.contents;
  Value known;
  {
    const Lock lock;
    const bool is_owner = owner && owner->address == part.address && owner->type == part.type;
    Payload* same = is_owner ? owner : find_by_address(*part.type, part.address);
    if (same) {
      known = Ref<ferrule_object>::share(&same->object);
    } else if (owner) {
      set_owner(part, *owner, stable);
      const Ties* above = owner->ties;
      part.tie().read_only |= stable && above && above->read_only;
    } else {
      part.tie().loose = false;
      part.tie().level = 0;
      part.review();
      list_by_address(part);
    }
  }
  if (is_object(*known)) instance.stand_for(*known->as.object->payload());
}

void end_reference(Payload& payload) {
  // The data is about to go, so a call that is using it must be waited for, however long.
  for (;;) {
    try {
      Claims claims;
      claims.add(payload, Access::kEnd);
      claims.enter_detached({});
      const Lock lock;
      payload.tie().ended = "was lent to a callback, which has returned";
      payload.tie().loose = false;
      return;
    } catch (const std::exception&) {
      if (payload.guard.is_orphaned()) return;
    }
  }
}

}  // namespace

Ref<Instance> borrow(Payload& owner) {
  Ref<Instance> reference = make<Instance>();
  reference->contents.type = owner.type;
  reference->contents.address = owner.address;
  const Lock lock;
  set_owner(reference->contents, owner, false);
  return reference;
}

void tie_references(const ferrule_value& value, Payload* owner, bool stable) {
  for_each_object(value, [&](const ferrule_value& item) {
    if (Instance* loose = as_loose(item)) tie_reference(*loose, owner, stable);
  });
}

const char* why_unusable(Payload& payload) {
  const Ties* ties = payload.ties;
  Payload& root = payload.root();
  if (!ties) return nullptr;
  // C++ owns a host's object that it has taken, and its overrides still run.
  if (const Ties* above = root.ties; above && above->ended && !Frame::find_override(root)) {
    return &root == &payload ? above->ended : "is part of an object that can no longer be used";
  }
  if (!ties->root || ties->level == 0 || ties->stamp == sum_of_changes(root, ties->level)) {
    return nullptr;
  }
  return "is borrowed from an object that has changed since";
}

void note_change(Payload& payload) {
  Payload& root = payload.root();
  Ties* ties = payload.ties;
  const int level = ties ? ties->level : 0;
  // A change through a reference does not end that reference.
  if (level > 0) ties->stamp -= sum_of_changes(root, level);
  if (level > 0) {
    ++root.tie().borrowed_changes[std::min(level, Ties::kLevels - 1) - 1];
  } else {
    ++root.changes;
  }
  for (const Reached& other : reach_from(root, true)) {
    if (other.changes && other.is_keeper) ++other.payload->tie().kept_changes;
    if (other.changes && !other.is_keeper) ++other.payload->changes;
  }
  if (level > 0) ties->stamp += sum_of_changes(root, level);
}

}  // namespace ferrule::runtime

using namespace ferrule::runtime;

ferrule_status ferrule_instance_refer(ferrule_type type, void* data, uint32_t flags,
                                      ferrule_value* result) {
  return answer(result, [&] {
    Ref<Instance> instance = make_unowned(type, data, flags);
    Payload& payload = instance->contents;
    Ref<ferrule_object> of_host;
    {
      const Lock lock;
      const Payload* known = find_by_address(*payload.type, payload.address);
      if (known && known->subclass()) of_host = Ref<ferrule_object>::share(&known->object);
    }
    if (of_host) {
      instance->stand_for(*of_host->payload());
    } else {
      payload.tie().loose = true;
      payload.tie().level = 1;
      payload.review();
    }
    return instance;
  });
}

void ferrule_instance_end(const ferrule_value* value) {
  if (!value || !is_well_formed(*value)) return;
  for_each_object(*value, [](const ferrule_value& item) {
    if (Instance* loose = as_loose(item)) end_reference(loose->contents);
  });
}
