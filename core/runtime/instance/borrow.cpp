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

uint64_t sum_of_changes(Payload& reference) {
  const auto own_changes = [](const Payload& root, int level, bool with_kept) {
    const Ties* ties = root.ties;
    uint64_t sum = root.changes + (ties && with_kept ? ties->kept_changes : 0);
    for (int nearer = 1; ties && nearer < level; ++nearer)
      sum += ties->borrowed_changes[nearer - 1];
    return sum;
  };
  uint64_t sum = own_changes(reference.root(), reference.tie().level, true);
  if (const Payload* twin = reference.twin()) sum += own_changes(*twin, Ties::kLevels, true);
  for (const Reached& other : reach_from(reference.root(), false)) {
    sum += own_changes(*other.payload, Ties::kLevels, !other.is_keeper);
  }
  return sum;
}

const Named* top_base(const Named* type) {
  while (type->base) type = type->base;
  return type;
}

bool is_on_path(const Ties& ties, const Named* type) {
  const auto is_same = [&](const Named* other) { return other->admits(*top_base(type)); };
  return std::any_of(ties.path.begin(), ties.path.end(), is_same);
}

/// It needs the Lock.
void set_owner(Payload& part, Payload& owner, bool stable) {
  Ties& ties = part.tie();
  const Ties* above = owner.ties;
  ties.loose = false;
  ties.root = &owner.root();
  ties.anchor = Ref<ferrule_object>::share(&ties.root->object);
  ties.level = std::min((above ? above->level : 0) + !stable, Ties::kLevels);
  if (above) ties.path = above->path;
  if (!is_on_path(ties, owner.type)) ties.path.push_back(top_base(owner.type));
  ties.wanders = above && above->wanders;
  if (above && !part.twin()) ties.twin = above->twin;
  ties.stamp = sum_of_changes(part);
  part.review();
  if (Frame* frame = Frame::find_override(*ties.root); frame && !stable) frame->has_lent = true;
}

Instance* as_loose(const ferrule_value& value) {
  Instance* instance = as<Instance>(value);
  const Ties* ties = instance ? instance->shown->ties.load() : nullptr;
  return ties && ties->loose ? instance : nullptr;
}

/// Gives the instance that the reference is to stand for, or null. It needs the Lock.
Payload* tie_reference(Payload& part, Payload* owner, bool stable) {
  if (owner && owner->address == part.address && owner->type == part.type) return owner;
  const Ties* above = owner ? owner->ties.load() : nullptr;
  Payload* same = find_by_address(*part.type, part.address);
  if (same && stable && !(above && above->level > 0)) return same;
  Ties& ties = part.tie();
  if (!owner) {
    ties.loose = false;
    ties.level = 0;
    part.review();
    list_by_address(part);
    return nullptr;
  }
  if (same && &same->root() != &owner->root())
    ties.twin = Ref<ferrule_object>::share(&same->object);
  ties.read_only |= stable && above && above->read_only;
  set_owner(part, *owner, stable);
  ties.wanders |= !stable && is_on_path(ties, part.type);
  return nullptr;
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

Ref<Instance> borrow(Payload& owner, bool stable, bool writes) {
  Ref<Instance> reference = make<Instance>();
  reference->contents.type = owner.type;
  reference->contents.address = owner.address;
  const Lock lock;
  set_owner(reference->contents, owner, stable);
  reference->contents.tie().wanders |= writes;
  return reference;
}

void tie_references(const ferrule_value& value, Payload* owner, bool stable) {
  for_each_object(value, [&](const ferrule_value& item) {
    Instance* loose = as_loose(item);
    Ref<ferrule_object> known;
    if (const Lock lock;
        Payload* same = loose ? tie_reference(loose->contents, owner, stable) : nullptr) {
      known = Ref<ferrule_object>::share(&same->object);
    }
    if (known) loose->stand_for(*known->payload());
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
  if (!ties->root || ties->level == 0 || ties->stamp == sum_of_changes(payload)) {
    return nullptr;
  }
  return "is borrowed from an object that has changed since";
}

void note_change(Payload& payload) {
  Payload& root = payload.root();
  Ties* ties = payload.ties;
  const int level = ties ? ties->level : 0;
  // A change through a reference does not end that reference.
  if (level > 0) ties->stamp -= sum_of_changes(payload);
  if (level > 0 && !ties->wanders) {
    ++root.tie().borrowed_changes[std::min(level, Ties::kLevels - 1) - 1];
  } else {
    ++root.changes;
  }
  for (const Reached& other : reach_from(root, true)) {
    if (other.changes && other.is_keeper) ++other.payload->tie().kept_changes;
    if (other.changes && !other.is_keeper) ++other.payload->changes;
  }
  if (Payload* twin = payload.twin()) ++twin->changes;
  if (level > 0) ties->stamp += sum_of_changes(payload);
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
